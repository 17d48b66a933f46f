# A synthetic study, from: relspace simulate cohort --people 600 --out data/synthetic-cohort.csv
analysis: rules

data:
  path: ../data/synthetic-cohort.csv
  outcome: attack
  subject: person
  cohort: village
  labels:
    attack: Malaria attack
    age: Age (years)
    haemoglobin: Haemoglobin type
    year: Year

split:
  learn_cohort: Riverside  # Upland is kept for replication

report:
  rows: person-trimesters
  events: attacks
