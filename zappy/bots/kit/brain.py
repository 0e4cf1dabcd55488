"""Runs one bot on the bytes of one connection. No I/O, so any transport will do."""

from collections import Counter
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import Any

from zappy.base.text import quote
from zappy.bots.kit.handshake import Handshake
from zappy.bots.kit.player import Player, Strategy
from zappy.bots.kit.quirks import LONG_SILENCE, Quirks, ServerError
from zappy.bots.kit.recovery import RecoveringMatcher
from zappy.bots.kit.reply import PlayerGone, Reply
from zappy.game.rules.sets import RULES, Rules
from zappy.wire.dialects import EPITECH, REST, Dialect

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
        self._handshake = Handshake(self.team, self.dialect or EPITECH, self.write, self.quirks)
        self._partial = b""
        self._connected_at: float | None = None
        self._on_line = self._joining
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

    @property
    def is_resting(self) -> bool:
        """Whether the bot waits for an event, with no command under way."""
        return self._bot is not None and self.player is not None and self.player._matcher.idle

    def feed(self, data: bytes) -> None:
        """Take in the server's bytes and run the bot. Raises `ServerError`, or what it raises."""
        *lines, self._partial = (self._partial + data).split(b"\n")
        if len(self._partial) > _MAX_LINE:
            raise ServerError(f"the server sent a line of more than {_MAX_LINE} bytes")
        # The bot runs after every line, so how lines are split into packets changes nothing.
        for line in lines:
            self._on_line(line.removesuffix(b"\r") if self._handshake.lines_end_in_cr else line)
        self._bytes_read += len(data)
        if self.says_rests and self.is_resting:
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
            self.quirks.note_silence(f"still waiting for {self._handshake.owed}{came}")

    def disconnected(self) -> None:
        bot, self._bot = self._bot, None
        if bot is not None:
            with suppress(PlayerGone, StopIteration):
                bot.throw(PlayerGone())
            bot.close()

    def why_not_joined(self, cause: str) -> ServerError:
        """Explain a connection that ended, for this cause, before the player had joined."""
        return self._handshake.why_not_joined(cause)

    def _joining(self, line: bytes) -> None:
        handshake = self._handshake
        handshake.line_received(line)
        if handshake.size is None or handshake.free_slots is None:
            return
        self.player = Player(
            team=self.team,
            size=handshake.size,
            free_slots=handshake.free_slots,
            dialect=handshake.dialect,
            rules=self.rules or RULES[handshake.dialect.usual_rules],
            random=self.seeds.random_for(self.team, handshake.free_slots),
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
            try:
                self._awaited = bot.send(None)
            except StopIteration:
                pass
            else:
                if not isinstance(self._awaited, Reply):
                    bot.close()
                    raise TypeError("a bot can await only its player's commands and events")
                self._bot = bot
        if player._listens_until is not None and self._bot is not None and player._matcher.idle:
            player.inventory()
        if batch := player._matcher.next_batch():
            self.write(batch)
