"""What an AI's check is handed: games to stage, and the judgement of what the AI made of them.

Strategies differ, and some let players idle or leave on purpose. So a situation is blamed for a
mishap only if that follows it closely, and does not come in a rehearsal: the same game from the
same seed, without the disturbance.
"""

import zlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from statistics import median

from twisted.internet.defer import DeferredSemaphore

from zappy.base.settings import cores
from zappy.checker.ai.connection import ConnectionLog, Handshake
from zappy.checker.ai.game import UNITS_A_SECOND, GameLog, GamePlan, NeedsRealTime, StagedGame
from zappy.checker.ai.mishaps import (
    PROBES,
    REPORT_SECONDS,
    TURNS_IN_STEP,
    TURNS_OUT_OF_STEP,
    Harm,
    Mishap,
    find_mishaps,
    has_stopped_playing,
)
from zappy.checker.ai.program import TEAM, AIProgram
from zappy.checker.clients.processes import ClientProcesses
from zappy.checker.clients.scene import START_SECONDS, ClientRun, ClientScene
from zappy.checker.variant import Choice
from zappy.checker.verdicts import Blocked, Inconclusive, NotAsked
from zappy.game.resources import Resource
from zappy.game.rules.elevation import WINNERS_NEEDED
from zappy.net.ports.endpoints import LOOPBACK

Script = Callable[[StagedGame], Awaitable[None]]

#: A player is given up on after so many units without a command.
PATIENCE_UNITS = 1000
#: A player that has eaten nothing is dead by then.
FIRST_LIFE_UNITS = 1400
LONGEST_GAME_UNITS = 3000

_WARM_UP_UNITS, _TEAMMATES_UNITS = 150, 300
_SLOW_SECONDS = 0.02
#: Less than a Fork takes, so that no AI has a right to give up waiting.
_PROBE_UNITS = 35
_REAL_TIME_GAMES_A_CORE = 4
#: A game that has taken so long does not go on for an AI that may yet rise or grow.
_SLOW_GAME_SECONDS = 12
_OWNERS = {
    Harm.CRASHED: "play.no-crash",
    Harm.LOST_STEP: "play.in-step",
    Harm.OVERFLOWED: "lines.ten-commands",
    Harm.LEFT: "play.keeps-playing",
    Harm.FELL_SILENT: "play.keeps-playing",
}


@dataclass
class AIRun(ClientRun):
    """What all the scenes of an AI's run share. The first check finds out how to serve it."""

    program: AIProgram
    choice: Choice
    seed: int = 1
    #: Few slots make a quick game, and some AIs do nothing without a full team's.
    slots: int = 2
    handshake: Handshake = Handshake.USUAL
    #: How many slots it spends on connections that only count the free ones.
    spent_slots: int = 0
    #: By a check's id: what went wrong in a game that could not be judged.
    doubts: dict[str, str] = field(default_factory=dict)
    #: A game on the game's clock takes a core, and one in real time mostly waits.
    fast_games: DeferredSemaphore = field(default_factory=lambda: DeferredSemaphore(cores() + 1))
    real_time_games: DeferredSemaphore = field(
        default_factory=lambda: DeferredSemaphore(_REAL_TIME_GAMES_A_CORE * cores())
    )


class AIScene(ClientScene):
    """Plays games against the AI, each with processes of its own."""

    run: AIRun

    def __init__(self, run: AIRun, attempt: int) -> None:
        super().__init__(run, attempt)
        self._launched: list[ClientProcesses] = []

    @property
    def has_school_flags(self) -> bool:
        return self.run.program.has_school_flags

    def usual_flags(self, port: int) -> dict[str, str]:
        return {"-p": str(port), "-n": TEAM, "-h": LOOPBACK}

    async def launch(self, flags: Sequence[str]) -> ClientProcesses:
        self._launched.append(self.run.program.launch(flags, {}))
        return self._launched[-1]

    async def close(self) -> None:
        while self._launched:
            await self._launched.pop().stop()

    # Games

    def plan(self) -> GamePlan:
        """Return the usual game of the running check. Each attempt has another seed."""
        run, seed = self.run, zlib.crc32(f"{self.run.seed} {self.check} {self.attempt}".encode())
        return GamePlan(run.game, run.slots, seed, run.handshake)

    async def play(
        self, script: Script, plan: GamePlan, arrange: Callable[[StagedGame], None] | None = None
    ) -> GameLog:
        """Start the AI, and run the script once it has connected. `arrange` comes before that."""
        program = self.run.program
        if not (plan.is_real_time or program.needs_real_time_because):
            try:
                async with self.run.fast_games:
                    if not program.needs_real_time_because:
                        return await self._play(script, plan, arrange)
            except NeedsRealTime as why:
                program.needs_real_time_because = f"it {why}"
        async with self.run.real_time_games:
            return await self._play(script, plan._replace(is_real_time=True), arrange)

    async def _play(
        self, script: Script, plan: GamePlan, arrange: Callable[[StagedGame], None] | None
    ) -> GameLog:
        game = StagedGame(self.run.reactor, self.run.program, plan)
        processes = game.processes

        def has_come_or_gone() -> bool:
            game.raise_trouble()
            return bool(game.log.connections) or not processes.is_running

        try:
            if arrange is not None:
                arrange(game)
            processes.start()
            await self.wait_for(processes, has_come_or_gone, START_SECONDS)
            if game.log.connections:
                game.begin()
                await script(game)
            processes.raise_if_stopped()
        finally:
            await game.close()
        return game.log

    async def whole_game(self, attempt: int = 1) -> GameLog:
        """Return the log of a game with six slots, in which nothing is staged."""
        plan = self.plan()._replace(slots=WINNERS_NEEDED, seed=100 * self.run.seed + attempt)
        return await self.run.shared(("whole", attempt), lambda: self.play(_play_whole_game, plan))

    # Judging

    async def stage(
        self,
        disturb: Script,
        if_out_of_reach: str = "",
        may_be_fooled: bool = False,
        is_in_ritual: bool = False,
    ) -> None:
        """Let the AI begin to play, disturb it, and raise `Fault` if that does it harm.

        `if_out_of_reach` says why the check is not for an AI that the script cannot disturb.
        With `may_be_fooled`, a player that leaves or falls silent only gets a note. A script that
        `is_in_ritual` disturbs a player during a ritual of its own, and lays the stones for it.
        """

        async def script(game: StagedGame) -> None:
            if is_in_ritual:
                game.clear_map_of(Resource.LINEMATE)
            await warm_up(game)
            game.log.staged_at = game.now
            if game.living:
                await disturb(game)
            await settle(game)
            await _probe_slow_players(game)

        async def rehearse() -> GameLog:
            plan = self.plan()._replace(is_rehearsal=True)
            return await self.run.shared(
                (self.check, self.attempt), lambda: self.play(script, plan)
            )

        game = await self.play(script, self.plan())
        mishaps = find_mishaps(game)
        for mishap in mishaps[:1]:
            if mishap.harm is Harm.CRASHED:
                self.keep_crash(mishap.as_fault(game))
        if not any(_was_playing(each, game, mishaps) for each in game.players):
            raise why_not_staged(game)
        excused = []
        for mishap in (each for each in mishaps if could_be_caused(each, game, is_in_ritual)):
            if own_game := await self._game_with_its_like(mishap, game, rehearse):
                excused.append((mishap, own_game))
                continue
            fault = mishap.as_fault(game)
            if may_be_fooled and mishap.may_be_meant:
                self.note(f"It can be fooled: {fault.got}.")
            elif mishap.harm is Harm.LEFT and not has_stopped_playing(game):
                # A team may well give up a player whose place or level no longer suits it.
                self.note(f"By design or by a bug, {fault.got}. The team played on.")
            else:
                raise fault
            return
        # The rule has not been seen to hold then, either.
        for mishap, own_game in excused[:1]:
            if mishap.harm is Harm.FELL_SILENT:
                got = mishap.as_fault(game).got
                self.note(f"Its players also fall silent when nothing is staged. Here, {got}.")
            alike = (each for each in find_mishaps(own_game) if mishap.is_like(each))
            for own in (each for each in alike if each.is_certain and not each.may_be_meant):
                raise _goes_wrong_by_itself(own, own_game)
        if doubt := self.run.doubts.get(self.check):
            self.note(f"It went wrong in a game for which this computer was too slow: {doubt}.")
        if not any(each.disturbed_at for each in game.players):
            if if_out_of_reach:
                raise NotAsked(if_out_of_reach)
            raise Inconclusive("none of its players was there to be disturbed")

    async def _game_with_its_like(
        self, mishap: Mishap, game: GameLog, rehearse: Callable[[], Awaitable[GameLog]]
    ) -> GameLog | None:
        """Return a game in which the AI does the same by itself; None if the script is its cause.

        Raises an error if that cannot be told.
        """
        is_whole_team = has_stopped_playing(game)

        def explains(other: GameLog) -> bool:
            alike = list(filter(mishap.is_like, find_mishaps(other)))
            if mishap.may_be_meant:
                return bool(alike) and not is_whole_team
            # What teammates did to a player there does not explain what the script alone did here.
            return any(mishap.follows_own_team or not each.follows_own_team for each in alike)

        if not (mishap.may_be_meant and is_whole_team) and explains(await self.whole_game()):
            return await self.whole_game()
        if game.was_overloaded and mishap.harm is not Harm.CRASHED:
            self.run.doubts[self.check] = mishap.as_fault(game).got
            raise Inconclusive("this computer was too slow for the AI")
        rehearsal = await rehearse()
        is_alike = any(map(mishap.is_like, find_mishaps(rehearsal)))
        if has_stopped_playing(rehearsal) and (is_alike or mishap.may_be_meant):
            raise why_not_staged(rehearsal)
        return rehearsal if explains(rehearsal) else None


def why_not_staged(game: GameLog) -> Exception:
    """Return the error for a game in which the AI did not last until it could be disturbed."""
    if stops := [each for each in find_mishaps(game) if each.ending is not None]:
        return _goes_wrong_by_itself(stops[0], game)
    return Inconclusive("none of its players sent a command")


def _goes_wrong_by_itself(mishap: Mishap, game: GameLog) -> Blocked:
    why = f"it also goes wrong when nothing is staged: {mishap.as_fault(game).got}"
    return Blocked(why, _OWNERS[mishap.harm])


def could_be_caused(mishap: Mishap, game: GameLog, is_in_ritual: bool) -> bool:
    """Return whether the mishap came at a time that points to the script."""
    log = mishap.connection
    if mishap.time < game.staged_at:
        return False
    # An AI may put messages by, and crash on one later.
    if mishap.harm is Harm.CRASHED:
        return True
    # Many AIs give up waiting during their own long rituals, whatever else happens.
    is_own_wait = mishap.harm is Harm.LOST_STEP and any(
        start <= mishap.time <= end for start, end in log.own_rituals
    )
    return mishap.follows(log.disturbed_at) and (is_in_ritual or not is_own_wait)


def _was_playing(log: ConnectionLog, game: GameLog, mishaps: Sequence[Mishap]) -> bool:
    """Return whether that player was there to be disturbed."""
    stops = (each for each in mishaps if each.connection is log and each.ending is not None)
    return all(each.time >= game.staged_at for each in stops)


async def first_command(game: StagedGame) -> bool:
    """Wait until a player has sent a command, and return whether one has."""
    processes = game.processes
    await game.until(lambda: game.log.players or not processes.is_running, PATIENCE_UNITS)
    return bool(game.log.players)


async def warm_up(game: StagedGame) -> None:
    """Let the AI play for long enough to show how it takes turns."""
    if await first_command(game):
        players = game.log.players
        await game.play_until(lambda: len(players[0].turns) > TURNS_IN_STEP + 1, _WARM_UP_UNITS)
        # It may have fallen idle for a moment, and should be disturbed while it waits for a reply.
        await game.play_until(
            lambda: any(each.waiting and not each.frozen for each in game.living), _WARM_UP_UNITS
        )


async def settle(game: StagedGame) -> None:
    """Play on until each player has shown that it is well, or that it is not."""
    since, players = game.now, game.log.players

    def is_plain(log: ConnectionLog) -> bool:
        if log.left_at is not None:
            return game.now - log.left_at > REPORT_SECONDS
        turns = [each for each in log.turns[-TURNS_OUT_OF_STEP:] if each.time > since]
        recent = turns[-TURNS_IN_STEP:]
        is_in_step = len(recent) == TURNS_IN_STEP and not any(each.is_ahead for each in recent)
        is_given_up = log.idle_seconds * UNITS_A_SECOND >= PATIENCE_UNITS or not log.is_alive
        return is_in_step or len(turns) == TURNS_OUT_OF_STEP or is_given_up

    await game.until(lambda: all(map(is_plain, players)), PATIENCE_UNITS)


async def _probe_slow_players(game: StagedGame) -> None:
    """Withhold the replies of players that pause for as long as a command takes.

    Such a player's last command is always over before its next, even if it is a reply behind.
    """
    slow = [
        each for each in game.log.players if median(t.delay for t in each.turns) > _SLOW_SECONDS
    ]
    for _ in range(PROBES):
        if slow := [each for each in slow if each.is_alive]:
            await game.withhold_replies(slow, _PROBE_UNITS)
            await game.wait(_PROBE_UNITS / 2)
        slow = [each for each in slow if game.is_rehearsal or min(each.depths, default=2) > 1]


async def _play_whole_game(game: StagedGame) -> None:
    log, view = game.log, game.view
    if not await first_command(game):
        return
    log.is_per_slot = not await game.until(lambda: len(log.players) > 1, _TEAMMATES_UNITS)
    for _ in range(min(view.free_slots(TEAM), WINNERS_NEEDED - 1) * log.is_per_slot):
        joined = len(log.connections)
        game.processes.start()
        await game.until(lambda joined=joined: len(log.connections) > joined, _TEAMMATES_UNITS)  # type: ignore[misc]

    def has_shown_all() -> bool:
        is_grown = view.teams[TEAM].best_level > 1 and log.most_players >= WINNERS_NEEDED
        is_over = view.winner is not None or not game.living
        has_eaten = view.units > FIRST_LIFE_UNITS + _TEAMMATES_UNITS
        return is_over or (has_eaten and (is_grown or game.wall_seconds > _SLOW_GAME_SECONDS))

    await game.until(has_shown_all, LONGEST_GAME_UNITS - view.units)
    if not any(each.idle_seconds < REPORT_SECONDS for each in log.players if each.is_alive):
        await settle(game)
