"""Words, pages and files made from a comparison."""
