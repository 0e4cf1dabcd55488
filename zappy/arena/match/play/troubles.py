"""Keeps what has gone wrong with one team's program in a match, and what came just before it."""

import math
from collections import deque
from typing import NamedTuple

from zappy.programs.supervision.last_words import error_line
from zappy.programs.supervision.supervised import ProgramCrash

#: A crash closes a bot's sockets a moment before it is reported.
REPORT_SECONDS = 0.5
#: A bot may read a message only after the reply that it is waiting for.
REACTION_UNITS = 50
# Beside a rival that never stops talking, every crash comes after a broadcast. So only one that
# ends a silence of this length counts, or one that the crash report quotes.
_SILENCE_UNITS = 200
_TEXTS_KEPT, _SHORTEST_QUOTE, _LONGEST_QUOTE = 16, 6, 40


class GameTime(NamedTuple):
    #: As the bots count them.
    seconds: float
    unit: int


class _Departure(NamedTuple):
    seconds: float
    unit: int
    player: int | None


class Troubles:
    """A team's most telling crash or dropped connection, and how many players its crashes took."""

    def __init__(self) -> None:
        #: Such as "one of its processes was killed by SIGSEGV at unit 70".
        self.told: str | None = None
        self.last_output: list[str] = []
        #: When that was, and the player that it took or came from, if that is known.
        self.unit: int | None = None
        self.player: int | None = None
        self.came_after_broadcast = False
        self.players_crashed = 0
        self._weight = (True, True)
        self._last_crash_seconds = -math.inf
        #: When players who had played hung up, where no crash has explained that yet.
        self._departures: deque[_Departure] = deque()
        self._rivals_began_at = self._rivals_spoke_at = -math.inf
        self._rivals_texts: deque[bytes] = deque(maxlen=_TEXTS_KEPT)

    def rival_spoke(self, unit: int, text: bytes) -> None:
        if unit - self._rivals_spoke_at >= _SILENCE_UNITS:
            self._rivals_began_at = unit
        self._rivals_spoke_at = unit
        self._rivals_texts.append(text)

    def player_hung_up(self, now: GameTime, player: int | None = None) -> None:
        """A living player that had sent a command has lost its connection."""
        if now.seconds - self._last_crash_seconds < REPORT_SECONDS:
            self.players_crashed += 1
        else:
            self._forget_departures_before(now)
            self._departures.append(_Departure(*now, player))

    def crashed(self, crash: ProgramCrash, now: GameTime) -> None:
        """The first is kept, unless a later one is an exit or takes a player, and it did not."""
        self._forget_departures_before(now)
        # The game may have run on since the crash took a player away.
        taken = [each for each in self._departures if crash.player in (None, each.player)]
        unit, player = (taken[0].unit, taken[0].player) if taken else (now.unit, crash.player)
        if crash.player is None and len(taken) > 1:
            player = None
        weight = (bool(self._departures), crash.is_exit)
        self.players_crashed += len(self._departures)
        self._departures.clear()
        is_the_same = now.seconds - self._last_crash_seconds < REPORT_SECONDS
        if is_the_same and crash.player in (None, self.player) and not error_line(self.last_output):
            # Its report was still being printed.
            self.last_output = crash.last_output
        self._last_crash_seconds = now.seconds
        if self.told is None or weight > self._weight:
            self._weight, self.last_output = weight, crash.last_output
            self.unit, self.player = unit, player
            self.came_after_broadcast = self._follows_a_broadcast(unit, crash.last_output)
            after = ", right after a rival's broadcast" * self.came_after_broadcast
            self.told = f"{crash.what} at unit {unit}{after}"

    def lost_its_last_player(self, left_at: GameTime) -> None:
        """A bot that catches an error of its own, and quits, has crashed all the same."""
        if self.told is None and self._departures and self._follows_a_broadcast(left_at.unit, []):
            self.players_crashed, self.came_after_broadcast = len(self._departures), True
            self.unit = left_at.unit
            self.told = f"it hung up at unit {left_at.unit}, right after a rival's broadcast"

    def dropped(self, why: str, now: GameTime) -> None:
        if self.told is None:
            self.unit = now.unit
            self.told = f"the server dropped one of its connections at unit {now.unit}: {why}"

    def _forget_departures_before(self, now: GameTime) -> None:
        while self._departures and now.seconds - self._departures[0].seconds >= REPORT_SECONDS:
            self._departures.popleft()

    def _follows_a_broadcast(self, unit: int, output: list[str]) -> bool:
        if 0 <= unit - self._rivals_began_at <= REACTION_UNITS:
            return True
        texts = (each[:_LONGEST_QUOTE].decode(errors="replace") for each in self._rivals_texts)
        # Only the error's own line: a bot may well print each message that it gets.
        error = error_line(output) or ""
        is_quoted = any(len(text) >= _SHORTEST_QUOTE and text in error for text in texts)
        return is_quoted and unit - self._rivals_spoke_at <= REACTION_UNITS
