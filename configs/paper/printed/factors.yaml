# Paper 2, Table 8: its four risk factors, on rows with its counts.
data:
  path: ../../../results/paper/data/factors.csv
  outcome: attack
  subject: null

validate:
  prespecified: true
  detailed: 4
  rules:
    - conditions: [{variable: age, levels: [exposed]}]
    - conditions: [{variable: blood_group, levels: [exposed]}]
    - conditions: [{variable: year, levels: [exposed]}]
    - conditions: [{variable: semester, levels: [exposed]}]
