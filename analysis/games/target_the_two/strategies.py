"""Strategy frequency estimation (Dal Bó and Fréchette 2011): each person follows one strategy, with errors."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special, stats

from analysis.comparing.claims import Claim, Evidence
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Caveat, Reason
from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.methods.groups.whole_play import WholePlay
from analysis.messages import Message
from analysis.schema import LogKind
from analysis.scoring.target_the_two.play import Play
from analysis.stats.whole_play import mixture
from sim.support.errors import InputError, require_choice
from sim.support.own_players import MakePlayer
from sim.target_the_two.game.rules import MOVES
from sim.target_the_two.game.tables import tables
from sim.target_the_two.players.baselines import BASELINES, chosen_moves

# People err at different rates, so each likelihood is a mean over these. At the lowest, a move of the strategy is
# 4.5 times as likely as any other.
FOCUS = np.array([1.5, 2, 2.5, 3.2, 4.2, 8])
LEAST_AGREEMENT, UNEVEN_P, CLEAR_ODDS = 0.7, 0.001, 3
MOST_PEOPLE = 20_000
_LIKE = Measure("Strategies", None, "other", if_unfinished="known")  # a likelihood needs no whole hands


@dataclass(repr=False)
class StrategiesData:
    comparison: Comparison

    def __post_init__(self) -> None:
        study = self.comparison.study
        if study.reading.kind is not LogKind.FULL:
            raise InputError("Strategies need the deals and the single actions, which this log lacks.")
        if (people := len(study.by_unit.labels)) > MOST_PEOPLE:
            raise InputError(f"Strategies can be estimated for {MOST_PEOPLE:,} people, and this log has {people:,}.")
        for name in self.names:
            require_choice("strategy", name, self._players)

    @property
    def names(self) -> list[str]:
        return self.comparison.study.plan.strategies or []

    @property
    def _players(self) -> dict[str, MakePlayer]:
        return BASELINES | dict(self.comparison.study.functions)

    @cached_property
    def _play(self) -> Play:
        return Play.of(self.comparison.study.reading.coded_actions())

    @cached_property
    def _moves(self) -> pd.DataFrame:
        """Those of the compared hands, each with its unit and the state of knowledge in which it was made."""
        study, play, game = self.comparison.study, self._play, tables(*self._play.variants)
        unit_of_hand = np.full(len(study.hands), -1)
        unit_of_hand[study.selection.compared] = study.by_unit.codes
        units = np.repeat(unit_of_hand, np.diff(play.bounds))
        kept = (units >= 0) & (play.actions < len(MOVES)) & (game.violation[play.nodes, play.actions] == 0)
        return pd.DataFrame(
            {"unit": units[kept], "known": game.knowledge[play.nodes[kept]], "move": play.actions[kept]}
        )

    @cached_property
    def _prescribed(self) -> list[np.ndarray]:
        """For each strategy, [state of knowledge, move]."""
        game, states = tables(*self._play.variants), self._moves["known"].unique()
        return [chosen_moves(self._players[name], game, states) for name in self.names]

    @cached_property
    def _by_hand(self) -> np.ndarray:
        """Log-likelihoods as [strategy, focus, compared hand]."""
        from analysis.scoring.target_the_two.likelihood import following  # numba is slow to start

        compared = self.comparison.study.selection.compared
        return np.array([following(moves, FOCUS, self._play)[:, compared] for moves in self._prescribed])

    def _likelihoods(self, kept: np.ndarray) -> np.ndarray:
        """[unit, strategy] over some hands, each as a share of that unit's largest."""
        units = self.comparison.study.by_unit
        sums = np.apply_along_axis(lambda scores: np.bincount(units.codes, scores * kept), 2, self._by_hand)
        logs = special.logsumexp(sums, axis=1).T
        return np.exp(logs - logs.max(axis=1, keepdims=True)).clip(1e-100)

    @cached_property
    def _of_all(self) -> np.ndarray:
        return self._likelihoods(np.ones(len(self.comparison.study.compared), bool))

    @cached_property
    def shares(self) -> pd.DataFrame:
        layout, rows = self.comparison.layout, []
        for group, members in layout.rows.items():
            own = self._of_all[members]
            shares = mixture.best_shares(own)
            ends = np.array(
                [mixture.profile_interval(own, shares, kind, layout.level.alpha) for kind in range(len(shares))]
            ).T
            if layout.clustered:
                wider = mixture.resampled_intervals(
                    own, layout.owners[members], self.comparison.study.plan.seed, layout.level.alpha
                )
                ends = np.array([np.minimum(ends[0], wider[0]), np.maximum(ends[1], wider[1])])
            rows += [(group, *row) for row in zip(self.names, shares, *ends)]
        return pd.DataFrame(rows, columns=["group", "strategy", "share", "ci_low", "ci_high"])

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """Each person's probability of each strategy, given their play and their group's shares."""
        found = np.empty_like(self._of_all)
        for group, members in self.comparison.layout.rows.items():
            shares = self.shares["share"][self.shares["group"] == group].to_numpy()
            found[members] = mixture.chances(self._of_all[members], shares)
        return self.comparison.study.by_unit.labels.assign(**dict(zip(self.names, found.T)))

    @cached_property
    def participants(self) -> pd.DataFrame:
        chances = self.probabilities[self.names].to_numpy()
        best, people = chances.argmax(axis=1), self.comparison.study.by_unit.labels
        moves, prescribed = self._moves, np.array(self._prescribed)
        allowed = prescribed[best[moves["unit"]], moves["known"]]

        def summed(values: np.ndarray) -> np.ndarray:
            return np.bincount(moves["unit"], values, len(people))

        made = np.eye(len(MOVES))[moves["move"]]
        agreement = summed((allowed * made).sum(axis=1)) / summed(np.ones(len(moves))).clip(1)
        # Every move agrees with a strategy that allows them all, so there we ask whether they are as even as chance.
        seen, expected = (np.column_stack(list(map(summed, a.T))) for a in (made, allowed / allowed.sum(1)[:, None]))
        is_uneven = stats.chi2.sf(((seen - expected) ** 2 / expected.clip(0.5)).sum(axis=1), len(MOVES) - 1) < UNEVEN_P
        allows_all = np.array([self._players[name] is BASELINES["random"] for name in self.names])[best]
        return people.assign(
            strategy=np.array(self.names)[best],
            probability=chances.max(axis=1),
            agreement=agreement,
            fits=np.where(allows_all, ~is_uneven, agreement >= LEAST_AGREEMENT),
        )

    @cached_property
    def _whole(self) -> WholePlay:
        return WholePlay(self.comparison)

    def _scores(self, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Over some hands: the units, and their chances of each strategy, less what the covariates explain."""
        units = np.unique(self.comparison.study.by_unit.codes[kept])
        scores = mixture.scores_of(self._likelihoods(kept)[units])
        if (terms := self._whole.terms(units)).size:
            scores -= terms @ np.linalg.lstsq(terms, scores)[0]
        return units, scores

    @cached_property
    def p(self) -> float:
        """Of the test whether the groups' shares differ."""
        study, whole = self.comparison.study, self._whole

        def p_over(kept: np.ndarray) -> float:
            units, scores = self._scores(kept)
            return mixture.equal_shares_p(scores, whole.relabelling.among(units), study.plan.seed)

        if len(study.groups) < 2 or not whole.dealt_alike.any():
            return np.nan
        return whole.cautious_p(p_over(whole.dealt_alike), p_over)

    def _leanings(self) -> tuple[np.ndarray, np.ndarray]:
        """How far each unit's chances go the way in which its group's differ from the groups' mean."""
        units, scores = self._scores(self._whole.played_by_all)
        groups = self._whole.relabelling.groups[units]
        means = pd.DataFrame(scores).groupby(groups).mean()
        return units, (scores * (means - means.mean()).loc[groups].to_numpy()).sum(axis=1)

    @cached_property
    def claims(self) -> list[Claim]:
        if len(self.comparison.study.groups) < 2:
            return []
        evidence = Evidence("equal_shares", p=self.p, n_a=len(self.participants))
        fit_too_few = self.participants.groupby("group")["fits"].mean().min() < 0.5
        claim = self._whole.claim("strategies", evidence, _LIKE, self._leanings)
        return [replace(claim, obstacle=Reason.NO_STRATEGY_FITS) if fit_too_few else claim]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        people = self.participants.join(self.probabilities[self.names].add_prefix("probability_"))
        return {"strategy_shares": self.shares, "strategy_participants": people}

    @cached_property
    def caveats(self) -> list[Message]:
        found, likelihoods, owner = [], self._of_all, self.comparison.study.owner
        for first, second in combinations(range(len(self.names)), 2):
            both = likelihoods[:, [first, second]]
            concerned = both[both.max(axis=1) * CLEAR_ODDS > 1]
            if len(concerned) and (concerned.min(axis=1) * CLEAR_ODDS > concerned.max(axis=1)).mean() > 0.5:
                found.append(Caveat.ALIKE_STRATEGIES(names=[self.names[first], self.names[second]], owner=owner))
        if misfits := self.participants[owner][~self.participants["fits"]].tolist():
            found.append(
                Caveat.NO_STRATEGY_FITS(count=len(misfits), total=len(self.participants), people=misfits, owner=owner)
            )
        if not self._whole.is_even:
            found.append(Caveat.WHOLE_PLAY_WITH_LEAVERS(what="strategies"))
        return found + self._whole.about_too_few
