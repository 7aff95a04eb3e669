"""Nobody is counted twice, and where a warning would hide a wrong result, we read rightly or ask."""

import numpy as np
import pandas as pd
import pytest

import analysis
import sim
from tests.analysis.loading.test_values import write_xlsx
from tests.helpers import SAMPLES, refusal

REPORTS = SAMPLES / "reports"
BY_FILE = {"study": "@file"}
LOG = sim.simulate("null", 8)
HANDS = analysis.hands(LOG)[["participant", "group", "hand", "moves"]]


def written(folder, **logs):
    for name, log in logs.items():
        log.to_csv(folder / f"{name}.csv", index=False)
    return folder


class TestStudies:
    @pytest.mark.parametrize("case", ["pool-pilot-inside-main", "pool-shared-control"])
    def test_people_in_two_files(self, case):
        words = refusal(analysis.load, REPORTS / case)
        assert "counted twice" in words
        assert "@file" not in words
        for columns in (BY_FILE, {"participant": "@file+participant"}):
            assert "in common, whose play is the same" in refusal(analysis.load, REPORTS / case, columns=columns)

    def test_a_copy_in_another_order_and_under_other_labels(self, tmp_path):
        copy = LOG.sample(frac=1, random_state=1).assign(participant="x" + LOG["participant"])
        written(tmp_path, a=LOG, b=sim.simulate("null", 8, seed=7), c=copy)
        assert "'a' and 'c' have 16 participants in common" in refusal(analysis.load, tmp_path, columns=BY_FILE)

    def test_an_interim_export(self, tmp_path):
        written(tmp_path, final=LOG, interim=LOG[LOG["hand"] < 9].iloc[:-1])
        assert "@file" not in refusal(analysis.load, tmp_path)
        assert "in common" in refusal(analysis.load, tmp_path, columns=BY_FILE)

    @pytest.mark.parametrize("player", [{}, {"player": "optimal"}], ids=["people", "perfect players"])
    def test_other_people_with_the_same_labels(self, tmp_path, player):
        first, second = (sim.simulate("null", 8, seed, **player).drop(columns="rt_ms") for seed in (1, 2))
        written(tmp_path, a=first, b=second)
        assert "@file" in refusal(analysis.load, tmp_path)
        assert analysis.load(tmp_path, columns=BY_FILE)["participant"].nunique() == 32


class TestOnePersonUnderTwoLabels:
    WITHIN = HANDS.assign(group=np.where(HANDS["hand"] > 20, "late", "early"))

    def test_split_by_group(self):
        assert "hands in one group carry on" in refusal(
            analysis.load, self.WITHIN, columns={"participant": "group+participant"}
        )

    def test_a_condition_whose_file_lost_its_zeros(self):
        number = pd.Series(pd.factorize(HANDS["participant"])[0] + 1).astype(str)
        log = self.WITHIN.assign(participant=number.where(self.WITHIN["group"] == "late", "00" + number))
        assert "they share no hand" in refusal(analysis.load, log)
        assert "16 labels have such a twin" in refusal(analysis.load, log.assign(hand=(log["hand"] - 1) % 20))

    def test_a_copy_of_one_person(self):
        copy = HANDS[HANDS["participant"] == "red-001"].assign(participant="RED-001")
        assert "their play is the same" in refusal(analysis.load, pd.concat([HANDS, copy]))

    def test_two_people_with_similar_labels(self):
        log = HANDS.replace({"red-002": "RED-001"})
        assert analysis.load(log)["participant"].nunique() == 16


class TestHiddenRows:
    def workbook(self, folder, log, hidden):
        write_xlsx([list(log), *log.to_numpy().tolist()], folder / "log.xlsx", hidden=set(np.flatnonzero(hidden) + 1))
        return folder / "log.xlsx"

    def test_we_ask_where_they_matter(self, tmp_path):
        is_trial = HANDS["participant"].isin(["red-001", "red-002"])
        file = self.workbook(tmp_path, HANDS.assign(moves=HANDS["moves"] + 5 * is_trial), is_trial)
        assert "hands of red-001, red-002 are hidden" in refusal(analysis.load, file)
        for answer, people in {"skip": 14, "read": 16}.items():
            assert analysis.load(file, mapping={"hidden_rows": answer})["participant"].nunique() == people

    def test_a_filter_on_the_group_is_only_a_view(self, tmp_path):
        assert len(analysis.load(self.workbook(tmp_path, HANDS, HANDS["group"] == "red"))) == len(HANDS)


class TestRepeatedRows:
    STEPLESS = LOG.drop(columns=["step", "deal", "position"])

    @pytest.mark.parametrize("share", [0.05, 1])
    def test_many_copies_are_a_contradiction(self, share):
        copies = self.STEPLESS.sample(frac=share, random_state=1)
        log = pd.concat([self.STEPLESS, copies]).sort_index(kind="stable").reset_index(drop=True)
        assert "too often in this log for chance" in refusal(analysis.load, log)

    def test_coarse_times_and_deadlines_tie_by_themselves(self):
        times = self.STEPLESS["rt_ms"]
        for tied in (times.round(-3) + 1000, times.mask(self.STEPLESS["action"] == "pass", 5000)):
            assert analysis.check(self.STEPLESS.assign(rt_ms=tied)).ok


class TestUnits:
    def test_seconds_in_one_lab_and_milliseconds_in_another(self):
        log = LOG.assign(rt=LOG["rt_ms"] / np.where(LOG["group"] == "red", 1000, 1)).drop(columns="rt_ms")
        assert analysis.load(log)["rt_ms"].tolist() == pytest.approx(LOG["rt_ms"].tolist())

    def test_a_hand_of_120_is_not_taken_for_milliseconds(self):
        assert "could be seconds or milliseconds" in refusal(analysis.load, HANDS.assign(rt=HANDS["moves"] * 20))


class TestOutcomes:
    SOLVED = HANDS["hand"] % 5 > 0

    @pytest.mark.parametrize(
        ("name", "yes", "no"),
        [("won", 1, 0), ("gave_up", "no", "yes"), ("timed_out", None, 1), ("esito", "vinta", "timeout")],
    )
    def test_a_column_that_may_say_so(self, name, yes, no):
        log = HANDS.assign(**{name: np.where(self.SOLVED, yes, no)})
        assert f'"solved": "{name}"' in refusal(analysis.load, log)
        assert analysis.load(log, columns={"solved": name})["solved"].tolist() == self.SOLVED.tolist()
        assert "solved" not in analysis.load(log, columns={"solved": ""})

    def test_a_persons_status_is_no_outcome(self):
        assert "solved" not in analysis.load(HANDS.assign(complete=HANDS["participant"] != "red-001"))

    def test_ticks_and_blanks(self):
        log = HANDS.assign(solved=np.where(self.SOLVED, "yes", None))
        assert "no hand is marked as unsolved" in refusal(analysis.load, log)


class TestSimulatedPlayers:
    PEOPLE = sim.simulate("null", 5, seed=3).drop(columns="source")

    def test_a_rehearsal_among_the_logs_is_left_out(self, tmp_path):
        result = analysis.compare(written(tmp_path, people=self.PEOPLE, rehearsal=LOG), ["moves"], ["welch"])
        assert result.hands["moves"].tolist() == analysis.hands(self.PEOPLE)["moves"].tolist()
        assert "16 simulated players were left out" in " ".join(result.warnings)
        assert not result.study.synthetic

    def test_in_a_group_of_their_own_they_stay(self):
        model = LOG.assign(group="model", participant="m" + LOG["participant"])
        assert analysis.load(pd.concat([self.PEOPLE, model]))["participant"].nunique() == 26


def test_our_export_with_its_file_of_people_draws_no_warning():
    people = LOG[["participant", "group"]].drop_duplicates().assign(status="finished", actions_made=9, source="browser")
    assert analysis.check(LOG.assign(source="browser"), people=people).warnings == []
