"""Tests in the system's Chromium, and games to show in it. Any console error fails a test."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from twisted.trial.unittest import SkipTest, SynchronousTestCase

from tests.helpers import scratch_folder
from tests.processes import TIMEOUT, Program
from zappy.game import actions as act
from zappy.game.commands import Command, Verb
from zappy.game.resources import Resource
from zappy.game.settings import GameSettings
from zappy.replay.reader import Replay
from zappy.session.recording import Recorder
from zappy.session.session import Session
from zappy.viewer.export import export_html

MARKUP = "</script><img src=x onerror=window.owned=1>"
TEAM = "<b>red</b>"
#: From now on, each frame that the page draws is a quarter of a second later than the one before.
HURRY = """{
  const request = requestAnimationFrame;
  let real, shown = performance.now();
  window.requestAnimationFrame = (draw) => request((now) => {
    if (now != real) [real, shown] = [now, Math.max(now, shown + 250)];
    draw(shown);
  });
}"""
#: `runTimers()` ends the page's waits of up to five seconds.
NOTE_TIMERS = """{
  const [set, clear, pending] = [setTimeout, clearTimeout, new Map()];
  window.clearTimeout = (id) => { pending.delete(id); clear(id); };
  window.setTimeout = (call, delay) => {
    const run = () => { clearTimeout(id); call(); }, id = set(run, delay);
    if (!(delay > 5000)) pending.set(id, run);
    return id;
  };
  window.runTimers = () => [...pending.keys()].forEach((id) => pending.get(id)?.());
}"""

#: Chromium remarks on it when pixels are read, and when a test takes WebGL away.
_REMARKS = re.compile("getImageData|ReadPixels|CONTEXT_LOST_WEBGL")

# One browser serves all tests, since starting it costs more than most of them. Playwright keeps an
# asyncio loop running for as long as it lives, so it gets a thread where that disturbs nobody.
_BROWSER_THREAD = ThreadPoolExecutor(1)


def find_program(*names):
    return next(filter(None, map(shutil.which, names)), None)


@cache
def _browser():
    path = find_program("chromium", "chromium-browser", "google-chrome")
    if path is None:
        raise SkipTest("no Chromium is installed, so the viewer is not tested in a browser")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=TIMEOUT * 500)
    return sync_playwright().start().chromium.launch(executable_path=path)


@cache
def _window(is_touched):
    """Return a context for tests to open their tabs in. A new one costs as much as most tests."""
    context = _browser().new_context(has_touch=is_touched, is_mobile=is_touched)
    # The window would close with its last tab.
    context.new_page()
    return context


class Staged:
    """A game that a test plays by hand, on a bare map where nobody is hungry unless `wild`."""

    def __init__(self, path=None, wild=False, **settings):
        self.path = path
        self.session = Session(GameSettings(**{"width": 10, "height": 10, "seed": 1} | settings))
        self.view = self.session.view
        if path:
            self.recorder = Recorder(path, "epitech")
            self.session.subscribe(self.recorder)
        if not wild:
            self.do(act.SetHunger(False), act.SetRefills(False))
            for index, stock in enumerate(list(self.view.stocks)):
                self.put(
                    divmod(index, self.view.height), **{r.label: 0 for r in Resource if stock[r]}
                )

    def do(self, *actions):
        for action in actions:
            self.session.operate(action)
            self.session.publish()

    def put(self, at, **amounts):
        self.do(*(act.SetTile(Resource[name.upper()], n, *at) for name, n in amounts.items()))

    def join(self, team="red", at=(1, 1), level=1):
        player = self.session.join(None, team)
        self.do(act.Teleport(player, *at), act.SetLevel(player, level))
        return player

    def send(self, player, *lines):
        for verb, _, rest in (line.partition(" ") for line in lines):
            resource = Resource[rest.upper()] if verb in ("Take", "Set") else None
            text = rest.encode() if verb == "Broadcast" else b""
            self.session.submit(player, [Command(Verb(verb.lower()), resource, text)])

    def wait(self, units):
        self.session.advance(self.view.now + round(1000 * units))
        self.session.publish()

    def replay(self):
        self.session.finish()
        return Replay(self.path)


class BrowserCase(SynchronousTestCase):
    viewport = {"width": 1280, "height": 800}
    is_touched = False

    def run(self, result):
        return _BROWSER_THREAD.submit(super().run, result).result()

    def setUp(self):
        self.page = _window(self.is_touched).new_page()
        self.page.set_viewport_size(self.viewport)
        self.errors, self.requests = [], []
        self.page.on("console", lambda message: self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.addCleanup(self.check_and_close)

    def check_and_close(self):
        if not self.page.is_closed():
            injected = self.page.evaluate("[window.owned, document.images.length]")
            self.page.close()
            errors = [each for each in self.errors if not _REMARKS.search(each)]
            self.assertEqual((errors, injected), ([], [None, 0]))

    def start(self, *command, **options):
        program = Program(self, *command, **options)
        # Before the program ends, or the page would complain of that.
        self.addCleanup(self.check_and_close)
        return program

    def view(self, *arguments, **options):
        viewer = self.start("zappy", *arguments, "--no-open", **options)
        self.page.goto(viewer.expect(r"http://\S+")[0])

    def stage(self, **settings):
        return Staged(scratch_folder(self) / "game.zr", **settings)

    def export(self, game, *caption, **options):
        page = game.path.with_suffix(".html")
        page.write_text(export_html(game.replay(), *caption, **options), "utf-8")
        return page

    def open(self, game, address="unit=0", *caption, **options):
        self.page.goto(f"{self.export(game, *caption, **options).as_uri()}#{address}")
        self.expect(".team").not_to_have_count(0)

    def expect(self, selector):
        from playwright.sync_api import expect

        return expect(self.page.locator(selector))

    def shows(self, selector, text):
        self.expect(selector).to_contain_text(text)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def play_at_top_speed(self):
        self.page.evaluate(f"() => {HURRY}")
        self.page.keyboard.type("]]]] ")

    def is_at(self, unit):
        self.expect("#clock").to_have_text(f"{unit:,}")

    def scrub(self, unit):
        self.page.locator("#scrub").fill(str(unit))
        self.is_at(unit)

    def box(self, selector):
        """Left, top, right and bottom."""
        box = self.page.locator(selector).bounding_box()
        return box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]

    def assert_in_view(self, selector):
        self.expect(selector).to_be_in_viewport(ratio=0.99)
