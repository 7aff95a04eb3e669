"""Which sequences of moves people play, and whether the groups play differently at all."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from analysis.arrays import codes_in, numbers
from analysis.comparing.claims import Claim, Evidence
from analysis.comparing.measures import SET_ASIDE, Measure, if_solved
from analysis.comparing.messages import Caveat
from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.methods.groups.whole_play import WholePlay
from analysis.comparing.study.matching import rule_codes
from analysis.comparing.study.variables import row_finder
from analysis.loading.reading import Reading
from analysis.messages import Message
from analysis.schema import LogKind
from analysis.stats.basics.rows import Row
from analysis.stats.whole_play.discrepancy import MANY_PEOPLE, discrepancy, nearness_to_own_group, without_covariates
from sim.support.errors import InputError, quoted
from sim.target_the_two.game.notation import parse_word
from sim.target_the_two.game.rules import MOVES

LETTERS = "abcde"  # one for each of MOVES, so that a sequence is a short text
MOST_PEOPLE = 8000
_LIKE = Measure("Sequences", None, "other")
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
        ends = np.append(0, is_move.cumsum())[np.append(reading.starts, len(log))]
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
    return Measure(
        label, lambda hands: (found[find(hands)], if_solved(hands)), "share", definition, if_unfinished="completed"
    )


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

    def _distances(self, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Over the solved ones of some hands: the units, their distances, and a number for how each played."""
        set_aside = self.comparison.study.compared.get(SET_ASIDE, False)
        hands = self.hands[kept & self.hands["solved"] & ~np.asarray(set_aside)]
        units, rows = np.unique(hands["unit"], return_inverse=True)
        distances = mean_distances(hands.assign(unit=rows), len(units))
        if len(units) and (terms := self._whole.terms(units)).size:
            distances = without_covariates(distances, terms)
        play = pd.util.hash_pandas_object(hands[["deal", "time", "letters"]], index=False) % 2**32
        return units, distances, np.column_stack([np.bincount(rows, play), distances.sum(axis=1).round(3)])

    def _tested(self, kept: np.ndarray) -> Row:
        units, distances, play = self._distances(kept)
        if not len(units):
            return {}
        relabelling = self._whole.relabelling.among(units).in_order_of(play)
        return discrepancy(distances, relabelling, self.comparison.study.plan.seed)

    @cached_property
    def _found(self) -> Row:
        found = self._tested(self._whole.dealt_alike)
        if "p" in found:
            found["p"] = self._whole.cautious_p(found["p"], lambda kept: self._tested(kept).get("p", 1))
        return found

    def _scores(self) -> tuple[np.ndarray, np.ndarray]:
        units, distances, _ = self._distances(self._whole.played_by_all)
        return units, nearness_to_own_group(distances, self._whole.relabelling.groups[units])

    @cached_property
    def test(self) -> pd.DataFrame:
        return pd.DataFrame([self._found], columns=["statistic", "r2", "p"], dtype=float)

    @property
    def claims(self) -> list[Claim]:
        if len(self.comparison.study.groups) < 2:
            return []
        about = {"test": "discrepancy", "n_a": self.hands["unit"].nunique(), "effect_size": self._found.get("r2")}
        return [self._whole.claim("sequences", Evidence.of(about | self._found), _LIKE, self._scores)]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"sequences": self.table, "sequences_test": self.test}

    @property
    def caveats(self) -> list[Message]:
        found = [] if self._whole.is_even else [Caveat.WHOLE_PLAY_WITH_LEAVERS(what="sequences")]
        return found + self._whole.about_too_few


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
