"""The kit against a scripted server."""

import asyncio

from twisted.trial.unittest import SynchronousTestCase

from zappy.bots import (
    Died,
    Ejected,
    Elevated,
    Items,
    Message,
    PlayerGone,
    Reply,
    Resource,
    RitualFailed,
    RitualStarted,
    Tile,
    UnknownLine,
)
from zappy.bots.kit.brain import Brain, Seeds
from zappy.bots.kit.quirks import ServerError

EPITECH_BAG = "[ food 9, linemate 1 ]"
COMPACT_BAG = "[food: 9, linemate: 1]"


class Script:
    def __init__(self, strategy=None):
        self.writes = []
        self.brain = Brain(
            strategy or self.wait_for_ever, "red", Seeds(0), self.writes.append, None
        )
        self.say("WELCOME", "5", "10 12")
        self.player = self.brain.player

    @staticmethod
    async def wait_for_ever(player):
        await Reply()

    def say(self, *lines):
        self.brain.feed("".join(f"{line}\n" for line in lines).encode())

    def flush(self):
        """Return the commands that the kit now writes. Any line makes it think."""
        self.writes.clear()
        self.say("message 0, poke")
        self.player.take_events()
        return b"".join(self.writes).decode().splitlines()

    def learn_dialect(self):
        self.player.inventory()
        self.flush()
        self.say(EPITECH_BAG)
        return self


def value(reply):
    try:
        next(reply.__await__())
    except StopIteration as stop:
        return stop.value
    return "pending"


class PairingTests(SynchronousTestCase):
    def test_results_are_typed(self):
        script = Script().learn_dialect()
        p = script.player
        replies = [p.look(), p.inventory(), p.connect_nbr(), p.player_pos(), p.player_nbr()]
        script.flush()
        script.say("[ player, food,, player egg ]", EPITECH_BAG, "3", "4,5", "ko")
        tiles = [
            Tile(0, 0, 1, 0, Items()),
            Tile(1, -1, 0, 0, Items(food=1)),
            Tile(1, 0, 0, 0, Items()),
            Tile(1, 1, 1, 1, Items()),
        ]
        self.assertEqual(
            list(map(value, replies)), [tiles, Items(food=9, linemate=1), 3, (4, 5), None]
        )
        self.assertEqual((p.team, p.width, p.height, p.free_slots), ("red", 10, 12, 5))

    def test_a_batch_waits_for_the_last_and_never_exceeds_the_queue(self):
        script = Script()
        for _ in range(13):
            script.player.left()
        self.assertEqual(script.flush(), ["Left"] * 10)
        script.writes.clear()
        script.say(*["ok"] * 9)
        self.assertEqual(script.writes, [])
        script.say("ok")
        self.assertEqual(script.writes, [b"Left\n" * 3])

    def test_a_neighbours_ritual_is_an_event_and_upsets_nothing(self):
        script = Script().learn_dialect()
        took, seen = script.player.take(Resource.FOOD), script.player.look()
        self.assertEqual(script.flush(), ["Take food", "Look"])
        script.say("Elevation underway", "eject: 3", "message 1, ko", "ko", "ok", "hello")
        script.say("Elevation underway", "Current level: 2", "[ player ]", "dead")
        self.assertEqual((value(took), len(value(seen)), script.player.level), (True, 1, 2))
        self.assertEqual(
            script.player.take_events(),
            [
                *(RitualStarted(), Ejected(3), Message(1, b"ko"), RitualFailed()),
                *(UnknownLine(b"hello"), RitualStarted(), Elevated(2), Died()),
            ],
        )

    def test_an_incantation_that_a_neighbour_forestalls(self):
        script = Script().learn_dialect()
        rose, took = script.player.incantation(), script.player.take(Resource.FOOD)
        self.assertEqual(script.flush(), ["Incantation", "Inventory", "Take food"])
        script.say("Elevation underway", "Current level: 2", "ko", EPITECH_BAG, "ok")
        self.assertEqual((value(rose), value(took)), (True, True))

    def test_an_unannounced_rituals_ko_is_told_from_a_refusal(self):
        for lines, results in (
            (["ko", "ok", COMPACT_BAG, "ko", COMPACT_BAG, "ok"], [True, False]),
            (["ko", COMPACT_BAG, "ok", "ko", COMPACT_BAG, "ok"], [False, True]),
            (["ko", "ko", COMPACT_BAG, "ko", COMPACT_BAG, "ok"], [False, False]),
            (["ok", COMPACT_BAG, "ok", COMPACT_BAG, "ko", "ok"], [True, True]),
        ):
            script = Script()
            p = script.player
            replies = [p.take(Resource.FOOD), p.set(Resource.SIBUR), p.left()]
            script.flush()
            script.say(*lines)
            self.assertEqual(list(map(value, replies)), [*results, None])
            self.assertEqual(p.take_events(), [RitualFailed()])

    def test_walk_to(self):
        script = Script()
        self.assertTrue(script.player.walk_to(Tile(0, 0, 1, 0, Items())).done)
        script.player.walk_to(Tile(2, -1, 0, 0, Items()))
        self.assertEqual(script.flush(), ["Forward", "Forward", "Left", "Forward"])

    def test_a_broadcast_cannot_smuggle_a_command(self):
        self.assertRaises(ValueError, Script().player.broadcast, "hi\nFork")


class BrainTests(SynchronousTestCase):
    def test_a_bot_can_await_events_and_its_end(self):
        seen = []

        async def listener(player):
            try:
                while True:
                    seen.append(await player.next_event())
            except PlayerGone:
                seen.append("gone")

        script = Script(listener)
        script.say("message 2, hi", "dead")
        script.brain.disconnected()
        self.assertEqual(seen, [Message(2, b"hi"), Died(), "gone"])

    def test_a_bot_that_returns_is_finished_once_its_commands_are_answered(self):
        async def brief(player):
            player.left()

        script = Script(brief)
        self.assertFalse(script.brain.finished)
        script.say("ok")
        self.assertTrue(script.brain.finished)

    def test_awaiting_anything_else_is_explained(self):
        async def sleeper(player):
            await asyncio.sleep(0)

        self.assertIn("only its player's", str(self.assertRaises(TypeError, Script, sleeper)))

    def test_a_failed_handshake_is_explained(self):
        for data, message in {
            b"SSH-2.0\n": "no Zappy server",
            b"WELCOME\nko\n": "refused the team 'red'",
            b"WELCOME\n1\nwide\n": "the size of the map",
        }.items():
            brain = Brain(None, "red", Seeds(0), len, None)
            self.assertIn(message, str(self.assertRaises(ServerError, brain.feed, data)))
