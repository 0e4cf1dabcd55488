"""One team in a match: its warden, and whether it can still play."""

import json
import os
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from twisted.internet.defer import Deferred
from twisted.internet.protocol import ProcessProtocol
from twisted.python.failure import Failure

from zappy.arena.command import PLACEHOLDER
from zappy.arena.entrant import PER_SLOT, Entrant
from zappy.arena.job import Job
from zappy.arena.warden import ORDERS_VARIABLE
from zappy.game.rules import RULES
from zappy.net.endpoints import LOOPBACK

#: A team with no player has this long for one of its processes to take a free slot.
REJOIN_SECONDS = 2
#: After this many starts in a row that bring no player, a per-slot team gets no more.
FRUITLESS_STARTS = 3
# A lockstep game admits the punctual teams only when its wait for the others has run out.
_ADMISSION_SECONDS = 0.5


class Side(ProcessProtocol):
    def __init__(self, entrant: Entrant, team: str, on_change: Callable[[], None]) -> None:
        self.entrant = entrant
        self.team = team
        self.log = f"{team}.log"
        self.forfeit: str | None = None
        self.exits: Counter[int] = Counter()
        self.joined = 0
        self.seconds_waited_for = 0.0
        #: Since when it has had no player.
        self.empty_since: float | None = None
        self.ended: Deferred[None] = Deferred()
        self._on_change = on_change
        self._partial = b""
        self._starts = self._starts_seen = self._running = 0
        #: Processes that were started for a slot and have not taken one yet.
        self._on_their_way = 0
        self._fruitless = 0

    def launch(self, reactor: Any, job: Job, port: int) -> None:
        values = {
            "port": port,
            "team": self.team,
            "host": LOOPBACK,
            "seed": job.seed,
            "dialect": self.entrant.dialect or job.rules.dialect or RULES[job.rules.rules].dialect,
            "python": sys.executable,
        }
        orders = {
            "command": [
                PLACEHOLDER.sub(lambda match: str(values[match[1]]), word)
                for word in self.entrant.command
            ],
            "folder": self.entrant.folder,
            "env": self.entrant.env,
            "log": str(Path(job.folder, self.log)),
            "max_processes": job.rules.max_processes,
            "max_memory": job.rules.max_memory,
        }
        command = [sys.executable, "-P", "-m", "zappy.arena.warden"]
        # Not as an argument, since everybody can read those and a bot's env may hold a secret.
        environment = os.environ | {ORDERS_VARIABLE: json.dumps(orders)}
        reactor.spawnProcess(
            self, sys.executable, command, environment, childFDs={0: "w", 1: "r", 2: 2}
        )
        self._start_one()

    def dismiss(self) -> None:
        assert self.transport is not None
        self.transport.closeStdin()

    def player_joined(self) -> None:
        self.joined += 1
        self._on_their_way = max(0, self._on_their_way - 1)
        self._fruitless = 0

    def fill(self, free_slots: int, players: int, most_processes: int) -> None:
        """Start a process for each free slot, if the bot needs that."""
        while (
            self.entrant.teammates == PER_SLOT
            and self._fruitless < FRUITLESS_STARTS
            and self._on_their_way < free_slots
            and max(players + self._on_their_way, self._running) < most_processes
        ):
            self._start_one()

    def why_out(self, slots: int, waited: float, start_seconds: float) -> str | None:
        """For a team that has had no player for `waited` seconds."""
        nothing_runs = self._starts_seen == self._starts and not self._running
        if not self.joined:
            if nothing_runs:
                statuses = ", ".join(map(str, self.exits))
                return f"it never connected, and exited with status {statuses}"
            late = waited > start_seconds + _ADMISSION_SECONDS
            return f"it never connected in {start_seconds:g} s" if late else None
        if not slots:
            return "it had no player and no free slot left"
        if nothing_runs:
            return "it had no player and no process left"
        grace = start_seconds if self.entrant.teammates == PER_SLOT else REJOIN_SECONDS
        return (
            f"it had no player left, and took no free slot in {grace:g} s"
            if waited > grace
            else None
        )

    def _start_one(self) -> None:
        assert self.transport is not None
        self._starts += 1
        self._on_their_way += 1
        self.transport.write(b"start\n")

    def outReceived(self, data: bytes) -> None:
        *lines, self._partial = (self._partial + data).split(b"\n")
        for report in map(json.loads, lines):
            if "fault" in report:
                self.forfeit = self.forfeit or report["fault"]
            elif "exit" in report:
                self.exits[report["exit"]] += 1
            else:
                self._running, self._starts_seen = report["running"], report["starts"]
        # Nothing says which process took which slot, but no more can be on their way than run.
        if (lost := self._on_their_way - self._running - (self._starts - self._starts_seen)) > 0:
            self._on_their_way -= lost
            self._fruitless += lost
        self._on_change()

    def processEnded(self, reason: Failure) -> None:
        self.ended.callback(None)
        self._on_change()
