# Paper 1, section 4.4: every pair of orders of seven antigens, on the worked example's subjects.
data:
  path: ../../../results/paper/data/example.csv
  outcome: group
  subject: null

antigens:
  select: [ag1, ag10, ag11, ag13, ag14, ag15, ag18]

relational:
  method: sorted-pairs
  search: exhaustive
  folds: 0
