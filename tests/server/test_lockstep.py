from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Events, Table, capture_log, scratch_folder
from zappy.base.errors import UserError
from zappy.game import events as ev


class Lockstep(Table):
    def __init__(self, **settings):
        defaults = {"teams": ("red",), "clients": 1, "think_ms": 1000, "join_ms": 500}
        super().__init__(wild=True, clock="lockstep", **defaults | settings)
        self.events = Events()
        self.server.subscribe(self.events)

    def enter(self, *teams):
        peers = [self.connect() for _ in teams]
        for peer, team in zip(peers, teams, strict=True):
            peer.send(team)
        self.seconds(0)
        for peer in peers:
            peer.data()
        return peers

    def seconds(self, seconds):
        self.reactor.advance(seconds)

    @property
    def units(self):
        return self.server.view.units

    @property
    def irreproducible_because(self):
        return self.server.result().not_reproducible_because


class LockstepTests(SynchronousTestCase):
    def test_time_stands_while_anyone_thinks_and_jumps_when_all_wait(self):
        table = Lockstep(clients=2)
        quick, slow = table.enter("red", "red")
        quick.send("Left")
        table.seconds(0.75)
        self.assertEqual((table.units, quick.lines()), (0, []))
        slow.send("Fork")
        self.assertEqual((table.units, quick.lines(), slow.lines()), (7, ["ok"], []))
        (team,) = table.server.result().teams
        self.assertEqual(
            (team.thinking_ms, team.timeouts, table.irreproducible_because), (750, 0, [])
        )

    def test_a_join_while_time_flows_is_not_reproducible(self):
        table = Lockstep(rules="classic", join_ms=500)
        (parent,) = table.enter("red")
        table.seconds(0.02)
        parent.send("fork")
        table.seconds(0)
        parent.hang_up()
        table.reactor.pump([0.1] * 80)
        self.assertEqual(table.irreproducible_because, [])
        table.enter("red")
        self.assertIn("a player joined red", table.irreproducible_because[0])

    def test_a_team_whose_newcomer_is_awaited_holds_the_game_up(self):
        table = Lockstep(clients=2)
        (first,) = table.enter("red")
        first.send("Left")
        self.assertEqual((table.units, table.server.clock.thinking_teams()), (0, {"red"}))

    def test_the_order_ignores_arrival_and_rotates_between_teams(self):
        def play(arrival):
            table = Lockstep(teams=("red", "blue"), clients=2)
            peers = table.enter(*["red", "red", "blue", "blue"][::arrival])
            for _ in range(5):
                for peer in peers:
                    peer.send("Left")
            return table

        table = play(1)
        self.assertEqual(table.events, play(-1).events)
        teams = [
            table.world.players[e.player].team
            for e in table.events
            if type(e) is ev.Submit and e.time
        ]
        self.assertEqual([teams[0], teams[1]] * 2, teams[:4])
        self.assertEqual([teams[0], teams[1]] * 2, teams[::4])
        self.assertNotEqual(teams[0], teams[1])

    def test_commands_that_take_no_time_do_not_renew_the_budget(self):
        table = Lockstep(clients=2, rules="reference")
        spinner, other = table.enter("red", "red")
        other.send("Left")
        for _ in range(3):
            table.seconds(0.25)
            self.assertEqual(spinner.ask("Connect_nbr"), ["0"])
        self.assertEqual(table.units, 0)
        table.seconds(0.25)
        self.assertEqual(other.lines(), ["ok"])
        self.assertRegex(table.irreproducible_because[0], "#0 of red ran out of --think-ms")

    def test_a_timed_out_listener_holds_the_clock_for_one_jump_of_real_time(self):
        table = Lockstep(clients=2)
        speaker, listener = table.enter("red", "red")
        speaker.send("Left")
        table.seconds(1)
        speaker.send("Left")
        self.assertEqual(table.units, 14)
        speaker.send("Broadcast hi")
        speaker.send("Left")
        table.seconds(6 / 32)
        self.assertEqual(table.units, 21)
        table.seconds(1 / 32)
        self.assertEqual(table.units, 28)
        speaker.send("Broadcast hi")
        speaker.send("Left")
        listener.send("Inventory")
        self.assertEqual(table.units, 36)

    def test_with_no_budget_it_waits_for_ever(self):
        table = Lockstep(think_ms=0)
        (peer,) = table.enter("red")
        table.seconds(10**6)
        self.assertEqual(
            (peer.ask("Left"), table.units, table.irreproducible_because), (["ok"], 7, [])
        )

    def test_a_kicked_thinker_holds_the_game_no_longer(self):
        table = Lockstep(clients=2, think_ms=0)
        waiting, _ = table.enter("red", "red")
        waiting.send("Left")
        table.console("kick 1")
        table.seconds(0)
        self.assertEqual((waiting.lines(), table.units), (["ok"], 7))
        self.assertEqual(table.irreproducible_because, ["an operator kicked a player, at unit 0"])

    def test_while_nobody_waits_time_flows(self):
        table = Lockstep()
        (peer,) = table.enter("red")
        table.seconds(1)
        table.wait(40)
        self.assertEqual((peer.ask("Left"), table.units), (["ok"], 47))

    def test_the_start_waits_for_every_team_but_not_for_ever(self):
        table = Lockstep(teams=("red", "blue", "green"), start_ms=2000)
        red = table.connect()
        red.send("red", "Left")
        table.seconds(1.5)
        blue = table.connect()
        blue.send("blue", "Left")
        self.assertEqual(table.units, 0)
        table.seconds(0.5)
        self.assertEqual(
            (red.lines()[-1], blue.lines()[-1], table.irreproducible_because), ("ok", "ok", [])
        )
        table.connect().send("green")
        red.send("Left")
        blue.send("Left")
        self.assertRegex(
            table.irreproducible_because[0], "joined green when the game was not waiting"
        )

    def test_an_egg_is_waited_for_until_the_team_leaves_one_unused(self):
        table = Lockstep()
        (parent,) = table.enter("red")
        parent.send("Fork")
        parent.send("Fork")
        table.seconds(0.25)
        (child,) = table.enter("red")
        self.assertEqual([e.time for e in table.events if type(e) is ev.Joined], [0, 42_000])
        child.send(*["Fork"] * 3)
        parent.send("Fork", "Fork")
        self.assertEqual(table.units, 84)
        table.seconds(0.5)
        self.assertEqual((table.units, table.irreproducible_because), (168, []))

    def test_what_a_frozen_player_sends_counts_from_its_thaw_whenever_it_arrives(self):
        def play(early):
            table = Lockstep(clients=3, width=1, height=1, rules="reference")
            caller, drawn, outsider = table.enter("red", "red", "red")
            table.console("setTile linemate 1 0 0", "setLevel 2 2")
            caller.send("Left", "Incantation", "Left")
            drawn.send("Inventory", "Inventory", *["Inventory"] * 5)
            outsider.send("Fork")
            table.seconds(0)
            if early:
                drawn.send("Right")
            outsider.send(*["Fork"] * 9)
            table.seconds(0.5)
            if not early:
                drawn.send("Right")
            return table.events

        self.assertEqual(play(early=True), play(early=False))
        self.assertIn(ev.RitualEnded, map(type, play(early=True)))

    def test_an_eager_writer_and_an_operator_are_named_as_irreproducible_because(self):
        table = Lockstep(clients=2)
        eager, _ = table.enter("red", "red")
        eager.send("Left")
        eager.send("Left")
        table.console("setFreq 50")
        self.assertEqual(
            table.irreproducible_because,
            [
                "#0 of red wrote while it had commands pending, at unit 0",
                "an operator or a GUI changed the game, at unit 0",
            ],
        )

    def test_a_pause_costs_no_budget_and_can_be_stepped(self):
        table = Lockstep(clients=2)
        first, second = table.enter("red", "red")
        table.console("pause")
        first.send("Left")
        table.seconds(60)
        table.console("step 10")
        table.seconds(0.5)
        second.send("Fork")
        self.assertEqual(first.ask("Left"), ["ok"])
        (team,) = table.server.result().teams
        self.assertEqual((table.units, table.world.paused, team.thinking_ms), (10, True, 500))

    def test_a_join_is_expected_only_while_it_is_waited_for(self):
        for batch, irreproducible_because in ((["Connect_nbr"], 1), (["Connect_nbr"] * 2, 0)):
            table = Lockstep(clients=2, rules="reference", handshake_timeout=1)
            (first,) = table.enter("red")
            first.send("Left")
            table.seconds(0.5)
            first.send(*batch)
            table.enter("red")
            self.assertEqual(
                (len(table.world.players), len(table.irreproducible_because)),
                (2, irreproducible_because),
            )

    def test_a_join_that_the_game_holds_is_not_the_clients_fault(self):
        table = Lockstep(teams=("red", "blue"), start_ms=4000, handshake_timeout=2)
        peer = table.connect()
        peer.send("red")
        table.reactor.pump([1] * 4)
        self.assertEqual((peer.dropped, len(table.world.players)), (False, 1))

    def test_in_real_time_the_result_gives_each_players_idle_units(self):
        table = Table()
        busy, _ = table.join(), table.join()
        table.wait(3)
        busy.send("Left", "Left")
        table.wait(20)
        table.console("kill 1")
        result = table.server.result()
        self.assertEqual(result.teams[0].idle_units_by_player, {0: 9, 1: 23})
        self.assertIs(result.reproducible, False)


class ScriptTests(SynchronousTestCase):
    def script(self, text):
        path = scratch_folder(self) / "scene.txt"
        path.write_bytes(text.encode("utf-8-sig"))
        return path

    def test_commands_run_at_their_exact_time_and_wait_for_their_player(self):
        script = self.script(
            '# stage\r\n0 /tp #0 2 3  # home\r\n\r\n5: send_ais "a # b"\r\n6 kill 0\n7 kill 0'
        )
        for table in (Lockstep(script=script), Table(script=script)):
            log, seen = capture_log(self), Events()
            table.server.subscribe(seen)
            table.reactor.advance(0)
            peer = table.connect()
            peer.send("red")
            table.reactor.advance(0.5 if isinstance(table, Lockstep) else 0)
            peer.send("Player_pos", "Left")
            table.reactor.advance(0.25)
            self.assertEqual(peer.lines()[3:], ["2,3", '"a # b"', "dead"])
            self.assertEqual([e.time for e in seen if type(e) is ev.PlayersTold], [5000])
            table.wait(2)
            self.assertRegex(log[-1], "line 6: there is no player 0")
            # A server cannot know whether its bots would do the same again.
            expected = None if isinstance(table, Lockstep) else False
            self.assertIs(table.server.result().reproducible, expected)

    def test_quit_kick_and_a_new_frequency_take_effect_at_their_unit(self):
        table = Lockstep(clients=2, script=self.script("5 kick 1\n10 quit"))
        for peer in table.enter("red", "red"):
            peer.send("Fork")
        table.seconds(0)
        self.assertEqual([e.time for e in table.events if type(e) is ev.Gone], [5000])
        self.assertEqual((table.units, table.exits, table.irreproducible_because), (10, [0], []))
        table = Table(freq=4096, script=self.script("10 setFreq 4"))
        table.reactor.advance(1 / 32)
        self.assertEqual(table.server.view.units, 10)

    def test_a_mistake_names_its_line(self):
        for text, cause in {
            "\ntp 0 1 1": "line 2: write the unit",
            "5 tq 0 1 1": "line 1: unknown command",
            "5 tp 0 1": "usage: /tp id x y",
            "0 tp 0 99 0": "line 1: x must be from 0 to 9",
            "0 restart": "cannot stand in a script",
        }.items():
            error = self.assertRaises(UserError, Table, script=self.script(text))
            self.assertIn(cause, str(error))
