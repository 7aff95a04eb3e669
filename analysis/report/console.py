"""What a result prints: a small table of the answers, and then what needs the user's attention."""

import io

import pandas as pd
import rich.console
import rich.table

from analysis.comparing.methods.groups.questions import QuestionData
from analysis.games.findings import Findings
from analysis.games.pooling import PoolData
from analysis.report.tables import overview
from analysis.report.words import effects, hypotheses, parts, pooling, questions, wording
from analysis.report.words.audit import unfinished_lines
from analysis.report.words.what_was_compared import compared_scope

Paragraph = list[str]  # its lines


def summary(result: Findings) -> str:
    study = result.study
    on_hands = "" if result.hypotheses else f", on {compared_scope(result)}"  # each hypothesis names its own
    heading = [f"{wording.title(result)}{on_hands}."]
    if study.synthetic:
        heading.insert(0, wording.SYNTHETIC)
    paragraphs = [heading, [str(answer) for answer in hypotheses.about_the_look(result)]]
    paragraphs += _about_hypotheses(result) if result.hypotheses else _about_the_primary_claims(result)
    paragraphs.append([*unfinished_lines(study.unfinished, study.owner), wording.attrition_sentence(result)])
    if found := wording.findings(result):
        paragraphs.append([found[0], *(f"- {line}" for line in found[1:])])
    return _with_warnings(paragraphs, result.warnings)


def _about_hypotheses(result: Findings) -> list[Paragraph]:
    paragraphs = [[str(answer)] for answer in hypotheses.answers(result)]
    further = [f"- {answer}" for answer in wording.further_answers(result)]
    return [*paragraphs, [wording.FURTHER, *further]] if further else paragraphs


def _about_the_primary_claims(result: Findings) -> list[Paragraph]:
    paragraphs = [[str(answer) for answer in effects.answers(result)], *_about_groups(result)]
    for words in parts.of_parts(result).values():
        paragraphs.append([str(answer) for answer in words.answers])
        if result.study.plan.only:
            paragraphs.append([words.caption, text_table(words.cells)])
    return paragraphs


def _about_groups(result: Findings) -> list[Paragraph]:
    if not result.pair_claims:
        return []
    sentences = [str(answer) for answer in overview.about_groups(result, with_undecided=False)]
    table = overview.headline_table(result, None)
    if table is None:
        return [sentences]
    below = [overview.how_to_read(result, None), overview.meaning_of_undecided(result), table.note]
    return [[text_table(table.cells), *filter(None, below)], sentences]


def of_a_question(question: QuestionData) -> str:
    table = questions.table(question)
    paragraphs = [[question.title, questions.lead(question)], [text_table(table.cells), table.note] if table else []]
    return _with_warnings([*paragraphs, [question.explanation]], [])


def of_a_pool(pool: PoolData) -> str:
    table = pooling.table(pool)
    paragraphs = [[str(answer) for answer in pooling.answers(pool)], [table.caption, text_table(table.cells)]]
    if pool.synthetic:
        paragraphs.insert(0, [wording.SYNTHETIC])
    return _with_warnings(paragraphs, pooling.warnings(pool))


def _with_warnings(paragraphs: list[Paragraph], warnings: list[str]) -> str:
    paragraphs = [*paragraphs, [f"Warning: {warning}" for warning in warnings]]
    return "\n\n".join("\n".join(filter(None, lines)) for lines in paragraphs if any(lines))


def text_table(cells: pd.DataFrame) -> str:
    """Cells of text in aligned columns. No line is wrapped, and nothing in a user's label is read as markup."""
    table = rich.table.Table(*cells.columns, box=None, pad_edge=False)
    for row in cells.itertuples(index=False):
        table.add_row(*row)
    text = io.StringIO()
    console = rich.console.Console(
        file=text, width=100_000, color_system=None, force_jupyter=False, markup=False, emoji=False
    )
    console.print(table)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
