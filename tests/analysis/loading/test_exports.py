"""What labs really export. The samples hold the people of clean.csv; each test also tries others of the kind."""

import gzip
import io
import shutil
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import analysis
from tests.helpers import CLEAN, SAMPLES, WORKED, assert_clean, assert_worked, refusal, ttt

EXPORTS = SAMPLES / "exports"


def times(source, **options):
    return analysis.load(source, **options)["rt_ms"].tolist()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("same-label.sav", ["codes 1 and 3", "'red'", "--mapping"]),
        ("formula-zero.xlsx", ["G2 =E2+F2", "never calculated", "Excel"]),
        ("clock-from-start.csv", ["cumulative", "--times-from deal", "--times-from action"]),
        ("wide-last-by-word.csv", ["'moves_final'", "moves_3"]),
        ("cards-1-1.txt", ["E-Prime", "E-DataAid"]),
        ("psychopy-lists", ["--column action=play.keys"]),
    ],
)
def test_a_refusal_is_short_and_cannot_be_skipped(tmp_path, name, words):
    printed = ttt("analyze", EXPORTS / name, "--out", tmp_path / "out", "--skip-bad-hands", status=2)
    assert all(word in printed for word in words)
    assert len(printed.strip().splitlines()) <= 5


def test_many_causes_take_five_lines(worked):
    for at, (column, value) in enumerate({"action": "x", "deal": "y", "hand": "z", "legal": "?", "rt_ms": "t"}.items()):
        worked.loc[8 * at : 8 * at + 6, column] = value
    assert len(refusal(analysis.load, worked).splitlines()) == 5


class TestValueLabels:
    @pytest.fixture(params=["sav", "dta"])
    def labelled(self, request, tmp_path):
        def save(frame, **labels):
            write = getattr(pyreadstat, f"write_{request.param}")
            write(frame, path := tmp_path / f"log.{request.param}", variable_value_labels=labels)
            return path

        return save

    def test_a_mapping_says_whether_two_codes_are_one_group(self):
        path = EXPORTS / "same-label.sav"
        assert set(analysis.load(path, mapping={"groups": {1: "red", 3: "red"}})["group"]) == {"red", "blue"}
        assert set(analysis.load(path, mapping={"groups": {3: "green"}})["group"]) == {"red", "blue", "green"}

    def test_another_column_is_refused_only_when_it_is_used(self, labelled, clean):
        path = labelled(clean.assign(pay=np.repeat([1, 2, 3] * 4, 2)), pay={1: "time", 2: "moves", 3: "Time"})
        assert_clean(path)
        assert "codes 1 and 3" in refusal(analysis.compare, analysis.load(path), by="pay")

    def test_no_answer_is_no_number_until_declared(self):
        path, covariates = EXPORTS / "labelled-no-answer.dta", ["numeric(experience)"]
        for log in (analysis.load(path), analysis.load(path).query("participant != 'p12'")):
            assert "'No answer'" in refusal(analysis.compare, log, covariates=covariates)
        assert analysis.load(path, missing=[-2])["experience"].min() == 1
        assert analysis.load(path, real=[-2])["experience"].min() == -2

    @pytest.mark.parametrize(
        ("labels", "is_a_number"),
        [({1: "not at all", 7: "very"}, True), ({1: "not at all", 7: "Don't know"}, False), ({7: "Boh"}, False)],
    )
    def test_the_ends_of_a_scale_are_numbers(self, labelled, clean, labels, is_a_number):
        path = labelled(clean.assign(skill=np.repeat([1, 2, 3, 5, 6, 7] * 2, 2)), skill=labels)
        assert pd.api.types.is_numeric_dtype(analysis.load(path)["skill"]) == is_a_number

    def test_a_labelled_count(self, labelled, clean):
        path = labelled(clean.assign(moves=clean["moves"].mask(clean.index == 3, 20)), moves={20: "Gave up"})
        assert "'Gave up'" in refusal(analysis.load, path, skip_bad_hands=True)
        assert (len(analysis.load(path, missing=[20])), len(analysis.load(path, real=[20]))) == (23, 24)


def test_formulas_whose_true_result_is_zero_are_read(tmp_path):
    with zipfile.ZipFile(EXPORTS / "formula-zero.xlsx") as old, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():  # as a spreadsheet saves it
            new.writestr(name, old.read(name).replace(b' fullCalcOnLoad="1"', b""))
    assert analysis.load(tmp_path / "a.xlsx")["violations"].sum() == 0


class TestClocks:
    @pytest.fixture
    def log(self):
        return pd.read_csv(WORKED, dtype={"participant": str})

    def test_psychopy_times_a_list_from_its_start(self):
        log = analysis.load(EXPORTS / "psychopy-lists", columns={"action": "play.keys"})
        assert set(log["rt_ms"]) == {1250}
        assert analysis.hands(log)["seconds"].mean() == 6.25

    @pytest.mark.parametrize("seed", range(3))
    @pytest.mark.parametrize("unit", [1, 1000])
    def test_a_clock_from_the_deal_in_any_unit_and_order(self, seed, unit):
        log, random = pd.read_csv(WORKED, dtype={"participant": str}), np.random.default_rng(seed)
        log["rt_ms"] = random.integers(300, 5000, len(log))
        clock = log.assign(rt=log.groupby(["participant", "hand"])["rt_ms"].cumsum() / unit).drop(columns="rt_ms")
        clock = clock.sample(frac=1, random_state=random)
        assert 'times_from="deal"' in refusal(analysis.load, clock)
        found = analysis.load(clock, times_from="deal").sort_values(["participant", "hand", "step"])
        assert found["rt_ms"].tolist() == times(log)

    def test_a_clock_that_never_restarts(self, log):
        clock = log.assign(rt_ms=log.groupby("participant")["rt_ms"].cumsum() + 1_700_000_000_000)
        for declared in (None, "deal"):
            assert 'times_from="start"' in refusal(analysis.load, clock, times_from=declared)
        expected = log["rt_ms"].mask(~log["participant"].duplicated())
        np.testing.assert_array_equal(times(clock, times_from="start"), expected)

    def test_the_users_word_is_kept_and_checked(self, log):
        rising = analysis.load(EXPORTS / "clock-from-start.csv", times_from="action")
        assert analysis.hands(rising.query("participant == 'p01'"))["seconds"].iloc[0] == 13.11
        assert "earlier than the one before" in refusal(analysis.load, log, times_from="deal")


class TestWideFiles:
    @pytest.mark.parametrize(
        "pattern",
        ["moves_{p}_{h}", "moves_{h}_{p}", "{p}_moves_{h}", "{p}{h}.moves", "Moves{P}{h}", "{p}_hand{h}_moves"],
    )
    def test_a_word_and_a_number(self, pattern):
        wide = pd.read_csv(EXPORTS / "wide-two-indices.csv")
        names = {f"moves_{p}_{h}": pattern.format(p=p, P=p.title(), h=h) for p in ("test", "training") for h in (1, 2)}
        log = analysis.load(wide[["participant", "group", *names]].rename(columns=names))
        assert log.query("phase == 'training'")["moves"].tolist() == [14, 12] * 12
        assert_clean(log.query("phase == 'test'").assign(hand=lambda test: test["hand"] - 2))

    @pytest.mark.parametrize(
        "pattern", ["moves_{p}_{h}", "moves_{h}_{p}", "trial{h}_block{p}_moves", "b{p}_t{h}_moves"]
    )
    def test_two_numbers(self, pattern):
        moves = {pattern.format(p=p, h=h): [10 * p + h] for p in (1, 2) for h in (1, 2, 3)}
        log = analysis.load(pd.DataFrame({"participant": ["a"], "group": "red"} | moves))
        assert log["moves"].tolist() == [11, 12, 13, 21, 22, 23]
        assert "".join(log["phase"]) == "111222"

    @pytest.mark.parametrize("stray", ["moves_last", "final_moves", "moves_2b", "moves_practice_1", "movesExtra"])
    def test_no_column_of_the_series_is_dropped(self, stray):
        wide = pd.read_csv(EXPORTS / "wide-last-by-word.csv")
        assert f"'{stray}'" in refusal(analysis.load, wide.rename(columns={"moves_final": stray}))

    @pytest.mark.parametrize("summary", ["moves_total", "mean_moves", "optimal_moves_1"])
    def test_a_summary_is_no_hand(self, summary):
        assert_clean(pd.read_csv(EXPORTS / "wide-last-by-word.csv").rename(columns={"moves_final": summary}))

    def test_one_row_each_is_one_hand(self, clean):
        first = clean.query("hand == 1")
        for source in (EXPORTS / "one-row-each.csv", first.drop(columns="hand")):
            assert analysis.load(source)[list(first)].to_numpy().tolist() == first.to_numpy().tolist()
        assert "Columns missing: hand" in refusal(analysis.load, clean.drop(columns="hand"))


class TestPrograms:
    def test_opensesame_gives_a_timeout_to_the_next_action(self):
        assert times(EXPORTS / "opensesame")[:5] == [1210.5, 6210.5, 1210.5, 1210.5, 1210.5]

    def test_opensesame_with_an_items_own_response(self):
        log = pd.read_csv(EXPORTS / "opensesame" / "subject-1.csv", keep_default_na=False)
        log = log.assign(response_board=log["response"], response_time_board=700, response="space")
        assert times(log, columns={"action": "response_board"})[:3] == [700, 1400, 700]

    @pytest.mark.parametrize(("name", "time"), [("labjs.csv", 1400), ("gorilla.csv", 1300)])
    def test_other_screens_are_no_play(self, name, time):
        hands = analysis.hands(log := analysis.load(EXPORTS / name))
        assert set(log["rt_ms"]) == {time}
        assert hands["solved"].all()
        assert hands.groupby("group")["moves"].sum().to_dict() == {"red": 68, "blue": 52}

    @pytest.mark.parametrize("name", ["labjs.csv", "gorilla.csv"])
    def test_an_unknown_response_on_the_board_is_an_error(self, saved, name):
        assert "'dwn'" in refusal(analysis.load, saved((EXPORTS / name).read_text().replace("down_number", "dwn", 1)))

    def test_a_programs_milliseconds_with_a_mark_for_thousands(self, saved):
        assert set(times(saved((EXPORTS / "gorilla.csv").read_text().replace(",1300,", ',"1,300",')))) == {1300}

    def test_a_timeout_in_labjs(self, saved):
        lines = (EXPORTS / "labjs.csv").read_text().splitlines()
        lines.insert(3, lines[2].replace("down_color,response,1400", ",timeout,3000"))
        lines.insert(3, lines[3].replace("Board", "Feedback"))
        assert times(saved("\n".join(lines)))[:3] == [1400, 4400, 1400]

    def test_gorillas_second_builder_times_from_the_screens_start(self):
        events = pd.read_csv(
            io.StringIO(
                "Trial Number,Screen,Screen Counter,Response Type,Response,Reaction Time\n"
                "BEGIN TASK,,,,BEGIN,\n1,rules,1,continue,,9000\n1,board,2,action,down_color,1000\n"
                "1,board,2,info,AUDIO STARTED,1200\n1,board,2,action,down_number,2500\n1,board,2,timedOut,,4000\n"
                "1,board,3,action,pass,600\n1,board,3,response,target,1500\nEND TASK,,,,END,20000\n"
            )
        )
        about = {"Participant Private ID": 7, "randomiser-ab12": "red", "Spreadsheet: deal": "4C 2C 3H 4H 3C 2H"}
        assert times(events.assign(**about)) == [1000, 1500, 2100, 900]

    @pytest.mark.parametrize(("name", "words"), [("a.rds", "readRDS"), ("a.RData", "load("), ("a.edat3", "E-DataAid")])
    def test_formats_that_we_name_and_do_not_read(self, tmp_path, name, words):
        (tmp_path / name).write_bytes(gzip.compress(b"X\n\0\0\0\3"))
        assert words in refusal(analysis.load, tmp_path / name)
        assert words in refusal(analysis.load, tmp_path)
        assert words in refusal(analysis.load, CLEAN, people=tmp_path / name)


class TestOtherTables:
    def test_a_survey(self):
        warnings = assert_clean(EXPORTS / "folder-with-survey")
        assert "survey.csv holds no moves, and was not read" in warnings
        assert "people=" in warnings

    @pytest.mark.parametrize(
        "other",
        [
            {"condition": "healthy", "payment": 5},
            {"round": 1, "earnings": 0.5},
            {"response_1": "yes", "response_2": "no", "response_last": "no"},
            {"moves_total": 13, "moves": 13},
        ],
    )
    def test_in_a_workbook(self, tmp_path, clean, other):
        with pd.ExcelWriter(tmp_path / "study.xlsx") as book:
            clean[["participant"]].drop_duplicates().assign(**other).to_excel(book, sheet_name="more", index=False)
            clean.to_excel(book, sheet_name="play", index=False)
        assert "sheet more holds no moves" in assert_clean(tmp_path / "study.xlsx")

    def test_a_raw_log_beside_its_export(self, tmp_path):
        for path in (CLEAN, EXPORTS / "cards-1-1.txt"):
            shutil.copy(path, tmp_path)
        assert "cards-1-1.txt" in assert_clean(tmp_path)

    def test_other_peoples_play_is_never_set_aside(self, saved, clean):
        saved(clean.query("group == 'red'"), "all/a.csv")
        path = saved(clean.query("group == 'blue'").rename(columns={"moves": "zuege"}), "all/b.csv")
        assert 'columns={"moves": "zuege"}' in refusal(analysis.load, path.parent)

    def test_ztree_with_two_tables_of_play(self, saved):
        text = (SAMPLES / "forms" / "140409_1950.xls").read_text()
        copies = [line.replace("contracts", "offers") for line in text.splitlines() if "\tcontracts\t" in line]
        path = saved(text + "\n".join(copies), "session.xls")
        message = refusal(analysis.load, path)
        assert "contracts, offers could each be the log" in message
        assert '"sheets"' in message
        assert_worked(path, columns=["group", "hand", "moves"], mapping={"sheets": ["offers"]})


class TestLabelsAreText:
    @pytest.mark.parametrize("labels", [("A - High", "B - Low"), ("a+b", "a:b"), ("1, fast", "-1")])
    def test_in_backticks(self, saved, tmp_path, clean, labels):
        first, second = labels
        path, out = saved(clean.replace({"red": first, "blue": second})), tmp_path / "out"
        options = ["--contrast", f"gap=`{first}`-`{second}`", "--levels", f"group=`{second}`,`{first}`"]
        ttt("analyze", path, "--between", "group", *options, "--out", out, "--tables-only")
        gap = clean.groupby("group")["moves"].mean().diff().iloc[1]
        assert pd.read_csv(out / "verdicts.csv").set_index("effect")["estimate"]["gap"] == pytest.approx(gap)
        model = analysis.model(path, f"moves ~ relevel(group, `{second}`) + (1 | participant)")
        assert model.coefficients.set_index("term")["estimate"][f"group[{first}]"] == pytest.approx(gap)

    def test_cyrillic(self):
        assert "красные" in set(analysis.load(EXPORTS / "code-page-1251.csv", encoding="cp1251")["group"].str.lower())

    @pytest.mark.parametrize("other", ["5", "Europe"])
    def test_na_as_an_answer_in_our_own_file_of_people(self, saved, clean, other):
        people = clean[["participant"]].drop_duplicates().assign(status="finished", actions_made=9, stopped_on="")
        people["home"] = ["NA", other] * 6
        log = analysis.load(CLEAN, people=saved(people))
        assert set(analysis.compare(log, by="home", tests=["welch"]).participants["group"]) == {"NA", other}
        through_r = analysis.load(CLEAN, people=saved(people.assign(stopped_on="NA", home=["NA", "5"] * 6)))
        assert through_r["home"].isna().sum() == 12
