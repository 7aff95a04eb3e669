"""What may leave the researcher's hands. Everything that is made to be shared takes its data from here.

It has our own columns, those that the analysis uses and those that the user lists; and no label of a person.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.comparing.study.plan import Plan
from analysis.games.findings import Findings
from analysis.loading.audit.account import AuditData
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
        plan, result = self.result.study.plan, self.result
        names = [*plan.columns, *(plan.levels or ()), *plan.outcomes]
        names += [name for name in plan.judged_by if not result.study.game.has_measure(name)]
        names += [STUDY] * (result.study.studies is not None)
        names += [
            name for anova in result.anovas.values() for name in anova.design.crossing.uncounted_sittings.values()
        ]
        names += [name for model in result.models for name in model.uncounted_sittings.values()]
        names = [name for name in names if name not in result.study.game.measures]
        return {name: result.study.variables.column_name(name) for name in [*names, *(plan.share or ())]}

    @cached_property
    def left_out(self) -> list[str]:
        reading = self.result.study.reading
        theirs = [name for name in dict.fromkeys([*reading.carried, *reading.people]) if name not in reading.frame]
        ours = {*reading.replay.columns, "step"} - set(reading.people)
        return [name for name in theirs if name not in ours and name not in self.columns.values()]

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
        rows = [(neutral, own) for labels in self.labels.values() for own, neutral in labels.items()]
        return pd.DataFrame(list(dict.fromkeys(rows)), columns=["neutral_label", "label_in_log"])

    def relabelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """Also where the plan calls the participant by the user's name for that column."""
        units = {name: unit for name, unit in self.columns.items() if unit in self.labels} | {u: u for u in self.labels}
        return table.assign(
            **{name: table[name].map(self.labels[unit]).astype(TEXT) for name, unit in units.items() if name in table}
        )

    def table(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        """One of the result's, by the name of its file."""
        if name == "balance":
            return table[~table["variable"].isin(self.left_out)]
        if name == "participants":
            ours = ["participant", "group", "hands", *self.result.study.game.measures]
            private = [f"{column}_original" if column in ours else column for column in self.left_out]
            private += [f"{column}_original" for column in self.left_out] * self.result.study.game.in_pairs
            table = table.drop(columns=private, errors="ignore")
        return self.relabelled(table)

    def tables(self, data: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        return {name: self.result.study.reading.outward(self.table(name, table)) for name, table in data.items()}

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
        excluded = [self.labels["participant"][own] for own in plan.exclude.participants]
        exclude = plan.exclude.model_copy(update={"participants": excluded})
        people = plan.people and self.result.study.reading.audit.shared_names.get(plan.people, "a file of people")
        return plan.model_copy(update={"exclude": exclude, "people": people})

    @property
    def reading_options(self) -> dict[str, Any]:
        """Without the sheets, whose titles may be people's names."""
        return self.result.study.reading.options.model_dump(exclude_defaults=True, exclude={"sheets"})
