"""A client's side of the opening: the greeting, the team's name, the slots and the map's size."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from zappy.base.text import quote
from zappy.bots.kit.quirks import Quirks, ServerError
from zappy.wire.ai_replies import read_numbers
from zappy.wire.dialects import DIALECTS, EPITECH, KO, Dialect
from zappy.wire.reading import PADDING


@dataclass(eq=False)
class Handshake:
    """Takes a server's first lines, until it knows the map's `size`."""

    team: str
    #: A greeting that only one dialect has replaces it.
    dialect: Dialect
    write: Callable[[bytes], object]
    quirks: Quirks | None = None

    def __post_init__(self) -> None:
        self.free_slots: int | None = None
        self.size: tuple[int, int] | None = None
        self.lines_end_in_cr = False
        #: What the server should send next.
        self.owed = "the server's greeting"
        self._is_greeted = False

    def line_received(self, line: bytes) -> None:
        """Raises `ServerError` if the server refuses the team, or does not speak Zappy."""
        if self._is_greeted:
            self._welcomed(line)
        else:
            self._greeted(line)

    def why_not_joined(self, cause: str) -> ServerError:
        """Explain a connection that ended, for this cause, before the player had joined."""
        if not self._is_greeted:
            return ServerError(f"the connection ended before the player had joined: {cause}")
        # That is how many servers refuse a team.
        return self._refusal("hung up on the team")

    def _refusal(self, what_it_did: str) -> ServerError:
        return ServerError(
            f"the server {what_it_did} {self.team!r}: "
            "it is unknown, has no free slot or has a port of its own, or the game is over"
        )

    def _greeted(self, line: bytes) -> None:
        greeting = line.strip(PADDING).upper()
        fitting = [d for d in (self.dialect, *DIALECTS.values()) if d.greeting.upper() == greeting]
        if not fitting:
            raise ServerError(f"that is no Zappy server: its greeting was {quote(line)}")
        # Servers of every dialect use the commonest greeting, so that one tells nothing.
        if greeting != EPITECH.greeting:
            self.dialect = fitting[0]
        self.lines_end_in_cr = line.endswith(b"\r")
        if self.quirks is not None and line != fitting[0].greeting:
            self.quirks.note_spelling(line, fitting[0].greeting)
        self.write(self.team.encode() + b"\n")
        self._is_greeted = True
        self.owed = f"the number of free slots, in answer to the team name {self.team!r}"

    def _welcomed(self, line: bytes) -> None:
        """Read the two lines that answer the team's name: the free slots, then the map's size."""
        line = line.strip(PADDING)
        if line.lower() == KO:
            raise self._refusal("refused the team")
        if not line:
            return
        if self.free_slots is None:
            self.free_slots = max(0, *_expect(1, line, "the number of free slots"))
            self.owed = f"the size of the map, after the slot count {quote(line)}"
        else:
            width, height = _expect(2, line, "the size of the map", least=0)
            self.size = (width, height)


def _expect(count: int, line: bytes, what: str, least: float = -math.inf) -> list[int]:
    if (numbers := read_numbers(line, count)) and min(numbers) >= least:
        return numbers
    raise ServerError(f"expected {what} from the server, not {quote(line)}")
