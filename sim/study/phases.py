"""Which hands of a study are compared. Designs and logs both ask here."""

from collections.abc import Sequence

from sim.support.errors import match_label

ALL_HANDS = "all"


def compared_phase(phases: Sequence[str], wanted: str | None = None, within: str = "log") -> str | None:
    """The phase that is `wanted`, or else the one named ``test``. None stands for all hands."""
    if wanted is None:
        return next((phase for phase in phases if phase.casefold() == "test"), None)
    if wanted == ALL_HANDS and ALL_HANDS not in phases:
        return None
    return match_label("phase", wanted, phases, within)
