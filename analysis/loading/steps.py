"""The one path from any source to a checked log, in five steps."""

import pandas as pd

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.checks.hidden_rows import check_hidden_rows
from analysis.loading.checks.parsing import parse_log
from analysis.loading.checks.studies import require_other_people
from analysis.loading.columns.assemble import Assembly, assemble
from analysis.loading.columns.carried import is_our_file_of_people
from analysis.loading.columns.people import read_people
from analysis.loading.columns.suggestion import with_guesses
from analysis.loading.columns.table import Columns, MissingColumns
from analysis.loading.formats.sheet import Sheet
from analysis.loading.names import plain
from analysis.loading.options import Options
from analysis.loading.reading import Reading
from analysis.loading.replaying import replay_hands
from analysis.loading.sources.files import Source
from analysis.loading.sources.tables import STUDY_PEOPLE, read_sources
from analysis.schema import LABELS, PAIR
from analysis.scoring import get_scorer
from analysis.scoring.scorer import Scorer
from sim.games import GAMES
from sim.study.design import DEFAULT_GAME
from sim.support.errors import InputError


def read(source: Source, options: Options, people: Source | None = None, needs_group: bool = True) -> Reading:
    """Read and replay. Hands with a contradiction are left out, and listed in the audit.

    Each step notes in the ledger what became of the rows that it saw. An analysis that names its own factors needs no
    group; a log without one then has a single group.
    """
    ledger = Ledger()

    # 1. Files become tables of cells.
    sheets = read_sources(source, options, ledger)
    _refuse_an_empty_export(sheets)
    of_people = read_people(people, [sheet for sheet in sheets if sheet.format == STUDY_PEOPLE], options, ledger)
    sheets = [sheet for sheet in sheets if sheet.format != STUDY_PEOPLE]

    # 2. The tables become one, under our column names.
    try:
        assembly = assemble(sheets, of_people, options, ledger, needs_group)
    except MissingColumns as error:
        raise with_guesses(error) from None
    scorer = _recognise_game(assembly, ledger)

    # 3. Its text becomes values.
    parsed = parse_log(assembly, scorer, options, ledger, needs_group)

    # 4. The hands are replayed under the rules. Some doubts can be judged only by their scores.
    log, replay, skipped = replay_hands(parsed.log, parsed.faulty, parsed.scorer, options, ledger)
    owner = parsed.scorer.owner
    require_other_people(log, replay.hands, owner, assembly, ledger)
    check_hidden_rows(log, replay.hands, parsed.scorer, options, ledger)

    # 5. The ledger becomes the audit.
    audit = ledger.audit(log[ROW].to_numpy(), replay.hands, skipped, owner, _is_split(log, owner, ledger))
    renamed, orders = _as_the_user_had_them(assembly.logs + of_people)
    typed = frozenset(name for table in filter(is_our_file_of_people, of_people) for name in table.sheet.names)
    return Reading(
        scorer=parsed.scorer,
        options=options,
        audit=audit,
        frame=log,
        carried=assembly.carried,
        replay=replay,
        people=parsed.people,
        without_moves=parsed.absent,
        renamed=renamed,
        orders=orders,
        typed_answers=typed,
        pairing=parsed.pairing,
        without_action=ledger.without_action,
    )


def _refuse_an_empty_export(sheets: list[Sheet]) -> None:
    """Our server's log, from before anyone acted, with nothing beside it but its file of people."""
    logs = [sheet for sheet in sheets if "actions_made" not in sheet.names]
    exports = [sheet for sheet in logs if "server_time" in sheet.names]
    if exports and not any(len(sheet.lines) for sheet in logs):
        raise InputError(
            f"{exports[0].name}: this study's log is empty. Nobody has made a move yet, or only test runs and people "
            "who were erased. Analyse the study once someone has played."
        )


def _is_split(frame: pd.DataFrame, owner: str, ledger: Ledger) -> bool:
    """Whether a file or sheet holds the play of a single person, pair or table, and so may be named after them."""
    players = frame["table" if "table" in frame else owner]
    if len(ledger.sheets) == 1:
        return players.nunique() < 2
    return bool((players.groupby(ledger.sheet_of(frame[ROW].to_numpy())).nunique() < 2).any())


def _as_the_user_had_them(tables: list[Columns]) -> tuple[dict[str, str], dict[str, list[str]]]:
    renamed, orders = {}, {}
    for table in tables:
        for ours, (theirs, *more) in table.chosen.items():
            if ours in (*LABELS, "hand") and not more and theirs in table.sheet.names:
                renamed[theirs] = ours
                if (levels := table.sheet.order_of(theirs)) is not None:
                    orders[ours] = list(map(cells.cell_text, levels))
    return renamed, orders


def _recognise_game(assembly: Assembly, ledger: Ledger) -> Scorer:
    """By the `game` column; without one, by which game can read most of the deals."""
    frame = assembly.frame
    labels = {plain(label) for label in cells.present(frame["game"])} if "game" in frame else set()
    named = [name for name in GAMES if plain(name) in labels]
    if len(named) > 1:
        raise InputError(f"{ledger.sheets[0].name}: the logs are of {' and '.join(named)}. Analyse one game at a time.")
    scorer = get_scorer(named[0] if named else DEFAULT_GAME)
    if not named and "deal" in frame and not _deals_read(scorer, frame):
        scorer = max(map(get_scorer, GAMES), key=lambda candidate: _deals_read(candidate, frame))
    if scorer.unit == "table" and PAIR in frame:  # the two players of PATTERNS
        labels = frame.pop(PAIR)
        frame["table"] = frame.get("table", labels)
    for layout in assembly.logs:
        if scorer.unit == "table" and (theirs := layout.chosen.pop(PAIR, None)):
            layout.chosen.setdefault("table", theirs)
        layout.require(
            [name for name in scorer.required if name not in layout.chosen], f"A log of {scorer.title} needs them."
        )
    return scorer


def _deals_read(scorer: Scorer, frame: pd.DataFrame) -> int:
    count = 0
    for text in frame["deal"].cat.categories[:5]:
        try:
            count += bool(scorer.parse_deal(text, {}, Options().places))
        except ValueError:
            continue
    return count
