"""The kit against servers with the faults that students' servers have, on a fake clock."""

from functools import partial

from twisted.trial.unittest import SynchronousTestCase

from zappy.bots import (
    Died,
    Ejected,
    Items,
    Message,
    PlayerGone,
    Resource,
    RitualFailed,
    Scene,
    simulation,
)
from zappy.bots.kit.brain import Brain, Seeds
from zappy.bots.kit.quirks import Quirks, ServerError
from zappy.game.verbs import Verb
from zappy.wire.dialects import DIALECTS

BAG = "[ food 9, linemate 1 ]"
CORRECT = {"Inventory": [BAG], "Look": ["[ player, food,, ]"], "Connect_nbr": ["3"]}


class Server:
    """Answers at once, by a command's first word. `faults` gives other lines for some."""

    def __init__(self, bot, faults=(), ending="\n", quirks=None, handshake="WELCOME/5/10 10"):
        self.warnings = []
        self.quirks = quirks or Quirks(lambda kind, text: self.warnings.append(text))
        self.answers = CORRECT | dict(faults)
        self.ending = ending
        self.writes, self.asked = [], []
        self.seconds = 0
        self.results = []

        async def play(player):
            await bot(player, self.results.append)

        self.brain = Brain(play, "red", Seeds(0), self.writes.append, None, quirks=self.quirks)
        self.say(*filter(None, handshake.split("/")))
        del self.writes[:1]

    def say(self, *lines):
        self.brain.feed("".join(line + self.ending for line in lines).encode())

    def lines_of(self, write):
        return write.decode().splitlines()

    def play(self, seconds=60):
        end = self.seconds + seconds
        while not self.brain.finished and self.seconds < end:
            if self.writes:
                for line in self.lines_of(self.writes.pop(0)):
                    self.asked.append(line)
                    self.say(*self.answers.get(line.split()[0], ["ok"]))
            else:
                self.seconds += 0.125
                self.brain.tick(self.seconds)
        return self


async def rounds(player, note):
    for _ in range(3):
        note(await player.inventory())
        player.left()
        note(await player.broadcast("x"))
        note(await player.take(Resource.FOOD))
        note((await player.look())[1].items)


RIGHT = [Items(food=9, linemate=1), True, True, Items(food=1)] * 3


class FaultTests(SynchronousTestCase):
    def check(self, server, *words):
        """The bot got the right results, and the user one warning with these words."""
        self.assertEqual(server.play().results, RIGHT)
        (warning,) = server.warnings
        for word in (*words, "`zappy check`"):
            self.assertIn(word, warning)
        return server

    def test_a_correct_server_gets_no_warning_and_no_extra_command(self):
        server = Server(rounds).play()
        self.assertEqual((server.results, server.warnings), (RIGHT, []))
        self.assertEqual(
            server.asked, ["Inventory", "Left", "Broadcast x", "Take food", "Look"] * 3
        )

    def test_odd_spellings_cost_no_time(self):
        for faults, word in (
            ({"Left": ["OK"]}, "'OK'"),
            ({"Take": ["ok\r"]}, r"'ok\r'"),
            ({"Take": ["\0ok "]}, r"'\x00ok '"),
            ({"Left": ["ko"]}, "ko to 'Left'"),
            ({"Inventory": ["[food=9,linemate=1]"]}, "food=9"),
            ({"Inventory": ["[9 food, 1 linemate]"]}, "9 food"),
            ({"Inventory": ["food 9, linemate 1"]}, "food 9"),
            ({"Look": ["[player,foodplayer,,]"]}, "foodplayer"),
        ):
            self.assertEqual(self.check(Server(rounds, faults), word).seconds, 0)

    def test_lines_that_all_end_in_crlf(self):
        self.check(Server(rounds, ending="\r\n"), r"'WELCOME\r'")

        async def listen(player, note):
            note(await player.next_event())

        server = Server(listen, ending="\r\n")
        server.say("message 1, come")
        self.assertEqual(server.results, [Message(1, b"come")])

    def test_a_broadcast_that_gets_no_ok_is_waited_for_once_by_a_whole_team(self):
        words = ("sent 'Left', 'Broadcast x'", "got 'ok'", "answer to 'Broadcast x'")
        first = self.check(Server(rounds, {"Broadcast": []}), *words)
        self.assertLess(first.seconds, 3)
        teammate = Server(rounds, {"Broadcast": []}, quirks=first.quirks).play()
        self.assertEqual((teammate.results, teammate.seconds, len(first.warnings)), (RIGHT, 0, 1))

    def test_a_ko_for_a_turn_where_it_could_be_a_rituals(self):
        server = Server(
            rounds,
            {"Left": ["ko"], "Inventory": ["[food 9, linemate 1]"], "Look": ["[player,food,,]"]},
        )
        self.assertEqual(server.play().results[4:], RIGHT[4:])
        self.assertIn("got 'ko'", server.warnings[0])
        self.assertLess(server.seconds, 3)

    def test_a_ko_for_the_very_first_command(self):
        async def turn(player, note):
            note(await player.left())

        server = Server(turn, {"Left": ["ko"]}).play()
        self.assertEqual((server.results, server.seconds, len(server.warnings)), ([None], 0, 1))

    def test_an_unreadable_answer_is_quoted_and_gives_a_neutral_result(self):
        for verb, place, answer in (
            ("Look", 3, ["what?"]),
            ("Look", 3, ["ko"]),
            ("Look", 3, []),
            ("Inventory", 0, ["what?"]),
        ):
            server = Server(rounds, {verb: answer})
            server.quirks.answered.add("forward")
            self.assertEqual(server.play().results[place::4], [Items()] * 3, (verb, answer))
            self.assertIn(f"answer to '{verb}'", server.warnings[0])

    def test_a_server_that_reads_only_the_first_line_of_a_write(self):
        async def walk(player, note):
            player.left()
            player.forward()
            note(await player.inventory())

        server = Server(walk, {"Inventory": ["[food 9]"]})
        server.lines_of = lambda write: write.decode().splitlines()[:1]
        self.assertEqual(server.play().results, [Items(food=9)])
        self.assertLess(server.seconds, 3.5)
        self.assertTrue(server.quirks.remedies.lines_apart)
        self.assertIn("answer to 'Forward'", server.warnings[0])

    def test_when_only_the_kits_own_inventory_is_lost_that_is_what_is_named(self):
        async def take(player, note):
            note(await player.take(Resource.FOOD))

        server = Server(take, {"Inventory": ["[food 9]"]})
        server.lines_of = lambda write: write.decode().splitlines()[:1]
        self.assertEqual(server.play().results, [True])
        self.assertIn("no fitting answer to 'Inventory'", server.warnings[0])

    def test_the_wait_for_a_lost_reply_is_not_taken_for_a_slow_server(self):
        server = Server(rounds, {"Broadcast": []}).play()
        self.assertGreater(server.seconds, 2)
        self.assertEqual(server.quirks.unit_seconds, 0)

    def test_nor_are_the_gaps_that_the_kit_leaves_between_lines(self):
        async def ask(player, note):
            for count in (1, 2, 1):
                for _ in range(count):
                    reply = player.inventory()
                await reply

        server = Server(ask, {"Inventory": []})
        server.quirks.remedies.lines_apart = True
        server.quirks.answered.add(Verb.INVENTORY)
        server.quirks.takes_batches = True
        for seconds, replies in ((0.25, 1), (2, 2), (0.125, 1)):
            server.play(seconds).say(*[BAG] * replies)
        self.assertEqual(server.quirks.unit_seconds, 0.25)

    def test_notices_in_other_spellings(self):
        async def listen(player, note):
            while True:
                note(await player.next_event())

        server = Server(listen)
        server.say("eject : 3", "Message 2 hi there", "DEAD")
        self.assertEqual(server.results, [Ejected(3), Message(2, b"hi there"), Died()])
        self.assertIn("'eject : 3'", server.warnings[0])

    def test_dead_ends_the_player_though_the_socket_stays_open(self):
        async def wait(player, note):
            try:
                await player.forward()
            except PlayerGone:
                note("gone")

        server = Server(wait)
        server.say("dead")
        self.assertTrue(server.brain.finished)
        server.brain.disconnected()
        self.assertEqual(server.results, ["gone"])

    def test_a_ritual_that_does_not_freeze_is_still_awaited(self):
        async def rise(player, note):
            note(await player.incantation())

        for ending, rose in (["Current level: 2"], True), (["ko"], False), ([], False):
            server = Server(rise, {"Incantation": ["Elevation underway"]}).play(1)
            self.assertEqual(server.results, [])
            server.say(*ending)
            self.assertEqual(server.play().results, [rose])

    def test_a_server_of_another_dialect_is_named(self):
        async def take(player, note):
            await player.take(Resource.FOOD)

        for bot in (rounds, take):
            server = Server(bot, dict.fromkeys(("Inventory", "Take"), ("ko",)))
            self.assertIn("give --dialect", str(self.assertRaises(ServerError, server.play)))

    def test_kos_without_end(self):
        server = Server(rounds, {"Look": ["ko"] * 2000})
        self.assertIn("ko without end", str(self.assertRaises(ServerError, server.play)))


class CorrectServerTests(SynchronousTestCase):
    def test_a_ritual_that_fails_is_no_fault_and_costs_no_wait(self):
        async def rise(player, note):
            note(await player.incantation())

        server = Server(rise, {"Incantation": ["Elevation underway", "ko"]}).play()
        self.assertEqual((server.results, server.warnings, server.seconds), ([False], [], 0))

    def scuffle(self, dialect, seed):
        """Return all that five players learn, who spoil each other's rituals on a tiny map."""
        learnt = []

        async def play(player):
            stone = Resource.LINEMATE
            commands = [player.incantation, player.look, player.left, player.forward, player.eject]
            commands += [partial(player.take, stone), partial(player.set, stone)] * 2
            commands += [partial(player.broadcast, "x"), player.connect_nbr]
            while True:
                for reply in [command() for command in player.random.sample(commands, 3)]:
                    learnt.append((await reply, player.age, player.take_events()))

        scene = Scene(
            2, 1, dialect=dialect, rules=DIALECTS[dialect].usual_rules, seed=seed, bare=True
        )
        for _ in range(5):
            scene.add(play, items=Items(food=20, linemate=1))
        scene.run(1500)
        return learnt

    def test_in_every_dialect_recovery_changes_nothing_and_warns_of_nothing(self):
        failed_rituals = 0
        for seed, dialect in enumerate([*DIALECTS] * 2):
            self.patch(simulation, "Brain", Brain)
            trusting = self.scuffle(dialect, seed)
            quirks = Quirks(lambda kind, text: self.fail(text))
            self.patch(simulation, "Brain", partial(Brain, quirks=quirks))
            self.assertEqual(self.scuffle(dialect, seed), trusting, (dialect, seed))
            failed_rituals += sum(RitualFailed() in events for *_, events in trusting)
        self.assertGreater(failed_rituals, 10)


class SilenceTests(SynchronousTestCase):
    def test_a_paused_game_is_mentioned_and_left_undisturbed(self):
        async def turn(player, note):
            await player.left()
            await player.next_event()
            note(await player.left())

        server = Server(turn).play(1)
        server.answers["Left"] = []
        server.say("message 0, go")
        server.play(600).say("ok")
        self.assertEqual((server.results, server.asked), ([None], ["Left", "Left"]))
        (warning,) = server.warnings
        self.assertIn("sent 'Left'; got nothing; still waiting for the answer to 'Left'", warning)

    def test_a_late_answer_to_a_new_command_is_no_fault(self):
        server = Server(rounds).play(0)
        server.say(BAG)
        server.writes.clear()
        server.answers = dict.fromkeys(("Inventory",), ())
        server.play(4)
        self.assertEqual(server.asked, ["Inventory"])
        server.answers = CORRECT
        server.say("ok", "ok", BAG)
        self.assertEqual((server.play().results, server.warnings), (RIGHT, []))

    def test_a_neighbours_silent_ritual_is_no_fault(self):
        async def turn(player, note):
            await player.inventory()
            await player.left()
            note(player.take_events())

        server = Server(turn, {"Inventory": ["[food: 9]"], "Left": ["ko", "ok"]}).play()
        self.assertEqual((server.results, server.warnings), ([[RitualFailed()]], []))

    def test_a_handshake_that_stops_names_what_is_awaited(self):
        for handshake, awaited in {
            "": "greeting",
            "WELCOME": "free slots",
            "WELCOME/0": "size of the map",
        }.items():
            server = Server(rounds, handshake=handshake)
            server.brain.feed(b"1")
            (warning,) = server.play().warnings
            self.assertRegex(warning, f"{awaited}.*'1' with no newline")

    def test_hanging_up_on_a_team_is_a_refusal(self):
        brain = Server(rounds, handshake="WELCOME").brain
        self.assertIn("has no free slot", str(brain.why_not_joined("closed")))
