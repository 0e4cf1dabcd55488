"""Our own lines, and Twisted's when something is wrong, as text or as JSON."""

import json
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TextIO

from twisted import logger
from twisted.logger import LogEvent, LogLevel

from zappy.net.process import own_reactor
from zappy.net.security.audit import audit_log
from zappy.net.stdio.output import never_blocking

# A JSON line repeats these fields of an event, so that a program need not parse its message.
_SEARCHABLE = ("who", "peer", "command", "unit")


def _message(event: LogEvent) -> str:
    return logger.eventAsText(event, includeTimestamp=False, includeSystem=False)


def _as_text(event: LogEvent) -> str:
    when = logger.formatTime(event["log_time"], "%Y-%m-%d %H:%M:%S")
    level = event["log_level"]
    label = "" if level in (LogLevel.debug, LogLevel.info) else f"{level.name}: "
    return f"{when} {label}{_message(event)}\n"


def _as_json(event: LogEvent) -> str:
    line = {
        "time": datetime.fromtimestamp(event["log_time"], UTC).isoformat(timespec="milliseconds"),
        "level": event["log_level"].name,
        "logger": event.get("log_namespace"),
        "message": _message(event),
    }
    line |= {name: event[name] for name in _SEARCHABLE if name in event}
    return json.dumps(line, default=str) + "\n"


FORMATS: dict[str, Callable[[LogEvent], str]] = {"text": _as_text, "json": _as_json}


def observer(output: TextIO, form: str, least: LogLevel = LogLevel.info) -> logger.ILogObserver:
    """Return an observer that writes our events from the level `least`, and others' warnings."""
    levels = logger.LogLevelFilterPredicate(LogLevel.warn)
    levels.setLogLevelForNamespace("zappy", least)
    # Even a program that logs nothing else says who steered its game.
    levels.setLogLevelForNamespace(audit_log.namespace, LogLevel.info)
    return logger.FilteringLogObserver(logger.FileLogObserver(output, FORMATS[form]), [levels])


def log_to(output: TextIO, form: str = "text", least: LogLevel = LogLevel.info) -> TextIO:
    """Begin the log of a program that runs in the foreground.

    Return the stream that it goes to, which never blocks. Other output keeps its place among the
    log's lines only if it is written there too.
    """
    name = "standard error" if output is sys.stderr else "standard output"
    stream: TextIO = never_blocking(output, name, own_reactor())
    observers = [observer(stream, form, least)]
    logger.globalLogBeginner.beginLoggingTo(observers, redirectStandardIO=False)
    return stream
