"""The rules, and the tables and solver that follow from them."""
