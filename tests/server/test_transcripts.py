"""The protocol, byte for byte, under each rule set and dialect."""

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Table
from zappy.game.rules.geometry import EAST, NORTH, SOUTH, WEST

SPOT = (3, 4)
NO_STONES = "0 0 0 0 0 0"


class Transcripts:
    """What every rule set and dialect share. The classes below fill in the differences."""

    rules = "standard"
    food = 10
    dialect = "epitech"
    bare_look = "[ player,,, ]"
    full_look = "[ player food food egg, linemate,, player phiras ]"
    inventory = "[ food {}, linemate 0, deraumere 0, sibur 2, mendiane 0, phiras 0, thystame 0 ]"
    underway = ["Elevation underway"]
    elevated = "Current level: {}"

    def table(self, **settings):
        return Table(rules=self.rules, dialect=self.dialect, **settings)

    def answers(self, table, peer, line, units, *replies):
        """Nothing comes before the last unit has passed, and then exactly these lines."""
        peer.send(line)
        if units:
            table.wait(units - 1)
            self.assertEqual(peer.lines(), [], line)
            table.wait(1)
        self.assertEqual(peer.lines(), list(replies), line)

    def test_handshake(self):
        table = self.table(width=12, height=7, clients=1)
        gui, peer = table.watch(), table.connect()
        self.assertEqual(peer.data(), b"WELCOME\n")
        self.assertEqual(peer.ask("green", "RED", "graphic", "", b"\xff"), ["ko"] * 5)
        self.assertEqual(peer.ask(" red\t\r"), ["0", "12 7"])
        p = table.world.players[0]
        egg = 1 if self.rules == "reference" else 0
        self.assertEqual(
            gui.lines(),
            [
                f"pnw #0 {p.x} {p.y} {p.facing} 1 red",
                f"pin #0 {p.x} {p.y} {self.food} {NO_STONES}",
                f"ebo #{egg}",
            ],
        )
        late = table.connect()
        self.assertEqual(late.ask("red", "blue", "nonsense"), ["WELCOME", "ko", "0", "12 7", "ko"])

    def test_moves_wrap_round_every_edge(self):
        for facing, start, end in (
            (NORTH, (5, 0), "5 9"),
            (EAST, (9, 2), "0 2"),
            (SOUTH, (5, 9), "5 0"),
            (WEST, (0, 2), "9 2"),
        ):
            table = self.table()
            ai, gui = table.join(at=start, facing=facing), table.watch()
            self.answers(table, ai, "Forward", 7, "ok")
            self.assertEqual(gui.lines(), [f"ppo #0 {end} {facing}"])

    def test_turns(self):
        table = self.table()
        ai, gui = table.join(at=SPOT, facing=NORTH), table.watch()
        for line in ("Left", "Right\r", " Right"):
            self.answers(table, ai, line, 7, "ok")
        self.assertEqual(gui.lines(), ["ppo #0 3 4 4", "ppo #0 3 4 1", "ppo #0 3 4 2"])

    def test_look_hides_eggs_unless_asked(self):
        for display_eggs in (False, True):
            table = self.table(display_eggs=display_eggs, clients=1)
            ai, _ = table.join(at=(5, 5), facing=NORTH), table.join("blue", at=(0, 0))
            self.answers(table, ai, "Look", 7, self.bare_look)
            table.put((5, 5), food=2)
            table.put((4, 4), linemate=1)
            table.put((6, 4), phiras=1)
            table.console("/fork red 5 5", "/tp 1 6 4")
            seen = self.full_look if display_eggs else self.full_look.replace(" egg", "")
            self.answers(table, ai, "Look", 7, seen)

    def test_at_level_2_the_tile_two_ahead_is_at_index_6(self):
        table = self.table()
        ai = table.join(at=(5, 5), facing=EAST, level=2)
        table.put((7, 5), food=1)
        ai.send("Look")
        table.wait(7)
        tiles = [tile.strip("[ ]") for tile in ai.lines()[0].split(",")]
        self.assertEqual(tiles, ["player", "", "", "", "", "", "food", "", ""])

    def test_inventory(self):
        table = self.table()
        ai = table.join()
        table.console("/setInventory 0 sibur 2")
        self.answers(table, ai, "Inventory", 1, self.inventory.format(self.food))

    def test_take_and_set(self):
        table = self.table()
        ai = table.join(at=SPOT)
        table.put(SPOT, mendiane=1)
        gui = table.watch()
        for line, reply in (
            ("Set mendiane", "ko"),
            ("Take mendiane", "ok"),
            ("Take mendiane", "ko"),
            ("Take banana", "ko"),
            ("Set mendiane", "ok"),
        ):
            self.answers(table, ai, line, 7, reply)
        self.assertEqual(
            gui.lines(),
            [
                *("pgt #0 4", f"pin #0 3 4 {self.food} 0 0 0 1 0 0", "bct 3 4 0 0 0 0 0 0 0"),
                *("pdr #0 4", f"pin #0 3 4 {self.food} 0 0 0 0 0 0", "bct 3 4 0 0 0 0 1 0 0"),
            ],
        )

    def test_broadcast(self):
        table = self.table()
        speaker = table.join(at=(4, 5))
        near, beside = table.join(at=(4, 5)), table.join("blue", at=(5, 5), facing=NORTH)
        gui = table.watch()
        self.answers(table, speaker, b'Broadcast a  "b,\xff%s \r', 7, "ok")
        self.assertEqual(near.data(), b'message 0, a  "b,\xff%s \n')
        self.assertEqual(beside.data(), b'message 3, a  "b,\xff%s \n')
        self.assertEqual(gui.data(), b'pbc #0 a  "b,\xff%s \n')

    def test_fork(self):
        table = self.table(clients=1)
        ai, gui = table.join(at=SPOT), table.watch()
        ai.send("Fork")
        table.wait(41)
        self.assertEqual((ai.lines(), gui.lines()), ([], ["pfk #0"]))
        table.wait(1)
        self.assertEqual((ai.lines(), gui.lines()), (["ok"], ["enw #2 #0 3 4"]))
        self.assertEqual(table.connect().ask("red"), ["WELCOME", "0", "10 10"])
        self.assertEqual(gui.lines()[1:], [f"pin #1 3 4 {self.food} {NO_STONES}", "ebo #2"])

    def test_bad_lines_cost_the_time_of_their_command(self):
        table = self.table()
        ai, gui = table.join(), table.watch()
        for units, lines in {
            0: ["", " ", "dance", "forward", "msz", "Look\0", "Fork x", "Incantation x"],
            1: ["Inventory x"],
            7: ["Forward x", "Take", "Take food x", "Broadcast", "Eject x"],
        }.items():
            for line in lines:
                self.answers(table, ai, line, units, "ko")
        self.assertEqual(gui.lines(), [])

    def test_an_error_keeps_its_turn(self):
        table = self.table()
        ai = table.join()
        self.answers(table, ai, "Left\ndance", 7, "ok", "ko")

    def test_ritual(self):
        table = self.table()
        caller, rival = table.join(at=SPOT), table.join("blue", at=SPOT)
        elder = table.join(at=SPOT, level=2)
        self.answers(table, caller, "Incantation", 0, "ko")
        table.put(SPOT, linemate=2)
        gui = table.watch()
        self.assertEqual(caller.ask("Incantation"), self.underway)
        self.assertEqual(rival.ask("dance"), self.underway)
        table.wait(299)
        self.assertEqual((caller.lines(), gui.lines()), ([], ["pic 3 4 1 #0 #1"]))
        table.wait(1)
        self.assertEqual(caller.lines(), [self.elevated.format(2)])
        self.assertEqual(rival.lines(), [self.elevated.format(2), "ko"])
        self.assertEqual(elder.lines(), [])
        self.assertEqual(
            gui.lines(), ["plv #0 2", "plv #1 2", "pie 3 4 1", "bct 3 4 0 1 0 0 0 0 0"]
        )

    def test_ritual_that_fails_at_its_end(self):
        table = self.table()
        caller, partner = table.join(at=SPOT), table.join(at=SPOT)
        table.put(SPOT, linemate=1)
        caller.send("Incantation")
        table.put(SPOT, linemate=0)
        gui = table.watch()
        table.wait(300)
        self.assertEqual([caller.lines(), partner.lines()], [[*self.underway, "ko"]] * 2)
        self.assertEqual(gui.lines(), ["pie 3 4 0"])

    def test_starvation(self):
        table = self.table()
        table.console("/noFood false")
        ai, gui = table.join(at=SPOT), table.watch()
        table.wait(1259)
        self.assertEqual(ai.lines(), [])
        table.wait(1)
        self.assertEqual((ai.lines(), ai.closed), (["dead"], True))
        meals = [f"pin #0 3 4 {food} {NO_STONES}" for food in reversed(range(self.food))]
        ai.hang_up()
        self.assertEqual(gui.lines(), [*meals, "pdi #0"])

    def test_only_a_players_departure_is_reported(self):
        table = self.table()
        ai, gui = table.join(), table.watch()
        table.connect().hang_up()
        ai.send("Forward")
        ai.hang_up()
        table.wait(7)
        self.assertEqual(gui.lines(), ["pdi #0"])

    def test_refills_are_reported(self):
        table = self.table(width=2, height=1)
        gui = table.watch()
        table.console("/noRefill false")
        table.wait(19)
        self.assertEqual(gui.lines(), [])
        table.wait(1)
        stocks = [map(int, line.split()[3:]) for line in gui.lines() if line.startswith("bct ")]
        self.assertEqual([sum(amounts) for amounts in zip(*stocks, strict=True)], [1] * 7)

    def test_victory(self):
        table = self.table()
        winners = [table.join(at=SPOT, level=7) for _ in range(6)]
        loser = table.join("blue")
        table.put(SPOT, linemate=2, deraumere=2, sibur=2, mendiane=2, phiras=2, thystame=1)
        gui = table.watch()
        winners[0].send("Incantation", "Look")
        table.wait(310)
        for winner in winners:
            self.assertEqual(winner.lines(), [*self.underway, self.elevated.format(8)])
        self.assertEqual(loser.lines(), [])
        for ai in (*winners, loser):
            self.assertTrue(ai.closed)
            ai.hang_up()
        self.assertEqual(
            gui.lines(),
            [
                "pic 3 4 7 #0 #1 #2 #3 #4 #5",
                *(f"plv #{n} 8" for n in range(6)),
                *("pie 3 4 1", f"bct 3 4 0 {NO_STONES}", "seg red"),
            ],
        )
        self.assertEqual(gui.ask("plv #0"), ["plv #0 8"])
        self.assertEqual(table.watch().greeting[-1], "seg red")
        self.assertEqual(table.connect().ask("blue"), ["WELCOME", "ko"])

    def test_gui_requests(self):
        table = self.table(width=2, height=2, teams=("red",))
        table.join(at=(1, 0), facing=EAST, level=2)
        table.put((1, 0), food=1, thystame=4)
        gui, other = table.watch(), table.watch()
        tiles = [f"bct {at} 0 {NO_STONES}" for at in ("0 0", "0 1", "1 1")]
        tiles.insert(2, "bct 1 0 1 0 0 0 0 0 4")
        for request, reply in {
            "msz": ["msz 2 2"],
            "bct 1\t 0 \r": [tiles[2]],
            "tna": ["tna red"],
            "ppo #0": ["ppo #0 1 0 2"],
            "plv 0": ["plv #0 2"],
            "pin #0": [f"pin #0 1 0 {self.food} {NO_STONES}"],
            "sgt": ["sgt 32"],
            "sst 64": ["sst 64"],
            "mct": tiles,
        }.items():
            self.assertEqual(gui.ask(request), reply)
        self.assertEqual(other.ask("sgt"), ["sst 64", "sgt 64"])

    def test_gui_errors(self):
        table = self.table()
        table.join()
        gui = table.watch()
        for request in ("", "nope", "MSZ", "Forward", "msz\0"):
            self.assertEqual(gui.ask(request), ["suc"])
        for request in (
            *("msz 1", "mct 1", "tna x", "sgt 1", "bct 1", "bct a b", "bct 10 0", "bct -1 0"),
            *("ppo", "ppo #x", "plv #7", "pin ##0", "pin #0 1", "ppo #" + "9" * 5000),
            *("sst", "sst 0", "sst fast", "sst 1.5", "sst 10001", "sst 1_0"),
        ):
            self.assertEqual(gui.ask(request), ["sbp"], request)
        self.assertEqual(gui.ask("sgt"), ["sgt 32"])

    def crowd(self, **settings):
        """A pusher that faces east on 9,5, with two victims and an egg."""
        table = self.table(clients=2, **settings)
        pusher = table.join(at=(9, 5), facing=EAST)
        victims = [table.join(team, at=(9, 5), facing=f) for team, f in (("red", 1), ("blue", 2))]
        table.console("/fork red 9 5")
        gui = table.watch()
        self.answers(table, pusher, "Eject", 7, "ok")
        self.assertEqual([victim.lines() for victim in victims], [["eject: 3"], ["eject: 5"]])
        return table, pusher, gui

    def greeting(self):
        """The greeting after its tiles, in a game of two players and two eggs."""
        table = self.table(width=1, height=1, clients=2)
        table.join("red", facing=NORTH), table.join("blue", facing=WEST, level=3)
        lines = table.watch().greeting
        self.assertEqual(lines[:3], ["msz 1 1", "sgt 32", f"bct 0 0 0 {NO_STONES}"])
        return lines[3:]


class Standard(Transcripts):
    def test_counts_and_position(self):
        table = self.table()
        ai = table.join(at=SPOT)
        table.join(), table.join("blue"), table.join().hang_up()
        self.answers(table, ai, "Connect_nbr", 1, "3")
        self.answers(table, ai, "Player_nbr", 1, "2")
        self.answers(table, ai, "Player_pos", 1, "3,4")

    def test_a_command_beyond_the_queue_gets_ko_in_its_turn(self):
        table = self.table()
        ai = table.join()
        self.assertEqual(ai.ask(*["Left"] * 12), [])
        table.wait(7)
        ai.send("Connect_nbr", "Left")
        table.wait(64)
        self.assertEqual(ai.lines(), [*["ok"] * 10, "ko", "ko", "5", "ko"])

    def test_eject(self):
        table, pusher, gui = self.crowd()
        self.assertEqual(gui.lines(), ["pex #0", "ppo #2 0 5 2", "ppo #1 0 5 1", "edi #4"])
        self.answers(table, pusher, "Connect_nbr", 1, "0")
        self.answers(table, pusher, "Eject", 7, "ko")
        self.assertEqual(gui.lines(), [])
        table.console("/fork blue 9 5")
        self.answers(table, pusher, "Eject", 7, "ok")
        self.assertEqual(gui.lines(), ["enw #5 #-1 9 5", "pex #0", "edi #5"])

    def test_greeting_is_in_order_of_creation(self):
        self.assertEqual(
            self.greeting(),
            [
                *("tna red", "tna blue"),
                *("pnw #0 0 0 1 1 red", f"pin #0 0 0 10 {NO_STONES}", "plv #0 1"),
                *("pnw #1 0 0 4 3 blue", f"pin #1 0 0 10 {NO_STONES}", "plv #1 3"),
                *("enw #1 #-1 0 0", "enw #3 #-1 0 0"),
            ],
        )


class StandardEpitechTests(Standard, SynchronousTestCase):
    pass


class StandardCompactTests(Standard, SynchronousTestCase):
    dialect = "compact"
    bare_look = "[player,,,]"
    full_look = "[player food food egg,linemate,,player phiras]"
    inventory = (
        "[food: {}, linemate: 0, deraumere: 0, sibur: 2, mendiane: 0, phiras: 0, thystame: 0]"
    )
    underway = []
    elevated = "Elevation underway Current level: {}"


class ReferenceTests(Transcripts, SynchronousTestCase):
    rules = "reference"
    food = 9

    def test_counts_and_position(self):
        table = self.table()
        self.assertEqual(
            table.join().ask("Connect_nbr", "Player_nbr", "Player_pos"), ["5", "ko", "ko"]
        )

    def test_a_command_beyond_the_queue_vanishes(self):
        table = self.table()
        ai = table.join()
        ai.send(*["Left"] * 12)
        table.wait(100)
        self.assertEqual(ai.lines(), ["ok"] * 10)

    def test_eject_spares_hidden_eggs(self):
        table, pusher, gui = self.crowd()
        self.answers(table, pusher, "Eject", 7, "ok")
        self.assertEqual(gui.lines(), ["ppo #2 0 5 2", "ppo #1 0 5 1", "pex #0", "pex #0"])

    def test_eject_breaks_displayed_eggs(self):
        table, pusher, gui = self.crowd(display_eggs=True)
        self.answers(table, pusher, "Eject", 7, "ko")
        self.assertEqual(gui.lines(), ["ppo #2 0 5 2", "ppo #1 0 5 1", "edi #4", "pex #0"])

    def test_greeting_is_reversed(self):
        self.assertEqual(
            self.greeting(),
            [
                *("tna blue", "tna red"),
                *("pnw #1 0 0 4 3 blue", f"pin #1 0 0 9 {NO_STONES}", "plv #1 3"),
                *("pnw #0 0 0 1 1 red", f"pin #0 0 0 9 {NO_STONES}", "plv #0 1"),
                *("enw #1 #-1 0 0", "enw #3 #-1 0 0"),
            ],
        )
