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
    bednet: Bed net
    distance_to_water: Distance to water (m)
    trimester: Trimester

split:
  learn_cohort: Riverside  # Upland is kept for replication

report:
  rows: person-trimesters
  events: attacks
