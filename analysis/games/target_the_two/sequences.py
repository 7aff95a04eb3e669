"""Which sequences of moves people play, and whether the groups play differently at all."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from analysis.arrays import codes_in, hand_starts, numbers
from analysis.comparing.groups.comparison import Comparison
from analysis.comparing.groups.whole_play import WholePlay
from analysis.comparing.measures import Measure, if_solved
from analysis.comparing.messages import Caveat, Failure
from analysis.comparing.study.matching import rule_codes
from analysis.comparing.study.variables import row_finder
from analysis.loading.reading import Reading
from analysis.messages import Message
from analysis.schema import LogKind
from analysis.stats.discrepancy import MANY_PEOPLE, discrepancy
from analysis.stats.rows import Row
from sim.support.errors import InputError, quoted
from sim.target_the_two.game.notation import parse_word
from sim.target_the_two.game.rules import MOVES

LETTERS = "abcde"  # one for each of MOVES, so that a sequence is a short text
MOST_PEOPLE = 8000
_WILDCARDS = {"*": ".", "anything": ".", "any": ".", "...": ".*"}


def spelled(reading: Reading) -> pd.Series:
    """Each hand's moves as `LETTERS`, without peeks and violations."""
    if reading.kind is LogKind.COUNTS:
        raise InputError("Sequences need the single actions, and this log has only counts for each hand.")
    if "spelled" not in reading.memory:
        log = reading.coded_actions()
        moves = codes_in(log["action"], MOVES)
        is_move = log["legal"].to_numpy(bool) & (moves >= 0)
        text = np.frombuffer(LETTERS.encode(), np.uint8)[moves[is_move]].tobytes().decode()
        ends = np.append(0, is_move.cumsum())[np.append(hand_starts(log, "participant"), len(log))]
        reading.memory["spelled"] = pd.Series([text[a:b] for a, b in pairwise(ends)], reading.hands.index, object)
    return reading.memory["spelled"]


def in_words(letters: str) -> str:
    return " ".join(MOVES[LETTERS.index(letter)] for letter in letters)


def pattern_measure(reading: Reading, label: str, pattern: str) -> Measure:
    """The share of solved hands whose sequence contains `pattern`, such as ``up up * target``."""
    try:
        words = pattern.replace(",", " ").split()
        parts = [_WILDCARDS.get(word.lower()) or LETTERS[MOVES.index(parse_word(word, MOVES))] for word in words]
    except ValueError:
        raise InputError(
            f"The pattern {quoted(pattern)} cannot be read. Write moves ({', '.join(MOVES)}) with spaces between them, "
            "* for any one move, and ... for any number of moves."
        ) from None
    # Each run of moves is taken at its first match, which keeps the search quick however many gaps there are.
    search = re.compile("".join(f"(?>.*?{run})" for run in "".join(parts).split(".*"))).match
    found, find = spelled(reading).map(lambda text: bool(search(text))).to_numpy(float), row_finder(reading)
    definition = f"the share of solved hands whose moves contain “{' '.join(words)}”"
    return Measure(label, lambda hands: (found[find(hands)], if_solved(hands)), "share", definition)


@dataclass(repr=False)
class SequencesData:
    comparison: Comparison

    def __post_init__(self) -> None:
        if (people := len(self.comparison.study.by_unit.labels)) > MOST_PEOPLE:
            raise InputError(
                f"The test of sequences compares every two people, and takes up to {MOST_PEOPLE:,}. This log has "
                f"{people:,}. Choose two groups, or a random sample of people."
            )
        spelled(self.comparison.study.reading)

    @cached_property
    def hands(self) -> pd.DataFrame:
        """The compared ones. Hands with the same `meeting` are on the same deal, for the same time."""
        study, whole = self.comparison.study, self._whole
        hands = study.compared
        deals = hands["deal"].astype(object).fillna(pd.Series([f"hand {at + 1}" for at in whole.places], hands.index))
        found = pd.DataFrame({"unit": study.by_unit.codes, "group": hands["group"], "deal": deals})
        found = found.assign(
            rules=rule_codes(hands), letters=spelled(study.reading), solved=numbers(hands, "solved") != 0
        )
        found["time"] = found.groupby(["unit", "deal", "rules"]).cumcount()
        return found.assign(meeting=found.groupby(["deal", "rules", "time"], sort=False).ngroup())

    @cached_property
    def _whole(self) -> WholePlay:
        return WholePlay(self.comparison)

    @cached_property
    def table(self) -> pd.DataFrame:
        solved = self.hands[self.hands["solved"]]
        table = solved.groupby(["deal", "group", "letters"], sort=False).size().reset_index(name="hands")
        table["share"] = table["hands"] / table.groupby(["deal", "group"])["hands"].transform("sum")
        groups = pd.Index(self.comparison.study.groups).get_indexer(table["group"])
        table = table.iloc[np.lexsort([-table["hands"], groups, pd.factorize(table["deal"])[0]])]
        table.insert(2, "sequence", table["letters"].map(in_words))
        return table.drop(columns="letters").reset_index(drop=True)

    def _tested(self, hands: pd.DataFrame) -> Row:
        units, rows = np.unique(hands["unit"], return_inverse=True)
        if not len(units):
            return {}
        distances = mean_distances(hands.assign(unit=rows), len(units))
        return discrepancy(distances, self._whole.relabelling.among(units), self.comparison.study.plan.seed)

    @cached_property
    def _found(self) -> Row:
        hands, whole = self.hands, self._whole
        if whole.obstacle:
            return {}
        found = self._tested(hands[hands["solved"] & whole.dealt_alike])
        if "p" not in found:
            return found
        found["p"] = whole.cautious_p(found["p"], lambda kept: self._tested(hands[hands["solved"] & kept]).get("p", 1))
        if self.comparison.unequal_completion:  # giving up hides the long sequences, but not how hands begin
            block = hands[whole.played_by_all]
            given_up = block["letters"][~block["solved"]].str.len()
            begun = block.assign(letters=block["letters"].str[: max(given_up.min(), 1) if len(given_up) else None])
            found["p"] = max(found["p"], self._tested(begun).get("p", 1))
        return found

    @cached_property
    def test(self) -> pd.DataFrame:
        return pd.DataFrame([self._found], columns=["statistic", "r2", "p"], dtype=float)

    @property
    def claims(self) -> list[Row]:
        if len(self.comparison.study.groups) < 2:
            return []
        row = {"measure": "sequences", "effect": "groups", "test": "discrepancy", "n_a": self.hands["unit"].nunique()}
        row |= {"obstacle": self._whole.obstacle, "effect_size": self._found.get("r2")}
        return [row | self._found | ({} if self._found or self._whole.obstacle else {"failure": Failure.NO_SPREAD})]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"sequences": self.table, "sequences_test": self.test}

    @property
    def caveats(self) -> list[Message]:
        is_even = (self._whole.played_by_all == self._whole.dealt_alike).all()
        return [] if is_even or self._whole.obstacle else [Caveat.WHOLE_PLAY_WITH_LEAVERS(what="sequences")]


def mean_distances(hands: pd.DataFrame, people: int) -> np.ndarray:
    """Between each two people, over the deals that both played. Two who shared none lie as far apart as is usual."""
    kind = np.float64 if people <= MANY_PEOPLE else np.float32
    sums, counts = np.zeros((people, people), kind), np.zeros((people, people), np.int16)
    for _, met in hands.groupby("meeting")[["unit", "letters"]]:
        codes, distinct = pd.factorize(met["letters"])
        apart = cdist(list(distinct), list(distinct), scorer=Levenshtein.normalized_distance, dtype=kind)
        units = met["unit"].to_numpy()
        for part in np.array_split(np.arange(len(units)), 1 + len(units) // 1000):  # in pieces, to save memory
            cells = np.ix_(units[part], units)
            sums[cells] += apart[codes[part]][:, codes]
            counts[cells] += 1
    np.fill_diagonal(counts, 0)
    shared = counts > 0
    np.divide(sums, counts, out=sums, where=shared)
    np.copyto(sums, sums.sum(dtype=float) / max(shared.sum(), 1), where=~shared)
    np.fill_diagonal(sums, 0)
    return sums
