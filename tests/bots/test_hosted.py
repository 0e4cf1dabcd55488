"""Bots that play inside a server's process."""

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Table
from zappy.bots.hosted import HostedTeam
from zappy.wire.dialects import EPITECH


class HostedTests(SynchronousTestCase):
    def test_a_bot_that_raises_loses_its_own_player_and_the_team_plays_on(self):
        async def play(player):
            if player.free_slots:
                await player.call_teammate()
                raise KeyError("first")
            await player.left()

        table, errors, ends = Table(clock="lockstep", teams=("red",), clients=2), [], []
        HostedTeam(
            table.server,
            "red",
            play,
            EPITECH,
            errors.append,
            lambda: ends.append(table.world.units),
        ).add_player()
        table.reactor.advance(0)
        self.assertEqual(([e.args for e in errors], ends), ([("first",)], [2 + 7]))
        self.assertEqual(table.server.result().teams[0].joined, 2)
