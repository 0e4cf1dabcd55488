"""The target for what `zappy check` reads of a server. Only `Fault` may be raised."""

from contextlib import suppress

from fuzz.common import Target, pick, split
from zappy.checker.server.stage.replies import Replies
from zappy.checker.server.stage.watcher import read_report
from zappy.checker.verdicts import Fault, Line, quoted
from zappy.wire.ai_feed import inventory_format, spell_look
from zappy.wire.dialects import DIALECTS
from zappy.wire.gui_forms import FORMS


def checker(data: bytes) -> None:
    (dialect,), text = split(data, 1)
    spoken, line = pick(list(DIALECTS.values()), dialect), Line(text, text, 0)
    replies = Replies(spoken)
    assert quoted(text).isprintable()
    read_report(line)
    replies.notice(line)
    with suppress(Fault):
        tiles = replies.tiles(line)
        assert replies.tiles(line._replace(text=spell_look(spoken, tiles))) == tiles
    with suppress(Fault):
        amounts = replies.amounts(line)
        assert replies.amounts(line._replace(text=inventory_format(spoken) % amounts)) == amounts


_INVENTORY = b"[ food 9, linemate 0, deraumere 0, sibur 0, mendiane 0, phiras 0, thystame 0 ]"
CHECKER = Target(
    checker,
    [b"\0" + each for each in (_INVENTORY, b"[ player food,, ]", b"message 1, a", b"pic 1 1 1 #0")],
    [*(word.encode() for word in FORMS), b"eject: ", b"Current level: ", b"player", b"egg"],
    256,
)
