"""Parse the assembled log, and record what contradicts itself."""
