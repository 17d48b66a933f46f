# The cohorts of paper 2. `make paper` writes the synthetic table named here.
data:
  path: ../../results/paper/data/synthetic-cohort.csv
  outcome: attack
  subject: person
  cohort: village

split:
  learn_cohort: Riverside  # Table 3's second row learns from the other cohorts

rules:  # the paper's language. Its 400 rows are the default min_size, 3.4%
  objective: z
  max_variables: 4
  max_levels: 1
  min_added_z: null
  steps: {age: 1}

validate:
  within: [{variable: trimester, min: 3}]  # July to December
  refit: age
