"""The table of bugs, and the ways to declare one.

A bug is a function that changes a `Bench`. Each declaration gives its name, the check that must
catch it and what that check must say. The other fields of `Bug` may follow as keywords.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from unittest import mock

from tests.checker.server.bench import Host, Wire
from zappy.game.rules.sets import REFERENCE, RULES
from zappy.wire.gui_lines import GUILines


class Bug(NamedTuple):
    check: str
    #: Words that a failure must have in what it expected or got, or a note in its message.
    says: str
    plant: Callable
    verdict: str = "fail"
    #: Checks that have to run too.
    alongside: tuple[str, ...] = ()
    rules: str = "reference"


BUGS = {}


def declare(name, check, says, plant, **options):
    assert name not in BUGS, f"two bugs are named {name}"
    BUGS[name] = Bug(check, says, plant, **options)


def bug(check, says="", **options):
    """Declare the decorated function, which is handed the bench, as a bug."""

    def decorate(plant):
        declare(plant.__name__, check, says, plant, **options)
        return plant

    return decorate


# Bugs on a connection


def wiring(name, check, says, wire, **options):
    """Declare a bug that is a subclass of `Wire`."""
    declare(name, check, says, lambda bench: setattr(bench, "wire", wire), **options)


class RememberingWire(Wire):
    """Keeps the last write of its client."""

    last_sent = b""

    def from_client(self, data):
        self.last_sent = data
        self.to_server(data)


def answering(name, check, says, request, pattern, replacement, **options):
    """Declare a bug that changes what a client is sent, if its last write starts with `request`."""

    class Rewriting(RememberingWire):
        def from_server(self, data):
            if re.match(request, self.last_sent):
                data = re.sub(pattern, replacement, data, flags=re.MULTILINE)
            self.to_client(data)

    wiring(name, check, says, Rewriting, **options)


def writing(name, check, says, pattern, replacement, **options):
    """Declare a bug that changes what any client is sent."""
    answering(name, check, says, b"", pattern, replacement, **options)


def reading(name, check, says, pattern, replacement, **options):
    """Declare a bug that changes what the server reads."""

    class Rewriting(Wire):
        def from_client(self, data):
            self.to_server(re.sub(pattern, replacement, data, flags=re.MULTILINE))

    wiring(name, check, says, Rewriting, **options)


def intercepting(name, check, says, pattern, react, **options):
    """Declare a bug that calls `react(wire)` in place of serving a write that has the pattern."""

    class Intercepting(Wire):
        def from_client(self, data):
            react(self) if re.search(pattern, data) else self.to_server(data)

    wiring(name, check, says, Intercepting, **options)


def replying_at_once(name, check, says, pattern, reply, **options):
    """Declare a bug that answers a line as it is read, and does no more about it."""
    intercepting(name, check, says, pattern, lambda wire: wire.to_client(reply), **options)


def crashing(name, check, says, pattern):
    """Declare a bug that kills the server when it reads the pattern."""
    intercepting(name, check, says, pattern, lambda wire: wire.host.crash())


def crashing_on_leaving(name, check, says, is_fatal, **options):
    """Declare a bug that kills the server when a client leaves, if `is_fatal(wire)`."""

    class Fragile(RememberingWire):
        def client_left(self):
            self.host.crash() if self.is_open and is_fatal(self) else self.close()

    wiring(name, check, says, Fragile, **options)


# Bugs in the server's start


def taking_flags(name, check, says, change, **options):
    """Declare a bug that overrides the server's flags with `change(flags)`."""

    class Careless(Host):
        def read_flags(self, flags):
            return super().read_flags({**flags, **change(flags)})

    declare(name, check, says, lambda bench: setattr(bench, "host", Careless), **options)


def mistaking_flag(name, check, says, flag, given, taken):
    """Declare a bug that takes one value of a flag for another."""
    taking_flags(
        name, check, says, lambda flags: {flag: [taken]} if flags.get(flag) == [given] else {}
    )


# Bugs in the game


def playing(name, check, says, **changes):
    """Declare a bug in the rules that the server plays by."""

    def plant(bench):
        bench.patch(mock.patch.dict(RULES, reference=replace(REFERENCE, **changes)))

    declare(name, check, says, plant)


def lasting(verb, units):
    return {**REFERENCE.durations, verb: units}


def replacing(name, check, says, owner, key, wrong, **options):
    """Declare a bug that replaces a function of a class, a module or a dict.

    `wrong` is handed the function that it replaces, and then that function's arguments.
    """

    def plant(bench):
        is_table = isinstance(owner, dict)
        usual = owner[key] if is_table else getattr(owner, key)

        def function(*arguments):
            return wrong(usual, *arguments)

        if is_table:
            bench.patch(mock.patch.dict(owner, {key: function}))
        else:
            bench.patch(mock.patch.object(owner, key, function))

    declare(name, check, says, plant, **options)


def instead_of(owner, key, check, says, **options):
    """`replacing`, as a decorator."""
    return lambda wrong: replacing(wrong.__name__, check, says, owner, key, wrong, **options)


def omitting(name, check, says, owner, key, **options):
    """Declare a bug that makes a function do nothing."""
    replacing(name, check, says, owner, key, lambda *_: None, **options)


def not_reporting(name, check, says, kind, **fields):
    """Declare a bug that tells no GUI of the events of a kind which have these fields."""

    def is_lost(event):
        return isinstance(event, kind) and all(getattr(event, k) == v for k, v in fields.items())

    def notifications(usual, lines, events):
        return usual(lines, [each for each in events if not is_lost(each)])

    replacing(name, check, says, GUILines, "notifications", notifications)
