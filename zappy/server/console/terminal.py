"""The console on a foreground server's standard input and output."""

from typing import TextIO

from twisted.logger import Logger

from zappy.base.text import CLEAR_SCREEN, printable
from zappy.server.console.answer import Answer, ClearScreen, FollowEvents, Tail
from zappy.server.console.commands import Console
from zappy.server.console.syntax import CommandError, split_words
from zappy.server.host import GameHost

_log = Logger("zappy.server")


class Terminal:
    """Runs each line of standard input as a command, and prints its answer."""

    def __init__(self, server: GameHost, output: TextIO) -> None:
        self._console = Console(server)
        self._output = output
        self._tail = Tail(server)

    def line_received(self, line: bytes) -> None:
        self._tail.stop()
        most = self._console.server.settings.max_line
        with _log.failuresHandled("A bug while running a console command"):
            try:
                if len(line) > most:
                    raise CommandError(f"the line is longer than {most} bytes (max_line)")
                words = split_words(line.decode("utf-8-sig", "surrogateescape"))
                self._show(self._console.execute(words))
            except CommandError as error:
                self._show(Answer([f"error: {error}"]))

    def _show(self, answer: Answer) -> None:
        if isinstance(answer, FollowEvents):
            self._tail.start(self._show)
        elif isinstance(answer, ClearScreen):
            self._output.write(CLEAR_SCREEN)
        self._output.writelines(f"{printable(line)}\n" for line in answer.lines)
