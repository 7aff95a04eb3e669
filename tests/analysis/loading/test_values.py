"""Labels, numbers, times and missing values."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt
from odf import opendocument, table, text

import analysis
import sim
from analysis.comparing.study.adjusting import covariates_of
from tests.helpers import (
    FAULTS,
    assert_clean,
    assert_worked,
    counts_log,
    design,
    refusal,
    ttt,
)


def income(log, **options):
    """The covariate as the comparison used it, and the warnings."""
    result = analysis.compare(analysis.load(log, **options), ["moves"], ["welch"], covariates=["income"])
    return covariates_of(result.study)["income"].tolist(), " ".join(result.warnings)


class TestLabels:
    def test_one_participant_spelled_two_ways(self):
        assert "'1' and '1.0', and each such pair was read as one" in assert_clean(
            FAULTS / "ids-as-decimals", ["group", "hand"]
        )
        assert analysis.load(FAULTS / "ids-as-decimals")["participant"].nunique() == 12

    def test_one_group_spelled_two_ways(self, saved, clean):
        numbered = clean.assign(group=clean["group"].map({"red": 1, "blue": 2}))
        files = [saved(numbered[::2], "a.csv"), saved(numbered[1::2].astype({"group": float}), "b.csv")]
        assert set(analysis.load(files)["group"]) == {"1", "2"}
        assert set(analysis.load(files[1], mapping={"groups": {1: "red", 2: "blue"}})["group"]) == {"red", "blue"}

    def test_labels_that_only_look_alike_stay_apart(self, clean):
        labels = ["007", "7", "1.1", "1.10", "2.0", "20"]
        assert analysis.load(clean[:12].assign(participant=np.repeat(labels, 2)))["participant"][::2].tolist() == labels

    def test_labels_that_may_be_one_person_are_named_together(self, clean):
        log = clean[:12].assign(participant=np.repeat(["007", "Ada", "70", "7", "ada", "Bo"], 2))
        alike = [warning for warning in analysis.check(log).warnings if "different participants" in warning]
        assert [warning.split("(")[1].split(")")[0] for warning in alike] == ["'007' and '7'", "'Ada' and 'ada'"]

    @pytest.mark.parametrize("word", ["NA", "#N/A", "None", "nan", "NULL", " ", ""])
    @pytest.mark.parametrize("ending", ["csv", "json", "xlsx"])
    def test_a_missing_group_is_no_group(self, tmp_path, clean, word, ending):
        log = clean.assign(group=clean["group"].mask(clean["participant"].isin(["p03", "p09"]), word))
        path = tmp_path / f"log.{ending}"
        {"csv": log.to_csv, "json": log.to_json, "xlsx": log.to_excel}[ending](path)
        message = refusal(analysis.load, path)
        assert "participant 'p03' has no group" in message
        assert "participant 'p09' has no group" in message
        assert analysis.load(path, skip_bad_hands=True).groupby("group")["participant"].nunique().to_dict() == {
            "red": 5,
            "blue": 5,
        }

    def test_the_ways_on_from_a_missing_group(self):
        log = analysis.load(FAULTS / "group-na.csv", missing=["NA"])
        assert "are not counted: p03, p09" in " ".join(analysis.check(log).warnings)
        assert (
            analysis.load(FAULTS / "group-na.csv", mapping={"groups": {"NA": "North America"}})["group"].nunique() == 3
        )

    def test_a_treatment_may_be_called_none(self, clean):
        assert "read as the label of a group" in analysis.check(clean.replace({"blue": "None"})).warnings[0]
        assert analysis.load(clean.assign(group=np.repeat(["none", "time", "moves"], 8)))["group"].nunique() == 3
        designed = sim.simulate(design(groups={"red": {}, "blue": {}, "None": {}}))
        pd.testing.assert_frame_equal(analysis.load(designed), designed)

    def test_people_in_both_conditions_are_never_told_to_be_split(self, clean):
        both = clean.assign(participant=clean["participant"][:12].tolist() * 2)
        message = refusal(analysis.load, both)
        assert 'for a paired test; where hand numbers restart in each condition, use columns={"hand":' in message
        assert '"participant":' not in message
        assert "conditions within people" in " ".join(analysis.check(both, columns={"hand": "group+hand"}).warnings)
        split = analysis.check(both, columns={"participant": "group+participant"})
        assert "they ignore the pairing" in split.warnings[0]


class TestNumbers:
    def test_thousands_in_a_covariate(self):
        values, warnings = income(FAULTS / "thousands.csv")
        assert values == pd.read_csv(FAULTS / "thousands.csv", thousands=",")["income"][::2].tolist()
        assert "the comma was read as marking thousands" in warnings

    @pytest.mark.parametrize(
        ("cells", "separator", "expected"),
        [
            (["1,400", "2,500.5", "3"], ",", [1400, 2500.5, 3]),
            (["1.400", "1.250.000", "3"], ";", [1400, 1_250_000, 3]),
            (["1,400", "0,5", "900"], ";", [1.4, 0.5, 900]),
            (["1.400", "2.5", "900"], ",", [1.4, 2.5, 900]),
            (["1.400", "2.125", "3"], ",", [1.4, 2.125, 3]),
            (["1.400", "2,5", "900"], ";", [1400, 2.5, 900]),
            (["1.400", "2.100", "900"], ",", None),
            (["1.400", "2.100", "3.000"], ";", None),
            (["1,400", "2,100", "3,000"], ",", None),
        ],
    )
    @pytest.mark.parametrize("hands", [2, 20])
    def test_the_whole_column_decides(self, saved, cells, separator, expected, hands):
        rows = [(person, "ab"[person % 2], hand, 5, cells[person % 3]) for person in range(6) for hand in range(hands)]
        log = pd.DataFrame(rows, columns=["participant", "group", "hand", "moves", "income"])
        path = saved(log.to_csv(index=False, sep=separator))
        if expected:
            assert income(path)[0][:3] == expected
            return
        assert "could set off decimals or thousands" in refusal(income, path)
        mark = cells[0][1]
        assert income(path, mapping={"decimal": mark})[0][0] == 1.4
        assert income(path, mapping={"decimal": ".,".replace(mark, "")})[0][0] == 1400

    @pytest.mark.parametrize(
        "write",
        [
            lambda ms: f"{ms} ms",
            lambda ms: f"{ms:,} ms",
            lambda ms: f"{ms / 1000}s",
            lambda ms: f"{ms} ms" if ms < 1000 else f"{ms / 1000} sec".replace(".", ","),
            lambda ms: f"0:{ms / 1000:06.3f}",
            lambda ms: f"00:00:{ms / 1000:06.3f}",
        ],
    )
    def test_times_with_their_unit(self, saved, worked, write):
        assert_worked(saved(worked.assign(rt=worked.pop("rt_ms").astype(int).map(write))), ["seconds"])

    def test_minutes_and_durations(self, clean):
        assert set(analysis.hands(clean.assign(rt="1:05"))["seconds"]) == {65}
        assert set(analysis.hands(clean.assign(rt=pd.Timedelta(seconds=65.5)))["seconds"]) == {65.5}
        assert set(analysis.hands(clean.assign(rt=datetime.time(0, 1, 5)))["seconds"]) == {65}

    def test_a_count_of_zero_is_an_unfinished_hand(self, clean):
        clean.loc[0, "moves"] = 0
        result = analysis.compare(clean, ["moves"], ["welch"])
        assert (result.participants["moves"][0], result.unfinished["unfinished"][0]) == (6, 1)
        assert "the count of moves is 0" in " ".join(result.warnings)
        assert "too few moves" in refusal(analysis.load, clean.assign(solved=True))


class TestMissingCodes:
    def test_a_code_is_refused_until_it_is_declared(self):
        for options in ({}, {"skip_bad_hands": True}):
            message = refusal(analysis.load, FAULTS / "missing-codes.csv", **options)
            assert "moves '999'" in message
            assert "use missing=[999]. If it is a real value, use real=[999]" in message
        log = analysis.load(FAULTS / "missing-codes.csv", real=[999])
        assert analysis.compare(log[1:]).hands["moves"].max() == 999

    @pytest.mark.parametrize("code", [999, -99, "999.0", "refused"])
    def test_a_declared_code_is_left_out(self, saved, clean, code):
        log = clean.assign(passes=1, moves=clean["moves"].astype(object).mask(clean.index == 3, code))
        loaded = analysis.load(saved(log), missing=[999, -99, "refused"])
        assert loaded["moves"].tolist() == clean["moves"].drop(3).tolist()

    def test_on_the_command_line(self, tmp_path):
        ttt(
            "analyze",
            FAULTS / "missing-codes.csv",
            "--missing",
            "-99",
            "--missing",
            999,
            "--out",
            tmp_path,
            "--tables-only",
        )
        assert pd.read_csv(tmp_path / "hands.csv")["moves"].agg(["size", "max"]).tolist() == [22, 9]

    def test_a_negative_code_is_refused_with_its_mend(self, clean):
        assert "missing=[-99]" in refusal(analysis.load, clean.replace({"moves": {8: -99}}))

    @pytest.mark.parametrize("code", [999, -99])
    def test_in_a_covariate(self, saved, clean, code):
        log = clean.assign(income=np.repeat([code, *range(20, 31)], 2))
        for source in (log, saved(log)):
            assert f"has the value {code}, far from all others" in refusal(income, source)
            assert np.isnan(income(source, missing=[code])[0][0])

    def test_an_ordinary_999_is_not_flagged(self, worked):
        assert analysis.check(worked.assign(rt_ms=worked["rt_ms"].mask(worked.index == 3, "999"))).warnings == []


def write_xls(rows, path, hidden=(), error=None):
    sheet = (book := xlwt.Workbook()).add_sheet("log", cell_overwrite_ok=True)
    for number, row in enumerate(rows):
        sheet.row(number).hidden = number in hidden
        for column, value in enumerate(row):
            if (number, column) == error:
                sheet.row(number).set_cell_error(column, "#REF!")
            else:
                sheet.write(number, column, value)
    book.save(path)


def write_xlsx(rows, path, hidden=(), error=None):
    sheet = (book := openpyxl.Workbook()).active
    for number, row in enumerate(rows):
        sheet.append(["#REF!" if (number, column) == error else value for column, value in enumerate(row)])
        sheet.row_dimensions[number + 1].hidden = number in hidden
    book.save(path)


def write_ods(rows, path, hidden=(), error=None):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="log")
    for number, row in enumerate(rows):
        sheet.addElement(line := table.TableRow(visibility="filter" if number in hidden else "visible"))
        for column, value in enumerate(row):
            line.addElement(cell := table.TableCell(valuetype="string"))
            if (number, column) == error:  # LibreOffice's attribute, under odfpy's prefix
                cell.setAttribute("stringvalue", "")
                cell.setAttrNS(
                    "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0", "value-type", "error"
                )
            cell.addElement(text.P(text="#REF!" if (number, column) == error else str(value)))
    book.spreadsheet.addElement(sheet)
    book.save(str(path))


@pytest.mark.parametrize("write", [write_xlsx, write_xls, write_ods])
class TestWorkbooks:
    @pytest.fixture
    def rows(self, clean):
        return [list(clean.columns), *clean.to_numpy().tolist()]

    def test_hidden_rows_are_read_with_a_warning(self, tmp_path, rows, write):
        write(rows, tmp_path / "log", hidden=[1, 2])
        assert "2 rows are hidden or filtered out (rows 2, 3)" in assert_clean(tmp_path / "log")

    @pytest.mark.parametrize(("row", "column"), [(3, 3), (24, 3), (3, 0), (3, 2)])
    def test_an_error_is_named(self, tmp_path, rows, write, row, column):
        write(rows, tmp_path / "log", error=(row, column))
        problems = analysis.check(tmp_path / "log").problems
        assert problems[["line", "column", "value", "cause"]].to_numpy().tolist() == [
            [row + 1, rows[0][column], "#REF!", "error_cell"]
        ]


def test_the_sample_workbooks():
    assert "rows are hidden" in assert_clean(FAULTS / "hidden-rows.xlsx")
    assert "moves '#REF!'" in refusal(analysis.load, FAULTS / "error-cell.xlsx")


def test_a_failed_lookup_or_an_uncalculated_formula_is_no_unplayed_hand(tmp_path, saved, clean):
    assert "moves '#N/A'" in refusal(analysis.load, saved(clean.replace({"moves": {8: "#N/A"}})))
    write_xlsx([list(clean.columns), *clean.replace({"moves": {8: "=4+4"}}).to_numpy().tolist()], tmp_path / "log.xlsx")
    assert "never calculated" in refusal(analysis.load, tmp_path / "log.xlsx")


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_spss_and_stata_with_labels_and_declared_missing_values(tmp_path, clean, ending):
    wide = (
        clean.pivot(index=["participant", "group"], columns="hand", values="moves").add_prefix("moves_").reset_index()
    )
    wide = wide.assign(group=wide["group"].map({"red": 1, "blue": 2}), liking=[1, 3, 5] * 4, passes_3=0)
    labels = {"group": {1: "red", 2: "blue"}, "liking": {1: "low", 5: "high"}}
    path = tmp_path / f"log.{ending}"
    if ending == "sav":
        labels["moves_3"] = {999: "not played"}
        pyreadstat.write_sav(
            wide.assign(moves_3=999), str(path), variable_value_labels=labels, missing_ranges={"moves_3": [999]}
        )
    else:
        wide["moves_3"] = pd.Series(["a"] * 12, dtype=object)
        pyreadstat.write_dta(wide, str(path), variable_value_labels=labels, missing_user_values={"moves_3": ["a"]})
    assert_clean(path)
    assert set(analysis.load(path)["liking"]) == {1, 3, 5}


@pytest.mark.parametrize("people", [4, 200])
@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["0.25", "1e-05", "-2.5E+03", "NA"], [0.25, 0.00001, -2500, float("nan")]),
        (["99999", "1e+05"], [99_999.0, 100_000.0]),  # as R writes them
        (["1", "NA"], [1, float("nan")]),
        (["1234", "12e3"], ["1234", "12e3"]),
    ],
)
def test_other_columns_keep_numbers_with_exponents_as_numbers(tmp_path, people, written, read):
    times = people // len(written)
    counts_log(red=[5] * (people // 2), blue=[6] * (people // 2)).assign(extra=written * times).to_csv(
        path := tmp_path / "log.csv", index=False
    )
    assert analysis.load(path)["extra"].tolist() == pytest.approx(read * times, nan_ok=True)


@pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
@pytest.mark.parametrize("kind", ["file", "two files", "DataFrame"])
def test_a_log_with_hundreds_of_other_columns_takes_a_new_one_without_a_warning(tmp_path, kind):
    log = sim.simulate("luiss", 1)
    answers = pd.DataFrame({f"q{at}": log.index + (at / 4 if at % 2 else at) for at in range(300)})
    source = pd.concat([log, answers], axis=1)
    if kind != "DataFrame":
        parts = [source] if kind == "file" else [rows for _, rows in source.groupby("group", sort=False)]
        source = [tmp_path / f"{at}.csv" for at in range(len(parts))]
        for rows, path in zip(parts, source):
            rows.to_csv(path, index=False)
    for frame in (analysis.load(source), analysis.actions(source)):
        frame["mine"] = 1
        pd.testing.assert_frame_equal(frame[answers.columns], answers)
