"""The screens that one participant goes through, in order."""

from typing import NamedTuple

from sim.target_the_two.design import TargetTheTwoDesign
from sim.target_the_two.design.dealing import deal_hands
from sim.target_the_two.design.phases import Stage
from sim.target_the_two.game.rules import LAYOUTS, Rules

INSTRUCTIONS, QUIZ, PHASE, HAND, QUESTIONNAIRE, END = "instructions", "quiz", "phase", "hand", "questionnaire", "end"
# For pairs: waiting for a partner, being told of them, waiting for them before a hand, and having kept them waiting.
LOBBY, MATCHED, WAIT, AWAY = "lobby", "matched", "wait", "away"


class Step(NamedTuple):
    kind: str
    hand: int  # from 1: the hand that it is, or that comes next; after the last, that one


class Course(NamedTuple):
    group: str
    deals: list[str]  # these two are by hand
    stages: list[Stage]
    steps: list[Step]
    order: int  # an index into the design's orders

    @classmethod
    def of(cls, design: TargetTheTwoDesign, group: str, member: int, deals: list[str] | None = None) -> "Course":
        """For the group's member, or pair, of that number, from 0. `deals` are those that were stored for them."""
        order, stages = member % len(design.orders), design.stages(group)
        if deals is None:
            layouts = deal_hands(design, group, range(member, member + 1), design.deal_seed).layouts[0]
            deals = [LAYOUTS[layout] for layout in layouts]
        by_hand = [stages[at] for at in design.orders[order] for _ in range(stages[at].dealing.hands)]
        return cls(group, deals, by_hand, _steps(design, group, by_hand), order)

    def stage(self, hand: int) -> Stage:
        return self.stages[hand - 1]


def opening_rules(design: TargetTheTwoDesign) -> Rules | None:
    """Those that everyone starts with, which the first page can show."""
    found = {design.stages(group)[order[0]].rules for group in design.groups for order in design.orders}
    return found.pop() if len(found) == 1 else None


def lasting_limit(stages: list[Stage]) -> float | None:
    """The seconds for a hand, if they are the same in all hands. The first instructions then tell of them."""
    limits = {stage.hand_seconds for stage in stages}
    return limits.pop() if len(limits) == 1 else None


def has_new_limit(stages: list[Stage], hand: int) -> bool:
    """Whether a limit that the first instructions did not tell of begins, changes or ends with this hand."""
    before = stages[hand - 2].hand_seconds if hand > 1 else lasting_limit(stages)
    return stages[hand - 1].hand_seconds != before


def _steps(design: TargetTheTwoDesign, group: str, stages: list[Stage]) -> list[Step]:
    has_quiz = bool(design.questions(QUIZ, group))
    terms = design.pay or design.in_pairs or lasting_limit(stages) or design.web.study_minutes
    steps = []
    if has_quiz or terms or design.setting(group, "instructions") or opening_rules(design) is None:
        steps.append(Step(INSTRUCTIONS, 1))
    if has_quiz:
        steps.append(Step(QUIZ, 1))
    if design.in_pairs:
        steps += [Step(LOBBY, 1), Step(MATCHED, 1)]
    for number, (before, stage) in enumerate(zip([None, *stages], stages), 1):
        if stage is not before and (_has_news(before, stage) or has_new_limit(stages, number)):
            steps.append(Step(PHASE, number))
        if design.in_pairs:
            steps.append(Step(WAIT, number))
        steps.append(Step(HAND, number))
    if design.questions(QUESTIONNAIRE, group):
        steps.append(Step(QUESTIONNAIRE, len(stages)))
    return [*steps, Step(END, len(stages))]


def _has_news(before: Stage | None, stage: Stage) -> bool:
    """Phases that differ only in their deals follow each other unannounced."""
    if before is None:
        return bool(stage.instructions or stage.practice)
    changed = (before.rules, before.practice, before.rates) != (stage.rules, stage.practice, stage.rates)
    return changed or bool(stage.instructions)
