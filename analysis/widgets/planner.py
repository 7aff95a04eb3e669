"""Sliders for a cohort, and the power that it would have."""

import math
import threading
from collections.abc import Sequence
from pathlib import Path

import ipywidgets as w
from IPython import get_ipython
from matplotlib.axes import Axes

from analysis.api.planning import power
from analysis.figures.colours import GREY, INK, PALE, plain
from analysis.figures.planning import power_curve
from analysis.groups import in_order
from analysis.planning.studies import two_groups
from analysis.widgets.controls import Widget, button, image, paragraph, picture
from sim.games import DesignSource, load_design
from sim.study.design import Design
from sim.study.population import setting_of
from sim.support.errors import InputError
from sim.support.writing import replacing

_WIDE = {"style": {"description_width": "150px"}, "layout": {"width": "420px"}}
_STALE = "The settings have changed since this estimate. Press the button again."


class _Cancelled(Exception):
    pass


def _trait_slider(design: Design, group: str, name: str) -> w.FloatSlider:
    trait = design.TRAITS[name]
    median = setting_of(name, trait, design.layers(group))["median"]
    reach = [float(trait.from_normal(trait.to_normal(trait.median) + step)) for step in (-2.5, 2.5)]
    low, high = min(reach[0], median), max(reach[1], median)
    # With round ends and steps, a number that is typed stays as it is.
    decimals = max(0, 3 - math.floor(math.log10(high - low)))
    if trait.low == 0:  # which switches the trait off
        low = 0
    ends = {"min": max(math.floor(10 * low) / 10, trait.low), "max": min(math.ceil(10 * high) / 10, trait.high)}
    slider = w.FloatSlider(median, **ends, step=10.0**-decimals, readout=False, description=f"{group}: {name}")
    slider.style.description_width, slider.layout.width = "130px", "290px"
    return slider


class _Planner:
    def __init__(self, design: Design, seed: int, groups: list[str]) -> None:
        self.design, self.seed, self.groups = design, seed, groups
        compared = design.hands_compared
        size = min(design.sizes[group] for group in groups)
        self.size = w.IntSlider(
            size,
            min=min(4, size),
            max=max(200, size),
            step=2 if design.in_pairs else 1,
            description="People in each group",
            **_WIDE,
        )
        self.hands = w.IntSlider(
            compared, min=min(4, compared), max=max(100, compared), description="Compared hands", **_WIDE
        )
        self.studies = w.IntSlider(100, min=20, max=1000, step=20, description="Simulated studies", **_WIDE)
        self.traits = {
            (group, name): _trait_slider(design, group, name) for name in design.trait_names for group in groups
        }
        self.sliders = [self.size, self.hands, self.studies, *self.traits.values()]
        self.start, self.bar = button("Estimate power", self._start, "160px"), w.FloatProgress(max=1)
        self.cancelled = threading.Event()
        self.file = w.Text("my-design.toml", description="File")
        self.status, self.view, self.text = w.HTML(), image(620), w.HTML()
        self.view.layout.display = "none"
        self.estimated_for: list[float] = []
        for slider in self.sliders:
            slider.observe(lambda _: self._mark_if_stale(), "value")

    def widget(self) -> Widget:
        rows = []
        for name in self.design.trait_names:
            trait = self.design.TRAITS[name]
            sliders = w.HBox(
                [self._with_a_field(self.traits[group, name]) for group in self.groups],
                layout={"flex_flow": "row wrap"},
            )
            rows.append(w.VBox([w.HTML(f"<small>{paragraph(f'{name}: {trait.meaning}')}</small>"), sliders]))
        running = w.HBox([self.start, button("Cancel", self.cancelled.set), self.bar])
        saving = w.HBox([self.file, button("Save as a design", self._save, "160px")])
        parts = [self.size, self.hands, self.studies, *rows, running, saving, self.status, self.view, self.text]
        return Widget(parts, lambda: picture([self._draw_sliders], 4.5, 0.17 * len(self.sliders)))

    def _with_a_field(self, slider: w.FloatSlider) -> w.HBox:
        """A slider's own field would stop reading at a decimal comma, and so take 0,5 for 0."""
        field = w.Text(f"{slider.value:g}", continuous_update=False, layout={"width": "70px"})

        def read(_: object) -> None:
            try:
                value = float(field.value.replace(",", "."))
            except ValueError:
                value = math.nan
            if slider.min <= value <= slider.max:
                slider.value = value
                return
            refused, field.value = field.value, f"{slider.value:g}"
            self.status.value = paragraph(
                f"{slider.description} cannot be {refused}. Give a number from {slider.min:g} to {slider.max:g}."
            )

        field.observe(read, "value")
        slider.observe(lambda _: setattr(field, "value", f"{slider.value:g}"), "value")
        return w.HBox([slider, field])

    def _draw_sliders(self, ax: Axes) -> None:
        for row, slider in enumerate(self.sliders):
            ax.plot([0, 1], [row, row], color=PALE, linewidth=2)
            ax.plot((slider.value - slider.min) / (slider.max - slider.min), row, "o", color=GREY, markersize=5)
            ax.text(-0.05, row, plain(slider.description), ha="right", va="center", color=INK)
            ax.text(1.05, row, f"{slider.value:g}", va="center", color=INK)
        ax.invert_yaxis()
        ax.set_axis_off()

    def _chosen(self) -> Design:
        medians = {("groups", group, "population", name): slider.value for (group, name), slider in self.traits.items()}
        return self.design.changed(medians).with_hands(self.hands.value, None).with_participants(self.size.value)

    def _described(self) -> str:
        changes = [
            f"{name} is {slider.value:g} in {group}"
            for (group, name), slider in self.traits.items()
            if not math.isclose(
                slider.value, setting_of(name, self.design.TRAITS[name], self.design.layers(group))["median"]
            )
        ]
        return f"Made from the design {self.design.name}" + (f", except that {', '.join(changes)}." if changes else ".")

    def _mark_if_stale(self) -> None:
        is_stale = bool(self.estimated_for) and self.estimated_for != [slider.value for slider in self.sliders]
        self.status.value = f"<strong>{_STALE}</strong>" if is_stale else ""

    def _start(self) -> None:
        self.cancelled.clear()
        self.start.disabled, self.status.value = True, "Simulating…"
        if getattr(get_ipython(), "kernel", None):  # a busy kernel would not hear Cancel
            threading.Thread(target=self._estimate, daemon=True).start()
        else:
            self._estimate()

    def _advance(self, share: float) -> None:
        self.bar.value = share
        if self.cancelled.is_set():
            raise _Cancelled

    def _estimate(self) -> None:
        settings, size = [slider.value for slider in self.sliders], self.size.value
        try:
            sizes = [max(2, size // 4 * 2), size, 2 * size]
            result = power(
                self._chosen(), sizes, self.studies.value, self.seed, groups=self.groups, progress=self._advance
            )
            self.view.value = picture([lambda ax: power_curve(result, ax=ax)], 5, 3)
            self.view.layout.display, self.text.value, self.estimated_for = None, result._repr_html_(), settings
            self._mark_if_stale()
        except _Cancelled:
            self._mark_if_stale()
            self.status.value = f"Cancelled. {self.status.value}"
        except InputError as error:
            self.status.value = paragraph(str(error))
        finally:
            self.start.disabled, self.bar.value = False, 0

    def _save(self) -> None:
        path = Path(self.file.value).expanduser()
        try:
            if path.suffix != ".toml" or path.exists():
                raise InputError(f"{path}: give a new name that ends with .toml. No file is replaced.")
            text = (
                self._chosen()
                .changed({"name": path.stem, "description": self._described()})
                .to_toml("Set with the planner's sliders. Its players are synthetic.")
            )
            with replacing(path) as file:
                file.write(text.encode())
            said = f"Saved {path}."
        except InputError as error:
            said = str(error)
        self._mark_if_stale()
        self.status.value = f"{paragraph(said)} {self.status.value}"


def plan_study(design: DesignSource = "reminder", seed: int = 1, *, groups: Sequence[str] | None = None) -> w.VBox:
    """Set a study's size, its hands and each group's typical player with sliders; estimate its power, or save it.

    Parameters
    ----------
    design : str, path, dict or Design
        Where the sliders start.
    seed : int
        The same seed gives the same estimate.
    groups : list of str, optional
        The two groups to compare. By default, the first two.

    Returns
    -------
    VBox
        A widget, which needs a running kernel. Leave it as a cell's last line.

    Examples
    --------
    >>> widget = analysis.widgets.plan_study("reminder")
    """
    study = load_design(design)
    return _Planner(study, seed, two_groups(study, groups or in_order(study.groups)[:2])).widget()
