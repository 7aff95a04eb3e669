"""The two designs that a design is judged against: the same without its treatments, and without its losses."""

from typing import Any, TypeVar

from sim.study.design import Design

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

    Sizes, sittings, orders and the chances of leaving stay, because those can make a test err.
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
    return design.checked(data, f"the null that matches design {design.name!r}")


def _copy(keys: tuple[str, ...], source: dict[str, Any], target: dict[str, Any]) -> None:
    for key in keys:
        target.pop(key, None)
        target |= {key: source[key]} if key in source else {}


def without_leaving(design: AnyDesign) -> AnyDesign:
    data = design.model_dump(exclude_none=True)
    for table in [data, *_treatments(data)]:
        _copy(_OF_LEAVING, {}, table)
    return design.checked(data, f"design {design.name!r}")
