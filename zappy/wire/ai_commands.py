"""The lines that an AI sends. Lines here have no line ending."""

import re
from collections.abc import Callable

from zappy.game.commands import Command, Reason, Verb
from zappy.game.resources import Resource
from zappy.wire.dialects import Dialect

BLANKS = b" \t"

_WORD_AND_REST = re.compile(rb"[ \t]*([^ \t]*)[ \t]?(.*)", re.DOTALL)
# As measured on Epitech's server: a double quote begins a word, and nothing escapes one.
_ONE_WORD = re.compile(rb'[ \t]*(?:[^ \t"]+|"[^"]*")[ \t]*')
_TAKES_RESOURCE = (Verb.TAKE, Verb.SET)
# Enough of a bad line to recognise it, without storing a flood.
_QUOTED_BYTES = 100


def write_command(dialect: Dialect, command: Command) -> bytes:
    return dialect.spell(command.verb, command.resource, command.text)


def school_refuses_text(dialect: Dialect, text: bytes) -> bool:
    """Return whether the school's server would answer ko to a broadcast of this text."""
    return dialect.strict_at_school and not _ONE_WORD.fullmatch(text)


class _Commands(dict[bytes, Command]):
    read_unusual: Callable[[bytes], Command]

    def __missing__(self, line: bytes) -> Command:
        return self.read_unusual(line)


class CommandReader:
    """Reads any line as a command; a bad line gives one with a flaw."""

    def __init__(self, dialect: Dialect) -> None:
        self._verbs = {word: verb for verb, word in dialect.verbs.items()}
        self._resources = dict(zip(dialect.resources, Resource, strict=True))
        usual = [Command(verb, resource) for verb in _TAKES_RESOURCE for resource in Resource]
        usual += [Command(v) for v in dialect.verbs if v not in (*_TAKES_RESOURCE, Verb.BROADCAST)]
        known = _Commands({write_command(dialect, command): command for command in usual})
        known.read_unusual = self._parse_old if dialect.old_grammar else self._parse
        #: A dictionary's own method, so that the usual lines cost no Python call.
        self.read: Callable[[bytes], Command] = known.__getitem__

    def _parse_old(self, line: bytes) -> Command:
        word, _, rest = line.partition(b" ")
        verb = self._verbs.get(word.lower())
        if verb is None or b"\0" in line:
            return _flawed(Verb.UNKNOWN, line, Reason.UNKNOWN_COMMAND)
        if verb is not Verb.BROADCAST and verb not in _TAKES_RESOURCE:
            return Command(verb)
        if not rest:
            return _flawed(Verb.UNKNOWN, line, Reason.BAD_ARGUMENTS)
        if verb is Verb.BROADCAST:
            return Command(verb, text=rest)
        if rest.lower() in self._resources:
            return Command(verb, self._resources[rest.lower()])
        return _flawed(verb, line, Reason.UNKNOWN_RESOURCE)

    def _parse(self, line: bytes) -> Command:
        match = _WORD_AND_REST.fullmatch(line)
        assert match is not None
        word, rest = match.groups()
        verb = self._verbs.get(word)
        if verb is None or b"\0" in line:
            return _flawed(Verb.UNKNOWN, line, Reason.UNKNOWN_COMMAND)
        argument = rest.strip(BLANKS)
        if bool(argument) != (verb is Verb.BROADCAST or verb in _TAKES_RESOURCE):
            return _flawed(verb, line, Reason.BAD_ARGUMENTS)
        if verb is Verb.BROADCAST:
            return Command(verb, text=rest)
        if verb not in _TAKES_RESOURCE:
            return Command(verb)
        if argument in self._resources:
            return Command(verb, self._resources[argument])
        several = any(blank in argument for blank in BLANKS)
        return _flawed(verb, line, Reason.BAD_ARGUMENTS if several else Reason.UNKNOWN_RESOURCE)


def _flawed(verb: Verb, line: bytes, flaw: Reason) -> Command:
    return Command(verb, text=line[:_QUOTED_BYTES], flaw=flaw)
