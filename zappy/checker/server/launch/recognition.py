"""Tells which school's game a server plays, from its greeting and its inventory."""

from contextlib import suppress

from zappy.checker.server.stage.connection import ClientConnection
from zappy.checker.server.stage.replies import Replies
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.variant import Choice, Variant
from zappy.checker.verdicts import Fault, Line
from zappy.game.commands import Verb
from zappy.wire.ai_feed import inventory_format
from zappy.wire.dialects import DIALECTS, KO, Dialect


async def recognise(scene: ServerScene, client: ClientConnection, choice: Choice) -> Variant:
    """Return the game in whose words the server answers a new client, or else the one assumed."""
    known: list[Dialect] = []
    with suppress(Fault):
        greeting = await client.read(scene.deadline())
        known = [each for each in DIALECTS.values() if greeting and each.greeting == greeting.text]
        # Of those that fit equally well, the first wins.
        known.sort(key=lambda each: each is not choice.assumed.dialect)
        if known and (found := await _by_inventory(scene, client, known, choice)):
            return choice.speaking(found)
    return choice.speaking(known[0]) if known else choice.assumed


async def _by_inventory(
    scene: ServerScene, client: ClientConnection, known: list[Dialect], choice: Choice
) -> Dialect | None:
    client.send(scene.setup.teams[0].encode())
    for _ in range(2):
        if (line := await client.read(scene.deadline())) is None or line.text == KO:
            return None
    for word in dict.fromkeys(each.verbs[Verb.INVENTORY] for each in known):
        client.send(word)
        line = await client.read(scene.deadline(1))
        fitting = [each for each in known if line and _is_inventory(each, line)]
        if line and fitting:
            # Students spell Epitech's lists in many ways, and the notes should say so.
            if fitting[0].name == choice.dialect or not fitting[0].old_grammar:
                return fitting[0]
            return next((each for each in fitting if _is_spelt(each, line)), fitting[0])
    return None


def _is_inventory(dialect: Dialect, line: Line) -> bool:
    """Return whether the line has the dialect's bracket and its names."""
    has_names = all(name in line.text for name in dialect.resources[:2])
    return has_names and line.text.startswith(dialect.inventory[:1])


def _is_spelt(dialect: Dialect, line: Line) -> bool:
    try:
        return line.text == inventory_format(dialect) % Replies(dialect).amounts(line)
    except Fault:
        return False
