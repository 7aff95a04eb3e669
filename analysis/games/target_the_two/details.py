"""What the game's questions need to know of each hand, beyond its scores."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.arrays import codes_in, numbers, ratio
from analysis.comparing.measures import Measure, Units
from analysis.comparing.study.variables import row_finder
from analysis.games.target_the_two.training import NO_ROUTE, ROUTE_422, route_use, trained_routes
from analysis.loading.reading import Reading
from analysis.schema import LogKind
from analysis.scoring.target_the_two.openings import openings
from sim.target_the_two.game.rules import MOVES, POSITIONS, ROUTES
from sim.target_the_two.game.solver import NEVER, SIXTHS
from sim.target_the_two.game.tables import TARGET

_OF_ACTIONS = [f"{kind}_at_{place}" for kind in ("attempts", "violations") for place in POSITIONS]
_OF_REPLAYS = ["best_passes", "wasted_passes", "missed_passes", "pass_chances", "forbidden_turns"]
_OF_REPLAYS += [f"sixths_lost_to_{route}" for route in ROUTES]


def details(reading: Reading) -> pd.DataFrame:
    """A row for each of `reading.hands`. What the log cannot give is NaN."""
    if "details" not in reading.memory:
        hands = reading.hands
        found = {
            "practice": hands.groupby(reading.owner).cumcount() + 1,
            "seconds_per_move": ratio(numbers(hands, "seconds"), numbers(hands, "moves")),
            **dict.fromkeys([*_OF_ACTIONS, *_OF_REPLAYS], np.nan),
            **(_action_counts(reading) if reading.kind is not LogKind.COUNTS else {}),
        }
        reading.memory["details"] = pd.DataFrame(found | _of_routes(reading, found), hands.index)
    return reading.memory["details"]


def with_details(measure: Measure) -> Callable[[Reading], Measure]:
    """A question's measure as an ordinary one, which gets hands without the details."""

    def for_reading(reading: Reading) -> Measure:
        find, fraction, compute, trend = row_finder(reading), measure.fraction, measure.compute, measure.trend

        def detailed(hands: pd.DataFrame) -> pd.DataFrame:
            more = details(reading).iloc[find(hands)].set_axis(hands.index)
            return hands.drop(columns=more.columns, errors="ignore").join(more)

        return replace(
            measure,
            fraction=(lambda hands: fraction(detailed(hands))) if fraction else None,
            compute=(lambda units: compute(Units(detailed(units.hands), list(units.labels)))) if compute else None,
            trend=(lambda hands: trend(detailed(hands))) if trend else None,
        )

    return for_reading


def _of_routes(reading: Reading, counts: dict) -> dict[str, np.ndarray]:
    hands, trained = reading.hands, trained_routes(reading)
    route, (game, deals) = codes_in(hands["route"], ROUTES), openings(hands)
    took_422 = np.where(route == NO_ROUTE, np.nan, route == ROUTE_422)
    # The training hands themselves cannot show whether the training lasted.
    use = route_use(took_422, np.where(hands["phase"].isin(["training"]), NO_ROUTE, trained), deals, game)
    lost = np.where(trained == ROUTE_422, counts["sixths_lost_to_422"], counts["sixths_lost_to_442"]) / SIXTHS
    return use | {"lock_in_cost": use["trained_route"] * lost}


def _action_counts(reading: Reading) -> dict[str, np.ndarray]:
    log, starts = reading.coded_actions(), reading.starts
    is_move = (log["legal"] & (log["action"] != "peek")).to_numpy()
    rows: dict[str, np.ndarray | pd.Series] = {}
    for place in POSITIONS:
        here = log["position"] == place
        rows[f"attempts_at_{place}"] = here & (log["action"] != "peek")
        rows[f"violations_at_{place}"] = here & ~log["legal"]
    if reading.kind is LogKind.FULL:
        game = openings(reading.hands)[0]
        passing, wasteful = (log["action"] == "pass").to_numpy(), (log["regret"] > 0).to_numpy()
        only_pass = is_move & (log["best"] == "pass").to_numpy()
        opens_turn = np.append(True, is_move[:-1])
        opens_turn[starts] = True
        knowledge, moves = game.knowledge[log["node"]], codes_in(log["action"], MOVES)
        for route, cost in zip(ROUTES, game.route_cost):
            on_route = is_move & (cost[knowledge, moves] == cost.min(axis=1)[knowledge])
            rows[f"sixths_lost_to_{route}"] = on_route * game.regret[log["node"], moves]
        rows |= {
            "best_passes": passing & ~wasteful,
            "wasted_passes": passing & wasteful,
            "missed_passes": only_pass & ~passing,
            "pass_chances": only_pass,
            "forbidden_turns": opens_turn & (game.cost[knowledge, TARGET] >= NEVER),
        }
    return {name: np.add.reduceat(np.asarray(row, int), starts) for name, row in rows.items()}
