"""The target for what a server sends to the kit.

A finding is any exception but `ServerError`, a result of the wrong type, or a player that waits
for a reply without its user having been told.
"""

from contextlib import suppress

from fuzz.common import Target
from zappy.bots import Items, Player, Resource, Tile
from zappy.bots.kit.brain import Brain, Seeds
from zappy.bots.kit.quirks import Quirks, ServerError

#: A byte from 0x80 up stands for one of these lines, or for a while of silence.
_LINES = (
    *(b"ok", b"ko", b"OK\r", b"3", b"-1", b"4,5", b"dead", b"eject : 3", b"message 1, hi"),
    *(b"[ food 9, sibur 1 ]", b"[food=9]", b"[ player,,, ]", b"[playerfood,egg]", b"{}"),
    *(b"Elevation underway", b"Current level: 2", b"Current level: 9", None, None, None),
)

_ORDERS = (
    (Player.forward, type(None)),
    (Player.look, list),
    (Player.inventory, Items),
    (Player.incantation, bool),
    (Player.connect_nbr, int),
    (Player.call_teammate, bool),
    (Player.player_pos, tuple | None),
    (lambda player: player.take(Resource.FOOD), bool),
    (lambda player: player.broadcast("hi"), bool),
    (lambda player: player.next_event(within=3), object),
)


async def _play(player: Player) -> None:
    while True:
        orders = player.random.choices(_ORDERS, k=player.random.choice((1, 1, 2, 3, 12)))
        for reply, kind in [(order(player), kind) for order, kind in orders]:
            result = await reply
            assert isinstance(result, kind), (result, kind)
            assert kind is not list or isinstance(result[0], Tile)
            assert 1 <= player.level <= 8


def kit(data: bytes) -> None:
    warnings: list[str] = []
    quirks = Quirks(lambda kind, text: warnings.append(text))
    brain = Brain(_play, "red", Seeds(data[:1].hex()), len, lambda: None, quirks=quirks)
    now = 0.0
    with suppress(ServerError):
        if data[:1] != b"\0":
            brain.feed(b"WELCOME\n1\n9 9\n")
        for byte in data[1:]:
            if byte < 0x80:
                brain.feed(bytes([byte]))
            elif line := _LINES[byte % len(_LINES)]:
                brain.feed(line + b"\n")
            else:
                brain.tick(now := now + 3)
        for _ in range(6):
            brain.tick(now := now * 1000 + 1000)
        assert brain.finished or warnings
    assert all(text.isprintable() for text in warnings)
    brain.disconnected()


KIT = Target(kit, [b"\0WELCOME\n1\n9 9\n", b"\1" + bytes(range(0x80, 0xA0))], [], 256)
