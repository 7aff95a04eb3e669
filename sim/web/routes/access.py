"""Who a request comes from."""

import secrets

from fastapi import Request

from sim.web.play.limits import Refusal, newcomer_allowance
from sim.web.play.participants import Participant
from sim.web.study import Study


def bearer(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")


def is_hidden(request: Request) -> bool:
    """Whether the page is in a tab that is not in front."""
    return request.headers.get("x-page") == "hidden"


class Access:
    def __init__(self, study: Study, token: str) -> None:
        self.study, self.token, self.strangers = study, token, newcomer_allowance()

    def owner(self, request: Request) -> Participant:
        """Whose secret the request has. That alone does not say that they are at their page."""
        if (found := self.study.find(bearer(request))) is None:
            self.strangers.spend()
            if self.study.was_erased(bearer(request)):
                raise Refusal(401, "erased", "This participant's data were erased.")
            raise Refusal(401, "unknown", "No participant has this secret. Join first.")
        found.allowance.spend()
        return found

    def participant(self, request: Request) -> Participant:
        """Someone who is at their page, with any time limit that has passed applied."""
        person = self.owner(request)
        self.study.hear_from(person, is_hidden(request))
        return person

    def require_token(self, token: str) -> None:
        if not secrets.compare_digest(token.encode(errors="replace"), self.token.encode()):
            self.strangers.spend()
            raise Refusal(401, "unknown", "The token is wrong. Open the link that `ttt serve` printed.")
