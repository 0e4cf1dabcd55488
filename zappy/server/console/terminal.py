"""The console on a foreground server's standard input and output."""

from typing import TextIO

from twisted.logger import Logger

from zappy.base.text import CLEAR_SCREEN, printable
from zappy.server.console.commands import ClearScreen, execute
from zappy.server.console.report import FollowEvents, Report
from zappy.server.console.syntax import CommandError
from zappy.server.console.tail import Tail
from zappy.server.host import GameHost

_log = Logger("zappy.server")


class Terminal:
    def __init__(self, server: GameHost, output: TextIO) -> None:
        self._server = server
        self._output = output
        self._tail: Tail | None = None

    def line_received(self, line: bytes) -> None:
        if self._tail is not None:
            self._server.unsubscribe(self._tail)
            self._tail = None
        most = self._server.settings.max_line
        with _log.failuresHandled("A bug while running a console command"):
            try:
                if len(line) > most:
                    raise CommandError(f"the line is longer than {most} bytes (max_line)")
                report = execute(self._server, line.decode("utf-8-sig", "surrogateescape"))
            except CommandError as error:
                report = Report([f"error: {error}"])
            if isinstance(report, FollowEvents):
                self._tail = Tail(self._show)
                self._server.subscribe(self._tail)
            self._show(report)

    def _show(self, report: Report) -> None:
        if isinstance(report, ClearScreen):
            self._output.write(CLEAR_SCREEN)
        self._output.writelines(f"{printable(line)}\n" for line in report)
