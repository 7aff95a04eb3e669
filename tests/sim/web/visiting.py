"""A participant in a browser."""

import math

from playwright.sync_api import expect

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
