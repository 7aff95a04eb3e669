"""A folder holds one whole run, and no file of recorded data is ever replaced."""

import pandas as pd
import pytest

import analysis
import sim
from analysis.report.folders import kinds_of_run_in, output_folder
from tests.helpers import SAMPLES, refusal, ttt

RECORDED = "participant,group,hand,moves\np1,red,1,4\n"


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def write_run(out, run, names=("a.csv", "b.csv", "figures/c.svg")):
    with output_folder(out, "test") as folder:
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(f"run\n{run}\n")


def test_a_run_that_is_still_writing_is_left_alone(tmp_path):
    with output_folder(tmp_path, "other") as folder:
        (folder / "other.txt").write_text("other")
        write_run(tmp_path, 1)
    assert {"other.txt", "a.csv"} <= set(contents(tmp_path))


def test_a_table_of_the_users_own_is_not_replaced_or_removed(tmp_path):
    (tmp_path / "b.csv").write_text(RECORDED)
    assert "may hold recorded data" in refusal(write_run, tmp_path, 2)
    write_run(tmp_path, 3, ["a.csv"])
    assert (tmp_path / "b.csv").read_text() == RECORDED


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
def test_only_a_wholly_synthetic_log_is_replaced(tmp_path, name):
    log, path = sim.simulate("null", 1), tmp_path / name
    assert sim.save(log, path) == sim.save(log, path) == len(log)
    sim.save(pd.concat([log, log.tail(1).assign(source="browser")]), path)
    before = path.read_bytes()
    assert "may hold recorded data" in refusal(sim.save, log, path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "command", [["simulate", "null"], ["solve", "--all"], ["export", SAMPLES / "study-schema-1.db"], ["demo"]]
)
def test_no_command_replaces_a_recorded_log(tmp_path, command):
    (path := tmp_path / "synthetic-log.csv").write_text(RECORDED)
    assert "may hold recorded data" in ttt(*command, "--out", tmp_path if command == ["demo"] else path, status=2)
    assert contents(tmp_path) == {path.name: RECORDED}


def test_an_export_replaces_only_an_earlier_export_of_its_study(tmp_path):
    lines = (SAMPLES / "study-schema-1.csv").read_text().splitlines(keepends=True)
    (path := tmp_path / "log.csv").write_text("".join(lines[:5]))
    ttt("export", SAMPLES / "study-schema-1.db", "--out", path)
    assert path.read_text() == "".join(lines)
    path.write_text("".join(lines) + "other" + lines[-1])
    assert "may hold recorded data" in ttt("export", SAMPLES / "study-schema-1.db", "--out", path, status=2)


def test_chosen_deals_replace_no_log(few_random_sets, tmp_path):
    (path := tmp_path / "log.csv").write_text(RECORDED)
    chosen = analysis.choose_deals(sim.load_design("null").with_participants(2), 2, effort=0.01)
    assert "would be lost" in refusal(chosen.save, path)


def test_whatever_is_not_ours_and_unchanged_is_kept(tmp_path, capsys):
    (tmp_path / "report.html").write_text("my own")
    write_run(tmp_path, 1, ["a.csv", "report.html", "paper/results.docx", "paper/tables.tex", "key-keep-private.csv"])
    assert f"are now in {tmp_path / 'kept-files' / '1'}: report.html" in capsys.readouterr().out
    for name in ("a.csv", "paper/results.docx"):
        (tmp_path / name).write_text("edited")
    write_run(tmp_path, 2, ["a.csv"])
    assert f"stay in {tmp_path}: paper/results.docx" in capsys.readouterr().out
    write_run(tmp_path, 3, ["a.csv", "key-keep-private.csv"])
    found = {name: text for name, text in contents(tmp_path).items() if not name.startswith(".")}
    assert found == {
        "a.csv": "run\n3\n",
        "key-keep-private.csv": "run\n3\n",
        "paper/results.docx": "edited",
        "kept-files/1/report.html": "my own",
        "kept-files/2/a.csv": "edited",
        "kept-files/3/key-keep-private.csv": "run\n1\n",
    }


def test_a_key_is_kept_when_another_takes_its_place(tmp_path):
    for run in (1, 2):
        write_run(tmp_path, run, ["a.csv", "key-keep-private.csv"])
    assert {name: text for name, text in contents(tmp_path).items() if not name.startswith(".")} == {
        "a.csv": "run\n2\n",
        "key-keep-private.csv": "run\n2\n",
        "kept-files/1/key-keep-private.csv": "run\n1\n",
    }


def test_a_key_stays_without_remark_when_the_next_run_has_none(tmp_path, capsys):
    write_run(tmp_path, 1, ["a.csv", "b.csv", "key-keep-private.csv"])
    write_run(tmp_path, 2, ["a.csv"])
    found = {name: text for name, text in contents(tmp_path).items() if not name.startswith(".")}
    assert found == {"a.csv": "run\n2\n", "key-keep-private.csv": "run\n1\n"}
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("listing", ['{"a.csv": null, "report.html": null}', '["a.csv", "report.html"]', '{"a.c'])
def test_a_listing_without_checksums_costs_no_file(tmp_path, listing):
    for name in ("a.csv", "report.html"):
        (tmp_path / name).write_text("run\nperhaps edited\n")
    (tmp_path / ".ttt-test-files").write_text(listing)
    write_run(tmp_path, 1, ["a.csv"])
    found = contents(tmp_path)
    assert found["kept-files/1/a.csv"] == found["report.html"] == "run\nperhaps edited\n"


def test_a_listing_cannot_remove_a_file_outside_its_folder(tmp_path):
    write_run(tmp_path, 1, ["a.csv"])
    (out := tmp_path / "out").mkdir()
    (out / ".ttt-test-files").write_text((tmp_path / ".ttt-test-files").read_text().replace("a.csv", "../a.csv"))
    write_run(out, 2, ["b.csv"])
    assert (tmp_path / "a.csv").exists()


def test_only_whole_runs_count_as_kinds_of_run(tmp_path):
    sim.save(sim.simulate("null", 1), tmp_path / "log.csv")
    assert kinds_of_run_in(tmp_path) == kinds_of_run_in(tmp_path / "nowhere") == []
    write_run(tmp_path, 1, ["a.csv", "key-keep-private.csv"])
    assert kinds_of_run_in(tmp_path) == ["test"]
    (tmp_path / "a.csv").unlink()
    assert kinds_of_run_in(tmp_path) == []


def test_a_single_file_is_replaced_only_if_it_is_ours_and_unchanged(tmp_path):
    path = tmp_path / "log.csv"
    for seed in (1, 2):
        assert "work of yours" not in ttt("simulate", "null", "--participants", 2, "--seed", seed, "--out", path)
    pd.read_csv(path).assign(mine=1).to_csv(path, index=False)
    assert f"{tmp_path / 'kept-files' / '1'}: log.csv" in ttt("simulate", "null", "--participants", 2, "--out", path)
    assert "mine" in pd.read_csv(tmp_path / "kept-files" / "1" / "log.csv")
