# The serology panel of paper 1. `make paper` writes the synthetic table named here.
data:
  path: ../../results/paper/data/synthetic-panel.csv
  outcome: group
  subject: subject

relational:
  method: sorted-pairs
  codes:  # the paper's Table 7
    alpha: [ag13, ag1, ag11, ag10, ag18, ag14, ag15]
    beta: [ag11, ag10, ag1, ag13, ag18, ag14, ag15]
    gamma: [ag1, ag10, ag11, ag13, ag18, ag14, ag15]
    delta: [ag10, ag11, ag1, ag13, ag18, ag14, ag15]
