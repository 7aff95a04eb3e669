"""Fit the human-like player to a recorded log."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special

from analysis.lab import fit_checks
from analysis.lab.hierarchy import PRIOR_SD_OF_MEANS, Posterior
from analysis.lab.models import FITTED, Play, fit_model
from analysis.lab.pilot_design import pilot_design
from analysis.loading import read_clean
from analysis.loading.options import Options
from analysis.loading.reading import Reading
from analysis.loading.sources import Source
from analysis.output import output_folder
from analysis.report.methods import versions
from analysis.report.saving import write_json
from analysis.report.wording import SYNTHETIC
from sim.design import MAX_HANDS, Design
from sim.errors import InputError, require_seed
from sim.target_the_two.traits import TRAITS
from sim.writing import write_table

MAX_ROWS, MAX_PARTICIPANTS, MAX_GROUPS, FEWEST_HANDS, FEW_DRAWS = 2_000_000, 5_000, 12, 3, 15


@dataclass(repr=False)
class Fit:
    """`design` simulates players like the pilot's; the tables say how far to trust it."""

    parameters: pd.DataFrame  # by participant and trait
    populations: pd.DataFrame  # by group and trait
    models: pd.DataFrame
    recovery: pd.DataFrame
    behaviour: pd.DataFrame  # observed against re-simulated
    curves: pd.DataFrame  # the same for moves by hand
    design: Design
    warnings: list[str]
    synthetic: bool
    seed: int
    inputs: list[dict[str, str]]

    def save(self, out: str | os.PathLike[str]) -> Path:
        from analysis.figures.lab import fit_chart

        with output_folder(Path(out), "fit", [entry["file"] for entry in self.inputs]) as folder:
            for name in ("parameters", "populations", "models", "recovery", "behaviour"):
                table = getattr(self, name)
                write_table(table.assign(source="synthetic") if self.synthetic else table, folder / f"{name}.csv")
            (folder / "design.toml").write_text(self.design.to_toml("\n".join(self.warnings)), "utf-8")
            about = {name: getattr(self, name) for name in ("synthetic", "seed", "inputs", "warnings")}
            write_json(about | {"versions": versions()}, folder / "fit.json")
            fit_chart(self).save(folder / "figures", "fit")
        return Path(out)

    def _sections(self) -> list[tuple[str, pd.DataFrame]]:
        return [
            (f"{SYNTHETIC} " * self.synthetic + "Populations, with 95% intervals for their medians:", self.populations),
            ("Models, by log-likelihood for each held-out choice:", self.models),
            ("Recovery of known traits from synthetic players of the fitted design:", self.recovery),
        ]

    def __repr__(self) -> str:
        parts = [f"{heading}\n{table.round(3).to_string(index=False)}" for heading, table in self._sections()]
        return "\n\n".join([*parts, "\n".join(f"Warning: {warning}" for warning in self.warnings)])

    def _repr_html_(self) -> str:
        from analysis.report.html import fragment

        return fragment("tables", sections=self._sections(), warnings=self.warnings)


def fit(log: Source, seed: int = 1) -> Fit:
    """Estimate each participant's traits by likelihood, shrunk towards their group. See docs/planning.md."""
    return fit_reading(read_clean(log, Options()), seed)


def _require_fit_to_fit(reading: Reading) -> None:
    if reading.game.name != "target_the_two" or not {"deal", "action"} <= set(reading.frame):
        raise InputError("Fitting needs a log of Target The Two with its deals and single actions.")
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


def fit_reading(reading: Reading, seed: int) -> Fit:
    seed = require_seed(seed)
    _require_fit_to_fit(reading)
    play = Play.of(reading.actions)
    posterior, rules = fit_model("habit", play, seed), reading.game.rules_of(reading.frame).model_dump()
    design = pilot_design(reading.log, reading.hands, play, posterior, rules, reading.synthetic, seed)
    # Another seed, lest the checks replay the very players of a pilot that was simulated with this one.
    fresh = int(np.random.default_rng(seed).integers(2**62))
    checks = delayed(fit_checks.compare_models)(play, seed), delayed(fit_checks.recover)(design, fresh)
    models, recovery = Parallel(2, prefer="threads")(checks)
    behaviour, curves = fit_checks.resimulate(design, reading.hands, fresh)
    parameters = _parameters(play, posterior).merge(recovery[["trait", "recoverable"]])
    warnings = _warnings(play, posterior, models, recovery, behaviour) + reading.audit.warnings
    tables = parameters, _populations(play, posterior), models, recovery, behaviour, curves
    return Fit(*tables, design, warnings, reading.synthetic, seed, reading.audit.inputs)


def _natural(labels: pd.DataFrame, **columns: np.ndarray) -> pd.DataFrame:
    """A row for each label and trait, with `columns` moved from the normal scale to the trait's own."""
    parts = [
        labels.assign(
            trait=name, **{column: TRAITS[name].from_normal(values[:, index]) for column, values in columns.items()}
        )
        for index, name in enumerate(FITTED)
    ]
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def _parameters(play: Play, posterior: Posterior) -> pd.DataFrame:
    return _natural(
        play.people, estimate=posterior.centres, ci_low=posterior.quantile(0.025), ci_high=posterior.quantile(0.975)
    )


def _populations(play: Play, posterior: Posterior) -> pd.DataFrame:
    """The errors of the means allow for traits that can stand in for each other."""
    margins = np.empty_like(posterior.means)
    for group, (mean, spread) in enumerate(zip(posterior.means, posterior.spreads)):
        own = play.group == group
        deviations = posterior.draws[own] - posterior.centres[own][:, None]
        covariance = np.einsum("pd,pdj,pdk->jk", posterior.weights[own], deviations, deviations)
        # Louis's identity: the information is that of known traits, less what their uncertainty takes.
        values, vectors = np.linalg.eigh(own.sum() * np.eye(len(mean)) - covariance / np.outer(spread, spread))
        information = (vectors * values.clip(0)) @ vectors.T / np.outer(spread, spread) + np.eye(
            len(mean)
        ) / PRIOR_SD_OF_MEANS**2
        margins[group] = special.stdtrit(max(own.sum() - 1, 1), 0.975) * np.sqrt(np.diag(np.linalg.inv(information)))
    groups = pd.DataFrame({"group": play.people["group"].unique()})
    table = _natural(
        groups, median=posterior.means, ci_low=posterior.means - margins, ci_high=posterior.means + margins
    )
    return table.assign(spread=posterior.spreads.ravel())


def _warnings(
    play: Play, posterior: Posterior, models: pd.DataFrame, recovery: pd.DataFrame, behaviour: pd.DataFrame
) -> list[str]:
    found = [
        "The design keeps the pilot's group differences, chance included. "
        "Sweep smaller ones before trusting a sample size."
    ]
    if weak := recovery["trait"][~recovery["recoverable"]].tolist():
        found.append(
            f"Not recoverable for single participants from these hands (r < {fit_checks.RECOVERABLE_FROM}): "
            f"{', '.join(weak)}."
        )
    if (preferred := models["model"][models["preferred"]].iloc[0]) != "habit":
        found.append(
            f"The simpler model '{preferred}' predicts held-out hands as well or better. "
            "The design still uses the habit model."
        )
    off = behaviour[(behaviour["observed"] < behaviour["low"]) | (behaviour["observed"] > behaviour["high"])]
    if len(off):
        found.append(f"Outside the range of re-simulated cohorts: {', '.join(off['measure'] + ' of ' + off['group'])}.")
    if rough := play.people["participant"][posterior.effective_draws < FEW_DRAWS].tolist():
        found.append(f"The sampler did not settle for {', '.join(rough[:20])}, whose intervals are rough.")
    return found
