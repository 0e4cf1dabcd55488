"""The server in numbers, for Prometheus. Counters run on across restarts."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from prometheus_client import CollectorRegistry, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.exposition import generate_latest
from prometheus_client.registry import Collector

from zappy.game import events as ev
from zappy.game.commands import Reason, Verb
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.game.units import TICKS_PER_UNIT
from zappy.net.stdio.output import lost_lines
from zappy.server.host import GameHost
from zappy.session.session import Observer

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_BUCKETS = (0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1)
_FAILURES = frozenset({ev.Refused, ev.Ignored, ev.Overflowed, ev.RitualEnded})


class Metrics(Observer, Collector):
    """Counts a server's commands and refusals, and reads all else from it at each scrape."""

    def __init__(self, server: GameHost) -> None:
        self._server = server
        self._commands: dict[str, int] = dict.fromkeys(Verb, 0)
        self._refusals: dict[str, int] = dict.fromkeys(Reason, 0)
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        meaning = "How long after a command's deadline the server woke to answer it."
        self._lateness = Histogram(
            "zappy_reply_lateness_seconds", meaning, buckets=_BUCKETS, registry=self._registry
        )

    def events(self, events: Sequence[ev.Event]) -> None:
        if late := self._server.clock.lateness:
            self._lateness.observe(late.pop())
        commands = self._commands
        for event in events:
            if type(event) is ev.Submit:
                commands[event.command.verb] += 1
            elif type(event) in _FAILURES:
                self._count_failure(event)

    def _count_failure(self, event: ev.Event) -> None:
        match event:
            case ev.Refused():
                self._refusals[event.reason] += 1
            case ev.Ignored():
                self._refusals[Reason.QUEUE_FULL] += 1
            case ev.Overflowed():
                self._refusals[Reason.QUEUE_FULL] += event.count
            case ev.RitualEnded():
                reason = Reason.RITUAL_UNMET if event.shortfall else Reason.LEFT_THE_RITUAL
                self._refusals[reason] += len(event.failed)

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterable[Metric]:
        world, pool = self._server.view, self._server.pool
        players = GaugeMetricFamily("zappy_players", "Living players.", labels=["team", "level"])
        eggs = GaugeMetricFamily("zappy_eggs", "Unused eggs.", labels=["team"])
        for team in world.teams.values():
            levels = Counter(player.level for player in team.players.values())
            for level in range(1, TOP_LEVEL + 1):
                players.add_metric([team.name, str(level)], levels[level])
            eggs.add_metric([team.name], len(team.eggs))
        yield from (players, eggs)
        yield _counter("zappy_commands", "Commands received.", "command", self._commands)
        yield _counter("zappy_refusals", "Commands refused.", "reason", self._refusals)
        yield _counter("zappy_dropped_clients", "Clients cut off.", "cause", pool.drops)
        yield _counter("zappy_lost_lines", "Lines of the log that were lost.", "output", lost_lines)
        yield CounterMetricFamily("zappy_games", "Games begun.", self._server.games)
        for name, meaning, value in (
            ("game_time_units", "Age of the game.", world.now / TICKS_PER_UNIT),
            ("frequency", "Time units a second.", world.frequency),
            ("paused", "1 while the game is paused.", world.paused),
            ("game_over", "1 once a team has won.", world.winner is not None),
            ("connections", "Open AI and GUI connections.", len(pool.channels)),
            ("unsent_bytes", "Output that clients have not yet read.", pool.backlog),
        ):
            yield GaugeMetricFamily(f"zappy_{name}", meaning, value)


def _counter(name: str, meaning: str, label: str, counts: Mapping[str, int]) -> Metric:
    family = CounterMetricFamily(name, meaning, labels=[label])
    for value, count in counts.items():
        family.add_metric([str(value)], count)
    return family
