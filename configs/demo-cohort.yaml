# A synthetic study, from: relspace simulate cohort --people 600 --out data/synthetic-cohort.csv
data:
  path: ../data/synthetic-cohort.csv
  outcome: attack
  subject: person
  cohort: village

split:
  learn_cohort: Riverside  # Upland is kept for replication
