"""Set the traits that no likelihood covers, so that simulated players take their time as the pilot's people did."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.loading.reading import Reading
from analysis.loading.simulated import read_simulated
from sim.games import load_design, play
from sim.study.design import Design
from sim.target_the_two.players.timing import USUAL_PACE
from sim.target_the_two.players.traits import TRAITS

MATCHING_PARTICIPANTS = 200
PAUSES = (0, 0.5, 1, 2, 4, 10, 30)  # between which the pilot's is interpolated
HASTES = (0, 1, 2, 3)  # likewise
TRIED_DRIFT = 0.3
CLEAR = 2  # standard errors; a pilot that shows a trait of haste less clearly leaves it off
FEWEST_PEOPLE = 4


def _people(reading: Reading) -> pd.DataFrame:
    """By group and participant, the mean that shows each trait. All but `peeks` and `regret` are of log times."""
    rows = reading.coded_actions()
    person = pd.Series(pd.factorize(rows["participant"])[0], rows.index)
    hand = pd.Series(reading.hand_of_row, rows.index)
    times = rows["rt_ms"] if "rt_ms" in rows else pd.Series(np.nan, rows.index)
    times, is_peek = np.log(times.where(times > 0)), rows["action"] == "peek"
    is_first = (~is_peek).groupby(hand).cumsum().eq(1) & ~is_peek
    after_violation = (~rows["legal"]).groupby(hand).shift(fill_value=False)
    plain = times.mask(is_peek | is_first | after_violation)
    # Violations come early in practice, when all is slow, so each time is set against the others of its own hand.
    over_own_hand = times - plain.groupby(hand).transform("mean")
    by_row = {
        "peeks": is_peek,
        "pace": plain,
        "first_pause": over_own_hand.where(is_first),
        "caution": over_own_hand.where(after_violation & ~is_peek),
        "regret": rows["regret"],
    }
    people = pd.DataFrame(by_row).groupby(person).mean()
    people["peeks"] /= (1 - people["peeks"]).clip(0.01)  # for each other action
    people["group"] = rows["group"].groupby(person).first().astype(str)
    hands = pd.DataFrame({"time": plain, "person": person}).groupby(hand).agg({"time": "mean", "person": "first"})
    people["drift"] = _likeness_of_neighbours(hands.assign(group=hands["person"].map(people["group"])))
    return people


def _likeness_of_neighbours(hands: pd.DataFrame) -> pd.Series:
    """By person, the covariance of a hand's time with the next one's, apart from their pace and practice."""
    place = hands.groupby("person").cumcount()
    own = hands["time"] - hands.groupby("person")["time"].transform("mean")
    at_that_place = own.groupby([hands["group"], place])
    count = at_that_place.transform("count")
    # A deviation from the mean of few people is smaller than that from the true mean.
    left = (own - at_that_place.transform("mean")) * np.sqrt(count / (count - 1).where(count > 1))
    return (left * left.groupby(hands["person"]).shift()).groupby(hands["person"]).mean()


def _simulated(design: Design, seed: int, **traits: float) -> pd.DataFrame:
    changed = design.changed({("population", name): value for name, value in traits.items()})
    members = dict.fromkeys(design.groups, range(MATCHING_PARTICIPANTS))
    return _people(read_simulated(play(changed, members, seed, {})))


def _means(people: pd.DataFrame) -> pd.DataFrame:
    return people.groupby("group").mean()


def _is_clear(excess: pd.Series) -> bool:
    return bool(excess.count() >= FEWEST_PEOPLE and excess.mean() > CLEAR * excess.sem())


def _clear_excess(observed: pd.DataFrame, usual: pd.DataFrame, name: str, group: str) -> float:
    """How far a group's mean is above that of players without the trait.

    It is 0 unless that is clear in this group or in all together. Asking each group alone would set groups apart that
    are alike, whenever one of them just fell short.
    """
    excess = observed[name] - observed["group"].map(usual[name])
    own = excess[observed["group"] == group]
    if own.mean() > 0 and (_is_clear(own) or _is_clear(excess)):
        return float(own.mean())
    return 0.0


def _with_groups(design: Design, populations: dict[str, dict[str, Any]]) -> Design:
    data = design.model_dump(exclude_none=True)
    for group, traits in populations.items():
        data["groups"][group]["population"] |= traits
    return load_design(data)


def _shape_of_times(design: Design, observed: pd.DataFrame, player: str, seed: int) -> Design:
    """Set the peeks, the pause before a first attempt, the slowing after a violation, and drift."""
    usual, drifting = _means(_simulated(design, seed)), _means(_simulated(design, seed, drift=TRIED_DRIFT))
    by_pause = [_means(_simulated(design, seed, pause=pause)) for pause in PAUSES if player == "routine"]
    populations = {}
    for group, people in observed.groupby("group"):
        own = usual.loc[group]
        # These two multiply a time by 1 + the trait, and the covariance of neighbouring hands grows as drift squared.
        found = {name: np.expm1(_clear_excess(observed, usual, name, group)) for name in ("first_pause", "caution")}
        gain = drifting["drift"][group] - own["drift"]
        if gain > 0:
            found["drift"] = TRIED_DRIFT * np.sqrt(_clear_excess(observed, usual, "drift", group) / gain)
        if player == "routine":
            del found["first_pause"]  # it has a pause of its own
        traits = {name: round(float(min(value, TRAITS[name].high)), 2) for name, value in found.items() if value}
        if player == "human":
            traits["peeks"] = float(min(TRAITS["peeks"].median * people["peeks"].mean() / own["peeks"], 1))
        elif people["first_pause"].notna().any():
            gaps = [means["first_pause"][group] for means in by_pause]
            traits["pause"] = round(float(np.interp(people["first_pause"].mean(), gaps, PAUSES)), 2)
        populations[group] = traits
    paces = _paces(observed, usual)
    return _with_groups(design, {group: traits | paces.get(group, {}) for group, traits in populations.items()})


def _paces(observed: pd.DataFrame, usual: pd.DataFrame) -> dict[str, dict[str, Any]]:
    paces = {}
    for group, times in observed.dropna(subset="pace").groupby("group")["pace"]:
        pace = USUAL_PACE * np.exp(times.mean() - usual["pace"][group])
        spread = times.std() if len(times) > 1 else TRAITS["pace"].spread
        median = float(np.clip(round(pace), 1, TRAITS["pace"].high))
        paces[group] = {"pace": {"median": median, "spread": float(min(spread, 10))}}
    return paces


def _quick_are_worse(people: pd.DataFrame) -> tuple[float, float]:
    """Fisher's z of the correlation of speed with regret within groups, and its standard error."""
    known = people.dropna(subset=["pace", "regret"])
    within = known[["pace", "regret"]] - known.groupby("group")[["pace", "regret"]].transform("mean")
    df = len(known) - known["group"].nunique() - 2
    if df < FEWEST_PEOPLE or not (within.std() > 1e-9).all():
        return np.nan, np.nan
    return float(np.arctanh(np.clip(-within["pace"].corr(within["regret"]), -0.999, 0.999))), df**-0.5


def _with_haste(design: Design, haste: float) -> Design:
    """Haste moves each player's depth of search, so `planning` is set to leave its fitted distribution as it was."""
    populations = {}
    for group, own in design.model_dump()["groups"].items():
        planning, pace = own["population"]["planning"], own["population"].get("pace")
        if pace is not None:
            median = 1 + (planning["median"] - 1) * (USUAL_PACE / pace["median"]) ** haste
            spread = np.sqrt(max(planning["spread"] ** 2 - (haste * pace["spread"]) ** 2, 0))
            planning = {
                "median": float(f"{min(median, TRAITS['planning'].high):.4g}"),
                "spread": round(float(spread), 3),
            }
            populations[group] = {"haste": haste, "planning": planning}
    return _with_groups(design, populations)


def _matched_haste(design: Design, observed: pd.DataFrame, seed: int) -> Design:
    """Haste shows as quicker people of a group playing worse than its slower ones."""
    seen, error = _quick_are_worse(observed)
    if np.isnan(seen):
        return design
    without = _quick_are_worse(_simulated(design, seed))[0]
    if not seen - without > CLEAR * error:
        return design
    expected = [without, *(_quick_are_worse(_simulated(_with_haste(design, haste), seed))[0] for haste in HASTES[1:])]
    return _with_haste(design, round(float(np.interp(seen, np.maximum.accumulate(expected), HASTES)), 2))


def matched_to_times(design: Design, reading: Reading, player: str, seed: int) -> Design:
    observed = _people(reading)
    return _matched_haste(_shape_of_times(design, observed, player, seed), observed, seed)


def times_table(design: Design) -> pd.DataFrame:
    """By group, the medians that were matched. A trait of haste that the pilot does not clearly show is 0."""
    rows = []
    for group, own in design.groups.items():
        if "pace" in own.population:
            pause = "pause" if "pause" in own.population else "first_pause"
            names = ("pace", pause, "caution", "drift", "haste")
            rows.append({"group": group} | {name: getattr(own.population.get(name), "median", 0.0) for name in names})
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["group", "pace"])
