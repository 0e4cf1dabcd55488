"""The pages of a real tournament, as it serves them, and in a browser."""

import base64
import gzip
import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from tests.arena.events import BRACKET, Event, bots
from tests.helpers import scratch_folder
from tests.processes import TIMEOUT, Program
from tests.programs.handins import SCRIPT, write_folder
from tests.viewer.browser import HURRY, BrowserCase

LONG = "W" * 58
MARKUP = "<img src=x onerror=window.owned=1>"
TALKER = SCRIPT.replace("while", "echo my secret plan; while") + "\n"
CUP = f"""
name = "Spring cup"
[game]
max_units = 30
[[bot]]
name = "Équipe Zoé"
source = "talker"
teammates = "own"
sandbox = false
[[bot]]
name = "{MARKUP}"
source = "quitter"
teammates = "own"
sandbox = false
{BRACKET}"""


class ServedTests(BrowserCase):
    def serve(self, heading=""):
        # The second prints as it fails, and such lines are kept in the game's result too.
        quitter = TALKER.replace("do :; done", "do echo my secret plan; exit 1; done")
        files = {"cup.toml": heading + CUP, "talker/zappy_ai": TALKER, "quitter/zappy_ai": quitter}
        folder = write_folder(scratch_folder(self), files)
        program = Program(self, "zappy", "tournament", "cup.toml", "--web-port", 0, cwd=folder)
        self.addCleanup(self.check_and_close)
        self.url = program.expect(r"http://\S+")[0]
        program.expect("served until Ctrl-C")

    def get(self, path, **headers):
        try:
            with urlopen(Request(self.url + path, headers=headers), timeout=TIMEOUT) as response:
                return response.read().decode()
        except HTTPError as error:
            with error:
                return error.code

    def replay_has_printed_lines(self):
        self.page.goto(f"{self.url}games/1-1-1/replay.html")
        self.shows("#scoreboard", "Équipe Zoé")
        game = json.loads(self.page.locator("#embedded").text_content())
        segments = (gzip.decompress(base64.b64decode(each)) for each in game["segments"])
        return b"my secret plan" in b"".join((base64.b64decode(game["update"]), *segments))

    def test_the_room_gets_the_report_the_replays_and_the_projector_and_nothing_else(self):
        self.serve()
        hidden = ("results.sqlite", "games/1-1-1/team1.log", "games/1-1-1/result.json", "builds/")
        for path in (*hidden, "games/1-1-1/replay.zr", "games/../../cup.toml"):
            self.assertEqual(self.get(path), 404, path)
        self.assertEqual(self.get("", Host="other.example"), 403)
        self.assertNotIn("secret", self.get("") + self.get("results.json"))
        self.assertFalse(self.replay_has_printed_lines())
        self.shows("#title", "Spring cup · Upper round 1 · game 1")
        self.page.click("#back-link")
        self.shows("li:target", "Équipe Zoé won")

        self.page.goto(f"{self.url}projector?board=3600")
        self.shows("#board h1", "Équipe Zoé against <img src=x…")
        self.shows("#board header", MARKUP)
        self.expect(".series.coming").to_have_count(1)
        self.expect(".won").to_have_count(0)
        self.press("End")
        self.shows("#board header", "Final")
        self.expect(".won").to_have_count(1)

        self.page.add_init_script(HURRY)
        self.page.goto(f"{self.url}projector?from=1-2-1&board=0.001&seconds=1")
        self.page.frame_locator("iframe").locator(".projector #banner").wait_for()
        self.press("ArrowRight")
        self.shows("#board h1", "Équipe Zoé wins")

    def test_printed_lines_are_served_when_the_file_asks(self):
        self.serve("publish_output = true")
        self.assertIn("my secret plan", self.get("games/1-1-1/team1.log"))
        self.assertTrue(self.replay_has_printed_lines())


class PhoneTests(BrowserCase):
    viewport = {"width": 390, "height": 800}

    def assert_figures_in_view(self, page):
        self.page.goto(page.as_uri())
        rights = self.page.eval_on_selector_all(
            "td.number", "cells => cells.map(cell => cell.getBoundingClientRect().right)"
        )
        width = self.page.evaluate("document.documentElement.scrollWidth")
        self.assertLessEqual(max(width, max(rights)), 390, page)

    def test_long_names_leave_a_tournaments_figures_in_view(self):
        event = Event(self, bots(LONG, MARKUP, "c") + "[[stage]]\nformat = 'swiss'\n" + BRACKET)
        event.tournament()
        self.assert_figures_in_view(event.out / "index.html")

    def test_long_names_leave_a_ladders_figures_in_view(self):
        event = Event(self, bots(LONG, MARKUP))
        for _ in range(2):
            event.ladder("--games", 1)
        for page in (event.out / "site/index.html", *event.out.glob("site/bots/*")):
            self.assert_figures_in_view(page)
