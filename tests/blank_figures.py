"""For tests of a report's text. Its figures, which take most of its time, have tests of their own."""

from PIL import Image


def save_blank(chart, folder, name, *how):
    """In place of `Chart.save`."""
    folder.mkdir(parents=True, exist_ok=True)
    Image.new("L", (1, 1)).save(folder / f"{name}.png")
