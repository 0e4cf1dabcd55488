"""Marks each line that a bot prints with its player, so that a match can join it to the game."""

import sys
from typing import Any, TextIO

_LONGEST_KEPT = 65536
_DEBUGGERS_PROMPT = "(Pdb) "


class _MarkedStream:
    """Stands in for `sys.stdout` or `sys.stderr`. The team's players all print to the same one."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        #: What begins each line; empty while no player's code runs.
        self.mark = ""
        #: By mark: a line that still lacks its newline, kept so that no other player's splits it.
        self._unfinished: dict[str, str] = {}

    def write(self, text: str) -> int:
        if not self.mark:
            return self._stream.write(text)
        *lines, rest = (self._unfinished.pop(self.mark, "") + text).split("\n")
        prompt = rest if rest.endswith(_DEBUGGERS_PROMPT) else ""
        if len(rest) > _LONGEST_KEPT:
            lines.append(rest)
        elif rest and not prompt:
            self._unfinished[self.mark] = rest
        self._stream.write("".join(f"{self.mark}{line}\n" for line in lines) + prompt)
        return len(text)

    def writelines(self, lines: list[str]) -> None:
        self.write("".join(lines))

    def finish_line(self) -> None:
        if self.mark in self._unfinished:
            self.write("\n")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class OutputMarker:
    """Replaces `sys.stdout` and `sys.stderr` with streams that mark each line with its player.

    Make it before the bot is imported, since a logger keeps the stream that it was given.
    """

    def __init__(self) -> None:
        self._streams = (_MarkedStream(sys.stdout), _MarkedStream(sys.stderr))
        sys.stdout, sys.stderr = self._streams

    def begin(self, port: int) -> None:
        """The code that runs next is that of the player whose socket has this local port."""
        for stream in self._streams:
            stream.mark = f"@{port} "

    def end(self, has_left: bool = False) -> None:
        """Write out what the player printed, which must come before its next commands do."""
        for stream in self._streams:
            if has_left:
                stream.finish_line()
            stream.mark = ""
            stream.flush()
