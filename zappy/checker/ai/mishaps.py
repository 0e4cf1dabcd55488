"""Finds in a game's log what went wrong with each of the AI's players."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from zappy.checker.ai.connection import ConnectionLog, Turn
from zappy.checker.ai.game import UNITS_A_SECOND, GameLog
from zappy.checker.clients.program_log import fault_of_ending
from zappy.checker.verdicts import Direction, Fault, ProgramExit
from zappy.game.rules.sets import QUEUE_LIMIT

#: A player that has nothing to do for so long is silent. It is half of a player's first life.
SILENT_SECONDS = 6
#: A process reports its crash, and ends, within so long of closing its connection.
REPORT_SECONDS = 1
#: A player has lost step if it kept step for so many turns, and then hardly ever for so many.
TURNS_IN_STEP, TURNS_OUT_OF_STEP = 4, 16
_MOST_TURNS = 0.75
#: How often a slow player is kept waiting, to see whether it does wait.
PROBES = 4


class Harm(Enum):
    """What can go wrong with a player, the plainest first."""

    CRASHED = auto()
    LOST_STEP = auto()
    OVERFLOWED = auto()
    LEFT = auto()
    FELL_SILENT = auto()


class OutOfStep(Fault):
    """A player has begun to send commands before the replies that it used to wait for."""


class Mishap(NamedTuple):
    harm: Harm
    connection: ConnectionLog
    #: When it happened; for a silence, when the player's last command was over.
    time: float
    ending: ProgramExit | None = None

    @property
    def may_be_meant(self) -> bool:
        """Whether a sound AI may do this with some of its players, as its strategy."""
        return self.harm in (Harm.LEFT, Harm.FELL_SILENT)

    @property
    def follows_own_team(self) -> bool:
        """Whether it came just after a broadcast, a push or a ritual of the AI's own."""
        return self.follows(self.connection.addressed_at)

    @property
    def is_certain(self) -> bool:
        """Whether it is no mere change of pace: an AI may begin to send commands ahead by design.

        A player that has lost step always waited before, and then miscounted or gave up waiting.
        """
        log = self.connection
        if self.harm is not Harm.LOST_STEP or log.depths:
            return True
        *before, slip = (each for each in log.turns if each.time <= self.time)
        asides = sum(self.follows([each]) for each in log.addressed_at)
        has_cause = asides >= slip.unanswered or self.follows(log.impatient_at + log.disturbed_at)
        return has_cause and not any(each.is_ahead for each in before)

    def is_like(self, other: "Mishap") -> bool:
        if self.harm is Harm.FELL_SILENT and other.harm is Harm.CRASHED:
            # A traceback may have come by chance as it fell silent.
            return other.connection.left_at is None
        is_same_crash = self.harm is not Harm.CRASHED or self.ending == other.ending
        return self.harm is other.harm and is_same_crash

    def follows(self, times: Iterable[float]) -> bool:
        """Return whether one of these times lies in the player's last turns before the mishap."""
        turns = [each.time for each in self.connection.turns if each.time < self.time]
        # A player that has lost step after a very short command shows it only a turn later.
        since = turns[-2:][0] if turns else self.connection.joined_at
        if self.harm is not Harm.LOST_STEP:
            since -= REPORT_SECONDS
        return any(since <= each <= self.time for each in times)

    def lines_before(self) -> list[bytes]:
        """Return what the player was sent in its last turns before the mishap."""
        turns = [each.time for each in self.connection.turns if each.time < self.time]
        since = turns[-3:][0] if turns else self.connection.joined_at
        packets = (each for each in self.connection.packets if since <= each.time <= self.time)
        received = (each.data for each in packets if each.direction is Direction.RECEIVED)
        return b"".join(received).splitlines()

    def as_fault(self, game: GameLog) -> Fault:
        log, expected = self.connection, "every player to play on"
        who = f"at unit {game.unit_at(self.time):,}, {log.name}"
        if self.harm is Harm.LOST_STEP:
            got = f"{who} lost step: from then on it hardly ever waited for its replies"
            cause = "it took some other line, or a part of one, for a reply, or gave up waiting"
            fault: Fault = OutOfStep(
                "each reply to be read as the reply to its command", got, cause
            )
            fault.transcript = log.around(self.time, 6, 5, marks_early=True)
        elif self.harm is Harm.OVERFLOWED:
            got = f"{who} sent one more"
            fault = Fault(f"at most {QUEUE_LIMIT} commands that are not yet answered", got)
            fault.transcript = log.around(self.time, 8)
        else:
            assert self.ending is not None
            fault = fault_of_ending(expected, self.ending, self._story(game.unit_at(self.time)))
            is_gone = log.left_at is not None
            fault.transcript = (
                log.around(self.time, 8) if is_gone else log.around(log.wrote_at, 4, 6)
            )
            received = [each for each in fault.transcript if each.direction is Direction.RECEIVED]
            fault.last_input = received[-1] if received and is_gone else None
        return fault

    def _story(self, unit: int) -> str:
        log, ending = self.connection, self.ending
        assert ending is not None
        fate = "hung up while it was alive"
        if log.left_at is None:
            units = round(log.idle_seconds * UNITS_A_SECOND)
            fate = f"fell silent, and sent nothing for {units:,} units"
            fate += ", until it starved" * (log.died_at is not None)
        if self.harm is Harm.CRASHED:
            return f"at unit {unit:,}, it {ending.what}; {log.name} {fate}"
        exited = f", and a process {ending.what}" * (ending.status is not None)
        return f"at unit {unit:,}, {log.name} {fate}{exited}"


def find_mishaps(game: GameLog) -> list[Mishap]:
    """Return what went wrong with the AI's players, the plainest and earliest first."""
    found = []
    for log in game.players:
        if stop := _stop_of(log, game):
            found.append(stop)
        if (slip := _slip_in(log.turns)) is not None:
            found.append(Mishap(Harm.LOST_STEP, log, slip))
        elif _is_ahead_when_kept_waiting(log, game):
            found.append(Mishap(Harm.LOST_STEP, log, next(iter(log.disturbed_at), game.ended_at)))
        if log.overflowed_at is not None:
            found.append(Mishap(Harm.OVERFLOWED, log, log.overflowed_at))
    return sorted(found, key=lambda each: (each.harm.value, each.time))


def has_stopped_playing(game: GameLog) -> bool:
    """Return whether each player has left or fallen silent, so that none played to its end."""
    return all(_stop_of(each, game) for each in game.players)


def _stop_of(log: ConnectionLog, game: GameLog) -> Mishap | None:
    program = game.program
    if log.left_at is not None:
        span = (log.left_at - REPORT_SECONDS, log.left_at + REPORT_SECONDS)
        exits = program.exits_between(log.left_at - 0.1, span[1])
        # Many AIs exit with an error, or a traceback, when another player is dead or refused.
        has_other_cause = any(_is_sent_away(each, span) for each in game.connections)
        # A thread may have died long before, and the one that waited for it only now.
        crash = program.crash(*span) and program.crash(min(log.wrote_at, span[0]), span[1])
        if not (crash or log.has_set_food_down):
            crash = next((each.as_ending() for each in exits if each.status > 0), None)
        if crash and not (has_other_cause and log.has_set_food_down):
            return Mishap(Harm.CRASHED, log, log.left_at, crash)
        quiet_exit = ProgramExit("hangs up", None, program.last_words())
        return Mishap(Harm.LEFT, log, log.left_at, exits[0].as_ending() if exits else quiet_exit)
    if log.idle_seconds < SILENT_SECONDS:
        return None
    since = (log.died_at or game.ended_at) - log.idle_seconds
    if crash := program.crash(log.wrote_at, since + REPORT_SECONDS):
        return Mishap(Harm.CRASHED, log, since, crash)
    return Mishap(Harm.FELL_SILENT, log, since, ProgramExit("hangs", None, program.last_words()))


def _is_sent_away(log: ConnectionLog, span: tuple[float, float]) -> bool:
    ended_at = log.died_at if log.has_played else log.left_at
    return ended_at is not None and span[0] <= ended_at <= span[1]


def _is_ahead_when_kept_waiting(log: ConnectionLog, game: GameLog) -> bool:
    """In a rehearsal, once is enough to show that the AI may do so by itself."""
    ahead = [depth > 1 for depth in log.depths]
    return any(ahead) if game.is_rehearsal else len(ahead) == PROBES and all(ahead)


def _slip_in(turns: Sequence[Turn]) -> float | None:
    """Return when a player that waited for its replies stopped doing so for good, if it did.

    One that is a reply behind still finds its queue empty now and then, after a very short
    command. One that keeps several commands under way by design is ahead from its start.
    """
    total, before = sum(each.is_ahead for each in turns), 0
    for index, turn in enumerate(turns[: 1 - TURNS_OUT_OF_STEP]):
        if turn.is_ahead and index >= TURNS_IN_STEP and before <= (1 - _MOST_TURNS) * index:
            following = sum(each.is_ahead for each in turns[index : index + TURNS_OUT_OF_STEP])
            is_for_good = total - before >= _MOST_TURNS * (len(turns) - index)
            if is_for_good and following >= _MOST_TURNS * TURNS_OUT_OF_STEP:
                return turn.time
        before += turn.is_ahead
    return None
