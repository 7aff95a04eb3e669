"""Contradictions stop the analysis, every row is accounted for, and limits hold."""

import pickle
import shutil
import zipfile

import openpyxl
import pandas as pd
import pytest

import analysis
import sim
from analysis.loading import limits
from analysis.loading.formats import delimited
from tests.helpers import SAMPLES, WORKED, design, expected_hands, refusal, ttt


def edited(tmp_path, *edits):
    lines = WORKED.read_text().split("\n")
    for line, old, new in edits:
        assert old in lines[line - 1]
        lines[line - 1] = lines[line - 1].replace(old, new)
    (path := tmp_path / "log.csv").write_text("\n".join(lines))
    return path


@pytest.fixture(params=["csv module", "arrow"])
def either_reader(request, monkeypatch):
    if request.param != "arrow":
        monkeypatch.setattr(delimited, "tidy_rows", lambda *given: None)


FAULTS = [
    ((3, ",up,", ",upp,"), "line 3: action 'upp': not a valid action. Write one of"),
    ((5, "4C 2C 3H", "2C 4C 3H"), "line 5: deal '2C 4C 3H 4H 3C 2H': the deal differs"),
    ((14, "false", "true"), "line 14: legal 'true': by the replay this action is forbidden"),
    ((28, "number", "color"), "line 28: position 'color': by the replay it is Number's turn"),
    ((35, "2H 3H", "2H 2H"), "line 35: deal '2H 2H 4H 4C 3C 2C': not a valid deal"),
    ((37, "969", "slow"), "line 37: rt_ms 'slow': not a time"),
    ((49, "3045", "30,45"), "line 49: cells 'synthetic': the row is longer than the header"),
    ((62, ",1,color", ",1,colr"), "line 62: position 'colr'"),
    ((84, ",down_color,", ",,"), "line 84: action '': the cell is empty"),
    ((90, "blue", "red"), "line 90: group 'red': participant '044' is in another group"),
]


@pytest.mark.usefixtures("either_reader")
class TestLines:
    @pytest.mark.parametrize(("edit", "words"), FAULTS)
    def test_each_fault(self, tmp_path, edit, words):
        path = edited(tmp_path, edit)
        assert f"{path}, {words}" in refusal(analysis.load, path)

    def test_all_at_once(self, tmp_path):
        path = edited(tmp_path, *(edit for edit, _ in FAULTS))
        assert analysis.check(path).problems["line"].tolist() == [edit[0] for edit, _ in FAULTS]

    def test_lines_are_those_of_an_editor(self, tmp_path):
        path = edited(
            tmp_path,
            (1, "participant", "Title\n\nparticipant"),
            (2, "synthetic", '"two\nlines"'),
            (4, "007", "\n007"),
            (9, ",up,", ",upp,"),
        )
        line = next(n for n, text in enumerate(path.read_text().split("\n"), 1) if "upp" in text)
        assert analysis.check(path).problems["line"].tolist() == [line] == [13]

    def test_a_blank_line_counts(self, tmp_path):
        audit = analysis.check(edited(tmp_path, (4, "007", "\n007"), (9, ",up,", ",upp,")))
        assert (audit.problems["line"].tolist(), audit.rows["rows"].sum()) == ([10], 104)

    def test_stray_quotes_swallow_no_rows(self, tmp_path):
        assert "line 2: a quotation mark" in refusal(
            analysis.load, edited(tmp_path, (2, "synthetic", '"synthetic'), (8, "synthetic", 'synthetic"'))
        )


def test_lines_in_json_and_workbooks(tmp_path, worked):
    worked.loc[4, "action"] = "upp"
    worked.to_excel(tmp_path / "log.xlsx", index=False, startrow=3, sheet_name="moves", engine="openpyxl")
    assert "log.xlsx, sheet moves, row 9: action 'upp'" in refusal(analysis.load, tmp_path / "log.xlsx")
    worked.to_json(tmp_path / "log.json", orient="records", indent=1)
    assert f"log.json, line {2 + 4 * 13}: action 'upp'" in refusal(analysis.load, tmp_path / "log.json")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda log: log.drop(index=10), "a gap"),
        (lambda log: log.drop(index=7).drop(columns=["position", "legal"]), "a gap"),
        (lambda log: pd.concat([log, log.iloc[[10]]]), "duplicated"),
        (lambda log: pd.concat([log, log.iloc[[6]].assign(step="2")]), "after the hand's end"),
        (lambda log: pd.concat([log, log.iloc[:2]]).drop(columns="step"), "goes on after another one began"),
        (lambda log: [log.drop(columns="step"), log.iloc[:2].drop(columns="step")], "also in an earlier file"),
        (lambda log: pd.concat([expected_hands()] * 2), "duplicated"),
        (lambda log: expected_hands().assign(passes=3), "more passes than moves"),
        (lambda log: expected_hands().assign(solved=True), "too few moves"),
        (lambda log: log.assign(hand=log["hand"].mask(log.index == 3, "1.5")), "not a whole number"),
        (lambda log: log.assign(participant=log["participant"].mask(log.index == 3)), "Give the participant"),
        (lambda log: log.assign(deal=log["deal"].mask(log["hand"] == "3")), "Give the deal"),
    ],
)
def test_contradictions(worked, change, words):
    assert words in refusal(analysis.load, change(worked))


@pytest.mark.parametrize(
    "steps",
    [
        lambda log: log["step"].astype(int) * 10,
        lambda log: log["step"].astype(int) - 1,
        lambda log: log.groupby("participant").cumcount(),
    ],
)
def test_other_ways_to_number_steps(worked, steps):
    assert analysis.check(worked.assign(step=steps)).ok


def test_a_file_cut_short(tmp_path):
    (path := tmp_path / "log.csv").write_text(WORKED.read_text().rsplit("044,blue,3", 1)[0] + "044,blue")
    assert "line 103" in refusal(analysis.load, path)


def test_a_duplicated_file(tmp_path):
    for name in "ab":
        shutil.copy(WORKED, tmp_path / f"{name}.csv")
    assert "this file is a copy" in refusal(analysis.load, tmp_path)
    assert len(analysis.load(tmp_path, skip_bad_hands=True)) == 102


def test_skipping_reports_and_changes_nothing_else(tmp_path):
    path = edited(tmp_path, FAULTS[0][0], FAULTS[2][0])
    before = path.read_bytes()
    result = analysis.compare(analysis.load(path, skip_bad_hands=True), tests=["welch"])
    pd.testing.assert_frame_equal(result.hands, expected_hands().drop(index=[0, 3]).reset_index(drop=True))
    assert result.audit.skipped_hands.to_numpy().tolist() == [["007", "red", 1], ["012", "red", 1]]
    assert "2 hands with contradictions were skipped (red 2" in " ".join(result.warnings)
    assert result.audit.rows.set_index("outcome")["rows"].to_dict() == {
        "used": 82,
        "in a hand with a contradiction": 20,
        "header": 1,
    }
    assert path.read_bytes() == before


def test_a_changed_log_does_not_keep_its_files_audit():
    log = analysis.load(WORKED)
    assert analysis.check(log).inputs[0]["file"] == str(WORKED)
    audit = analysis.check(log[log["hand"] > 1])
    assert audit.inputs == []
    assert "changed or saved after it was loaded" in audit.warnings[0]


@pytest.mark.parametrize(
    "name", ["140409_1950.xls", "counts-only.csv", "italian-excel.csv", "otree-app.csv", "psychopy/007_ttt.csv"]
)
def test_every_line_is_accounted_for(name):
    path = SAMPLES / "forms" / name
    assert analysis.check(path).rows["rows"].sum() == len(path.read_bytes().splitlines())


def test_implausible_times_are_listed(tmp_path):
    path = edited(tmp_path, (2, "1473", "-5"), (4, "1323", "3"), (5, "1434", "9000000"))
    assert [f"line {n}" in text for n, text in zip((2, 4, 5), analysis.check(path).warnings)] == [True] * 3
    assert pd.isna(analysis.hands(path)["seconds"][0])


@pytest.mark.parametrize("dropped", [[], ["position", "legal"]])
def test_number_first_is_refused_even_when_skipping(dropped):
    log = sim.simulate(design(rules={"first": "number"}))
    bare = log.drop(columns=["rule_first", *dropped])
    assert not analysis.check(bare).ok
    for options in ({}, {"skip_bad_hands": True}):
        assert 'use first="number"' in (message := refusal(analysis.load, bare, **options))
        assert "skip" not in message
    pd.testing.assert_frame_equal(analysis.hands(analysis.load(bare, first="number")), analysis.hands(log))


def test_another_study_is_named(tmp_path):
    (path := tmp_path / "dictator.csv").write_text("participant.code,player.offer,subsession.round_number\nabc,5,1\n")
    message = refusal(analysis.check, path)
    assert "read as oTree per-app export" in message
    assert "Columns missing: group, deal, action" in message
    assert "player.offer" in message


def test_a_file_with_a_misnamed_column_is_not_passed_over(tmp_path, worked):
    worked.query("group == 'red'").to_csv(tmp_path / "a.csv", index=False)
    worked.query("group == 'blue'").rename(columns={"action": "what"}).to_csv(tmp_path / "b.csv", index=False)
    assert "b.csv, line 1" in refusal(analysis.load, tmp_path)


def test_limits(tmp_path, worked, monkeypatch):
    (tmp_path / "deep.json").write_text("[" * 100_000)
    assert "nested deeper than the limit" in refusal(analysis.load, tmp_path / "deep.json")
    assert "over the limit of 10,000" in refusal(analysis.load, worked.iloc[[0] * 10_001].drop(columns="step"))
    assert "over the limit of 10,000" in refusal(analysis.load, worked.iloc[:1].assign(action="up " * 10_001))
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "sparse.xlsx")
    assert "Delete stray cells" in refusal(analysis.load, tmp_path / "sparse.xlsx")
    monkeypatch.setattr(limits, "UNPACKED_WORKBOOK_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * 2 * 10**6)
    assert "unpacks to 2,000,000 bytes" in refusal(analysis.load, tmp_path / "big.xlsx")
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    assert "over the limit of 100" in refusal(analysis.load, WORKED)


def test_an_edit_in_place_is_replayed_afresh(tmp_path):
    log = analysis.load(WORKED)
    scored = analysis.hands(log)
    scored["moves"] = 0
    log.to_parquet(tmp_path / "log.parquet")
    assert analysis.hands(log)["moves"][0] == analysis.hands(pickle.loads(pickle.dumps(log)))["moves"][0] == 2
    log.loc[1, "action"] = "pass"
    assert analysis.hands(log)["passes"][0] == 1


class TestLongLists:
    def test_one_cause_is_a_count_and_a_few_lines(self, saved, luiss, tmp_path):
        path, count = saved(luiss.replace({"action": {"up": "U"}})), (luiss["action"] == "up").sum()
        said = ttt("check", path, "--problems", tmp_path / "all.csv", status=2)
        assert f"Likewise in {count - 1:,} more rows" in said
        assert len(said.splitlines()) < 20
        assert len(pd.read_csv(tmp_path / "all.csv")) == len(analysis.check(path).problems) == count
        assert len(refusal(analysis.load, path).splitlines()) < 7

    def test_many_files_are_one_entry(self, saved, luiss, tmp_path):
        for name, rows in luiss.groupby("participant"):
            saved(rows.to_csv(index=False).replace(",synthetic\n", "\n", 1), f"{name}.csv")
        audit = analysis.check(tmp_path)
        assert "16 files (" in repr(audit)
        assert f"{len(luiss):,} used (in 16 of them)" in repr(audit)
        assert "There are 12 more warnings like this." in repr(audit)
        assert len(repr(audit).splitlines()) < 15
        assert (len(audit.files), len(audit.all_warnings)) == (16, 16)


def test_limits_on_width(tmp_path, monkeypatch):
    (path := tmp_path / "log.csv").write_text("participant,group,hand,moves" + ",x" * 50_000 + "\na,red,1,5\n")
    assert "50,004 columns, over the limit" in refusal(analysis.load, path)
    monkeypatch.setattr(limits, "CHARACTERS_IN_A_LINE", 1000)
    assert "the line is over the limit" in refusal(analysis.load, path)


class TestSkippingIsForAFewHands:
    def test_a_wrong_rule_is_named_beside_a_damaged_hand(self):
        log = sim.simulate(design(format=2, rules={"swap": True})).drop(columns=["rule_swap", "position", "legal"])
        log.loc[0, "action"] = "upp"
        assert "each other's rule for Target" in refusal(analysis.load, log, skip_bad_hands=True)

    def test_people_who_played_by_another_rule_are_not_skipped(self):
        usual, other = sim.simulate(design()), sim.simulate(design(rules={"first": "number"}))
        log = pd.concat([usual.query("group == 'red'"), other.query("group == 'blue'").drop(columns="rule_first")])
        assert "the hands of 4 of the participants" in refusal(analysis.load, log, skip_bad_hands=True)

    def test_most_hands_cannot_be_skipped(self):
        log = sim.simulate(design(participants=8)).replace({"action": {"up": "sopra"}})
        for options in ({}, {"skip_bad_hands": True}):
            assert "too many to skip" in refusal(analysis.load, log, **options)

    def test_people_who_give_up_are_no_sign_of_another_rule(self):
        assert analysis.check(sim.simulate(design(max_moves=3)).drop(columns=["position", "legal"])).ok


@pytest.mark.parametrize("solved", [{}, {"solved": [None, *[True] * 23]}])
def test_a_count_of_0_moves_is_named(clean, solved):
    log = clean.assign(moves=[0, *clean["moves"][1:]], **solved)
    assert "the count of moves is 0" in " ".join(analysis.compare(log).warnings)


def test_one_person_under_two_spellings_is_refused(clean):
    log = clean.assign(participant=["007", "7", *clean["participant"][2:].astype(str) + "x"])
    assert "under another spelling" in refusal(analysis.load, log, skip_bad_hands=True)
