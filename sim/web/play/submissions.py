"""A submission on Prolific: all that one person did in one study there.

It is approved or not as a whole, and earns one fee. It has several games only if the experimenter freed the id.
"""

from collections.abc import Iterable
from decimal import Decimal

from sim.web.play.participants import Participant
from sim.web.play.recruiting import is_credited
from sim.web.recruiters import PROLIFIC


def submission_of(person: Participant) -> tuple[str, str]:
    """What the games of one submission have in common."""
    return (person.known_as or "").lower(), (person.recruiter_study or "").lower()


def other_paid_games(person: Participant, everyone: Iterable[Participant]) -> list[Participant]:
    """Those of this person's submission that are on the payment sheet."""
    if person.recruiter != PROLIFIC or person.mark:
        return []
    paid = (one for one in everyone if one.recruiter == PROLIFIC and one.is_due and one is not person)
    return [one for one in paid if submission_of(one) == submission_of(person)]


def deciding_status(games: list[Participant]) -> str:
    """One game that earns approval is enough. Otherwise, the status is that of the first in the list."""
    statuses = [game.progress.status for game in games]
    web = games[0].progress.design.web
    return next((status for status in statuses if is_credited(web, status)), statuses[0])


def one_fee(games: Iterable[Participant]) -> Decimal:
    """The games may have been in groups with different fees. The largest was promised too."""
    return max((game.fee for game in games), default=Decimal(0))
