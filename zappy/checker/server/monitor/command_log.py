"""The commands that the players of one server have sent, against which effects are judged."""

from collections import defaultdict, deque
from functools import partial
from typing import TYPE_CHECKING

from zappy.checker.server.monitor.clients import MonitoredClient, SentCommand
from zappy.checker.server.monitor.findings import Findings, Invariant
from zappy.checker.server.stage.connection import excerpt
from zappy.checker.verdicts import Fault, Line, quoted
from zappy.game.commands import Verb

if TYPE_CHECKING:
    from zappy.checker.server.stage.scene import ServerScene

_KEPT_COMMANDS = 200
#: How long after its reply the others may still be told of a command.
_SKEW_SECONDS = 0.3
_TIMED_BY = {
    Verb.BROADCAST: "timing.broadcast",
    Verb.EJECT: "timing.eject",
    Verb.FORK: "timing.fork",
    Verb.TAKE: "timing.objects",
    Verb.SET: "timing.objects",
}


class CommandLog:
    """Keeps the latest commands, and the findings that have not yet been collected."""

    def __init__(self, scene: "ServerScene") -> None:
        self.scene = scene
        self.findings = Findings()
        self.commands: defaultdict[Verb, deque[SentCommand]] = defaultdict(
            partial(deque, maxlen=_KEPT_COMMANDS)
        )
        #: Cleared if a player may have sent a command that is not here.
        self.is_whole = not scene.is_shared
        self.is_won = False
        #: Cleared once a GUI has asked for another frequency.
        self.knows_frequency = not scene.is_shared

    def object(
        self, invariant: Invariant, kind: str, fault: Fault, *clients: MonitoredClient
    ) -> None:
        """Record a fault, with the latest lines of these clients for its transcript."""
        fault.transcript = excerpt(dict.fromkeys(each.connection for each in clients))
        self.findings.add(invariant, kind, fault)

    def judge_effect(self, client: MonitoredClient, line: Line, kind: str, *verbs: Verb) -> None:
        """Hold a line that tells of a command's effect to a command that has had its time."""
        if not (self.is_whole and self.knows_frequency):
            return
        causes = [
            each
            for verb in verbs
            for each in self.commands[verb]
            if not each.was_refused
            and (client, kind) not in each.told
            and (each.answered_at or line.time) > line.time - _SKEW_SECONDS
        ]
        if not causes:
            return
        scene, cause = self.scene, min(causes, key=lambda each: each.time)
        # One Eject moves any number of players.
        if (cause.verb, kind) != (Verb.EJECT, "ppo"):
            cause.told.add((client, kind))
        due, took = scene.rules.durations[cause.verb], scene.units(line.time - cause.time)
        if took >= due / 2:
            self.findings.add(Invariant.EFFECT_AT_END, kind)
            return
        fault = Fault(
            f"{client.connection.name} to be told of {quoted(cause.line)} after {due} units",
            f"{quoted(line.text)} after {took:.1f}",
            like=f"timing.moves timing.after-a-pause {_TIMED_BY.get(cause.verb, '')}",
        )
        self.object(Invariant.EFFECT_AT_END, kind, fault, cause.sender, client)
        fault.transcript = excerpt({cause.sender.connection, client.connection}, cause.time)

    def is_overdue(self, since: float, units: float) -> bool:
        """Return whether what was due so many units after that time is missing, not just late."""
        scene = self.scene
        slack = 2 + scene.delay_since(since) + scene.stall_since(since)
        return self.knows_frequency and scene.now > since + 2 * scene.seconds(units) + slack
