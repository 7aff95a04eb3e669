"""Sliders for a cohort, and the power that it would have."""

import ipywidgets as w

from analysis.api.planning import power
from analysis.figures.planning import power_curve
from analysis.planning.studies import two_groups
from analysis.widgets.controls import button, image, paragraph, picture
from sim.games import DesignSource, load_design
from sim.study.population import setting_of
from sim.support.errors import InputError

_WIDE = {"style": {"description_width": "150px"}, "layout": {"width": "420px"}}


def plan_study(design: DesignSource = "reminder", seed: int = 1) -> w.VBox:
    """Set a study's size, its hands and each group's typical player with sliders, and estimate its power.

    Parameters
    ----------
    design : str, path, dict or Design
        Where the sliders start.
    seed : int
        The same seed gives the same estimate.

    Returns
    -------
    VBox
        A widget, which needs a running kernel. Leave it as a cell's last line.

    Examples
    --------
    >>> widget = analysis.widgets.plan_study("reminder")
    """
    study = load_design(design)
    size = w.IntSlider(30, min=4, max=200, step=2, description="Participants a group", **_WIDE)
    hands = w.IntSlider(
        study.hands_compared, min=4, max=max(100, study.hands_compared), description="Compared hands", **_WIDE
    )
    studies = w.IntSlider(100, min=20, max=1000, step=20, description="Simulated studies", **_WIDE)
    sliders: dict[tuple[str, ...], w.FloatSlider] = {}
    columns = []
    for group in two_groups(study, None):
        of_group: dict[tuple[str, ...], w.FloatSlider] = {}
        for name, trait in study.TRAITS.items():
            median = setting_of(name, trait, [study.population, study.groups[group].population])["median"]
            reach = [float(trait.from_normal(trait.to_normal(trait.median) + step)) for step in (-2.5, 2.5)]
            low, high = min(reach[0], median), max(reach[1], median)
            of_group["groups", group, "population", name] = w.FloatSlider(
                median,
                min=low,
                max=high,
                step=(high - low) / 200,
                readout_format=".3r",
                description=f"{group}: {name}",
                **_WIDE,
            )
        sliders |= of_group
        columns.append(w.VBox(list(of_group.values())))
    view, text = image(620), w.HTML(paragraph("Press the button to simulate."))

    def run() -> None:
        text.value = paragraph("Simulating…")
        try:
            changed = study.changed({keys: slider.value for keys, slider in sliders.items()})
            result = power(
                changed,
                [max(2, size.value // 4 * 2), size.value, 2 * size.value],
                studies.value,
                seed,
                hands=hands.value,
            )
        except InputError as error:
            text.value = paragraph(str(error))
            return
        view.value, text.value = picture([lambda ax: power_curve(result, ax=ax)], 5, 3), result._repr_html_()
        view.layout.display = None

    view.layout.display = "none"
    return w.VBox([size, hands, studies, w.HBox(columns), button("Estimate power", run, "160px"), view, text])
