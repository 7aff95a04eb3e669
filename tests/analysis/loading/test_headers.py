"""Headers, and columns that only seem to be ours."""

import tomllib

import numpy as np
import pandas as pd
import pytest

import analysis
from tests.helpers import (
    COUNTS,
    FAULTS,
    assert_clean,
    assert_worked,
    expected_hands,
    refusal,
    ttt,
)


@pytest.mark.parametrize(
    "name", ["header-reordered.csv", "response-beside-counts.csv", "r-write-table.txt", "qualtrics.csv"]
)
def test_the_sample_is_the_clean_log(name):
    assert_clean(FAULTS / name)


class TestRepeatedHeaders:
    @pytest.fixture
    def halves(self, clean):
        return clean[:12].assign(passes=1), clean[12:].assign(passes=1)

    @pytest.mark.parametrize(
        "change",
        [
            lambda half: half[half.columns[::-1]],
            lambda half: half.assign(room=3)[["room", *half.columns]],
            lambda half: half.drop(columns="passes"),
            lambda half: half.set_axis(["Soggetto", "Gruppo", "Mano", "Passi", "Mosse"], axis=1).assign(
                Passi=1, Mosse=half["moves"]
            ),
        ],
    )
    @pytest.mark.parametrize("separator", [",", ";"])
    def test_each_is_a_new_header(self, saved, halves, change, separator):
        path = saved("".join(half.to_csv(index=False, sep=separator) for half in (halves[0], change(halves[1]))))
        assert_clean(path)
        assert analysis.check(path).rows["rows"].sum() == 26

    def test_in_a_workbook(self, tmp_path, halves):
        with pd.ExcelWriter(tmp_path / "log.xlsx", engine="openpyxl") as book:
            halves[0].to_excel(book, index=False)
            halves[1].iloc[:, [0, 1, 2, 4, 3]].to_excel(book, index=False, startrow=15)
        assert_clean(tmp_path / "log.xlsx")

    def test_a_frame_that_was_read_from_a_joined_file_is_refused(self):
        frame = pd.read_csv(FAULTS / "header-reordered.csv")
        assert "row 12: this row is a header" in refusal(analysis.load, frame, skip_bad_hands=True)


def test_a_trailing_separator_is_no_row_name(saved, clean):
    header, *rows = clean.iloc[::2].to_csv(index=False).splitlines()
    assert (
        analysis.load(saved("\n".join([header, *(row + "," for row in rows)])))["moves"].tolist()
        == clean["moves"][::2].tolist()
    )


def test_a_qualtrics_survey_with_a_row_for_each_person(tmp_path, clean):
    wide = (
        clean.pivot(index=["participant", "group"], columns="hand", values="moves").add_prefix("moves_").reset_index()
    )
    wide = wide.rename(columns={"participant": "ResponseId"}).assign(
        StartDate="x", Finished=0, DistributionChannel="anonymous"
    )
    texts = ["Response ID", "group", "First hand", "Second hand", "Start Date", "Finished", "Distribution Channel"]
    preview = ["R_1", "red", 1, 1, "x", 1, "preview"]
    pd.concat([pd.DataFrame([texts, preview], columns=wide.columns), wide]).to_excel(tmp_path / "q.xlsx", index=False)
    assert "1 participants were left out, each as a preview" in assert_clean(tmp_path / "q.xlsx")
    assert analysis.hands(tmp_path / "q.xlsx")["solved"].isna().all()


class TestStrayColumns:
    @pytest.mark.parametrize(
        ("name", "value"), [("Action", "continue"), ("action", "target"), ("choice", 3), ("response", "up")]
    )
    def test_counts_beat_a_column_that_only_has_the_name_of_actions(self, saved, clean, name, value):
        path = saved(clean.assign(**{name: value}))
        assert_clean(path)
        assert_clean(analysis.load(path).sample(frac=1, random_state=0))

    def test_actions_beat_a_count_beside_them(self, worked):
        assert_worked(worked.assign(moves=99))
        assert_worked(worked.assign(moves=worked["action"].eq("target").map({True: "99"})))
        lists = worked.groupby(["participant", "group", "hand", "deal"], as_index=False)["action"].agg(" ".join)
        assert_worked(lists.assign(moves=99))

    def test_a_questionnaire_beside_the_log_is_no_play(self, saved, clean):
        answers = pd.DataFrame({"participant": ["p01", "p02"], "response": ["yes", "no"]})
        assert "holds no moves" in assert_clean([saved(clean), saved(answers, "answers.csv")])

    @pytest.mark.parametrize("stage", [lambda log: log["step"], lambda log: log["hand"], lambda log: "Decision"])
    def test_a_stage_is_no_phase(self, worked, stage):
        assert "phase" not in analysis.load(worked.drop(columns="phase").assign(Stage=stage))

    def test_unless_it_is_named_as_one(self, clean):
        log = clean.assign(stage=clean["hand"].map({1: "training", 2: "test"}))
        assert analysis.compare(log).study.phase == "test"

    def test_two_columns_of_one_name(self, saved, clean):
        path = saved(pd.concat([clean.assign(moves=1), clean["moves"]], axis=1))
        assert "columns 4 and 5 have the same name, 'moves'" in refusal(analysis.load, path)
        assert analysis.load(path, columns={"moves": "#5"})["moves"].equals(clean["moves"])
        assert_clean(saved(pd.concat([clean, clean["moves"]], axis=1)))
        ages = pd.DataFrame({"age": [20] * 24})
        assert "two columns are named 'age'" in assert_clean(saved(pd.concat([clean, ages, ages + 1], axis=1)))

    @pytest.mark.parametrize(
        "values", [[1, 2], [1.5, np.nan], [True, False], ["a", None], pd.to_datetime(["2014-04-09"] * 2)]
    )
    def test_an_unused_categorical_column(self, worked, values):
        log = worked.assign(room=pd.Categorical(list(values) * 51))
        assert analysis.actions(log)["room"].iloc[0] == values[0]
        assert_worked(log)


class TestARowForEachPerson:
    @pytest.mark.parametrize(
        "pattern", ["moves_{}", "moves{}", "Moves.{}", "hand{}_moves", "mosse_mano_{}", "moves_{:02d}"]
    )
    def test_numbered_columns(self, saved, clean, pattern):
        wide = clean.pivot(index=["participant", "group"], columns="hand", values="moves")[[2, 1]]
        wide = wide.rename(columns=pattern.format).reset_index().assign(errors=3, finished=0, age=range(20, 32))
        for source in (wide, saved(wide)):
            assert_clean(source)
            assert analysis.hands(source)[["violations", "solved"]].isna().all(axis=None)
            assert analysis.load(source)["age"].tolist() == np.repeat(range(20, 32), 2).tolist()

    def test_several_fields_a_total_and_a_hand_that_was_not_played(self):
        hands = expected_hands().drop(index=17)
        wide = hands.pivot(index=["participant", "group"], columns="hand", values=["deal", *COUNTS])
        wide = wide.set_axis([f"{name}_{hand}" for name, hand in wide.columns], axis=1).assign(moves=50).reset_index()
        found = analysis.hands(wide)[["participant", "hand", "deal", *COUNTS]]
        pd.testing.assert_frame_equal(found, hands[found.columns], check_dtype=False)

    def test_names_that_pandas_numbered_are_refused(self, saved):
        path = saved("participant,group,moves,moves.1,moves.2\na,red,4,5,6\n")
        assert "may be the first hand or a total" in refusal(analysis.load, path)


class TestSuggestedMapping:
    def test_its_guesses_load_the_log(self, saved, worked, tmp_path):
        names = {"participant": "who", "group": "farbe", "hand": "runde", "deal": "start", "action": "zug"}
        path = saved(worked[[*names, "rt_ms"]].rename(columns=names))
        said = ttt("check", path, status=2)
        assert 'group = "farbe"  # a guess: red, blue' in said
        ttt("check", path, "--write-mapping", mapping := tmp_path / "mapping.toml", status=2)
        assert tomllib.loads(mapping.read_text())["columns"] == names
        assert_worked(path, mapping=mapping)
        assert "would be lost" in ttt("check", path, "--write-mapping", path, status=2)

    def test_it_lists_the_codes_that_need_translating(self, worked):
        log = worked[["participant", "group", "hand", "deal"]].assign(key=worked["action"].str[-2:])
        offer = refusal(analysis.check, log).split("\n\n", 2)[2]
        assert tomllib.loads(offer)["columns"] == {"action": "key"}
        assert '# or = "?"' in offer

    def test_counts(self, clean):
        offer = refusal(analysis.check, clean.set_axis(["a", "b", "c", "d"], axis=1)).split("\n\n", 2)[2]
        assert_clean(clean.set_axis(["a", "b", "c", "d"], axis=1), mapping=tomllib.loads(offer))

    def test_a_programs_own_numbering_is_not_guessed_to_be_the_group(self, clean):
        seats = clean["participant"].str[1:].astype(int) % 4
        log = clean.rename(columns={"group": "farbe"}).assign(ClientNumber=seats).iloc[:, ::-1]
        assert 'group = "farbe"' in refusal(analysis.check, log)
