"""Run VIKAMINE's exact search (BSD) for the best lift. Runs in the peers' environment.

Usage: vikamine.py TABLE OUTCOME MIN_SIZE BINS. Numeric variables become one-sided cuts.
"""

import json
import sys

import numpy as np
import pandas as pd
import sd4py

path, outcome, min_size, bins = sys.argv[1:]
table = pd.read_csv(path, keep_default_na=False)
events = table.pop(outcome) == 1
columns = {}
for name, values in table.items():
    if values.dtype.kind not in "fi":
        columns[name] = values.astype(object)
        continue
    cuts = np.unique(values)
    if len(cuts) > int(bins):
        shares = np.arange(1, int(bins)) / int(bins)
        cuts = np.unique(np.quantile(values, shares, method="inverted_cdf"))
    columns |= {f"{name}_{i}": values <= cut for i, cut in enumerate(cuts[cuts < values.max()])}

# VIKAMINE's target is the class of the first row.
ready = pd.DataFrame(columns | {outcome: events}).sort_values(outcome, ascending=False)
found = sd4py.discover_subgroups(
    ready, outcome, method="bsd", qf="lift", k=1, minsize=int(min_size), max_selectors=4
).subgroups[0]
print(json.dumps({"score": found.target_evaluation / events.mean(), "size": found.size}))
