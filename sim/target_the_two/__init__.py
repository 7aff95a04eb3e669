"""Target The Two: rules, solvers and players."""
