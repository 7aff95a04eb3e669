"""Who gets in, what the experimenter can change, and what is exported of everyone."""

import random
from collections import Counter

import pandas as pd
import pytest
from scipy import stats

import analysis
import sim
from sim.web.export import export_study
from tests.helpers import ttt
from tests.sim.web.serving import ANSWERS, SOLUTION, Participant, admin, change, paid_design

QUOTA = {"format": 2, "participants": 2, "web": {"quota": True, "refill_minutes": 10}}


def by_link(client, **link):
    return Participant(client, link=link, consent=True, skips=False)


@pytest.mark.parametrize(
    ("link", "error"),
    [({}, "link"), ({"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}, "link"), ({"id": "a b"}, "link"), ({"code": "X"}, "code")],
)
def test_a_link_is_refused_alike_before_and_at_joining(serve, link, error):
    client = serve(paid_design())
    assert (
        client.post("/api/link", json={"link": link}).json()["error"] == by_link(client, **link).view["error"] == error
    )
    assert not client.study.participants


def test_a_roster_code_is_one_game_in_any_browser(serve):
    client = serve(paid_design(**{"web.roster": 2}))
    code, other = admin(client, "progress").json()["unused_codes"]
    first = by_link(client, code=code)
    first.go_to_play()
    first.act("peek")
    second = by_link(client := serve(paid_design(**{"web.roster": 2})), code=f" {code[:4]}-{code[4:].lower()}")
    first.client = client
    assert (second.view["sequence"], first.screen()["error"]) == (1, "unknown")
    assert admin(client, "roster", count=3).json()["unused_codes"][::4] == [other]
    assert by_link(client, id=code).view["error"] == "taken"


def test_the_experimenter_lets_another_browser_resume_once(serve):
    client = serve()
    Participant(client, outside_id="a").move("up")
    change(client, 0, "let_resume")
    assert [Participant(client, outside_id="a").view.get("moves") for _ in range(2)] == [1, None]


def test_a_quota_closes_and_refills_with_the_same_order(serve, wait, db):
    phases = [{"name": name, "deals": ["2H 3H 4H 4C 3C 2C"]} for name in "ab"]
    client = serve(**QUOTA, phases=phases, counterbalance=["a", "b"])
    leaver, finisher = Participant(client), Participant(client)
    finisher.move("target", "target")
    assert Participant(client).view["error"] == "closed"
    assert client.post("/api/link", json={}).json()["open_groups"] == ["blue"]
    admin(client, "pause", paused=True)
    wait(3600)
    admin(client, "pause", paused=False)
    wait(599)
    assert Participant(client).view["error"] == "closed"
    wait(1)
    assert admin(client, "progress").json()["participants"][0]["status"] == "left"
    Participant(client).move("target")
    assert leaver.move("target")["ended"] == "solved"  # whoever comes back may go on
    assert export_study(db).log.groupby("participant")["order"].first().tolist() == ["a then b", "b then a", "a then b"]


@pytest.mark.parametrize("seed", range(3))
def test_random_assignment_fills_unequal_quotas_exactly(serve, wait, seed):
    groups, rng = {"red": {"participants": 3}, "blue": {"participants": 6}, "green": {}}, random.Random(seed)
    client = serve(**QUOTA | {"web": QUOTA["web"] | {"assignment": "random"}}, groups=groups)
    finished = Counter()
    while "error" not in (player := Participant(client)).view:
        if rng.random() < 0.6:
            finished[player.move(*SOLUTION)["group"]] += 1
        wait(600)
    assert (player.view["error"], finished) == ("full", {"red": 3, "blue": 6, "green": 2})


def test_who_is_stuck(serve, wait):
    client = serve()
    Participant(client)
    wait(120)
    Participant(client).move(*["pass"] * 15)
    Participant(client).act("peek", *["direct"] * 6)
    Participant(client).move("pass")
    stuck = [person["stuck"] for person in admin(client, "progress").json()["participants"]]
    assert stuck == ["idle", "15 moves in this hand", "6 refusals in this hand", None]


def test_changes_need_the_token(serve):
    player = Participant(serve())
    for route in ("pause", "sitting", "roster", "participant"):
        assert player.post(f"admin/{route}", paused=True).status_code == 401
    for route in ("people.csv", "payments.csv"):
        assert player.client.get(f"/api/admin/{route}", headers=player.headers).status_code == 401
    assert Participant(player.client, rehearsal="guess").joined.status_code == 401


def test_erasing_leaves_no_trace_in_any_file(serve, db):
    client = serve(paid_design())
    gone, kept = by_link(client, PROLIFIC_PID="withdraws", SESSION_ID="her-session"), by_link(client, id="stays")
    traces = [b"withdraws", b"her-session", b"=1+1"]
    gone.finish_paid()
    traces.append(export_study(db).people["code"][0].encode())
    kept.go_to_play()
    kept.act("peek")

    def on_disk():
        return [trace for trace in traces if any(trace in path.read_bytes() for path in db.parent.iterdir())]

    assert on_disk() == traces
    change(client, 0, "erase")
    assert (on_disk(), gone.screen()["error"], kept.act("up")["moves"]) == ([], "erased", 1)
    study = export_study(db)
    assert study.people.iloc[0].dropna().index.tolist() == ["participant", "group", "status", "source"]
    assert (set(study.log["outside_id"]), len(study.payments)) == ({"stays"}, 0)


def test_the_people_and_the_payment_sheet(serve, db, tmp_path):
    client = serve(paid_design(**{"web.assignment": "choice", "groups.red.pay": {"per_move": 0.02, "fee": 2.5}}))
    admin(client, "sitting", name="Monday  9:00")
    code = by_link(client, id="done").finish_paid()["code"]
    by_link(client, id="trial").finish_paid()
    admin(client, "sitting", name="Tuesday")
    late = by_link(client, id="idle")
    change(client, 1, "mark_test")
    files = {name: tmp_path / f"{name}.csv" for name in ("out", "people", "payments")}
    command = ["export", db, *(part for name, path in files.items() for part in (f"--{name}", path))]
    assert "leaves out 1 test run" in ttt(*command)
    people = pd.read_csv(files["people"], dtype=str).fillna("")
    assert people[["status", "code", "stopped_on", "sitting", "payment"]].to_numpy().tolist()[::2] == [
        ["finished", code, "", "Monday 9:00", "3.40"],
        ["unfinished", "", "instructions", "Tuesday", "2.50"],
    ]
    assert people["strategy"][0] == "'" + ANSWERS["strategy"]
    assert files["payments"].read_text().splitlines()[1:] == [
        f"{code},done,sona,Monday 9:00,finished,2.50,0.90,3.40,GBP,browser"
    ]
    assert admin(client, "payments.csv").text == files["payments"].read_text()
    for log in (analysis.load(db), analysis.load(files["out"], people=files["people"])):
        assert log[["age", "strategy", "payment"]].drop_duplicates().to_numpy().tolist() == [
            [30, ANSWERS["strategy"], 3.4]
        ]

    late.finish_paid()
    ttt(*command)  # later exports replace earlier ones
    assert len(pd.read_csv(files["payments"])) == 2
    before = files["out"].read_bytes()
    files["people"].write_text("participant,age\nmine,3\n")
    by_link(client, id="more").finish_paid()
    assert "may hold recorded data" in ttt(*command, status=2)
    assert files["out"].read_bytes() == before
    files["people"].write_text(f"participant,age\n{people['participant'][0]},31\n")
    assert "may hold recorded data" in ttt(*command, status=2)


def test_attrition_counts_those_who_never_acted(serve, db, tmp_path):
    client = serve()
    for group, (acting, idle) in {"red": (4, 8), "blue": (12, 0)}.items():
        for number in range(acting + idle):
            player = Participant(client, group=group)
            if number < acting:
                player.move(*["pass"] * 2 * (number % 2), *SOLUTION)
    Participant(client, group="blue")
    change(client, -1, "mark_test")
    change(client, 4, "erase")
    ttt("export", db, "--out", tmp_path / "log.csv", "--people", tmp_path / "people.csv")
    loaded = analysis.load(db)
    for log in (
        db,
        loaded,
        loaded.assign(extra=1),
        analysis.load(tmp_path / "log.csv", people=tmp_path / "people.csv"),
    ):
        result = analysis.compare(log, ["moves"], ["welch"])
        assert result.attrition[["started", "finished"]].to_numpy().tolist() == [[11, 4], [12, 12]]
    assert result.attrition["stopped_at"][0] == "7 before their first action"
    assert "withdrew and had their data erased: 1 in red" in str(result)
    assert result.attrition["p"][0] == pytest.approx(stats.fisher_exact([[4, 7], [12, 0]]).pvalue)
    assert analysis.figures.attrition_curve(result).lines[0].get_ydata()[0] == pytest.approx(100 * 4 / 11)
    assert not {"status", "actions_made"} & set(result.balance["variable"])
    result.save(tmp_path / "out", tables_only=True, archive=True)
    assert pd.read_csv(tmp_path / "out/archive/results/attrition.csv")["started"].tolist() == [11, 12]
    renamed = loaded.assign(pay=loaded["group"].map({"red": "time", "blue": "moves"}))
    assert analysis.compare(renamed, ["moves"], ["welch"], by="pay").attrition["stopped"].tolist() == [0, 7]
    # Those whom the user takes out did not leave.
    fewer = pd.read_csv(tmp_path / "log.csv").query("participant != participant.iloc[-1]", engine="python")
    result = analysis.compare(analysis.load(fewer, people=tmp_path / "people.csv"), ["moves"], ["welch"])
    assert result.attrition["stopped"].tolist() == [7, 0]


def test_bots_play_as_the_simulator_does_and_stay_apart(serve, db, tmp_path):
    design = paid_design(participants=2, dropout=0.3, **{"phases.training.deals": "random"})
    (path := tmp_path / "design.toml").write_text(design.to_toml(), "utf-8")
    for _ in range(2):  # a second rehearsal replaces the first
        assert "1 turned away by the quota" in ttt("serve", path, "--db", db, "--port", 0, "--bots", 5)
    log, simulated = analysis.load(db), sim.simulate(design, seed=design.deal_seed)
    assert set(log["source"]) == set(export_study(db).people["source"]) == {"synthetic"}

    def games(rows):
        return sorted(own[["group", "deal", "action"]].to_numpy().tolist() for _, own in rows.groupby("participant"))

    assert games(log) == games(simulated)
    client = serve(design)
    assert admin(client, "progress").json()["places_held"] == {"red": 0, "blue": 0}
    by_link(client, id="real").finish_paid()
    assert analysis.load(db)[["source", "outside_id"]].drop_duplicates().to_numpy().tolist() == [["browser", "real"]]
    assert "Left out 4 bots" in ttt("export", db, "--out", tmp_path / "real.csv")
    assert "4 synthetic participants" in ttt("export", db, "--bots", "--out", tmp_path / "bots.csv")


def test_a_question_of_one_group_has_no_imbalance(serve, db):
    client = serve(paid_design())
    for number in range(8):
        player = by_link(client, id=f"n{number}")
        player.submit()
        player.submit(target=2, time=1 + number // 4, moves=2)
        player.finish_paid()
    balance = analysis.compare(db, ["moves"], ["welch"]).balance.set_index("variable")
    assert balance["standardised_difference"][["quiz_time"]].isna().all()
    assert "payment" not in balance.index


def test_whoever_sees_that_the_time_is_up_is_paid_and_the_untouched_hand_is_not_played(serve, db, wait):
    client = serve(pay={"currency": "EUR", "fee": 2}, web={"study_minutes": 1})
    player = Participant(client)
    player.move(*SOLUTION[:4])
    player.state()
    wait(60)
    assert player.screen()["ended"] == "time"
    study = export_study(db)
    assert study.payments["status"].tolist() == ["timed_out"]
    assert study.people["hands_played"][0] == admin(client, "progress").json()["participants"][0]["hands"] == 1


def test_the_export_counts_in_the_singular_and_says_whom_the_sheet_lacks(serve, db):
    Participant(serve()).act("peek")
    printed = ttt("export", db, *(f"--{name}={db.with_name(name)}.csv" for name in ("out", "people", "payments")))
    for words in ("1 row of 1 participant to", "the 1 participant who joined", "leaves out 1 participant whose"):
        assert words in printed
