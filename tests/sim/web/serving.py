"""A real `ttt serve` on loopback, and a participant who talks to it."""

import json
import secrets
import subprocess

import httpx

from sim.games import load_design
from tests.helpers import ROOT, TTT

TOKEN = "a-token-for-the-tests"
DEALS = ["4C 2C 3H 4H 3C 2H", "2H 3H 4H 4C 3C 2C"]
SOLUTION = ["down_color", "down_number", "pass", "target", "target"]


def small_design(**keys):
    return load_design({"groups": {"red": {}, "blue": {}}, "phases": [{"name": "test", "deals": DEALS}], **keys})


class Server:
    def __init__(self, folder, design):
        self.design, self.db, self.port = folder / "design.toml", folder / "study.db", 0
        self.design.write_text(design.to_toml(), "utf-8")

    def start(self):
        command = [*TTT, "serve", self.design, "--db", self.db, "--port", str(self.port), "--token", TOKEN]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT)
        self.url = self.process.stdout.readline().split()[-1]
        self.port = httpx.URL(self.url).port
        httpx.get(self.url + "api/ping", trust_env=False, timeout=30).raise_for_status()
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Participant:
    def __init__(self, client, **joining):
        self.client, self.headers = client, {"authorization": f"Bearer {secrets.token_hex(24)}"}
        self.joined = self.post("join", **{"group": "red", **joining})
        self.view = self.joined.json()

    def post(self, route, **body):
        return self.client.post(
            f"/api/{route}", content=json.dumps(body), headers={**self.headers, "content-type": "application/json"}
        )

    def state(self):
        return self.client.get("/api/state", headers=self.headers).json()

    def act(self, *actions):
        for action in actions:
            self.view = (
                self.post("act", sequence=self.view["sequence"], action=action, rt_ms=700).raise_for_status().json()
            )
        return self.view

    def move(self, *moves):
        return self.act(*(action for move in moves for action in ("peek", move)))
