"""What the experimenter owes to whom: the payment sheet, and the lists for Prolific's bulk bonus."""

import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import ROUND_CEILING, Decimal
from typing import NamedTuple

from sim.web.play.participants import Participant, written_payment
from sim.web.play.recruiting import is_credited, prolific_code
from sim.web.play.submissions import deciding_status, one_fee, submission_of
from sim.web.recruiters import PROLIFIC, PROLIFIC_CURRENCIES, PROLIFIC_ID, prolific_reward

CENT = Decimal("0.01")
UNKNOWN_STUDY = ""


class Due(NamedTuple):
    """A row of the payment sheet. Money is text, so that it stays exact, and is None in a study that does not pay."""

    code: str
    outside_id: str | None
    recruiter: str | None
    sitting: str | None
    status: str
    fee: str | None
    earnings: str | None
    payment: str | None
    currency: str | None
    source: str
    recruiter_study: str | None = None
    prolific_code: str | None = None  # the code of their submission, which they were shown in place of `code`
    note: str | None = None
    is_flagged: bool = False  # Prolific cannot pay it, so no list of bonuses has it
    shares_a_fee: bool = False  # with another game of the same submission
    refused_study: str | None = None


def dues_by_number(people: Iterable[Participant]) -> dict[int, Due]:
    """For everyone to whom something is due."""
    dues = {}
    submissions = defaultdict(list)
    for person in sorted(people, key=lambda one: one.id):
        if person.is_due and person.recruiter == PROLIFIC:
            submissions[submission_of(person)].append(person)
        elif person.is_due:
            dues[person.id] = _due(person, person.fee)
    for games in submissions.values():
        dues |= _through_prolific(games)
    return dues


def _due(person: Participant, fee: Decimal) -> Due:
    design = person.progress.design
    amounts = written_payment(design, fee, person.earnings)
    return Due(
        code=person.completion_code,
        outside_id=person.known_as,
        recruiter=person.recruiter,
        sitting=person.sitting,
        status=person.status,
        fee=amounts.get("fee"),
        earnings=amounts.get("earnings"),
        payment=amounts.get("payment"),
        currency=design.pay.currency if design.pay else None,
        source=person.source,
    )


def _through_prolific(games: list[Participant]) -> dict[int, Due]:
    """The rows of one submission. Prolific pays its reward only on approval. The bonus holds the rest."""
    design = games[0].progress.design
    status = deciding_status(games)
    is_approved = is_credited(design.web, status)
    fee_left = one_fee(games) - (prolific_reward(design) if is_approved else 0)
    dues = {}
    for game in games:
        due = _due(game, fee_left if game is games[0] else Decimal(0))
        obstacle = _obstacle_to_bonus(due) if design.pay else None
        notes = []
        if obstacle:
            notes.append(f"{obstacle} No bonus file has this payment.")
        elif design.pay and is_approved:
            notes.append("Pay this as a bonus, and approve the submission.")
        elif design.pay:
            notes.append("Pay this as a bonus, and do not approve the submission: the bonus holds the fee.")
        if len(games) > 1:
            notes.append(f"This id has {len(games)} games in one submission, which earns one fee.")
        if game.refused_study:
            notes.append(f"They were turned away from the study {game.refused_study}: approve nothing there.")
        dues[game.id] = due._replace(
            recruiter_study=game.recruiter_study,
            prolific_code=prolific_code(design.web, status),
            note=" ".join(notes) or None,
            is_flagged=obstacle is not None,
            shares_a_fee=len(games) > 1,
            refused_study=game.refused_study,
        )
    return dues


def _obstacle_to_bonus(due: Due) -> str | None:
    if not re.fullmatch(PROLIFIC_ID, due.outside_id or ""):  # one such line, and Prolific refuses the whole list
        return "This does not look like an id of Prolific's."
    if (due.currency or "").upper() not in PROLIFIC_CURRENCIES:
        return "Prolific does not pay in this currency."
    return None


def all_due(people: Iterable[Participant]) -> list[Due]:
    """In the order of the codes, which tells nothing of the groups."""
    return sorted(dues_by_number(people).values(), key=lambda due: due.code)


def bonus_lists(dues: Iterable[Due]) -> dict[str, str]:
    """For each study on Prolific, lines of ``id,amount``, with no header and no amount of 0."""
    totals: dict[str, dict[str, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
    for due in dues:
        amount = Decimal(due.payment or 0)
        if due.recruiter != PROLIFIC or due.is_flagged or not amount:
            continue
        study = (due.recruiter_study or "").lower()
        if not re.fullmatch(PROLIFIC_ID, study):
            study = UNKNOWN_STUDY
        totals[study][str(due.outside_id).lower()] += amount  # a freed id may have played twice
    lists = {}
    for study, by_person in sorted(totals.items()):
        lines = [f"{person},{total.quantize(CENT, ROUND_CEILING)}\n" for person, total in by_person.items()]
        lists[study] = "".join(lines)
    return lists
