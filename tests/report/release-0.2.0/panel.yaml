data: {path: panel.csv, outcome: group, subject: person}
antigens: {permutations: 19, resamples: 5}
relational: {method: sorted-pairs, permutations: 19, folds: 3}
