"""Puts the lines that bots printed in their places among a game's events."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator

from zappy.game import events as ev
from zappy.replay.format import Printed


def interleaved(
    events: Iterable[ev.Event], lines: Iterable[Printed]
) -> Iterator[ev.Event | Printed]:
    """Merge the two, each of which is in the order of time.

    At one tick a bot reads its replies, prints, and then writes or leaves. If its command takes no
    time, it does all that again at the same tick.
    """
    later = deque(lines)
    tick, commands = -1, Counter[int]()
    at_tick: list[Printed] = []
    for event in events:
        if event.time != tick:
            yield from at_tick
            tick, at_tick = event.time, []
            commands.clear()
            while later and later[0].time < tick:
                yield later.popleft()
            while later and later[0].time == tick:
                at_tick.append(later.popleft())
        if at_tick and isinstance(event, ev.Submit | ev.Leave):
            waiting = []
            for line in at_tick:
                if line.player in (None, event.player) and line.commands <= commands[event.player]:
                    yield line
                else:
                    waiting.append(line)
            at_tick = waiting
            commands[event.player] += 1
        yield event
    yield from at_tick
    yield from later
