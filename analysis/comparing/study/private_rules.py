"""Rules on a column of the people are applied once. Afterwards the analysis needs neither the column nor the label.

It knows only who meets each rule, under words that may be shared: ``surname == `private label 1```.
"""

import re
from dataclasses import dataclass, field, replace

from analysis.comparing.study.exclusion_rules import Rule
from analysis.comparing.study.exclusions import Judge
from analysis.comparing.study.options import Exclusions
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.sample import Sample
from analysis.comparing.study.selection import select
from analysis.loading.cells import cell_text
from analysis.messages import Message
from sim.support.caller import option
from sim.support.errors import InputError, quoted

_OF_CONSENT = re.compile(r"(?i)consen[ts]|einwillig|withdr[ae]w")


@dataclass
class PrivateRules:
    """What the rules on columns found. The first two are by the text that the user gave."""

    shared_texts: dict[str, str] = field(default_factory=dict)
    met_by: dict[str, list[str]] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)  # each label that is kept private, with what stands for it
    caveats: list[Message] = field(default_factory=list)  # they are for the user, and quote the rules as given

    @classmethod
    def of(cls, sample: Sample) -> "PrivateRules":
        """Apply those of the main analysis, and those that a check of robustness lists."""
        plan, found = sample.plan, cls()
        judge = Judge(sample.game, sample.variables, plan)
        every_set = [plan.exclude]
        if plan.robustness:
            listed = {"participants": plan.exclude.participants}
            every_set += [one.model_copy(update=listed) for one in plan.robustness.exclusions]
        for exclusions in every_set:
            for rule in map(Rule.of, exclusions.rules):
                is_done = rule.text in found.met_by or rule.text in (plan.met_by or {})
                if judge.is_about_people(rule) and not is_done:
                    if exclusions is not plan.exclude:
                        _require_no_matter_of_consent(rule)
                    found._apply(rule, exclusions, sample, judge)
        return found

    def _apply(self, rule: Rule, exclusions: Exclusions, sample: Sample, judge: Judge) -> None:
        # As in the selection, the limits of outliers come from those whom the fixed rules leave.
        fixed = [text for text in exclusions.rules if not Rule.of(text).spread]
        before = exclusions.model_copy(update={"rules": fixed if rule.spread else []})
        left = select(sample.hands, sample.grouping.levels, sample.plan.model_copy(update={"exclude": before}), judge)
        judged = judge(rule, sample.hands[left.compared])
        self.met_by[rule.text] = judged.removed
        self.caveats += judged.caveats

        variables = sample.variables
        shared_columns = {variables.column_name(name) for name in sample.plan.share or ()}
        is_private = rule.names_a_value and variables.column_name(rule.name) not in shared_columns
        self.shared_texts[rule.text] = rule.with_label(self._stand_in(rule)).text if is_private else rule.text

    def _stand_in(self, rule: Rule) -> str:
        label = cell_text(rule.value).casefold()
        return self.labels.setdefault(label, f"private label {len(self.labels) + 1}")

    def applied_to(self, plan: Plan) -> Plan:
        """The plan with each of these rules in its shared words, and with who meets it."""
        if not self.met_by:
            return plan

        def reworded(exclusions: Exclusions) -> Exclusions:
            rules = [self.shared_texts.get(text, text) for text in exclusions.rules]
            return exclusions.model_copy(update={"rules": list(dict.fromkeys(rules))})

        choices = plan.robustness
        if choices:
            choices = choices.model_copy(update={"exclusions": [reworded(one) for one in choices.exclusions]})
        met_by = {self.shared_texts[text]: owners for text, owners in self.met_by.items()}
        changes = {"exclude": reworded(plan.exclude), "robustness": choices, "met_by": (plan.met_by or {}) | met_by}
        return plan.model_copy(update=changes)

    def for_sharing(self, caveat: Message) -> Message:
        """A warning with any rule that it quotes in the shared words."""
        text = caveat.facts.get("rule")
        if text not in self.shared_texts:
            return caveat
        return replace(caveat, facts={**caveat.facts, "rule": self.shared_texts[text]})


def _require_no_matter_of_consent(rule: Rule) -> None:
    """Every other specification would analyse those people, and the archive would hold their play."""
    if _OF_CONSENT.search(rule.name):
        raise InputError(
            f"The rule {quoted(rule.text)} is about consent, which is no choice to be varied. Apply it to the whole "
            f"analysis, with {option('--exclude-rule RULE')}."
        )
