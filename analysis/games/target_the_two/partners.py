"""The questions that only pairs raise."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.arrays import codes_in, ratio
from analysis.comparing.claims import Claim, Evidence
from analysis.comparing.labels import OF_PARTNERS
from analysis.comparing.measures import Measure, Units, mean_of_solved
from analysis.comparing.messages import Reason
from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.methods.groups.questions import MeasureSet, QuestionData, answered, unanswerable
from analysis.comparing.study.completing import finished
from analysis.comparing.study.variables import row_finder
from analysis.loading.reading import Reading
from analysis.schema import PAIR, LogKind
from analysis.scoring.target_the_two.openings import openings
from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row, blank_unstorable
from analysis.stats.basics.samples import Samples
from analysis.stats.two_groups.stratified import stratified_samples, stratified_test
from sim.target_the_two.game.rules import MOVES

NO_DEALS = "it needs the deals and the single actions, which the log lacks"


def _moves(reading: Reading) -> pd.DataFrame:
    """Each move, with its hand's row, the cards in the mover's sight, and how far it speaks for route 422."""
    if "moves of pairs" not in reading.memory:
        log, game = reading.coded_actions(), openings(reading.hands)[0]
        hand = reading.hand_of_row
        moves = codes_in(log["action"], MOVES)
        kept = log["legal"].to_numpy(bool) & (moves >= 0)
        nodes, moves = log["node"].to_numpy()[kept], moves[kept]
        costs = game.route_cost[:, game.knowledge[nodes]]
        detours = (costs[:, np.arange(len(moves)), moves] - costs.min(axis=2)).clip(max=100)
        found = {"hand": hand[kept], "place": game.position[nodes], "move": moves}
        found |= {"sight": game.sights[nodes], "rules": game.variant[nodes]}
        leaning = np.sign(detours[1] - detours[0]) * game.has_two_routes[nodes]
        reading.memory["moves of pairs"] = pd.DataFrame(found | {"leaning": leaning})
    return reading.memory["moves of pairs"]


def _has_moves(reading: Reading) -> bool:
    return reading.pairing is not None and reading.kind is LogKind.FULL


def route_conflict(reading: Reading) -> Measure:
    opposed, find = np.full(len(reading.hands), np.nan), row_finder(reading)
    if _has_moves(reading):
        leanings = np.sign(_moves(reading).groupby(["hand", "place"])["leaning"].sum().unstack())
        product = leanings.reindex(reading.hands.index, columns=[0, 1]).prod(axis=1, skipna=False).to_numpy()
        opposed = np.where(np.abs(product) == 1, product < 0, np.nan)
    definition = (
        "the share of hands in which the partners worked for different routes, of those where each worked for one"
    )
    return Measure(
        "Hands in which partners took different routes", lambda h: (opposed[find(h)], 1.0), "share", definition
    )


def partner_effect(reading: Reading) -> Measure:
    find = row_finder(reading)

    def more_agreement(units: Units) -> np.ndarray:
        if not _has_moves(reading):
            return np.full(len(units.labels), np.nan)
        moves = _moves(reading)
        moves = moves.assign(last=moves.groupby("hand")["move"].shift())
        moves["unit"] = moves["hand"].map(pd.Series(units.codes, find(units.hands)))
        # A return to a sight within a hand depends on the move that was made there, so only the first counts.
        moves = moves.drop_duplicates(["hand", "sight"]).dropna()
        sight = ["unit", "rules", "sight"]

        def twos(*keys: str) -> pd.Series:
            counts = moves.groupby([*sight, *keys]).size()
            return (counts * (counts - 1)).groupby(sight).sum()

        alike, every = twos("last"), twos()
        excess = (twos("last", "move") - alike * twos("move") / every)[alike < every]
        sums = pd.DataFrame({"excess": excess, "alike": alike[alike < every]}).groupby("unit").sum()
        return ratio(*sums.reindex(range(len(units.labels))).to_numpy().T)

    definition = (
        "how much more often two moves with the same cards in sight agreed if the partner’s last move was the same too"
    )
    return Measure(
        "Extra agreement after the same move of the partner", None, "share", definition, compute=more_agreement
    )


OF_PAIRS = {"route_conflict": route_conflict, "partner_effect": partner_effect}


def ask(result: Comparison) -> dict[str, QuestionData]:
    return {
        "same_route": _same_route(result),
        "partners_move": _partners_move(result),
        "new_partner": _new_partner(result),
    }


def _compared(result: Comparison, key: str, title: str, explanation: str, name: str) -> QuestionData:
    if not _has_moves(result.study.reading):
        return unanswerable(title, NO_DEALS)
    measures = {name: OF_PAIRS[name](result.study.reading)}
    return answered(result, key, title, explanation, [MeasureSet(measures)])


def _same_route(result: Comparison) -> QuestionData:
    explanation = (
        "A pair needs one route, but its members cannot talk. So we ask of each move which route it serves: the one on "
        "which it wastes fewer moves. A member follows the route that most of their moves in a hand serve. A member "
        "cannot see the other's card, so even good pairs sometimes start on different routes."
    )
    return _compared(result, "same_route", "Do partners follow the same route?", explanation, "route_conflict")


def _claim(result: Comparison, key: str, name: str, effect: str, samples: Samples) -> Claim:
    row: Row = {"test": OF_PARTNERS, "n_a": len(samples.a), "failure": Note.TOO_FEW}
    if samples.smaller > 1:
        row |= blank_unstorable(stratified_test(samples.at(result.study.level), result.study.plan.seed)) | {
            "failure": Reason.NO_SPREAD
        }
    return Claim(name, Evidence.of(row), key, effect=effect)


def _partners_move(result: Comparison) -> QuestionData:
    explanation = (
        "A member often meets the same situation again, with the same cards in sight. If they ignore their partner, "
        "they repeat their own move equally often, whatever the partner has just done. If they repeat it more often "
        "when the partner's move was the same too, then that move tells them something: it is a signal, or a reminder "
        "of where the hidden cards lie."
    )
    title, key, name = "Does a move depend on the partner's last move?", "partners_move", "partner_effect"
    question = _compared(result, key, title, explanation, name)
    if not question.measures:
        return question
    values, owners = result.study.by_unit.values(question.measures[name]), result.layout.owners
    means = pd.Series(values).groupby(owners).mean().to_numpy()
    claim = _claim(result, key, name, "a move goes with the partner’s last move", Samples(means, 0 * means, True))
    return replace(question, claims=[claim, *question.claims])


def _new_partner(result: Comparison) -> QuestionData:
    title, study = "What does a new partner cost?", result.study
    pairing, hands = study.reading.pairing, study.hands[study.selection.included]
    if pairing is None or not pairing.changes_partners:
        return unanswerable(title, "nobody changed partners")
    is_new = (pairing.lines(study.hands) != study.hands[PAIR])[study.selection.included].to_numpy()
    strata = hands.groupby(["group", "hand"]).ngroup().to_numpy()
    owners = pd.factorize(hands[study.unit])[0]
    # Linked pairs are one cluster, so one that has old and new pairs on the same hand cannot serve on both sides.
    began = hands["hand"][is_new].min()
    is_later = (hands["hand"] >= began).to_numpy()
    kept = is_later & (is_new == pd.Series(is_new).groupby(owners).transform("any").to_numpy())
    column = "regret" if hands["regret"].notna().any() else "moves"
    name, label = "new_partner_cost", "Moves lost for each hand with a new partner"
    measure = Measure(label, mean_of_solved(column), "other", if_unfinished="completed")
    top, bottom = (part[study.selection.included][kept] for part in finished(study, measure))
    samples = stratified_samples(top, bottom, strata[kept], owners[kept], is_new[kept])
    if not samples.smaller:
        return unanswerable(
            title,
            "no group had both new and old pairs on the same hands, so a new partner cannot be told from practice and "
            "from the deals. If only some groups changed partners, the comparison of the groups answers it",
        )
    claim = _claim(result, "new_partner", name, "new pairs play differently from pairs that stayed together", samples)
    explanation = (
        f"We compare the {column} of new pairs with that of pairs of the same group who stayed together, on the same "
        "hands. This is the cost of a new partner only if chance decided who got one."
    )
    values = Units(hands[kept], [PAIR, "group"]).table([(name, measure)])
    return QuestionData(title, explanation, {name: measure}, values, claims=[claim])
