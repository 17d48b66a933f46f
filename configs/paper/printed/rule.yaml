# Paper 2, Table 5 and the count of other ranges: its rule, on rows with its counts.
data:
  path: ../../../results/paper/data/rule.csv
  outcome: attack
  subject: null  # the paper treats rows as independent

validate:
  prespecified: true
  detailed: 0
  rules:
    - conditions:
        - {variable: age, min: 1, max: 5}
        - {variable: haemoglobin, levels: [AA]}
        - {variable: previous_malariae, max: 10}
        - {variable: year, min: 1992, max: 2003}
