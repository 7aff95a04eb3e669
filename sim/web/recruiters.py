"""What Prolific and SONA ask of a study."""

from decimal import ROUND_CEILING, Decimal
from urllib.parse import parse_qs, urlsplit

import pandas as pd

from sim.support.errors import InputError, quoted
from sim.target_the_two.design import TargetTheTwoDesign

ROSTER, PROLIFIC, SONA = "roster", "prolific", "sona"
PROLIFIC_CURRENCIES = ("GBP", "USD", "£", "$")
CENT = Decimal("0.01")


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


def completion_code(address: str) -> str | None:
    """Prolific's, which a participant may also type in there by hand."""
    return next(iter(parse_qs(urlsplit(address).query).get("cc", [])), None)


def bonus_lines(payments: pd.DataFrame) -> str:
    """For Prolific's bulk bonus payment: ``id,amount``, with no header and no amount of 0."""
    if not {"recruiter", "earnings"} <= set(payments):
        return ""
    due = payments[(payments["recruiter"] == PROLIFIC) & payments["currency"].str.upper().isin(PROLIFIC_CURRENCIES)]
    earned: dict[str, Decimal] = {}
    for person, amount in zip(due["outside_id"].str.lower(), due["earnings"]):  # a freed id may have played twice
        earned[person] = earned.get(person, Decimal(0)) + Decimal(amount)
    return "".join(f"{person},{total.quantize(CENT, ROUND_CEILING)}\n" for person, total in earned.items() if total)
