"""What the experimenter owes to whom: the payment sheet, and the lists for Prolific's bulk bonus."""

import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import ROUND_CEILING, Decimal
from typing import NamedTuple

from sim.web.play.participants import Participant
from sim.web.play.recruiting import is_credited, prolific_code
from sim.web.recruiters import PROLIFIC, PROLIFIC_CURRENCIES, PROLIFIC_ID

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
    prolific_code: str | None = None  # what they were shown in place of `code`
    note: str | None = None
    is_flagged: bool = False  # Prolific cannot pay it, so no list of bonuses has it


def due_to(person: Participant) -> Due | None:
    """Nothing is due before the last page, and nothing to a test run."""
    if person.code is None or person.mark:
        return None
    pay, amounts = person.progress.design.pay, person.payment()
    due = Due(
        code=person.code,
        outside_id=person.known_as,
        recruiter=person.recruiter,
        sitting=person.sitting,
        status=person.status,
        fee=amounts.get("fee"),
        earnings=amounts.get("earnings"),
        payment=amounts.get("payment"),
        currency=pay.currency if pay else None,
        source=person.source,
    )
    return _through_prolific(due, person) if person.recruiter == PROLIFIC else due


def _through_prolific(due: Due, person: Participant) -> Due:
    """Prolific pays the fee only for an approved submission. For anyone else, the bonus must hold the fee too."""
    web = person.progress.design.web
    due = due._replace(recruiter_study=person.recruiter_study, prolific_code=prolific_code(web, due.status))
    if due.currency is None:
        return due
    if is_credited(web, due.status):
        due = due._replace(fee="0", payment=due.earnings, note="Pay this as a bonus, and approve the submission.")
    else:
        due = due._replace(note="Pay this as a bonus. It holds the fee, so do not approve the submission.")
    if obstacle := _obstacle_to_bonus(due):
        return due._replace(note=f"{obstacle} No bonus file has this payment.", is_flagged=True)
    return due


def _obstacle_to_bonus(due: Due) -> str | None:
    if not re.fullmatch(PROLIFIC_ID, due.outside_id or ""):  # one such line, and Prolific refuses the whole list
        return "This does not look like an id of Prolific's."
    if (due.currency or "").upper() not in PROLIFIC_CURRENCIES:
        return "Prolific does not pay in this currency."
    return None


def all_due(people: Iterable[Participant]) -> list[Due]:
    """In the order of the codes, which tells nothing of the groups."""
    found = [due for due in map(due_to, people) if due]
    return sorted(found, key=lambda due: due.code)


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
