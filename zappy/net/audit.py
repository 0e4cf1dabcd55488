"""The record of what operators do."""

from twisted.logger import Logger

from zappy.net.text import printable

_log = Logger("zappy.audit")


def audit(who: str, command: str, verb: str = "ran") -> None:
    _log.info(
        "audit: {who} {verb}: {command}",
        who=printable(who),
        verb=verb,
        command=printable(command),
    )
