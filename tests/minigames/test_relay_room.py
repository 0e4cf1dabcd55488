"""The room, through Textual's pilot, against the real server on a fake clock."""

import asyncio

from twisted.trial.unittest import SynchronousTestCase

from tests.minigames.test_relay_server import Relay
from zappy.minigames.relay import RelayEvent, RelayFrame, RelayPlayer
from zappy.minigames.relay.floor import Floor, starting_cell
from zappy.minigames.relay.room import Room


class Seat:
    """Stands in for the streams of a `RelayPlayer`, and for its clock."""

    def __init__(self, relay):
        self.peer = relay.connect()
        self.reader = asyncio.StreamReader()
        self.peer.transport.write = self.reader.feed_data
        self.write = self.peer.protocol.dataReceived
        self.ticks = asyncio.Semaphore(0)

    def is_closing(self):
        return False

    async def enter(self, name):
        player = RelayPlayer(self.reader, self)
        player._now, player._sleep = lambda: 0, lambda _: self.ticks.acquire()
        return Room(await player._enter(name))


def shown(room, panel):
    return room.query_one(f"#{panel}").render().plain


class RoomTests(SynchronousTestCase):
    def test_the_host_starts_walks_and_sees_the_other_leave(self):
        asyncio.run(self.host())

    async def host(self):
        relay = Relay(delay=1)
        seat = Seat(relay)
        room = await seat.enter("Ann")
        async with room.run_test() as pilot:
            bob = relay.join("[red]Bob[/nope]")
            await pilot.press("left")
            self.assertIn("You are the host", shown(room, "status"))
            self.assertEqual(shown(room, "players"), " @ Ann\n B [red]Bob[/nope]")
            await pilot.press("enter", "enter")
            bob.say("position", position=[0, 0])
            await pilot.pause()
            x, y = starting_cell(123, 1)
            await pilot.press("right", "s", "s", "w", "d", "a")
            self.assertEqual(room.floor.cells, {1: (x, y), 2: (0, 0)})
            bob.tick(1, "down", {"odd": []})
            seat.ticks.release()
            seat.ticks.release()
            await pilot.pause()
            rows = [row.split() for row in shown(room, "floor").splitlines()]
            self.assertEqual((rows[y + 1][x + 1], rows[1][0]), ("@", "B"))
            bob.hang_up()
            seat.ticks.release()
            await pilot.pause()
            self.assertEqual(shown(room, "status"), "Frame 3. [red]Bob[/nope] left.")
            self.assertEqual(shown(room, "players"), " @ Ann")
            await pilot.press("escape")
        self.assertIsNone(room.return_value)

    def test_a_guest_waits_and_loses_the_connection(self):
        asyncio.run(self.guest())

    async def guest(self):
        relay = Relay()
        relay.join("[/b]")
        seat = Seat(relay)
        room = await seat.enter("Bob")
        async with room.run_test() as pilot:
            await pilot.press("enter")
            self.assertEqual(shown(room, "status"), "Lobby. Waiting for [/b] to start.")
            seat.reader.feed_eof()
            await room.workers.wait_for_complete()
        self.assertEqual(str(room.return_value), "the server closed the connection")


class FloorTests(SynchronousTestCase):
    def test_odd_or_taken_positions_become_free_cells(self):
        floor = Floor({1: [0, 0], 2: [0, 0], 3: "x", 4: [-1, 99]})
        self.assertEqual(floor.cells, {1: (0, 0), 2: (1, 0), 3: (2, 0), 4: (3, 0)})

    def test_walls_and_players_block(self):
        floor = Floor({1: [0, 0], 2: [1, 0]})
        floor.apply(
            RelayFrame(1, [RelayEvent(1, "up"), RelayEvent(1, "right"), RelayEvent(9, "up")], [])
        )
        self.assertEqual(floor.cells[1], (0, 0))
        floor.apply(RelayFrame(2, [RelayEvent(1, "right"), RelayEvent(2, "down")], [2]))
        self.assertEqual(floor.cells, {1: (1, 0)})
