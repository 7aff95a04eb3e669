"""What may leave the researcher's hands. Everything that is made to be shared takes its data from here.

It has our own columns, those that the analysis uses and those that the user lists; and no label of a person or
of a cluster. The module `allowed` lists our own. People who are withheld are not in the study to begin with.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

import pandas as pd

from analysis.comparing.messages import Caveat
from analysis.comparing.study.cluster_labels import ClusterLabels, cluster_columns, keeps_its_labels
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.variables import names_a_place
from analysis.games.findings import Findings
from analysis.groups import GROUP_IN_LOG
from analysis.loading import cells
from analysis.loading.audit.account import AuditData
from analysis.messages import Message
from analysis.report.allowed import Allowed, our_log_columns
from analysis.report.folders import PRIVATE
from analysis.schema import STUDY
from sim.support.caller import option
from sim.support.errors import counted, first_few
from sim.support.text_type import TEXT

KEY_FILE = f"key-{PRIVATE}"
_SHORTEST_TELLING = 3  # letters; a shorter label is in a file's name by chance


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
        study, sentences = self.result.study, []
        if self.left_out:
            sentences.append(
                f"These columns are left out, because the analysis does not use them, or only to exclude people: "
                f"{first_few(self.left_out, 100)}. To include one, use {option('--share COLUMN')}."
            )
        if study.plan.withheld and study.plan.withheld.count:
            sentences.append(
                f"A list or a column of the people excluded {counted(study.plan.withheld.count, study.owner)}, who "
                "appear here only as counts."
            )
        if study.plan.met_by:
            sentences.append(
                f"Those who meet {first_few(list(study.plan.met_by), 100)} are in these data, and the plan lists them."
            )
        who = "Participants and clusters" if self._clusters else "Participants"
        sentences.append(f"{who} have neutral labels here. The file {KEY_FILE} has their own, and is not for sharing.")
        return " ".join(sentences)

    @property
    def labels(self) -> dict[str, dict[str, str]]:
        return self.result.study.reading.neutral_labels

    @cached_property
    def _clusters(self) -> dict[str, ClusterLabels]:
        """By the name that the plan gives the column."""
        studies, found = [analysis.study for analysis in self.result.analyses], {}
        for study in studies:
            for name in cluster_columns(study.plan, study.variables, self.columns):
                if not any(keeps_its_labels(name, other.plan, other.variables) for other in studies):
                    found[name] = ClusterLabels(name, study.variables)
        return found

    @property
    def _private_labels(self) -> list[dict[str, str]]:
        """Of clusters and in rules: each of the user's labels, with what stands for it."""
        withholding = self.result.study.withholding
        of_clusters = [labels.by_own_label for labels in self._clusters.values()]
        return [*of_clusters, withholding.rules.labels] if withholding else of_clusters

    @property
    def key(self) -> pd.DataFrame:
        """Each neutral label beside the one in the log. This table is not for sharing."""
        rows = []
        for labels in [*self.labels.values(), *self._private_labels]:
            rows += [(neutral, own) for own, neutral in labels.items()]
        return pd.DataFrame(list(dict.fromkeys(rows)), columns=["neutral_label", "label_in_log"])

    def relabelled(self, table: pd.DataFrame, renamed: Mapping[str, str] | None = None) -> pd.DataFrame:
        """The table with neutral labels, also where the plan calls the participant by the user's name for them.

        `renamed` has those of the user's columns that go by another name in this table.
        """
        labels = {name: self.labels[column] for name, column in self.columns.items() if column in self.labels}
        labels |= self.labels
        neutral = {name: table[name].map(labels[name]).astype(TEXT) for name in labels if name in table}
        for name, cluster in self._clusters.items():
            for column in dict.fromkeys([name, self.columns[name]]):
                here = (renamed or {}).get(column, column)
                if here in table:
                    neutral[here] = cluster.of(table[here])
        return table.assign(**neutral)

    def table(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        """One of the result's tables, by the name of its file."""
        table = self.allowed.table(name, table)
        if name == "balance":  # it has rows, and not columns, for the user's columns
            for column, cluster in self._clusters.items():
                is_of_it = table["variable"].isin([column, self.columns[column]])
                table = table.assign(level=table["level"].mask(is_of_it, cluster.of(table["level"])))
                table = table[~(is_of_it & table["level"].isna())]  # a mean of numbered clusters tells their numbers
            return table
        return self.relabelled(table, self.result.study.participant_parts.names if name == "participants" else None)

    def tables(self, data: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        return {name: self.table(name, table) for name, table in data.items()}

    @cached_property
    def _file_names(self) -> dict[str, str]:
        """What stands for each input's name. If one bears a private label, such as a sitting's, all are numbered."""
        reading = self.result.study.everyone.reading
        audit = reading.audit
        if not audit.shared_names:
            return {}
        labels = [label for of_a_column in self._private_labels for label in of_a_column]
        for name in [*self.left_out, *self._clusters]:
            if names_a_place(name) or name in self._clusters:
                labels += cells.present(cells.as_categories(reading.log[self.columns.get(name, name)]))

        names = list(dict.fromkeys([*audit.shared_names, *audit.files["file"]]))
        shown = " ".join(audit.shared_names.get(name, PurePath(name).name) for name in names).casefold()
        if any(len(label) >= _SHORTEST_TELLING and label.casefold() in shown for label in labels):
            return {name: f"input {number}" for number, name in enumerate(names, 1)}
        return audit.shared_names

    @cached_property
    def audit(self) -> AuditData:
        audit = replace(self.result.study.reading.audit, shared_names=self._file_names).shared()
        audit.skipped_hands = self.relabelled(audit.skipped_hands)
        return audit

    @property
    def warnings(self) -> list[str]:
        of_the_analysis = [self._in_shared_words(caveat) for caveat in self.result.all_caveats]
        return list(dict.fromkeys([*of_the_analysis, *self.audit.warnings]))

    def _in_shared_words(self, caveat: Message) -> str:
        withholding = self.result.study.withholding
        if caveat.kind is Caveat.OTHER_LEVELS and caveat.facts["name"] in self._clusters:
            caveat = replace(caveat, facts={**caveat.facts, "levels": "some clusters"})
        return (withholding.rules.for_sharing(caveat) if withholding else caveat).shared

    @property
    def plan(self) -> Plan:
        study, plan = self.result.study, self.result.study.plan
        neutral = self.labels[study.owner]
        listed = [neutral[own] for own in study.reading.owners_of(plan.exclude.participants)]
        met_by = {text: [neutral[own] for own in owners] for text, owners in (plan.met_by or {}).items()}
        hypotheses = {
            name: one.model_copy(update={"levels": self._without_clusters(one.levels)})
            for name, one in (plan.hypotheses or {}).items()
        }
        changes = {
            "exclude": plan.exclude.model_copy(update={"participants": listed}),
            "met_by": met_by or None,
            "levels": self._without_clusters(plan.levels),
            "hypotheses": hypotheses or None,
            "people": plan.people and self._file_names.get(plan.people, "a file of people"),
        }
        return plan.model_copy(update=changes)

    def _without_clusters(self, levels: dict[str, list[str]] | None) -> dict[str, list[str]] | None:
        """The neutral labels of clusters are in the order of their levels already."""
        return {name: order for name, order in (levels or {}).items() if name not in self._clusters} or None

    @property
    def reading_options(self) -> dict[str, Any]:
        """Without the sheets, whose titles may be people's names."""
        return self.result.study.reading.options.model_dump(exclude_defaults=True, exclude={"sheets"})
