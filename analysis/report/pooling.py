"""The files of pooled studies."""

from functools import partial
from pathlib import Path
from typing import Any

import tomli_w

from analysis.games.pooling import PoolData
from analysis.report.allowed import allowed_of_a_pool
from analysis.report.result_files import KEY_TABLE, how_it_was_made, input_files, result_tables
from analysis.report.saving import RESULTS_FORMAT, Files, Wanted, folder_for, marked, save
from analysis.report.sharing import Shared
from analysis.report.tables.data_tables import Tables
from analysis.report.words import pooling as words
from analysis.report.words.methods import methods
from analysis.report.words.phrases import with_mark
from analysis.versions import versions
from sim.support.writing import write_new_table

_REGISTERED = {"hypotheses", "alpha", "looks", "look"}


def save_pool(pool: PoolData, out: Path, wanted: Wanted) -> Path:
    inputs = []
    for result in pool.results.values():
        inputs += input_files(result)
    tables = pool_tables(pool)
    files = Files("pool", inputs, tables, {"results": _summary(pool, allowed_of_a_pool(tables))})
    if wanted.report:
        _add_report(files, pool)
    if wanted.archive:
        numbered = enumerate(pool.results.values(), 1)
        files.tables = tables | {f"study-{number}-{KEY_TABLE}": Shared(result).key for number, result in numbered}
        files.archive = partial(_write_archive, pool)
    return save(files, folder_for(files.kind, out), wanted)


def pool_tables(pool: PoolData) -> Tables:
    tables = {
        "verdicts": pool.verdicts,
        "studies": pool.studies,
        "pooled": pool.pooled,
        "heterogeneity": pool.heterogeneity,
    }
    return marked(tables, pool.synthetic)


def _summary(pool: PoolData, tables: Tables) -> dict[str, Any]:
    return {
        "format": RESULTS_FORMAT,
        "game": pool.first.study.game.name,
        "synthetic": pool.synthetic,
        "measure": pool.name,
        "each_study": {study: how_it_was_made(result, Shared(result)) for study, result in pool.results.items()},
        "versions": versions(),
        "answers": [str(answer) for answer in words.answers(pool)],
        "warnings": words.warnings(pool, shared=True),
        **tables,
    }


def _add_report(files: Files, pool: PoolData) -> None:
    from analysis.figures.chart import Chart
    from analysis.figures.reviewing import forest, forest_height
    from analysis.report.html import embedded_picture, page
    from analysis.report.paper import Paper

    warnings = words.warnings(pool, shared=True)
    of_each = [
        f"{study}. {' '.join(methods(result, explored=False).split())}" for study, result in pool.results.items()
    ]
    sections = {
        "Results": [with_mark(" ".join(map(str, words.answers(pool))), pool.synthetic)],
        "Methods of each study": of_each,
        "Notes": [f"Warning: {text}" for text in warnings],
    }
    sheets = allowed_of_a_pool(pool_tables(pool) | marked({"pooled": pool.decided}, pool.synthetic))

    def report_page(figures: Path) -> str:
        picture = embedded_picture(figures, "forest")
        return page("pool.html", pool=pool, picture=picture, of_each=of_each, warnings=warnings)

    files.charts = {"forest": Chart("", [partial(forest, pool)], 1, forest_height(pool))}
    files.paper = Paper(words.methods(pool), [words.table(pool)], sections, sheets, pool.synthetic)
    files.page = report_page


def _write_archive(pool: PoolData, archive: Path) -> None:
    """Each study's own archive, and a plan that pools them. Folders are numbered, since a name can be any text."""
    from analysis.report.archive.writing import render, write_archive

    studies = {}
    for number, (study, result) in enumerate(pool.results.items(), 1):
        own = f"study-{number}"
        options = write_archive(result, archive / own, result_tables)
        mapping = options.model_dump(exclude_defaults=True)
        studies[study] = {"log": f"{own}/data/log.csv", "mapping": mapping, "plan": f"{own}/plan.toml"}
    plan = {
        "measure": pool.name,
        **pool.registered.model_dump(include=_REGISTERED, exclude_none=True),
        "studies": studies,
    }
    (archive / "plan.toml").write_text(tomli_w.dumps(plan), "utf-8")
    for name, table in allowed_of_a_pool(pool_tables(pool)).items():
        write_new_table(table, archive / "results" / f"{name}.csv")
    for name in ("README.md", "remake.py", "refit.R"):
        (archive / name).write_text(render(f"pool/{name}", {"pool": pool, "words": words}), "utf-8")
