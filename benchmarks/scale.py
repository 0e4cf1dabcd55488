"""Bounded loads on a server of its own, on loopback: python benchmarks/scale.py [SCENE...]"""

import argparse
import random
import resource
import select
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import psutil
from wsproto import ConnectionType, WSConnection, events

#: Each takes 7 units.
MIX = [b"Forward\n", b"Right\n", b"Left\n", b"Look\n", b"Take linemate\n", b"Set linemate\n"]
UNITS = 7
IN_FLIGHT = 3


class Server:
    def __init__(self, process: subprocess.Popen, with_web: bool) -> None:
        self.process = psutil.Process(process.pid)
        self.port = self._read_port(process)
        self.web_port = self._read_port(process) if with_web else None

    @staticmethod
    def _read_port(process: subprocess.Popen) -> int:
        return int(next(line for line in process.stdout if " on 127" in line).rpartition(":")[2])

    def cpu(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6

    def connect(self, name: bytes = b"a") -> socket.socket:
        """Returns once the answer to the name has begun."""
        connection = socket.create_connection(("127.0.0.1", self.port), 10)
        connection.recv(64)
        connection.sendall(name + b"\n")
        connection.recv(64)
        connection.settimeout(None)
        return connection


@contextmanager
def serving(
    side: int, players: int, freq: int, *flags: object, hunger: bool = False
) -> Iterator[Server]:
    command = [
        Path(sys.executable).with_name("zappy"),
        "serve",
        "-p",
        0,
        "--interface",
        "127.0.0.1",
    ]
    command += ["-x", side, "-y", side, "-n", "a", "-c", players, "-f", freq, *flags]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(list(map(str, command)), text=True, **pipes) as process:
        try:
            print(f"noFood {not hunger}", file=process.stdin, flush=True)
            yield Server(process, "--web-port" in flags)
        finally:
            process.kill()


class Swarm:
    """Players that always have commands pending, and onlookers whose input is thrown away."""

    def __init__(self, server: Server, players: int) -> None:
        self.server = server
        self.replies: dict[int, int] = {}
        self.longest_gap = 0.0
        self._script = cycle(random.choices(MIX, k=9973))
        self._poll = select.epoll()
        self._sockets: dict[int, socket.socket] = {}
        self._last_reply: dict[int, float] = {}
        for connection in [server.connect() for _ in range(players)]:
            self.replies[self.add(connection)] = 0
            connection.sendall(b"".join(random.choices(MIX, k=IN_FLIGHT)))

    def add(self, connection: socket.socket) -> int:
        self._sockets[connection.fileno()] = connection
        self._poll.register(connection, select.EPOLLIN)
        return connection.fileno()

    def run(self, seconds: float) -> tuple[float, float]:
        """Return replies a second, and the server's microseconds of CPU for each."""
        self.replies, self.longest_gap = dict.fromkeys(self.replies, 0), 0
        cpu, end = self.server.cpu(), time.monotonic() + seconds
        while (now := time.monotonic()) < end:
            for number, _ in self._poll.poll(0.01):
                count = self._sockets[number].recv(65536).count(b"\n")
                if number in self.replies:
                    self.replies[number] += count
                    self._sockets[number].sendall(b"".join(islice(self._script, count)))
                    self.longest_gap = max(
                        self.longest_gap, now - self._last_reply.get(number, now)
                    )
                    self._last_reply[number] = now
        total = sum(self.replies.values())
        return total / seconds, 1e6 * (self.server.cpu() - cpu) / max(1, total)


def crowd(_: argparse.Namespace) -> None:
    with serving(200, 10_000, 20) as server:
        swarm = Swarm(server, 10_000)
        swarm.run(2)
        rate, cpu = swarm.run(7)
        print(f"10,000 players: {rate / (10_000 * 20 / UNITS):.3f} of the ideal rate,", end=" ")
        print(f"{cpu:.0f} us a command, {server.megabytes():.0f} MB")


def flat(_: argparse.Namespace) -> None:
    """At one rate of commands, so that only the size differs."""
    for side, players in ((20, 100), (20, 1000), (500, 100), (500, 1000)):
        with serving(side, players, 100_000 // players) as server:
            swarm = Swarm(server, players)
            swarm.run(1)
            print(f"{side}x{side}, {players} players: {swarm.run(3)[1]:.0f} us a command")


def gui(_: argparse.Namespace) -> None:
    with serving(500, 20, 1000) as server:
        swarm = Swarm(server, 20)
        swarm.run(1)
        onlooker = socket.create_connection(("127.0.0.1", server.port))
        onlooker.sendall(b"GRAPHIC\n")
        swarm.add(onlooker)
        swarm.run(3)
        print(f"a GUI joins 500x500: worst delay {1000 * swarm.longest_gap - UNITS:.0f} ms")


def watched(_: argparse.Namespace) -> None:
    costs: dict[bool, list[float]] = {False: [], True: []}
    for both in (False, True) * 9:
        with tempfile.TemporaryDirectory() as folder:
            flags = ("--record", Path(folder, "game.zr"), "--web-port", 0) if both else ()
            with serving(20, 200, 100, *flags) as server:
                swarm = Swarm(server, 200)
                if both:
                    tab = socket.create_connection(("127.0.0.1", server.web_port))
                    request = events.Request("localhost", "/live")
                    tab.sendall(WSConnection(ConnectionType.CLIENT).send(request))
                    swarm.add(tab)
                swarm.run(1)
                costs[both].append(swarm.run(4)[1])
    plain, both = (statistics.median(each) for each in costs.values())
    print(
        f"recording and a viewer: {both:.0f} us a command against {plain:.0f}, "
        f"{both / plain - 1:+.0%}"
    )


def overload(_: argparse.Namespace) -> None:
    with serving(20, 1000, 10_000) as server:
        swarm = Swarm(server, 1000)
        swarm.run(1)
        swarm.run(3)
        print(
            f"overload: each player got {min(swarm.replies.values())} "
            f"to {max(swarm.replies.values())} replies"
        )


def soak(options: argparse.Namespace) -> None:
    """Players join, fork, and then starve, hang up or reset their connections."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ("--record", Path(folder, "game.zr"), "--max-eggs", 2000)
        with serving(30, 500, 1000, *flags, hunger=True) as server:
            swarm, visitors, sizes, joined = Swarm(server, 0), [], [], 0
            for _ in range(10):
                end = time.monotonic() + options.soak_seconds / 10
                while time.monotonic() < end:
                    visitors.append(server.connect())
                    visitors[-1].sendall(b"Fork\nFork\nBroadcast hi\n" + b"".join(MIX))
                    joined += 1
                    if len(visitors) > 150:
                        leaver = visitors.pop(random.randrange(100))
                        leaver.setsockopt(
                            socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", joined % 2, 0)
                        )
                        leaver.close()
                    swarm.run(0.01)
                sizes.append(f"{server.megabytes():.1f}")
            print(f"soak: {joined} players; MB at each tenth: {' '.join(sizes)}")


SCENES = {scene.__name__: scene for scene in (crowd, flat, gui, watched, overload, soak)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "scenes", nargs="*", metavar="SCENE", help=f"of {', '.join(SCENES)}; default: all"
    )
    parser.add_argument("--soak-seconds", type=int, default=600)
    options = parser.parse_args()
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    for name in options.scenes or SCENES:
        SCENES[name](options)


if __name__ == "__main__":
    main()
