"""One player's conversation with the server, with the reason for each refusal."""

from collections import defaultdict, deque
from collections.abc import Iterator

from zappy.game import events as ev
from zappy.game.narration import describe_command, narrate, why_refused
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.format import Printed
from zappy.replay.reader import Replay
from zappy.wire.ai_commands import write_command
from zappy.wire.ai_feed import AIFeed, EmptySeat
from zappy.wire.dialects import DIALECTS, EPITECH

_MAX_WRITE = 1 << 16


def transcript(replay: Replay, player: int) -> Iterator[str]:
    """Yield the lines, in the server's own dialect. They hold players' text as it came."""
    settings = replay.header.settings
    dialect = DIALECTS.get(replay.header.dialect, EPITECH)
    feed = AIFeed(settings.width, settings.height, _MAX_WRITE)
    feed.seats = defaultdict(lambda: EmptySeat(dialect))
    listener = EmptySeat(dialect)
    printed: deque[Printed] = deque()
    for event in replay.events():
        own = getattr(event, "player", None) == player
        when = _when(event.time)
        # At one tick, a bot reads its replies, prints, and then writes.
        yield from _printed_before(printed, event.time + (own and isinstance(event, ev.Submit)))
        if own and isinstance(event, ev.Joined):
            feed.seats[player] = listener
            lines = [x for x in replay.printed() if x.team == event.team and x.time >= event.time]
            printed = deque(line for line in lines if line.player in (None, player))
        elif own and isinstance(event, ev.Submit):
            command = event.command
            known = command.flaw is None and command.verb in dialect.verbs
            yield f"{when}  > {_text(write_command(dialect, command) if known else command.text)}"
        elif own and isinstance(event, ev.Ignored | ev.Abandoned | ev.Gone):
            yield f"{when}    {narrate(event)}"
            if isinstance(event, ev.Gone):
                printed = deque(line for line in printed if line.player == player)
        feed.observe([event])
        for line in listener.heard.split(b"\n")[:-1]:
            yield f"{when}  < {_text(line)}{_reason(event, player)}"
        listener.heard = b""
    yield from _printed_before(printed, replay.duration + 1)


def _printed_before(lines: deque[Printed], time: int) -> Iterator[str]:
    while lines and lines[0].time < time:
        line = lines.popleft()
        doubt = "    (by some player of the team)" if line.player is None else ""
        yield f"{_when(line.time)}  | {line.text}{doubt}"


def _when(time: int) -> str:
    return f"{time / TICKS_PER_UNIT:10.2f}"


def _text(line: bytes) -> str:
    return line.decode(errors="backslashreplace")


def _reason(event: ev.Event, player: int) -> str:
    if isinstance(event, ev.Refused):
        return f"    ({describe_command(event.command)}: {why_refused(event)})"
    if isinstance(event, ev.Overflowed) or player in getattr(event, "failed", ()):
        return f"    ({narrate(event)})"
    return ""
