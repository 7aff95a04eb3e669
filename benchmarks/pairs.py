"""Pairs: the simulator's cost for each row, and 250 pairs at once on a server that is killed twice."""

import asyncio
import random
import statistics
import time
from decimal import Decimal

from scipy import stats

import sim
from benchmarks import pair_cohorts
from benchmarks.measuring import best_seconds, finish, hold, sized
from benchmarks.server import HANDS, MEAN_PAUSE, PEOPLE, PHASES, Browser, served
from tests.sim.web.pairs import pairs_design
from tests.sim.web.serving import SOLUTION

SCRIPT = ["direct", *SOLUTION[:4]]  # Color begins with a refusal, which Number never hears of
DESIGN = pairs_design(participants=PEOPLE // 2, phases=PHASES, web={"assignment": "random"})
OWN = {"color": [SCRIPT[at] for at in (0, 1, 3)], "number": [SCRIPT[at] for at in (2, 4)]}


class Member(Browser):
    async def take_part(self, number):
        await asyncio.sleep(random.uniform(0, 5 * MEAN_PAUSE))
        self.sent, self.heard = {}, {}
        view = await self.ask("join", outside_id=f"n{number}")
        while view["screen"] != "finished":
            if "version" in view:
                view = await self.ask("wait", version=view["version"])
                self.heard.setdefault((view.get("hand"), view.get("moves")), time.perf_counter())
                continue
            await asyncio.sleep(pause := random.uniform(0, 2 * MEAN_PAUSE))
            if view["screen"] == "game" and not view["ended"]:
                sequence, own = view["sequence"], OWN[view["place"]]
                self.sent[view["hand"], view["moves"] + 1] = time.perf_counter()
                action = own[sequence % len(own)]
                view = await self.ask("act", sequence=sequence, turn=view["turn"], action=action, rt_ms=1000 * pause)
            else:
                view = await self.ask("submit", turn=view["turn"])
        self.last_page = view


def simulation(people):
    for player in ("human", "routine"):
        designs = [sim.load_design("pairs").changed({"players": count, "player": player}) for count in (1, 2)]
        alone, paired = best_seconds(*(lambda design=design: sim.simulate(design, people) for design in designs))
        rows = [len(sim.simulate(design, people)) for design in designs]
        print(f"{player}: {rows[0]:,} rows in {alone:.2f} s alone, and {rows[1]:,} in {paired:.2f} s in pairs")
        hold(f"a pair's row over the solitaire's, for {player}", paired / rows[1] / (alone / rows[0]), at_most=2)


def members_as_independent(studies):
    """What we do not do. The placebo `a row for each member` has the same studies."""
    found = 0
    for seed in range(studies):
        hands = pair_cohorts.a_row_for_each_member(pair_cohorts.pairs(seed, pair_cohorts.VARIED))
        means = hands.query("phase == 'test' and solved").groupby(["group", "participant"])["moves"].mean()
        found += stats.ttest_ind(means["red"], means["blue"], equal_var=False).pvalue < 0.05
    print(f"counted as independent, members of like groups differ in {found / studies:.1%} of {studies} studies")


def server():
    members, study = served(DESIGN, Member)
    people = study.people.set_index("participant")
    browser_of = {label: members[int(outside_id[1:])] for label, outside_id in people["outside_id"].items()}
    played, sheet = study.log.groupby("pair")["action"].agg(list), study.payments.set_index("code")["payment"]
    owed = 5 + HANDS * (Decimal("0.5") - 4 * Decimal("0.02"))
    paid = [{Decimal(sheet[one.last_page["code"]]), Decimal(one.last_page["pay"]["payment"])} for one in members]
    delays = [
        browser_of[partner].heard[move] - sent
        for label, partner in people["partner"].items()
        for move, sent in browser_of[label].sent.items()
    ]
    print(f"{len(study.log):,} actions of {len(played)} pairs, and {len(sheet)} payments")
    hold("people who met a dead server", sum(one.retries > 0 for one in members), at_least=PEOPLE)
    hold("pairs with an action lost or doubled", PEOPLE // 2 - sum(own == SCRIPT * HANDS for own in played), at_most=0)
    hold("payments lost, doubled or wrong", sum(own != {owed} for own in paid) + abs(len(sheet) - PEOPLE), at_most=0)
    own = statistics.median(seconds for one in members for seconds in one.latencies["act"])
    middle, high = statistics.median(delays), statistics.quantiles(delays, n=10)[8]
    print(f"until the partner has a move: median {1000 * middle:.1f} ms, 90th percentile {1000 * high:.1f} ms")
    hold("that median over the mover's own wait for an answer", middle / own, at_most=3)


if __name__ == "__main__":
    simulation(sized(4000, 4))
    members_as_independent(sized(400, 2))
    server()
    finish()
