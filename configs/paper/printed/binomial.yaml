# Paper 1, Figure 4: the binomial interval of a group of 55 among 189 subjects.
data:
  path: ../../../results/paper/data/binomial.csv
  outcome: group
  subject: null

antigens:
  permutations: 0
  resamples: 0
