"""Says how a line that is no command should have been written."""

import difflib
from collections.abc import Collection, Iterable

from zappy.game.commands import Command, Verb
from zappy.wire.ai_commands import CommandReader, write_command
from zappy.wire.dialects import DIALECTS, Dialect

_READERS = {dialect: CommandReader(dialect) for dialect in DIALECTS.values()}
_NEED_MORE = {Verb.TAKE: "RESOURCE", Verb.SET: "RESOURCE", Verb.BROADCAST: "TEXT"}


def mend(line: bytes, dialect: Dialect, known: Collection[Verb]) -> str:
    """Return one or two sentences. They quote none of the client's own text.

    `known` has the commands of the rules in play, which may be fewer than the dialect's.
    """
    if b"\0" in line:
        return "It holds a zero byte: send strlen(text) bytes, not the whole buffer."
    if not line.strip():
        return "An empty line gets ko too: end each command with exactly one newline."
    if line.rstrip().endswith((b"\\n", b"/n")):
        return "The line ends in a spelled-out \\n: send the newline character alone."
    word, *rest = line.split()
    if (verb := _verb(word, dialect)) is None:
        if advice := _from_another_dialect(line, dialect):
            return advice
        if _are_commands(line, dialect):
            return "Those are several commands: end each with a newline."
        verb = _likely_verb(word, dialect)
    if verb is None or verb not in known:
        words = (word for each, word in dialect.verbs.items() if each in known)
        return f"The commands are {_listed(words)}."
    right = dialect.verbs[verb].decode()
    if verb is Verb.BROADCAST or (verb in _NEED_MORE and not rest):
        return f"Write '{right} {_NEED_MORE[verb]}'."
    if verb not in _NEED_MORE:
        return f"Write '{right}'{', with nothing after it' if rest else ''}."
    if resource := _resource(rest[0], dialect):
        return f"Write '{right} {resource.decode()}'{', one at a time' if rest[1:] else ''}."
    return f"'{right}' takes one of {_listed(dialect.resources)}."


def is_own_command(line: bytes, dialect: Dialect) -> bool:
    """Return whether it starts with a word like no command's, as one for another server does."""
    word = line.partition(b" ")[0]
    is_word = word.replace(b"_", b"").isalpha() and not word.startswith((*dialect.verbs.values(),))
    return is_word and _likely_verb(word, dialect) is None


def _likely_verb(word: bytes, dialect: Dialect) -> Verb | None:
    verb = next(filter(None, (_verb(word, other) for other in _READERS)), None)
    return verb or _verb(_nearest(word, dialect.verbs.values()), dialect)


def _from_another_dialect(line: bytes, dialect: Dialect) -> str | None:
    for other, reader in _READERS.items():
        command = reader.read(line)
        if command.flaw is None and write_command(other, command) == line:
            ours = write_command(dialect, Command(command.verb, command.resource, b"TEXT"))
            return (
                f"That is the {other.name} dialect, and this server speaks {dialect.name}: "
                f"write '{ours.decode()}', or play with --dialect {other.name}."
            )
    return None


def _verb(word: bytes, dialect: Dialect) -> Verb | None:
    return next((verb for verb, own in dialect.verbs.items() if own.lower() == word.lower()), None)


def _resource(word: bytes, dialect: Dialect) -> bytes:
    for other in (dialect, *_READERS):
        if word.lower() in other.resources:
            return dialect.resources[other.resources.index(word.lower())]
    return _nearest(word, dialect.resources)


def _are_commands(line: bytes, dialect: Dialect) -> bool:
    words = dialect.verbs.values()
    return line.startswith(tuple(words)) and sum(map(line.count, words)) > 1


def _nearest(word: bytes, known: Iterable[bytes]) -> bytes:
    close = difflib.get_close_matches(word.lower(), [each.lower() for each in known], n=1)
    return close[0] if close else b""


def _listed(words: Iterable[bytes]) -> str:
    return b", ".join(words).decode()
