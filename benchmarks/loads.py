"""Starts any Zappy server from a command, and puts measured loads on it over loopback."""

import math
import os
import random
import select
import shlex
import signal
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import BinaryIO

import psutil

LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 20
WARM_UP_SECONDS = 0.5
#: Epitech's server takes no more in a team.
TEAM_SIZE = 200
#: One fewer than the protocol allows.
PENDING = 9
#: Commands, with the units that each takes.
MIX = {
    b"Forward\n": 7,
    b"Right\n": 7,
    b"Left\n": 7,
    b"Look\n": 7,
    b"Inventory\n": 1,
    b"Take linemate\n": 7,
    b"Set linemate\n": 7,
}
SHOUTS = {b"Broadcast " + b"a" * 32 + b"\n": 7}

Figures = dict[str, float]


class ServerFault(Exception):
    """The server did not do what the load needs."""


@dataclass(frozen=True)
class Case:
    freq: int
    players: int
    guis: int
    side: int
    seconds: float

    @property
    def teams(self) -> list[str]:
        return [f"team{n + 1}" for n in range(max(2, math.ceil(self.players / TEAM_SIZE)))]

    def command(self, template: str, port: int) -> list[str]:
        slots = math.ceil(self.players / len(self.teams))
        values = {"width": self.side, "height": self.side, "clients": slots, "freq": self.freq}
        return shlex.split(template.format(port=port, teams=" ".join(self.teams), **values))


class Server:
    def __init__(
        self, process: subprocess.Popen, port: int, case: Case, sockets: ExitStack
    ) -> None:
        self.case = case
        self._process = process
        self._port = port
        self._sockets = sockets

    def _family(self) -> list[psutil.Process]:
        parent = psutil.Process(self._process.pid)
        return [parent, *parent.children(recursive=True)]

    def cpu_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in self._family())

    def megabytes(self) -> float:
        return sum(each.memory_info().rss for each in self._family()) / 1e6

    def connect(self) -> tuple[socket.socket, BinaryIO]:
        """Return a connection that has been greeted, and an unbuffered reader of its lines."""
        connection = socket.create_connection((LOOPBACK, self._port), PATIENCE_SECONDS)
        self._sockets.enter_context(connection)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        lines = self._sockets.enter_context(connection.makefile("rb", buffering=0))
        if (greeting := lines.readline()) != b"WELCOME\n":
            raise ServerFault(f"it greeted with {greeting!r}")
        return connection, lines

    def wait_until_it_greets(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(ConnectionRefusedError):
                connection, lines = self.connect()
                lines.close()
                connection.close()
                return
            time.sleep(0.001)
        status = self._process.poll()
        raise ServerFault("it never listened" if status is None else f"it exited with {status}")

    def join(self) -> list[socket.socket]:
        """Return all the case's players."""
        players, teams = [], self.case.teams
        for number in range(self.case.players):
            connection, lines = self.connect()
            connection.sendall(teams[number % len(teams)].encode() + b"\n")
            players.append((connection, lines))
        for number, (_, lines) in enumerate(players):
            if not (answer := lines.readline()).strip().isdigit():
                raise ServerFault(f"it answered player {number + 1}'s team with {answer!r}")
            lines.readline()
        return [connection for connection, _ in players]


@contextmanager
def serving(template: str, case: Case) -> Iterator[Server]:
    with socket.create_server((LOOPBACK, 0)) as finder:
        port = finder.getsockname()[1]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "bufsize": 0}
    with (
        ExitStack() as sockets,
        subprocess.Popen(case.command(template, port), start_new_session=True, **streams) as child,
    ):
        try:
            server = Server(child, port, case, sockets)
            server.wait_until_it_greets()
            with suppress(BrokenPipeError):
                child.stdin.write(b"/noFood true\n")
            yield server
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


class Swarm:
    """Players that send a command for each answer, and GUIs that read all they get.

    All players go round one seeded cycle of commands, each from its own place. What follows a
    place is then one slice of bytes, which keeps this side cheaper than a server.
    """

    CYCLE = 4096

    def __init__(self, server: Server, mix: dict[bytes, int], answer: bytes) -> None:
        """`answer` occurs once in what a player gets for each command."""
        cycle = random.Random(0).choices(list(mix), k=self.CYCLE) * 2
        self._text = b"".join(cycle)
        self._starts = [0, *accumulate(map(len, cycle))]
        self._units = [0, *accumulate(map(mix.get, cycle))]
        self._answer = answer
        self._poll = select.epoll()
        #: By descriptor: where a player's oldest pending command stands in the cycle.
        self._places: dict[int, int] = {}
        #: The start of an answer that the end of a read cut off.
        self._tails: dict[int, bytes] = {}
        players = server.join()
        for _ in range(server.case.guis):
            gui, _ = server.connect()
            gui.sendall(b"GRAPHIC\n")
            self._poll.register(gui, select.EPOLLIN)
        for number, player in enumerate(players):
            place = self._places[player.fileno()] = number * 101 % self.CYCLE
            player.sendall(self._text[self._starts[place] : self._starts[place + PENDING]])
            self._poll.register(player, select.EPOLLIN)

    def run(self, seconds: float) -> tuple[int, int]:
        """Return how many commands were answered, and how many units they stand for."""
        text, starts, units, places = self._text, self._starts, self._units, self._places
        answer, tails = self._answer, self._tails
        answers = units_done = 0
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            for descriptor, _ in self._poll.poll(left):
                if not (data := os.read(descriptor, 1 << 16)):
                    raise ServerFault("it closed a connection; does it obey /noFood true?")
                if (place := places.get(descriptor)) is None:
                    continue
                if len(answer) > 1:
                    data = tails.get(descriptor, b"") + data
                    tails[descriptor] = data[1 - len(answer) :]
                if (count := data.count(answer)) > PENDING:
                    raise ServerFault("it sent a player more answers than there were commands")
                if count:
                    following = place + PENDING
                    os.write(descriptor, text[starts[following] : starts[following + count]])
                    places[descriptor] = (place + count) % self.CYCLE
                    answers += count
                    units_done += units[place + count] - units[place]
        return answers, units_done


def _throughput(template: str, case: Case, mix: dict[bytes, int], answer: bytes) -> Figures:
    with serving(template, case) as server:
        swarm = Swarm(server, mix, answer)
        swarm.run(WARM_UP_SECONDS)
        cpu, own_cpu, start = server.cpu_seconds(), time.process_time(), time.monotonic()
        answers, units = swarm.run(case.seconds)
        seconds, own_cpu = time.monotonic() - start, time.process_time() - own_cpu
        if not answers:
            raise ServerFault("it answered no command")
        return {
            "replies a second": answers / seconds,
            "share of the ideal rate": units / (case.players * case.freq * seconds),
            "CPU µs a command": 1e6 * (server.cpu_seconds() - cpu) / answers,
            "MB": server.megabytes(),
            "the generator's share of a core": own_cpu / seconds,
        }


def pace(template: str, case: Case) -> Figures:
    """each player keeps nine everyday commands pending"""
    return _throughput(template, case, MIX, b"\n")


def broadcast(template: str, case: Case) -> Figures:
    """each player keeps nine broadcasts pending"""
    return _throughput(template, case, SHOUTS, b"ok\n")


def _delay(template: str, case: Case, commands: int) -> Figures:
    dice, delays = random.Random(0), []
    with serving(template, case) as server:
        player = server.join()[0]
        end = time.monotonic() + case.seconds
        with player.makefile("rb") as lines:
            while (sent := time.monotonic()) < end:
                player.sendall(b"Right\n" * commands)
                if [lines.readline() for _ in range(commands)] != [b"ok\n"] * commands:
                    raise ServerFault("it did not answer Right with ok")
                delays.append(1000 * (time.monotonic() - sent - commands * 7 / case.freq))
                # So that the commands fall evenly on a server's own ticks.
                time.sleep(dice.uniform(0, 2 / case.freq))
    return {"median ms late": statistics.median(delays), "least ms late": min(delays)}


def lateness(template: str, case: Case) -> Figures:
    """how long after its time one command is answered"""
    return _delay(template, case, 1)


def burst(template: str, case: Case) -> Figures:
    """the same for the second of two commands that are sent together"""
    return _delay(template, case, 2)


def idle(template: str, case: Case) -> Figures:
    """the players say nothing; CPU time is coarse, so use --seconds 30"""
    with serving(template, case) as server:
        server.join()
        time.sleep(WARM_UP_SECONDS)
        cpu = server.cpu_seconds()
        time.sleep(case.seconds)
        share = (server.cpu_seconds() - cpu) / case.seconds
        return {"percent of a core": 100 * share, "MB": server.megabytes()}


def startup(template: str, case: Case) -> Figures:
    """the time until the first WELCOME"""
    start = time.monotonic()
    with serving(template, case):
        return {"ms": 1000 * (time.monotonic() - start)}


LOADS: dict[str, Callable[[str, Case], Figures]] = {
    load.__name__: load for load in (pace, broadcast, lateness, burst, idle, startup)
}
