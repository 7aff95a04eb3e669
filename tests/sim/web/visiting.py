"""A participant in a browser."""

import math
import time

from playwright.sync_api import expect

from tests.sim.web.serving import TOKEN

KEYS = {"color": "q", "target": "w", "number": "e", "down_color": "a", "up": "s", "down_number": "d", "pass": "p"}
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


class Visitor:
    def __init__(self, context, url, means="click"):
        self.page, self.means, self.errors, self.requests = context.new_page(), means, [], []
        self.last = (-99, -99)
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(url)
        self.page.locator(".screen:visible").wait_for()
        self.settle()

    def settle(self):
        expect(self.page.locator("#game")).not_to_have_attribute("aria-busy", "true", timeout=60_000)

    def use(self, selector):
        control = self.page.locator(selector)
        box = control.evaluate("one => (one.scrollIntoViewIfNeeded(), one.getBoundingClientRect().toJSON())")
        middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        if self.means != "keys" and math.dist(middle, self.last) < 15:
            self.page.wait_for_timeout(400)  # or it would be a double click
        self.last = middle
        control.press("Enter") if self.means == "keys" else getattr(control, self.means)()
        self.settle()

    def choose(self, place):
        if self.means == "keys":
            self.page.keyboard.press(KEYS[place])
            self.settle()
        else:
            self.use("#pass" if place == "pass" else f"#board [data-place={place}]")

    def look(self):
        self.choose(self.page.locator("#board .active").get_attribute("data-place"))

    def move(self, *moves):
        for move in moves:
            self.look()
            self.choose(move)
            if self.page.locator("#next").is_visible():
                self.use("#next")

    def join(self, group="red"):
        self.use(f"[data-group={group}] button")
        return self

    def sees(self, selector, text):
        expect(self.page.locator(selector)).to_be_visible()
        expect(self.page.locator(selector)).to_contain_text(text)

    def hide(self, is_hidden=True):
        """A headless browser has no tab in the background, so we tell the page what a real one would."""
        self.page.evaluate(
            """(hidden) => {
                Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            is_hidden,
        )

    def let_pass(self, seconds):
        """Move on the clock of a browser that `with_movable_clock` has made."""
        self.page.evaluate("(ms) => (localStorage.ahead = Number(localStorage.ahead ?? 0) + ms)", 1000 * seconds)


def with_movable_clock(browser):
    context = browser.new_context()
    context.add_init_script("{ const now = Date.now; Date.now = () => now() + Number(localStorage.ahead ?? 0); }")
    return context


def in_the_lobby(context, url):
    visitor = Visitor(context, url, "keys")
    visitor.use("#groups button >> nth=0")
    visitor.use("#begin")
    return visitor


def experimenters_page(browser, server, answer=""):
    """It agrees to every dialog, types `answer` where one asks, and keeps their texts in `asked`."""
    page = browser.new_context(viewport={"width": 1280, "height": 800}).new_page()
    page.asked = []
    page.on("dialog", lambda dialog: page.asked.append(dialog.message) or dialog.accept(answer))
    page.goto(f"{server.url}admin#{TOKEN}")
    page.locator("#overview").wait_for()
    return page


def until(condition):
    """For what the server learns without answering anyone."""
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
