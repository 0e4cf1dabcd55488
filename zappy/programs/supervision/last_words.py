"""Reads from a program's output where it crashed, or what it could not find on this computer."""

import re
import signal
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from zappy.programs.supervision.output import CRASH_LINE, MARK, shown

SIGNAL_CAUSES: dict[int | None, str] = {
    signal.SIGPIPE: "it wrote to a closed connection; ignore SIGPIPE, or send with MSG_NOSIGNAL",
    signal.SIGSEGV: "a bad pointer or index; valgrind in its command will show where",
    signal.SIGABRT: "a failed assertion, an uncaught exception or damaged memory; see its output",
    signal.SIGFPE: "a division or a modulo by zero",
}

_TRACEBACK = "Traceback (most recent call last)"
#: How a memory checker's line begins. Colours follow its number; the bound keeps a search linear.
_MEMORY_CHECKER = rb"==\d+==\S{0,40} ?"
# Valgrind and the sanitizers name the faulty line first, and end with pages of general advice.
_MEMORY_REPORT = re.compile(
    rb"%b(Process terminating|ERROR: (Address|Leak)Sanitizer)" % _MEMORY_CHECKER
)
#: How Python, Java, Rust, C++, Go, Node and the memory checkers begin to tell of a crash.
CRASH_REPORT = re.compile(
    rb"Traceback \(most recent call last\)|Exception in thread \"|thread '.{0,200}panicked at"
    rb"|terminate called |^panic: |%b(Process terminating|ERROR: AddressSanitizer)"
    rb"|^\w*Error(?: \[\w+\])?: .*\n    at " % _MEMORY_CHECKER,
    re.MULTILINE,
)
_FRAME = re.compile(r"(?:#\d+ 0x\w+ in|(?:at|by) 0x\w+:) (.+)")
_PYTHON_FRAME = re.compile(r'  File ".*", line \d+')
_IGNORED_EXCEPTION = re.compile(rb"Exception ignored .*\nTraceback .*\n(  .*\n)*.*")
_WHOLE_PYTHON_FRAME = re.compile(r'  File "[^"]*", line \d+(, in \S+)?')
#: A report that lies further back is that of an earlier crash.
_LINES_SINCE_A_CRASH = 60
_ERROR_LINE = re.compile(r"[\w.]*(Error|Exception)\b(:|$| \[| in thread)|panic: |  what\(\): ")
_NODE_ERROR = re.compile(r"\w*Error(?=:| \[)")
# Two processes that fail at once may print the name twice in a row.
_PYTHON_ERROR = re.compile(r"([A-Za-z_][\w.]*?)\1*(?=:|$)")
_REPORT_LINES, _TELLING_FRAMES = 8, 2
#: Of a longer report, so many lines are kept: a quarter from its start, and the rest from its end.
_LONGEST_WHOLE_REPORT = 80
_LINES_OF_UNKNOWN_FORM = 40
_CHAINING = ("During handling of the above", "The above exception was the direct cause")
_WHERE_IT_RAN = re.compile(r"Exception in thread .*:|Process \S+:")


class LackKind(Enum):
    PYTHON_MODULE = "the Python module {}"
    PYTHON_PACKAGE = "the Python package {}"
    NODE_PACKAGE = "the Node package {}"
    LIBRARY = "the library {}"
    #: Its name is that of a header, or a linker's flag.
    LIBRARY_TO_BUILD_WITH = "the library of {}"
    SYSTEM_LIBRARY = "a newer system library ({})"
    PROGRAM = "the program {}"
    CMAKE = "CMake {}"
    NEWER_COMPILER = "a newer compiler (for {})"
    OTHER_SFML = "another version of SFML"
    CMAKES_COMPILER = "the compiler that its CMake files name"
    PACKAGE = "the package {}"
    OPEN_PYTHON = "a Python that pip may install into"
    NETWORK = "the network"
    SCREEN = "a screen{}"


class Lack(NamedTuple):
    """Something that a program or a build needs, and did not find."""

    kind: LackKind
    name: str

    def __str__(self) -> str:
        return self.kind.value.format(self.name)


#: Those of the C++ standard that not every compiler in use has.
_NEW_HEADERS = "format|print|expected|generator|stacktrace|flat_map|flat_set|mdspan"
_LACKS = {
    r"No module named '?([\w.]+)": LackKind.PYTHON_MODULE,
    r"Cannot find (?:module|package) '([^./'][^']*)'": LackKind.NODE_PACKAGE,
    r"error while loading shared libraries: (\S+?):": LackKind.LIBRARY,
    r"([\w.+-]+): cannot open shared object file": LackKind.LIBRARY,
    r"version `(\S+)' not found": LackKind.SYSTEM_LIBRARY,
    r"env: \W?([\w.+-]+)\W?: No such file": LackKind.PROGRAM,
    r"(?:sh|\d): ([\w.+-]+): not found$": LackKind.PROGRAM,
    r"(?:^|: )([\w.+-]+): command not found$": LackKind.PROGRAM,
    r"make(?:\[\d+\])?: ([\w.+-]+): (?:No such file|Command not found)": LackKind.PROGRAM,
    r"(?i)(could not|couldn't|failed to) resolve host|failure in name resolution"
    r"|Failed to clone repository: 'http|Each download failed"
    r"|dial tcp|\bENOTFOUND\b|\bEAI_AGAIN\b": LackKind.NETWORK,
    r"No matching distribution found for ([\w.-]+)": LackKind.PYTHON_PACKAGE,
    r"CMake ([\d.]+) or higher is required": LackKind.CMAKE,
    rf"error: '?({_NEW_HEADERS})'?:? (?:No such file|file not found)": LackKind.NEWER_COMPILER,
    r"(?:unrecognized command.line option|invalid value .* in) .(-std=[\w+]+)": (
        LackKind.NEWER_COMPILER
    ),
    r"error: .(?:class |struct )?sf::.* has no member|error: .* is not a member of .sf\b": (
        LackKind.OTHER_SFML
    ),
    r"is not a full path and was not found in the PATH": LackKind.CMAKES_COMPILER,
    r"Could NOT find (\w+)": LackKind.PACKAGE,
    r'configuration file provided by "(\w+)"': LackKind.PACKAGE,
    r"Package '?([\w+.-]+)'?.* not found": LackKind.PACKAGE,
    r"site-packages are not visible|externally-managed-env": LackKind.OPEN_PYTHON,
}


def memory_report(printed: bytes) -> list[str]:
    """Return the head of the last report of valgrind or of a sanitizer, if there is one."""
    reports = list(_MEMORY_REPORT.finditer(printed))
    lines = printed[reports[-1].start() :].splitlines() if reports else []
    return list(filter(None, map(shown, lines)))[:_REPORT_LINES]


def frames_of(report: Sequence[str]) -> tuple[str, ...]:
    """Return the functions that a memory checker's report names first."""
    return tuple(_FRAME.findall("\n".join(report))[:_TELLING_FRAMES])


def read_crash_report(printed: bytes) -> tuple[list[str], tuple[str, ...]]:
    """Return the telling lines of the report with which this text begins, and the crash's place."""
    lines = list(filter(None, map(shown, printed.splitlines())))
    if name := _NODE_ERROR.match(lines[0]):
        own = [line.strip() for line in lines[1:_REPORT_LINES] if "node:" not in line]
        return lines[:_REPORT_LINES], (*own[:1], name[0])
    if not lines[0].startswith(_TRACEBACK):
        return lines[:_REPORT_LINES], frames_of(lines[:_REPORT_LINES])
    stack: list[str] = []
    # Other processes may print in between, and what they print is left out.
    for line in lines[1:]:
        if line.startswith("  ") and line.strip(" ^~"):
            stack.append(line)
        elif stack and (error := _PYTHON_ERROR.match(line)):
            frames = _PYTHON_FRAME.findall("\n".join(stack))
            return [*stack[2 - _REPORT_LINES :], line], (*frames[-1:], error[1])
    return stack[-_REPORT_LINES:], ()


def last_crash_report(printed: bytes) -> list[str]:
    """Return the whole of a crash report near the end of this text, if there is one."""
    # What Python could not tidy up after a crash is not its cause.
    printed = _IGNORED_EXCEPTION.sub(b"", MARK.sub(b"", CRASH_LINE.sub(b"", printed)))
    starts = [found.start() for found in CRASH_REPORT.finditer(printed)]
    if not starts:
        return []
    start, count = starts.pop(), 1
    while starts and not _has_ended(_lines_of(printed[starts[-1] : start])):
        start, count = starts.pop(), count + 1
    lines = list(filter(None, _lines_of(printed[start:])))
    if sum(not line.startswith("  ") for line in lines) > _LINES_SINCE_A_CRASH * count:
        return []
    if not lines[0].startswith(_TRACEBACK):
        return lines[:_LINES_OF_UNKNOWN_FORM]
    frames = dict.fromkeys(line for line in lines if _WHOLE_PYTHON_FRAME.fullmatch(line))
    if printed.count(_TRACEBACK.encode(), start) > 1 and frames:
        # Threads that crash together print into one another's lines, so only whole ones are kept.
        return _shortened([*frames, *filter(None, [error_line(lines)])])
    before = printed[:start].rstrip()
    lead = shown(before.rpartition(b"\n")[2])
    if lead.startswith(_CHAINING):
        return _shortened([*last_crash_report(before), lead, *_python_traceback(lines)])
    return _shortened([lead] * bool(_WHERE_IT_RAN.fullmatch(lead)) + _python_traceback(lines))


def _has_ended(report: Sequence[str]) -> bool:
    return bool(error_line(report)) or any(line.startswith(_CHAINING) for line in report)


def _python_traceback(lines: Sequence[str]) -> list[str]:
    """Return the traceback with which these lines begin, without what others printed into it."""
    kept = [lines[0]]
    for line in lines[1:]:
        if line.startswith("  "):
            kept.append(line)
        elif len(kept) > 1 and _PYTHON_ERROR.match(line):
            return [*kept, line]
    # A logger may have put something of its own before each line.
    return kept if len(kept) > 1 else list(lines[:_LINES_OF_UNKNOWN_FORM])


def _shortened(report: list[str]) -> list[str]:
    if (extra := len(report) - _LONGEST_WHOLE_REPORT) <= 0:
        return report
    head = _LONGEST_WHOLE_REPORT // 4
    return [*report[:head], f"  [{extra + 1} lines left out]", *report[head + extra + 1 :]]


def _lines_of(printed: bytes) -> list[str]:
    return list(map(shown, printed.splitlines()))


def error_line(report: Sequence[str]) -> str | None:
    """Return the line that names the exception or the panic, if these lines have one."""
    return next((line.strip() for line in reversed(report) if _ERROR_LINE.match(line)), None)


def name_of_error(report: Sequence[str], place: tuple[str, ...]) -> str:
    """Return the class of an exception of Python or Node, or else plain words."""
    is_named = bool(place) and any(line.startswith(place[-1]) for line in (report[0], report[-1]))
    return place[-1] if is_named else "an error of its own"


def what_is_lacking(lines: Iterable[str]) -> Lack | None:
    """Return a tool, a library or a package that these lines say was not found."""
    for line in lines:
        for pattern, kind in _LACKS.items():
            if found := re.search(pattern, line):
                return Lack(kind, found[1] or "" if found.re.groups else "")
    return None
