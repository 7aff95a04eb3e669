"""The route that each participant was trained on, and how later hands stand to it."""

import numpy as np
import pandas as pd

from analysis.loading.reading import Reading
from analysis.schema import NO_TRAINING, PAIR
from analysis.scoring.target_the_two.openings import openings
from sim.support.text_type import TEXT
from sim.target_the_two.game.tables import Tables

CLEAR_MAJORITY = 0.9
ROUTE_422, ROUTE_442, NO_ROUTE = 0, 1, -1


def trained_routes(reading: Reading) -> np.ndarray:
    """For each hand, from the deals of its participant's own phase `training`."""
    hands = reading.hands
    training = hands[hands["phase"].isin(["training"]) & hands["deal"].notna()]
    if training.empty:
        return np.full(len(hands), NO_ROUTE)
    game, at = openings(training)
    at, people = at[game.two_routes[at]], training[reading.owner][game.two_routes[at]]
    chance, (by_422, by_442) = game.chance_422[at], game.route_length[:, at]
    signs = [chance == 1, chance == 0, by_422 < by_442, by_442 < by_422]  # the first that is clear decides
    shares = pd.DataFrame(np.column_stack(signs), people).groupby(level=0).mean()
    if reading.pairing and reading.pairing.changes_partners:  # a new pair has the training that both members had
        seats = reading.pairing.seats
        by_person = shares.reindex(seats[PAIR]).groupby(seats["participant"].to_numpy()).mean()
        shares = by_person.apply(reading.pairing.of_pairs)
    shares = shares.reindex(hands[reading.owner])
    return np.select(list(shares.to_numpy(float).T >= CLEAR_MAJORITY - 1e-9), 2 * [ROUTE_422, ROUTE_442], NO_ROUTE)


def trained_on(reading: Reading) -> pd.Series:
    return pd.Series(np.array(["422", "442", NO_TRAINING])[trained_routes(reading)], reading.hands.index, dtype=TEXT)


def route_use(took_422: np.ndarray, trained: np.ndarray, deals: np.ndarray, game: Tables) -> dict[str, np.ndarray]:
    """Each share's value in each hand, and NaN where the hand does not count. `took_422` may be a chance."""
    chance, lengths = game.chance_422[deals], game.route_length[:, deals]
    on_422, detour_422 = trained == ROUTE_422, lengths[0] - lengths[1]
    kept = np.where(trained == NO_ROUTE, np.nan, np.where(on_422, took_422, 1 - took_422))
    return {
        "use_422": took_422,
        "use_422_when_worse": np.where(chance == 0, took_422, np.nan),
        "use_422_when_better": np.where(chance == 1, took_422, np.nan),
        "took_worse_route": np.select([chance == 0, chance == 1], [took_422, 1 - took_422], np.nan),
        "trained_route": kept,
        "trained_when_worse": np.where(np.where(on_422, chance == 0, chance == 1), kept, np.nan),
        "trained_when_longer": np.where(np.where(on_422, detour_422, -detour_422) > 0, kept, np.nan),
    }
