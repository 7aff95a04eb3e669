"""What the widgets share."""

import base64
import html
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as w
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.figures.style import png, styled

Draw = Callable[[Axes], Any]


class Widget(w.VBox):
    """It also gives a picture, for viewers that have no kernel."""

    def __init__(self, children: Sequence[w.Widget], still: Callable[[], bytes] | None = None) -> None:
        super().__init__(list(children))
        self._still = still or (lambda: next(bytes(part.value) for part in children if isinstance(part, w.Image)))

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        # ipywidgets 7 shows itself in another way, and has no such method.
        live = getattr(super(), "_repr_mimebundle_", dict)(**options) or {}
        still = base64.b64encode(self._still()).decode()
        return live | {"image/png": still, "text/plain": "A widget. Run the notebook to use it."}


def picture(draws: Sequence[Draw], width: float, height: float) -> bytes:
    with styled():
        figure = Figure((width, height), layout="constrained")
        for ax, draw in zip(figure.subplots(1, len(draws), squeeze=False)[0], draws):
            draw(ax)
    return png(figure, 130)


def image(pixels: int) -> w.Image:
    return w.Image(format="png", layout={"width": f"{pixels}px", "max_width": "100%"})


def paragraph(*lines: str) -> str:
    return "<br>".join(html.escape(line) for line in lines if line)


def button(label: str, action: Callable[[], Any], width: str = "120px") -> w.Button:
    made = w.Button(description=label, layout={"width": width})
    made.on_click(lambda _: action())
    return made


def stepper(
    hands: dict[str, list[int]],
    owner: str,
    story: Callable[[str, int], list[Any]],
    show: Callable[[Any], tuple[bytes, str]],
    pixels: int,
    whole: Callable[[str, int], bytes] | None = None,
) -> w.VBox:
    """Choose an owner and a hand, then step through the frames of its `story`. `whole` draws all of it below."""
    who = w.Dropdown(options=list(hands), description=owner)
    hand = w.Dropdown(options=hands[who.value], description="Hand")
    step, view, text = w.IntSlider(0, description="Step"), image(pixels), w.HTML()
    frames: list[Any] = []
    overview = image(820)

    def draw(_: Any = None) -> None:
        view.value, text.value = show(frames[min(step.value, len(frames) - 1)])

    def open_hand(_: Any = None) -> None:
        if hand.value in hands[who.value]:
            frames[:] = story(who.value, hand.value)
            step.value, step.max = 0, len(frames) - 1
            draw()
            if whole:
                overview.value = whole(who.value, hand.value)

    def open_owner(_: Any) -> None:
        hand.options = hands[who.value]
        hand.value = hand.options[0]
        open_hand()

    def by(change: int) -> Callable[[], None]:
        return lambda: setattr(step, "value", step.value + change)

    who.observe(open_owner, "value")
    hand.observe(open_hand, "value")
    step.observe(draw, "value")
    open_hand()
    controls = [w.HBox([who, hand]), w.HBox([step, button("Back", by(-1), "80px"), button("Next", by(1), "80px")])]
    if whole:
        return Widget([*controls, view, text, overview], lambda: bytes(overview.value))
    return Widget([*controls, view, text])
