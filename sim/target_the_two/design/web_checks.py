"""Refuse what could not be run in a browser, or would be run otherwise than it reads."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from sim.study.phases import is_practice
from sim.support.errors import quoted, suggest
from sim.support.settings import BadSetting, Keys
from sim.target_the_two.design.checks import check_column_name
from sim.target_the_two.design.layout import StudyLayout
from sim.target_the_two.design.questions import Asked, Question
from sim.target_the_two.design.texts import SHIPPED_LANGUAGES, blanks_for, blanks_in, in_language, shipped_texts
from sim.target_the_two.design.web_settings import Web

_EXPORTED = {
    *("status", "stopped_on", "language", "outside_id", "id_freed", "recruiter", "recruiter_study"),
    *("recruiter_session", "code", "joined_at", "hands_played", "fee", "earnings", "payment", "currency"),
    *("actions_made", "seconds_corrected", "server_ms", "server_time", "resumed", "paid_ms", "timed_out"),
    *("rules_opened", "away_ms"),
}


def check_web(design: StudyLayout) -> None:
    web = design.web
    _check_languages(design)
    _check_texts(web, list(design.groups))
    _check_questions(design)
    _check_pay(design)
    if web.refill_minutes and not web.quota:
        raise BadSetting(["web", "refill_minutes"], "only a quota has places to refill. Add quota = true.")
    if web.quiz_attempts and not design.quiz:
        raise BadSetting(["web", "quiz_attempts"], "the design has no quiz. Add a [[quiz]], or remove this key.")
    for key, address in web.sona.model_dump(exclude_none=True).items() if web.sona else ():
        if "survey_code=" not in address:
            raise BadSetting(["web", "sona", key], "it has no survey_code=. Copy SONA's client-side completion URL.")
    for index, phase in enumerate(design.phases):
        if phase.practice and not is_practice(phase.name):
            message = "an analysis would not know this for practice. Put the word practice in its name."
            raise BadSetting(["phases", index, "name"], message)


def _own_texts(design: StudyLayout) -> Iterator[tuple[Keys, Any]]:
    yield ["web", "consent"], design.web.consent
    for keys, part in design.parts():
        yield [*keys, "instructions"], getattr(part, "instructions", None)
    for table in ("quiz", "questionnaire"):
        for index, question in enumerate(getattr(design, table) or ()):
            yield [table, index, "text"], question.text
            for key in ("choices", "labels"):
                yield from (([table, index, key], text) for text in getattr(question, key, None) or ())


def _check_languages(design: StudyLayout) -> None:
    web = design.web
    known = list(dict.fromkeys([*SHIPPED_LANGUAGES, *(web.texts or ())]))
    mend = f"Use {' or '.join(known)}, or add a language as [web.texts.NAME]."
    for language in web.texts or ():
        if not re.fullmatch(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8})?", language):
            raise BadSetting(["web", "texts", language], "this is no language's code. Use one such as de or pt-BR.")
    for language in web.languages or ():
        if language not in known:
            raise BadSetting(["web", "languages"], f"there are no texts in {quoted(language)}. {mend}")
    if web.language not in web.offered_languages:
        mend = f"Use one of languages: {', '.join(web.languages)}." if web.languages else mend
        raise BadSetting(["web", "language"], f"{quoted(web.language)} is not offered. {mend}")
    for keys, text in _own_texts(design):
        if isinstance(text, dict) and (not text or set(text) - set(known)):
            raise BadSetting(keys, f"{quoted(list(text))} are not languages. {mend}")


def _check_texts(web: Web, groups: list[str]) -> None:
    known = [*shipped_texts("en"), *(f"group_{group.lower()}" for group in groups)]
    for language, texts in (web.texts or {}).items():
        for key, text in texts.items():
            keys = ["web", "texts", language, key]
            if key not in known:
                raise BadSetting(keys, f"the page has no such text. {suggest(key, known)}")
            for blank in blanks_in(text):
                if blank not in blanks_for(key):
                    raise BadSetting(keys, f"nothing fills {{{blank}}} here. {suggest(blank, blanks_for(key))}")


def _check_questions(design: StudyLayout) -> None:
    """A question's name becomes a column of the people, which a loaded log has too."""
    of_design = [*(design.factors or ()), *(name for phase in design.phases for name in phase.conditions or ())]
    tables: dict[str, Sequence[Asked]] = {"quiz": design.quiz or (), "questionnaire": design.questionnaire or ()}
    taken = {name.casefold() for name in (*_EXPORTED, *of_design, "quiz_attempts", "quiz_passed")}
    for name in ("pair", "partner", "place") if design.in_pairs else ():
        if name in map(str.casefold, of_design):
            raise BadSetting(
                ["players"], f"a log of pairs has a column {quoted(name)}. Rename that factor or condition."
            )
        taken.add(name)
    for table, questions in tables.items():
        for index, question in enumerate(questions):
            column = f"quiz_{question.name}" if table == "quiz" else question.name
            check_column_name(column, [table, index, "name"])
            if column.casefold() in taken:
                raise BadSetting([table, index, "name"], f"there is a column {quoted(column)} already. Rename it.")
            taken.add(column.casefold())
            for group in question.groups or ():
                if group not in design.groups:
                    message = f"the design has no group {quoted(group)}. {suggest(group, design.groups)}"
                    raise BadSetting([table, index, "groups"], message)
            if isinstance(question, Question) and question.choices:
                values = [in_language(choice, design.web.language).strip() for choice in question.choices]
                if len(set(values) - {""}) < len(values):
                    raise BadSetting([table, index, "choices"], "two choices read alike, or one is empty. Reword it.")


def _check_pay(design: StudyLayout) -> None:
    for keys, part in design.parts():
        if getattr(part, "pay", None) and design.pay is None:
            raise BadSetting([*keys, "pay"], 'the design pays in no currency. Add [pay] with currency = "GBP".')
    for index, phase in enumerate(design.phases):
        if phase.practice and phase.pay:
            raise BadSetting(["phases", index, "pay"], "practice earns nothing. Remove this, or practice.")
    for group in design.groups:
        for stage in design.stages(group):
            if any(stage.rates) and not stage.rates.per_hand:
                message = (
                    f"per_move and per_second are taken off per_hand, and {group} has none in {stage.name}. Add it."
                )
                raise BadSetting(["pay"], message)
