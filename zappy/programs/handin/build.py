"""Builds a hand-in from its sources, under a supervisor and within limits of time and disk."""

import errno
import json
import os
import select
import stat
import time
from contextlib import closing, suppress
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Event

from zappy.base.errors import UserError
from zappy.programs.blame import Unusable, require_room
from zappy.programs.handin.failures import FailedBuild
from zappy.programs.handin.sources import PROGRAM
from zappy.programs.supervision.output import CappedLog, shown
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

#: A build has no flags from a make that has started us, and tells of its errors in English.
PLAIN_MAKE = {"MAKEFLAGS": "", "LC_MESSAGES": "C"}
#: How ELF, ar, Mach-O and Java's class files begin.
_COMPILED = (b"\x7fELF", b"!<ar", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
#: 1981, since a build may put the file in a zip archive, which knows no date before 1980.
_LONG_AGO = 347_155_200


class BuildFailed(Unusable):
    """A hand-in's build failed, or passed a limit."""

    def __init__(self, why: str, status: int | None = None, is_too_large: bool = False) -> None:
        super().__init__(f"its build {why}")
        self.why, self.status, self.is_too_large = why, status, is_too_large


def is_compiled(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _COMPILED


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
            supervisor.stdin.write(b"\n")
        try:
            failure = _follow(supervisor, log, files, seconds, most_bytes, stop)
        finally:
            supervisor.stdin.close()
            while data := supervisor.stderr.read(1 << 16):
                log.write(data)
    _tidy(files, files if spec.sandbox is None else Path(HOME))
    if disk_use(files) > most_bytes:
        raise _too_large(most_bytes)
    if failure is None:
        require_room(files.parent, _ROOM_AFTER_SUCCESS)
        return
    # A build can print anything, so its complaint only makes us look for more room.
    complains = any(words in log.recent for words in _NO_ROOM)
    require_room(files.parent, most_bytes if complains else min(most_bytes, _ROOM_AFTER_FAILURE))
    raise failure


def try_build(
    name: str, spec: RunSpec, seconds: int, most_bytes: int, stop: Event
) -> FailedBuild | None:
    """Like `run_build`, but return how the command called `name` failed, if its files can stay."""
    try:
        run_build(spec, seconds, most_bytes, stop)
    except BuildFailed as error:
        if error.is_too_large:
            raise
        return FailedBuild(name, error.why, _output_of(spec), error.status)
    except (RecursionError, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.ENAMETOOLONG:
            raise
        raise BuildFailed("nested its folders too deeply", is_too_large=True) from None
    return None


def errors_passed_over(name: str, spec: RunSpec) -> FailedBuild | None:
    """Return the errors of a build that has succeeded, as a loop over sub-folders does anyway."""
    failure = FailedBuild(name, "went on past an error", _output_of(spec), 0)
    return failure if failure.has_a_failed_recipe else None


def _output_of(spec: RunSpec) -> list[str]:
    # The copy's own path says nothing about which program an error belongs to.
    top = os.fsencode(f"{spec.files if spec.sandbox is None else HOME}/")
    lines = Path(spec.log).read_bytes().replace(top, b"").splitlines()
    return list(filter(None, map(shown, lines)))


def _follow(
    child: Popen[bytes], log: CappedLog, files: Path, seconds: int, most_bytes: int, stop: Event
) -> BuildFailed | None:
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
                return BuildFailed(f"was stopped: {report['fault']}")
            if report.get("was_started"):
                status = report["exit"]
                return BuildFailed(describe_exit(status), status) if status else None
        if (now := time.monotonic()) - checked > _CHECK_SECONDS:
            clock.note(now, *processor_use(child.pid))
            if clock.seconds > seconds:
                return BuildFailed(f"took more than {seconds} s (build_seconds)")
            if disk_use(files) > most_bytes:
                return _too_large(most_bytes)
            checked = time.monotonic()
    raise UserError("its build was interrupted")


def _too_large(most_bytes: int) -> BuildFailed:
    why = f"grew past {most_bytes // 2**20} MiB, which max_size allows it"
    return BuildFailed(why, is_too_large=True)


def _tidy(folder: Path, seen_as: Path) -> None:
    """Leave only files and folders that can be copied, and links that work in a copy too."""
    folder.chmod(0o755)
    for parent, folders, files in os.walk(folder):
        if len(Path(parent).relative_to(folder).parts) > _MOST_DEPTH:
            raise BuildFailed("nested its folders too deeply", is_too_large=True)
        for path in (Path(parent, name) for name in folders + files):
            mode = path.lstat().st_mode
            if stat.S_ISDIR(mode) or stat.S_ISREG(mode):
                path.chmod(0o755 if stat.S_ISDIR(mode) or mode & stat.S_IXUSR else 0o644)
            elif not stat.S_ISLNK(mode):
                path.unlink()
            elif (end := path.readlink()).is_relative_to(seen_as):
                path.unlink()
                path.symlink_to(os.path.relpath(folder / end.relative_to(seen_as), parent))
