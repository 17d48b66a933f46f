# A synthetic panel: 189 subjects in three groups, and 18 antigens of which 7 carry an effect.
# `relspace simulate panel` wrote it; data/synthetic-panel.truth.json lists what was planted.
analysis: panel

data:
  path: ../data/synthetic-panel.csv
  outcome: group
  subject: subject
