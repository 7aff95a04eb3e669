"""The first step of loading: files become tables of cells."""
