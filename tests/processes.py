"""Real programs on loopback. Every wait is on a pipe or a socket, with a time limit."""

import asyncio
import os
import re
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest import mock

import psutil

from tests.helpers import scratch_folder
from zappy.cli import main

BIN = Path(sys.executable).parent
TIMEOUT = 60
LOOPBACK = ["--port", "0", "--interface", "127.0.0.1"]

# A shell starts a background job with Ctrl-C ignored, and the programs here would inherit that.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


def run(program, *arguments, **options):
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    command = [BIN / program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, **options)


def call(program, *arguments, cwd="."):
    """Like `run`, but in this process, which saves a start of Python and its imports.

    It suits those of our commands that read no input and leave the reactor, the log and the
    signals alone, and only the main thread may call it. What their children write to standard
    error is caught too.
    """
    command, status = [program, *map(str, arguments)], 0

    def give_up(*_):
        raise subprocess.TimeoutExpired(command, TIMEOUT)

    with ExitStack() as stack:
        out, err = (stack.enter_context(tempfile.TemporaryFile("w+")) for _ in range(2))
        stack.callback(os.close, ours := os.dup(2))
        stack.callback(os.dup2, ours, 2)
        os.dup2(err.fileno(), 2)
        stack.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, give_up))
        stack.callback(signal.alarm, 0)
        signal.alarm(TIMEOUT)
        argv = mock.patch.object(sys, "argv", command)
        with chdir(cwd), argv, redirect_stdout(out), redirect_stderr(err):
            try:
                getattr(main, program)()
            except SystemExit as ending:
                status = ending.code or 0
        out.seek(0), err.seek(0)
        return subprocess.CompletedProcess(command, status, out.read(), err.read())


def help_of(command):
    words = [*command.split(), "--help"]
    return (call if hasattr(main, words[0]) else run)(*words).stdout


def starting_with(test, code):
    """Return an environment in which each Python runs this code first, as to fake its clock."""
    folder = scratch_folder(test)
    (folder / "sitecustomize.py").write_text(code)
    path = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
    return os.environ | {"PYTHONPATH": os.pathsep.join(path)}


def wait_until_ended(processes):
    """Return those of the `psutil.Process`es that still run after the time limit.

    It works for processes that are not our children, which may stay zombies in a container.
    """

    def runs(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    deadline = time.monotonic() + TIMEOUT
    while (running := list(filter(runs, processes))) and time.monotonic() < deadline:
        psutil.wait_procs(running, timeout=0.05)
    return running


def end_daemon(pidfile):
    """Stop the daemon that wrote this file, if there is one. Add it as a cleanup before the
    daemon is started, so that a set-up that fails half-way leaves nothing running."""
    with suppress(FileNotFoundError, psutil.NoSuchProcess):
        daemon = psutil.Process(int(pidfile.read_text()))
        daemon.terminate()
        if wait_until_ended([daemon]):
            daemon.kill()


class Program:
    """A child process whose output is read line by line. It ends with the test."""

    def __init__(self, test, program, *arguments, **options):
        self.test = test
        self.folder = options.pop("cwd", None) or scratch_folder(test)
        self.process = subprocess.Popen(
            [BIN / program, *map(str, arguments)],
            stdin=options.pop("stdin", subprocess.PIPE),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self.folder,
            bufsize=0,
            # Small, so that a test which leaves it unread fails always, not only on a slow day.
            pipesize=4096,
            **options,
        )
        self.output = ""
        self._searched = 0
        test.addCleanup(self._end)

    def _end(self):
        with self.process:
            self.process.kill()

    def _read(self, seconds=TIMEOUT):
        ready, _, _ = select.select([self.process.stdout], [], [], seconds)
        data = os.read(self.process.stdout.fileno(), 65536) if ready else b""
        self.output += data.decode(errors="replace")
        return bool(data)

    def expect(self, pattern):
        """Return the next match of the pattern in a finished line of output."""
        search = re.compile(pattern).search
        while not (match := search(self.output, self._searched, self.output.rfind("\n") + 1)):
            self.test.assertTrue(self._read(), f"no {pattern!r} in:\n{self.output}")
        self._searched = match.end()
        return match

    def run_beside(self, coroutine):
        """Run it and keep reading the output, since a full pipe would block the program."""

        async def beside():
            asyncio.get_running_loop().add_reader(self.process.stdout, self._read, 0)
            await asyncio.wait_for(coroutine, TIMEOUT)

        asyncio.run(beside())

    def port(self, label="Listening on"):
        return int(self.expect(rf"{label} \S*?127\.0\.0\.1:(\d+)")[1])

    def type(self, *lines):
        self.process.stdin.write("".join(f"{line}\n" for line in lines).encode())

    def finish(self):
        while self._read():
            pass
        return self.process.wait(TIMEOUT)


class Socket:
    def __init__(self, test, port, wrap=lambda plain: plain):
        self.socket = wrap(socket.create_connection(("127.0.0.1", port), TIMEOUT))
        self.file = self.socket.makefile("rb")
        test.addCleanup(self.close)

    def close(self):
        self.file.close()
        self.socket.close()

    def send(self, *lines):
        self.socket.sendall("".join(f"{line}\n" for line in lines).encode())

    def read(self):
        """The next line; None once the server has closed."""
        line = self.file.readline()
        return line.decode().removesuffix("\n") if line else None

    def ask(self, line):
        self.send(line)
        return self.read()

    def join(self, team):
        assert self.read() == "WELCOME"
        assert self.ask(team).isdigit()
        self.read()
        return self

    def read_until(self, prefix):
        while not (line := self.read()).startswith(prefix):
            pass
        return line
