grids = None
