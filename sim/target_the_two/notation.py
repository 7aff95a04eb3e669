"""Cards, deals and actions as people write them."""

import re
from collections.abc import Mapping, Sequence

from sim.target_the_two.rules import ACTIONS, CARDS, PLACE_NAMES, PLACES, POSITIONS, STANDARD, Rules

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


def parse_word(text: str, choices: Sequence[str]) -> str:
    """Read an action, place or position, whatever its case and punctuation."""
    word = _WORDS.get(_PUNCTUATION.sub("", text.casefold()))
    if word is None or word not in choices:
        raise ValueError(f"Write one of: {', '.join(choices)}.")
    return word


def parse_deal(
    text: str, codes: Mapping[str, str] | None = None, places: Sequence[str] = PLACES, rules: Rules = STANDARD
) -> str:
    """Read six cards, listed in the order of `places`. `codes` maps a lab's own card codes to ours."""
    if codes:
        alternatives = "|".join(re.escape(code) for code in sorted(codes, key=len, reverse=True))
        by_case = {code.casefold(): card for code, card in codes.items()}
        text = re.sub(rf"(?<![^\W_])(?:{alternatives})(?![^\W_])", lambda m: by_case[m[0].casefold()], text, flags=re.I)
    compact = _DEAL_FILLER.sub("", text.casefold())
    cards = [(m[1] or m[4]) + _SUITS[m[2] or m[3]] for m in _CARD.finditer(compact)]
    if _CARD.sub("", compact) or sorted(cards) != sorted(CARDS):
        raise ValueError(f"Write each of the six cards {' '.join(CARDS)} once, row by row.")
    board = dict(zip(places, cards))
    if board["target"] == rules.goal:
        raise ValueError(f"No hand starts with {rules.goal} in Target. Check the order: {', '.join(places)}.")
    return " ".join(board[place] for place in PLACES)
