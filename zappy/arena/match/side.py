"""One team in a match: its processes, what went wrong with them, and whether it can still play."""

import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from zappy.arena.match.entrant import PER_SLOT, Entrant
from zappy.arena.match.job import Job
from zappy.game.rules.sets import RULES
from zappy.game.view import GameView
from zappy.net.endpoints import LOOPBACK
from zappy.programs import faketime
from zappy.programs.command import PLACEHOLDER
from zappy.programs.supervised import Crash, Door, Orders, Supervised, describe_exit
from zappy.wire.ai_commands import MARK_VARIABLE, REST_VARIABLE

#: A team with no player has this long for one of its processes to take a free slot.
REJOIN_SECONDS = 2
#: After this many starts in a row that bring no player, a per-slot team gets no more.
FRUITLESS_STARTS = 3
# A lockstep game admits the punctual teams only when its wait for the others has run out.
_ADMISSION_SECONDS = 0.5
# A crash closes a bot's sockets a moment before it is reported.
_REPORT_SECONDS = 0.5
# Many bots exit with an error when they are told that they are dead.
_MOURNING_SECONDS = 1


class Side:
    def __init__(
        self, entrant: Entrant, team: str, reactor: Any, on_change: Callable[[], None]
    ) -> None:
        self.entrant = entrant
        self.team = team
        self.log = f"{team}.log"
        self.processes = Supervised(self._changed, self._crashed)
        self.forfeit: str | None = None
        #: Its first crash, signal or drop by the server, and the end of its output then.
        self.trouble: str | None = None
        self.last_output: list[str] = []
        self.joined = 0
        self.seconds_waited_for = 0.0
        #: Since when it has had no player.
        self.empty_since: float | None = None
        self._reactor = reactor
        self._on_change = on_change
        #: Processes that were started for a slot and have not taken one yet.
        self._on_their_way = 0
        self._fruitless = 0
        self._died_at = -math.inf
        self._left_at_unit: tuple[float, int] = (-math.inf, 0)
        self._trouble_is_traceback = False

    def launch(self, job: Job, game: GameView, port: int, speed: int, factory: Any = None) -> None:
        """`factory` serves the team's `port`, which a sandbox opens anew inside."""
        self._game, rules, entrant = game, job.rules, self.entrant
        values = {
            "port": port,
            "team": self.team,
            "host": LOOPBACK,
            "seed": job.seed,
            "rules": rules.rules,
            "dialect": entrant.dialect or rules.dialect or RULES[rules.rules].dialect,
            "python": sys.executable,
        }
        command = [PLACEHOLDER.sub(lambda m: str(values[m[1]]), word) for word in entrant.command]
        env = faketime.environment(speed) | entrant.env
        if rules.clock_name != "realtime":
            env[REST_VARIABLE] = "1"
        if job.record_output:
            env[MARK_VARIABLE] = "1"
        log = str(Path(job.folder, self.log))
        limits = (rules.max_processes, rules.max_memory)
        orders = Orders(command, entrant.folder, env, log, *limits, entrant.sandbox, entrant.files)
        self.processes.launch(self._reactor, orders, Door(port, factory))
        self._start_one()

    def player_joined(self) -> None:
        self.joined += 1
        self._on_their_way = max(0, self._on_their_way - 1)
        self._fruitless = 0

    def player_gone(self, died: bool) -> None:
        if died:
            self._died_at = self._reactor.seconds()
        else:
            self._left_at_unit = (self._reactor.seconds(), self._game.units)

    def note_trouble(self, what: str, unit: int, detail: str = "") -> None:
        if self.trouble is None:
            self.trouble = f"{what} at unit {unit}{detail}"

    def rule_out(self, why: str) -> None:
        """What went wrong first is named first."""
        if self.forfeit is None:
            self.forfeit = f"{self.trouble}; then {why}" if self.trouble else why

    def fill(self, free_slots: int, players: int, most_processes: int) -> None:
        """Start a process for each free slot, if the bot needs that."""
        while (
            self.entrant.teammates == PER_SLOT
            and self._fruitless < FRUITLESS_STARTS
            and self._on_their_way < free_slots
            and max(players + self._on_their_way, self.processes.running) < most_processes
        ):
            self._start_one()

    def check_empty(self, slots: int, start_seconds: float, last_try: str | None) -> None:
        """Rule out a team that has no player, once nothing can bring it one.

        `last_try` is what its latest connection did, if it ever had one.
        """
        assert self.empty_since is not None
        now = self._reactor.seconds()
        waited, nothing_runs = now - self.empty_since, not self._may_be_running
        grace = start_seconds if self.entrant.teammates == PER_SLOT else REJOIN_SECONDS
        if not self.joined:
            if nothing_runs or waited > start_seconds + _ADMISSION_SECONDS:
                self._never_joined(last_try, None if nothing_runs else start_seconds)
        elif not slots:
            if nothing_runs or now - self._left_at_unit[0] > _REPORT_SECONDS:
                self.rule_out(f"{self._last_fate()} and no free slot left")
        elif nothing_runs:
            self.rule_out(f"{self._last_fate()} and no process left")
        elif waited > grace:
            self.rule_out(f"{self._last_fate()} left, and took no free slot in {grace:g} s")

    def _last_fate(self) -> str:
        starved = self._died_at > self._left_at_unit[0]
        return "its last player starved, so it had no player" if starved else "it had no player"

    def _never_joined(self, last_try: str | None, seconds: float | None) -> None:
        if last_try is not None:
            after = f"; then {self.trouble}" if self.trouble else ""
            self.forfeit = f"it never joined its team {self.team!r}: it {last_try}{after}"
        elif seconds is not None:
            self.rule_out(f"it never connected in {seconds:g} s")
        else:
            fates = ", ".join(map(describe_exit, self.processes.exits))
            self.forfeit = f"it never connected, and {fates}"

    @property
    def _may_be_running(self) -> bool:
        return bool(self.processes.running or self.processes.starting)

    def _start_one(self) -> None:
        self._on_their_way += 1
        self.processes.start()

    def _crashed(self, crash: Crash) -> None:
        now = self._reactor.seconds()
        if now - self._died_at < _MOURNING_SECONDS:
            return
        if self._trouble_is_traceback and crash.is_exit:
            self.trouble = None
        if self.trouble is None:
            self._trouble_is_traceback, self.last_output = not crash.is_exit, crash.last_output
            # The game may have run on since the crash took a player away.
            left_at, unit = self._left_at_unit
            self.note_trouble(
                crash.what, unit if now - left_at < _REPORT_SECONDS else self._game.units
            )

    def _changed(self) -> None:
        processes = self.processes
        if processes.fault is not None:
            self.rule_out(processes.fault)
        # Nothing says which process took which slot, but no more can be on their way than run.
        if (lost := self._on_their_way - processes.running - processes.starting) > 0:
            self._on_their_way -= lost
            self._fruitless += lost
        self._on_change()
