"""The size of an effect as a user writes it: a number in the measure's unit, or some SDs, as in "0.4 SD"."""

import math
import re
from typing import Annotated, Any, NamedTuple

from pydantic import PlainValidator

from sim.support.errors import InputError, quoted

_IN_SDS = re.compile(r"\s*(-?\d*\.?\d+)\s*SDs?\s*", re.IGNORECASE)


class Size(NamedTuple):
    amount: float
    in_sds: bool

    @classmethod
    def of(cls, given: Any) -> "Size":
        """Raises a ValueError that says how to write one."""
        if isinstance(given, str) and (match := _IN_SDS.fullmatch(given)):
            return cls(float(match[1]), True)
        if isinstance(given, int | float) and not isinstance(given, bool) and math.isfinite(given):
            return cls(float(given), False)
        raise ValueError(
            f'{quoted(given)} is not a size. Give a number in the measure’s unit, such as 0.5, or SDs, as in "0.4 SD". '
            "In a rate, 5 percentage points are 0.05."
        )

    @property
    def written(self) -> float | str:
        return f"{self.amount:g} SD" if self.in_sds else self.amount

    def in_unit(self, sd: float, kind: str = "other") -> float:
        """`kind` is that of the measure."""
        if kind == "share" and not self.in_sds and abs(self.amount) >= 1:
            raise InputError(
                f"A rate runs from 0 to 1, so {self.amount:g} cannot be a bound or an effect in it. For "
                f"{self.amount:g} percentage points, write {self.amount / 100:g}."
            )
        return self.amount * sd if self.in_sds else self.amount


def _checked_bound(given: Any) -> float | str:
    size = Size.of(given)
    if size.amount <= 0:
        raise ValueError(f"{quoted(given)} is not allowed. A bound should be greater than 0.")
    return size.written


Bound = Annotated[float | str, PlainValidator(_checked_bound)]
