"""The page in a classroom, on a phone, under a keyboard, and in Firefox."""

import contextlib
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue

import psutil
from twisted.trial.unittest import SkipTest, SynchronousTestCase

from tests.arena.events import bots
from tests.arena.made_up import after, played
from tests.helpers import scratch_folder
from tests.processes import TIMEOUT
from tests.viewer.browser import HURRY, NOTE_TIMERS, BrowserCase, Staged, find_program
from zappy.arena.report.page import report_html
from zappy.arena.report.standings import standings
from zappy.game import actions as act
from zappy.viewer.export import RuledEnding, export_html, with_ruling

CLASS = tuple(
    f"Epitech Paris 2026 groupe {name}"
    for name in ("Alpha", "Bravo", "Charlie", "Delta", "Echo", "Foxtrot", "Golf", "Hotel")
)
# A fresh Firefox calls its maker. With the test's own server as its proxy, nothing leaves.
FIREFOX_SETTINGS = """
user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", "127.0.0.1");
user_pref("network.proxy.http_port", %(port)d);
user_pref("network.proxy.ssl", "127.0.0.1");
user_pref("network.proxy.ssl_port", %(port)d);
user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.allow_bypass", false);
user_pref("network.dns.disabled", true);
user_pref("network.connectivity-service.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
"""
FRAMING_PAGE = """<body><script>
  const heard = [];
  addEventListener("message", ({ data }) => {
    heard.push(data.zappy);
    document.title = heard.join();
  });
</script><iframe sandbox="allow-scripts" width="900" height="600"
  src="game.html#projector&seconds=1"></iframe>"""
IS_GOLD_AT_THE_CENTRE = """() => {
  const canvas = document.getElementById("map"), reach = canvas.height / 9;
  const { data } = canvas.getContext("2d")
    .getImageData(canvas.width / 2 - reach, canvas.height / 2 - reach, 2 * reach, 2 * reach);
  return data.some((red, at) => at % 4 == 0 && red == 0xf5 && data[at + 1] == 0xc5); }"""

CUT_OFF = """(selector) => [...document.querySelectorAll(selector)]
  .filter((each) => getComputedStyle(each).overflow != "visible").map((each) => each.textContent)"""
#: The share of the map's canvas that shows no tile.
BLACK_SHARE = """() => {
  const canvas = document.getElementById("map");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((blue, at) => at % 4 == 2 && blue < 0x20).length / (data.length / 4); }"""


def with_a_ritual(game, teams=("red", "blue"), at=(2, 2), units=320):
    for team in teams:
        game.join(team, at=(0, 0))
    game.do(act.Teleport(0, *at))
    game.put(at, linemate=1)
    game.send(0, "Incantation")
    game.wait(units)
    return game


class ClassroomTests(BrowserCase):
    viewport = {"width": 1920, "height": 1080}

    def test_eight_long_names_and_the_feed_are_all_in_view(self):
        self.open(with_a_ritual(self.stage(teams=CLASS), CLASS), "unit=310")
        for mode in ("plain", "projector"):
            self.shows("#feed", "raised" if mode == "plain" else "Alpha raises 1 player to level 2")
            for number in range(8):
                self.assert_in_view(f".team bdi >> nth={number}")
            self.assert_in_view("#feed li >> nth=0")
            self.press("p")

    def test_eight_names_of_66_characters_are_whole_on_any_projector(self):
        teams = tuple(f"{'Epitech Paris B-YEP-400 ' * 3:.58} {n:_>7}" for n in "ABCDEFGH")
        game = with_a_ritual(self.stage(teams=teams), teams)
        game.do(act.DeclareWinner(teams[5]))
        self.open(game, "unit=320&projector")
        for width, height in ((1920, 1080), (1280, 720), (1024, 768)):
            self.page.set_viewport_size({"width": width, "height": height})
            self.assert_in_view(".team >> nth=7")
            self.assert_in_view("#banner p >> nth=-1")
            self.assertEqual(self.page.evaluate(CUT_OFF, ".team h2, #banner h2, #banner bdi"), [])

    def test_a_long_name_does_not_push_out_the_word_wins(self):
        game = self.stage(teams=("W" * 200, "blue"))
        game.do(act.DeclareWinner("W" * 200))
        self.open(game)
        self.assert_in_view("#banner p >> nth=-1")
        self.assertLess(self.box("#banner h2")[2], self.box("#banner")[2])


class ProjectorTests(BrowserCase):
    def setUp(self):
        super().setUp()
        self.page.add_init_script(HURRY)

    def test_the_camera_goes_to_a_ritual(self):
        self.open(with_a_ritual(self.stage(width=30, height=30), at=(22, 8)), "unit=150")
        self.assertFalse(self.page.evaluate(IS_GOLD_AT_THE_CENTRE))
        self.press("p")
        self.page.wait_for_function(IS_GOLD_AT_THE_CENTRE, polling=200)

    def test_a_framed_page_plays_by_itself_and_says_when_it_is_done(self):
        framing = self.export(with_a_ritual(self.stage())).with_name("show.html")
        framing.write_text(FRAMING_PAGE)
        self.page.goto(framing.as_uri())
        self.page.wait_for_function("() => document.title == 'ready,ended'", polling=100)
        self.assertTrue(self.page.frame_locator("iframe").locator("#banner").is_visible())


class TouchTests(BrowserCase):
    viewport = {"width": 390, "height": 740}
    is_touched = True

    def test_a_tap_opens_the_inspector_in_view_and_beside_the_map(self):
        self.open(with_a_ritual(self.stage(width=5, height=5)), "unit=310")
        for size in ({"width": 390, "height": 740}, {"width": 844, "height": 390}):
            self.page.set_viewport_size(size)
            for target in ("#map", "#feed [data-player]"):
                self.page.tap(target)
                self.shows("#inspector", "#0 of red")
                self.assert_in_view("#inspector h2")
                self.assert_in_view("#speed")
                stage, inspector = self.box("#stage"), self.box("#inspector")
                self.assertTrue(inspector[0] >= stage[2] - 1 or inspector[1] >= stage[3] - 1)
                self.page.tap("[data-action=deselect]")
                self.expect("#inspector").to_be_hidden()

    def test_projector_mode_gives_names_the_whole_width_of_an_upright_phone(self):
        self.open(with_a_ritual(self.stage(teams=CLASS[:2]), CLASS[:2]), "projector")
        self.assertGreater(self.box("#scoreboard")[1], self.box("#stage")[3] - 1)
        self.assert_in_view(".team >> nth=1")


class TimelineTouchTests(BrowserCase):
    viewport = {"width": 390, "height": 740}
    is_touched = True

    def test_a_finger_hits_a_mark_and_the_map_goes_to_the_death(self):
        game = self.stage(width=40, height=40)
        victim = game.join(at=(33, 4))
        game.wait(500)
        game.do(act.Kill(victim))
        game.wait(500)
        self.open(game)
        self.press(*"+++++")
        left, _, right, bottom = self.box("#marks")
        # A finger is wide, so the browser gives its tap to a control that is near.
        finger = {"x": (left + right) / 2 + 6, "y": bottom - 4, "radiusX": 12, "radiusY": 12}
        touch = self.page.context.new_cdp_session(self.page)
        for kind, points in (("touchStart", [finger]), ("touchEnd", [])):
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        self.shows("#inspector", "it was killed by the operator at 33,4")
        self.page.tap("#map")
        self.shows("#inspector h2", "Tile 33,4")
        self.is_at(500)


class LaptopTests(BrowserCase):
    def test_neither_the_inspector_nor_the_banner_hides_the_chosen_player(self):
        game = self.stage()
        game.join(at=(5, 1))
        game.do(act.DeclareWinner("red"))
        self.open(game, "unit=0&player=0")
        self.shows("#inspector", "#0 of red")
        _, top, right, bottom = self.box("#stage")
        self.assertGreaterEqual(self.box("#inspector")[0], right)
        self.expect("#banner.low").to_be_visible()
        self.assertGreater(self.box("#banner")[1], (top + bottom) / 2)

    def test_the_world_goes_on_round_a_followed_player_at_the_edge(self):
        game = self.stage(width=20, height=20)
        game.join(at=(0, 0))
        game.wait(5)
        self.open(game, "unit=0&player=0")
        self.page.wait_for_function(f"() => ({BLACK_SHARE})() > 0.1")
        self.press("f")
        self.page.wait_for_function(f"() => ({BLACK_SHARE})() < 0.01")
        left, top, right, bottom = self.box("#map")
        self.page.mouse.click((left + right) / 2 - 56, (top + bottom) / 2 - 56)
        self.shows("#inspector h2", "Tile 19,19")


class KeyboardTests(BrowserCase):
    def test_keys_choose_tiles_move_the_map_and_keep_their_focus(self):
        self.open(with_a_ritual(self.stage(width=5, height=5), units=9000), "unit=310")
        self.press("d")
        self.shows("#inspector", "Tile 2,2")
        self.press("w", "a", "a", "a")
        self.shows("#inspector", "Tile 4,1")
        self.press("Escape", "Shift+D", "s")
        self.shows("#inspector", "Tile 3,2")

        self.press("n")
        for button in ("[data-action=follow]", "[data-filter=joins]"):
            self.page.focus(button)
            self.press("Enter")
            self.expect(button).to_have_attribute("aria-pressed", "true")
            self.expect(button).to_be_focused()

        self.page.focus("#speed")
        self.page.select_option("#speed", "0.1")
        self.press("ArrowRight")
        self.is_at(317)
        self.expect("#speed").to_have_value("0.1")
        self.press("Space")
        self.expect("#play").to_have_attribute("aria-label", "Pause")
        self.press("l")
        self.is_at(9000)


class FirefoxTests(SynchronousTestCase):
    """Playwright cannot drive a stock Firefox, so a page that frames the viewer reports on it."""

    REPORTER = b"""<body><iframe width="1280" height="800" src="/game#unit=100&player=0"></iframe>
    <iframe id="live" width="800" height="300"></iframe>
    <script>
      const frame = document.querySelector("iframe"), errors = [];
      const text = (id) => frame.contentDocument.getElementById(id)?.textContent ?? "";
      const until = (holds) =>
        new Promise((done) => setInterval(() => (holds() || errors.length) && done(), 50));
      const live = document.getElementById("live");
      const loaded = () => new Promise((done) => (live.onload = done));
      async function followReport() {
        live.src = "/report#game-1-1-1";
        await loaded();
        live.contentWindow.scrollTo(0, 100);
        live.contentWindow.runTimers();
        await loaded();
        await until(() => live.contentWindow.scrollY);
        const verdict = live.contentDocument.querySelector(".verdict").textContent;
        return { verdict, scrolled: live.contentWindow.scrollY };
      }
      frame.onload = async () => {
        frame.contentWindow.onerror = (message) => errors.push(message);
        await until(() => text("inspector").includes("begins"));
        const inspector = text("inspector");
        const key = new KeyboardEvent("keydown", { key: "l", bubbles: true });
        frame.contentDocument.body.dispatchEvent(key);
        await until(() => text("banner"));
        const body = JSON.stringify({
          errors, inspector, feed: text("feed"), banner: text("banner"), ...(await followReport()),
        });
        fetch("/", { method: "POST", body });
      };
    </script>"""

    def test_an_exported_page_with_a_ruling_and_a_live_report_work(self):
        if (firefox := find_program("firefox", "firefox-esr")) is None:
            raise SkipTest("no Firefox is installed")
        folder, reports = scratch_folder(self), Queue()
        game = export_html(with_a_ritual(Staged(folder / "game.zr")).replay())
        game = with_ruling(game, RuledEnding("blue", "", ["On appeal."])).encode()
        cup = played(self, bots("ann", "bob", "cy"))
        # Ahead of the page's policy, which would refuse this script.
        timers = f"<!doctype html><script>{NOTE_TIMERS}</script>".encode()
        first, later = (
            timers + report_html(now, standings(now), folder, is_running=True)
            for now in (after(cup, 1), after(cup, 2))
        )
        pages = {"/game": [game], "/report": [first, later]}

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "text/html; charset=utf-8")
                self.end_headers()
                versions = pages.get(self.path, [FirefoxTests.REPORTER])
                self.wfile.write(versions.pop(0) if versions[1:] else versions[0])

            def do_POST(self):
                if self.path == "/":
                    reports.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.addCleanup(server.server_close)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        (folder / "user.js").write_text(FIREFOX_SETTINGS % {"port": server.server_port})
        browser = psutil.Popen(
            [
                firefox,
                "--headless",
                "--no-remote",
                "--profile",
                folder,
                f"http://127.0.0.1:{server.server_port}/",
            ],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.addCleanup(_end_with_children, browser)
        report = reports.get(timeout=3 * TIMEOUT)
        self.assertEqual(report["errors"], [])
        self.assertIn("level 1→2 ritual: 200 units to go", report["inspector"])
        self.assertIn("raised #0", report["feed"])
        self.assertIn("blue winsOn appeal.", report["banner"])
        self.assertIn("Not finished: 2 of", report["verdict"])
        self.assertApproximates(report["scrolled"], 100, 2)


def _end_with_children(process):
    family = [process, *process.children(recursive=True)]
    for each in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            each.kill()
    process.wait()
