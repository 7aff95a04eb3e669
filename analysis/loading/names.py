"""The names that labs give to our columns, in English and Italian."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from analysis.schema import READ_COLUMNS
from sim.target_the_two.game.notation import parse_word
from sim.target_the_two.game.rules import ACTIONS, PLACES

EXACT, USUAL, POSSIBLE = 0, 1, 2

# For each of our columns: its usual other names, then those that count only when none of these is there.
_OTHER_NAMES = {
    "participant": (
        "subject subj pid sid player soggetto partecipante giocatore",
        "id codice user utente prolificpid workerid",
    ),
    "group": ("condition cond treatment gruppo condizione trattamento", "arm team squadra"),
    "hand": ("round period trial mano periodo prova", "partita turno problem"),
    "deal": (
        "cards startingdeal initialdeal distribuzione smazzata carte",
        "board layout configuration configurazione",
    ),
    "action": ("actions move azione azioni mossa", "choice response scelta risposta"),
    "step": ("movenumber moveno moveindex actionnumber numeromossa passo", ""),
    "phase": ("fase", "stage block blocco"),
    "position": ("posizione", ""),
    "legal": ("valid allowed islegal isvalid legale valida valido lecita lecito consentita consentito", ""),
    "table": ("tavolo", ""),
    "pair": ("dyad coppia diade couple duo paar dyade binome pareja", "matchinggroup"),
    "moves": ("nmoves nummoves movecount numberofmoves totalmoves mosse nmosse numeromosse", ""),
    "passes": ("npasses numpasses passcount passi passaggi", "pass"),
    "violations": ("nviolations numviolations illegalmoves violazioni infrazioni", "errors errori"),
    "solved": ("completed finished risolto risolta completata completato", "success successo"),
}
_NUMBERED = ("participant", "group", "hand", "step", "table", "pair")
_TIME = re.compile(
    r"(?P<stem>rt|responsetime|reactiontime|latency|tempodirisposta|temporisposta|tempodireazione|temporeazione|"
    r"latenza|tr|time|tempo|duration|durata|)(?:in)?"
    r"(?:(?P<ms>ms|msec|millis|milliseconds|millisecondi)|(?P<s>s|sec|secs|seconds|secondi))?"
)
_VAGUE_TIMES = ("time", "tempo", "duration", "durata", "tr", "")
_PARTNER = re.compile(
    r"partner|teammate|coplayer|counterpart|other(player|subject|participant|id)|(paired|played|matched)with|"
    r"compagn[oa]|altrogiocatore|partenaire|mitspieler|companer[oa]"
)
_SESSION = "sess|session|sessione|sesion|sitting|seduta|sitzung|seance"
_PLACE_OR_DAY = "lab(oratory|oratorio)?|site|sede|classe?|cohort|batch|wave|study|date|data|datum|fecha|day|giorno"
_NUMBER_OF = "(id|n|nr|num|numero|codice)?({})(id|code|number|num|no|nr|n|label|name|date)?"


@lru_cache(maxsize=65_536)
def plain(name: str) -> str:
    """Lower case, without accents, spaces or punctuation."""
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", name).casefold())


def _known_names() -> dict[str, tuple[str, int]]:
    known = {}
    for ours, (usual, possible) in _OTHER_NAMES.items():
        for name in [ours, *usual.split()] if ours in _NUMBERED else []:
            for affix in ("id", "code", "codice", "number", "numero", "num", "no", "nr", "n", "name", "index"):
                known[name + affix] = known[affix + name] = (ours, USUAL)
        known |= dict.fromkeys(possible.split(), (ours, POSSIBLE)) | dict.fromkeys(usual.split(), (ours, USUAL))
    del known["trialindex"]  # jsPsych's count of screens
    return known | {plain(ours): (ours, EXACT) for ours in READ_COLUMNS}


_KNOWN = _known_names()


@lru_cache(maxsize=65_536)
def meaning(name: str) -> tuple[str, int] | None:
    """Which of our columns `name` stands for, and how surely."""
    if (key := plain(name)) in _KNOWN:
        return _KNOWN[key]
    if time := _TIME.fullmatch(key):
        if time["stem"] not in _VAGUE_TIMES:
            return "rt_ms", USUAL
        if (time["ms"] or time["s"]) and key not in ("s", "times", "durations", "ins"):
            return "rt_ms", POSSIBLE
    return None


def names_a_pair(name: str) -> bool:
    """Whether `name` surely means two people, as "matching group" need not."""
    return meaning(name) in (("pair", EXACT), ("pair", USUAL))


def names_a_partner(name: str) -> bool:
    return bool(_PARTNER.search(plain(name)))


def names_a_session(name: str) -> bool:
    return bool(re.fullmatch(_NUMBER_OF.format(_SESSION), plain(name)))


def names_a_sitting(name: str) -> bool:
    """Whether `name` is that of a session, a place or a day, within which a lab may number its pairs."""
    return names_a_session(name) or bool(re.fullmatch(_NUMBER_OF.format(_PLACE_OR_DAY), plain(name)))


def time_unit(name: str) -> str | None:
    """The unit that a column's name states."""
    time = _TIME.fullmatch(plain(name.rsplit(".", 1)[-1])) or _TIME.fullmatch(plain(name))
    if time and plain(name) != "rts":  # a plural, not seconds
        return "ms" if time["ms"] else "s" if time["s"] else None
    if re.search(r"(?i)[\W_](ms|msec)\W*$", name):
        return "ms"
    return "s" if re.search(r"(?i)[\W_](s|sec|secs|seconds)\W*$", name) else None


def look_like_actions(texts: Iterable[str], codes: Collection[str] = ()) -> bool:
    """Whether most of the first `texts` hold an action of either game, or one of a lab's own `codes`."""
    folded = {code.casefold() for code in codes}
    verdicts = [_holds_an_action(text, folded) for text in islice(texts, 100)]
    return 2 * sum(verdicts) > len(verdicts)


def _holds_an_action(text: str, codes: set[str]) -> bool:
    if re.fullmatch(r"(?i)(1?\d|a) ?- ?(1?\d|a)", text) or text.casefold() in codes:
        return True
    for word in re.findall(r"(?i)(?:down\s+)?\w+", text[:200]):
        with suppress(ValueError):
            return word.casefold() in codes or bool(parse_word(word, ACTIONS))
    return False


@lru_cache(maxsize=65_536)
def card_place(name: str) -> str | int | None:
    """The place, or the position in the deal, of a column that holds one card."""
    key = plain(name)
    if numbered := re.fullmatch(r"(?:card|carta|deal|place|pos|c)([0-6])", key):
        return int(numbered[1])
    try:
        return parse_word(re.sub(r"^(?:card|carta|deal|start|initial)|card$", "", key), PLACES)
    except ValueError:
        return None
