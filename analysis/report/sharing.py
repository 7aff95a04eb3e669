"""What may leave the researcher's hands. Everything that is made to be shared takes its data from here.

It has our own columns, those that the analysis uses and those that the user lists; and no label of a person.
The module `allowed` lists our own.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.comparing.study.plan import Plan
from analysis.games.findings import Findings
from analysis.groups import GROUP_IN_LOG
from analysis.loading.audit.account import AuditData
from analysis.report.allowed import Allowed, our_log_columns
from analysis.report.folders import PRIVATE
from analysis.schema import STUDY
from sim.support.caller import option
from sim.support.errors import first_few
from sim.support.text_type import TEXT

KEY_FILE = f"key-{PRIVATE}"


@dataclass
class Shared:
    result: Findings

    @cached_property
    def columns(self) -> dict[str, str]:
        """The names in the plan, each with the column that it stands for."""
        found: dict[str, str] = {}
        for analysis in self.result.analyses:
            found |= self._columns_of(analysis)
        return found

    @staticmethod
    def _columns_of(result: Findings) -> dict[str, str]:
        study, plan = result.study, result.study.plan
        names = [*plan.columns, *(plan.levels or ()), *(plan.time_factors or ()), *plan.outcomes]
        names += [name for name in plan.judged_by if not study.game.has_measure(name)]
        if study.studies is not None:
            names.append(STUDY)
        # A verdict may be withheld because of a column of sittings that the plan does not name.
        for anova in result.anovas.values():
            names += anova.design.crossing.uncounted_sittings.values()
        for model in result.models:
            names += model.uncounted_sittings.values()
        names = [name for name in names if name not in study.game.measures]
        return {name: study.variables.column_name(name) for name in [*names, *(plan.share or ())]}

    @cached_property
    def _wanted(self) -> set[str]:
        """The user's columns that the analysis uses, or that the user chose to share."""
        study = self.result.study
        wanted = set()
        for name, column in self.columns.items():
            # Where the analysis uses one of our scores, a column of the user's with the same name stays private.
            if name in (study.plan.share or ()) or not study.variables.is_ours(name):
                wanted.add(column)
        return wanted

    @cached_property
    def left_out(self) -> list[str]:
        """The user's other columns."""
        reading = self.result.study.reading
        kept = {*our_log_columns(reading), *self._wanted}
        return [name for name in dict.fromkeys([*reading.carried, *reading.people]) if name not in kept]

    @cached_property
    def allowed(self) -> Allowed:
        # A factor or a cluster also appears under the name that the plan gives it.
        by_the_plan = {*self.columns, GROUP_IN_LOG} - set(self.left_out)
        return Allowed(self.result.study, self._wanted | by_the_plan)

    @property
    def note(self) -> str:
        text = f"Participants have neutral labels here. The file {KEY_FILE} has their own, and is not for sharing."
        if not self.left_out:
            return text
        return (
            f"These columns are left out, because the analysis does not use them: {first_few(self.left_out, 100)}. "
            f"To include one, use {option('--share COLUMN')}. {text}"
        )

    @property
    def labels(self) -> dict[str, dict[str, str]]:
        return self.result.study.reading.neutral_labels

    @property
    def key(self) -> pd.DataFrame:
        """Each neutral label beside the one in the log. This table is not for sharing."""
        rows = []
        for labels in self.labels.values():
            rows += [(neutral, own) for own, neutral in labels.items()]
        return pd.DataFrame(list(dict.fromkeys(rows)), columns=["neutral_label", "label_in_log"])

    def relabelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with neutral labels, also where the plan calls the participant by the user's name for them."""
        labels = {name: self.labels[column] for name, column in self.columns.items() if column in self.labels}
        labels |= self.labels
        return table.assign(**{name: table[name].map(labels[name]).astype(TEXT) for name in labels if name in table})

    def table(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        """One of the result's tables, by the name of its file."""
        return self.relabelled(self.allowed.table(name, table))

    def tables(self, data: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        return {name: self.table(name, table) for name, table in data.items()}

    @cached_property
    def audit(self) -> AuditData:
        audit = self.result.study.reading.audit.shared()
        audit.skipped_hands = self.relabelled(audit.skipped_hands)
        return audit

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys([*(caveat.shared for caveat in self.result.all_caveats), *self.audit.warnings]))

    @property
    def plan(self) -> Plan:
        plan = self.result.study.plan
        excluded = [self.labels[self.result.study.owner][own] for own in plan.exclude.participants]
        exclude = plan.exclude.model_copy(update={"participants": excluded})
        people = plan.people and self.result.study.reading.audit.shared_names.get(plan.people, "a file of people")
        return plan.model_copy(update={"exclude": exclude, "people": people})

    @property
    def reading_options(self) -> dict[str, Any]:
        """Without the sheets, whose titles may be people's names."""
        return self.result.study.reading.options.model_dump(exclude_defaults=True, exclude={"sheets"})
