"""A finished figure that is saved in several formats, but drawn once.

Most of a drawing's time goes to placing ticks and text, which gives the same strokes for every format. So the first
drawing records its strokes, and each format gets those, scaled to its resolution.
"""

from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.collections import QuadMesh, TriMesh
from matplotlib.image import AxesImage, BboxImage, FigureImage
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox, TransformedPath

from analysis.figures.fonts import supply_glyphs
from analysis.figures.style import JournalFigure


class DrawnOnce(JournalFigure):
    """Changes show only after `refit`. Save a vector format first, whose measures of text hold at any resolution."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._recording: _Recording | None = None
        self._refits: list[Callable[[], None]] = []

    def when_resized(self, refit: Callable[[], None]) -> None:
        self._refits.append(refit)

    def refit(self) -> None:
        """Fit names and legends to the panels' new widths."""
        self._recording = None
        for refit in self._refits:
            refit()
        for ax in self.axes:
            supply_glyphs(ax)

    def draw(self, renderer: RendererBase) -> None:
        if self._recording is None:
            is_cropped = mpl.rcParams["savefig.bbox"] == "tight"  # which moves the figure between two drawings
            if is_cropped or mpl.rcParams["text.usetex"] or self.findobj(_is_picture):
                return super().draw(renderer)
            self._recording = _Recording(renderer, self.dpi)
            super().draw(self._recording)
        self._recording.play(renderer, self.dpi)


def _is_picture(artist: Artist) -> bool:
    """Each format draws these in its own way."""
    return isinstance(artist, AxesImage | BboxImage | FigureImage | QuadMesh | TriMesh) or artist.get_rasterized()


def _clip_path(pen: GraphicsContextBase) -> tuple[Any, Any]:
    return pen.get_clip_path()  # a Path and its transform, which matplotlib's annotation has wrong


class _Target:
    """The renderer of one format, and how the recording's points map to its own."""

    def __init__(self, renderer: RendererBase, scale: float) -> None:
        self.renderer, self.scale, self.scaling = renderer, scale, Affine2D().scale(scale)
        self._boxes: dict[Bbox, Bbox] = {}  # a PDF clips anew for each new object

    def scaled(self, transform: Any) -> Any:
        return transform if self.scale == 1 else (transform + self.scaling).frozen()

    def pen(self, recorded: GraphicsContextBase) -> GraphicsContextBase:
        pen = self.renderer.new_gc()
        pen.copy_properties(recorded)
        if (box := recorded.get_clip_rectangle()) is not None:
            if box not in self._boxes:
                self._boxes[box] = box.transformed(self.scaling)
            pen.set_clip_rectangle(self._boxes[box])
        outline, transform = _clip_path(recorded)
        if outline is not None:
            pen.set_clip_path(TransformedPath(outline, self.scaled(transform)))
        return pen


class _Recording(RendererBase):
    """Keeps frozen copies, since a figure's own transforms follow its resolution."""

    def __init__(self, first: RendererBase, dpi: float) -> None:
        super().__init__()
        self._first, self._dpi = first, dpi
        self._strokes: list[Callable[[_Target], None]] = []
        self._boxes: dict[tuple[float, ...], Bbox] = {}

    def play(self, renderer: RendererBase, dpi: float) -> None:
        target = _Target(renderer, dpi / self._dpi)
        for stroke in self._strokes:
            stroke(target)

    def _frozen(self, gc: GraphicsContextBase) -> GraphicsContextBase:
        pen = GraphicsContextBase()
        pen.copy_properties(gc)
        if (box := gc.get_clip_rectangle()) is not None:
            pen.set_clip_rectangle(self._boxes.setdefault(tuple(box.extents), box.frozen()))
        outline, transform = _clip_path(gc)
        if outline is not None:
            pen.set_clip_path(TransformedPath(outline, transform.frozen()))
        return pen

    def flipy(self) -> bool:
        return False

    def points_to_pixels(self, points: Any) -> Any:
        return self._first.points_to_pixels(points)

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self._first.get_canvas_width_height()

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> tuple[float, float, float]:
        return self._first.get_text_width_height_descent(s, prop, ismath)

    def open_group(self, s: str, gid: Any = None) -> None:
        self._strokes.append(lambda to: to.renderer.open_group(s, gid))

    def close_group(self, s: str) -> None:
        self._strokes.append(lambda to: to.renderer.close_group(s))

    def draw_path(self, gc: GraphicsContextBase, path: Path, transform: Any, face: Any = None) -> None:
        pen, place = self._frozen(gc), transform.frozen()
        self._strokes.append(lambda to: to.renderer.draw_path(to.pen(pen), path, to.scaled(place), face))

    def draw_markers(
        self,
        gc: GraphicsContextBase,
        marker: Path,
        sizing: Any,
        path: Path,
        transform: Any,
        face: Any = None,
    ) -> None:
        pen, size, place = self._frozen(gc), sizing.frozen(), transform.frozen()
        self._strokes.append(
            lambda to: to.renderer.draw_markers(to.pen(pen), marker, to.scaled(size), path, to.scaled(place), face)
        )

    def draw_path_collection(self, gc: GraphicsContextBase, *arguments: Any, **options: Any) -> None:
        common, paths, sizes, offsets, offsetting, *looks = arguments
        pen, common, sizes, place = self._frozen(gc), common.frozen(), sizes.copy(), offsetting.frozen()
        self._strokes.append(
            lambda to: to.renderer.draw_path_collection(
                to.pen(pen), to.scaled(common), paths, sizes, offsets, to.scaled(place), *looks, **options
            )
        )

    def draw_text(self, gc: GraphicsContextBase, x: float, y: float, *text: Any, **options: Any) -> None:
        pen = self._frozen(gc)

        def write(to: _Target) -> None:
            height = to.scale * y
            if to.renderer.flipy():
                height = to.renderer.get_canvas_width_height()[1] - height
            to.renderer.draw_text(to.pen(pen), to.scale * x, height, *text, **options)

        self._strokes.append(write)
