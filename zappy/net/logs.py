"""The log of a server that runs in the foreground."""

from typing import TextIO

from twisted.logger import (
    FileLogObserver,
    FilteringLogObserver,
    LogEvent,
    LogLevel,
    LogLevelFilterPredicate,
    eventAsText,
    formatTime,
    globalLogBeginner,
)


def _as_text(event: LogEvent) -> str:
    when = formatTime(event["log_time"], "%Y-%m-%d %H:%M:%S")
    level = event["log_level"]
    label = "" if level in (LogLevel.debug, LogLevel.info) else f"{level.name}: "
    return f"{when} {label}{eventAsText(event, includeTimestamp=False, includeSystem=False)}\n"


def log_to(output: TextIO) -> None:
    """Our own lines, and Twisted's when something is wrong."""
    levels = LogLevelFilterPredicate(LogLevel.warn)
    levels.setLogLevelForNamespace("zappy", LogLevel.info)
    observer = FilteringLogObserver(FileLogObserver(output, _as_text), [levels])
    globalLogBeginner.beginLoggingTo([observer], redirectStandardIO=False)
