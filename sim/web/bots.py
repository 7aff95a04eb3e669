"""Rehearse a study: the design's simulated players go through the routes that a browser uses."""

import json
import math
import random
import secrets
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cached_property
from http.client import HTTPConnection
from itertools import cycle
from typing import Any

import pandas as pd

from sim.games import play
from sim.support.errors import InputError
from sim.target_the_two.design import TargetTheTwoDesign
from sim.target_the_two.design.questions import Question

AT_ONCE = 16
WRONG_AT_FIRST = 0.2  # the chance of a wrong answer in a bot's first attempt at the quiz
UNTIMED_MS, PEEK_MS = 1000.0, 500.0  # for players who have no times, or who move without a peek


def rehearse(design: TargetTheTwoDesign, host: str, port: int, token: str, count: int) -> Counter[str]:
    """How many bots came to which end."""
    design = design.without_limits()  # bots do not wait, so the server never cuts their hands short

    def run(number: int, group: str) -> str:
        with closing(HTTPConnection(host, port, timeout=60)) as connection:
            return _Bot(design, connection, number).run(group, token)

    play(design, {next(iter(design.groups)): range(design.players)}, 0, {})  # compiles now, and not while a bot waits
    with ThreadPoolExecutor(AT_ONCE) as threads:
        groups = cycle(group for group in design.groups for _ in range(design.players))
        return Counter(threads.map(run, range(count), groups))


class _Bot:
    def __init__(self, design: TargetTheTwoDesign, connection: HTTPConnection, number: int) -> None:
        self.design, self.connection, self.rng = design, connection, random.Random(number)
        self.headers = {"authorization": f"Bearer {secrets.token_hex(24)}", "content-type": "application/json"}
        self.view: dict[str, Any] = {}

    def ask(self, route: str, **body: Any) -> None:
        self.connection.request("POST", f"/api/{route}", json.dumps(body), self.headers)
        self.view = json.loads(self.connection.getresponse().read())
        if self.view.get("error") == "busy":
            time.sleep(0.5)
            self.ask(route, **body)
        elif self.view.get("error") not in (None, "full", "closed"):
            raise InputError(f"The rehearsal stopped at /api/{route}: {self.view['message']}")

    def run(self, group: str, token: str) -> str:
        self.ask("join", group=group, language=self.design.web.language, consent=True, rehearsal=token)
        if "error" in self.view:
            return "turned away by the quota"
        while self.view["screen"] != "finished":
            if self.view["screen"] == "paused":
                raise InputError("The study is paused. Let it go on, on the experimenter's page, and rehearse again.")
            if "version" in self.view and self.view["screen"] != "game":
                self.ask("wait", version=self.view["version"])
            elif self.view["screen"] != "game" or self.view["ended"]:
                self.ask("submit", turn=self.view["turn"], answers=self.answers())
            elif (rows := self.log[self.log["hand"] == self.view["hand"]]).empty:
                return "left"
            elif "place" in self.view:
                self.play_own_side(rows[rows["position"] == self.view["place"]])
            else:
                self.play_hand(rows)
        return self.view["status"].replace("_", " ")

    @cached_property
    def log(self) -> pd.DataFrame:
        """The server deals a member, or a pair, what the simulator deals them at this seed."""
        first, players = self.view["member"] * self.design.players, self.design.players
        log = play(self.design, {self.view["group"]: range(first, first + players)}, self.design.deal_seed, {})
        return log.fillna({"rt_ms": UNTIMED_MS})

    def play_hand(self, rows: pd.DataFrame) -> None:
        for action, rt_ms in zip(rows["action"], rows["rt_ms"]):
            if action != "peek" and self.view.get("position") and not self.view["cards"][self.view["position"]]:
                self.act("peek", PEEK_MS)
            if self.view.get("position"):
                self.act(action, rt_ms)

    def play_own_side(self, rows: pd.DataFrame) -> None:
        actions = zip(rows["action"], rows["rt_ms"])
        while self.view.get("position"):
            if "version" in self.view:
                self.ask("wait", version=self.view["version"])
            else:
                self.act(*next(actions))

    def act(self, action: str, rt_ms: float) -> None:
        self.ask("act", sequence=self.view["sequence"], turn=self.view["turn"], action=action, rt_ms=rt_ms, away_ms=0)

    def answers(self) -> dict[str, Any]:
        if self.view["screen"] == "questionnaire":
            return {question.name: self.invented(question) for question in self.design.questionnaire or ()}
        answers = {}
        for asked in self.design.quiz or () if self.view["screen"] == "quiz" else ():
            errs = self.view["attempt"] == 1 and self.rng.random() < WRONG_AT_FIRST
            answers[asked.name] = asked.answer % len(asked.choices) + 1 if errs else asked.answer
        return answers

    def invented(self, question: Question) -> Any:
        if question.choices:
            return self.rng.randint(1, len(question.choices))
        if question.kind == "text":
            return "synthetic"
        low = question.low if question.low is not None else min((question.high or 0) - 100, 0)
        high = question.high if question.high is not None else low + 100
        if math.ceil(low) > math.floor(high):
            return low
        return self.rng.randint(math.ceil(low), math.floor(high))
