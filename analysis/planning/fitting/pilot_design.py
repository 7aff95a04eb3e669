"""Turn a pilot and its fitted populations into a design."""

from dataclasses import asdict
from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd

from analysis.loading.reading import Reading
from analysis.planning.fitting.hierarchy import Posterior
from analysis.planning.fitting.models import MODELS, PLAYER_MODELS, Play
from analysis.planning.fitting.times import matched_to_times
from analysis.scoring.target_the_two.openings import rules_in
from sim.games import load_design
from sim.study.design import Design
from sim.support.errors import InputError, quoted
from sim.target_the_two.game.rules import Rules
from sim.target_the_two.players.traits import TRAITS


def pilot_phases(hands: pd.DataFrame) -> tuple[list[dict[str, Any]], dict[str, dict[str, Rules]]]:
    """Each group gets the deals of its participant who played most of the phase. Also each phase's rules by group."""
    variants, variant = rules_in(hands)
    hands, phases, rules = hands.assign(phase=hands["phase"].fillna("unnamed"), variant=variant), [], {}
    for name in hands.groupby("phase")["hand"].min().sort_values(kind="stable").index:
        played, deals, rules[name] = hands[hands["phase"] == name], {}, dict[str, Rules]()
        for group in hands["group"].unique():
            in_group = played[played["group"] == group] if (played["group"] == group).any() else played
            own = in_group[in_group["participant"] == in_group["participant"].value_counts(sort=False).idxmax()]
            if own["variant"].nunique() > 1:
                raise InputError(
                    f"The rules change within the phase {quoted(name)}, and a design has one set for each phase. "
                    "Give each stretch of hands its own name in the column phase."
                )
            deals[group], rules[name][group] = own["deal"].tolist(), variants[own["variant"].iloc[0]]
        length = max(map(len, deals.values()))
        phases.append(
            {"name": name, "deals": {group: list(islice(cycle(listed), length)) for group, listed in deals.items()}}
        )
    return phases, rules


def _set_rules(data: dict[str, Any], rules: dict[str, dict[str, Rules]]) -> None:
    distinct = {own for by_group in rules.values() for own in by_group.values()}
    if len(distinct) == 1 and (only := min(distinct)) == Rules(first=only.first):
        data["rules"] = {"first": only.first}
        return
    for phase in data["phases"]:
        by_group = rules[phase["name"]]
        phase["rules"] = asdict(usual := next(iter(by_group.values())))
        for group in (group for group, own in by_group.items() if own != usual):
            data["groups"][group].setdefault("phases", {})[phase["name"]] = {"rules": asdict(by_group[group])}


def pilot_design(reading: Reading, play: Play, posterior: Posterior, player: str, seed: int) -> Design:
    groups, names = {}, MODELS[PLAYER_MODELS[player]]
    for index, (group, size) in enumerate(play.people.groupby("group", sort=False).size().items()):
        population = {
            name: {"median": float(f"{TRAITS[name].from_normal(mean):.4g}"), "spread": float(f"{min(spread, 10):.3g}")}
            for name, mean, spread in zip(names, posterior.means[index], posterior.spreads[index])
        }
        groups[group] = {"participants": int(size), "population": population}
    pilot, (phases, rules) = "synthetic pilot" if reading.synthetic else "pilot", pilot_phases(reading.hands)
    data = {
        "player": player,
        "name": "fitted",
        "description": f"Players fitted to a {pilot} of {len(play.people)} participants.",
        "max_moves": int(np.clip(reading.hands["moves"].max(), 40, 1000)),
        "groups": groups,
        "phases": phases,
    }
    _set_rules(data, rules)
    return matched_to_times(load_design(data), reading, player, seed)
