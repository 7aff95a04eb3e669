"""Write the folder that `ttt pool` leaves."""

import base64
from functools import partial
from pathlib import Path

import tomli_w

from analysis.games.pooling import PoolData
from analysis.report.archive.writing import render, write_archive
from analysis.report.folders import output_folder
from analysis.report.html import page
from analysis.report.paper import write_excel, write_latex, write_word
from analysis.report.saving import result_tables
from analysis.report.sharing import KEY_FILE, Shared
from analysis.report.words import pooling as words
from analysis.report.words.methods import methods
from sim.support.writing import write_new_table


def save_pool(pool: PoolData, out: Path, tables_only: bool, archive: bool) -> Path:
    inputs = [entry["file"] for result in pool.results.values() for entry in result.study.reading.audit.inputs]
    with output_folder(out, "pool", inputs) as folder:
        for name, table in pool.tables.items():
            write_new_table(table, folder / f"{name}.csv")
        if not tables_only:
            _write_report(pool, folder)
        if archive:
            _write_archive(pool, folder)
    return out


def _write_report(pool: PoolData, folder: Path) -> None:
    from analysis.figures.chart import Chart
    from analysis.figures.reviewing import forest

    Chart("", [partial(forest, pool)], 1, 1.3 + 0.25 * len(pool.results)).save(folder / "figures", "forest")
    of_each = [f"{study}. {methods(result)}" for study, result in pool.results.items()]
    texts = {
        "Results": ["[Synthetic data] " * pool.synthetic + " ".join(map(str, words.answers(pool)))],
        "Methods of each study": of_each,
        "Notes": [f"Warning: {text}" for text in words.warnings(pool, shared=True)],
    }
    (paper := folder / "paper").mkdir()
    write_latex([words.table(pool)], paper / "tables.tex")
    write_word(words.methods(pool), [words.table(pool)], texts, paper / "results.docx")
    write_excel(pool.tables, paper / "tables.xlsx")
    paragraphs = [
        text for heading, own in ({"Methods": [words.methods(pool)]} | texts).items() for text in (heading, *own)
    ]
    (paper / "results.txt").write_text("\n\n".join(paragraphs) + "\n", "utf-8")
    picture = base64.b64encode((folder / "figures" / "forest.png").read_bytes()).decode()
    facts = {"pool": pool, "picture": picture, "of_each": of_each, "warnings": words.warnings(pool, shared=True)}
    (folder / "report.html").write_text(page("pool.html", **facts), "utf-8")


def _write_archive(pool: PoolData, folder: Path) -> None:
    """Each study's own archive, and a plan that pools them. Folders are numbered, since a name can be any text."""
    archive, studies = folder / "archive", {}
    for number, (study, result) in enumerate(pool.results.items(), 1):
        own = f"study-{number}"
        options = write_archive(result, archive / own, result_tables)
        write_new_table(Shared(result).key, folder / f"{own}-{KEY_FILE}")
        mapping = options.model_dump(exclude_defaults=True)
        studies[study] = {"log": f"{own}/data/log.csv", "mapping": mapping, "plan": f"{own}/plan.toml"}
    (archive / "plan.toml").write_text(tomli_w.dumps({"measure": pool.name, "studies": studies}), "utf-8")
    for name, table in pool.tables.items():
        write_new_table(table, archive / "results" / f"{name}.csv")
    facts = {"pool": pool, "words": words}
    for name in ("README.md", "remake.py", "refit.R"):
        (archive / name).write_text(render(f"pool/{name}", facts), "utf-8")
