"""What the server refuses. No limit depends on an address, so a classroom behind one meets none."""

import time
from dataclasses import dataclass, field

MAX_BODY_BYTES = 4096
MAX_ANSWERS_BYTES = 1_000_000  # a questionnaire's free text
MAX_PARTICIPANTS = 50_000


class Refusal(Exception):
    """`code` lets the page say it in the participant's language."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


@dataclass
class Allowance:
    """A token bucket: `burst` requests at once, then `per_second`."""

    burst: float
    per_second: float
    spent: float = 0
    at: float = field(default_factory=time.monotonic)

    def spend(self) -> None:
        now = time.monotonic()
        self.spent, self.at = max(self.spent - (now - self.at) * self.per_second, 0), now
        if self.spent + 1 > self.burst:
            raise Refusal(429, "busy", "Too many requests. Wait a second, then try again.")
        self.spent += 1


def participant_allowance() -> Allowance:
    return Allowance(300, 20)


def newcomer_allowance() -> Allowance:
    """Shared by all joins, and separately by all requests with a wrong secret."""
    return Allowance(1000, 5)
