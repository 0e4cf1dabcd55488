"""The projector, the live report and overruled replays, in a browser, on made-up results."""

import re
from urllib.parse import parse_qs, urlsplit

from twisted.trial.unittest import SynchronousTestCase
from twisted.web.server import Request
from twisted.web.test.requesthelper import DummyChannel

from tests.arena.events import BRACKET, Event, bots
from tests.arena.made_up import CLASS, after, by_head_count, cup, played
from tests.helpers import scratch_folder
from tests.viewer.browser import MARKUP, NOTE_TIMERS, BrowserCase
from zappy.arena.report.board import board_html, programme
from zappy.arena.report.page import report_html
from zappy.arena.report.site import TournamentSite
from zappy.arena.report.standings import standings
from zappy.game import actions as act
from zappy.viewer.caption import Caption

#: Nothing listens there: the test answers the browser itself.
SITE = "http://localhost/"
SMALLEST_TYPE = """() => Math.min(...[...document.querySelectorAll("#board *")].map(
  (each) => parseFloat(getComputedStyle(each).fontSize)))"""
OVERFLOWS = "room => room.scrollWidth > room.clientWidth || room.scrollHeight > room.clientHeight"


def words(board):
    """Return a board's text, with the short names only."""
    return " ".join(re.sub(r'<bdi class="full">.*?</bdi>|<[^>]*>', " ", board.decode()).split())


class BoardTests(SynchronousTestCase):
    def test_the_last_table_shows_the_cut_and_the_bracket_shows_byes_and_who_is_out(self):
        progress = played(self, cup(top=6))
        steps = [step.key for step in programme(progress, {})]
        self.assertEqual(steps[15:18], ["1-16-1", "1-end", "2-1-1"])
        cut = words(board_html(progress, "1-end"))
        self.assertIn("The first 6 go on to stage 2", cut)
        self.assertEqual([cut.count(each) for each in (" seed ", ", bye", " out")], [6, 2, 10])
        self.assertIn("1 …group-01 bye", words(board_html(progress, "2-1-1")))
        self.assertRegex(words(board_html(progress, "2-6-1")), r"Out …group-\d+ Missed the cut")

    def test_a_board_is_the_same_whatever_comes_of_the_games_after_it(self):
        text = bots(*"abcde") + "[[stage]]\ngames = 1\n" + BRACKET + "top = 3"
        progress = played(self, text)
        keys = list(progress.results)
        for count, key in enumerate(keys):
            other = after(progress, count + 1)
            other.results[key] = other.record.games[key] = by_head_count(after(other, count).due[0])
            self.assertEqual(board_html(other, key), board_html(progress, key), key)
        self.assertEqual(board_html(after(progress, 10), "1-end"), board_html(progress, "1-end"))

    def test_a_game_that_ends_after_the_programme_was_sent_is_not_on_its_last_board(self):
        progress = played(self, bots("ann", "bob") + BRACKET)
        self.assertEqual(programme(after(progress, 1), {})[-1].board, "board?before=now&known=1")
        self.assertIn("Waiting for the next game", words(board_html(progress, "now", 1)))


class RoomCase(BrowserCase):
    viewport = {"width": 1280, "height": 720}

    def short_game(self):
        game = self.stage(teams=("team1", "team2"))
        game.join("team1")
        game.wait(5000)
        return game

    def serve(self, progress, without_replays=()):
        folder, page = scratch_folder(self), self.export(self.short_game())
        for key in progress.results.keys() - set(without_replays):
            (folder / "games" / key).mkdir(parents=True)
            (folder / "games" / key / "replay.html").hardlink_to(page)
        self.site = TournamentSite(progress, folder)

        def answer(route):
            address = urlsplit(route.request.url)
            if address.path.startswith("/games/"):
                return route.fulfill(path=folder / address.path[1:])
            request = Request(DummyChannel())
            request.path, request.args = address.path.encode(), parse_qs(address.query.encode())
            request.requestHeaders.addRawHeader("Host", address.netloc)
            body = self.site.render_GET(request)
            (kind,) = request.responseHeaders.getRawHeaders("Content-Type")
            return route.fulfill(body=body, content_type=kind)

        self.page.route(f"{SITE}**", answer)


class ProjectorTests(RoomCase):
    def test_keys_start_and_pause_a_game_and_a_reload_stays_where_the_room_was(self):
        self.serve(played(self, bots("ann", "bob", "cy") + BRACKET), without_replays=["1-2-1"])
        self.page.goto(f"{SITE}projector?board=3600")
        self.shows("#board h1", "bob against cy")
        self.press(" ")
        self.shows("#status", "Held")
        self.press("PageDown")
        game = self.page.frame_locator("iframe")
        game.locator("#play[aria-label=Pause]").wait_for(state="attached")
        self.press(" ")
        game.locator("#play[aria-label=Play]").wait_for(state="attached")
        self.shows("#status", "Paused")
        self.press(" ")
        game.locator("#play[aria-label=Pause]").wait_for(state="attached")
        self.press("PageDown")
        self.shows("#board header", "Lower round 2")
        self.page.reload()
        self.shows("#board header", "Lower round 2")
        self.press("PageUp")
        self.shows("#board header", "Upper round 1")

        self.page.goto(f"{SITE}projector?board=3600&from=1-2-1")
        self.shows("#status", "Game 1-2-1 has nothing to show")
        self.shows("#board header", "Lower round 2")
        self.page.goto(f"{SITE}projector?board=3600&from=9-9-9")
        self.shows("#status", "Game 9-9-9 has not been played")
        self.expect("#board").to_be_empty()

    def test_the_back_row_can_read_the_table_and_the_bracket_of_a_class_of_16(self):
        self.serve(played(self, cup(top=16), by_head_count))
        for key in ("1-end", "2-12-1"):
            self.page.goto(f"{SITE}projector?board=3600&from={key}")
            self.assertFalse(self.page.locator(".room").evaluate(OVERFLOWS), key)
            self.assertGreaterEqual(self.page.evaluate(SMALLEST_TYPE), 16, key)
            seen = set(re.findall(r"…group-\d\d", self.page.inner_text(".room")))
            self.assertEqual(len(seen), 16, key)

    def test_no_name_runs_out_of_its_box(self):
        names = (f"{letter}LPHA-OMEGA-2028" for letter in "ABCDEF")
        self.serve(played(self, bots(*names) + BRACKET))
        self.page.goto(f"{SITE}projector?board=3600&from=1-8-1")
        self.expect(".coming").to_have_count(1)
        self.assertGreater(self.page.locator(".series p:visible").count(), 2)
        spills = "(rows) => rows.filter((row) => row.scrollWidth > row.clientWidth + 1).length"
        self.assertEqual(self.page.locator(".series p").evaluate_all(spills), 0)


class LiveReportTests(RoomCase):
    viewport = {"width": 390, "height": 844}

    def follow(self, progress, address, publish):
        self.page.add_init_script(NOTE_TIMERS)
        publish(after(progress, 3))
        self.page.goto(f"{address}#game-1-1-1")
        self.page.evaluate("scrollTo(0, 300)")
        top = self.box(".standings")[1]
        publish(progress)
        self.page.evaluate("runTimers()")
        self.shows(".verdict", "wins")
        self.page.wait_for_load_state()
        self.assertApproximates(self.box(".standings")[1], top, 2)
        self.expect("script").to_have_count(0)

    def test_it_follows_a_server_at_an_address_with_a_hash_and_keeps_its_place(self):
        self.serve(progress := played(self, bots(*CLASS[:4]) + BRACKET))
        self.follow(progress, SITE, lambda now: setattr(self.site, "progress", now))
        name = self.page.locator(".bracket .name").first
        self.assertEqual(name.inner_text(), "…group-01")
        name.click()
        self.assertEqual(name.inner_text(), CLASS[0])

    def test_it_does_so_from_a_disk_too(self):
        page = scratch_folder(self) / "index.html"

        def publish(now):
            page.write_bytes(report_html(now, standings(now), page.parent, is_running=True))

        self.follow(played(self, bots(*CLASS[:4]) + BRACKET), page.as_uri(), publish)


class RuledReplayTests(RoomCase):
    def test_a_replay_ends_as_the_last_ruling_says(self):
        event, game = Event(self, bots("ann", "bob")), self.short_game()
        event.tournament()
        game.do(act.DeclareWinner("team1"))
        page = event.out / "games/1-1-1/replay.html"
        self.export(game, Caption(names={"team1": "ann", "team2": "bob"})).replace(page)
        # The second game's page is as an earlier release's, which has no place for a ruling.
        game.path.replace(event.out / "games/1-1-2/replay.zr")
        for key, ruling, headline, crowned in (
            ("1-1-1", ("--overrule", "--winner", "bob"), "bob wins", ["bob"]),
            ("1-1-1", ("--overrule", "--draw"), "A draw", []),
            ("1-1-2", ("--again",), "This game does not count", []),
        ):
            event.tournament(ruling[0], key, *ruling[1:], "--reason", MARKUP)
            self.page.goto("about:blank")
            self.page.goto(f"{(event.out / 'games' / key / page.name).as_uri()}#unit=5000")
            self.expect("#banner h2").to_have_text(headline)
            self.shows("#banner", MARKUP)
            self.shows("#feed", headline)
            self.expect(".team.leads h2 bdi").to_have_text(crowned)
