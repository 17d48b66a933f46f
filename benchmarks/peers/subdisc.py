"""Run SubDisc's beam search for the best lift. Runs in the peers' environment.

Usage: subdisc.py TABLE OUTCOME MIN_SIZE WIDTH CUTS, where CUTS is `all`, `best` or a bin count.
"""

import json
import sys

import pandas as pd
import pysubdisc

path, outcome, min_size, width, cuts = sys.argv[1:]
table = pd.read_csv(path, keep_default_na=False, dtype={outcome: str})
search = pysubdisc.singleNominalTarget(table, outcome, "1")
search.qualityMeasure = "LIFT"
search.qualityMeasureMinimum = 1.0
search.searchDepth = 4
search.minimumCoverage = int(min_size)
search.searchStrategyWidth = int(width)
search.nrThreads = 2
if cuts.isdigit():
    search.numericStrategy, search.nrBins = "NUMERIC_BINS", int(cuts)
else:
    search.numericStrategy = f"NUMERIC_{cuts.upper()}"
search.run(verbose=False)

# SubDisc reports its quality in single precision, so the lift is counted again from the rows.
best = next(iter(search._sd.getResult()))
rows = list(best.getMembers().stream().toArray())
events = table[outcome] == "1"
print(json.dumps({"lift": events.iloc[rows].mean() / events.mean(), "size": len(rows)}))
