"""Runs one team's processes, holds them to their limits, and leaves none behind.

It is a process of its own and adopts orphans, so a bot's detached children stay its descendants.
When its standard input ends, for whatever reason, it kills them all. Each line of input starts
one bot, on the terminal that it names, if any. Each line of output is a JSON report. It imports
little, since every game starts two.

In a sandbox it is the first process, so the kernel ends all the others when it ends.
"""

import contextlib
import errno
import json
import os
import resource
import select
import signal
import subprocess
import time
from typing import Any

from zappy.programs.supervision import descendants

SPEC_VARIABLE = "ZAPPY_SUPERVISOR_SPEC"
#: The open file to which the bots print.
OUTPUT_DESCRIPTOR = 3
#: The UNIX socket over which the team's listening socket, and its clock's page, leave a sandbox.
HANDOVER_DESCRIPTOR = 4

#: A sandbox's processes and threads. This stops a fork bomb sooner than our own count does.
_MOST_TASKS = 8192
_BACKLOG = 4096
_SHORTAGES = (errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.ENFILE)


class Supervisor:
    """Starts a bot for each line of input, and reports exits and limits that are passed."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self._spec = spec
        self._env = os.environ | {"PYTHONUNBUFFERED": "1"} | spec["env"]
        if spec["clock"]:
            self._env = _with_game_clock(self._env, spec["clock"])
            descendants.fix_addresses()
        # Held, so that subprocess does not reap them behind our back.
        self._started: dict[int, subprocess.Popen[bytes]] = {}
        self._starts = 0
        self._reported: dict[str, int] = {}
        self._stopping = False

    def run(self) -> None:
        wake, on_signal = os.pipe()
        os.set_blocking(on_signal, False)
        signal.set_wakeup_fd(on_signal, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # A handler that raised could cut the clean-up short.
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            # A sandbox's first process gets only the signals that it handles.
            signal.signal(number, signal.SIG_DFL if os.getpid() == 1 else self._stop)
        period = self._spec["check_seconds"]
        next_check, partial = time.monotonic() + period, b""
        while not self._stopping:
            ready = select.select([0, wake], [], [], period)[0]
            if 0 in ready:
                if not (data := os.read(0, 4096)):
                    return
                *lines, partial = (partial + data).split(b"\n")
                for line in lines:
                    self._start(line.decode())
                self._report_state(self._reported.get("running", 0))
            if wake in ready:
                os.read(wake, 4096)
            if wake in ready or time.monotonic() >= next_check:
                next_check = time.monotonic() + period
                self._reap()
                self._check()

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _start(self, terminal: str) -> None:
        self._starts += 1
        output = OUTPUT_DESCRIPTOR
        # There is none if the line was empty, or the game has just ended.
        with contextlib.suppress(OSError):
            output = os.open(terminal, os.O_RDWR | os.O_NOCTTY)
        reads_it = output != OUTPUT_DESCRIPTOR and self._spec["reads_its_terminal"]
        try:
            bot = subprocess.Popen(
                self._spec["command"],
                cwd=self._spec["folder"],
                env=self._env,
                stdin=output if reads_it else subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                # A bot that signals its own group must not reach us.
                start_new_session=True,
                preexec_fn=descendants.die_with_parent,
            )
            self._started[bot.pid] = bot
            if terminal:
                _report(terminal=terminal, process=bot.pid)
        except OSError as error:
            # Later on, the team's own processes may have caused the shortage.
            if error.errno in _SHORTAGES and self._starts == 1:
                _report(host_trouble=f"this computer cannot start a process: {error.strerror}")
            else:
                _report(fault=f"its command could not be run: {error.strerror}", could_not_run=True)
        finally:
            if output != OUTPUT_DESCRIPTOR:
                os.close(output)

    def _reap(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                status = os.waitstatus_to_exitcode(ended[1])
                if (bot := self._started.pop(ended[0], None)) is not None:
                    bot.returncode = status
                # Of adopted processes, only a crash is news: bots kill their own children.
                if bot is not None or status not in (0, -signal.SIGKILL, -signal.SIGTERM):
                    _report(exit=status, process=ended[0], was_started=bot is not None)

    def _check(self) -> None:
        # Not at the top, so that the first bot need not wait for the import.
        import psutil

        sizes: list[int] = []
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                # A zombie has no memory, and is no longer running.
                sizes += filter(None, [process.memory_info().rss])
        most, mib = self._spec["max_processes"], self._spec["max_memory"]
        if len(sizes) > most:
            _report(fault=f"it ran more than {most} processes")
        elif sum(sizes) > mib * 2**20:
            _report(fault=f"it used more than {mib} MiB")
        else:
            self._report_state(len(sizes))
            return
        descendants.kill_descendants()
        self._started.clear()

    def _report_state(self, running: int) -> None:
        state = {"running": max(running, len(self._started)), "starts": self._starts}
        if state != self._reported:
            self._reported = state
            _report(**state)


def _with_game_clock(env: dict[str, str], clock: dict[str, Any]) -> dict[str, str]:
    """Return a bot's variables, with the library that gives it the game's clock."""
    preloaded = [clock["library_link"], env.get("LD_PRELOAD")]
    # AddressSanitizer would refuse to run behind another library.
    sanitizer = [env.get("ASAN_OPTIONS"), "verify_asan_link_order=0"]
    return env | {
        **clock["variables"],
        "LD_PRELOAD": ":".join(filter(None, preloaded)),
        "ASAN_OPTIONS": ":".join(filter(None, sanitizer)),
    }


def prepare_sandbox(spec: dict[str, Any]) -> None:
    """Do what can be done only from inside, before any stranger's code runs."""
    import shutil
    import socket

    descendants.forbid_tracing()
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NPROC, (_MOST_TASKS, _MOST_TASKS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if copy := spec.get("copy"):
        originals, home, packages = copy
        # Installed packages may be large, and no game changes them.
        left_out = shutil.ignore_patterns(packages)
        shutil.copytree(originals, home, symlinks=True, ignore=left_out, dirs_exist_ok=True)
        if os.path.isdir(f"{originals}/{packages}"):
            os.symlink(f"{originals}/{packages}", f"{home}/{packages}")  # noqa: PTH211
    pages = []
    if clock := spec["clock"]:
        os.symlink(clock["library"], clock["library_link"])  # noqa: PTH211 (pathlib loads slowly)
        pages.append(os.open(clock["page"], os.O_RDWR | os.O_CREAT, 0o600))
        os.posix_fallocate(pages[0], 0, clock["page_bytes"])
    if port := spec["port"]:
        with (
            socket.create_server(("127.0.0.1", port), backlog=_BACKLOG) as listener,
            socket.socket(fileno=HANDOVER_DESCRIPTOR) as handover,
        ):
            socket.send_fds(handover, [b"."], [listener.fileno(), *pages])
        _report(listening=True)


def _report(**facts: object) -> None:
    os.write(1, json.dumps(facts).encode() + b"\n")


def main() -> None:
    with contextlib.suppress(PermissionError):  # It leads a session already.
        os.setsid()
    descendants.adopt_orphans()
    spec = json.loads(os.environ.pop(SPEC_VARIABLE))
    if os.getpid() == 1:
        prepare_sandbox(spec)
    supervisor = Supervisor(spec)
    try:
        with contextlib.suppress(BrokenPipeError):
            supervisor.run()
    finally:
        descendants.kill_descendants()


if __name__ == "__main__":
    main()
