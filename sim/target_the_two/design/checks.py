"""Refuse a design that cannot be run, or in which a key would have no effect."""

import math
import re
from collections.abc import Iterator
from itertools import combinations, product
from typing import Any

from sim.study.design import MAX_HANDS, check_labels
from sim.support.columns import DESIGN_COLUMNS, HAND_SCORES, LOG_COLUMNS, RULE_PREFIX
from sim.support.errors import quoted, suggest
from sim.support.settings import BadSetting, Keys
from sim.target_the_two.design.layout import StudyLayout
from sim.target_the_two.design.treatments import CELL_JOIN, Treatment
from sim.target_the_two.game.rules import State
from sim.target_the_two.players.traits import LACKING, TRAITS

MOST_COUNTERBALANCED = 8
# Stored designs may have a factor named pair.
_TAKEN = {*LOG_COLUMNS, *DESIGN_COLUMNS, *HAND_SCORES, "hands"} - {"pair"}


def check_design(design: StudyLayout) -> None:
    _check_phases(design)
    _check_counterbalance(design)
    _check_columns(design)
    for keys, part in design.parts():
        if types := getattr(part, "types", None):
            check_labels({name: [*keys, "types", name] for name in types})
            if not math.isclose(total := sum(kind.share for kind in types.values()), 1, abs_tol=1e-6):
                raise BadSetting([*keys, "types"], f"the shares add up to {total:g}. Make them add up to 1.")
    for group in design.groups:
        _check_clashes(design, group)
        _check_deals(design, group)
        _check_limits(design, group)
    _check_traits(design)
    _check_pairs(design)


def _check_pairs(design: StudyLayout) -> None:
    for index in (index for index, phase in enumerate(design.phases) if phase.new_partners):
        if not design.in_pairs or not index or design.counterbalance:
            mend = "This needs players = 2, an earlier phase, and phases that are not counterbalanced."
            raise BadSetting(["phases", index, "new_partners"], f"nobody can change partners here. {mend}")
    if not design.in_pairs:
        for key in (key for key in ("partners", "wait_minutes", "partner_seconds") if getattr(design.web, key)):
            raise BadSetting(["web", key], "this is for pairs. Write players = 2, or remove it.")
        return
    if design.web.partners == "seats" and not design.web.roster:
        raise BadSetting(["web", "partners"], "seats are those of a roster's codes. Give roster too.")
    if design.sittings and design.sittings.size % (together := 4 if design.changes_partners else 2):
        raise BadSetting(["sittings", "size"], f"partners sit together. Give a multiple of {together}.")
    for group, size in design.sizes.items():
        if size % 2:
            raise BadSetting(["participants"], f"{size:,} people cannot play in pairs. Give an even number.")
        if len({kind.player in LACKING for kind in design.types_of(group).values()}) > 1:
            raise BadSetting(["types"], "in a pair, human and routine players play only with each other. Use one sort.")


def check_column_name(name: str, keys: Keys) -> None:
    if not re.fullmatch(r"[^\W\d]\w{0,31}", name):
        raise BadSetting(keys, "this names a column. Use a letter, then up to 31 letters, digits and underscores.")
    if name.casefold() in _TAKEN or name.casefold().startswith(RULE_PREFIX):
        raise BadSetting(keys, f"the log or its scores have a column {quoted(name)} already. Rename it.")


def _check_phases(design: StudyLayout) -> None:
    names = design.phase_names
    check_labels({name: ["phases", index, "name"] for index, name in enumerate(names)})
    for index, phase in enumerate(design.phases):
        if phase.name in names[:index]:
            raise BadSetting(["phases", index, "name"], f"{quoted(phase.name)} is used twice. Rename one.")
        if isinstance(phase.deals, dict) and set(phase.deals) != set(design.groups):
            message = f"deals are given for {', '.join(phase.deals)}. Give them for {', '.join(design.groups)}."
            raise BadSetting(["phases", index, "deals"], message)
        sources = [earlier.name for earlier in design.phases[:index] if earlier.repeats is None]
        if phase.repeats is not None and phase.repeats not in sources:
            mend = suggest(phase.repeats, sources) if sources else "Remove the key."
            raise BadSetting(["phases", index, "repeats"], f"no earlier phase with its own deals has this name. {mend}")
    for keys, part in design.parts():
        for name, change in (part.phases or {}).items() if isinstance(part, Treatment) else ():
            if name not in names:
                raise BadSetting([*keys, "phases", name], f"the design has no such phase. {suggest(name, names)}")
            phase = design.phases[names.index(name)]
            if change.deals is not None and phase.repeats:
                raise BadSetting([*keys, "phases", name, "deals"], f"it repeats {phase.repeats}. Give the deals there.")
            if isinstance(change.deals, list) and len(change.deals) != phase.length:
                raise BadSetting([*keys, "phases", name, "deals"], f"the phase has {phase.length} hands. List as many.")
    if design.hands_each > MAX_HANDS:
        raise BadSetting(["phases"], f"{design.hands_each:,} hands in all. Use at most {MAX_HANDS:,}.")


def _check_counterbalance(design: StudyLayout) -> None:
    if design.counterbalance is None:
        return
    names, listed = design.phase_names, [name for block in design.blocks for name in block]
    for name in listed:
        if name not in names:
            raise BadSetting(["counterbalance"], f"the design has no phase {quoted(name)}. {suggest(name, names)}")
        if listed.count(name) > 1:
            raise BadSetting(["counterbalance"], f"{quoted(name)} is named twice. Name each phase once.")
    if not 2 <= len(design.blocks) <= MOST_COUNTERBALANCED or not all(design.blocks):
        raise BadSetting(["counterbalance"], f"give 2 to {MOST_COUNTERBALANCED} phases, or lists of phases.")
    for block in design.blocks:
        if names[names.index(block[0]) :][: len(block)] != block:
            raise BadSetting(["counterbalance"], f"{quoted(block)} move as one, so write these phases in a row.")


def _check_columns(design: StudyLayout) -> None:
    """Factors and conditions become columns of the log."""
    factors = design.factors or {}
    columns: dict[str, Keys] = {name: ["factors", name] for name in factors}
    for index, phase in enumerate(design.phases):
        for name, level in (phase.conditions or {}).items():
            columns[name] = ["phases", index, "conditions", name]
            check_labels({level: columns[name]})
            if name in factors:
                raise BadSetting(columns[name], "a factor has this name. It is between people or within: rename one.")
    check_labels(columns)
    for name, keys in columns.items():
        check_column_name(name, keys)
    for name, levels in factors.items():
        check_labels({level: ["factors", name, level] for level in levels})
        if len(levels) < 2:
            raise BadSetting(["factors", name], "a factor needs two levels or more. Add one, or remove the factor.")
        for level in (level for level in levels if CELL_JOIN in level):
            raise BadSetting(["factors", name, level], f"{CELL_JOIN!r} joins levels into a cell. Rename this one.")


def _settings_in(data: dict[str, Any], keys: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for key, value in data.items():
        if isinstance(value, dict) and key not in ("types", "instructions"):
            yield from _settings_in(value, (*keys, key))
        elif key != "shift":
            yield (*keys, key)


def _check_clashes(design: StudyLayout, group: str) -> None:
    """Neither of two factors outranks the other, and nor does a phase outrank a group or a type."""
    *levels, (_, own) = treatments = design.treatments(group)
    decided = set(_settings_in(own.model_dump(exclude_none=True)))
    for (first, one), (second, other) in combinations(levels, 2):
        both = [set(_settings_in(level.model_dump(exclude_none=True))) for level in (one, other)]
        for keys in sorted(both[0] & both[1] - decided):
            mend = "Give one as a shift, such as { shift = 0.5 }, or set" if "population" in keys else "Set"
            raise BadSetting([*second, *keys], f'{_dotted(first)} sets this too. {mend} it in [groups."{group}"].')
    rivals: list[tuple[Keys, Any]] = [
        *treatments,
        *((["types", n], kind) for n, kind in design.types_of(group).items()),
    ]
    for (index, phase), (keys, rival) in product(enumerate(design.phases), rivals):
        changes = [change.population or {} for change in design.changes(group, phase.name)]
        for name, given in (phase.population or {}).items():
            is_decided = any(name in change and change[name].median is not None for change in changes)
            is_rival = name in rival.population and rival.population[name].median is not None
            if given.median is not None and is_rival and not is_decided:
                raise BadSetting(
                    ["phases", index, "population", name],
                    f"{_dotted(keys)} sets this median too. Give this one as a shift, such as {{ shift = 0.5 }}.",
                )


def _check_limits(design: StudyLayout, group: str) -> None:
    if design.hand_seconds and design.web.hand_seconds:
        raise BadSetting(["web", "hand_seconds"], "the top of the file sets hand_seconds too. Remove one of the two.")
    treated = [(keys, treatment) for keys, treatment in design.treatments(group) if treatment.hand_seconds]
    if not treated:
        return
    keys, treatment = treated[-1]
    for index, phase in enumerate(design.phases):
        is_decided = any(change.hand_seconds for change in design.changes(group, phase.name))
        if phase.hand_seconds not in (None, treatment.hand_seconds) and not is_decided:
            raise BadSetting(
                ["phases", index, "hand_seconds"],
                f"it is {phase.hand_seconds:g} here, but {treatment.hand_seconds:g} in {_dotted(keys)}. Say which "
                f"holds, by writing phases.{phase.name}.hand_seconds in [{_dotted(keys)}].",
            )


def _dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))


def _check_deals(design: StudyLayout, group: str) -> None:
    for index, (phase, stage) in enumerate(zip(design.phases, design.stages(group))):
        goal, dealing = stage.rules.goal, stage.dealing
        if phase.repeats and isinstance(dealing.deals, str) and goal != dealing.rules.goal:
            message = f"a deal of that phase may have {goal}, the goal here, in Target. List the deals there."
            raise BadSetting(["phases", index, "repeats"], message)
        for at, deal in enumerate(dealing.deals if isinstance(dealing.deals, list) else ()):
            if State(tuple(deal.split()), stage.rules.first).target == goal:
                message = (
                    f"{quoted(deal)} is not a deal. No hand starts with {goal} in Target, which is the second card."
                )
                raise BadSetting(
                    ["phases", index, "deals", *([group] if isinstance(phase.deals, dict) else []), at], message
                )


def _check_traits(design: StudyLayout) -> None:
    named: dict[str, Keys] = {name: ["sittings", "spread", name] for name in getattr(design.sittings, "spread", ())}
    for keys, part in design.parts():
        named |= {name: [*keys, "population", name] for name in getattr(part, "population", None) or ()}
    for name, keys in named.items():
        if name not in TRAITS:
            raise BadSetting(keys, f"unknown trait. {suggest(name, TRAITS)}")
        if design.trait_names and name not in design.trait_names:
            raise BadSetting(keys, f"no player of this design has this trait. {suggest(name, design.trait_names)}")
