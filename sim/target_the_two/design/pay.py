"""What a study pays, in exact decimal money."""

from decimal import ROUND_CEILING, Decimal, InvalidOperation
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field, field_validator

from sim.support.errors import quoted
from sim.support.settings import Settings

MOST_DECIMALS, MOST_MONEY = 6, 10**9


def _exact(given: Any) -> str:
    """A design holds an amount as the digits that were written, so no binary fraction comes near it."""
    try:
        amount = Decimal(str(given))
        if 0 <= amount < MOST_MONEY and amount == round(amount, MOST_DECIMALS):
            return f"{abs(amount).normalize():f}"
    except InvalidOperation:
        pass
    raise ValueError(
        f"{quoted(given)} is not an amount. Write one such as 0.25: with no sign or currency, "
        f"and with at most {MOST_DECIMALS} decimals."
    )


Money = Annotated[str, BeforeValidator(_exact)]


class HandPay(Settings):
    per_hand: Money | None = None
    """What a solved hand earns. Any other earns nothing."""
    per_move: Money | None = None
    """Taken off that for each move, down to 0."""
    per_second: Money | None = None
    """Taken off that for each full second, down to 0."""


class GroupPay(HandPay):
    fee: Money | None = None
    """For everyone who comes to the last page, also after a failed quiz."""


class Pay(GroupPay):
    currency: str = Field(min_length=1, max_length=20)
    """Its name, as participants see it. With Prolific, `GBP` or `USD`."""
    round_up_to: Money = "0.01"
    """The sum of the earnings is rounded up to a multiple of this. All else is exact."""
    running_total: bool = False
    """If true, participants see what they have earned so far."""
    allowed_delay_ms: int = Field(default=500, ge=0, le=60_000)
    """How much of each action's time may be put down to the network, and so be free."""

    @field_validator("round_up_to")
    @classmethod
    def _above_zero(cls, step: str) -> str:
        if not Decimal(step):
            raise ValueError("nothing can be rounded to 0. Give the smallest coin, such as 0.01.")
        return step

    def rounded(self, amount: Decimal) -> Decimal:
        step = Decimal(self.round_up_to)
        return (amount / step).to_integral_value(ROUND_CEILING) * step

    def written(self, amount: Decimal) -> str:
        """With cents unless the smallest coin is whole, and with any further digits that it has."""
        decimals = max(len(f"{amount.normalize():f}".partition(".")[2]), 2 if "." in self.round_up_to else 0)
        return f"{amount:.{2 if decimals == 1 else decimals}f}"

    def counted_ms(self, by_browser: float, by_server: int) -> int:
        """The browser's time leaves out the network's delay. It is believed only that far."""
        return round(min(max(by_browser, by_server - self.allowed_delay_ms), by_server))


class Rates(NamedTuple):
    """What holds for one group in one phase."""

    per_hand: Decimal = Decimal(0)
    per_move: Decimal = Decimal(0)
    per_second: Decimal = Decimal(0)

    @classmethod
    def of(cls, tables: list[HandPay | None]) -> "Rates":
        """Later tables override earlier ones."""
        given = [table.model_dump(include=set(cls._fields), exclude_none=True) for table in tables if table]
        return cls(**{name: Decimal(amount) for amounts in given for name, amount in amounts.items()})

    def for_solving(self, moves: int, milliseconds: int) -> Decimal:
        return max(self.per_hand - self.per_move * moves - self.per_second * (milliseconds // 1000), Decimal(0))
