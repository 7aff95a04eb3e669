"""What lab programs and spreadsheets write beside the play is not taken for play."""

import pandas as pd
import pytest

import analysis
from tests.helpers import CLEAN, SAMPLES, assert_clean, refusal, ttt

REPORTS = SAMPLES / "reports"
GORILLA = pd.read_csv(REPORTS / "gorilla-with-counts" / "data_exp_77-v1_task-ab12.csv", dtype=str)
ATTEMPTS = {"moves": "Attempt"}
EARLIER_ROW = pd.read_csv(REPORTS / "jspsych-condition-on-an-earlier-row" / "log.csv")
STEPS = {"moves": "steps_taken", "hand": "trial_index"}
TOTALS = pd.read_csv(REPORTS / "totals-for-each-person" / "log.csv")


def means(source, **reading):
    verdict = analysis.compare(analysis.load(source, **reading), ["moves"], ["welch"]).verdicts.iloc[0]
    return [verdict["mean_a"], verdict["mean_b"]]


class TestPracticePeriods:
    FILE = REPORTS / "ztree-practice-periods" / "240301_0930.xls"

    def test_periods_up_to_0_are_practice(self):
        assert means(self.FILE) == [6, 6]
        assert analysis.hands(self.FILE)["phase"].tolist()[:5] == ["practice"] * 2 + ["main"] * 3

    def test_two_treatments_and_a_session_without_practice(self, tmp_path):
        lines = self.FILE.read_text().splitlines(keepends=True)
        second = [line.replace("\t1\tsubjects", "\t2\tsubjects") for line in lines]
        (tmp_path / "a.xls").write_text("".join(lines + second))
        (tmp_path / "b.xls").write_text("".join(lines[22:]).replace("240301", "240302"))
        hands = analysis.hands(tmp_path)
        assert hands.groupby("phase")["moves"].mean().to_dict() == {"practice": 14, "main": 6}
        assert hands["moves"].tolist()[:10] == [12, 12, 4, 4, 4] * 2

    def test_a_table_that_was_made_from_the_output(self):
        table = pd.read_csv(self.FILE, sep="\t").iloc[:, 3:].query("Period != 'Period'")
        assert means(table) == [6, 6]
        assert means(table.assign(Phase="test")) == [6, 6]

    def test_other_hands_may_be_numbered_from_0(self, clean):
        assert "phase" not in analysis.load(clean.assign(hand=clean["hand"] - 1).rename(columns={"hand": "period"}))


class TestTotals:
    def test_one_total_for_each_person(self):
        assert "Are these totals, and of how many hands?" in refusal(analysis.load, TOTALS)
        assert len(analysis.load(TOTALS, columns={"hand": "@one"})) == 16

    def test_a_single_round_and_smaller_totals(self):
        small = TOTALS.assign(moves=TOTALS["moves"] // 12)
        for log in (TOTALS.assign(round=1), small.assign(n_hands=3), small.rename(columns={"moves": "total moves"})):
            assert "Are these totals" in refusal(analysis.load, log)

    @pytest.mark.parametrize("label", ["Total", "TOTALE", "Grand Total", "blue Total", "Mean", "Somma", "Gesamt:"])
    @pytest.mark.parametrize("group", ["blue", "Total", None])
    def test_a_row_of_totals(self, label, group):
        log = pd.read_csv(REPORTS / "pair-numbers-restart" / "log.csv")
        total = pd.DataFrame([{"participant": label, "group": group, "hand": 840, "moves": 3022}])
        alone = log[log["participant"].str[-1].isin(list("13579"))].drop(columns=["pair", "session"])
        for rows in (log, alone):
            assert len(analysis.hands(pd.concat([rows, total]))) == 120

    @pytest.mark.parametrize("column", ["pair", "group", "session"])
    def test_the_word_in_another_column(self, column):
        log = pd.read_csv(REPORTS / "pair-numbers-restart" / "log.csv", dtype=str).iloc[:, ::-1]
        total = pd.DataFrame([{column: "Total", "hand": "840", "moves": "3022"}])
        assert len(analysis.hands(pd.concat([log, total]))) == 120

    @pytest.mark.parametrize("caption", ["group", "note"])
    def test_a_row_that_sums_the_participants_numbers_too(self, clean, caption):
        log = clean.assign(note="", participant=pd.factorize(clean["participant"])[0] + 1)[["note", *clean]]
        total = pd.DataFrame([log.sum(numeric_only=True).to_dict() | {caption: "Total"}])
        assert len(analysis.load(pd.concat([log, total]))) == len(clean)

    def test_people_and_groups_with_such_names(self, clean):
        log = clean.replace({"p01": "Somma", "p02": "Anna Media", "red": "total", "blue": "average"})
        assert len(analysis.load(log)) == len(clean)


class TestClicksBesideTheCards:
    FOLDER = REPORTS / "psychopy-click-beside-the-cards" / "data"

    def test_the_time_goes_to_the_next_action(self):
        log = analysis.load(self.FOLDER)[:5]
        assert log["action"].tolist() == ["down_color", "target", "pass", "pass", "up"]
        assert log["rt_ms"].tolist() == [900, 1800, 900, 900, 900]

    @pytest.mark.parametrize("stray", ["None", "[None]", "[null,null]"])
    def test_a_row_for_each_click(self, stray):
        first = pd.read_csv(self.FOLDER / "p1.csv").iloc[[0] * 3]
        clicks = {"mouse.clicked_name": ["['down_color']", stray, "[None, 'pass']"]}
        clicks["mouse.time"] = ["[0.9]", "[0.5]", "[0.3, 0.7]"]
        assert analysis.load(first.assign(**clicks))["rt_ms"].tolist() == [900, 1200]


class TestGorilla:
    RESPONSES = GORILLA[GORILLA["Response"] == "done"]

    def moves(self, rows):
        return analysis.hands(analysis.load(rows, columns=ATTEMPTS))["moves"].tolist()

    def test_counts(self):
        assert self.moves(GORILLA) == self.RESPONSES["Attempt"].astype(int).tolist()
        assert sorted(self.moves(GORILLA.sample(frac=1, random_state=1))) == sorted(self.moves(GORILLA))

    def test_rising_attempts_and_a_question_after_the_hand(self):
        attempts = [self.RESPONSES.assign(Attempt=str(number)) for number in (1, 2)]
        question = self.RESPONSES.assign(**{"Attempt": "1", "Screen Number": "2", "Zone Type": "response_slider"})
        rows = pd.concat([*attempts, GORILLA, question]).sort_index(kind="stable")
        assert self.moves(rows) == self.moves(GORILLA)

    def test_a_stored_count_on_every_row(self):
        stale = GORILLA.assign(Attempt=GORILLA["Attempt"].replace("1", "7"))
        assert self.moves(stale) == self.moves(GORILLA)

    @pytest.mark.parametrize("column", ["display", "Task Name"])
    def test_trial_numbers_restart(self, column):
        practice = GORILLA.assign(**{column: "Practice", "Attempt": GORILLA["Attempt"].replace("10", "30")})
        rows = pd.concat([practice, GORILLA.assign(**{column: "Game"})])
        assert means(rows, columns=ATTEMPTS) == means(GORILLA, columns=ATTEMPTS)

    def test_trial_numbers_restart_in_a_log_of_actions(self):
        rows = pd.read_csv(SAMPLES / "exports" / "gorilla.csv", dtype=str)
        hands = analysis.hands(pd.concat([rows.assign(Display="practice"), rows.assign(Display="game")]))
        assert hands.query("phase == 'game'")["moves"].tolist() == analysis.hands(rows)["moves"].tolist()


class TestTheRightCause:
    @pytest.mark.parametrize("answer", [None, "I took my time"])
    def test_a_survey_in_the_folder(self, tmp_path, answer):
        folder = REPORTS / "folder-with-a-jspsych-survey" / "data"
        pd.read_csv(folder / "survey.csv").assign(actions=answer).to_csv(tmp_path / "survey.csv", index=False)
        log = analysis.load([tmp_path, folder / "trials.csv"], columns={"moves": "n_clicks"})
        assert (log["participant"].nunique(), len(log)) == (12, 60)
        assert "survey.csv holds no moves" in analysis.check(log).warnings[0]

    def test_a_condition_on_the_row_before(self):
        log = analysis.load(EARLIER_ROW, columns=STEPS)
        assert log["group"].tolist() == EARLIER_ROW["condition"].dropna().tolist()
        assert "not played" not in " ".join(analysis.check(log).warnings)

    def test_a_condition_on_the_row_after_is_not_guessed(self):
        later = EARLIER_ROW.assign(trial_index=EARLIER_ROW["trial_index"] ^ 1)
        assert "stands only on other rows" in refusal(analysis.load, later, columns=STEPS)

    def test_the_responses_of_other_screens_are_no_hands(self):
        log = REPORTS / "response-columns-taken-for-hands" / "log.csv"
        assert "--column hand=count_logger" in ttt("check", log, "--column", "moves=n_steps", status=2)
        assert len(analysis.load(log, columns={"moves": "n_steps", "hand": "count_logger"})) == 40


def test_a_file_with_only_a_demo_beside_real_sessions(tmp_path):
    real = pd.read_csv(CLEAN).rename(columns={"participant": "participant.code", "group": "player.treatment"})
    real = real.rename(columns={"hand": "subsession.round_number"}).assign(**{"session.is_demo": 0})
    demo = real[:2].assign(**{"participant.code": "x", "session.is_demo": 1, "player.older_field": 1})
    real.to_csv(tmp_path / "game_2024-05-02.csv", index=False)
    demo.to_csv(tmp_path / "game_2024-05-01.csv", index=False)
    assert "each as a demo session" in assert_clean(tmp_path)
    assert "holds only a demo session" in analysis.check(demo).warnings[0]
