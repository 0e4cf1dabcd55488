"""Runs one bot on the bytes of one connection. No I/O, so any transport will do."""

import re
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from twisted.logger import Logger

from zappy.bots.player import Player, Strategy
from zappy.bots.reply import PlayerGone, Reply
from zappy.bots.seeds import Seeds
from zappy.game.narration import quote
from zappy.wire.ai_replies import FREE_SLOTS, MAP_SIZE
from zappy.wire.dialects import EPITECH, FRENCH, KO, Dialect

#: A team's live connections. A call for a further teammate is ignored.
MAX_CONNECTIONS = 99

_MAX_LINE = 32 * 1024 * 1024

_log = Logger("zappy.bots")


class ServerError(Exception):
    """The server turned the client away, or does not speak Zappy."""


async def run_strategy(strategy: Strategy, player: Player) -> None:
    """The process may hold the whole team, so `sys.exit` ends one player alone."""
    try:
        await strategy(player)
    except SystemExit as stop:
        if stop.code:
            raise RuntimeError(f"the bot called sys.exit({stop.code!r})") from stop


class Brain:
    def __init__(
        self,
        strategy: Strategy,
        team: str,
        seeds: Seeds,
        write: Callable[[bytes], object],
        start_client: Callable[[], None],
        dialect: Dialect | None = None,
    ) -> None:
        """Without `dialect`, the greeting decides between `epitech` and `french`."""
        self.player: Player | None = None
        #: The wire does not tell it, so a staged game does.
        self.starting_level = 1
        self._strategy = strategy
        self._team = team
        self._seeds = seeds
        self._write = write
        self._start_client = start_client
        self._dialect = dialect or EPITECH
        self._partial = b""
        self._on_line = self._greeted
        self._free_slots = 0
        self._bot: Coroutine[Any, Any, None] | None = None
        self._awaited: Reply[Any] | None = None

    @property
    def finished(self) -> bool:
        """The bot has returned and its last commands are answered, so it is time to hang up."""
        return self.player is not None and self._bot is None and self.player._pairing.idle

    def feed(self, data: bytes) -> None:
        """Raises `ServerError`, or whatever the bot raises."""
        *lines, self._partial = (self._partial + data).split(b"\n")
        if len(self._partial) > _MAX_LINE:
            raise ServerError(f"the server sent a line of more than {_MAX_LINE} bytes")
        # The bot runs after every line, so how lines are split into packets changes nothing.
        for line in lines:
            self._on_line(line)

    def disconnected(self) -> None:
        bot, self._bot = self._bot, None
        if bot is not None:
            with suppress(PlayerGone, StopIteration):
                bot.throw(PlayerGone())
            bot.close()

    def _greeted(self, line: bytes) -> None:
        if line.strip() == FRENCH.greeting != self._dialect.greeting:
            self._dialect = FRENCH
        elif line.strip() not in (EPITECH.greeting, FRENCH.greeting):
            raise ServerError(f"that is no Zappy server: its greeting was {quote(line)}")
        self._write(self._team.encode() + b"\n")
        self._on_line = self._slots_told

    def _slots_told(self, line: bytes) -> None:
        if line.strip() == KO:
            raise ServerError(
                f"the server refused the team {self._team!r}: "
                "it is unknown, has no free slot or has a port of its own, or the game is over"
            )
        self._free_slots = int(_expect(FREE_SLOTS, line, "the number of free slots")[1])
        self._on_line = self._size_told

    def _size_told(self, line: bytes) -> None:
        width, height = _expect(MAP_SIZE, line, "the size of the map").groups()
        self.player = Player(
            team=self._team,
            size=(int(width), int(height)),
            free_slots=self._free_slots,
            dialect=self._dialect,
            random=self._seeds.random_for(self._team, self._free_slots),
            start_client=self._start_client,
        )
        self.player.level = self.starting_level
        self._bot = run_strategy(self._strategy, self.player)
        self._on_line = self._playing
        self._think(self.player)

    def _playing(self, line: bytes) -> None:
        assert self.player is not None
        pairing = self.player._pairing
        warned = pairing.first_command_refused
        pairing.line_received(line)
        if pairing.first_command_refused and not warned:
            _log.warn(
                "The first command got ko. If the server does not speak {name}, give --dialect",
                name=self._dialect.name,
            )
        self._think(self.player)

    def _think(self, player: Player) -> None:
        if self._bot is not None and (self._awaited is None or self._awaited.done):
            bot, self._bot = self._bot, None
            with suppress(StopIteration):
                self._awaited = bot.send(None)
                if not isinstance(self._awaited, Reply):
                    bot.close()
                    raise TypeError("a bot can await only its player's commands and events")
                self._bot = bot
        if batch := player._pairing.next_batch():
            self._write(batch)


def _expect(pattern: re.Pattern[bytes], line: bytes, what: str) -> re.Match[bytes]:
    if match := pattern.fullmatch(line):
        return match
    raise ServerError(f"expected {what} from the server, not {quote(line)}")
