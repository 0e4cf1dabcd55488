"""The record of what operators do."""

from twisted.logger import Logger

from zappy.base.text import printable

_log = Logger("zappy.audit")


def audit(who: str, command: str, verb: str = "ran") -> None:
    who, command = printable(who), printable(command)
    _log.info("audit: {who} {verb}: {command}", who=who, verb=verb, command=command)
