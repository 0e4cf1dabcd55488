"""Runs one bot on the bytes of one connection. No I/O, so any transport will do."""

import math
from collections import Counter
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import Any

from zappy.base.text import quote
from zappy.bots.kit.player import Player, Strategy
from zappy.bots.kit.quirks import LONG_SILENCE, Quirks, ServerError
from zappy.bots.kit.recovery import RecoveringMatcher
from zappy.bots.kit.reply import PlayerGone, Reply
from zappy.game.rules.sets import RULES, Rules
from zappy.wire.ai_replies import read_numbers
from zappy.wire.dialects import DIALECTS, EPITECH, KO, REST, Dialect
from zappy.wire.reading import PADDING

#: A team's live connections. A call for a further teammate is ignored.
MAX_CONNECTIONS = 99

_MAX_LINE = 32 * 1024 * 1024


class Seeds:
    """Gives each player a random generator of its own, which a seeded game can repeat.

    Players are told apart by the number of free slots that the server told them on joining.
    The order in which their sockets connected would differ from run to run.
    """

    def __init__(self, seed: int | str) -> None:
        self._seed = seed
        self._seen: Counter[tuple[str, int]] = Counter()

    def random_for(self, team: str, free_slots: int) -> Random:
        self._seen[team, free_slots] += 1
        return Random(f"{self._seed} {team} {free_slots} {self._seen[team, free_slots]}")


async def run_strategy(strategy: Strategy, player: Player) -> None:
    """Run a bot. The process may hold the whole team, so `sys.exit` ends one player alone."""
    try:
        await strategy(player)
    except SystemExit as stop:
        if stop.code:
            raise RuntimeError(f"the bot called sys.exit({stop.code!r})") from stop


@dataclass(eq=False)
class Brain:
    """One player's client. `feed` it the server's bytes; it runs the bot and calls `write`."""

    strategy: Strategy
    team: str
    seeds: Seeds
    write: Callable[[bytes], object]
    start_client: Callable[[], None]
    #: Without one, the greeting decides. `rules` default to its `usual_rules`.
    dialect: Dialect | None = None
    rules: Rules | None = None
    #: With the team's quirks, the kit works round a server's faults and reports them there.
    quirks: Quirks | None = None
    #: The wire does not tell it, so a staged game does.
    starting_level: int = 1
    #: Whether to tell the server when the bot waits for an event. Only a match asks that.
    says_rests: bool = False

    def __post_init__(self) -> None:
        self.player: Player | None = None
        self._bytes_read = 0
        self._dialect = self.dialect or EPITECH
        self._partial = b""
        self._lines_end_in_cr = False
        #: What the server owes, until the player has joined.
        self._owed = "the server's greeting"
        self._connected_at: float | None = None
        self._on_line = self._greeted
        self._free_slots: int | None = None
        self._bot: Coroutine[Any, Any, None] | None = None
        self._awaited: Reply[Any] | None = None

    @property
    def finished(self) -> bool:
        """Whether it is time to hang up.

        That is when the bot has returned and its last commands are answered, or when the player is
        dead, since some servers leave its connection open.
        """
        if (player := self.player) is None:
            return False
        return player._is_dead or (self._bot is None and player._matcher.idle)

    def feed(self, data: bytes) -> None:
        """Take in the server's bytes and run the bot. Raises `ServerError`, or what it raises."""
        *lines, self._partial = (self._partial + data).split(b"\n")
        if len(self._partial) > _MAX_LINE:
            raise ServerError(f"the server sent a line of more than {_MAX_LINE} bytes")
        # The bot runs after every line, so how lines are split into packets changes nothing.
        for line in lines:
            self._on_line(line.removesuffix(b"\r") if self._lines_end_in_cr else line)
        self._bytes_read += len(data)
        if self.says_rests and self._bot and self.player and self.player._matcher.idle:
            self.write(REST + b"%d\n" % self._bytes_read)

    def tick(self, now: float) -> None:
        """Give the time in seconds, so that a silent server is noticed. Raises as `feed` does."""
        if self._connected_at is None:
            self._connected_at = now
        if self.player is not None:
            assert isinstance(self.player._matcher, RecoveringMatcher)
            self.player._matcher.tick(now, self._partial)
            self._run_bot(self.player)
        elif self.quirks is not None and now - self._connected_at > LONG_SILENCE:
            came = f"; it sent {quote(self._partial)} with no newline" if self._partial else ""
            self.quirks.note_silence(f"still waiting for {self._owed}{came}")

    def disconnected(self) -> None:
        bot, self._bot = self._bot, None
        if bot is not None:
            with suppress(PlayerGone, StopIteration):
                bot.throw(PlayerGone())
            bot.close()

    def why_not_joined(self, cause: str) -> ServerError:
        """Explain a connection that ended, for this cause, before the player had joined."""
        if self._on_line == self._greeted:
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
        fitting = [d for d in (self._dialect, *DIALECTS.values()) if d.greeting.upper() == greeting]
        if not fitting:
            raise ServerError(f"that is no Zappy server: its greeting was {quote(line)}")
        # Servers of every dialect use the commonest greeting, so that one tells nothing.
        if greeting != EPITECH.greeting:
            self._dialect = fitting[0]
        self._lines_end_in_cr = line.endswith(b"\r")
        if self.quirks is not None and line != fitting[0].greeting:
            self.quirks.note_spelling(line, fitting[0].greeting)
        self.write(self.team.encode() + b"\n")
        self._on_line = self._welcomed
        self._owed = f"the number of free slots, in answer to the team name {self.team!r}"

    def _welcomed(self, line: bytes) -> None:
        """Read the two lines that answer the team's name: the free slots, then the map's size."""
        line = line.strip(PADDING)
        if line.lower() == KO:
            raise self._refusal("refused the team")
        if not line:
            return
        if self._free_slots is None:
            self._free_slots = max(0, *_expect(1, line, "the number of free slots"))
            self._owed = f"the size of the map, after the slot count {quote(line)}"
            return
        width, height = _expect(2, line, "the size of the map", least=0)
        self.player = Player(
            team=self.team,
            size=(width, height),
            free_slots=self._free_slots,
            dialect=self._dialect,
            rules=self.rules or RULES[self._dialect.usual_rules],
            random=self.seeds.random_for(self.team, self._free_slots),
            start_client=self.start_client,
            quirks=self.quirks,
        )
        self.player.level = self.starting_level
        self._bot = run_strategy(self.strategy, self.player)
        self._on_line = self._playing
        self._run_bot(self.player)

    def _playing(self, line: bytes) -> None:
        assert self.player is not None
        if not self.player._is_dead:
            self.player._matcher.line_received(line)
            self._run_bot(self.player)

    def _run_bot(self, player: Player) -> None:
        if player._listens_until is not None:
            player._check_time_limit()
        if self._bot is not None and (self._awaited is None or self._awaited.done):
            bot, self._bot = self._bot, None
            with suppress(StopIteration):
                self._awaited = bot.send(None)
                if not isinstance(self._awaited, Reply):
                    bot.close()
                    raise TypeError("a bot can await only its player's commands and events")
                self._bot = bot
        if player._listens_until is not None and self._bot is not None and player._matcher.idle:
            player.inventory()
        if batch := player._matcher.next_batch():
            self.write(batch)


def _expect(count: int, line: bytes, what: str, least: float = -math.inf) -> list[int]:
    if (numbers := read_numbers(line, count)) and min(numbers) >= least:
        return numbers
    raise ServerError(f"expected {what} from the server, not {quote(line)}")
