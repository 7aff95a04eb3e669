"""From a log to fitted traits, their populations and a design."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from analysis.loading.audit.account import AuditData
from analysis.loading.reading import Reading
from analysis.messages import Message
from analysis.planning.fitting import checks
from analysis.planning.fitting.hierarchy import PRIOR_SD_OF_MEANS, Posterior
from analysis.planning.fitting.models import MODELS, PLAYER_MODELS, Play, fit_model
from analysis.planning.fitting.pilot_design import pilot_design, pilot_phases
from analysis.planning.fitting.rivals import Range, Rival, rivals_of
from analysis.planning.fitting.times import times_table
from analysis.planning.messages import PlanningCaveat
from analysis.schema import LogKind
from sim.study.design import MAX_HANDS, Design
from sim.study.population import Trait
from sim.support.errors import InputError, require_choice, require_seed
from sim.target_the_two.players.traits import TRAITS

MAX_ROWS, MAX_PARTICIPANTS, MAX_GROUPS, FEWEST_HANDS, FEW_DRAWS = 2_000_000, 5_000, 12, 3, 15
MANY_UNFINISHED = 0.02
Scales = Mapping[str, Trait | Range]  # by name, what turns a parameter from the normal scale into its own


@dataclass(repr=False)
class FitData:
    """`design` simulates players like the pilot's; the tables say how far to trust it."""

    parameters: pd.DataFrame  # by participant and trait
    populations: pd.DataFrame  # by group and trait
    models: pd.DataFrame
    recovery: pd.DataFrame
    behaviour: pd.DataFrame  # observed against re-simulated
    curves: pd.DataFrame  # the same for moves by hand
    design: Design
    caveats: list[Message]
    synthetic: bool
    seed: int
    audit: AuditData
    player: str  # whose traits these are
    times: pd.DataFrame  # by group, the traits that were matched to the pilot's times
    rival_parameters: pd.DataFrame  # as `parameters` and `populations`, for the user's own players
    rival_populations: pd.DataFrame

    @property
    def warnings(self) -> list[str]:
        return [*dict.fromkeys(map(str, self.caveats)), *self.audit.warnings]

    @property
    def shared_warnings(self) -> list[str]:
        return [*dict.fromkeys(caveat.shared for caveat in self.caveats), *self.audit.shared().warnings]


def _require_fittable(reading: Reading) -> None:
    if reading.scorer.name != "target_the_two" or reading.kind is not LogKind.FULL:
        raise InputError("Fitting needs a log of Target The Two with its deals and single actions.")
    if reading.pairing:
        raise InputError(
            "This is a log of pairs, and fitting knows only people who play alone. Set the traits of a design with "
            "players = 2 by hand, or fit a pilot of the solitaire."
        )
    if (reading.hands.groupby("participant")["group"].nunique() > 1).any():
        raise InputError("Fitting needs one group for each participant. Fit the hands of one condition at a time.")
    hands = reading.hands.groupby("participant").size()
    for what, count, limit in (
        ("rows", len(reading.frame), MAX_ROWS),
        ("participants", len(hands), MAX_PARTICIPANTS),
        ("groups", reading.hands["group"].nunique(), MAX_GROUPS),
        ("hands of one participant", hands.max(), MAX_HANDS // 2),
    ):
        if count > limit:
            raise InputError(
                f"The log has {count:,} {what}, over the limit of {limit:,} for fitting. Fit a part of it."
            )
    if (hands >= FEWEST_HANDS).sum() < 2:
        raise InputError(f"Fitting needs at least 2 participants with {FEWEST_HANDS} hands or more. Give a longer log.")


def fit_reading(reading: Reading, seed: int, player: str | None, own_players: Any = None) -> FitData:
    seed = require_seed(seed)
    if player is not None:
        require_choice("player", player, PLAYER_MODELS)
    _require_fittable(reading)
    pilot_phases(reading.hands)  # a log that no design can hold is refused before the long work
    play = Play.of(reading.coded_actions())
    rivals = rivals_of(own_players, play)
    scores = checks.held_out_scores(play, seed, rivals)
    models, best_of_ours = checks.ranked(scores, rivals), _preferred(checks.ranked(scores))
    player = player or ("routine" if best_of_ours == "routine" else "human")  # it has a trait more, so it must be ahead
    model = PLAYER_MODELS[player]
    posterior, names = fit_model(model, play, seed), MODELS[model]
    design = pilot_design(reading, play, posterior, player, seed)
    # Another seed, lest the checks replay the very players of a pilot that was simulated with this one.
    fresh = int(np.random.default_rng(seed).integers(2**62))
    recovery = checks.recover(design, model, fresh, checks.RECOVERY_PARTICIPANTS)
    behaviour, curves = checks.resimulate(design, reading.hands, fresh)
    parameters = _parameters(play, posterior, names).merge(recovery[["trait", "recoverable"]])
    caveats = _caveats(play, posterior, recovery, behaviour) + _about_models(best_of_ours, player)
    if _preferred(models) not in MODELS:
        caveats.append(PlanningCaveat.RIVAL_PREFERRED(name=_preferred(models), player=player))
    rival_parameters, rival_populations = _of_rivals(rivals, seed)
    caveats += _about_ranges(rivals, rival_populations)
    unfinished = 1 - reading.hands["solved"].mean()
    if unfinished > MANY_UNFINISHED:
        caveats.append(PlanningCaveat.UNFINISHED_PILOT(percent=100 * unfinished))
    tables = parameters, population_table(play, posterior, names), models, recovery, behaviour, curves
    return FitData(
        *tables,
        design,
        caveats,
        reading.synthetic,
        seed,
        reading.audit,
        player,
        times_table(design),
        rival_parameters,
        rival_populations,
    )


def _preferred(models: pd.DataFrame) -> str:
    return models["model"][models["preferred"]].iloc[0]


def _of_rivals(rivals: Sequence[Rival], seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Their parameters as estimated from all hands: by participant, and by group."""
    people, groups = {}, {}
    for rival in rivals:
        if rival.ranges:
            posterior, names = rival.fitted(seed), list(rival.ranges)
            people[rival.name] = _parameters(rival.play, posterior, names, rival.ranges)
            groups[rival.name] = population_table(rival.play, posterior, names, rival.ranges)
    return _stacked(people), _stacked(groups)


def _about_ranges(rivals: Sequence[Rival], populations: pd.DataFrame) -> list[Message]:
    found = []
    for rival in rivals:
        for parameter, ends in rival.ranges.items():
            is_own = (populations["model"] == rival.name) & (populations["parameter"] == parameter)
            if any(map(ends.has_at_an_end, populations["median"][is_own])):
                found.append(PlanningCaveat.RIVAL_AT_AN_END(name=rival.name, parameter=parameter, **ends._asdict()))
    return found


def _stacked(by_model: dict[str, pd.DataFrame]) -> pd.DataFrame:
    if not by_model:
        return pd.DataFrame()
    table = pd.concat(by_model, names=["model"]).reset_index("model").reset_index(drop=True)
    return table.rename(columns={"trait": "parameter"})


def _about_models(preferred: str, player: str) -> list[Message]:
    if preferred == PLAYER_MODELS[player]:
        return []
    if preferred == "routine":
        return [PlanningCaveat.OTHER_PLAYER(model=preferred, player="routine")]
    return [PlanningCaveat.SIMPLER_MODEL(model=preferred, used=PLAYER_MODELS[player])]


def _natural(labels: pd.DataFrame, names: Sequence[str], scales: Scales, **columns: np.ndarray) -> pd.DataFrame:
    """A row for each label and trait, with `columns` moved from the normal scale to the trait's own."""
    parts = [
        labels.assign(
            trait=name, **{column: scales[name].from_normal(values[:, index]) for column, values in columns.items()}
        )
        for index, name in enumerate(names)
    ]
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def _parameters(play: Play, posterior: Posterior, names: Sequence[str], scales: Scales = TRAITS) -> pd.DataFrame:
    is_rough = (posterior.effective_draws < FEW_DRAWS)[:, None]
    low, high = (np.where(is_rough, np.nan, posterior.quantile(share)) for share in (0.025, 0.975))
    return _natural(play.people, names, scales, estimate=posterior.centres, ci_low=low, ci_high=high)


def population_table(play: Play, posterior: Posterior, names: Sequence[str], scales: Scales = TRAITS) -> pd.DataFrame:
    """The errors of the means allow for traits that can stand in for each other."""
    margins = np.empty_like(posterior.means)
    for group, (mean, spread) in enumerate(zip(posterior.means, posterior.spreads)):
        members = play.group == group
        deviations = posterior.draws[members] - posterior.centres[members][:, None]
        covariance = np.einsum("pd,pdj,pdk->jk", posterior.weights[members], deviations, deviations)
        # Louis's identity: the information is that of known traits, less what their uncertainty takes.
        values, vectors = np.linalg.eigh(members.sum() * np.eye(len(mean)) - covariance / np.outer(spread, spread))
        information = (vectors * values.clip(0)) @ vectors.T / np.outer(spread, spread) + np.eye(
            len(mean)
        ) / PRIOR_SD_OF_MEANS**2
        margins[group] = special.stdtrit(max(members.sum() - 1, 1), 0.975) * np.sqrt(
            np.diag(np.linalg.inv(information))
        )
    groups = pd.DataFrame({"group": play.people["group"].unique()})
    table = _natural(
        groups,
        names,
        scales,
        median=posterior.means,
        ci_low=posterior.means - margins,
        ci_high=posterior.means + margins,
    )
    return table.assign(spread=posterior.spreads.ravel())


def _caveats(play: Play, posterior: Posterior, recovery: pd.DataFrame, behaviour: pd.DataFrame) -> list[Message]:
    found = [PlanningCaveat.PILOT_DIFFERENCES()]
    if weak := recovery["trait"][~recovery["recoverable"]].tolist():
        found.append(PlanningCaveat.NOT_RECOVERABLE(limit=checks.RECOVERABLE_FROM, traits=weak))
    off = behaviour[(behaviour["observed"] < behaviour["low"]) | (behaviour["observed"] > behaviour["high"])]
    if len(off):
        found.append(PlanningCaveat.POOR_FIT(cells=list(off["measure"] + " of " + off["group"])))
    if rough := play.people["participant"][posterior.effective_draws < FEW_DRAWS].tolist():
        found.append(PlanningCaveat.ROUGH_INTERVALS(count=len(rough), people=rough))
    return found
