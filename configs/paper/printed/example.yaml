# Paper 1, sections 3.1 and 3.2: three subjects' codes, and the pattern of equation 11.
data:
  path: ../../../results/paper/data/example.csv
  outcome: group
  subject: null

relational:
  method: sorted-pairs
  codes:
    alpha: [ag13, ag1, ag11, ag10, ag18, ag14, ag15]
    beta: [ag11, ag10, ag1, ag13, ag18, ag14, ag15]
    delta: [ag10, ag11, ag1, ag13, ag18, ag14, ag15]
    all: [ag1, ag2, ag3, ag4, ag5, ag6, ag7, ag8, ag9, ag10, ag11, ag12, ag13, ag14, ag15, ag16, ag17, ag18]
