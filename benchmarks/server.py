"""500 people at once in a paid study on loopback: latency against an empty route's, and two kills that lose nothing."""

import asyncio
import json
import random
import secrets
import statistics
import tempfile
import time
from decimal import Decimal
from pathlib import Path

from benchmarks.measuring import finish, hold, sized
from sim.web.export import export_study
from tests.sim.web.serving import ANSWERS, DEALS, RIGHT, SOLUTION, Server, paid_design

PEOPLE, HANDS, KILLS = sized((500, 10, 2), (4, 3, 1))
MEAN_PAUSE = sized(1.0, 0.01)  # seconds between a person's requests; simulated players take 1.1
SCRIPT = [action for move in SOLUTION[:4] for action in ("peek", move)]
PHASES = [{"name": "test", "deals": [DEALS[0]] * HANDS}]
DESIGN = paid_design(participants=PEOPLE // 2).changed({"phases": PHASES})


class Browser:
    """A bare HTTP client: a full one would be slower than the server, and hide its latency."""

    def __init__(self, port):
        self.port, self.secret, self.writer = port, secrets.token_hex(24), None
        self.latencies, self.retries, self.earned = {"act": [], "ping": []}, 0, []

    async def once(self, route, body):
        if self.writer is None:
            self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        content, start = json.dumps(body) if body else "", time.perf_counter()
        self.writer.write(
            f"{'POST' if body else 'GET'} /api/{route} HTTP/1.1\r\nhost: localhost\r\n"
            f"authorization: Bearer {self.secret}\r\n"
            f"content-type: application/json\r\ncontent-length: {len(content)}\r\n\r\n{content}".encode()
        )
        head = await self.reader.readuntil(b"\r\n\r\n")
        answer = await self.reader.readexactly(int(head.split(b"content-length: ")[1].split()[0]))
        self.latencies.get(route, []).append(time.perf_counter() - start)
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(head + answer)
        return json.loads(answer)

    async def ask(self, route, **body):
        while True:
            try:
                return await self.once(route, body)
            except (OSError, asyncio.IncompleteReadError):
                self.writer, self.retries = None, self.retries + 1
                await asyncio.sleep(random.uniform(0.25, 1))

    async def take_part(self, number):
        await asyncio.sleep(random.uniform(0, 5 * MEAN_PAUSE))
        view = await self.ask("join", outside_id=f"n{number}", consent=True)
        while view["screen"] != "finished":
            await asyncio.sleep(pause := random.uniform(0, 2 * MEAN_PAUSE))
            if random.random() < 0.2:  # among the actions, so that both meet the same load
                await self.ask("ping")
            elif view["screen"] == "game" and not view["ended"]:
                sequence, action = view["sequence"], SCRIPT[view["sequence"] % len(SCRIPT)]
                view = await self.ask("act", sequence=sequence, turn=view["turn"], action=action, rt_ms=1000 * pause)
                self.earned += [Decimal(view["earned"])] if "earned" in view else []
            else:
                view = await self.ask("submit", turn=view["turn"], answers=RIGHT | ANSWERS)
        self.last_page = view


async def kill_now_and_then(server):
    for _ in range(KILLS):
        await asyncio.sleep(20 * MEAN_PAUSE)
        server.kill()
        await asyncio.to_thread(server.start)


async def run(server, browsers):
    await asyncio.gather(kill_now_and_then(server), *(one.take_part(number) for number, one in enumerate(browsers)))


def owed(group, rows):
    """From the log alone, in whole cents."""
    by_hand = rows.groupby("hand")["paid_ms"].sum()
    cents = sum(max(50 - ms // 1000, 0) for ms in by_hand) if group == "red" else len(by_hand) * (50 - 2 * 4)
    return Decimal(300 + -(-int(cents) // 10) * 10) / 100


def served(design, kind):
    """The browsers once all are through, and the study's export."""
    with tempfile.TemporaryDirectory(dir=".") as folder:  # not the system's folder, which may be in memory
        server = Server(Path(folder).absolute(), design).start()
        browsers = [kind(server.port) for _ in range(PEOPLE)]
        try:
            asyncio.run(asyncio.wait_for(run(server, browsers), 600))
        finally:
            server.kill()
        return browsers, export_study(server.db)


if __name__ == "__main__":
    browsers, study = served(DESIGN, Browser)
    logs, sheet = dict(list(study.log.groupby("outside_id"))), study.payments.set_index("code")["payment"]
    wrong_actions = wrong_payments = 0
    for number, browser in enumerate(browsers):
        rows, page = logs[f"n{number}"], browser.last_page
        wrong_actions += rows["action"].tolist() != SCRIPT * HANDS
        as_shown = DESIGN.fee(page["group"]) + DESIGN.pay.rounded(sum(browser.earned))
        wrong_payments += (
            len({Decimal(sheet[page["code"]]), Decimal(page["pay"]["payment"]), as_shown, owed(page["group"], rows)})
            > 1
        )
    print(f"{len(study.log):,} actions and {len(sheet)} payments")
    hold("people who met a dead server", sum(browser.retries > 0 for browser in browsers), at_least=PEOPLE)
    hold("people with an action lost or doubled", wrong_actions, at_most=0)
    hold("payments lost, doubled or unlike what was shown", wrong_payments + abs(len(sheet) - PEOPLE), at_most=0)
    empty, action = (
        statistics.quantiles([t for one in browsers for t in one.latencies[route]], n=20) for route in ("ping", "act")
    )
    print(f"median: empty route {1000 * empty[9]:.2f} ms, action {1000 * action[9]:.2f} ms")
    print(f"95th percentile: empty route {1000 * empty[18]:.1f} ms, action {1000 * action[18]:.1f} ms")
    hold("median latency over the empty route's", action[9] / empty[9], at_most=3)
    finish()
