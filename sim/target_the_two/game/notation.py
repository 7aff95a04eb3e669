"""Cards, deals and actions as people write them."""

import re
from collections.abc import Mapping, Sequence

from sim.target_the_two.game.rules import ACTIONS, CARDS, PLACE_NAMES, PLACES, POSITIONS, STANDARD, Rules

_SUITS = {
    **dict.fromkeys(["hearts", "heart", "cuori", "h", "♥", "♡", "❤"], "H"),
    **dict.fromkeys(["clubs", "club", "fiori", "c", "♣", "♧"], "C"),
}
_SUIT = "|".join(_SUITS)
_PUNCTUATION = re.compile(r"[\W_]+")
_DEAL_FILLER = re.compile(r"\b(?:of|di)\b|[^\w♥♡❤♣♧♠♦]|_")
_CARD = re.compile(rf"(\d)({_SUIT})|({_SUIT})(\d)")
_WORDS = {
    **{action.replace("_", ""): action for action in ACTIONS},
    **{position: position for position in POSITIONS},
    **dict.fromkeys(["colour", "colore", "colorkeeper", "colourkeeper"], "color"),
    **dict.fromkeys(["numero", "numberkeeper"], "number"),
    **dict.fromkeys(["downcolour", "downc", "giucolore", "giùcolore"], "down_color"),
    **dict.fromkeys(["downn", "giunumero", "giùnumero"], "down_number"),
    **dict.fromkeys(["passa", "passo"], "pass"),
    **dict.fromkeys(["obiettivo", "bersaglio"], "target"),
    **dict.fromkeys(["guarda", "sbircia", "look"], "peek"),
    **dict.fromkeys(["diretto", "diretta"], "direct"),
    "su": "up",
}


def action_name(action: str) -> str:
    return PLACE_NAMES[PLACES.index(action)] if action in PLACES else action.title()


def card_face(card: str) -> str:
    return card[0] + {"H": "♥", "C": "♣"}[card[1]]


def two_route_targets(rules: Rules) -> str:
    return " or ".join(card_face(card) for card in CARDS if rules.has_two_routes(card))


def parse_word(text: str, choices: Sequence[str]) -> str:
    """Read an action, place or position, whatever its case and punctuation."""
    word = _WORDS.get(_PUNCTUATION.sub("", text.casefold()))
    if word is None or word not in choices:
        raise ValueError(f"Write one of: {', '.join(choices)}.")
    return word


def _card(found: re.Match[str]) -> str:
    return (found[1] or found[4]) + _SUITS[found[2] or found[3]]


def parse_card(text: str) -> str:
    found = _CARD.fullmatch(_DEAL_FILLER.sub("", text.casefold()))
    if not found or _card(found) not in CARDS:
        raise ValueError(f"Write one of: {', '.join(CARDS)}.")
    return _card(found)


def parse_deal(
    text: str, codes: Mapping[str, str] | None = None, places: Sequence[str] = PLACES, goal: str | None = STANDARD.goal
) -> str:
    """Read six cards, listed in the order of `places`. `codes` maps a lab's own card codes to ours."""
    if codes:
        alternatives = "|".join(re.escape(code) for code in sorted(codes, key=len, reverse=True))
        by_case = {code.casefold(): card for code, card in codes.items()}
        text = re.sub(rf"(?<![^\W_])(?:{alternatives})(?![^\W_])", lambda m: by_case[m[0].casefold()], text, flags=re.I)
    compact = _DEAL_FILLER.sub("", text.casefold())
    cards = list(map(_card, _CARD.finditer(compact)))
    if _CARD.sub("", compact) or sorted(cards) != sorted(CARDS):
        raise ValueError(f"Write each of the six cards {' '.join(CARDS)} once, row by row.")
    board = dict(zip(places, cards))
    if board["target"] == goal:
        raise ValueError(f"No hand starts with {goal} in Target. Check the order: {', '.join(places)}.")
    return " ".join(board[place] for place in PLACES)
