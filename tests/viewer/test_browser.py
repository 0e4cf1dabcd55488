"""The viewer in the system's Chromium. Any console error fails a test."""

import http.client
import shutil

from twisted.trial.unittest import SkipTest, SynchronousTestCase

from tests.helpers import Table, scratch_folder
from tests.processes import LOOPBACK, TIMEOUT, Program, Socket, run
from zappy.server.recording import Recorder

MARKUP = "</script><img src=x onerror=window.owned=1>"
TEAM = "<b>red</b>"


class BrowserCase(SynchronousTestCase):
    def setUp(self):
        path = next(
            filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
        )
        if path is None:
            raise SkipTest("no Chromium is installed, so the viewer is not tested in a browser")
        from playwright.sync_api import expect, sync_playwright

        playwright = sync_playwright().start()
        self.addCleanup(playwright.stop)
        browser = playwright.chromium.launch(executable_path=path)
        self.addCleanup(browser.close)
        self.page = browser.new_page(viewport={"width": 1280, "height": 800})
        self.errors, self.requests = [], []
        self.page.on("console", lambda message: self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        expect.set_options(timeout=TIMEOUT * 500)
        self.expect = lambda selector: expect(self.page.locator(selector))
        self.addCleanup(self.check_and_close)

    def start(self, *command):
        program = Program(self, *command)
        # Before the program ends, or the page would complain of that.
        self.addCleanup(self.check_and_close)
        return program

    def check_and_close(self):
        if not self.page.is_closed():
            injected = self.page.evaluate("[window.owned, document.images.length]")
            self.page.close()
            self.assertEqual((self.errors, injected), ([], [None, 0]))

    def shows(self, selector, text):
        self.expect(selector).to_contain_text(text)

    def view(self, *arguments):
        self.page.goto(self.start("zappy", *arguments, "--no-open").expect(r"http://\S+")[0])

    def scrub(self, unit):
        self.page.locator("#scrub").fill(str(unit))
        self.expect("#clock").to_have_text(f"{unit:,}")


class LiveTests(BrowserCase):
    def serve(self, *flags):
        server = self.start(
            "zappy", "serve", *LOOPBACK, "-n", TEAM, "blue", "-x", 5, "-y", 5, *flags
        )
        server.type("noFood true", "noRefill true", "setTile thystame 0 2 2")
        return server, server.port()

    def test_a_tab_that_starts_with_a_lockstep_game_does_not_race_after_it(self):
        flags = ("--web-port", 0, "--clock", "lockstep", "--auto-start", "off", "-f", 1)
        server, port = self.serve(*flags, "--start-ms", 0, "--think-ms", 0)
        self.page.goto(f"http://127.0.0.1:{server.port('Web on')}/#start")
        self.expect(".team").to_have_count(2)
        server.type("start")
        ai = Socket(self, port).join(TEAM)
        for _ in range(50):
            ai.ask("Fork")
        self.page.wait_for_function("() => +document.querySelector('#scrub').max >= 2000")
        self.page.wait_for_function("() => +document.querySelector('#scrub').value >= 2")
        self.assertLess(float(self.page.locator("#scrub").input_value()), 100)

    def test_a_live_game_from_its_opening_to_the_next(self):
        server, port = self.serve("--web-port", 0)
        self.page.goto(f"http://127.0.0.1:{server.port('Web on')}/")
        self.shows("#notice", "Waiting for players")
        ai = Socket(self, port).join(TEAM)
        server.type("tp 0 2 2", "setLevel 0 3", "players")
        server.expect("doing")
        self.shows(".team.leads", TEAM)
        self.page.click("#map")
        self.assertEqual([ai.ask(f"Broadcast {MARKUP}"), ai.ask("Take thystame")], ["ok", "ko"])
        self.shows("#inspector", "Take thystame ko: there is none on the tile")
        self.shows("#inspector", "1 player of level 3")
        self.expect("#feed").not_to_contain_text("Says")
        self.page.click("[data-filter=broadcasts]")
        self.shows("#feed", MARKUP)

        self.page.keyboard.press("Space")
        self.shows("#state", "rewound")
        self.page.keyboard.press("Home")
        self.shows("#inspector", "Not in the game at this moment")
        self.page.keyboard.press("l")
        self.shows("#inspector", "Level 3 at 2,2")

        self.page.fill("#frequency", "77")
        self.page.keyboard.press("Enter")
        gui = Socket(self, port)
        gui.send("GRAPHIC")
        while gui.read_until(("sgt", "sst"))[4:] != "77":
            pass
        server.type("restart")
        self.shows("#notice", "Waiting for players")

    def test_a_read_only_server_offers_no_speed_and_refuses_other_sites(self):
        server, port = self.serve("--web-port", 0, "--gui-read-only", "--web-host", "game.test")
        web = server.port("Web on")
        self.page.goto(f"http://localhost:{web}/")
        self.shows("#state", "live")
        self.expect("#game-speed").to_be_hidden()
        self.page.evaluate(
            """() => new Promise(done => { const socket = new WebSocket(`ws://${location.host}/live`);
            socket.onopen = () => { socket.send("freq 5"); socket.close(); };
            socket.onclose = () => done(); })"""
        )
        gui = Socket(self, port)
        gui.send("GRAPHIC")
        self.assertEqual(gui.read_until("sgt"), "sgt 100")
        for path, headers, status in (
            ("/", {"Host": "game.test:80"}, 200),
            ("/", {"Host": "rebound.test"}, 403),
            ("/live", {"Origin": "http://other.test"}, 403),
            ("/../site.py", {}, 404),
        ):
            connection = http.client.HTTPConnection("127.0.0.1", web)
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            self.assertEqual(response.status, status)
            self.assertTrue(
                status != 200 or "'self'" in response.headers["Content-Security-Policy"]
            )
            connection.close()

    def test_another_server_is_watched_through_its_restart(self):
        server, port = self.serve()
        self.view("view", "-p", port, "-h", "127.0.0.1")
        self.shows("#state", "live")
        Socket(self, port).join("blue").ask("Set food")
        self.page.click("[data-player]")
        self.shows("#inspector", "Sets down food")
        server.type("quit")
        self.shows("#state", "disconnected")
        server.finish()
        self.start("zappy_server", "--interface", "127.0.0.1", "-p", port, "-n", "again")
        self.shows("#scoreboard", "again")

    def test_the_demo_plays(self):
        self.view("demo")
        self.expect(".team").to_have_count(2)
        self.page.click("[data-filter=joins]")
        self.shows("#feed", "Joins blue")
        self.page.set_viewport_size({"width": 360, "height": 700})
        self.page.keyboard.press("?")
        self.shows("#help", "Play or pause")
        self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), 360)


class ReplayTests(BrowserCase):
    def record(self):
        path = scratch_folder(self) / "game.zr"
        table = Table(wild=True, teams=(TEAM, "blue"), record=path)
        Recorder(table.server, path)
        table.console("noFood true")
        first = table.join(TEAM, at=(1, 1))
        table.put((1, 1), linemate=1)
        first.send(f"Broadcast {MARKUP}", "Incantation")
        for _ in range(30):
            table.wait(70)
            first.send(*["Left"] * 10)
        for _ in range(6):
            table.join("blue", level=8)
        return path

    def check_replay(self):
        self.shows("#state", "replay")
        self.page.keyboard.press("Space")
        self.scrub(2100)
        self.shows("#banner", "blue wins")
        self.scrub(107)
        self.expect("#banner").to_be_hidden()
        self.page.keyboard.press("n")
        self.shows("#inspector", "200 units to go")
        self.shows("#inspector", MARKUP)
        self.page.keyboard.press(".")
        self.expect("#clock").to_have_text("307")
        self.shows("#inspector", "Level 2")
        self.page.keyboard.press("ArrowLeft")
        self.shows("#inspector", "Level 1")
        self.page.keyboard.type("]]]] ")
        self.shows("#banner", "after 2,100 units")

    def test_a_replay(self):
        self.view("view", self.record())
        self.check_replay()

    def test_an_exported_file_needs_nothing_else(self):
        page = scratch_folder(self) / "game.html"
        self.assertEqual(run("zappy", "replay", "html", self.record(), "-o", page).returncode, 0)
        self.page.goto(page.as_uri())
        self.check_replay()
        self.assertEqual(
            [url for url in self.requests if not url.startswith("data:")], [page.as_uri()]
        )
