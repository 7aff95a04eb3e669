"""What a result prints: a small table of the answers, and then what needs the user's attention."""

import pandas as pd

from analysis.games.findings import Findings
from analysis.games.pooling import PoolData
from analysis.report.tables import overview
from analysis.report.words import effects, parts, pooling, wording
from analysis.report.words.audit import unfinished_lines


def summary(result: Findings) -> str:
    study, found = result.study, wording.findings(result)
    heading = [
        *([wording.SYNTHETIC] if study.synthetic else []),
        f"{wording.title(result)}, on {wording.scope(result)}.",
    ]
    paragraphs = [
        heading,
        list(map(str, effects.answers(result))),
        *_answers_about_groups(result),
        *(list(map(str, words.answers)) for words in parts.of_parts(result).values()),
        [*unfinished_lines(study.unfinished, study.owner), wording.attrition_sentence(result)],
        [*found[:1], *(f"- {line}" for line in found[1:])],
        [f"Warning: {warning}" for warning in result.warnings],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _answers_about_groups(result: Findings) -> list[list[str]]:
    if not result.pairs.has_pairs:
        return []
    sentences = [str(answer) for answer in overview.about_groups(result, with_undecided=False)]
    if (table := overview.headline_table(result, None)) is None:
        return [sentences]
    return [[*_lines(table.cells), overview.how_to_read(result, None)], sentences]


def _lines(cells: pd.DataFrame) -> list[str]:
    rows = [list(cells.columns), *cells.to_numpy().tolist()]
    widths = [max(len(row[at]) for row in rows) for at in range(len(rows[0]))]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]


def of_a_pool(pool: PoolData) -> str:
    table = pooling.table(pool)
    paragraphs = [[wording.SYNTHETIC] * pool.synthetic, list(map(str, pooling.answers(pool)))]
    paragraphs += [[table.caption, *_lines(table.cells)], [f"Warning: {text}" for text in pooling.warnings(pool)]]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def of_parts(result: Findings) -> str:
    paragraphs = [[wording.SYNTHETIC] * result.study.synthetic]
    for words in parts.of_parts(result).values():
        paragraphs += [list(map(str, words.answers)), [words.caption, *_lines(words.cells)]]
    paragraphs.append([f"Warning: {warning}" for warning in result.warnings])
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
