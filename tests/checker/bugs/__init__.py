"""Bugs to plant in our own server. Most are ones that students' servers really have.

Importing a topic's module enters its bugs in `BUGS`.
"""

from tests.checker.bugs import actions, deep, gui, life, pacing, rituals, robustness, startup  # noqa: F401
from tests.checker.bugs.planting import BUGS as BUGS
