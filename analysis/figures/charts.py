"""The figures of the report."""

from collections.abc import Callable
from functools import partial

from analysis.figures import patterns, reviewing, routines
from analysis.figures import target_the_two_charts as target_the_two
from analysis.figures.chart import Chart
from analysis.figures.curves import attrition_curve
from analysis.figures.effects import anova_chart, means_chart, model_chart
from analysis.figures.groups import difference, room_for_names
from analysis.figures.main import PART_CHARTS, caption_of_differences, computed_primary, main_chart
from analysis.figures.model_fit import checks_charts
from analysis.games.findings import Findings

# Each game's own, by file name. One that has a question's name is shown with that question, and None is left out.
CHARTS: dict[str, dict[str, Callable[[Findings], Chart | None]]] = {
    "target_the_two": {
        "learning": target_the_two.learning_chart,
        "routes": target_the_two.routes_chart,
        "lock_in": target_the_two.lock_in_chart,
        "marks": lambda result: routines.marks_chart(result) if result.questions["lock_in"].measures else None,
        "passes": target_the_two.passes_chart,
        "violations": target_the_two.violations_chart,
        "mistakes": target_the_two.mistakes_chart,
    },
    "patterns": {"kinds": patterns.kinds_chart, "outcomes": patterns.outcomes_chart},
}


def report_charts(result: Findings) -> dict[str, Chart]:
    # An analysis of sequences, say, leads with its own figure, which gets its own name below.
    charts = {} if result.study.plan.only in result.parts and not result.hypotheses else {"main": main_chart(result)}
    if result.anovas and (result.hypotheses or result.study.plan.compares_measures):
        charts["interaction"] = anova_chart(result)
    if result.models and (result.hypotheses or result.anovas or result.study.plan.compares_measures):
        charts["coefficients"] = model_chart(result)
    charts |= checks_charts(result)
    if means := means_chart(result):
        charts["means"] = means
    if result.study.selection.exclusions:
        caption = "What each step of the selection removed from each group, and what it left."
        charts["flow"] = Chart(caption, [partial(reviewing.flow_diagram, result)], height=reviewing.flow_height(result))
    if result.study.attrition["stopped"].any():
        charts["attrition"] = Chart("Who was still playing.", [partial(attrition_curve, result)], height=2.2)
    charts |= {name: PART_CHARTS[name](result) for name in result.parts}
    if not result.study.plan.compares_measures:
        return charts
    for name in computed_primary(result):
        caption = f"{result.study.game.measures[name].label}. {caption_of_differences(result, [name])}"
        charts[name] = Chart(caption, [partial(difference, result, name)], 1, 2.8, room_for_names(result.study.groups))
    for name, make in CHARTS.get(result.study.game.name, {}).items():
        if chart := make(result):
            charts[name] = chart
    return charts
