"""Runs a hand-in's build command under a supervisor, within limits of time and disk."""

import json
import os
import select
import stat
import subprocess
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from zappy.programs.archives import Unusable
from zappy.programs.output import CappedLog
from zappy.programs.sandbox import HOME, disk_use
from zappy.programs.supervised import SUPERVISOR, Orders, describe_exit
from zappy.programs.supervisor import OUTPUT_DESCRIPTOR

_CHECK_SECONDS = 0.5


class BuildFailed(Unusable):
    def __init__(self, why: str, last_output: list[str]) -> None:
        super().__init__(f"its build {why}")
        self.last_output = last_output


def run_build(orders: Orders, seconds: int, most_bytes: int, stop: threading.Event) -> None:
    """Run the command in `orders.files`, which may grow to `most_bytes`. Raises `BuildFailed`."""
    assert orders.files is not None
    files = Path(orders.files)
    wrapper = [] if orders.sandbox is None else orders.sandbox.for_build(orders.files)
    # Popen cannot choose a descriptor's number, and the shell can.
    renumbered = ["/bin/sh", "-c", f'exec "$@" {OUTPUT_DESCRIPTOR}>&2', "sh"]
    with (
        closing(CappedLog(orders.log)) as log,
        subprocess.Popen(
            [*renumbered, *wrapper, *SUPERVISOR],
            env=orders.environment(),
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
        why = _follow(supervisor, log, files, seconds, most_bytes, stop)
        supervisor.stdin.close()
        while data := supervisor.stderr.read(1 << 16):
            log.write(data)
    _tidy(files, files if orders.sandbox is None else Path(HOME))
    if why is None and disk_use(files) > most_bytes:
        why = _too_large(most_bytes)
    if why is not None:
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
    began = checked = time.monotonic()
    while not stop.is_set():
        ready = select.select([reports, output], [], [], _CHECK_SECONDS)[0]
        if output in ready:
            log.write(output.read(1 << 16))
        if reports in ready:
            if not (line := reports.readline()):
                return "was cut short"
            report = json.loads(line)
            if "fault" in report:
                return f"was stopped: {report['fault']}"
            if report.get("was_started"):
                return describe_exit(report["exit"]) if report["exit"] else None
        if (now := time.monotonic()) - began > seconds:
            return f"took more than {seconds} s (build_seconds)"
        if now - checked > _CHECK_SECONDS:
            if disk_use(files) > most_bytes:
                return _too_large(most_bytes)
            checked = time.monotonic()
    return "was interrupted"


def _too_large(most_bytes: int) -> str:
    return f"grew past {most_bytes // 2**20} MiB, which max_size allows it"


def _tidy(folder: Path, seen_as: Path) -> None:
    """Leave only files and folders that can be copied, and links that work in a copy too."""
    folder.chmod(0o755)
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files):
            mode = path.lstat().st_mode
            if stat.S_ISDIR(mode) or stat.S_ISREG(mode):
                path.chmod(0o755 if stat.S_ISDIR(mode) or mode & stat.S_IXUSR else 0o644)
            elif not stat.S_ISLNK(mode):
                path.unlink()
            elif (end := path.readlink()).is_relative_to(seen_as):
                path.unlink()
                path.symlink_to(os.path.relpath(folder / end.relative_to(seen_as), parent))
