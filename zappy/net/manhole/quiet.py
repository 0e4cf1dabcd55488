"""Keeps conch's chatter out of the server's log."""

import warnings

from twisted.logger import (
    FilteringLogObserver,
    Logger,
    LogLevel,
    LogLevelFilterPredicate,
    globalLogPublisher,
)

#: The `_log` of our conch subclasses. Conch narrates each packet, under the subclass's name.
problems_only = Logger(
    observer=FilteringLogObserver(globalLogPublisher, [LogLevelFilterPredicate(LogLevel.warn)])
)


def ignore_dsa_warnings() -> None:
    """Conch asks of every key whether it is DSA, and the mere question makes cryptography warn."""
    warnings.filterwarnings("ignore", message="DSA is deprecated", module=r"twisted\.conch\.")
