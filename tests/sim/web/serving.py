"""A real `ttt serve` on loopback, and a participant who talks to it."""

import json
import secrets
import socket
import ssl
import subprocess
import threading

import httpx
import uvicorn

from sim.games import load_design
from sim.web.routes.app import create_app
from sim.web.study import Study
from tests.helpers import ROOT, TTT

TOKEN = "a-token-for-the-tests"
# It is plain HTTP, so no client need spend its time reading the certificates of the world.
ON_LOOPBACK = {"trust_env": False, "verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)}
DEALS = ["4C 2C 3H 4H 3C 2H", "2H 3H 4H 4C 3C 2C"]
SOLUTION = ["down_color", "down_number", "pass", "target", "target"]


def small_design(**keys):
    return load_design({"groups": {"red": {}, "blue": {}}, "phases": [{"name": "test", "deals": DEALS}], **keys})


def paid_design(**changes):
    """`paid`, with one known deal in each phase. The last is solved from Number, once the conditions are swapped."""
    deals = {"practice": DEALS[1], "training": DEALS[0], "test": "4H 3H 2H 4C 3C 2C"}
    short = {f"phases.{name}.{key}": value for name in deals for key, value in (("deals", [deals[name]]), ("hands", 1))}
    return load_design("paid").changed(short | changes)


PAID_SOLUTIONS = [["target"], SOLUTION[:4], ["pass", "target"]]
RIGHT = {"target": 2, "time": 1, "moves": 2}
ANSWERS = {"age": 30, "plays_cards": 2, "difficulty": 7, "strategy": '=1+1 <b>"sì"</b>'}


class ServerInThread:
    """Quicker to start than `Server`, and its clock can be set, but it cannot be killed."""

    def __init__(self, folder, design):
        self.db, listener = folder / "study.db", socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port, self.study = listener.getsockname()[1], Study(self.db, design)
        self.url = f"http://127.0.0.1:{self.port}/"
        config = uvicorn.Config(create_app(self.study, TOKEN), log_level="warning", timeout_graceful_shutdown=1)
        self.server = uvicorn.Server(config)
        self.thread = threading.Thread(target=self.server.run, args=([listener],))
        self.thread.start()
        self.client = httpx.Client(base_url=self.url, **ON_LOOPBACK)

    def kill(self):
        self.client.close()
        self.server.should_exit = True
        self.thread.join()


def admin(client, route, **body):
    headers = {"authorization": f"Bearer {TOKEN}"}
    return client.request("POST" if body else "GET", f"/api/admin/{route}", json=body or None, headers=headers)


class Server:
    def __init__(self, folder, design):
        self.design, self.db, self.port = folder / "design.toml", folder / "study.db", 0
        self.design.write_text(design.to_toml(), "utf-8")

    def start(self):
        command = [*TTT, "serve", self.design, "--db", self.db, "--port", str(self.port), "--token", TOKEN]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT)
        self.url = self.process.stdout.readline().split()[-1]
        self.port = httpx.URL(self.url).port
        httpx.get(self.url + "api/ping", timeout=30, **ON_LOOPBACK).raise_for_status()
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Participant:
    def __init__(self, client, skips=True, **joining):
        """One who `skips` goes past each screen of instructions at once."""
        self.client, self.headers = client, {"authorization": f"Bearer {secrets.token_hex(24)}"}
        self.joined = self.post("join", **{"group": "red", **joining})
        self.view, self.skips = self.joined.json(), skips
        self._skip()

    def _skip(self):
        while self.skips and (self.view.get("screen") == "instructions" or self.view.get("ended")):
            self.submit()

    def post(self, route, **body):
        return self.client.post(
            f"/api/{route}", content=json.dumps(body), headers={**self.headers, "content-type": "application/json"}
        )

    def state(self):
        self.screen()
        self._skip()
        return self.view

    def send(self, action, **changes):
        place = {"sequence": self.view["sequence"], "turn": self.view["turn"]}
        return self.post("act", **{"action": action, "rt_ms": 700} | place | changes)

    def act(self, *actions):
        for action in actions:
            self._skip()
            self.view = self.send(action).raise_for_status().json()
        return self.view

    def move(self, *moves):
        return self.act(*(action for move in moves for action in ("peek", move)))

    def screen(self):
        self.view = self.client.get("/api/screen", headers=self.headers).json()
        return self.view

    def submit(self, **answers):
        self.view = self.post("submit", turn=self.view["turn"], answers=answers).raise_for_status().json()
        return self.view

    def go_to_play(self):
        while self.view["screen"] in ("instructions", "quiz") or self.view.get("ended"):
            self.submit(**RIGHT)
        return self.view

    def finish_paid(self):
        for moves in PAID_SOLUTIONS:
            self.go_to_play()
            self.move(*moves)
        self.submit()
        return self.submit(**ANSWERS)


def change(client, number, what, **more):
    """What the experimenter does to the participant in that row of their page."""
    label = admin(client, "progress").json()["participants"][number]["participant"]
    return admin(client, "participant", participant=label, change=what, **more)
