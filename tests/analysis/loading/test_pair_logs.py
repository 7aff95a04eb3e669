"""A log of pairs, in each form that a lab may have it, gives the same hands."""

import pandas as pd
import pytest

import analysis
import sim

LOG = sim.simulate(sim.load_design("pairs").changed({"phases.training.hands": 3, "phases.test.hands": 3}), 8)
SCORES = ["hand", "moves", "passes", "violations"]
HANDS = analysis.hands(LOG)
NUMBER = LOG.groupby("group")["pair"].transform(lambda labels: pd.factorize(labels)[0] + 1)


def scores(source, **reading):
    return analysis.hands(source, **reading).sort_values(["group", "pair", "hand"], ascending=[False, True, True])[
        SCORES
    ]


def assert_same(source, **reading):
    assert scores(source, **reading).values.tolist() == HANDS[SCORES].values.tolist()


def test_the_hands_are_the_pairs_own():
    moves = LOG[LOG["legal"]].groupby(["pair", "hand"], sort=False).size()
    assert HANDS.set_index(["pair", "hand"])["moves"].to_dict() == moves.to_dict()
    assert "participant" not in HANDS
    pd.testing.assert_frame_equal(analysis.load(LOG)[list(LOG)], LOG, check_dtype=False)


@pytest.mark.parametrize("name", ["dyad", "team", "Coppia", "pair_id"])
def test_other_names_for_the_pair(name):
    assert_same(LOG.rename(columns={"pair": name}))


def test_pairs_that_are_numbered_within_each_group():
    assert_same(LOG.assign(pair=NUMBER))


def test_a_log_that_names_only_the_pair():
    assert_same(LOG.drop(columns="participant"))
    assert_same(HANDS[["pair", "group", *SCORES]])


def test_a_row_for_each_member_counts_once():
    both = pd.concat([HANDS.assign(participant=HANDS[name]) for name in ("color_player", "number_player")])
    assert_same(both[["pair", "participant", "group", *SCORES]])


@pytest.mark.parametrize(
    "without", [[], ["step", "deal", "position"], ["step", "time"], ["step", "time", "position"]], ids=str
)
def test_a_file_for_each_member(tmp_path, without):
    moments = pd.Timestamp("2014-05-01") + pd.to_timedelta(LOG["rt_ms"].cumsum(), unit="ms")
    for label, rows in LOG.assign(time=moments).drop(columns=without).groupby("participant"):
        rows.to_csv(tmp_path / f"{label}.csv", index=False)
    assert_same(tmp_path)


def test_the_matching_group_of_otree(tmp_path):
    lists = LOG.groupby(["participant", "hand"], sort=False).agg(pair=("pair", "first"), group=("group", "first"))
    rows = lists.reset_index().merge(HANDS[["pair", "hand", "moves", "passes", "violations"]])
    export = {
        "participant.id_in_session": rows.groupby("group")["participant"].rank(method="dense").astype(int),
        "participant.code": rows["participant"],
        "player.treatment": rows["group"],
        **{f"group.{name}": rows[name] for name in ("moves", "passes", "violations")},
        "group.id_in_subsession": rows["pair"].str[-1],
        "subsession.round_number": rows["hand"],
        "session.code": rows["group"] + "xyz",
    }
    pd.DataFrame(export).to_csv(tmp_path / "ttt.csv", index=False)
    assert sorted(analysis.hands(tmp_path / "ttt.csv")["moves"]) == sorted(HANDS["moves"])


def test_the_matching_group_of_ztree(tmp_path):
    lines = []
    for hand, rows in HANDS.reset_index(drop=True).groupby("hand"):
        lines.append("Period\tSubject\tGroup\tCondition\tMoves")
        for number, row in enumerate(rows.itertuples(), 1):
            lines += [f"{hand}\t{2 * number - side}\t{number}\t{row.group}\t{row.moves}" for side in (1, 0)]
    (tmp_path / "140501_0930.xls").write_text("".join(f"140501_0930\t1\tsubjects\t{line}\n" for line in lines))
    assert sorted(analysis.hands(tmp_path / "140501_0930.xls")["moves"]) == sorted(HANDS["moves"])


@pytest.mark.parametrize("without", [["pair"], ["pair", "position", "step"]], ids=str)
def test_a_log_that_looks_like_pairs_and_names_none(without):
    with pytest.raises(analysis.InputError, match="looks like a log of pairs"):
        analysis.hands(LOG.drop(columns=without))


def test_matched_people_who_play_alone_are_no_pair():
    log = sim.simulate("null", 4)
    hands = analysis.hands(log.assign(pair=log["participant"].str[-3:]))
    assert hands["participant"].nunique() == 8


@pytest.mark.parametrize(
    ("column", "value", "message"), [("participant", "red-002", "other's place"), ("group", "blue", "group")]
)
def test_members_must_take_turns_and_share_a_group(column, value, message):
    log = LOG.copy()
    wrong = log.index[(log["participant"] == "red-001") & ((log["hand"] == 2) | (column == "group"))]
    log.loc[wrong[1:2] if column == "participant" else wrong, column] = value
    with pytest.raises(analysis.InputError, match=message):
        analysis.hands(log)


def test_a_pair_whose_members_have_two_groups_is_named_as_a_pair():
    log = LOG.assign(group=LOG["group"].mask(LOG["participant"] == "red-002", "blue"))
    assert "pair 'red-pair-001' is in another group" in " ".join(analysis.check(log).problems["problem"])


def test_equal_labels_for_the_pair_and_the_participant_name_only_the_pair():
    assert_same(LOG.assign(participant=LOG["pair"]))


def test_a_wait_that_timed_out_counts_towards_the_same_members_next_action():
    log = LOG.rename(columns={"rt_ms": "duration"}).assign(sender="board", ended_on="response")
    waits = log[log["step"] == 2].assign(action=None, legal=None, step=None, duration=5000, ended_on="timeout")
    log = pd.concat([waits, log]).sort_index(kind="stable")
    for rows in (log, log.sort_values("participant", kind="stable")):
        hands = analysis.hands(rows).set_index(["pair", "hand"]).loc[pd.MultiIndex.from_frame(HANDS[["pair", "hand"]])]
        assert hands["seconds"].sum() == pytest.approx(HANDS["seconds"].sum() + 5 * len(waits))


def test_pairs_that_never_acted_still_count_after_a_column_is_added():
    people = LOG[["participant", "group"]].drop_duplicates().assign(status="finished", actions_made=9)
    absent = pd.DataFrame({"participant": ["x", "y"], "partner": ["y", "x"], "group": "red"})
    log = analysis.load(LOG, people=pd.concat([people, absent.assign(status="unfinished", actions_made=0)]))
    for given in (log, log.assign(note="added")):
        assert analysis.compare(given, ["moves"], ["welch"]).attrition["started"].tolist() == [5, 4]


def test_pairs_in_which_no_number_has_had_a_turn_yet():
    log = pd.DataFrame({"pair": ["a", "b"], "participant": ["p1", "p3"], "group": ["red", "blue"], "hand": 1})
    log = log.assign(deal="2H 3H 4C 4H 3C 2C", position="color", action="target")
    assert "Group red: 1 pair" in str(analysis.check(log))
