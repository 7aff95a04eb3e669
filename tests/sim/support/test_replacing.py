"""Whichever move fails, and whenever a run is killed, the files are all old or all new, and none is lost."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

import sim
from analysis.report.folders import output_folder
from sim.support.keeping import replacing_files
from sim.support.scratch import Scratch, undo_killed_runs
from sim.support.writing import replacing
from sim.web import export_files
from sim.web.export import Export, export_study
from tests.helpers import SAMPLES, refusal, ttt


def contents(folder):
    """Every file with its bytes, and every folder."""
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def files(folder):
    return {name: data for name, data in contents(folder).items() if data is not False}


def a_run(out, text):
    with output_folder(out, "test") as folder:
        for name in ("a.txt", "figures/b.txt", f"only-{text}/c.txt"):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)


def one_file(out, text):
    with replacing(out / "a.txt") as file:
        file.write(text.encode())


def files_in_two_folders(out, text):
    with replacing_files(dict.fromkeys([out / "a.txt", out / "b.txt", out / "other" / "c.txt"], "logs")) as new_files:
        for path in new_files.values():
            path.write_text(text)


every_way = pytest.mark.parametrize("write", [a_run, one_file, files_in_two_folders])


def stop_at_move(patch, number, error):
    real, moves = Path.replace, count(1)

    def replace(source, target):
        if next(moves) == number:
            raise error
        return real(source, target)

    patch.setattr(Path, "replace", replace)


def is_killed_at_move(number, action, *arguments, is_undoing=False):
    """Returns False if `action` needs fewer moves."""
    with pytest.MonkeyPatch.context() as patch:
        stop_at_move(patch, number, SystemExit())
        if not is_undoing:
            patch.setattr(Scratch, "undo", lambda scratch: None)
        patch.setattr(Scratch, "remove", lambda scratch: None)
        try:
            action(*arguments)
        except SystemExit:
            return True
    return False


@every_way
def test_a_move_that_fails_leaves_everything_as_it_was(tmp_path, write):
    write(tmp_path, "old")
    (tmp_path / "a.txt").write_text("edited")
    before = contents(tmp_path)
    for number in count(1):
        with pytest.MonkeyPatch.context() as patch:
            stop_at_move(patch, number, PermissionError(13, "Permission denied"))
            try:
                write(tmp_path, "new")
                break
            except sim.InputError as error:
                message = str(error)
        assert "close it" in message
        assert contents(tmp_path) == before
    assert number > 5
    assert [(tmp_path / name).read_text() for name in ("a.txt", "kept-files/1/a.txt")] == ["new", "edited"]


@every_way
def test_the_next_run_undoes_a_killed_one(tmp_path, write):
    write(tmp_path, "old")
    (tmp_path / "a.txt").write_text("edited")
    before = files(tmp_path)
    number = 1
    while is_killed_at_move(number, write, tmp_path, "new"):
        for folder in (tmp_path, tmp_path / "other"):
            with pytest.raises(ZeroDivisionError), replacing(folder / "unrelated.txt"):
                raise ZeroDivisionError
        assert files(tmp_path) == before
        number += 1
    assert number > 5


def test_undoing_may_be_killed_too(tmp_path):
    a_run(tmp_path, "old")
    before = files(tmp_path)
    for number in range(1, 8):
        assert is_killed_at_move(8, a_run, tmp_path, "new")
        assert is_killed_at_move(number, undo_killed_runs, tmp_path, is_undoing=True)
        undo_killed_runs(tmp_path)
        assert files(tmp_path) == before


def test_work_on_the_files_of_a_killed_run_is_kept(tmp_path):
    a_run(tmp_path, "old")
    assert is_killed_at_move(8, a_run, tmp_path, "new")
    (tmp_path / "a.txt").write_text("edited")
    a_run(tmp_path, "newer")
    assert (tmp_path / "kept-files" / "1" / "a.txt").read_text() == "edited"


def test_files_come_back_even_if_the_journal_has_no_checksums(tmp_path):
    scratch = Scratch(tmp_path / ".partial-0")
    for folder in (scratch.new, scratch.old):
        folder.mkdir(parents=True)
    (scratch.old / "notes.txt").write_text("mine")
    scratch.journal.write_text(json.dumps(["notes.txt"]))
    one_file(tmp_path, "new")
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_an_empty_scratch_folder_is_cleared_unless_its_run_may_be_starting(tmp_path):
    for name in (".partial-starting", ".partial-killed"):
        (tmp_path / name).mkdir()
    os.utime(tmp_path / ".partial-killed", (0, 0))
    one_file(tmp_path, "new")
    assert [path.name for path in tmp_path.glob(".partial-*")] == [".partial-starting"]


def test_a_recorded_log_that_a_killed_export_had_moved_away_is_not_replaced(tmp_path):
    export = (export_study(SAMPLES / "study-schema-1.db"), tmp_path / "log.csv", None, None)
    export_files.save_export(*export)
    before = files(tmp_path)
    assert is_killed_at_move(2, export_files.save_export, *export)
    assert not (tmp_path / "log.csv").exists()
    assert "may hold recorded data" in refusal(sim.save, sim.simulate("null", 1), tmp_path / "log.csv")
    assert files(tmp_path) == before


def test_several_commands_can_write_into_one_folder_at_once(tmp_path):
    def write_often(name):
        for number in range(15):
            with replacing(tmp_path / name) as file:
                file.write(str(number).encode())

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write_often, "abcd"))
    assert {path.name: path.read_text() for path in tmp_path.glob("[!.]*")} == dict.fromkeys("abcd", "14")


@pytest.mark.parametrize("is_readable", [True, False])
@pytest.mark.parametrize("name", ["log.csv", "people.csv", "money/pay.csv", "money/pay-prolific-bonus.txt"])
def test_a_file_that_is_open_in_excel_stops_the_whole_export(tmp_path, monkeypatch, name, is_readable):
    command = ["export", SAMPLES / "study-schema-1.db", "--out", tmp_path / "log.csv"]
    command += ["--people", tmp_path / "people.csv", "--payments", tmp_path / "money" / "pay.csv"]
    monkeypatch.setattr(Export, "bonuses", {"": "id,1.00\n"})
    ttt(*command)
    for path in tmp_path.rglob("[!.]*.*"):  # as an earlier export, when nobody had played
        if ".ttt-checksums" not in path.parts:
            path.write_text(path.read_text().splitlines()[0] + "\n")
    before = contents(tmp_path)

    def refusing(real):
        def method(path, *arguments, **options):
            if tmp_path / name in (path, *arguments):
                raise PermissionError(13, "The file is being used by another process", str(path))
            return real(path, *arguments, **options)

        return method

    with monkeypatch.context() as excel:
        excel.setattr(Path, "replace", refusing(Path.replace))
        if not is_readable:
            excel.setattr(Path, "open", refusing(Path.open))
        printed = ttt(*command, status=2)
    assert f"{tmp_path / name}: cannot be written" in printed
    assert "open in Excel or another program, close it" in printed
    assert "are now in" not in printed
    assert contents(tmp_path) == before
    ttt(*command)
    assert len((tmp_path / "log.csv").read_text().splitlines()) == 15
