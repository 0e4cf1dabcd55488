"""The three kinds of program in a Zappy project, and the words by which people name each."""

import re
from enum import StrEnum, auto


class Role(StrEnum):
    SERVER = auto()
    AI = auto()
    GUI = auto()

    @property
    def program(self) -> str:
        """The school's name for it."""
        return f"zappy_{self}"

    @property
    def label(self) -> str:
        return self.value if self is Role.SERVER else self.upper()


_WORDS = {
    Role.SERVER: {"server", "serve", "serveur", "zappyserver"},
    Role.GUI: {"gui", "gfx", "graphic", "graphics", "graphical", "viewer", "view", "zappygui"},
    Role.AI: {"ai", "ia", "bot", "zappyai", "zappyia"},
}


def words_of(text: str) -> set[str]:
    """Return the words of a name such as `zappy_ai` or `AIClient`, in lower case."""
    in_camel_case = re.findall("[A-Z]+(?![a-z])|[A-Z][a-z]+", text)
    return {*re.findall("[a-z]+", text.lower()), *map(str.lower, in_camel_case)}


def roles_named_in(text: str) -> list[Role]:
    words = words_of(text)
    return [role for role, own in _WORDS.items() if words & own]
