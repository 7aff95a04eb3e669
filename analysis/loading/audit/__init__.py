"""The account of what became of every row."""
