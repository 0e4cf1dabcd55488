"""The table of bugs, and the ways to declare one.

A bug is a function that changes a `Bench`, and is declared with the check that must catch it.
"""

import re
from dataclasses import replace
from typing import NamedTuple
from unittest import mock

from tests.checker.bench import Host, Wire
from zappy.game.rules.sets import REFERENCE, RULES


class Bug(NamedTuple):
    check: str
    #: Words that the failure must have in what it expected, what it got or its likely cause.
    says: str
    plant: object


BUGS = {}


def bug(check, says=""):
    def declare(plant):
        BUGS[plant.__name__] = Bug(check, says, plant)
        return plant

    return declare


def rewriting(name, check, says, direction, pattern, replacement):
    """Declare a bug that changes the lines going one way."""

    def rewrite(wire, data):
        getattr(Wire, direction)(wire, re.sub(pattern, replacement, data, flags=re.MULTILINE))

    def plant(bench):
        bench.wire = type("Rewriting", (Wire,), {direction: rewrite})

    BUGS[name] = Bug(check, says, plant)


def writing(name, check, says, pattern, replacement):
    rewriting(name, check, says, "from_server", pattern, replacement)


def reading(name, check, says, pattern, replacement):
    rewriting(name, check, says, "from_client", pattern, replacement)


def playing(name, check, says, **changes):
    """Declare a bug in the rules that the server plays by."""

    def plant(bench):
        bench.patch(mock.patch.dict(RULES, reference=replace(REFERENCE, **changes)))

    BUGS[name] = Bug(check, says, plant)


def lasting(verb, units):
    return {**REFERENCE.durations, verb: units}


def taking_flags(name, check, says, change):
    class Careless(Host):
        def read_flags(self, flags):
            return super().read_flags({**flags, **change(flags)})

    BUGS[name] = Bug(check, says, lambda bench: setattr(bench, "host", Careless))


def crashing(name, check, says, pattern):
    class Crashing(Wire):
        def from_client(self, data):
            self.host.crash() if re.search(pattern, data) else self.to_server(data)

    BUGS[name] = Bug(check, says, lambda bench: setattr(bench, "wire", Crashing))
