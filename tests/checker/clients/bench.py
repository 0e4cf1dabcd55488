"""Runs the checks of an AI or of a GUI against a program in memory, and tests planted bugs."""

import zlib
from functools import partial
from typing import NamedTuple
from unittest import mock

from PIL import Image

from tests.checker.clients.computer import Computer, Family
from zappy.arena.match.entrant import Bundled, Entrant
from zappy.checker.ai.program import TEAM
from zappy.checker.ai.scene import AIRun, AIScene
from zappy.checker.clients.scene import ClientRunner
from zappy.checker.gui import connection
from zappy.checker.gui.scene import GUIRun, GUIScene
from zappy.checker.roles import checks_of, implied_checks_of
from zappy.checker.variant import Choice
from zappy.programs.roles import Role
from zappy.server.mistakes import finder


class Canvas:
    """Implements `Screen`. A GUI draws by setting `shown` to any value."""

    def __init__(self):
        self.env, self.shown = {"canvas": self}, None

    def fingerprint(self):
        return None if self.shown is None else zlib.crc32(repr(self.shown).encode())

    def picture(self):
        number = self.fingerprint()
        return number and Image.new("RGB", (32, 32), tuple(number.to_bytes(4)[:3]))

    def tidy_windows(self):
        pass


class ClientBench:
    """Implements `AIProgram` and `Screens`, for a subclass of `Process`."""

    has_school_flags = True
    needs_real_time_because = "it lives on the test's own clock"
    blind_because = None

    def __init__(self, role, program, **choice):
        self.role, self.program, self.choice = role, program, Choice(**choice)
        self.computer = Computer()
        #: For a bug that has to remember something from one start to the next.
        self.memory = set()

    def launch(self, flags, env):
        family = Family(self, flags, self.computer.seconds)
        family.canvas = env.get("canvas")
        family.start()
        return family

    def try_next_folder(self):
        return False

    def as_entrant(self):
        return Entrant(name=TEAM, launch=Bundled("idle"))

    def field(self, job, service):
        flags = ["-p", str(service.team_listeners[TEAM].number), "-n", TEAM, "-h", "127.0.0.1"]
        return Family(self, flags, service.server.clock.timers.seconds)

    async def take(self):
        return Canvas()

    def give_back(self, screen):
        pass

    def check(self, *names, **fields):
        """Return the results by id. The keywords are fields of the run."""
        computer, game = self.computer, self.choice.assumed
        if self.role is Role.AI:
            self.run = AIRun(computer, game, self, self.choice, **fields)
        else:
            self.run = GUIRun(computer, game, self, self, **fields)
        scenes = partial(AIScene if self.role is Role.AI else GUIScene, self.run)
        checks, implied = checks_of(self.role, names), implied_checks_of(self.role)
        runner = ClientRunner(self.run, scenes, 4, checks, implied)
        with (
            mock.patch.object(connection, "unread_bytes", computer.unread_bytes),
            mock.patch.object(finder, "unread_bytes", computer.unread_bytes),
        ):
            return {each.id: each for each in computer.run(runner.run())}


def not_passed(results):
    return {name: each for name, each in results.items() if each.verdict != "pass"}


class ClientBug(NamedTuple):
    program: type
    check: str
    #: Words that a failure must have in what it expected or got, or a note in its message.
    says: str
    verdict: str = "fail"
    #: Checks that have to run too.
    alongside: tuple[str, ...] = ()


class BugTable(dict):
    def declare(self, check, says, **options):
        """Enter the decorated subclass of a sound program as a bug."""

        def decorate(program):
            assert program.__name__ not in self
            self[program.__name__] = ClientBug(program, check, says, **options)
            return program

        return decorate

    def add_tests(self, case, role):
        for name, bug in self.items():
            setattr(case, f"test_{name}", _catches(role, bug))


def _catches(role, bug):
    def test(self):
        result = ClientBench(role, bug.program).check(bug.check, *bug.alongside)[bug.check]
        self.assertEqual(result.verdict, bug.verdict, result)
        said = result.message if bug.verdict == "note" else f"{result.expected} / {result.got}"
        self.assertIn(bug.says, said)

    return test
