"""The designs that a design is judged against: the same without its treatments, and without its losses."""

from typing import Any, TypeVar

from sim.study.design import Design
from sim.support.own_players import Players
from sim.target_the_two.design import TargetTheTwoDesign, UncutDesign

AnyDesign = TypeVar("AnyDesign", bound=Design)
_OF_LEAVING = ("dropout", "dropout_after_bad_hand")
_NO_TREATMENT = ("participants", *_OF_LEAVING)


def _like_the_first(tables: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    shared = {key: value for key, value in next(iter(tables.values())).items() if key not in _NO_TREATMENT}
    return {name: shared | {key: own[key] for key in _NO_TREATMENT if key in own} for name, own in tables.items()}


def _treatments(data: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        *data["groups"].values(),
        *(level for levels in data.get("factors", {}).values() for level in levels.values()),
    ]


def matching_null(design: Design) -> Design:
    """Every group is treated as the first, and every condition within people is as the first.

    Sizes, sittings, orders, the chances of leaving and the limits on time stay, because those can make a test err.
    """
    data = design.model_dump(exclude_none=True)
    data["groups"] = _like_the_first(data["groups"])
    if "factors" in data:
        data["factors"] = {name: _like_the_first(levels) for name, levels in data["factors"].items()}
    phases = {phase["name"]: phase for phase in data.get("phases", [])}
    for phase in (phase for phase in phases.values() if isinstance(phase["deals"], dict)):
        phase["deals"] = dict.fromkeys(phase["deals"], phase["deals"][next(iter(design.groups))])
    blocks = getattr(design, "blocks", None) or [[name] for name, phase in phases.items() if "conditions" in phase]
    for block in blocks[1:]:
        for name, first in zip(block, blocks[0]):
            _copy(("population", "rules"), phases[first], phases[name])
            for changes in (table["phases"] for table in _treatments(data) if "phases" in table):
                _copy(("population", "rules"), changes.get(first, {}), changes.setdefault(name, {}))
    null = design.checked(data, f"the null that matches design {design.name!r}")
    if isinstance(design, TargetTheTwoDesign) and _limits_are_a_treatment(design, blocks):
        return _with_the_limits_of(design, null)
    return null


def _limits_are_a_treatment(design: TargetTheTwoDesign, blocks: list[list[str]]) -> bool:
    """Whether they differ between groups, or between the conditions within people."""
    seconds = dict(zip(design.phase_names, design.seconds_by_phase(next(iter(design.groups)))))
    by_condition = {tuple(seconds[name] for name in block) for block in blocks}
    return design.limits_differ or len(by_condition) > 1


def _with_the_limits_of(design: TargetTheTwoDesign, null: Design) -> Design:
    """Each group's hands are cut off as in the `design`, but nobody hurries, so all would otherwise play the same."""
    data = _without(("hand_seconds", "hurry"), null.model_dump(exclude_none=True))
    for group, own in data["groups"].items():
        for phase, seconds in zip(design.phase_names, design.seconds_by_phase(group)):
            if seconds:
                own.setdefault("phases", {}).setdefault(phase, {})["hand_seconds"] = seconds
    return null.checked(data, f"the null that matches design {design.name!r}")


def _without(keys: tuple[str, ...], data: Any, parent: str = "") -> Any:
    """A copy of a design's tables, without these keys at any depth."""
    if isinstance(data, list):
        return [_without(keys, entry) for entry in data]
    if not isinstance(data, dict):
        return data
    kept = {}
    for key, value in data.items():
        # A group, a level or a type may happen to be called "hurry" too.
        is_a_setting = parent in ("population", "spread") or isinstance(value, float)
        if not (key in keys and is_a_setting):
            kept[key] = _without(keys, value, key)
    return kept


def players_of_the_null(design: Design, players: Players) -> Players:
    """Where the caller gave players, every group gets that of the first."""
    first = players.get(next(iter(design.groups)))
    return {} if first is None else dict.fromkeys(design.groups, first)


def _copy(keys: tuple[str, ...], source: dict[str, Any], target: dict[str, Any]) -> None:
    for key in keys:
        target.pop(key, None)
        target |= {key: source[key]} if key in source else {}


def without_cutting(design: Design) -> Design:
    """Players still hurry under a limit, but each hand is played to its end."""
    if not design.limits_hands:
        return design
    return UncutDesign.checked(design.model_dump(exclude_none=True), f"design {design.name!r}")


def without_leaving(design: AnyDesign) -> AnyDesign:
    data = design.model_dump(exclude_none=True)
    for table in [data, *_treatments(data)]:
        _copy(_OF_LEAVING, {}, table)
    data.get("web", {}).pop("study_minutes", None)  # it takes the last hands away, as leaving does
    return design.checked(data, f"design {design.name!r}")
