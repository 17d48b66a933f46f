"""Run SubDisc's beam search for the best lift or z-score. Runs in the peers' environment.

Usage: subdisc.py TABLE OUTCOME MIN_SIZE WIDTH CUTS, where CUTS is `all`, `best` or a bin count.
The outcome `event` is searched by lift, and the measurement `value` by z-score.
"""

import json
import sys

import pandas as pd
import pysubdisc

path, outcome, min_size, width, cuts = sys.argv[1:]
table = pd.read_csv(path, keep_default_na=False, dtype={"event": str, "value": float})
if outcome == "event":
    search = pysubdisc.singleNominalTarget(table, outcome, "1")
    search.qualityMeasure = "LIFT"
else:
    search = pysubdisc.singleNumericTarget(table, outcome)
    search.qualityMeasure = "Z_SCORE"
search.qualityMeasureMinimum = 1.0
search.searchDepth = 4
search.minimumCoverage = int(min_size)
search.searchStrategyWidth = int(width)
search.nrThreads = 2
search.maximumTime = 1  # minute; it keeps its best so far
if cuts.isdigit():
    search.numericStrategy, search.nrBins = "NUMERIC_BINS", int(cuts)
else:
    search.numericStrategy = f"NUMERIC_{cuts.upper()}"
search.run(verbose=False)

# SubDisc reports its quality in single precision, so it is computed again from the rows.
best = next(iter(search._sd.getResult()))
rows = list(best.getMembers().stream().toArray())
if outcome == "event":
    events = table[outcome] == "1"
    score = events.iloc[rows].mean() / events.mean()
else:
    values = table[outcome]
    score = (values.iloc[rows].mean() - values.mean()) / values.std(ddof=0) * len(rows) ** 0.5
print(json.dumps({"score": score, "size": len(rows)}))
