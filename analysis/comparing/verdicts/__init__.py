"""One judge for the claims of every method: first the guards, and then Holm's adjustment."""
