"""What `--check` says of a team, from the events of its game."""

from msgspec import structs
from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import game
from zappy.arena.intake.trial import TRIAL_UNITS, Trial, judge
from zappy.game import events as ev
from zappy.game.commands import Command
from zappy.game.verbs import Verb

BUSY = range(0, TRIAL_UNITS, 7)
RIVAL_SPEAKS_AT = 602


def player(number, commands=BUSY, left_at=None):
    yield ev.Joined(0, number, "team1", 0, 0, 1, 1, (0,) * 7, 0, 0)
    yield from (ev.Submit(unit * 1000, number, Command(Verb.LEFT)) for unit in commands)
    if left_at is not None:
        yield ev.Gone(left_at * 1000, number, ev.Cause.DISCONNECTED)


def tried(*players, **facts):
    events = [ev.Spoke(RIVAL_SPEAKS_AT * 1000, 99, 0, 0, b"hello", {})]
    events += [event for each in players for event in each]
    result = structs.replace(game(["ann", "rival"], None), units=TRIAL_UNITS)
    result.teams[0] = structs.replace(result.teams[0], **facts)
    return judge(Trial(name="ann"), result, sorted(events, key=lambda event: event.time))


class JudgeTests(SynchronousTestCase):
    def test_five_good_players_and_a_sixth_launch_that_quits_play(self):
        trouble = "one of its processes exited with status 84 at unit 0"
        trial = tried(*map(player, range(5)), player(5, (), 0), trouble=trouble, players_crashed=0)
        self.assertEqual((trial.plays, trial.players, trial.why), (True, 5, None))
        self.assertEqual(trial.remarks, [trouble])

    def test_a_hung_team_does_not_play(self):
        for commands, why in (
            ((), "it sent no known command in 1,200 units"),
            ((0, 7), "it hung: no player sent a command from unit 7 to unit 1,200"),
            (range(0, 610, 7), "from unit 609, right after a rival's broadcast, to unit 1,200"),
            (
                (7, *range(603, 1200, 7)),
                "from unit 7 until a rival's broadcast woke it at unit 603",
            ),
        ):
            trial = tried(player(0, commands), player(1, commands), idle_units=2376)
            self.assertEqual((trial.plays, trial.idle), (False, 0.99))
            self.assertIn(why, trial.why)

    def test_a_slow_start_and_followers_that_wait_are_no_hang(self):
        self.assertTrue(tried(player(0, (0, *range(520, 1200, 100)))).plays)
        trial = tried(player(0), player(1, (0,)))
        self.assertEqual((trial.plays, trial.players, trial.active), (True, 2, 1))
        self.assertEqual(trial.remarks, ["1 of its players sent no command after unit 0"])

    def test_a_team_of_which_most_have_crashed_does_not_play(self):
        crashed = (player(number, (0,), 50) for number in (1, 2))
        facts = {"trouble": "it crashed", "players_crashed": 2, "last_output": ["KeyError: 3"]}
        trial = tried(player(0), *crashed, **facts)
        self.assertEqual(trial.why, "it crashed; crashes took 2 of its 3 players (KeyError: 3)")
