"""Testing rules, and the evidence around them."""
