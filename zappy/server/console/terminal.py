"""The console on a foreground server's standard input and output."""

from typing import TextIO

from twisted.logger import Logger

from zappy.server.console.commands import execute
from zappy.server.console.syntax import CommandError
from zappy.server.host import GameServer

_log = Logger("zappy.server")


class Terminal:
    def __init__(self, server: GameServer, output: TextIO) -> None:
        self._server = server
        self._output = output

    def line_received(self, line: bytes) -> None:
        most = self._server.settings.max_line
        with _log.failuresHandled("A bug while running a console command"):
            try:
                if len(line) > most:
                    raise CommandError(f"the line is longer than {most} bytes (max_line)")
                lines = execute(self._server, line.decode("utf-8-sig", "surrogateescape"))
            except CommandError as error:
                lines = [f"error: {error}"]
            self._output.writelines(f"{each}\n" for each in lines)
            self._output.flush()
