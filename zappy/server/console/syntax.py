"""The words of an operator's command."""

import re
from collections.abc import Callable
from typing import NamedTuple

from zappy.base.flags import SWITCH_WORDS
from zappy.game.resources import Resource
from zappy.game.rules.geometry import COMPASS

_WORD = re.compile(r'(?:"[^"]*"|[^ \t"])+')
_NUMBER = re.compile(r"-?[0-9]{1,18}")
_RESOURCES = {resource.label: resource for resource in Resource}


class CommandError(Exception):
    """The command was not carried out. The message says why, in one line."""


def split_words(line: str) -> list[str]:
    """Return a line's words. A phrase in double quotes is one word, and keeps its quotes."""
    if line.count('"') % 2:
        raise CommandError("a quote is not closed")
    return _WORD.findall(line)


def _number(word: str) -> int:
    if not _NUMBER.fullmatch(word):
        raise ValueError("a whole number")
    return int(word)


def _resource(word: str) -> Resource:
    if word not in _RESOURCES:
        raise ValueError("one of " + ", ".join(_RESOURCES))
    return _RESOURCES[word]


def _heading(word: str) -> int:
    for heading, name in COMPASS.items():
        if name == word.lower():
            return heading
    raise ValueError("one of " + ", ".join(COMPASS.values()))


def _switch(word: str) -> bool:
    if word.lower() not in SWITCH_WORDS:
        raise ValueError("true or false")
    return SWITCH_WORDS[word.lower()]


def _text(word: str) -> bytes:
    if "\n" in word or "\0" in word:
        raise ValueError("one line of text")
    return word.encode(errors="surrogateescape")


class Parameter(NamedTuple):
    """One parameter of a command. As a string, it is its part of the command's usage."""

    name: str
    #: Raises a `ValueError` that says what the word must be.
    convert: Callable[[str], object] = _number
    is_optional: bool = False
    is_repeated: bool = False

    def read(self, word: str) -> object:
        try:
            return self.convert(word)
        except ValueError as expected:
            raise CommandError(f"{self.name} must be {expected}, not {word[:40]!r}") from None

    def __str__(self) -> str:
        text = f"{self.name}..." if self.is_repeated else self.name
        return f"[{text}]" if self.is_optional else text


ID = Parameter("id", lambda word: _number(word.removeprefix("#")))
RESOURCE = Parameter("resource", _resource)
HEADING = Parameter("heading", _heading, is_optional=True)
SWITCH = Parameter("true|false", _switch)
WORD = Parameter("word", _text)
TEAM = Parameter("team", lambda word: word.removeprefix('"').removesuffix('"'))
