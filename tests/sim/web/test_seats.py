"""The draw by desk, and moving someone to another desk."""

import random
from collections import Counter

import pytest

from tests.sim.web.pairs import at_seat, seated_design
from tests.sim.web.serving import admin, change


def groups_of_desks(client, order, wait):
    """In the order in which the desks were drawn. Some people take long, and their pages fall silent."""
    desks = {}
    for seat in order:
        view = at_seat(client, client.study, seat, skips=bool(seat % 3)).view
        assert desks.setdefault((seat + 1) // 2, view.get("group")) == view.get("group")
        wait(20 * (seat % 2))
    return list(desks.values())


@pytest.mark.parametrize("seed", range(8))
def test_any_order_of_arrival_gives_whole_blocks(serve, wait, seed):
    staggered = [1, *(seat for odd in range(3, 16, 2) for seat in (odd, odd - 1)), 16]
    order = random.Random(seed).sample(range(1, 17), 16) if seed else staggered
    groups = groups_of_desks(serve(seated_design(16)), order, wait)
    assert Counter(groups[:4]) == Counter(groups[4:]) == {"red": 2, "blue": 2}


@pytest.mark.parametrize("seed", range(8))
def test_a_quota_is_filled_by_whole_desks_and_never_passed(serve, wait, seed):
    client = serve(seated_design(6, participants=2, web={"quota": True}))
    first, second, turned_away = groups_of_desks(client, random.Random(seed).sample(range(1, 7), 6), wait)
    assert ({first, second}, turned_away) == ({"red", "blue"}, None)
    assert admin(client, "progress").json()["places_held"] == {"red": 2, "blue": 2}


def test_reseating_takes_nobodys_partner_and_mixes_no_groups(serve):
    client = serve(seated_design(8, participants=2, web={"quota": True}))
    for seat in (1, 3):
        at_seat(client, client.study, seat)
    assert "another group" in change(client, 0, "reseat", seat=3).json()["message"]
    assert "at that desk already" in change(client, 0, "reseat", seat=2).json()["message"]
    assert "there is no seat 9" in change(client, 0, "reseat", seat=9).json()["message"]
    assert "now has seat 1" in change(client, 0, "reseat", seat=5).json()["said"]
    client = serve(client.study.design)
    assert at_seat(client, client.study, 5).view["screen"] == "lobby"
    rows = admin(client, "progress").json()["participants"]
    assert [(row["seat"], row["group"]) for row in rows[::2]] == [(6, rows[0]["group"]), (5, rows[0]["group"])]


def test_a_desk_with_two_people_is_not_broken_up(serve):
    client = serve(seated_design(4, groups={"red": {}}))
    for seat in (1, 3, 4):
        at_seat(client, client.study, seat, skips=False)
    assert "has a neighbour already" in change(client, 0, "reseat", seat=3).json()["message"]
    assert change(client, 0, "release").status_code == 409
