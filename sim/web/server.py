"""Start the experiment's server."""

import mimetypes
import re
import secrets
import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from filelock import FileLock, Timeout

from sim.games import DesignSource, load_design
from sim.support.errors import InputError, counted, first_few
from sim.target_the_two.design import TargetTheTwoDesign
from sim.web import changes, experimenter
from sim.web.bots import rehearse
from sim.web.play.limits import Refusal
from sim.web.recruiters import written_reward
from sim.web.routes.app import create_app
from sim.web.storage import database
from sim.web.study import Study


def run(
    source: DesignSource, path: Path, host: str, port: int, token: str | None, sitting: str | None = None, bots: int = 0
) -> None:
    design = load_design(source)
    if not isinstance(design, TargetTheTwoDesign):
        raise InputError(f"Only Target The Two can be played in a browser, and this design is of {design.game}.")
    if token is not None and not re.fullmatch(r"[A-Za-z0-9_\-]{16,200}", token):
        raise InputError("The token must be 16 to 200 letters, digits, - or _. Leave it out to get a random one.")
    token = token or secrets.token_urlsafe(24)
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say text/plain, which browsers refuse
    with _listener(host, port) as listener, _alone_with(path):
        study = Study(path, design)
        if sitting is not None:
            try:
                changes.name_sitting(study, sitting)
            except Refusal as refusal:
                raise InputError(f"--sitting: {refusal} Choose another.") from None
        config = uvicorn.Config(
            create_app(study, token),
            access_log=False,  # it would hold addresses
            log_level="warning",
            server_header=False,
            timeout_keep_alive=60,
            timeout_graceful_shutdown=5,
        )
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(
            f"Participants: {address}/\nExperimenter: {address}/admin#{token}",
            *_notes(study, design, address),
            sep="\n",
        )
        if bots:
            _rehearse(uvicorn.Server(config), listener, study, token, bots)
        else:
            print("Stop with Ctrl-C.", flush=True)
            uvicorn.Server(config).run([listener])


def _listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Choose another --port or --host."
        ) from None
    # Inherited by each connection. Without it, every answer waits 40 ms for the client's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _alone_with(path: Path) -> Iterator[None]:
    """Each server keeps the study in memory, so two would hand out the same places. A kill frees the lock."""
    real = path.resolve()
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(real.with_name(f".{real.name}.lock")).acquire(timeout=2)
    except Timeout:
        raise InputError(f"{path}: another `ttt serve` is using it. Stop that one, or give another --db.") from None
    except OSError as error:
        raise InputError(f"{path}: its folder cannot be written ({error.strerror}). Give another --db.") from None
    with lock:
        yield


def _notes(study: Study, design: TargetTheTwoDesign, address: str) -> Iterator[str]:
    web = study.design.web
    if differing := database.differences(design, study.design):
        yield f"This study goes on with the design that it began with, which differs in: {', '.join(differing)}."
    if re.search("YOURCODE|YOURTOKEN", web.model_dump_json(include={"prolific", "sona"})):
        yield "The recruiters' return addresses are still our examples. Nobody will be credited until you replace them."
    if codes := experimenter.overview(study)["unused_codes"]:
        yield f"{counted(len(codes), 'unused code')}, on the experimenter's page. With one: {address}/?code={codes[-1]}"
    if web.prolific:
        yield "For Prolific, add: ?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
        if reward := written_reward(study.design):
            yield f"On Prolific, set the study's reward to {reward}. The bonuses hold the rest of each payment."
    if web.sona:
        yield "For SONA, add: ?survey_code=%SURVEY_CODE%"
    for language in web.offered_languages:
        if missing := web.untranslated(language):
            yield f"In {language}, {counted(len(missing), 'text')} will show in English: {first_few(missing)}."
    if study.sitting:
        yield f"Sitting: {study.sitting}"
    if study.clock.paused:
        yield "The study is paused."


def _rehearse(server: uvicorn.Server, listener: socket.socket, study: Study, token: str, bots: int) -> None:
    changes.dismiss_bots(study)
    print(f"Rehearsing with {counted(bots, 'synthetic player')}.", flush=True)
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    with ThreadPoolExecutor(1) as aside:
        rehearsal = aside.submit(rehearse, study.design, host, port, token, bots)
        rehearsal.add_done_callback(lambda _: setattr(server, "should_exit", True))
        server.run([listener])
    ends = ", ".join(f"{count:,} {end}" for end, count in rehearsal.result().most_common())
    print(f"The rehearsal is over: {ends}. Its synthetic data: ttt export {study.path} --bots --out bots.csv")
