"""The target for what programs and their builds print. Nothing may be raised."""

import msgspec

from fuzz.common import CUT, STRETCH, Target, split, stretched
from zappy.checker.clients.program_log import ProgramLog
from zappy.programs.handin.failures import FailedBuild, lacking_here
from zappy.programs.roles import Role
from zappy.programs.supervision import last_words
from zappy.programs.supervision.output import last_lines, shown

#: As much as is kept of a program's latest output.
_KEPT_BYTES = 16384


def _read_as_a_crash(data: bytes) -> None:
    whole = data.replace(CUT, b"")[-_KEPT_BYTES:]
    report = last_words.last_crash_report(whole)
    last_words.error_line(report)
    last_words.frames_of(last_words.memory_report(whole))
    str(last_words.what_is_lacking(last_lines(whole)))
    log = ProgramLog(lambda: 0)
    for chunk in data.split(CUT)[:8]:
        log.printed(chunk)
    # Both are stored, and cross into another process.
    msgspec.json.encode([report, log.crash()])


def _read_as_a_build(data: bytes) -> None:
    failure = FailedBuild("make", "failed", list(map(shown, data.splitlines()[-200:])))
    assert failure.first_error is None or failure.errors()
    for role in (None, *Role):
        if part := failure.part_of(role):
            str(lacking_here(part.output))
    failure.names(Role.AI)


def output(data: bytes) -> None:
    """An even first byte makes the rest a program's output, and an odd one a build's."""
    (mode,), data = split(data, 1)
    (_read_as_a_build if mode & 1 else _read_as_a_crash)(stretched(data, _KEPT_BYTES))


_TRACEBACK = b'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    f()\n    ^^^\n'
_CRASHES = [
    _TRACEBACK + b"ModuleNotFoundError: No module named 'a'\n",
    b"%bKeyError: 1\n\nDuring handling of the above\n\n%ba.Error\n" % (_TRACEBACK, _TRACEBACK),
    b"Exception in thread a:\n@1 %bException ignored in\n%bOSError\n" % (_TRACEBACK, _TRACEBACK),
    b"\x1b[31mTypeError [A]: a\x1b[0m\n    at f (a.js:1)\n    at node:a\n",
    b"==1==ERROR: AddressSanitizer: a\n    #0 0x1 in f a.c:1\nzappy: fatal signal 06\n",
    b"==1== Process terminating\n==1==    at 0x1: f\n",
    b"thread 'a' panicked at a\npanic: a\nterminate called after\n  what(): a\n",
    b'Exception in thread "main" a.Exception\n\tat a\nsh: 1: a: not found\n',
]
_BUILDS = [
    b"cc ai/a.c\na.c:1: fatal error: SFML/a.h: No such file\nmake[1]: *** [ai] Error 1\n",
    b"make -C gui\nld: cannot find -lraylib\nmake: [server] Error 1 (ignored)\nerror[E1]: a\n",
    b"CMake Error\nCould NOT find A\nCMake 9.1 or higher is required\nPackage 'a' not found\n",
]
OUTPUT = Target(
    output,
    [*(b"\0" + each for each in _CRASHES), *(b"\1" + each for each in _BUILDS)],
    [
        CUT,
        STRETCH,
        STRETCH + b"a" + STRETCH,
        b"\r",
        b"\x1b[m",
        *b"".join(_CRASHES + _BUILDS).splitlines(keepends=True),
    ],
    512,
)
