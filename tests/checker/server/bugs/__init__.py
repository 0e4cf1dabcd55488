"""Bugs to plant in our own server. Most are ones that students' servers really have.

Importing a topic's module enters its bugs in `BUGS`.
"""

from tests.checker.server.bugs import (
    always,
    commands,
    gui,
    life,
    long_play,
    pacing,
    rituals,
    robustness,
    sound,
    startup,
)
from tests.checker.server.bugs.planting import BUGS

__all__ = [
    "BUGS",
    "always",
    "commands",
    "gui",
    "life",
    "long_play",
    "pacing",
    "rituals",
    "robustness",
    "sound",
    "startup",
]
