"""One player's conversation with the server, with the reason for each refusal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from zappy.game import events as ev
from zappy.game.narration import describe_command, narrate, why_refused
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.format import Printed
from zappy.replay.printed import interleaved
from zappy.replay.reader import Replay
from zappy.wire.ai_commands import write_command
from zappy.wire.ai_feed import AIFeed, EmptySeat
from zappy.wire.dialects import DIALECTS, EPITECH

SENT, GOT, PRINTED, REMARK = ">", "<", "|", " "

_MAX_WRITE = 1 << 16
_FOR_SEVERAL = frozenset(
    {ev.Spoke, ev.Proclaimed, ev.RitualStarted, ev.RitualEnded, ev.PlayersTold, ev.GameOver}
)


class Line(NamedTuple):
    """A line of a transcript. It holds players' text as it came."""

    time: int
    mark: str
    text: str
    #: What it tells of; None for a printed line.
    event: ev.Event | None = None

    def __str__(self) -> str:
        return f"{self.time / TICKS_PER_UNIT:10.2f}  {self.mark} {self.text}"


def transcript(replay: Replay, player: int) -> Iterator[str]:
    """Yield all the player's lines, in the server's own dialect, with what its bot printed."""
    inputs = (ev.Submit, ev.Leave)
    events = (x for x in replay.events() if not isinstance(x, inputs) or x.player == player)
    lines = (each for each in replay.printed() if each.player in (None, player))
    return map(str, _conversation(replay, interleaved(events, lines), player))


def excerpt(replay: Replay, player: int, since: int, until: int) -> list[Line]:
    """Return what the player sent and got between two ticks."""
    try:
        return list(_conversation(replay, replay.events_between(since, until), player))
    except (LookupError, ValueError):
        # These events were not checked against the world. This names the one that is impossible.
        replay.check()
        raise


def _conversation(
    replay: Replay, events: Iterable[ev.Event | Printed], player: int
) -> Iterator[Line]:
    settings = replay.header.settings
    dialect = DIALECTS.get(replay.header.dialect, EPITECH)
    feed = AIFeed(settings.width, settings.height, _MAX_WRITE)
    listener = EmptySeat(dialect)
    feed.seats = defaultdict(lambda: EmptySeat(dialect), {player: listener})
    team = None
    for event in events:
        if isinstance(event, Printed):
            if event.player is not None:
                yield Line(event.time, PRINTED, event.text)
            elif event.team == team:
                yield Line(event.time, PRINTED, f"{event.text}    (by some process of the team)")
            continue
        if getattr(event, "player", None) != player:
            if type(event) not in _FOR_SEVERAL:
                continue
        elif isinstance(event, ev.Joined):
            feed.seats[player], team = listener, event.team
        elif isinstance(event, ev.Submit):
            command = event.command
            known = command.flaw is None and command.verb in dialect.verbs
            text = _text(write_command(dialect, command) if known else command.text)
            yield Line(event.time, SENT, text, event)
        elif isinstance(event, ev.Ignored | ev.Abandoned | ev.Gone):
            yield Line(event.time, REMARK, narrate(event) or "", event)
            if isinstance(event, ev.Gone):
                team = None
        feed.observe([event])
        for line in listener.heard.split(b"\n")[:-1]:
            yield Line(event.time, GOT, f"{_text(line)}{_reason(event, player)}", event)
        listener.heard = b""


def _text(line: bytes) -> str:
    return line.decode(errors="backslashreplace")


def _reason(event: ev.Event, player: int) -> str:
    if isinstance(event, ev.Refused):
        return f"    ({describe_command(event.command)}: {why_refused(event)})"
    if isinstance(event, ev.Overflowed) or player in getattr(event, "failed", ()):
        return f"    ({narrate(event)})"
    return ""
