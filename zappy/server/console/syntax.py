"""The words of an operator's command."""

import re
from collections.abc import Callable

from zappy.base.flags import SWITCH_WORDS
from zappy.game.resources import Resource

_WORD = re.compile(r'(?:"[^"]*"|[^ \t"])+')
_NUMBER = re.compile(r"-?[0-9]{1,18}")
_RESOURCES = {resource.label: resource for resource in Resource}


class CommandError(Exception):
    """The command was not carried out. The message says why, in one line."""


def split_words(line: str) -> list[str]:
    """A phrase in double quotes is one word, and keeps its quotes."""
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


def _switch(word: str) -> bool:
    if word.lower() not in SWITCH_WORDS:
        raise ValueError("true or false")
    return SWITCH_WORDS[word.lower()]


def _text(word: str) -> bytes:
    if "\n" in word or "\0" in word:
        raise ValueError("one line of text")
    return word.encode(errors="surrogateescape")


#: What reads each parameter, by its name in a command's usage. Any other is a number.
_READERS: dict[str, Callable[[str], object]] = {
    "id": lambda word: _number(word.removeprefix("#")),
    "id|address": str,
    "resource": _resource,
    "true|false": _switch,
    "word": _text,
    "team": lambda word: word.removeprefix('"').removesuffix('"'),
}


def read_argument(parameter: str, word: str) -> object:
    try:
        return _READERS.get(parameter, _number)(word)
    except ValueError as expected:
        raise CommandError(f"{parameter} must be {expected}, not {word[:40]!r}") from None
