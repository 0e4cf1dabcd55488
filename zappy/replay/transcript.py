"""One player's conversation with the server, with the reason for each refusal."""

from collections import defaultdict
from collections.abc import Iterator

from zappy.game import events as ev
from zappy.game.narration import describe_command, narrate, why_refused
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.reader import Replay
from zappy.wire.ai_commands import write_command
from zappy.wire.ai_feed import AIFeed
from zappy.wire.dialects import DIALECTS, EPITECH, Dialect

_MAX_WRITE = 1 << 16


class _Listener:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.heard = b""

    def send(self, data: bytes) -> None:
        self.heard = data

    def close(self) -> None:
        pass


def transcript(replay: Replay, player: int) -> Iterator[str]:
    """In the server's own dialect. The lines hold players' text as it came."""
    settings = replay.header.settings
    dialect = DIALECTS.get(replay.header.dialect, EPITECH)
    feed = AIFeed(settings.width, settings.height, _MAX_WRITE)
    feed.seats = defaultdict(lambda: _Listener(dialect))
    listener = _Listener(dialect)
    for event in replay.events():
        own = getattr(event, "player", None) == player
        when = f"{event.time / TICKS_PER_UNIT:10.2f}"
        if own and isinstance(event, ev.Joined):
            feed.seats[player] = listener
        elif own and isinstance(event, ev.Submit):
            command = event.command
            known = command.flaw is None and command.verb in dialect.verbs
            yield f"{when}  > {_text(write_command(dialect, command) if known else command.text)}"
        elif own and isinstance(event, ev.Ignored | ev.Abandoned | ev.Gone):
            yield f"{when}    {narrate(event)}"
        feed.observe([event])
        for line in listener.heard.split(b"\n")[:-1]:
            yield f"{when}  < {_text(line)}{_reason(event, player)}"
        listener.heard = b""


def _text(line: bytes) -> str:
    return line.decode(errors="backslashreplace")


def _reason(event: ev.Event, player: int) -> str:
    if isinstance(event, ev.Refused):
        return f"    ({describe_command(event.command)}: {why_refused(event)})"
    if isinstance(event, ev.Overflowed) or player in getattr(event, "failed", ()):
        return f"    ({narrate(event)})"
    return ""
