"""Power, fits and chosen deals: as text, as HTML and as files."""

from pathlib import Path

import pandas as pd

from analysis.planning.deal_search import ChosenDealsData
from analysis.planning.fitting.fit import FitData
from analysis.planning.power import PowerData
from analysis.report.saving import Files, marked, save
from analysis.report.words.preregistration import preregistration
from analysis.report.words.sample_size import about_own_players, about_the_spread, recruitment, sample_size_paragraph
from analysis.report.words.wording import SYNTHETIC
from analysis.stats.basics.level import Level
from analysis.versions import versions
from sim.study.phases import ALL_HANDS
from sim.support.errors import InputError
from sim.support.writing import replacing

Sections = list[tuple[str, pd.DataFrame]]  # tables with their headings


# The tables in files keep the short names.
_HEADINGS = {
    "participants": "people per group",
    "ci_low": "95% from",
    "ci_high": "to",
    "difference": "mean difference",
    "exaggeration": "overstated by",
    "wrong_sign": "wrong sign",
    "untestable": "studies without a p",
    "false_positive_rate": "false positives",
    "equivalence_power": "power for equivalence",
    "all_power": "all together",
    "expected_participants": "expected people",
    "truth": "true effect",
    "coverage": "intervals that hold it",
    "smallest_detectable": "smallest detectable",
    "smallest_swept": "smallest size tried that is enough",
    "size_to_try": "size to try next",
    "estimate": "estimated size",
    "basis": "how estimated",
    "saved_over_moves": "fewer than for moves",
}


def _readable(heading: str, table: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    """Leave out the empty columns, and name the others in plain words."""
    return heading, table.dropna(axis=1, how="all").rename(columns=_HEADINGS)


def power_sections(power: PowerData) -> Sections:
    """The few columns that a reader needs first. The files have all of them."""
    if "spreads" in power.settings:
        return _sections_of_an_effect(power)
    (heading, table), *others = _sections_of_a_plan(power) if power.has_plan else _sections_of_two_groups(power)
    return [(f"{heading} {about_own_players(power)}".strip(), table), *others]


def _about_the_whole_study(power: PowerData) -> list[str]:
    """Those columns that say something under this plan."""
    plan = power.judging.plan
    wanted = {"all_power": len(plan.hypotheses or ()) > 1, "expected_participants": len(plan.looks or ()) > 1}
    return [name for name, is_wanted in wanted.items() if is_wanted]


def _sections_of_an_effect(power: PowerData) -> Sections:
    settings = power.settings
    keys = ["measure", "claim"]
    rates = ["truth", "power", "ci_low", "ci_high", "false_positive_rate", *_about_the_whole_study(power)]
    heading = (
        f"Power for the effect that you gave, at α = {Level(settings['alpha'])}, from {settings['studies']:,} "
        f"synthetic studies for each row and as many without the effect. {about_the_spread(power)}"
    )
    return [
        _readable(heading, power.table[["participants", *keys, *rates]].round(3)),
        _readable(
            f"People in each group for {settings['target']:.0%} power, leavers included:",
            power.sample_sizes[[*keys, "smallest_swept", "estimate", "basis"]],
        ),
    ]


def _sections_of_a_plan(power: PowerData) -> Sections:
    settings, table, sizes = power.settings, power.table, power.sample_sizes
    keys = [*settings["swept"], "measure", "claim"]
    rates = [
        "power",
        "ci_low",
        "ci_high",
        "false_positive_rate",
        "equivalence_power",
        *_about_the_whole_study(power),
        "note",
    ]
    if power.judging.plan.hypotheses:  # where one predicts equivalence, that is its power
        rates.remove("equivalence_power")
    effects = ["truth", "bias", "coverage", "smallest_detectable"]
    sizes = sizes.assign(size_to_try=sizes["estimate"].where(sizes["recruit"].isna()))
    to_recruit = "For each claim, these are the people to recruit in each group, leavers included:"
    if sizes["recruit"].isna().all():
        to_recruit = "Try larger sizes for these claims:"
    return [
        _readable(
            f"Power of the plan's verdicts, from {settings['studies']:,} synthetic studies for each row and as many "
            "without the treatments. It holds only as far as the design's players are like your participants.",
            table[["participants", *keys, *rates]].round(3),
        ),
        _readable(
            f"The true effects, how well they are estimated, and the smallest that {settings['target']:.0%} of studies "
            "would detect:",
            table[["participants", *keys, *effects]].round(4),
        ),
        _readable(
            f"{recruitment(power)} {to_recruit}",
            sizes[[*keys, "aim", "recruit", "recruit_in_all", "finishers", "size_to_try"]],
        ),
    ]


def _sections_of_two_groups(power: PowerData) -> Sections:
    settings = power.settings
    adjusted = "Holm-adjusted" if settings["holm"] else "unadjusted"
    scope = "all hands" if settings["phase"] == ALL_HANDS else f"the {settings['phase']} phase"
    heading = (
        f"Power of the permutation test at {adjusted} α = {settings['alpha']:g}, from {settings['studies']:,} "
        f"synthetic studies for each row, compared on {scope}. "
        "Power is the share of those studies that found a difference, and it holds only as far as the design's players "
        "are like your participants. “Overstated by” is the size of their estimates as a multiple of the true one."
    )
    keys = [*settings["swept"], "measure"]
    shown = ["participants", *keys, "power", "ci_low", "ci_high", "difference", "exaggeration", "wrong_sign"]
    if power.table["untestable"].any():
        shown.append("untestable")
    sizes = power.sample_sizes[[*keys, "smallest_swept", "estimate", "basis", "saved_over_moves"]]
    return [
        _readable(heading, power.table[shown].round(3)),
        _readable(f"People in each group for {settings['target']:.0%} power:", sizes),
    ]


def power_text(power: PowerData) -> str:
    texts = []
    for heading, table in power_sections(power):
        with_blanks = table.astype(object).mask(table.isna(), "")
        texts.append(f"{heading}\n{with_blanks.to_string(index=False)}")
    texts += [f"Warning: {warning}" for warning in power.warnings]
    return "\n\n".join(texts)


def save_power(power: PowerData, out: Path) -> Path:
    from analysis.figures.planning import power_chart

    files = Files(
        "power",
        inputs=[],
        tables={"power": power.table, "sample_sizes": power.sample_sizes},
        summaries={"power": {**power.settings, "synthetic": True, "versions": versions()}},
        charts={"power": power_chart(power)},
    )
    if power.has_plan:
        text = preregistration(power) if power.example else sample_size_paragraph(power)
        files.texts = {"preregistration.txt": f"{text}\n"}
    save(files, out)
    for checkpoint in power.checkpoints:
        checkpoint.unlink(missing_ok=True)
    return out


def fit_sections(fit: FitData) -> Sections:
    first = f"Populations of the player '{fit.player}', with 95% intervals for their medians:"
    sections = [
        (f"{SYNTHETIC} {first}" if fit.synthetic else first, fit.populations),
        ("Traits that match the pilot's times, where 0 means that the pilot does not clearly show one:", fit.times),
        ("Populations of your own players, with 95% intervals for their medians:", fit.rival_populations),
        ("Models, by log-likelihood for each held-out choice:", fit.models),
        ("Recovery of known traits from synthetic players of the fitted design:", fit.recovery),
    ]
    return [(heading, table) for heading, table in sections if len(table)]


def _rounded(sections: Sections) -> list[str]:
    return [f"{heading}\n{table.round(3).to_string(index=False)}" for heading, table in sections]


def fit_text(fit: FitData) -> str:
    return "\n\n".join([*_rounded(fit_sections(fit)), "\n".join(f"Warning: {warning}" for warning in fit.warnings)])


def save_fit(fit: FitData, out: Path) -> Path:
    from analysis.figures.planning import fit_chart

    tables = {name: getattr(fit, name) for name in ("parameters", "populations", "models", "recovery", "behaviour")}
    for name in ("times", "rival_parameters", "rival_populations"):
        if len(getattr(fit, name)):
            tables[name] = getattr(fit, name)
    about = {
        "synthetic": fit.synthetic,
        "seed": fit.seed,
        "player": fit.player,
        "inputs": fit.audit.shared().inputs,
        "warnings": fit.shared_warnings,
        "versions": versions(),
    }
    files = Files(
        "fit",
        inputs=[entry["file"] for entry in fit.audit.inputs],
        tables=marked(tables, fit.synthetic),
        summaries={"fit": about},
        texts={"design.toml": fit.design.to_toml("\n".join(fit.shared_warnings))},
        charts={"fit": fit_chart(fit)},
    )
    return save(files, out)


def deals_sections(chosen: ChosenDealsData) -> Sections:
    heading = (
        f"Test deals chosen for {chosen.measure} on synthetic players, and judged on fresh seeds at the "
        "design's group sizes."
    )
    return [(heading, chosen.gain)]


def deals_text(chosen: ChosenDealsData) -> str:
    return _rounded(deals_sections(chosen))[0]


def save_deals(chosen: ChosenDealsData, path: Path) -> Path:
    if path.suffix != ".toml" and path.exists():
        raise InputError(f"{path}: this file is no design, and would be lost. Give a name that ends with .toml.")
    with replacing(path) as file:
        file.write(chosen.design.to_toml(deals_text(chosen)).encode())
    return path
