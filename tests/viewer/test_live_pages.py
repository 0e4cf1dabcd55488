"""The viewer on real servers, in the system's Chromium."""

import http.client
import os
import signal
import sys

from tests.helpers import scratch_folder, slow
from tests.processes import LOOPBACK, Socket, starting_with
from tests.viewer.browser import HURRY, MARKUP, NOTE_TIMERS, TEAM, BrowserCase

NO_SCREEN = {
    k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
}
NOTE_SOCKETS = """window.WebSocket = class extends WebSocket {
    constructor(url) { super(url); window.socket = this; } }"""
UNIT_ONCE_MOVED = """new Promise(function look(done) {
    const unit = +document.querySelector("#scrub").value;
    unit >= 2 ? done(unit) : requestAnimationFrame(() => look(done)); })"""
#: Closes the page's socket, and has it try again at once.
CUT_SOCKET = "{ socket.addEventListener('close', runTimers); socket.close(); }"
#: What the server sent before it was stopped may still arrive, and set the page's timer anew.
IS_SILENT = """() => document.querySelector("#state").textContent.includes("no answer")
    || void runTimers()"""

#: It prints round two commands that take no time, which wait behind two that do.
PRINTER = """
import socket, sys
server = socket.create_connection(("127.0.0.1", int(sys.argv[2]))).makefile("rw", 1)
server.readline(), print(sys.argv[4], file=server), server.readline(), server.readline()
print("Left\\nLeft\\nleft", file=server), [server.readline() for _ in range(3)]
for word in ("first", "second"):
    print("asking", word, flush=True), print(word, file=server), server.readline()
print("done", flush=True), print("Right", file=server), server.read()
"""


class LiveTests(BrowserCase):
    def serve(self, *flags):
        server = self.start(
            "zappy", "serve", *LOOPBACK, "-n", TEAM, "blue", "-x", 5, "-y", 5, *flags
        )
        server.type("noFood true", "noRefill true", "setTile thystame 0 2 2")
        return server, server.port()

    def test_a_tab_that_starts_with_a_lockstep_game_does_not_race_after_it(self):
        flags = ("--web-port", 0, "--clock", "lockstep", "--auto-start", "off", "-f", 1)
        server, port = self.serve(*flags, "--start-ms", 0, "--think-ms", 0, "--join-ms", 0)
        self.page.goto(f"http://127.0.0.1:{server.port('Web on')}/#start")
        self.expect(".team").to_have_count(2)
        server.type("start")
        ai = Socket(self, port).join(TEAM)
        for _ in range(50):
            ai.ask("Fork")
        self.page.wait_for_function("() => +document.querySelector('#scrub').max >= 2000")
        # The page answers in the frame that gets there, however long this test takes to ask.
        unit = self.page.evaluate(f"() => {{ {HURRY}; return {UNIT_ONCE_MOVED}; }}")
        self.assertLess(unit, 100)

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
        self.expect("#feed").not_to_contain_text("says")
        self.page.click("[data-filter=broadcasts]")
        self.shows("#feed", MARKUP)

        self.page.keyboard.press("Space")
        self.shows("#state", "rewound")
        self.page.keyboard.press("Home")
        self.shows("#inspector", "has not joined the game by this unit")
        self.page.keyboard.press("l")
        self.shows("#inspector", "Level 3 at 2,2")

        self.page.fill("#frequency", "77")
        self.page.keyboard.press("Enter")
        gui = Socket(self, port)
        gui.send("GRAPHIC")
        while gui.read_until(("sgt", "sst"))[4:] != "77":
            pass
        self.page.fill("#frequency", "5")
        self.page.keyboard.press("Escape")
        self.expect("#frequency").to_have_value("77")
        server.type("restart")
        self.shows("#notice", "Waiting for players")

    def test_the_page_says_how_it_stands_with_the_server_and_keeps_its_place(self):
        server, port = self.serve("--web-port", 0, "-c", 6)
        self.page.add_init_script(NOTE_SOCKETS)
        self.page.add_init_script(NOTE_TIMERS)
        self.page.goto(f"http://127.0.0.1:{server.port('Web on')}/")
        Socket(self, port).join(TEAM)
        server.type("pause", "step 300")
        server.type("players")
        server.expect("doing")
        self.shows("#notice", "The game is paused")
        self.page.wait_for_function("() => +document.querySelector('#scrub').max >= 300")
        self.shows("#state", "paused")
        self.expect("#live.on-air").to_have_count(0)

        self.page.keyboard.press("n")
        self.page.keyboard.press("Space")
        self.scrub(unit := int(self.page.inner_text("#end").replace(",", "")) - 50)
        self.page.wait_for_url(f"**/#game=*&unit={unit}&player=0")
        for interruption in ("location.reload()", CUT_SOCKET):
            with self.page.expect_websocket() as opened:
                self.page.evaluate(f"setTimeout(() => {interruption})")
            opened.value.wait_for_event("framereceived")
            self.shows("#state", "rewound, paused")
            self.shows("#notice", "The game is paused")
            self.shows("#inspector", "#0 of")
            self.expect("#clock").to_have_text(f"{unit:,}")

        self.page.keyboard.press("l")
        server.type("kill 0", "resume")
        self.shows("#notice", "No player is left")
        self.shows("#inspector", "was killed by the operator")
        server.process.send_signal(signal.SIGSTOP)
        self.page.wait_for_function(IS_SILENT)
        server.process.send_signal(signal.SIGCONT)
        self.shows("#state", "live")

        for number in range(1, 7):
            Socket(self, port).join("blue")
            server.type(f"setLevel {number} 8")
        self.shows("#state", "finished")
        self.page.keyboard.press("Home")
        self.shows("#state", "rewound")

    def test_a_slower_speed_holds_though_the_game_sends_nothing_for_a_while(self):
        server, port = self.serve("--web-port", 0)
        Socket(self, port).join(TEAM)
        self.page.goto(f"http://127.0.0.1:{server.port('Web on')}/")
        server.type("pause")
        self.shows("#feed", "The game was paused")
        self.page.wait_for_function("() => clock.textContent == end.textContent")
        self.page.evaluate(f"() => {HURRY}")
        self.page.select_option("#speed", "0.1")
        server.type("step 3000")
        self.shows("#state", "rewound")
        self.expect("#speed").to_have_value("0.1")
        self.press("l", "[")
        self.expect("#speed").to_have_value("0.5")

    def test_a_watched_match_shows_printed_lines_in_their_order_and_links_to_a_mistake(self):
        (bot := scratch_folder(self) / "printer.py").write_text(PRINTER)
        flags = ("--watch", "--teammates", "own", "--max-units", 100, "--record", "game.zr")
        for recorded in (flags, flags[:-2]):
            match = self.start(
                "zappy",
                "match",
                f"{sys.executable} {bot}",
                *recorded,
                env=NO_SCREEN,
                cwd=bot.parent,
            )
            self.page.goto(match.expect(r"(http://\S+)#start")[1] + "#player=0")
            match.expect("The result and")
            self.expect("#inspector .log li > span").to_contain_text(
                ["Right", "done", "“second” ko", "asking second", "“first” ko", "asking first"]
            )
        self.view("view", bot.parent / "game.zr")
        self.page.click("#mistakes li:has-text(\"'left'\") button")
        self.shows("#inspector .log", "“left” ko")
        self.shows("#inspector .log li:has-text('asking second') + li", "“first” ko")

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
            ("/", {"Host": b"\xff"}, 403),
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

    @slow
    def test_another_server_is_watched_through_its_restart(self):
        server, port = self.serve()
        eager = starting_with(self, "from zappy.viewer import remote; remote._RETRY_SECONDS = 0.05")
        self.view("view", "-p", port, "-h", "127.0.0.1", env=eager)
        self.shows("#state", "live")
        Socket(self, port).join("blue").ask("Set food")
        self.page.click("[data-player]")
        self.shows("#inspector", "sets down food")
        server.type("quit")
        self.shows("#state", "disconnected")
        server.finish()
        self.start("zappy_server", "--interface", "127.0.0.1", "-p", port, "-n", "again")
        self.shows("#scoreboard", "again")

    def test_the_demo_plays(self):
        self.view("demo")
        self.expect(".team").to_have_count(2)
        self.page.click("[data-filter=joins]")
        self.shows("#feed", "joins blue")
        self.page.set_viewport_size({"width": 360, "height": 700})
        self.page.keyboard.press("?")
        self.shows("#help", "Play or pause")
        self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), 360)
