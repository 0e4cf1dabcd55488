"""Nothing that one team does takes the game away from another."""

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Peer, Table
from tests.server.test_lockstep import Lockstep
from zappy.server.ai import AIFactory
from zappy.server.console.syntax import CommandError

OWN_PORTS = ("tcp:1:team=red", "tcp:2:team=blue")


class ShareTests(SynchronousTestCase):
    def test_a_teams_broadcasts_are_bounded_and_the_others_are_not(self):
        table = Table(clients=70, max_total_output=2**30)
        victim, shouters = table.join("blue"), [table.join() for _ in range(65)]
        victim.stop_reading()
        for peer in shouters:
            peer.send(b"Broadcast " + b"x" * 65_000)
        victim.send("Broadcast hi")
        table.wait(7)
        victim.resume_reading()
        heard = victim.lines()
        self.assertEqual((victim.dropped, len(heard), heard[-1]), (False, 9, "ok"))
        self.assertIn("ko", shouters[-1].lines())
        table.wait(16)
        shouters[-1].send(b"Broadcast " + b"x" * 65_000)
        table.wait(7)
        self.assertIn("ok", shouters[-1].lines())

    def test_new_teams_take_over_the_ports_in_order(self):
        table = Table(listen=["tcp:4251:team=red", "tcp:4252:team=blue"])
        ports = [AIFactory(table.server, team=team) for team in ("red", "blue", None)]
        for first, second in (("Zoé", "red"), ("red", "green")):
            self.assertEqual(
                table.console(f"/restart {first} {second}")[1:],
                [f"{first} connects to port 4251", f"{second} connects to port 4252"],
            )
            answers = [
                [Peer(port.buildProtocol(None)).ask(team)[1] for team in (first, second, "blue")]
                for port in ports
            ]
            self.assertEqual(answers, [["5", "ko", "ko"], ["ko", "5", "ko"], ["ko"] * 3])

    def test_a_restart_with_bad_teams_leaves_the_game_alone(self):
        table = Table(listen=OWN_PORTS[:1])
        player = table.join("blue")
        for teams, why in (("a", "name 2, not 1"), ("a a", "twice"), ("a GRAPHIC", "GRAPHIC")):
            self.assertRaisesRegex(CommandError, why, table.console, f"/restart {teams}")
        self.assertEqual((player.closed, table.server.games), (False, 1))

    def test_without_ports_of_their_own_the_number_of_teams_may_change(self):
        table = Table()
        table.console('/restart a b "c d"')
        table.join("c d")
        self.assertEqual(list(table.world.teams), ["a", "b", "c d"])

    def test_a_team_with_its_own_port_has_its_own_share_of_connections(self):
        table = Table(listen=OWN_PORTS, max_connections=6)
        red, blue = (AIFactory(table.server, team=team) for team in ("red", "blue"))
        for _ in range(2):
            Peer(red.buildProtocol(None))
        self.assertIsNone(red.buildProtocol(None))
        self.assertEqual(Peer(blue.buildProtocol(None)).ask("blue")[:2], ["WELCOME", "5"])

    def test_the_team_with_most_unread_output_loses_a_client_first(self):
        table = Table(listen=OWN_PORTS, max_total_output=10_000)
        peers = [
            Peer(AIFactory(table.server, team=team).buildProtocol(None))
            for team in ("blue", "red", "red", "red")
        ]
        for peer, size in zip(peers, (4000, 2500, 2000, 2000), strict=True):
            peer.stop_reading()
            peer.protocol.channel.send(b"x" * size)
        self.assertEqual([peer.dropped for peer in peers], [False, True, False, False])

    def test_in_a_match_each_team_has_its_share_of_the_eggs(self):
        table = Table(clients=2, max_eggs=4, eggs_are_shared=True)
        red, blue = table.join(), table.join("blue")
        red.send("Fork", "Fork")
        table.wait(50)
        blue.send("Fork")
        table.wait(50)
        self.assertEqual((red.lines(), blue.lines()), (["ok", "ko"], ["ok"]))

    def test_a_flood_of_calls_does_not_stop_the_lockstep_clock(self):
        table = Lockstep(teams=("red", "blue"), clients=2, rules="reference", join_ms=0)
        flooder, other = table.enter("red", "blue")
        other.send("Left")
        for _ in range(30):
            flooder.send(*["Connect_nbr"] * 200)
            table.seconds(0.125)
        self.assertEqual(other.lines(), ["ok"])

    def test_nor_does_a_client_that_leaves_and_joins_for_ever(self):
        table = Lockstep(teams=("red", "blue"), clients=2, rules="classic", dialect="epitech")
        restless, other = table.enter("red", "blue")
        other.send("Left")
        for _ in range(30):
            restless.hang_up()
            table.seconds(0.125)
            (restless,) = table.enter("red")
        self.assertEqual(other.lines(), ["ok"])
