"""Studies that are drawn from a known spread, with an effect of a chosen size added to one group."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.comparing.study.looks import Look
from analysis.planning.from_values import Asked, Values, verdicts_from
from analysis.planning.spread import Spread
from analysis.planning.trials import Outcome, Trial

_STUDIES_IN_A_CHUNK = 50


@dataclass(frozen=True)
class ResampledTrial(Trial):
    spread: Spread
    asked: Sequence[Asked]
    effects: Sequence[float]  # for each comparison, the first group minus the second
    participants: int  # in each group

    @property
    def sizes(self) -> dict[str, int]:
        return dict.fromkeys(self.asked[0].groups, self.participants)

    @property
    def source(self) -> Any:
        return [hashlib.sha256(self.spread.deviations.tobytes()).hexdigest(), self.effects, self.participants]

    def chunks(self, studies: int) -> range:
        return range(0, studies, _STUDIES_IN_A_CHUNK)

    def _units_for(self, people: int) -> int:
        return max(round(people / self.spread.people_in_a_unit), 1)

    def _values(self, study: int, people: int) -> list[Values]:
        """Those of the first `people` in each group. Whole units are drawn, so measures keep their correlations."""
        spread = self.spread
        rng = np.random.default_rng([self.seed, study])
        drawn = rng.integers(len(spread.deviations), size=(2, self._units_for(self.participants)))
        first, second = spread.deviations[drawn[:, : self._units_for(people)]]  # each is [unit, comparison]
        if spread.paired:
            second = np.zeros_like(second)
        return [
            Values(first[:, at] + effect, second[:, at], spread.paired, sd=spread.sds[at])
            for at, effect in enumerate(self.effects)
        ]

    def outcomes(self, studies: range) -> list[Outcome]:
        def at_look(going_on: list[int], look: Look | None) -> list[Outcome]:
            people, alpha = (look.planned, look.level) if look else (self.participants, self.judging.alpha)
            values = [self._values(study, people) for study in going_on]
            return list(map(Outcome, verdicts_from(self.asked, values, alpha, self.explored, self.truth is not None)))

        return self.through_the_looks(studies, at_look)
