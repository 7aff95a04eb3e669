"""What a participant's page is told: the study before joining, and then the screen to show."""

from decimal import Decimal
from typing import Any

from sim.target_the_two.design import TargetTheTwoDesign
from sim.target_the_two.design.phases import Stage
from sim.target_the_two.game.notation import card_face
from sim.target_the_two.game.rules import Rules
from sim.web.pairing import wait_left_ms
from sim.web.play import clock
from sim.web.play.course import (
    AWAY,
    END,
    LOBBY,
    MATCHED,
    PHASE,
    QUESTIONNAIRE,
    QUIZ,
    WAIT,
    has_new_limit,
    lasting_limit,
    opening_rules,
)
from sim.web.play.hand import Hand
from sim.web.play.pairs import partner_seconds, wait_minutes
from sim.web.play.participants import Participant, written_payment
from sim.web.play.progress import STRANDED, TIMED_OUT, Progress
from sim.web.play.recruiting import id_parameters, is_credited, prolific_code, way_back
from sim.web.play.submissions import deciding_status, one_fee, other_paid_games
from sim.web.recruiters import PROLIFIC, SONA
from sim.web.study import Study

View = dict[str, Any]


def about(study: Study) -> View:
    design, web, rules = study.design, study.design.web, opening_rules(study.design)
    return {
        "id": study.id,
        "groups": list(design.groups) if web.assignment == "choice" else None,
        "language": web.language,
        "consent": web.consent,
        "first": design.rules.first,
        "rules": rules and _rules(rules),
        "texts": {language: web.texts_in(language) for language in web.offered_languages},
        "currency": design.pay and design.pay.currency,
        "id_parameters": list(id_parameters(web)),
        "roster": bool(web.roster),
        "pairs": design.in_pairs,
    }


def view(study: Study, person: Participant) -> View:
    progress, kind = person.progress, person.progress.step.kind
    common = {
        "group": person.group_name,
        "sequence": len(progress.actions),
        "turn": progress.turn,
        "hands": len(progress.course.deals),
    }
    if person.freed_id:
        common["id_freed"] = True
    if person.is_bot:
        common["member"] = person.member
    if study.clock.paused and not progress.is_past_play:
        return common | {"screen": "paused"}
    if progress.waits:
        common["version"] = f"{progress.turn}:{progress.hand.moves if progress.hand else ''}"
    elif not progress.in_play:
        common |= _partners_patience(study, person)
    if progress.hand:
        return common | _table(study, person, progress.hand)
    if kind in (LOBBY, WAIT):
        common |= {"screen": kind, "time": {"wait_left_ms": wait_left_ms(study, person)}}
        return common | _queue(study, person) if kind == LOBBY else common
    if progress.is_away_with_nothing_to_answer or (kind == END and person.ended_unseen):
        return common | {"screen": "ended"}  # the page asks again as soon as someone looks at it
    if kind in (MATCHED, AWAY):
        news = [f"matched_{progress.place}" if kind == MATCHED else "away"]
        return common | {
            "screen": "instructions",
            "title": "matched_title" if kind == MATCHED else "ended_title",
            "button": "begin" if kind == MATCHED else "next",
            "rules": _rules(progress.course.stage(1).rules),
            "news": news,
            "terms": {},
        }
    if kind == END:
        return common | _last_page(study, person)
    if kind == QUESTIONNAIRE:
        questions = _questions(study.design, kind, person.group_name)
        reasons = {"out_of_time": progress.cut_short == TIMED_OUT, "partner_gone": progress.cut_short == STRANDED}
        return common | {"screen": kind, "questions": questions} | reasons
    if kind == PHASE:
        return common | {"screen": "instructions"} | _news(progress)
    if kind == QUIZ:
        return common | {"screen": kind} | _briefing(study, person) | _quiz(progress)
    return common | {"screen": "instructions"} | _briefing(study, person)


def glance(person: Participant) -> View:
    """Enough to decide whether to offer this game. It has no code and no amount."""
    return {
        "id_freed": bool(person.freed_id),
        "is_over": person.progress.is_on_last_page and not person.ended_unseen,
        "is_paid": bool(person.payment()),
        "recruiter_study": person.recruiter_study,
    }


def _partners_patience(study: Study, person: Participant) -> View:
    """Between hands: how long a partner who has gone on will still wait."""
    partner = study.pairs.partner(person)
    if partner is None or not partner.progress.waits:
        return {}
    return {"time": {"wait_left_ms": wait_left_ms(study, partner)}}


def _queue(study: Study, person: Participant) -> View:
    """A hidden page is not matched. It is told when a partner is there, so that its title can call its owner."""
    is_called = not person.is_looking and bool(study.pairs.candidates(person, study.participants.values()))
    version = f"{person.progress.turn}:{'called' if is_called else ''}"
    return {"version": version, "is_called": is_called, "was_unpaired": person.progress.was_unpaired}


def _rules(rules: Rules) -> View:
    return {"goal": card_face(rules.goal), "first": rules.first, "swap": rules.swap, "open": rules.open}


def _rates(design: TargetTheTwoDesign, stage: Stage) -> View:
    return {name: design.pay.written(rate) for name, rate in stage.rates._asdict().items() if rate and design.pay}


def _first_that_counts(progress: Progress) -> Stage:
    stages = progress.course.stages
    return next((stage for stage in stages if not stage.practice), stages[0])


def _briefing(study: Study, person: Participant) -> View:
    design, progress, group = study.design, person.progress, person.group_name
    terms = _rates(design, _first_that_counts(progress))
    fee_to_come = person.fee - one_fee(other_paid_games(person, study.participants.values()))
    if design.pay and fee_to_come > 0:
        terms["fee"] = design.pay.written(fee_to_come)
    if design.in_pairs:
        terms |= {"wait_minutes": wait_minutes(design), "partner_seconds": partner_seconds(design)}
    if seconds := lasting_limit(progress.course.stages):
        terms["hand_seconds"] = seconds
    return {
        "instructions": design.setting(group, "instructions"),
        "rules": _rules(progress.course.stage(1).rules),
        "show_rules": bool(design.quiz) or opening_rules(design) is None,
        "terms": terms | design.web.model_dump(include={"study_minutes"}, exclude_none=True),
        "news": [],
    }


def _news(progress: Progress) -> View:
    """What changes with a phase. `news` holds keys of texts."""
    number = progress.step.hand
    stage, before = progress.course.stage(number), progress.course.stage(max(number - 1, 1))
    other_pay = stage.rates != before.rates and not stage.practice
    other_limit = has_new_limit(progress.course.stages, number)
    terms = _rates(progress.design, stage) if other_pay else {}
    if other_limit and stage.hand_seconds:
        terms["hand_seconds"] = stage.hand_seconds
    news = {
        "practice_begins": stage.practice and (number == 1 or not before.practice),
        "practice_ends": before.practice and not stage.practice,
        "pay_nothing": other_pay and not any(stage.rates),
        "hand_limit_ends": other_limit and not stage.hand_seconds,
        "rules_changed": stage.rules != before.rules,
    }
    return {
        "instructions": stage.instructions,
        "rules": _rules(stage.rules),
        "show_rules": news["rules_changed"],
        "changes": [name for name, rule in _rules(stage.rules).items() if rule != _rules(before.rules)[name]],
        "terms": terms,
        "news": [key for key, applies in news.items() if applies],
    }


def _questions(design: TargetTheTwoDesign, kind: str, group: str) -> list[View]:
    asked = design.questions(kind, group)
    return [question.model_dump(exclude={"answer", "groups"}, exclude_none=True) for question in asked]


def _quiz(progress: Progress) -> View:
    return {
        "questions": _questions(progress.design, QUIZ, progress.course.group),
        "attempt": len(progress.quiz_mistakes) + 1,
        "attempts": progress.design.web.quiz_attempts,
        "wrong": progress.quiz_mistakes[-1] if progress.quiz_mistakes else [],
    }


def _table(study: Study, person: Participant, hand: Hand) -> View:
    design, progress, web = study.design, person.progress, study.design.web
    stage = progress.course.stage(hand.number)
    shown: View = hand.in_sight(progress.place) | {
        "screen": "game",
        "instructions": design.setting(person.group_name, "instructions"),
        "phase_instructions": stage.instructions,
        "rules": _rules(hand.rules),
        "practice": stage.practice,
        "paid_by_time": bool(stage.rates.per_second),
    }
    if web.rules_in_play is not False:
        shown["readings"] = person.readings
    if design.pay and design.pay.running_total:
        shown["total"] = design.pay.written(progress.earnings)
        if hand.ended == "solved" and any(stage.rates):
            shown["earned"] = design.pay.written(progress.earned)
    if not hand.ended and (web.clock or stage.hand_seconds or web.study_minutes or progress.pair):
        now = clock.now_ms()
        used, in_all = study.clock.since(progress.dealt_ms, now), study.clock.since(progress.began_ms, now)
        shown["time"] = {
            "shown": bool(web.clock),
            "used_ms": used,
            "left_ms": stage.hand_seconds and 1000 * stage.hand_seconds - used,
            "study_left_ms": web.study_minutes and 60_000 * web.study_minutes - in_all,
        }
        if progress.pair:
            shown["time"]["wait_left_ms"] = wait_left_ms(study, person)
    return shown


def _last_page(study: Study, person: Participant) -> View:
    """On Prolific, its payment and its code are those of the whole submission."""
    design = study.design
    games = [person, *other_paid_games(person, study.participants.values())]
    status = deciding_status(games)
    pay = written_payment(design, one_fee(games), sum((game.earnings for game in games), Decimal(0)))
    back = way_back(design.web, person.recruiter, person.known_as, status)
    code = person.code
    if person.recruiter == PROLIFIC:  # it would refuse ours
        code = prolific_code(design.web, status)
    elif person.recruiter == SONA and not pay:  # it takes no code, and there is no payment to collect with one
        code = None
    is_paid_on_prolific = person.recruiter == PROLIFIC and bool(pay)
    notes = {
        "prolific_several_games": is_paid_on_prolific and len(games) > 1,
        "prolific_pays": is_paid_on_prolific and is_credited(design.web, status),
        "prolific_bonus_only": is_paid_on_prolific and not is_credited(design.web, status),
        "prolific_no_code": person.recruiter == PROLIFIC and not back,
        "sona_needs_link": person.recruiter == SONA and bool(back),
        "sona_no_link": person.recruiter == SONA and not back,
    }
    exact = design.pay and design.pay.written(sum((game.progress.earnings for game in games), Decimal(0)))
    is_turned_down = person.recruiter == PROLIFIC and not is_credited(design.web, status)
    return {
        "screen": "finished",
        "status": person.progress.status,
        "code": code,
        "pay": pay or None,
        "unrounded": exact if exact != pay.get("earnings") else None,
        "notes": [key for key, applies in notes.items() if applies],
        "way_back": back,
        "button": "go_back_to" if is_turned_down else "return_to",
    }
