"""How to read a lab's files: the keys of a mapping file."""

import codecs
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import field_validator, model_validator

from analysis.loading.cells import WITH_LABEL, cell_text
from analysis.schema import READ_COLUMNS, STUDY
from sim.support.errors import quoted, suggest
from sim.support.settings import BadSetting, Settings, read_toml
from sim.target_the_two.game.notation import parse_word
from sim.target_the_two.game.rules import CARDS, PLACES

MappingSource = Mapping[str, Any] | str | os.PathLike[str] | None


class Options(Settings):
    columns: dict[str, str] = {}
    actions: dict[str, str] = {}
    cards: dict[str, str] = {}
    groups: dict[str, str] = {}
    phases: dict[str, str] = {}
    places: list[str] = list(PLACES)
    time_unit: Literal["ms", "s"] | None = None
    times_from: Literal["action", "deal", "start"] | None = None
    counts_of: Literal["member"] | None = None  # in a log of pairs, each row counts only that member's moves
    hidden_rows: Literal["read", "skip"] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    missing: list[str] = []
    real: list[str] = []  # values such as 999 that look like a code for a missing value, and are none
    sheets: list[str] = []
    rules: dict[str, str | bool | int] = {}
    skip_bad_hands: bool = False

    @field_validator("actions", "cards", "groups", "phases", mode="before")
    @classmethod
    def _codes_as_text(cls, codes: Any) -> Any:
        return {str(code): value for code, value in codes.items()} if isinstance(codes, dict) else codes

    @field_validator("missing", "real", mode="before")
    @classmethod
    def _missing_as_text(cls, codes: Any) -> Any:
        listed = codes if np.iterable(codes) and not isinstance(codes, str) else [codes]
        return [code.strip() if isinstance(code, str) else cell_text(code) for code in listed]

    def is_missing(self, text: str) -> bool:
        """Whether `text` is one of the declared codes, in any case and with any decimal zeros."""
        labelled = WITH_LABEL.fullmatch(text) if self.missing else None
        spellings = labelled.groups() if labelled else [text]
        return any(re.fullmatch(rf"(?i){re.escape(code)}([.,]0+)?", one) for code in self.missing for one in spellings)

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            return encoding and codecs.lookup(encoding).name
        except LookupError:
            raise ValueError(f"{quoted(encoding)} is no encoding. Give one such as cp1250 or utf-16-le.") from None

    @field_validator("places")
    @classmethod
    def _check_places(cls, places: list[str]) -> list[str]:
        parsed = [parse_word(place, PLACES) for place in places]
        if sorted(parsed) != sorted(PLACES):
            raise ValueError(f"{quoted(places)} is not an order of places. List each once: {', '.join(PLACES)}.")
        return parsed

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for code in filter(self.is_missing, self.real):
            raise BadSetting(["real"], f"{quoted(code)} is declared missing too. Declare it as one or the other.")
        for name in self.columns:
            if name not in (*READ_COLUMNS, STUDY):
                raise BadSetting(["columns", name], f"not one of our columns. {suggest(name, READ_COLUMNS)}")
        for code, card in self.cards.items():
            if card.upper() not in CARDS or not code:
                raise BadSetting(["cards", code], f"{quoted(card)} is not a card. {suggest(card, CARDS)}")
        return self


def gather_options(mapping: MappingSource, **given: Any) -> Options:
    """The mapping file's options, overridden by those `given` directly."""
    if mapping is None or isinstance(mapping, Mapping):
        data, name, text = dict(mapping or {}), "options", ""
    else:
        (data, text), name = read_toml(Path(mapping)), str(mapping)
    stored = Options.checked(data, name, text).model_dump()
    for key, value in given.items():
        if value is not None and value is not False and not (isinstance(value, Mapping | list) and not value):
            stored[key] = stored[key] | dict(value) if isinstance(stored.get(key), dict) else value
    return Options.checked(stored, "options")
