data: {path: cohort.csv, outcome: sick, subject: person, cohort: site}
split: {validation_fraction: 0.5}
screen: {permutations: 19, signal_intensity: false}
rules: {objective: z, permutations: 19, max_variables: 2, max_rules: 2}
validate: {resamples: 3, detailed: 1}
