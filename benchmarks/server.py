"""200 participants at once on loopback: nothing lost, and an action's latency against an empty route's."""

import asyncio
import json
import random
import secrets
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import finish, hold
from sim.web.export import export_log
from tests.sim.web.serving import Server, small_design

PEOPLE, ACTIONS = 200, 40


class Browser:
    """A bare HTTP client: a full one would be slower than the server, and hide its latency."""

    async def connect(self, port):
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", port)
        self.secret = secrets.token_hex(24)
        return self

    async def ask(self, route, body=None):
        content = json.dumps(body) if body else ""
        start = time.perf_counter()
        self.writer.write(
            f"{'POST' if body else 'GET'} /api/{route} HTTP/1.1\r\nhost: localhost\r\nauthorization: "
            f"Bearer {self.secret}\r\n"
            f"content-type: application/json\r\ncontent-length: {len(content)}\r\n\r\n{content}".encode()
        )
        head = await self.reader.readuntil(b"\r\n\r\n")
        answer = await self.reader.readexactly(int(head.split(b"content-length: ")[1].split()[0]))
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(head + answer)
        return time.perf_counter() - start


async def visit(browser, first, pause, acting):
    latencies = []
    for sequence in range(first, first + ACTIONS):
        await asyncio.sleep(random.uniform(0, 2 * pause))
        action = {"sequence": sequence, "action": ("peek", "pass")[sequence % 2], "rt_ms": 500}
        latencies.append(await (browser.ask("act", action) if acting else browser.ask("ping")))
    return latencies


async def main(port):
    browsers = [await Browser().connect(port) for _ in range(PEOPLE)]
    await asyncio.gather(*(browser.ask("join", {"group": "red"}) for browser in browsers))
    for first, (pace, pause) in enumerate({"an action every half second": 0.5, "without pause": 0}.items()):
        medians = []
        for acting in (False, True):
            visits = await asyncio.gather(*(visit(browser, first * ACTIONS, pause, acting) for browser in browsers))
            medians.append(statistics.median(latency for own in visits for latency in own))
        print(f"{pace}: empty route {1000 * medians[0]:.1f} ms, action {1000 * medians[1]:.1f} ms")
        hold(f"latency over the empty route, {pace}", medians[1] / medians[0], at_most=5)


with tempfile.TemporaryDirectory(dir=".") as folder:  # not the system's folder, which may be in memory
    server = Server(Path(folder).absolute(), small_design(max_moves=100)).start()
    try:
        asyncio.run(asyncio.wait_for(main(server.port), 300))
    finally:
        server.kill()
    hold("actions lost or doubled", abs(len(export_log(server.db)) - 2 * PEOPLE * ACTIONS), at_most=0)
finish()
