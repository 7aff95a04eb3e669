"""Compare groups two by two, or one group with perfect play."""
