"""Placebos and positive controls for studies of pairs. See routine_cohorts.py."""

import pandas as pd

import analysis
import sim
from benchmarks.cohorts import CARELESS
from benchmarks.routine_cohorts import made
from sim.target_the_two.players.plain_pairs import Partner

LIKE = {"phases.training.deals": "two_routes"}
NEW_PARTNERS = {"phases.test.new_partners": 0.5}
VARIED = {"population.focus": {"median": 2, "spread": 1}}
SHORT = {"phases.training.hands": 1, "phases.test.hands": 15, "max_moves": 12}


def pairs(seed, changes=None, size=32, player=None):
    return sim.simulate(sim.load_design("pairs").changed(LIKE | (changes or {})), size, seed, player=player)


def primary(log, **settings):
    return made(
        analysis.compare(log, ["moves", "pass_rate", "violation_rate"], ["permutation"], **settings).pair_verdicts
    )


def a_row_for_each_member(log):
    """As oTree writes it: both have the whole hand's counts."""
    hands = analysis.hands(log)
    columns = ["pair", "group", "hand", "phase", "moves", "passes", "violations", "solved"]
    return pd.concat([hands[columns].assign(participant=hands[name]) for name in ("color_player", "number_player")])


def asked(log, *questions):
    verdicts = analysis.compare(log, ["moves"], ["permutation"]).verdicts
    verdicts = verdicts[verdicts["question"].isin(questions)]
    return made(verdicts.assign(effect=verdicts["test"]))


class BySight:
    """Has a liking for one move at each sight, and heeds nothing else."""

    def act(self, view, rng):
        self.liked = getattr(self, "liked", {})
        move = self.liked.setdefault(view.history[-1][1:], rng.choice(view.legal))
        return move if rng.random() < 0.5 else rng.choice(view.legal)


class Tiring:
    """Passes more and more, as the partner does. So their moves go together, though neither heeds the other."""

    def act(self, view, rng):
        return "pass" if rng.random() < view.hand / 25 else rng.choice(view.legal)


class Copycat:
    def act(self, view, rng):
        last = view.partner_move
        return last if last in view.legal and rng.random() < 0.5 else rng.choice(view.legal)


class AtCrossPurposes:
    def act(self, view, rng):
        return Partner("422" if view.position == "color" else "442").act(view, rng)


def new_pairs_plan_less(seed):
    usual, careless = (pairs(seed, NEW_PARTNERS | more, 64) for more in ({}, {"population.focus": 1}))
    log = pd.concat([usual[~usual["pair"].str.endswith("b")], careless[careless["pair"].str.endswith("b")]])
    return asked(log, "new_partner")


def partners_move(player, seed):
    found = asked(pairs(seed, SHORT, 16, player), "partners_move")
    return {name: is_made for name, is_made in found.items() if "partners" in name}


PLACEBOS = {
    "like groups of pairs": lambda seed: primary(log := pairs(seed, VARIED)) | asked(log, "same_route"),
    "a row for each member": lambda seed: primary(a_row_for_each_member(pairs(seed, VARIED))),
    "all change partners, and all hands count": lambda seed: primary(
        pairs(seed, VARIED | {"phases.test.new_partners": 1}), phase="all"
    ),
    "members who go by their own sight": lambda seed: partners_move(BySight, seed),
    "members who tire together": lambda seed: partners_move(Tiring, seed),
    "new partners without habits": lambda seed: asked(
        pairs(seed, NEW_PARTNERS | {"population.habit": 0}, 64), "new_partner"
    ),
}
CONTROLS = {
    "red pairs plan less": lambda seed: {"moves": primary(pairs(seed, CARELESS))["moves"]},
    "red partners take different routes": lambda seed: asked(
        pairs(seed, SHORT, 12, {"red": AtCrossPurposes, "blue": "route_422"}), "same_route"
    ),
    "members who copy the partner": lambda seed: partners_move(Copycat, seed),
    "new pairs plan less": new_pairs_plan_less,
}
