"""What the banner says of each way in which a game can end, and when the demo plays another."""

from twisted.trial.unittest import SynchronousTestCase
from twisted.web.server import Request
from twisted.web.test.requesthelper import DummyChannel

from tests.helpers import Table
from tests.viewer.browser import Staged
from zappy.cli.watching.demo import SECONDS_BETWEEN_GAMES, USUAL_FREQUENCY, Hurry, NextGame
from zappy.game import actions as act
from zappy.session.result import MatchFacts, TeamFate
from zappy.viewer.caption import Caption
from zappy.viewer.history import GameHistory
from zappy.viewer.site import Viewer
from zappy.viewer.source import LiveSource


def banner(game, reason=None, winner=None, **forfeits):
    results = game.session.results
    fates = {team: TeamFate(forfeit=why) for team, why in forfeits.items()}
    results.ask_for_match_facts(lambda: MatchFacts(reason=reason, fates=fates))
    if winner:
        game.do(act.DeclareWinner(winner))
    history = GameHistory(game.view, game.view.rules, "", Caption(names={"red": "Zoé"}))
    history.end(results.result())
    ending = history.overview.marks[-1].event
    return f"{ending.winner or ending.headline}: {' '.join(ending.reasons)}"


def game_with(red, blue, **settings):
    """Each team gets players of these levels; blue gets them ten units later."""
    game = Staged(**settings)
    for team, levels in (("red", red), ("blue", blue)):
        for level in levels:
            game.join(team, level=level)
        game.wait(10)
    return game


class BannerTests(SynchronousTestCase):
    def test_a_forfeit_says_who_and_why(self):
        self.assertEqual(
            banner(game_with([5], [1]), "forfeit", "blue", red="it exited with status 1"),
            "blue: Zoé forfeited: it exited with status 1.",
        )

    def test_the_unit_limit_names_what_decided(self):
        for red, blue, winner, decider in (
            ([3], [2], "red", "Zoé reached level 3, and blue level 2."),
            ([3], [3, 3], "blue", "blue had more players alive at it, 2 to 1."),
            ([3], [3], "red", "Zoé got there first, at unit 0 against 10."),
        ):
            text = banner(game_with(red, blue), "unit_limit", winner)
            self.assertIn(f"{winner}: The game reached its limit of units.", text)
            self.assertIn(decider, text)

    def test_a_draw_says_that_the_teams_stood_alike(self):
        game = Staged()
        game.join("red")
        game.join("blue")
        self.assertEqual(
            banner(game, "unit_limit"),
            "A draw: The game reached its limit of units. "
            "Zoé and blue both reached level 1, at the same unit and with as many players.",
        )

    def test_a_tie_at_the_time_limit_says_that_the_order_of_teams_decided(self):
        for blue, words in (
            (2, "blue: Time ran out. It tied with Zoé at level 2, and a tie goes"),
            (1, "red: Time ran out. It had the highest"),
        ):
            game = game_with([2, 2], [blue], match_duration=1)
            game.wait(200)
            self.assertIn(words, banner(game))

    def test_a_game_that_was_stopped_is_no_draw(self):
        self.assertEqual(
            banner(game_with([1], [1])), "Game stopped: It was stopped before anybody had won."
        )


class DemoTests(SynchronousTestCase):
    def test_a_game_that_drags_on_is_hurried_unless_a_person_has_chosen_a_speed(self):
        for is_chosen in (False, True):
            table = Table(freq=USUAL_FREQUENCY)
            table.server.subscribe(Hurry(table.server))
            table.reactor.pump([0.25] * 4 * 30)
            self.assertEqual(table.world.frequency, USUAL_FREQUENCY)
            if is_chosen:
                table.server.clock.operate(act.SetFrequency(20))
            table.reactor.pump([0.25] * 4 * 40)
            self.assertEqual(table.server.view.units > 10_000, not is_chosen)

    def test_a_paced_game_follows_the_wall_clock_and_waits_for_a_late_answer(self):
        table = Table(clock="lockstep", think_ms=0, start_ms=0, join_ms=0, freq=7)
        table.server.clock.is_paced = True
        peer = table.join()
        peer.send("Left", "Left")
        table.reactor.pump([0] + [0.25] * 6)
        self.assertEqual(peer.lines()[-1:], ["ok"])
        self.assertEqual(table.server.view.units, 7)
        table.reactor.pump([0.25] * 60)
        self.assertEqual(table.server.view.units, 14)

    def test_the_next_game_waits_for_a_tab_that_studies_the_last(self):
        table = Table()
        table.server.subscribe(source := LiveSource(table.server))
        viewer = Viewer(source, table.reactor)
        table.server.subscribe(NextGame(table.server, viewer))
        tab = viewer.buildProtocol(Request(DummyChannel()))
        tab.textMessageReceived("studying")
        table.server.clock.operate(act.DeclareWinner("red"))
        table.reactor.pump([1] * 10 * SECONDS_BETWEEN_GAMES)
        tab.connectionLost(None)
        table.reactor.pump([1] * (SECONDS_BETWEEN_GAMES - 2))
        self.assertEqual(table.server.games, 1)
        table.reactor.pump([1] * 2)
        self.assertEqual(table.server.games, 2)
