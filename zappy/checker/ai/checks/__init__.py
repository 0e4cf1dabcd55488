"""Every check of an AI, by group, in the order of the report."""

from zappy.checker.ai.checks import company, ending, lines, play, start, tcp
from zappy.checker.clients.checks import ALWAYS, flags_group

GROUPS = (
    start.START,
    flags_group(is_for_ai=True),
    tcp.TCP,
    company.COMPANY,
    play.PLAY,
    lines.LINES,
    ending.END,
    ALWAYS,
)
AI_CHECKS = [check for group in GROUPS for check in group.checks]
