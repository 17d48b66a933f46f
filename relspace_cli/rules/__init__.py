"""HyperCube rule mining and the validation of rules."""
