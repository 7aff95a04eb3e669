"""The Results of a paper: what was planned, whether the checks agree, and the exploratory findings that hold.

Every other number is in the tables, and `Result.apa` has a sentence for each.
"""

from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.labels import DIFFERS, PRIMARY, UNDECIDED
from analysis.games.findings import Findings
from analysis.report.words import apa, hypotheses, wording
from analysis.report.words.numbers import p_phrase
from analysis.report.words.phrases import listed, lower_first, with_mark
from analysis.stats.registry import get_test


def results_section(result: Findings) -> dict[str, list[str]]:
    """Paragraphs by their heading."""
    planned = [str(answer) for answer in hypotheses.about_the_look(result, for_a_paper=True)]
    planned += apa.planned_sentences(result)
    planned += filter(None, [about_the_checks(result)])
    explored = [str(answer) for answer in wording.further_answers(result)]
    explored += filter(None, [_exploratory(result)])
    sections = {"Results": planned, "Exploratory results": explored}
    synthetic = result.study.synthetic
    return {heading: [with_mark(text, synthetic) for text in texts] for heading, texts in sections.items() if texts}


def _exploratory(result: Findings) -> str:
    found = wording.findings(result)
    if found:
        return " ".join([found[0].removesuffix(":") + ".", *found[1:]]).replace("These hold", "The following hold", 1)
    count = wording.exploratory_count(result)
    if count < 2 or result.describes_one_group or wording.further_answers(result):
        return ""
    return f"None of the {count} exploratory comparisons of the groups held after Holm’s adjustment for all of them."


def about_the_checks(result: Findings) -> str:
    """Whether the other tests of the primary measures lead to the same verdicts."""
    of_pairs = result.pair_verdicts
    primary = of_pairs[(of_pairs["question"] == PRIMARY) & of_pairs["verdict"].isin([DIFFERS, UNDECIDED])]
    verdicts = {(row.measure, row.group_a, row.group_b): row for row in primary.itertuples() if pd.notna(row.p)}
    names, exceptions = [], []
    for row in result.tests.dropna(subset="p").itertuples():
        verdict = verdicts.get((row.measure, row.group_a, row.group_b))
        test = get_test(row.test)
        if verdict is None or row.test == verdict.test or test.role == "equivalence":
            continue
        title = test.said(result.pairs.layout.paired).title
        names.append(title)
        p = row.p_holm if verdict.adjusted else row.p
        if not _agrees(row, p, verdict):
            pair = f" between {row.group_a} and {row.group_b}" if len(result.study.groups) > 2 else ""
            figure = p_phrase(p, "Holm-adjusted p" if verdict.adjusted else "p", verdict.level)
            if verdict.verdict == DIFFERS and _direction(row, verdict) < 0:
                figure = f"in the opposite direction, {figure}"
            exceptions.append(f"the {title} of {lower_first(result.measure(row.measure).label)}{pair} ({figure})")
    if not names:
        return ""
    lead = f"The checks ({', '.join(dict.fromkeys(names))}) led to the same verdicts"
    return f"{lead}, except for {listed(exceptions)}." if exceptions else f"{lead}."


def _agrees(row: Any, p: float, verdict: Any) -> bool:
    if verdict.verdict != DIFFERS:
        return bool(p >= verdict.level)
    return bool(p < verdict.level and _direction(row, verdict) > 0)


def _direction(row: Any, verdict: Any) -> float:
    """1 if a check points the same way as a verdict of `differs`, and -1 if it points the other way."""
    kind = get_test(row.test).estimate
    size = {"ratio": row.estimate - 1, "shift": row.effect_size}.get(kind, row.estimate)
    return np.sign(size) * (1 if verdict.higher == row.group_a else -1)
