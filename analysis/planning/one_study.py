"""One simulated study, taken through the very code that `ttt analyze` runs."""

import math

from analysis.comparing.study.plan import Plan
from analysis.games.findings import Findings
from analysis.loading.provenance import read_clean
from sim.games import play
from sim.study.design import Design


def members_of(design: Design, study: int, groups: list[str]) -> dict[str, range]:
    """Study s has the members from s·N on. Where people sit together or take turns at orders, N is rounded up,
    so that each study starts with a sitting and an order of its own.
    """
    sizes = {group: size for group, size in design.sizes.items() if group in groups}
    if design.is_even:
        return {group: range(study * size, (study + 1) * size) for group, size in sizes.items()}
    first = study * design.period * math.ceil(max(sizes.values()) / design.period)
    return {group: range(first, first + size) for group, size in sizes.items()}


def analysed(design: Design, members: dict[str, range], seed: int, plan: Plan) -> Findings:
    reading = read_clean(play(design, members, seed, {}), needs_group=plan.needs_group)
    return Findings.of(reading, plan)
