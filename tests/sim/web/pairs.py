"""Two participants of one pair."""

from tests.sim.web.serving import DEALS, Participant, small_design

PAY = {"currency": "EUR", "fee": 5, "per_hand": 0.5, "per_move": 0.02}


def pairs_design(**keys):
    return small_design(**{"players": 2, "pay": PAY, "phases": [{"name": "test", "deals": DEALS[:1] * 2}]} | keys)


def both_ready(*two):
    for member in (*two, *two):
        member.state()
    return sorted(two, key=lambda member: member.view["place"])


def a_pair(client, **joining):
    """Color and Number, at their first hand."""
    return both_ready(Participant(client, **joining), Participant(client, **joining))


def take_turns(two, *moves):
    for move in moves:
        views = [member.screen() for member in two]
        next(member for member, view in zip(two, views) if view["position"] == view["place"]).act(move)
    return [member.screen() for member in two]


def seated_design(seats, **keys):
    return pairs_design(
        **keys | {"web": {"roster": seats, "partners": "seats", "assignment": "random"} | keys.get("web", {})}
    )


def at_seat(client, study, seat, **joining):
    code = next(code for code, own in study.roster.items() if own == seat)
    return Participant(client, link={"code": code}, **joining)
