"""Every option of an analysis, declared once.

Each field below is a key of a plan. Its `Option` makes it an argument in Python (see `analysis.api.arguments`) and a
flag of the commands (see `analysis.cli.flags`). No large library is imported, so that `ttt --help` starts quickly.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from analysis.comparing.study.exclusion_rules import Rule
from analysis.comparing.study.hypothesis import Hypothesis
from analysis.comparing.study.sizes_of_effects import Bound
from analysis.stats.basics.level import ALPHA
from sim.support.settings import Settings

DEFAULT_SEED = 1
# Every analysis takes these.
SHARED = ("by", "cluster", "levels", "phase", "groups", "exclude", "seed", "share", "share_excluded")
OF_A_REGISTRATION = ("hypotheses", "alpha", "looks", "look", "time_factors")


@dataclass(frozen=True)
class Flag:
    """How an option is written on the command line."""

    names: str  # with spaces between them
    placeholder: str | None = None
    kind: Any = str  # with list[str], it can be repeated
    hint: str = ""  # on how to write its value


@dataclass(frozen=True)
class Option:
    meaning: str
    flag: Flag | None = None
    python_type: str = "str"
    python_hint: str = ""  # on how to write its value


class Exclusions(Settings):
    participants: Annotated[
        list[str], Option("Leave this participant out.", Flag("--exclude", "PARTICIPANT", list[str]))
    ] = []
    min_seconds: Annotated[
        float | None, Field(ge=0), Option("Leave out hands that took less.", Flag("--min-seconds", kind=float))
    ] = None
    max_seconds: Annotated[
        float | None, Field(gt=0), Option("Leave out hands that took more.", Flag("--max-seconds", kind=float))
    ] = None
    min_hands: Annotated[
        int | None,
        Field(ge=1),
        Option("Leave out participants with fewer compared hands.", Flag("--min-hands", kind=int)),
    ] = None
    file: Annotated[
        str | None, Option("Leave out the participants that it lists.", Flag("--exclude-file", "FILE", Path))
    ] = None
    rules: Annotated[
        list[str],
        Option("Leave out whoever meets it, as in 'moves beyond 3 SD'.", Flag("--exclude-rule", "RULE", list[str])),
    ] = []

    @field_validator("rules")
    @classmethod
    def _check_rules(cls, rules: list[str]) -> list[str]:
        return [Rule.of(text).text for text in rules]

    @property
    def in_words(self) -> str:
        """The limits and the rules. The participants that are listed are not named."""
        limits = self.model_dump(exclude_none=True, include={"min_seconds", "max_seconds", "min_hands"})
        parts = [f"{name} = {value:g}" for name, value in limits.items()]
        return "; ".join(parts + self.rules)


class AnalysisOptions(Settings):
    """`Plan` adds the keys that only a file has, and checks that the options fit together."""

    measures: Annotated[
        list[str] | None,
        Field(min_length=1),
        Option(
            "The measures to compare. By default, the usual ones of the game.",
            Flag(
                "--measure --measures",
                "NAME",
                list[str],
                "Define your own as NAME=COLUMN/COLUMN or NAME=pattern:MOVES.",
            ),
            "list of str or Measure",
            "data/codebook.md also lists those that are compared on request.",
        ),
    ] = None
    primary: Annotated[
        list[str] | None,
        Field(min_length=1),
        Option(
            "The measures that Holm's method covers and the headline reports. Choose them before you see the data.",
            Flag("--primary", "NAME", list[str]),
            "list of str or Measure",
            "By default, they are the usual primary ones among `measures`, or else all of `measures`.",
        ),
    ] = None
    tests: Annotated[
        list[str] | None, Field(min_length=1), Option("The tests to run. By default, all.", None, "list of str")
    ] = None
    bounds: Annotated[
        dict[str, Bound],
        Option(
            "A measure's smallest difference of interest, for the test of equivalence: a number in its unit, or SDs as "
            "in '0.4 SD'. There is none by default.",
            Flag("--bound", "MEASURE=SIZE", list[str]),
            "dict",
        ),
    ] = {}
    covariates: Annotated[
        list[str],
        Option(
            "Columns to adjust the verdicts for.",
            Flag("--covariate", "COLUMN", list[str]),
            "list of str",
            'Write numbered labels as ``"factor(lab)"``.',
        ),
    ] = []
    baseline: Annotated[
        str | None,
        Option("An earlier phase. The verdicts are adjusted for the same measure in it.", Flag("--baseline", "PHASE")),
    ] = None

    by: Annotated[
        str | None,
        Option(
            "A column whose levels take the place of the groups.",
            Flag("--by", "COLUMN"),
            python_hint="One that changes within people gives paired tests.",
        ),
    ] = None
    cluster: Annotated[
        str | None,
        Option(
            "A column such as the sitting, whose members got the treatment together. The tests then count its values. "
            "By default we look for one in the log, and none takes people as independent all the same.",
            Flag("--cluster", "COLUMN"),
        ),
    ] = None
    levels: Annotated[
        dict[str, list[str]] | None,
        Option(
            "For a column, the levels to use, in order. In a model, the first is the reference.",
            Flag("--levels", "COLUMN=A,B", list[str]),
            "dict",
            'An example is ``{"pay": ["time", "moves"]}``.',
        ),
    ] = None
    phase: Annotated[
        str | None,
        Option(
            "The phase to compare, or all. By default test, if there is one.",
            Flag("--phase"),
            python_hint="All phases are used if ``phase`` is a factor or a term.",
        ),
    ] = None
    groups: Annotated[
        list[str] | None,
        Field(min_length=1),
        Option(
            "The groups to use, in order. Differences are first minus second.",
            Flag("--groups", "A B", tuple[str, str]),
            "list of str",
        ),
    ] = None
    exclude: Annotated[
        Exclusions,
        Option(
            "Whom and what to leave out.",
            None,
            "dict",
            "Give any of ``participants``, a ``file`` that lists them, ``min_hands``, ``min_seconds``, "
            '``max_seconds``, and ``rules`` such as ``["violation_rate > 0.2", "moves beyond 3 SD"]``.',
        ),
    ] = Exclusions()
    seed: Annotated[
        int,
        Field(ge=0, lt=2**63),
        Option("For random relabellings and the bootstrap; 1 by default.", Flag("--seed", kind=int), "int"),
    ] = DEFAULT_SEED
    share: Annotated[
        list[str] | None,
        Option(
            "Columns that the analysis does not use, and that the report and the archive should have all the same.",
            Flag("--share", "COLUMN", list[str]),
            "list of str",
        ),
    ] = None
    share_excluded: Annotated[
        bool | None,
        Option(
            "Keep the play of those whom a list or a column excludes in what is shared, and in a check of robustness. "
            "Use it only if they all agreed to have it published.",
            Flag("--share-excluded", kind=bool),
            "bool",
        ),
    ] = None

    hypotheses: Annotated[
        dict[str, Hypothesis] | None,
        Field(min_length=1, max_length=50),
        Option(
            "Named hypotheses. They become the only primary verdicts, and one family for Holm's method.",
            Flag("--hypothesis", "NAME: KEY=VALUE; ...", list[str], "An example is 'H1: measure=moves; higher=red'."),
            "dict",
            'An example is ``{"H1": {"measure": "moves", "higher": "red"}}``. docs/how-to/register-a-plan.md has all '
            "keys.",
        ),
    ] = None
    alpha: Annotated[
        float,
        Field(ge=0.0001, le=0.2),
        Option(
            "The significance level, which every interval follows too; 0.05 by default.",
            Flag("--alpha", kind=float),
            "float",
        ),
    ] = ALPHA
    looks: Annotated[
        list[Annotated[int, Field(ge=2, le=1_000_000)]] | None,
        Field(min_length=1, max_length=10),
        Option(
            "The planned size of each group at each analysis. Each look gets a stricter level, so that all together "
            "keep to alpha.",
            Flag("--looks", "N,N"),
            "list of int",
        ),
    ] = None
    look: Annotated[
        int | None,
        Field(ge=1),
        Option(
            "Which of the looks this is. By default, the nearest to the log's size.", Flag("--look", kind=int), "int"
        ),
    ] = None
    time_factors: Annotated[
        list[str] | None,
        Option(
            "Factors that stand for time itself, such as early and late. They get verdicts despite their fixed order.",
            Flag("--time-factor", "COLUMN", list[str]),
            "list of str",
        ),
    ] = None

    between: Annotated[
        list[str] | None,
        Option(
            "Factors of an ANOVA that are the same in all of a participant's hands.",
            Flag("--between", "COLUMN", list[str]),
            "list of str",
        ),
    ] = None
    within: Annotated[
        list[str] | None,
        Option("Factors of an ANOVA that change within people.", Flag("--within", "COLUMN", list[str]), "list of str"),
    ] = None
    contrasts: Annotated[
        dict[str, str | dict[str, float]] | None,
        Option(
            "Planned contrasts of an ANOVA's cells, by name.",
            Flag("--contrast --contrasts", "NAME=A - B", list[str]),
            "dict",
            'Write ``{"gain": "short:test - short:training"}``, or give a dictionary of weights. A factor that a '
            "cell's name leaves out is averaged over.",
        ),
    ] = None
    method: Annotated[
        Literal["classic"] | None,
        Option(
            "With classic, an ANOVA's verdicts rest on the plain F tests of R's afex, whatever the cells' sizes.",
            Flag("--method", "classic"),
        ),
    ] = None
    formula: Annotated[
        list[str] | None, Option("A model of the hands.", Flag("--formula --model", "Y ~ X", list[str]))
    ] = None
    family: Annotated[
        list[Literal["gaussian", "poisson", "binomial"]] | None,
        Option("gaussian, poisson or binomial: once, or for each formula.", Flag("--family", "NAME", list[str])),
    ] = None
    sequences: Annotated[
        bool | None,
        Option("Also compare the groups' sequences of moves, and draw them.", Flag("--sequences", kind=bool)),
    ] = None
    strategies: Annotated[
        list[str] | None,
        Field(min_length=2, max_length=20),
        Option("The strategies whose shares are estimated.", Flag("--strategy", "NAME", list[str])),
    ] = None


def options_of(settings: type[Settings]) -> dict[str, Option]:
    """The `Option` of each field that has one, by the field's name."""
    options = {}
    for name, field in settings.model_fields.items():
        for entry in field.metadata:
            if isinstance(entry, Option):
                options[name] = entry
    return options
