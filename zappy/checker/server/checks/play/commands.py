"""The reply to each command, and what Take and Set do."""

import re

from zappy.checker.catalogue import Group
from zappy.checker.server.stage.errands import WALKING, fetch_any_stone, find
from zappy.checker.server.stage.player import AIClient, join
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.verdicts import Fault, NotAsked, Silence, quoted
from zappy.game.commands import Verb
from zappy.game.resources import STONES, Resource, added
from zappy.wire.ai_feed import inventory_format
from zappy.wire.ai_replies import Message
from zappy.wire.dialects import KO

COMMANDS = Group("commands")

_STUCK = "the bad command is never taken off the queue"


async def _is_refused(player: AIClient, line: bytes) -> None:
    player.connection.send(line)
    reply = await player.reply(7, "`ko`")
    if reply.text != KO:
        raise Fault("`ko`", reply)


@COMMANDS.check(units=110)
async def moves(scene: ServerScene, player: AIClient) -> None:
    """Forward, Right and Left are each answered with one `ok`, whichever way the player faces."""
    # A turn often has a branch of its own for the facing at which the numbers start again.
    await player.walk(Verb.FORWARD, *[Verb.LEFT] * 4, *[Verb.RIGHT, Verb.FORWARD] * 4, Verb.LEFT)
    if extra := await player.maybe_reply(scene.now + scene.seconds(10)):
        raise Fault("one reply to each command", extra)


@COMMANDS.check(units=5)
async def inventory(scene: ServerScene, player: AIClient) -> None:
    """Inventory is answered with the amounts of food and of the six stones."""
    line = (await player.inventory()).line
    usual = inventory_format(scene.dialect) % scene.replies.amounts(line, is_strict=True)
    scene.note_spelling(line, usual, "AIs that cut the list at fixed places")


@COMMANDS.check(units=5)
async def starting_inventory(player: AIClient) -> None:
    """A new player has no stones, and 10 food (or 9, with the tenth being eaten)."""
    stock, line = await player.inventory()
    if any(stock[1:]) or not 9 - player.age // 126 <= stock[Resource.FOOD] <= 10:
        raise Fault("10 food and no stones", line)


@COMMANDS.check(staging=WALKING, lane="objects", units=120)
async def take(player: AIClient) -> None:
    """Take moves one item from the tile to the player, and is answered with `ok`."""
    before = await find(player, lambda tile: any(tile.stock[1:]), "stone")
    stone = max(STONES, key=before.here.stock.__getitem__)
    await player.do(Verb.TAKE, stone)
    stock, line = await player.inventory()
    if stock[1:] != added((0,) * len(stock), stone, 1)[1:]:
        raise Fault(f"1 {stone.label} in the inventory, and no other stone", line)
    after = await player.look()
    if after.here.stock[stone] != (due := before.here.stock[stone] - 1):
        got = f"{after.here.stock[stone]} in {quoted(after.line.text)}"
        raise Fault(f"{due} {stone.label} left on the tile", got, blame="resources.no-growth")


@COMMANDS.check(staging=f"take {WALKING}", lane="objects", units=120)
async def set_(player: AIClient) -> None:
    """Set moves one item from the player to the tile, and is answered with `ok`."""
    stone = await fetch_any_stone(player)
    before = await player.look()
    await player.do(Verb.SET, stone)
    if any((holdings := await player.inventory()).stock[1:]):
        raise Fault(f"no {stone.label} in the inventory", holdings.line)
    if (after := await player.look()).here.stock[stone] != before.here.stock[stone] + 1:
        raise Fault(f"one more {stone.label} on the tile", after.line, blame="resources.no-growth")
    if holdings.stock[Resource.FOOD] > 1:
        await player.do(Verb.SET, Resource.FOOD)


@COMMANDS.check("look.format", lane="objects")
async def take_absent(player: AIClient) -> None:
    """Taking what is not on the tile is answered with `ko`."""
    view = await find(player, lambda tile: not all(tile.stock[1:]), "tile that lacks a stone")
    stone = next(each for each in reversed(STONES) if not view.here.stock[each])
    await _is_refused(player, player.spell(Verb.TAKE, stone))


@COMMANDS.check(units=10)
async def set_absent(player: AIClient) -> None:
    """Setting down what the player does not carry is answered with `ko`."""
    await _is_refused(player, player.spell(Verb.SET, Resource.SIBUR))


@COMMANDS.check("inventory", units=10)
async def unknown(player: AIClient) -> None:
    """An unknown command is answered with one `ko`, and the next command is served."""
    try:
        await _is_refused(player, b"Dance")
        extra = await player.catch_up()
    except Fault as fault:
        if fault.reply == KO:
            fault.cause = _STUCK
        raise
    if extra:
        raise Fault("one `ko`", f"{len(extra) + 1} replies", _STUCK * (len(extra) > 2), at=extra[0])


@COMMANDS.check(like="unknown")
async def whole_word(player: AIClient) -> None:
    """Only a command's whole word runs it, not its first letters."""
    await _is_refused(player, player.spell(Verb.FORWARD)[:-2])
    await _is_refused(player, player.spell(Verb.FORWARD) + b"s")


@COMMANDS.check(like="unknown take-absent set-absent")
async def unknown_object(player: AIClient) -> None:
    """Taking or setting down something that does not exist is answered with `ko`."""
    for verb in (Verb.TAKE, Verb.SET):
        await _is_refused(player, player.spell(verb, b"banana"))


@COMMANDS.check(like="unknown unknown-object")
async def missing_argument(player: AIClient) -> None:
    """Take and Set without an object are answered with `ko`."""
    for verb in (Verb.TAKE, Verb.SET):
        await _is_refused(player, player.spell(verb))


@COMMANDS.check(units=5)
async def connect_nbr(player: AIClient) -> None:
    """Connect_nbr is answered with a number."""
    await player.slots()


@COMMANDS.check(units=10)
async def broadcast(scene: ServerScene, player: AIClient, listener: AIClient) -> None:
    """Broadcast is answered with `ok`."""
    try:
        await player.do(Verb.BROADCAST, b"hello")
    except Fault as fault:
        fault.transcript = fault.transcript or tuple(scene.transcript.recent)
        if isinstance(fault, Silence) and await listener.notice(Message):
            fault.cause = "the text goes to the players, and nothing sends the `ok`"
        raise


@COMMANDS.check()
async def fork(player: AIClient) -> None:
    """Fork is answered with `ok`."""
    await player.do(Verb.FORK)


@COMMANDS.check("unknown", units=5)
async def extras(scene: ServerScene) -> None:
    """Player_nbr is answered with a number, and Player_pos with `X,Y`."""
    if Verb.PLAYER_POS not in scene.rules.durations:
        raise NotAsked("only the standard rules have these commands")
    player = await join(scene)
    for verb, form, pattern in (
        (Verb.PLAYER_NBR, "a number", rb"[1-9]\d*"),
        (Verb.PLAYER_POS, "`X,Y`", rb"\d+, ?\d+"),
    ):
        if (line := await player.ask(verb)).text == KO:
            scene.note(
                f"Like the reference server, it does not know {quoted(player.spell(verb))}, "
                "which trips AIs that follow the protocol document."
            )
        elif not re.fullmatch(pattern, line.text):
            raise Fault(form, line)
