"""A participant's hands and eyes in a browser: real mouse, key and touch events, and screenshots."""

import io
import os
from pathlib import Path

import numpy as np
from PIL import Image

PATIENCE = 60_000  # milliseconds
LAST = ("end", "stopped")
TO_DISMISS = ("consent", "question", "full-screen", "card", "paused", "message")
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
WATCH = """([selector, patience]) => new Promise((resolve) => {
  const finish = (result) => { observer.disconnect(); clearTimeout(timer); resolve(result); };
  const look = () => document.querySelector(selector) && finish(document.body.dataset.screen);
  const [observer, timer] = [new MutationObserver(look), setTimeout(finish, patience, false)];
  observer.observe(document, { subtree: true, childList: true, attributes: true });
  look();
})"""


class Visitor:
    """The player names what it shows in its body's `data-screen`. `errors` has whatever the page has thrown."""

    def __init__(self, context, url, touch):
        self.context, self.touch, self.errors, self._presses = context, touch, [], 0
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE)
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("console", lambda line: "Content Security Policy" in line.text and self.errors.append(line.text))
        self.page.goto(url)

    def other_tab(self, url=None):
        return Visitor(self.context, url or self.page.url, self.touch)

    def reload(self):
        self.page.once("dialog", lambda dialog: dialog.accept())
        self.page.reload()

    def text(self):
        return self.page.inner_text("body")

    def wait_for(self, *names):
        """Wait for one of these screens, and give its name."""
        wanted = ", ".join(f"body[data-screen='{name}']" for name in (*names, "stopped"))
        name = self.until(wanted)
        assert name in names, (self.text(), self.errors)
        return name

    def until(self, selector):
        """Wait for an element, and give the name of the screen. Playwright's own waiting looks only now and then."""
        from playwright.sync_api import Error

        try:
            name = self.page.evaluate(WATCH, [selector, PATIENCE])
        except Error:  # the page has given way to another
            self.page.wait_for_selector(selector, state="attached")
            name = self.page.get_attribute("body", "data-screen")
        assert name is not False, (selector, self.screenshot("stuck").shape, self.text(), self.errors)
        return name

    def wait_for_text(self, text):
        self.page.get_by_text(text).wait_for()

    def enter(self):
        """Agree, take the first answer to any question, and go on to the first instructions or trial."""
        while (name := self.wait_for(*TO_DISMISS, "trial", *LAST)) not in ("message", "trial", *LAST):
            self.dismiss(name)
        return name

    def dismiss(self, name):
        if name == "card":
            self.press("main input")
        self.press("main button")

    def next_trial(self):
        """Dismiss whatever comes before a trial, and give its number. None if the last page comes instead."""
        while (name := self.wait_for(*TO_DISMISS, "trial", *LAST)) in TO_DISMISS:
            self.dismiss(name)
        return int(self.page.get_attribute("main", "data-trial")) if name == "trial" else None

    @property
    def kind(self):
        return self.page.get_attribute("main", "data-kind")

    def answer(self, place=0):
        """Answer the next trial, with the button at this place if it has a row of them. Gives as `next_trial` does."""
        if (trial := self.next_trial()) is None:
            return None
        if (kind := self.kind) in ("scale", "options", "pick", "menu"):
            self.press("main button", place)
        elif kind == "typed":
            self.press("main .quiet")
        elif kind in ("marks", "piles"):
            while self.page.locator(".unsorted").count():
                piled = self.page.locator(".surface .face:not(.unsorted)").count() > 2
                self.drag(self.centre(".unsorted"), self.centre(".face:not(.unsorted)" if piled else ".free"))
            self.press(".done")
        self.wait_until_over(trial)
        return trial

    def wait_until_over(self, trial):
        self.until(f"body:not([data-screen='trial']), main:not([data-trial='{trial}'])")

    def finish(self):
        """Answer all that is left, and give the name of the last page."""
        while self.answer() is not None:
            pass
        return self.wait_for(*LAST)

    def centre(self, selector, number=0):
        box = self.page.locator(selector).nth(number).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def press(self, selector, number=0):
        """Each press is a little to one side of the last, or two quick ones would be a double click."""
        (x, y), self._presses = self.centre(selector, number), self._presses + 1
        (self.page.touchscreen.tap if self.touch else self.page.mouse.click)(x, y + (3 if self._presses % 2 else -3))

    def key(self, *names):
        for name in names:
            self.page.keyboard.press(name)

    def drag(self, start, end):
        if self.touch:
            finger = self.context.new_cdp_session(self.page)
            for kind, points in (("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])):
                touches = [{"x": x, "y": y} for x, y in points]
                finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})
            finger.detach()
            return
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end)
        self.page.mouse.up()

    def screenshot(self, name=None):
        """Set MIEN_SCREENSHOTS to a folder to keep the named ones."""
        before = len(self.errors)
        image = Image.open(io.BytesIO(self.page.screenshot(caret="initial"))).convert("RGB")
        del self.errors[before:]  # to take it in Firefox, Playwright adds an inline style, which the page refuses
        if name and (folder := os.environ.get("MIEN_SCREENSHOTS")):
            image.save(Path(folder) / f"browser-{name}-{image.width}.png")
        return np.asarray(image)
