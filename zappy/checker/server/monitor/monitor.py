"""Follows each connection to one server, and hands each line to the judge of its kind of client."""

from typing import TYPE_CHECKING

from zappy.checker.server.monitor import gui_lines, player_lines
from zappy.checker.server.monitor.clients import MonitoredClient, Role, SentCommand, read_verb
from zappy.checker.server.monitor.command_log import CommandLog
from zappy.checker.server.monitor.findings import Findings, Invariant
from zappy.checker.server.stage.connection import ClientConnection
from zappy.checker.verdicts import Fault, Line
from zappy.game.commands import Verb
from zappy.game.rules.sets import QUEUE_LIMIT
from zappy.wire.dialects import GRAPHIC, KO

if TYPE_CHECKING:
    from zappy.checker.server.stage.scene import ServerScene


class Monitor:
    """The `Tap` of all the connections to one life of a server."""

    def __init__(self, scene: "ServerScene") -> None:
        #: Cleared where several players may call one ritual, whose end then answers any of them.
        self.pairs_replies = True
        self._log = CommandLog(scene)
        self._clients: dict[ClientConnection, MonitoredClient] = {}

    def collect(self) -> Findings:
        """Return what has been found since the last call, including lines that are overdue."""
        for client in self._clients.values():
            player_lines.judge_silence(self._log, client)
            gui_lines.judge_silence(self._log, client)
        findings, self._log.findings = self._log.findings, Findings()
        return findings

    def players(self) -> list[ClientConnection]:
        """Return the open connections that have been let in as players."""
        clients = self._clients.items()
        return [each for each, one in clients if one.role is Role.PLAYER and not each.is_closed]

    def _client(self, connection: ClientConnection) -> MonitoredClient:
        if connection not in self._clients:
            self._clients[connection] = MonitoredClient(connection, is_paired=self.pairs_replies)
        return self._clients[connection]

    def sent(self, connection: ClientConnection, data: bytes) -> None:
        client, log = self._client(connection), self._log
        *lines, rest = data.split(b"\n")
        if client.role is Role.GUI:
            client.has_asked = True
            log.knows_frequency &= b"sst" not in data
        elif client.role is Role.NAMELESS and len(lines) == 1 and not rest and len(data) < 100:
            client.role = Role.GUI if lines[0] == GRAPHIC else Role.KNOCKING
            client.connected_at = log.scene.now
        elif client.role is Role.PLAYER:
            verbs = [read_verb(log.scene.dialect, line) for line in lines]
            if rest or None in verbs or len(client.pending) + len(lines) > QUEUE_LIMIT:
                # What a server makes of such lines is for the checks that send them to judge.
                client.is_paired = log.is_whole = False
                return
            for line, verb in zip(lines, verbs, strict=True):
                self._enter(SentCommand(client, verb or Verb.UNKNOWN, line, log.scene.now))
        else:
            client.role, log.is_whole = Role.UNKNOWN, False

    def _enter(self, command: SentCommand) -> None:
        self._log.commands[command.verb].append(command)
        if command.sender.is_paired:
            command.sender.pending.append(command)
        else:
            command.answered_at = command.time + self._log.scene.seconds(100)

    def received(self, connection: ClientConnection, line: Line) -> None:
        client, log = self._client(connection), self._log
        match client.role:
            case Role.PLAYER:
                player_lines.judge_line(log, client, line)
            case Role.GUI:
                gui_lines.judge_line(log, client, line)
            case Role.UNGREETED:
                client.role = Role.NAMELESS
            case Role.KNOCKING:
                client.role = Role.REFUSED if line.text == KO else Role.ENTERING
            case Role.ENTERING:
                client.role = Role.REFUSED if line.text == KO else Role.PLAYER
            case Role.NAMELESS:
                fault = Fault("no line for a client that has not named its team", line)
                log.object(Invariant.AUDIENCE, "a nameless client", fault, client)
            case Role.REFUSED if line.text == KO:
                fault = Fault("one `ko` for a name that is refused", "another `ko`")
                log.object(Invariant.ONE_REPLY, "a refused name", fault, client)
            case Role.REFUSED if log.scene.replies.notice(line):
                fault = Fault("no line for a client that was refused", line)
                log.object(Invariant.AUDIENCE, "a refused client", fault, client)
