"""Builds a hand-in from its sources, under a supervisor and within limits of time and disk."""

import errno
import json
import os
import select
import shutil
import stat
import time
from contextlib import closing, suppress
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Event

from zappy.base.errors import UserError
from zappy.programs.blame import Unusable, require_room
from zappy.programs.handin.sources import PROGRAM
from zappy.programs.supervision.output import CappedLog
from zappy.programs.supervision.sandbox import HOME, disk_use
from zappy.programs.supervision.supervised import SUPERVISOR, RunSpec, describe_exit
from zappy.programs.supervision.supervisor import OUTPUT_DESCRIPTOR
from zappy.programs.supervision.usage import OwnTime, processor_use

_CHECK_SECONDS = 0.5
#: Each game copies the build, and Python cannot copy folders of any depth.
_MOST_DEPTH = 200
#: With less room left than this, a build's result is not believed. One that seems to succeed may
#: have cut a file short, and one that fails may have removed the file that did not fit.
_ROOM_AFTER_SUCCESS, _ROOM_AFTER_FAILURE = 64 * 2**10, 32 * 2**20
_NO_ROOM = (os.strerror(errno.ENOSPC).encode(), os.strerror(errno.EDQUOT).encode())

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
#: How ELF, ar, Mach-O and Java's class files begin.
_COMPILED = (b"\x7fELF", b"!<ar", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
#: 1981, since a build may put the file in a zip archive, which knows no date before 1980.
_LONG_AGO = 347_155_200
#: A hand-in is often the whole project, whose server and GUI may need missing libraries. So only
#: the AI is made, if it has a rule. One that was handed in is put aside first, since make takes it
#: for current if the rule names no sources. It comes back if the rule makes no other, unless it is
#: compiled and the rule fails: a script may itself be the source, which the rule only finishes.
_MAKE = f"""
make -pq /dev/null 2>/dev/null | grep -q '^{PROGRAM}:' || exec make
[ -f {PROGRAM} ] && [ ! -L {PROGRAM} ] || exec make {PROGRAM}
mv {PROGRAM} .handed-in
if make {PROGRAM}; then
    [ -s {PROGRAM} ] && rm .handed-in || mv .handed-in {PROGRAM}
else
    status=$?
    [ "$(head -c 2 .handed-in)" = '#!' ] || exit $status
    mv .handed-in {PROGRAM} && exec make {PROGRAM}
fi
"""


class BuildFailed(Unusable):
    """A hand-in's build failed, or passed a limit."""

    def __init__(self, why: str, last_output: list[str]) -> None:
        super().__init__(f"its build {why}")
        self.why, self.last_output = why, last_output


def has_makefile(folder: Path) -> bool:
    return any((folder / name).exists() for name in _MAKEFILES)


def is_compiled(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _COMPILED


def make_command(folder: Path, search_path: str | None) -> str | None:
    """Return the shell command that builds the AI in the folder, or None if it has no Makefile.

    Raises `UserError` if this computer has no make.
    """
    if not has_makefile(folder):
        return None
    if shutil.which("make", path=search_path) is None:
        raise UserError("it has a Makefile, and make is not installed")
    return _MAKE


def age_build_products(folder: Path) -> None:
    """Date the compiled files before all others, so that any build tool makes them again.

    Their own dates say nothing: git gives all files of a commit the same one.
    """
    for path in (each for each in folder.rglob("*") if not each.is_symlink() and each.is_file()):
        is_product = path.name == PROGRAM or path.suffix == ".jar" or is_compiled(path)
        date = _LONG_AGO if is_product else max(path.stat().st_mtime, _LONG_AGO + 60)
        os.utime(path, (date, date))


def is_aged(path: Path) -> bool:
    """Return whether the file was dated by `age_build_products`, and has not been made again."""
    return path.stat().st_mtime == _LONG_AGO


def run_build(spec: RunSpec, seconds: int, most_bytes: int, stop: Event) -> None:
    """Run the command in `spec.files`, which may grow to `most_bytes`.

    Raises `BuildFailed`, or another `UserError` if this computer may be why it failed.
    """
    assert spec.files is not None
    files = Path(spec.files)
    wrapper = [] if spec.sandbox is None else spec.sandbox.for_build(spec.files)
    # Popen cannot choose a descriptor's number, and the shell can.
    renumbered = ["/bin/sh", "-c", f'exec "$@" {OUTPUT_DESCRIPTOR}>&2', "sh"]
    words, env = [*renumbered, *wrapper, *SUPERVISOR], spec.environment()
    with (
        closing(CappedLog(spec.log)) as log,
        Popen(
            words, env=env, stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0, start_new_session=True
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
    child: Popen[bytes], log: CappedLog, files: Path, seconds: int, most_bytes: int, stop: Event
) -> str | None:
    """Return why the build failed, or None once it has succeeded."""
    reports, output = child.stdout, child.stderr
    assert reports and output
    clock = OwnTime(checked := time.monotonic())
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
            clock.note(now, *processor_use(child.pid))
            if clock.seconds > seconds:
                return f"took more than {seconds} s (build_seconds)"
            if disk_use(files) > most_bytes:
                return _too_large(most_bytes)
            checked = time.monotonic()
    raise UserError("its build was interrupted")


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
