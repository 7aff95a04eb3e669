"""Where a participant stands and what they have earned: the replay of their actions and events, and nothing else."""

from decimal import Decimal
from typing import Any

from sim.target_the_two.design import TargetTheTwoDesign
from sim.web.play.course import (
    AWAY,
    END,
    HAND,
    INSTRUCTIONS,
    LOBBY,
    MATCHED,
    PHASE,
    QUESTIONNAIRE,
    QUIZ,
    WAIT,
    Course,
    Step,
)
from sim.web.play.hand import Hand

NEXT, HAND_TIME, STUDY_TIME = "next", "hand_time", "study_time"  # events, as are QUIZ and QUESTIONNAIRE
FINISHED, FAILED_QUIZ, TIMED_OUT, UNFINISHED = "finished", "failed_quiz", "timed_out", "unfinished"
PAIRED, UNPAIRED, DEALT = "paired", "unpaired", "dealt"  # events of pairs
NO_PARTNER, STRANDED, WAS_AWAY = "no_partner", "stranded", "was_away"  # events of pairs, and the statuses that follow
ENDINGS = (HAND_TIME, STUDY_TIME, NO_PARTNER, STRANDED, WAS_AWAY)  # the events that can happen with their page closed


class Progress:
    """An ended hand stays on the table until the participant goes on, and only then does the next clock start."""

    hand: Hand | None  # on the table, with when it was dealt, the time that counts for its pay, and that pay
    dealt_ms: int
    paid_ms: int
    earned: Decimal
    turn_ms: int  # when this screen, or this turn of a hand, began

    def __init__(self, design: TargetTheTwoDesign, course: Course, joined_ms: int) -> None:
        self.design, self.course = design, course
        self.at = self.turn = 0  # an index into the steps; the number of events
        self.actions: list[str] = []  # their own
        self.recorded = 0  # how many actions are stored for them, with those of a partner
        self.pair: int | None = None
        self.place: str | None = None  # in a pair
        self.queued_ms: int | None = None  # when they first waited for a partner
        self.was_unpaired = False  # a pair of theirs was called off before it began
        self.deal_times: dict[int, int] = {}  # in a pair, by hand
        self.is_away = False  # their pair has ended for want of them, and they have not yet been told
        self.began_ms = joined_ms  # the study's time limit counts from here
        self.hands_ended = 0
        self.timed_out_hands: list[Hand] = []
        self.earnings = Decimal(0)
        self.corrected_ms = 0.0  # how much more time was charged than the browser reported
        self.quiz_mistakes: list[list[str]] = []  # for each attempt, the questions that were answered wrongly
        self.answers: dict[str, Any] = {}
        self.cut_short: str | None = None
        self.overtaken_on: str | None = None  # where a limit met them, if they have done nothing since
        self.last_ms = joined_ms  # when the participant, or their partner, last did something
        self._enter(joined_ms)

    @property
    def step(self) -> Step:
        step = self.course.steps[self.at]
        return step._replace(kind=AWAY) if self.is_away else step

    @property
    def hands_played(self) -> int:
        """Those that ended, without any that ran out before its first action."""
        return self.hands_ended - sum(not hand.actions for hand in self.timed_out_hands)

    @property
    def in_play(self) -> bool:
        return self.hand is not None and not self.hand.ended

    @property
    def waits(self) -> bool:
        """Whether nothing can happen until a partner comes, or does something."""
        if self.hand:
            return self.in_play and self.place not in (None, self.hand.state.position)
        return self.step.kind in (LOBBY, WAIT)

    @property
    def can_go_on(self) -> bool:
        """Whether the screen asks for no more than a click."""
        return bool(self.hand.ended) if self.hand else self.step.kind in (INSTRUCTIONS, PHASE, MATCHED, AWAY)

    @property
    def is_past_play(self) -> bool:
        return self.step.kind in (AWAY, QUESTIONNAIRE, END)

    @property
    def is_about_to_begin(self) -> bool:
        """They have a partner, but no hand has been dealt."""
        return self.pair is not None and not self.deal_times and not self.is_past_play

    @property
    def is_away_with_nothing_to_answer(self) -> bool:
        has_questions = self.pair is not None and any(step.kind == QUESTIONNAIRE for step in self.course.steps)
        return self.is_away and not has_questions

    @property
    def is_on_last_page(self) -> bool:
        return self.step.kind == END and self.hand is None

    @property
    def status(self) -> str:
        return (self.cut_short or FINISHED) if self.step.kind == END else UNFINISHED

    @property
    def where(self) -> str:
        """The screen on which they last were. A limit may have moved the game on without them."""
        kind, hand = self.step
        if self.overtaken_on and kind != AWAY:
            return self.overtaken_on
        of_pairs = {LOBBY: "waiting for a partner", WAIT: f"waiting before hand {hand}", AWAY: f"away at hand {hand}"}
        return ({HAND: f"hand {hand}", PHASE: f"instructions before hand {hand}"} | of_pairs).get(kind, kind)

    def act(self, action: str, rt_ms: float, paid_ms: int | None, at: int) -> None:
        while self.can_go_on:  # a database of schema 1 has no events
            self._go_on(at)
        if self.hand is None:
            raise ValueError("an action outside any hand")
        if not self.waits:
            self.actions.append(action)
            self.corrected_ms += max((paid_ms or 0) - rt_ms, 0)
        self.hand, self.last_ms = self.hand.after(action, self.design), at
        self.recorded += 1
        self.paid_ms += paid_ms or 0
        if not self.hand.refused:
            self.turn_ms = at
        if self.hand.ended == "solved":
            self.earned = self.course.stage(self.hand.number).rates.for_solving(self.hand.moves, self.paid_ms)
            self.earnings += self.earned
        if self.hand.ended:
            self.at, self.hands_ended = self.at + 1, self.hands_ended + 1

    def meet(self, kind: str, answers: dict[str, Any], at: int) -> None:
        """Apply an event."""
        self.turn += 1
        self.overtaken_on = self.where if kind in ENDINGS else None
        if kind in (HAND_TIME, STUDY_TIME):
            self._run_out(kind)
            return
        if kind in (NO_PARTNER, STRANDED, WAS_AWAY):
            self._lose_partner(kind)
            return
        self.last_ms = at
        if kind == NEXT:
            self._go_on(at)
        elif kind == PAIRED:
            self.pair, self.place, self.began_ms = answers["pair"], answers["place"], at
            self._go_on(at)
        elif kind == UNPAIRED:
            self.pair, self.place, self.was_unpaired = None, None, True
            self.at = self.course.steps.index(Step(LOBBY, 1))
            self._enter(at)
        elif kind == DEALT:
            self.deal_times[self.step.hand] = at
            self._go_on(at)
        elif kind == QUIZ:
            self._mark_quiz(answers, at)
        else:
            self.answers, self.at = answers, self.at + 1

    def _enter(self, at: int) -> None:
        self.hand = Hand.dealt(self.step.hand, self.course) if self.step.kind == HAND else None
        self.dealt_ms, self.turn_ms, self.paid_ms, self.earned = at, at, 0, Decimal(0)
        if self.step.kind == LOBBY and self.queued_ms is None:
            self.queued_ms = at

    def _go_on(self, at: int) -> None:
        if self.is_away:
            self.is_away = False
            self._leave_pair_play()
        elif self.hand is None:
            self.at += 1
        self._enter(at)

    def _mark_quiz(self, answers: dict[str, Any], at: int) -> None:
        right = {question.name: question.answer for question in self.design.quiz or ()}
        self.quiz_mistakes.append([name for name, answer in answers.items() if answer != right[name]])
        if not self.quiz_mistakes[-1]:
            self._go_on(at)
        elif len(self.quiz_mistakes) == self.design.web.quiz_attempts:
            self.cut_short, self.at = FAILED_QUIZ, len(self.course.steps) - 1

    def _run_out(self, kind: str) -> None:
        if self.hand and not self.hand.ended:
            self.hand = self.hand._replace(ended="time")
            self.timed_out_hands.append(self.hand)
            self.at, self.hands_ended = self.at + 1, self.hands_ended + 1
        if kind == STUDY_TIME:
            self.cut_short = TIMED_OUT
            self._skip_play()

    def _lose_partner(self, kind: str) -> None:
        self.cut_short, self.hand, self.is_away = kind, None, kind == WAS_AWAY
        if not self.is_away:
            self._leave_pair_play()

    def _leave_pair_play(self) -> None:
        if self.pair is None:  # the questionnaire is about a game that they have not played
            self.at = len(self.course.steps) - 1
        self._skip_play()

    def _skip_play(self) -> None:
        while not self.is_past_play:
            self.at += 1
