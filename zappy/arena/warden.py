"""Runs one team's processes, holds them to their limits, and leaves none behind.

It is a process of its own and adopts orphans, so a bot's detached children stay its descendants.
When its standard input ends, for whatever reason, it kills them all. Each line of input starts
one bot; each line of output is a JSON report. It imports little, since every game starts two.
"""

import contextlib
import ctypes
import json
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import psutil

#: Of a team's output, this much of the start is kept, and as much of the end.
KEPT_BYTES = 256 * 1024
ORDERS_VARIABLE = "ZAPPY_WARDEN_ORDERS"

_CHECK_SECONDS = 0.2
_PR_SET_CHILD_SUBREAPER = 36


class CappedLog:
    def __init__(self, path: Path) -> None:
        self._file = path.open("wb", buffering=0)
        self._size = 0
        self._tail = b""

    def write(self, data: bytes) -> None:
        room = max(0, KEPT_BYTES - self._size)
        self._size += len(data)
        self._tail = (self._tail + data[room:])[-KEPT_BYTES:]
        with contextlib.suppress(OSError):
            self._file.write(data[:room])

    def close(self) -> None:
        left_out = self._size - KEPT_BYTES - len(self._tail)
        with contextlib.suppress(OSError), self._file:
            self._file.write(
                (b"\n[%d bytes left out]\n" % left_out if left_out > 0 else b"") + self._tail
            )


class Warden:
    def __init__(self, orders: dict[str, Any]) -> None:
        self._orders = orders
        self._log = CappedLog(Path(orders["log"]))
        self._output, self._bots_output = os.pipe()
        # Held, so that subprocess does not reap them behind our back.
        self._started: dict[int, subprocess.Popen[bytes]] = {}
        self._starts = 0
        self._reported: dict[str, int] = {}

    def run(self) -> None:
        wake, on_signal = os.pipe()
        os.set_blocking(on_signal, False)
        signal.set_wakeup_fd(on_signal, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        next_check = 0.0
        while True:
            ready = select.select([0, self._output, wake], [], [], _CHECK_SECONDS)[0]
            if self._output in ready:
                self._log.write(os.read(self._output, 65536))
            if 0 in ready:
                if not (lines := os.read(0, 4096)):
                    return
                for _ in range(lines.count(b"\n")):
                    self._start()
            if wake in ready:
                os.read(wake, 4096)
            if wake in ready or time.monotonic() >= next_check:
                next_check = time.monotonic() + _CHECK_SECONDS
                self._check()

    def finish(self) -> None:
        self._kill_all()
        os.set_blocking(self._output, False)
        with contextlib.suppress(BlockingIOError):
            while True:
                self._log.write(os.read(self._output, 65536))
        self._log.close()

    def _start(self) -> None:
        orders = self._orders
        self._starts += 1
        try:
            bot = subprocess.Popen(
                orders["command"],
                cwd=orders["folder"],
                env=os.environ | {"PYTHONUNBUFFERED": "1"} | orders["env"],
                stdin=subprocess.DEVNULL,
                stdout=self._bots_output,
                stderr=self._bots_output,
                # A bot that signals its own group must not reach us.
                start_new_session=True,
            )
            self._started[bot.pid] = bot
        except OSError as error:
            _report(fault=f"its command could not be run: {error}")

    def _check(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if (bot := self._started.pop(ended[0], None)) is not None:
                    bot.returncode = os.waitstatus_to_exitcode(ended[1])
                    _report(exit=bot.returncode)
        sizes: list[int] = []
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                # A zombie has no memory, and is no longer running.
                sizes += filter(None, [process.memory_info().rss])
        most, mib = self._orders["max_processes"], self._orders["max_memory"]
        if len(sizes) > most or sum(sizes) > mib * 2**20:
            many = len(sizes) > most
            _report(
                fault=f"it ran more than {most} processes"
                if many
                else f"it used more than {mib} MiB"
            )
            self._kill_all()
        elif (
            state := {"running": max(len(sizes), len(self._started)), "starts": self._starts}
        ) != self._reported:
            self._reported = state
            _report(**state)

    def _kill_all(self) -> None:
        while victims := psutil.Process().children(recursive=True):
            # Stopped first, so that none can start another while its turn comes.
            for number in (signal.SIGSTOP, signal.SIGKILL):
                for victim in victims:
                    with contextlib.suppress(psutil.Error):
                        victim.send_signal(number)
            with contextlib.suppress(ChildProcessError):
                os.waitpid(-1, 0)
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
        self._started.clear()


def _report(**facts: object) -> None:
    os.write(1, json.dumps(facts).encode() + b"\n")


def main() -> None:
    os.setsid()
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(1))
    warden = Warden(json.loads(os.environ.pop(ORDERS_VARIABLE)))
    try:
        with contextlib.suppress(BrokenPipeError):
            warden.run()
    finally:
        warden.finish()


if __name__ == "__main__":
    main()
