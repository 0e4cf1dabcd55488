"""Every check of a GUI, by group, in the order of the report."""

from zappy.checker.clients.checks import ALWAYS, flags_group
from zappy.checker.gui.checks import ending, requests, start, stream, tour

GROUPS = (
    start.START,
    flags_group(is_for_ai=False),
    tour.TOUR,
    tour.MAPS,
    stream.STREAM,
    ending.END,
    requests.REQUESTS,
    ALWAYS,
)
GUI_CHECKS = [check for group in GROUPS for check in group.checks]
