"""Runs a hand-in's build command under a supervisor, within limits of time and disk."""

import errno
import json
import os
import select
import stat
import subprocess
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from zappy.base.errors import UserError
from zappy.programs.blame import Unusable, require_room
from zappy.programs.supervision.output import CappedLog
from zappy.programs.supervision.sandbox import HOME, disk_use
from zappy.programs.supervision.supervised import SUPERVISOR, RunSpec, describe_exit
from zappy.programs.supervision.supervisor import OUTPUT_DESCRIPTOR

_CHECK_SECONDS = 0.5
#: Each game copies the build, and Python cannot copy folders of any depth.
_MOST_DEPTH = 200
#: With less room left than this, a build's result is not believed. One that seems to succeed may
#: have cut a file short, and one that fails may have removed the file that did not fit.
_ROOM_AFTER_SUCCESS, _ROOM_AFTER_FAILURE = 64 * 2**10, 32 * 2**20
_NO_ROOM = (os.strerror(errno.ENOSPC).encode(), os.strerror(errno.EDQUOT).encode())


class BuildFailed(Unusable):
    """A hand-in's build failed, or passed a limit."""

    def __init__(self, why: str, last_output: list[str]) -> None:
        super().__init__(f"its build {why}")
        self.last_output = last_output


class BuildClock:
    """Counts the seconds that a build takes, apart from those that it waits for a processor.

    So a busy computer slows a build down, and never fails it.
    """

    def __init__(self, now: float) -> None:
        self.seconds = 0.0
        self._now, self._cpu_seconds = now, 0.0

    def note(self, now: float, cpu_seconds: float, wants_cpu: bool) -> None:
        """Count the time since the last look, in which the build's processor time has grown."""
        passed, worked = now - self._now, max(0, cpu_seconds - self._cpu_seconds)
        self.seconds += min(passed, worked) if wants_cpu else passed
        self._now, self._cpu_seconds = now, cpu_seconds


def run_build(spec: RunSpec, seconds: int, most_bytes: int, stop: threading.Event) -> None:
    """Run the command in `spec.files`, which may grow to `most_bytes`.

    Raises `BuildFailed`, or another `UserError` if this computer may be why it failed.
    """
    assert spec.files is not None
    files = Path(spec.files)
    wrapper = [] if spec.sandbox is None else spec.sandbox.for_build(spec.files)
    # Popen cannot choose a descriptor's number, and the shell can.
    renumbered = ["/bin/sh", "-c", f'exec "$@" {OUTPUT_DESCRIPTOR}>&2', "sh"]
    with (
        closing(CappedLog(spec.log)) as log,
        subprocess.Popen(
            [*renumbered, *wrapper, *SUPERVISOR],
            env=spec.environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        ) as supervisor,
    ):
        assert supervisor.stdin and supervisor.stderr
        with suppress(BrokenPipeError):
            supervisor.stdin.write(b"start\n")
        try:
            why = _follow(supervisor, log, files, seconds, most_bytes, stop)
        finally:
            supervisor.stdin.close()
            while data := supervisor.stderr.read(1 << 16):
                log.write(data)
    _tidy(files, files if spec.sandbox is None else Path(HOME))
    if disk_use(files) > most_bytes:
        raise BuildFailed(_too_large(most_bytes), log.last_lines())
    if why is None:
        require_room(files.parent, _ROOM_AFTER_SUCCESS)
        return
    # A build can print anything, so its complaint only makes us look for more room.
    complains = any(words in log.recent for words in _NO_ROOM)
    require_room(files.parent, most_bytes if complains else min(most_bytes, _ROOM_AFTER_FAILURE))
    raise BuildFailed(why, log.last_lines())


def _follow(
    supervisor: "subprocess.Popen[bytes]",
    log: CappedLog,
    files: Path,
    seconds: int,
    most_bytes: int,
    stop: threading.Event,
) -> str | None:
    """Return why the build failed, or None once it has succeeded."""
    reports, output = supervisor.stdout, supervisor.stderr
    assert reports and output
    clock = BuildClock(checked := time.monotonic())
    while not stop.is_set():
        ready = select.select([reports, output], [], [], _CHECK_SECONDS)[0]
        if output in ready:
            log.write(output.read(1 << 16))
        if reports in ready:
            if not (line := reports.readline()):
                raise UserError(": ".join(["its build was cut short", *log.last_lines()[-1:]]))
            report = json.loads(line)
            if "host_trouble" in report:
                raise UserError(report["host_trouble"])
            if "fault" in report:
                return f"was stopped: {report['fault']}"
            if report.get("was_started"):
                return describe_exit(report["exit"]) if report["exit"] else None
        if (now := time.monotonic()) - checked > _CHECK_SECONDS:
            clock.note(now, *_processor_use(supervisor.pid))
            if clock.seconds > seconds:
                return f"took more than {seconds} s (build_seconds)"
            if disk_use(files) > most_bytes:
                return _too_large(most_bytes)
            checked = time.monotonic()
    raise UserError("its build was interrupted")


def _processor_use(pid: int) -> tuple[float, bool]:
    """Return the processor time of a process's descendants, and whether one of them wants more."""
    seconds, wants_cpu = 0.0, False
    for process in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            # Its own, and that of its children that have ended.
            seconds += sum(process.cpu_times()[:4])
            wants_cpu |= process.status() == psutil.STATUS_RUNNING
    return seconds, wants_cpu


def _too_large(most_bytes: int) -> str:
    return f"grew past {most_bytes // 2**20} MiB, which max_size allows it"


def _tidy(folder: Path, seen_as: Path) -> None:
    """Leave only files and folders that can be copied, and links that work in a copy too."""
    folder.chmod(0o755)
    for parent, folders, files in os.walk(folder):
        if len(Path(parent).relative_to(folder).parts) > _MOST_DEPTH:
            raise BuildFailed("nested its folders too deeply", [])
        for path in (Path(parent, name) for name in folders + files):
            mode = path.lstat().st_mode
            if stat.S_ISDIR(mode) or stat.S_ISREG(mode):
                path.chmod(0o755 if stat.S_ISDIR(mode) or mode & stat.S_IXUSR else 0o644)
            elif not stat.S_ISLNK(mode):
                path.unlink()
            elif (end := path.readlink()).is_relative_to(seen_as):
                path.unlink()
                path.symlink_to(os.path.relpath(folder / end.relative_to(seen_as), parent))
