"""SubDisc's best subgroup by z in each of many tables, in one JVM. Runs in the peers' environment.

Usage: subdisc_batch.py MIN_SIZE_SHARE TABLE..., where each table has the outcome `event`. Prints
one line of JSON a table: the rows of the subgroup, counted from 0.
"""

import json
import math
import sys

import jpype
import pysubdisc
from pysubdisc.java import ensureJVMStarted, redirectSystemOutErr

ensureJVMStarted()
subdisc, file = jpype.JPackage("nl").liacs.subdisc, jpype.JClass("java.io.File")

share, *paths = sys.argv[1:]
for path in paths:
    # SubDisc's own reader is five times as fast as handing it a data frame.
    table = redirectSystemOutErr(subdisc.DataLoaderTXT, file(path), verbose=False).getTable()
    table.getColumn("event").setType(subdisc.AttributeType.NOMINAL)
    search = pysubdisc.singleNominalTarget(table, "event", "1")
    search.qualityMeasure = "BINOMIAL"  # z, but for a constant factor
    search.qualityMeasureMinimum = 0.0
    search.searchDepth = 4
    search.minimumCoverage = math.ceil(float(share) * table.getNrRows())
    search.searchStrategyWidth = 100
    search.numericStrategy = "NUMERIC_BEST"
    search.nrThreads = 1
    search.run(verbose=False)
    best = next(iter(search._sd.getResult()))
    print(json.dumps(list(best.getMembers().stream().toArray())), flush=True)
