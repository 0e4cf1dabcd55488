"""Measures the time that a program takes, in a way that a busy computer does not change."""

from contextlib import suppress

import psutil


class OwnTime:
    """Counts the seconds that a program takes, less those that it waits for a processor.

    So a busy computer slows it down, and never makes it pass a limit.
    """

    def __init__(self, now: float, cpu_seconds: float = 0) -> None:
        self.seconds = 0.0
        self._now, self._cpu_seconds = now, cpu_seconds

    def note(self, now: float, cpu_seconds: float, wants_cpu: bool) -> None:
        """Count the time since the last look, in which its processor time has grown."""
        passed, worked = now - self._now, max(0, cpu_seconds - self._cpu_seconds)
        self.seconds += min(passed, worked) if wants_cpu else passed
        self._now, self._cpu_seconds = now, cpu_seconds


def processor_use(pid: int) -> tuple[float, bool]:
    """Return the processor time of a process's descendants, and whether one of them wants more."""
    seconds, wants_cpu = 0.0, False
    for process in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            # Its own, and that of its children that have ended.
            seconds += sum(process.cpu_times()[:4])
            wants_cpu |= process.status() == psutil.STATUS_RUNNING
    return seconds, wants_cpu
