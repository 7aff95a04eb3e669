"""Which hands of a study are compared. Designs and logs both ask here."""

import re
from collections.abc import Sequence

from sim.support.errors import match_label

ALL_HANDS = "all"
# "Prova" alone is not here: it means a test as often as a trial run.
_PRACTICE = re.compile(
    r"practi[cs]e|training|train|warm ?up|tutorial|demo|examples?|trial run|dry run|familiari[sz]ation|"
    r"pratica|allenamento|addestramento|esercitazione|esercizio?|riscaldamento|esempio?|di prova|familiarizzazione|"
    r"(ü|ue)bung(en|sphase|srunden?)?|probe(runden?|durchgang)|entra[iî]nement|pr[aá]c?tica|entrenamiento"
)
_TEST = re.compile(r"(fase[ _-]?(di )?)?test(ing)?([ _-]?(phase|block|stage|trials|hands))?")
_AFTER_PRACTICE = re.compile(r"\b(post|after|dopo|no|non|without|senza|test)\b")


def _words(label: str) -> str:
    """``PracticeBlock_1`` is ``practice block``."""
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label))).casefold()


def is_practice(label: str) -> bool:
    """Whether a phase is plainly named as practice, in English, Italian, German, French or Spanish."""
    words = _words(label)
    return bool(re.search(rf"\b({_PRACTICE.pattern})\b", words)) and not _AFTER_PRACTICE.search(words)


def is_test(label: str) -> bool:
    return bool(_TEST.fullmatch(label.casefold()))


def phases_to_compare(phases: Sequence[str], wanted: str | None = None, within: str = "log") -> list[str]:
    """The phase that is `wanted`; or else the one named ``test``, or the like; or else all but those of practice."""
    if wanted == ALL_HANDS and ALL_HANDS not in phases:
        return list(phases)
    if wanted is not None:
        return [match_label("phase", wanted, phases, within)]
    named_test = [phase for phase in phases if phase.casefold() == "test"][:1]
    after_practice = [phase for phase in phases if not is_practice(phase)]
    return named_test or list(filter(is_test, phases)) or after_practice or list(phases)
