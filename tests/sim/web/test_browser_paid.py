"""The whole of `paid` in three browsers, behind nginx, and back to mock recruiters."""

import re
import shutil
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from selenium import webdriver
from selenium.webdriver.support.ui import WebDriverWait

from sim.web.export import export_study
from tests.helpers import ROOT, program
from tests.sim.web.serving import ANSWERS, PAID_SOLUTIONS, RIGHT, TOKEN, paid_design
from tests.sim.web.visiting import PHONE, Visitor

BY_MOVES = {"groups.red.pay": {"per_move": 0.02}}  # so that the payment does not depend on the test's speed
PROLIFIC_LINK = "?PROLIFIC_PID=5f3a9c0e1b2d4e6f7a8b9c0d&STUDY_ID=60aa&SESSION_ID=61bb"


def walk(click, write, shown, seen=lambda name: None):
    """From consent to the last page, through a driver's own ways to click, to type and to look."""
    seen("welcome")
    click("#agree")
    click(".group button")
    seen("instructions")
    click("#begin")
    for name, answer in (RIGHT | {"target": 1}).items():
        if shown(f"[data-question={name}]"):
            click(f"[data-question={name}] [value='{answer}']")
    click("#send")
    assert "not right" in shown("[data-question=target] .fault")
    seen("quiz")
    click("[data-question=target] [value='2']")
    click("#send")
    for moves in PAID_SOLUTIONS:
        seen("phase")
        click("#begin")
        for move in moves:
            click("#board .active")
            seen("game")
            click("#pass" if move == "pass" else f"#board [data-place={move}]")
        click("#next")
    write("[data-question=age] input", "3o")
    click("#send")
    assert "a number" in shown("[data-question=age] .fault")
    seen("questionnaire")
    for name, field in (("age", "input"), ("strategy", "textarea")):
        write(f"[data-question={name}] {field}", str(ANSWERS[name]))
    for name in ("plays_cards", "difficulty"):
        click(f"[data-question={name}] [value='{ANSWERS[name]}']")
    click("#send")
    seen("finished")
    # 0.50 less 4 moves and 0.50 less 2 moves, at 0.02 each, are 0.88, which is rounded up to 0.90.
    assert shown("dd.payment") == "3.90 GBP"


def walk_in_chromium(visitor, seen=lambda name: None):
    def shown(selector):
        return visitor.page.locator(selector).count() and visitor.page.inner_text(selector)

    walk(visitor.use, visitor.page.fill, shown, seen)
    assert not visitor.errors


def check_stored(db):
    (person,) = export_study(db).people.to_dict("records")
    expected = ANSWERS | {"plays_cards": "Sometimes", "quiz_attempts": 2, "status": "finished", "payment": "3.90"}
    assert {name: person[name] for name in expected} == expected
    return person


@pytest.fixture
def recruiter():
    """A mock that notes what it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append((self.path, self.headers["referer"]))
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.shutdown()


def test_from_a_roster_code_with_every_screen_accessible(browser, site):
    server, checked, axe = site(paid_design(**BY_MOVES)), set(), Axe()
    visitor = Visitor(browser.new_context(), server.url)

    def check(name, page=visitor.page):
        if name not in checked:
            checked.add(name)
            found = axe.run(page)
            assert not found.violations_count, f"{name}: {found.generate_report()}"

    check("door")
    visitor.page.fill("#roster-code", "WRONG")
    visitor.use("#door button")
    visitor.sees("#trouble", "not known")
    visitor.page.fill("#roster-code", code := min(server.study.roster).lower())
    visitor.use("#door button")
    walk_in_chromium(visitor, check)
    Visitor(browser.new_context(), f"{server.url}?code={code}").sees("#code", check_stored(server.db)["code"])
    (page := browser.new_page()).goto(f"{server.url}admin#{TOKEN}")
    expect(page.locator("#people")).to_contain_text("3.90 GBP")
    check("experimenter", page)


def test_from_sona_and_back_on_a_phone(browser, site, recruiter):
    path = "/webstudy_credit.aspx?experiment_id=7&credit_token=abc&survey_code="
    server = site(paid_design(**BY_MOVES, **{"web.sona.completion_url": f"{recruiter.url}{path}XXXX"}))
    walk_in_chromium(visitor := Visitor(browser.new_context(**PHONE), server.url + "?survey_code=40213", "tap"))
    with visitor.page.expect_navigation():
        visitor.page.click("#way-back")
    assert recruiter.asked[0] == (path + "40213", None)
    assert check_stored(server.db)["outside_id"] == "40213"


def test_from_prolific_and_back_behind_the_manuals_nginx(browser, site, recruiter, tmp_path, request):
    path = "/submissions/complete?cc=C1ABC"
    server = site(paid_design(**BY_MOVES, **{"web.prolific.completion_url": recruiter.url + path}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    example = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/how-to/run-the-experiment.md").read_text("utf-8"), re.S)[1]
    example = example.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8000", f":{server.port}")
    folders = "".join(f"{name}_temp_path .;" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log logged.txt info; events {}\n"
        f"http {{ {folders} access_log logged.txt;\n{example} }}"
    )
    keys = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout privkey.pem -out fullchain.pem"
    subprocess.run([program("openssl"), *keys.split()], cwd=tmp_path, check=True, capture_output=True)
    nginx = subprocess.Popen(
        [program("/usr/sbin/nginx", "nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "logged.txt"]
    )
    request.addfinalizer(lambda: nginx.terminate() or nginx.wait())
    while not (tmp_path / "nginx.pid").exists():
        assert nginx.poll() is None
        time.sleep(0.05)

    context = browser.new_context(ignore_https_errors=True)
    walk_in_chromium(visitor := Visitor(context, f"https://127.0.0.1:{port}/{PROLIFIC_LINK}"))
    with visitor.page.expect_navigation():
        visitor.page.click("#way-back")
    assert recruiter.asked[0] == (path, None)
    person = check_stored(server.db)
    assert [person[name] for name in ("recruiter", "recruiter_study", "recruiter_session")] == [
        "prolific",
        "60aa",
        "61bb",
    ]
    server.kill()  # nginx would log this error with the visitor's address and link
    assert context.new_page().goto(f"https://127.0.0.1:{port}/{PROLIFIC_LINK}").status == 502
    assert not re.search("127.0.0.1|PROLIFIC", (tmp_path / "logged.txt").read_text())


def installed(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def firefox(request):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox") or installed("firefox-esr")
    options.add_argument("-headless")
    # One page needs no further processes, which take most of Firefox's start.
    for name in ("fission.autostart", "dom.ipc.processPrelaunch.enabled", "extensions.webextensions.remote"):
        options.set_preference(name, False)
    return webdriver.Firefox(options, webdriver.FirefoxService(installed("geckodriver")))


def webkit(request):
    driver = installed("WebKitWebDriver")
    screen = subprocess.Popen(
        [installed("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x1024x24"], stdout=subprocess.PIPE
    )
    request.addfinalizer(lambda: screen.terminate() or screen.communicate())
    monkeypatch = request.getfixturevalue("monkeypatch")
    monkeypatch.setenv("DISPLAY", f":{int(screen.stdout.readline())}")
    monkeypatch.setenv("WEBKIT_DISABLE_COMPOSITING_MODE", "1")  # there is no graphics card to do it
    return webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), webdriver.WebKitGTKService(driver))


@pytest.mark.parametrize("start", [firefox, webkit])
def test_in_other_browsers(site, start, request):
    server, driver = site(paid_design(**BY_MOVES)), start(request)
    request.addfinalizer(driver.quit)
    until = WebDriverWait(driver, 30, 0.02).until

    def find(selector):
        until(lambda _: driver.find_element("id", "game").get_attribute("aria-busy") == "false")
        return driver.find_elements("css selector", selector)

    def click(selector):
        if selector in ("#begin", "#next", "#send", "#board .active"):
            time.sleep(0.4)  # it may lie where the last click was
        find(selector)[0].click()

    def write(selector, text):
        find(selector)[0].clear()
        find(selector)[0].send_keys(text)

    driver.get(server.url + PROLIFIC_LINK)
    walk(click, write, lambda selector: "".join(found.text for found in find(selector)))
    check_stored(server.db)
