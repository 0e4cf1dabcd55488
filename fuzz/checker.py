"""The target for what `zappy check` reads of a server. Only `Fault` may be raised."""

from contextlib import suppress

from fuzz.common import Target, pick, split
from zappy.checker.stage.grammar import grammar_of
from zappy.checker.stage.watcher import FORMS, read_report
from zappy.checker.verdicts import Fault, Line, quoted
from zappy.wire.dialects import DIALECTS


def checker(data: bytes) -> None:
    (dialect,), text = split(data, 1)
    grammar, line = grammar_of(pick(list(DIALECTS.values()), dialect)), Line(text, text, 0)
    assert quoted(text).isprintable()
    read_report(line)
    grammar.notice(line)
    with suppress(Fault):
        tiles = grammar.tiles(line)
        assert grammar.tiles(line._replace(text=grammar.spell_tiles(tiles))) == tiles
    with suppress(Fault):
        amounts = grammar.amounts(line)
        assert grammar.amounts(line._replace(text=grammar.spell_amounts(amounts))) == amounts


_INVENTORY = b"[ food 9, linemate 0, deraumere 0, sibur 0, mendiane 0, phiras 0, thystame 0 ]"
CHECKER = Target(
    checker,
    [b"\0" + each for each in (_INVENTORY, b"[ player food,, ]", b"message 1, a", b"pic 1 1 1 #0")],
    [*(word.encode() for word in FORMS), b"eject: ", b"Current level: ", b"player", b"egg"],
    256,
)
