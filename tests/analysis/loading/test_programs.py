"""What each lab program writes beside the play."""

import json
import shutil
import zipfile

import pandas as pd
import pytest

import analysis
from tests.helpers import (
    COUNTS,
    FAULTS,
    assert_clean,
    expected_hands,
    refusal,
)


class TestOTree:
    def test_bots_are_no_people(self):
        assert "3 participants were left out, each as a bot" in assert_clean(FAULTS / "otree-bots.csv")
        assert analysis.check(FAULTS / "otree-bots.csv").rows.set_index("outcome").loc["a bot", "rows"] == 6

    def per_app(self, log, **fields):
        names = {
            "participant": "participant.code",
            "group": "player.treatment",
            "hand": "subsession.round_number",
            "moves": "player.moves",
        }
        return log.rename(columns=names).assign(**{"session.code": "s"}, **fields)

    def test_unused_slots_are_no_people(self, saved, clean):
        slot = self.per_app(clean[:2].assign(participant="x", moves=0), **{"participant.visited": 0})
        log = pd.concat([self.per_app(clean, **{"participant.visited": 1}), slot])
        assert "a slot that nobody visited" in assert_clean(saved(log))
        assert "only bots, previews or unused slots" in refusal(analysis.load, saved(slot))

    def test_other_apps_and_the_participant_lend_nothing_to_a_hand(self, saved, clean):
        more = {
            "participant.finished": 0,
            "quiz.1.player.action": "cooperate",
            "quiz.1.player.rt": 5,
            "quiz.1.player.round": 9,
        }
        for path in (
            saved(pd.read_csv(FAULTS / "otree-other-app.csv").assign(**more), "wide.csv"),
            saved(self.per_app(clean, **{"participant.finished": 0})),
        ):
            assert_clean(path)
            for log in (path, analysis.load(path)[::-1]):
                assert analysis.hands(log)[["violations", "solved", "seconds"]].isna().all(axis=None)

    def wide(self, clean, rounds):
        """`rounds` has, for each app and round, the hand that was played there by each group."""
        people = clean.drop_duplicates("participant")
        table = {
            "participant.code": people["participant"].tolist(),
            "session.config.treatment": people["group"].tolist(),
        }
        moves = clean.set_index(["participant", "hand"])["moves"]
        for place, hands in rounds.items():
            table[f"{place}.player.moves"] = [
                moves.get((p.participant, hands.get(p.group))) for p in people.itertuples()
            ]
        return pd.DataFrame(table)

    def test_an_app_for_each_treatment_has_the_same_hand_numbers_and_no_phases(self, saved, clean):
        rounds = {f"{group}_game.{hand}": {group: hand} for group in ("red", "blue") for hand in (1, 2)}
        assert_clean(path := saved(self.wide(clean, rounds)))
        assert "phase" not in analysis.load(path)

    def test_rounds_that_nobody_played_take_no_numbers(self, saved, clean):
        first, second = ({"red": hand, "blue": hand} for hand in (1, 2))
        assert_clean(
            path := saved(self.wide(clean, {"training.1": first, "training.2": {}, "test.2": {}, "test.1": second}))
        )
        assert analysis.load(path)["phase"].tolist() == ["training", "test"] * 12

    def test_the_files_of_one_study(self, saved, tmp_path, clean):
        for app, hand in (("training", 1), ("main", 2)):
            saved(
                self.per_app(clean[clean["hand"] == hand].assign(hand=1)).drop(columns="player.treatment"),
                f"{app}_2024-05-01.csv",
            )
        saved(self.per_app(clean[::2].drop(columns="moves"), **{"player.response": "yes"}), "intro_2024-05-01.csv")
        saved(self.per_app(clean[::2].drop(columns=["moves", "group"]), **{"player.errors": 2}), "quiz_2024-05-01.csv")
        assert_clean(tmp_path)
        assert analysis.load(tmp_path)["phase"].tolist() == ["training", "main"] * 12

    def test_one_app_downloaded_twice_is_not_two_phases(self, saved, tmp_path, clean):
        saved(self.per_app(clean[:12]), "game_2024-05-01.csv")
        saved(self.per_app(clean), "game_2024-05-02.csv")
        assert "give only the larger one" in refusal(analysis.load, tmp_path)


class TestPsychoPy:
    def test_a_mouse_and_not_the_start_key(self):
        assert set(analysis.load(FAULTS / "psychopy-mouse")["rt_ms"]) == {1550}

    def test_headers_in_another_case(self):
        files = [pd.read_csv(path).rename(columns=str.upper) for path in (FAULTS / "psychopy-mouse").iterdir()]
        assert set(analysis.load(files)["rt_ms"]) == {1550}

    @pytest.mark.parametrize(
        "others",
        [
            {"key_resp.rt": 0.293, "key_resp.keys": "space"},
            {"key_resp.rt": lambda log: (log["step"] == "1").map({True: 0.293})},
        ],
    )
    def test_a_start_key_of_any_name(self, saved, worked, others):
        log = worked.drop(columns="rt_ms").assign(
            **{"click.time": "[0.4, 1.55]", "psychopyVersion": "2024.2"}, **others
        )
        assert set(analysis.load(saved(log))["rt_ms"]) == {1550}

    def test_the_component_that_recorded_the_action_or_else_a_question(self, saved, worked):
        log = worked.drop(columns="rt_ms").assign(
            **{"mouse.time": "[1.55]", "key.rt": 0.293, "psychopyVersion": "2024.2"}
        )
        assert "could each be the rt_ms column" in refusal(analysis.load, saved(log))
        clicked = log.assign(**{"mouse.clicked_name": "['" + log["action"] + "']"}).drop(columns="action")
        assert set(analysis.load(saved(clicked))["rt_ms"]) == {1550}

    def test_files_that_are_read_as_one_keep_their_names_and_lines(self, tmp_path):
        shutil.copytree(FAULTS / "psychopy-mouse", tmp_path, dirs_exist_ok=True)
        assert analysis.load(tmp_path, columns={"participant": "@file"})["participant"].nunique() == 12
        (tmp_path / "p07.csv").write_text((tmp_path / "p07.csv").read_text().replace("down_number", "dwn", 1))
        assert f"{tmp_path / 'p07.csv'}, line 5: action 'dwn'" in refusal(analysis.load, tmp_path)


class TestJatos:
    def components(self, worked):
        """For each person: a consent that names the group, and then a component for each hand."""
        for number, (_, person) in enumerate(worked.groupby("participant"), 8):
            trials = person[["hand", "deal", "action"]].assign(trial_type="button", rt=person["rt_ms"].astype(int))
            consent = pd.DataFrame({"trial_type": ["survey"], "rt": 900, "condition": person["group"].iloc[0]})
            yield number, [consent, *(rows for _, rows in trials.groupby("hand"))]

    @pytest.mark.parametrize(
        "write", [lambda rows: rows.to_json(orient="records"), lambda rows: rows.to_csv(index=False)]
    )
    @pytest.mark.parametrize("columns", [None, {"participant": "@result"}])
    def test_its_archive_loads_as_it_is(self, tmp_path, worked, write, columns):
        with zipfile.ZipFile(path := tmp_path / "results.jrzip", "w") as archive:
            archive.writestr("metadata.json", json.dumps({"data": [{"studyResults": [{"id": 8, "workerId": 1}]}]}))
            for number, components in self.components(worked):
                for at, rows in enumerate(components):
                    archive.writestr(f"study_result_{number}/comp-result_{4 * number + at}/data.txt", write(rows))
            archive.extractall(tmp_path / "unpacked")
        for source in (path, tmp_path / "unpacked"):
            hands = analysis.hands(analysis.load(source, columns=columns))
            assert hands[["group", "hand", *COUNTS, "seconds"]].equals(
                expected_hands()[["group", "hand", *COUNTS, "seconds"]]
            )
            assert hands["participant"].nunique() == 6

    @pytest.mark.parametrize(
        "write", [lambda rows: rows.to_json(orient="records") + "\n", lambda rows: rows.to_csv(index=False)]
    )
    def test_components_are_not_taken_for_people(self, saved, worked, write):
        people = [
            (n, [rows.assign(condition=parts[0]["condition"][0]) for rows in parts[1:]])
            for n, parts in self.components(worked)
        ]
        flat = saved("".join(write(rows) for _, parts in people for rows in parts), "flat.txt")
        assert "the results are components" in refusal(analysis.load, flat, columns={"participant": "@result"})
        with_ids = saved(
            "".join(write(rows.assign(studyResultId=n)) for n, parts in people for rows in parts), "ids.txt"
        )
        whole = saved("".join(write(pd.concat(parts)) for _, parts in people), "whole.txt")
        for path in (with_ids, whole):
            hands = analysis.hands(analysis.load(path, columns={"participant": "@result"}))
            assert hands["participant"].nunique() == 6
            assert hands["moves"].equals(expected_hands()["moves"])

    def test_csv_results_with_columns_of_their_own(self, saved, worked):
        text = "".join(
            rows.assign(subject=number)[[*rows.columns[:: -1 if at == 2 else 1], "subject"]].to_csv(index=False)
            for number, parts in self.components(worked)
            for at, rows in enumerate(parts)
        )
        assert analysis.hands(saved(text))[["group", *COUNTS]].equals(expected_hands()[["group", *COUNTS]])


class TestZTree:
    def session(self, name, group, moves, column="Treatment"):
        rows = [f"1\tglobals\tPeriod\t{column}", "1\tglobals\t1\tquiz", f"2\tglobals\tPeriod\t{column}"]
        rows += [f"2\tglobals\t{period}\t{group}" for period in (1, 2)] + [
            "2\tsubjects\tPeriod\tSubject\tGroup\tStage\tMoves"
        ]
        rows += [f"2\tsubjects\t{at % 2 + 1}\t{at // 2 + 1}\t1\ttest\t{count}" for at, count in enumerate(moves)]
        return "".join(f"{name}\t{row}\r\n" for row in rows)

    @pytest.mark.parametrize(("column", "columns"), [("Treatment", None), ("Farbe", {"group": "Farbe"})])
    @pytest.mark.parametrize("one_file", [True, False])
    def test_globals_belong_to_their_session(self, saved, clean, column, columns, one_file):
        texts = [
            self.session(f"140409_{at}", group, rows["moves"], column)
            for at, (group, rows) in enumerate(clean.groupby("group"))
        ]
        files = [saved(text, f"{at}.xls") for at, text in enumerate(["".join(texts)] if one_file else texts)]
        assert_clean(files, ["group", "hand"], columns=columns)
        assert "phase" not in analysis.load(files, columns=columns)

    def test_each_session_has_its_own_deals(self, saved):
        deals = {"140409_1": "2H 3H 4H 4C 3C 2C", "140409_2": "2H 4H 3H 4C 3C 2C"}
        rows = [
            "globals\tPeriod\tTreatment\tDeal",
            "globals\t1\t{name}\t{deal}",
            "contracts\tPeriod\tSubject\tAction",
            "contracts\t1\t1\ttarget",
        ]
        text = "".join(
            f"{name}\t1\t{row.format(name=name, deal=deal)}\n" for name, deal in deals.items() for row in rows
        )
        assert analysis.hands(saved(text))[["group", "deal"]].to_numpy().tolist() == [
            list(item) for item in deals.items()
        ]


def test_a_named_group_column_in_a_side_table(saved, clean):
    people = clean[["participant", "group"]].drop_duplicates().rename(columns={"group": "Farbe"})
    assert_clean([saved(clean.assign(group=7)), saved(people, "people.csv")], columns={"group": "Farbe"})
    assert "no column is named 'Frabe'" in refusal(
        analysis.load, [saved(clean), saved(people, "people.csv")], columns={"group": "Frabe"}
    )
