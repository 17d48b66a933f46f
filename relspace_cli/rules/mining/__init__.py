"""Mining rules, and presenting them."""
