"""Decide which of a sheet's columns are ours. Where two could be meant, ask."""

import re

import pandas as pd

from analysis.groups import is_colour
from analysis.loading import cells
from analysis.loading.columns.table import FILE, ONE_HAND, RESULT_NUMBER, SHEET, Columns
from analysis.loading.formats.sheet import Sheet
from analysis.loading.messages import Notice
from analysis.loading.names import EXACT, POSSIBLE, USUAL, card_place, look_like_actions, plain, time_unit
from analysis.loading.options import Options
from analysis.schema import HAND_COLUMNS, KEYS, LABELS, PAIR
from sim.study.phases import is_practice, is_test
from sim.support.text_type import TEXT

_TEAMS = ("team", "teamid", "teamnumber", "squadra")


def match_columns(sheet: Sheet, options: Options) -> Columns:
    columns = Columns(sheet, options)
    for ours, theirs in options.columns.items():
        if theirs:
            whole = _find(columns, theirs)
            parts = [whole] if whole else [_find(columns, part) for part in theirs.split("+")]
            if all(parts):
                columns.chosen[ours] = [part for part in parts if part]
            else:
                columns.not_found[ours] = theirs
    # Where a name that the user gave is not in this table, it may be in another, so this one's own may stand in.
    decided = set(options.columns) - set(columns.not_found)
    taken = {parts[0] for parts in columns.chosen.values() if len(parts) == 1}
    candidates = _candidates(columns, [name for name in columns.visible if name not in taken])
    candidates = {ours: ranks for ours, ranks in candidates.items() if ours not in decided}
    for ours in KEYS:
        _choose(columns, ours, candidates.pop(ours, {}))
    if sheet.run and not {"participant"} & {*columns.chosen, *columns.doubts, *decided}:
        columns.chosen["participant"] = [RESULT_NUMBER]
    # Actions come next: the rows that have one show which time column is theirs.
    _choose(columns, "action", _real_actions(columns, candidates.pop("action", {}), candidates.get("moves", {})))
    has_actions = "action" in columns.chosen or "action" in columns.doubts
    for ours, ranks in candidates.items():
        if ours == "phase":
            ranks = {name: rank for name, rank in ranks.items() if rank != POSSIBLE or _is_a_phase(columns, name)}
        if not (has_actions and ours in HAND_COLUMNS and (ours != "solved" or "deal" in candidates)):
            _choose(columns, ours, ranks)
    _choose_pair(columns, decided)
    if "deal" not in columns.chosen and "deal" not in decided:
        _choose_six_cards(columns)
    order = {name: index for index, name in enumerate(sheet.names)}
    columns.chosen = dict(sorted(columns.chosen.items(), key=lambda item: order.get(item[1][0], -1)))
    return columns


def _choose_pair(columns: Columns, decided: set[str]) -> None:
    """A team may be a pair, and a program has its matching groups. The play will show whether they are."""
    chosen, taken = columns.chosen, {part for parts in columns.chosen.values() for part in parts}
    if PAIR not in {*chosen, *columns.doubts, *decided}:
        teams = [name for name in columns.visible if plain(name) in _TEAMS and name not in taken]
        found = columns.program.matching_group(columns) or teams[:1]
        if found and "participant" in chosen and _has_twos(columns, found):
            chosen[PAIR] = found
    if PAIR in chosen and "hand" in chosen and "participant" not in {*chosen, *columns.doubts, *decided}:
        chosen["participant"] = chosen[PAIR]


def _has_twos(columns: Columns, names: list[str]) -> bool:
    keys = [*map(columns.text, names), *(columns.column(ours) for ours in ("group", "hand") if ours in columns.chosen)]
    return bool((columns.column("participant").groupby(keys, observed=True).nunique() == 2).mean() > 0.5)


def _find(columns: Columns, name: str) -> str | None:
    name, sheet = name.strip(), columns.sheet
    if name == RESULT_NUMBER:
        return name if sheet.run or columns.result_column else None
    if name in sheet.names or name in (FILE, SHEET, ONE_HAND):
        return name
    if position := re.fullmatch(r"#([1-9]\d{0,5})", name):
        return next(iter(columns.visible[int(position[1]) - 1 :]), None)
    alike = [
        c for c in columns.visible if plain(name) and plain(name) in (plain(c), plain(columns.program.field_name(c)))
    ]
    # Of oTree's fields with one name, that of the app with the play is the one meant.
    alike = [c for c in alike if c not in sheet.person_columns] or alike
    return alike[0] if len(alike) == 1 else None


def _candidates(columns: Columns, names: list[str]) -> dict[str, dict[str, int]]:
    found: dict[str, dict[str, int]] = {}
    for name in names:
        meant = columns.program.meaning(name, columns)
        if meant is None:
            continue
        ours, rank = meant
        if name in columns.sheet.person_columns and ours not in (*LABELS, "source", "game"):
            continue
        if ours == "moves" and columns.has_values(name) and not columns.is_numeric(name):
            ours, rank = "action", USUAL
        found.setdefault(ours, {})[name] = rank
    actions = found.get("action", {})
    for name in [name for name in actions if len(actions) > 1 and plain(name) in ("move", "mossa")]:
        if columns.is_numeric(name):  # beside a column of actions, a numeric "move" counts them
            found.setdefault("step", {})[name] = POSSIBLE
            del actions[name]
    return found


def _hand_numbers(columns: Columns) -> pd.Series | None:
    """For each row, a number for its participant and hand, as far as this sheet names them."""
    if "hand" not in columns.chosen:
        return None
    keys = [columns.column(name) for name in ("participant", "hand") if name in columns.chosen]
    parts = pd.Series(columns.sheet.by_part(range(len(columns.sheet.parts))))
    return parts.groupby([parts, *keys], observed=True, dropna=False).ngroup()


def holds_actions(columns: Columns, name: str) -> bool:
    return look_like_actions(cells.present(columns.text(name)), columns.options.actions)


def _real_actions(columns: Columns, ranks: dict[str, int], counts: dict[str, int]) -> dict[str, int]:
    """Without the columns that only have the name: a key that was pressed, or a last action beside a count."""
    if len(ranks) > 1:
        ranks = {name: rank for name, rank in ranks.items() if holds_actions(columns, name)} or ranks
    counted = columns.chosen.get("moves") or [name for name in counts if columns.is_numeric(name)]
    if not ranks or not counted:
        return ranks
    if (hand := _hand_numbers(columns)) is None:
        return {name: rank for name, rank in ranks.items() if holds_actions(columns, name)}
    has_count = columns.text(counted[0]).notna()
    if "moves" not in columns.chosen and hand[has_count].duplicated().mean() > 0.3:  # it counts along with the actions
        return ranks

    def gives_whole_hands(name: str) -> bool:
        in_lists = any(len(re.findall(r"(?i)(?:down\s+)?\w+", text)) > 1 for text in cells.present(columns.text(name)))
        return holds_actions(columns, name) and (in_lists or hand[columns.text(name).notna()].duplicated().any())

    real = {} if "moves" in columns.chosen else {name: rank for name, rank in ranks.items() if gives_whole_hands(name)}
    for name in (name for name, rank in ranks.items() if not real and rank != POSSIBLE):
        columns.sheet.notices.append(Notice.STRAY_ACTIONS(name=columns.sheet.name, column=name, counts=counted[0]))
    return real


def _is_a_phase(columns: Columns, name: str) -> bool:
    """A stage is as often a screen within a hand, so it must be named as a phase is. A block may be numbered."""
    labels, hand = columns.text(name), _hand_numbers(columns)
    if hand is not None and (labels.groupby(hand).nunique() > 1).any():
        return False
    return "stage" not in plain(name) or any(is_practice(label) or is_test(label) for label in cells.present(labels))


def _choose(columns: Columns, ours: str, ranks: dict[str, int]) -> None:
    if ours == "rt_ms" and EXACT not in ranks.values():
        ranks = {name: ranks[name] for name in columns.program.times_of_actions(list(ranks), columns)}
        if columns.program.times_responses and "action" not in columns.chosen:
            return
    if not ranks:
        return
    if len(ranks) == 1 and (ours != "rt_ms" or EXACT in ranks.values()):
        columns.chosen[ours] = list(ranks)
        return
    rows = columns.column("action").notna() if ours == "rt_ms" and "action" in columns.chosen else slice(None)
    counts = {name: columns.text(name)[rows].count() for name in ranks}
    least = max(1, max(counts.values()) / 2) if ours == "rt_ms" else 1  # a screen before each hand times its first row
    filled = {name: rank for name, rank in ranks.items() if counts[name] >= least}
    if not filled and ours == "rt_ms":
        return
    ranks = filled or {min(ranks, key=ranks.__getitem__): EXACT}
    best = min(ranks, key=ranks.__getitem__)
    rivals = [
        name for name, rank in ranks.items() if rank <= max(ranks[best], USUAL) and not _same(columns, ours, best, name)
    ]
    # Our own name wins, unless it looks like a matching group beside the real treatment.
    suspect = (
        ours == "group"
        and bool(rivals)
        and (columns.is_numeric(best) or _colours(columns, rivals[0]) > _colours(columns, best))
    )
    if rivals and (suspect or any(ranks[name] == ranks[best] for name in rivals)):
        columns.doubts[ours] = [best, *rivals]
        return
    columns.chosen[ours] = [best]
    if rivals:
        columns.sheet.notices.append(
            Notice.RIVAL_COLUMNS(name=columns.sheet.name, chosen=best, ours=ours, rivals=rivals)
        )


def _colours(columns: Columns, name: str) -> bool:
    return all(map(is_colour, cells.present(columns.text(name))))


def _same(columns: Columns, ours: str, first: str, second: str) -> bool:
    same_unit = ours != "rt_ms" or time_unit(first) == time_unit(second)
    return first == second or (same_unit and columns.text(first).astype(TEXT).equals(columns.text(second).astype(TEXT)))


def _choose_six_cards(columns: Columns) -> None:
    places = {
        card_place(columns.program.field_name(name)): name
        for name in columns.visible
        if name not in columns.sheet.person_columns
    }
    for order in (columns.options.places, range(6), range(1, 7)):
        if all(place in places for place in order):
            columns.chosen["deal"] = [places[place] for place in order]
