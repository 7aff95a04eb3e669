"""What Prolific and SONA ask of a study."""

from decimal import Decimal
from urllib.parse import parse_qs, urlsplit

from sim.support.errors import InputError, quoted
from sim.target_the_two.design import TargetTheTwoDesign

ROSTER, PROLIFIC, SONA = "roster", "prolific", "sona"
PROLIFIC_CURRENCIES = ("GBP", "USD", "£", "$")
PROLIFIC_ID = "[0-9a-fA-F]{24}"  # of a participant, and of a study


def require_fit_for_recruiters(design: TargetTheTwoDesign) -> None:
    web, place = design.web, f"The design {quoted(design.name)}"
    if web.prolific and design.pay and design.pay.currency.upper() not in PROLIFIC_CURRENCIES:
        raise InputError(
            f"{place} pays in {quoted(design.pay.currency)}, but Prolific pays only in GBP or USD, so its participants "
            'would not get the amounts that they are shown. Write currency = "GBP" or "USD", or remove [web.prolific].'
        )
    for key, address in web.prolific.model_dump(exclude_none=True).items() if web.prolific else ():
        if not completion_code(address):
            raise InputError(f"{place}: web.prolific.{key} has no cc=. Copy the URL of a completion code in Prolific.")
    for key, address in web.sona.model_dump(exclude_none=True).items() if web.sona else ():
        if "sonaapi.svc" in address.lower():
            raise InputError(
                f"{place}: web.sona.{key} is SONA's server-side URL, which shows a participant raw XML. "
                "Copy the client-side completion URL."
            )


def prolific_reward(design: TargetTheTwoDesign) -> Decimal:
    """A study on Prolific has one reward for everyone. What a group's fee has beyond it goes into the bonus."""
    return min(design.fee(group) for group in design.groups)


def written_reward(design: TargetTheTwoDesign) -> str | None:
    """With its currency. None in a study that does not pay."""
    return f"{design.pay.written(prolific_reward(design))} {design.pay.currency}" if design.pay else None


def completion_code(address: str) -> str | None:
    """Prolific's, which a participant may also type in there by hand."""
    return next(iter(parse_qs(urlsplit(address).query).get("cc", [])), None)
