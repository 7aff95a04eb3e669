"""Results as tables of rounded text."""
