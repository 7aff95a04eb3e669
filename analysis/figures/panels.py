"""Room for a figure that has several panels."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from analysis.figures.style import styled


def divided(ax: Axes, rows: int, columns: int, heights: Sequence[float] | None = None) -> list[Axes]:
    """Share out the room of `ax` among some panels, row by row. `ax` itself becomes the first."""
    place, figure = ax.get_subplotspec(), ax.figure
    if rows * columns == 1:
        return [ax]
    if place is None:  # axes that the user placed by their coordinates
        left, bottom, right, top = ax.get_position().extents
        place = figure.add_gridspec(1, 1, left=left, bottom=bottom, right=right, top=top)[0]
    grid = place.subgridspec(rows, columns, height_ratios=heights)
    ax.set_subplotspec(grid[0])
    with styled():
        return [ax, *(figure.add_subplot(grid[at]) for at in range(1, rows * columns))]
