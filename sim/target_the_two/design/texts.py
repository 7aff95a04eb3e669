"""The words of the participant's page: ours, in data/texts, and a design's own in their place."""

import re
import tomllib
from functools import cache

from sim.support.resources import shipped
from sim.target_the_two.game.rules import PLACES

Text = str | dict[str, str]  # one for all languages, or one for each
SHIPPED_LANGUAGES = ("en", "it")
_ALWAYS_FILLED = (*PLACES, "goal", "first", "by_colour", "by_number")


@cache
def shipped_texts(language: str) -> dict[str, str]:
    """English, for a language that is not shipped."""
    name = language if language in SHIPPED_LANGUAGES else "en"
    return tomllib.loads((shipped("data") / "texts" / f"{name}.toml").read_text("utf-8"))


def blanks_in(text: str) -> list[str]:
    return re.findall(r"\{(\w+)\}", text)


def blanks_for(key: str) -> list[str]:
    """Those that the page fills in this text."""
    return list(dict.fromkeys([*blanks_in(shipped_texts("en").get(key, "")), *_ALWAYS_FILLED]))


def in_language(text: Text, language: str) -> str:
    return text if isinstance(text, str) else text.get(language, next(iter(text.values())))
