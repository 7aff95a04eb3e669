"""Figures. Each function takes ``ax=`` and returns the axes that it drew on."""

from analysis.figures.boards import board, hand_strip
from analysis.figures.captions import caption
from analysis.figures.curves import attrition_curve, learning_curve
from analysis.figures.effects import coefficients, interaction, marginal_means
from analysis.figures.groups import difference, measures_by_group
from analysis.figures.main import main_figure
from analysis.figures.model_fit import model_checks
from analysis.figures.one_person import session
from analysis.figures.patterns import grids, hand_outcomes
from analysis.figures.planning import fit_check, power_curve
from analysis.figures.reviewing import flow_diagram, forest, specification_curve
from analysis.figures.routines import routine_marks, sequence_index, sequence_tree, strategy_shares
from analysis.figures.scatter import correlation
from analysis.figures.target_the_two import (
    first_switch,
    mistake,
    pass_quality,
    route_by_deal,
    route_use,
    violation_kinds,
)

__all__ = [
    "attrition_curve",
    "board",
    "caption",
    "coefficients",
    "correlation",
    "difference",
    "first_switch",
    "fit_check",
    "flow_diagram",
    "forest",
    "grids",
    "hand_outcomes",
    "hand_strip",
    "interaction",
    "learning_curve",
    "main_figure",
    "marginal_means",
    "measures_by_group",
    "mistake",
    "model_checks",
    "pass_quality",
    "power_curve",
    "route_by_deal",
    "route_use",
    "routine_marks",
    "sequence_index",
    "sequence_tree",
    "session",
    "specification_curve",
    "strategy_shares",
    "violation_kinds",
]
