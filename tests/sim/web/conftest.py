from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

from sim.web.play import clock
from sim.web.routes import app
from sim.web.study import Study
from tests.helpers import launch_chromium
from tests.sim.web.serving import TOKEN, ServerInThread, small_design


@pytest.fixture
def db(tmp_path):
    return tmp_path / "study.db"


@pytest.fixture
def serve(db):
    """Starts the application without a socket, and stops any that it started before."""
    with ExitStack() as stack:

        def start(design=None, **keys):
            stack.close()
            study = Study(db, design or small_design(**keys))
            client = stack.enter_context(TestClient(app.create_app(study, TOKEN)))
            client.study = study
            return client

        start.stop = stack.close
        yield start


@pytest.fixture
def wait(monkeypatch):
    """Stops the server's clock, and moves it on by seconds."""
    now = [1_800_000_000_000]
    monkeypatch.setattr(clock, "now_ms", lambda: now[0])
    return lambda seconds: now.__setitem__(0, now[0] + round(1000 * seconds))


@pytest.fixture(scope="module")
def chromium():
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def browser(chromium):
    yield chromium
    for context in chromium.contexts:
        context.close()


@pytest.fixture
def site(tmp_path):
    """Starts a server on loopback."""
    servers = []
    yield (
        lambda design=None, **keys: (
            servers.append(ServerInThread(tmp_path, design or small_design(**keys))) or servers[-1]
        )
    )
    for server in servers:
        server.kill()
