"""What the fuzzer's targets share.

A target is a function of bytes that feeds a parser, and raises on a finding: an undocumented
exception, a logged failure or a request to exit with an error. None listens, connects or starts a
process.
"""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from twisted.logger import formatEvent, globalLogPublisher

T = TypeVar("T")

#: Ends a chunk of an input.
CUT = b"\xfe"
#: What stands between two of these is repeated.
STRETCH = b"\xfd"

_STRETCHED = re.compile(rb"%b([^%b]{1,40})%b" % (STRETCH, STRETCH + CUT, STRETCH))


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seeds: list[bytes]
    #: For libFuzzer's dictionary.
    words: list[bytes]
    max_bytes: int = 1024


class Finding(Exception):
    """The product caught a bug itself, or logged what cannot be shown."""


@cache
def scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="zappy-fuzz-")


def scratch_file(name: str, content: bytes) -> Path:
    path = Path(scratch().name) / name
    path.write_bytes(content)
    return path


def pick(choices: Sequence[T], number: int) -> T:
    return choices[number % len(choices)]


def split(data: bytes, size: int) -> tuple[bytes, bytes]:
    return data[:size].ljust(size, b"\0"), data[size:]


def stretched(data: bytes, size: int = 5000) -> bytes:
    """Lets a short input hold a huge number, deep nesting, or a line that is slow to match."""
    return _STRETCHED.sub(lambda found: found[1] * (size // len(found[1])), data, count=2)


@contextmanager
def watching_the_log() -> Iterator[None]:
    events: list[Any] = []
    observer: Any = events.append
    globalLogPublisher.addObserver(observer)
    try:
        yield
    finally:
        globalLogPublisher.removeObserver(observer)
    for event in events:
        if "log_failure" in event:
            raise Finding(formatEvent(event)) from event["log_failure"].value
        if formatEvent(event).startswith("Unable to format event"):
            raise Finding(formatEvent(event))
