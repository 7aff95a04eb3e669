"""Turn a pilot and its fitted populations into a design."""

from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd

from analysis.planning.fitting.hierarchy import Posterior
from analysis.planning.fitting.models import FITTED, Play
from sim.games import load_design
from sim.simulation import simulate
from sim.study.design import Design
from sim.target_the_two.traits import TRAITS

MATCHING_PARTICIPANTS = 200


def _phases(hands: pd.DataFrame) -> list[dict[str, Any]]:
    """Each group gets the deals of its participant who played most of the phase."""
    hands, phases = hands.assign(phase=hands["phase"].fillna("unnamed")), []
    for name in hands.groupby("phase")["hand"].min().sort_values(kind="stable").index:
        played = hands[hands["phase"] == name]
        deals = {}
        for group in hands["group"].unique():
            in_group = played[played["group"] == group] if (played["group"] == group).any() else played
            deals[group] = in_group["deal"][
                in_group["participant"] == in_group["participant"].value_counts(sort=False).idxmax()
            ].tolist()
        length = max(map(len, deals.values()))
        phases.append(
            {"name": name, "deals": {group: list(islice(cycle(listed), length)) for group, listed in deals.items()}}
        )
    return phases


def _habits_of_looking(log: pd.DataFrame) -> pd.DataFrame:
    """Each participant's peeks for each other action, and mean log response time."""
    times = log["rt_ms"] if "rt_ms" in log else pd.Series(np.nan, log.index)
    rows = pd.DataFrame({"peeks": log["action"] == "peek", "pace": np.log(times.where(times > 0))})
    people = rows.groupby([log["group"], log["participant"]]).mean()
    return people.assign(peeks=people["peeks"] / (1 - people["peeks"]).clip(0.01))


def _match_moments(design: Design, log: pd.DataFrame, seed: int) -> Design:
    """Peeks and pace do not affect play, so they are scaled until a simulation matches the pilot's means."""
    observed = _habits_of_looking(log)
    simulated = _habits_of_looking(simulate(design, MATCHING_PARTICIPANTS, seed)).groupby("group").mean()
    data = design.model_dump(exclude_none=True)
    for group, in_group in observed.groupby("group"):
        population = data["groups"][group]["population"]
        population["peeks"]["median"] = float(
            min(TRAITS["peeks"].median * in_group["peeks"].mean() / simulated["peeks"][group], 1)
        )
        if in_group["pace"].notna().any():
            pace = TRAITS["pace"].median * np.exp(in_group["pace"].mean() - simulated["pace"][group])
            spread = in_group["pace"].std() if in_group["pace"].count() > 1 else TRAITS["pace"].spread
            population["pace"] = {
                "median": float(np.clip(round(pace), 1, TRAITS["pace"].high)),
                "spread": float(min(spread, 10)),
            }
    return load_design(data)


def pilot_design(
    log: pd.DataFrame,
    hands: pd.DataFrame,
    play: Play,
    posterior: Posterior,
    rules: dict[str, Any],
    synthetic: bool,
    seed: int,
) -> Design:
    groups = {}
    for index, (group, size) in enumerate(play.people.groupby("group", sort=False).size().items()):
        population = {
            name: {"median": float(f"{TRAITS[name].from_normal(mean):.4g}"), "spread": float(f"{min(spread, 10):.3g}")}
            for name, mean, spread in zip(FITTED, posterior.means[index], posterior.spreads[index])
        }
        groups[group] = {"participants": int(size), "population": population | {"peeks": TRAITS["peeks"].median}}
    pilot = "synthetic pilot" if synthetic else "pilot"
    data = {
        "name": "fitted",
        "description": f"Players fitted to a {pilot} of {len(play.people)} participants.",
        "rules": rules,
        "max_moves": int(np.clip(hands["moves"].max(), 40, 1000)),
        "groups": groups,
        "phases": _phases(hands),
    }
    return _match_moments(load_design(data), log, seed)
