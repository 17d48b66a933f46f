"""The default objective: a penalised likelihood ratio, and rules that add to each other."""
