"""Reads a failed build's output: where its errors are, and what this computer lacks."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from zappy.programs.roles import Role, roles_named_in
from zappy.programs.supervision.last_words import Lack, LackKind, what_is_lacking

_ERROR = re.compile(
    r"\berror\b(?:\[\w+\])?:|CMake Error|\*\*\*|not found$|No such file|cannot find|undefined ref"
    r"|No module named|Could NOT find",
    re.IGNORECASE,
)
_SURE_ERROR = re.compile(r"\berror\b(?:\[\w+\])?:|CMake Error")
_RECIPE_FAILED = re.compile(r"g?make(\[\d+\])?: (\*\*\* )?\[.*\] Error")
_SHOWN_LINES, _CONTEXT_LINES = 10, 30

#: How GCC, Clang and the linker name a header or a library that they do not find.
_ABSENT = re.compile(
    r"fatal error: (\S+): No such file|fatal error: '(\S+)' file not found"
    r"|cannot find (-l\S+?):?(?:\s|$)"
)
#: The libraries that students' programs usually expect the system to have.
_USUAL = re.compile(
    r"(?P<folder>SFML|SDL[23]|GLFW|GL|glm|X11|vulkan|AL|irrlicht|assimp|boost|criterion)/.+"
    r"|(raylib|raymath|rlgl|SDL|irrlicht|n?curses|ft2build|libconfig)\.h(\+\+)?"
    r"|-l(c?sfml-\w+|raylib|SDL[23]\w*|glfw3?|GL\w*|X[1a-z]+|vulkan|openal|Irrlicht|assimp"
    r"|n?cursesw?|freetype|criterion|config(\+\+)?)"
)
_HEADER_FOLDERS = ("/usr/include", "/usr/local/include")


class FailedBuild(NamedTuple):
    """A command of a build that did not succeed."""

    #: Such as `make`, and "exited with status 2".
    command: str
    why: str
    output: list[str]
    #: Its exit status; None if it was stopped for passing a limit.
    status: int | None = 1

    @property
    def what(self) -> str:
        return f"`{self.command}` {self.why}"

    @property
    def first_error(self) -> str | None:
        """The first line that tells of an error, but for make's own word that a recipe failed."""
        errors = (line for line in self.output if _ERROR.search(line))
        return next((line.strip() for line in errors if not _RECIPE_FAILED.match(line)), None)

    @property
    def has_a_failed_recipe(self) -> bool:
        return any(_RECIPE_FAILED.match(line) and "***" in line for line in self.output)

    @property
    def is_past_a_limit(self) -> bool:
        return self.status is None

    def part_of(self, role: Role | None) -> "FailedBuild | None":
        """Return it with only the errors that may be that program's, or None if it has none."""
        errors = self.errors(role)
        is_others = bool(self.output) and not errors and not self.is_past_a_limit
        return None if is_others else self._replace(output=errors)

    def errors(self, role: Role | None = None) -> list[str]:
        """Return the lines from its first error on.

        With a role, errors that name only other programs, or their folders, are passed over.
        """
        output = self.output
        starts = [index for index, line in enumerate(output) if _ERROR.search(line)]
        if not starts:
            return output[-_SHOWN_LINES // 2 :]
        owners = {index: self._owners(index) for index in starts}
        own = [index for index in starts if role is None or role in owners[index]]
        # Make's closing words come after every error, and belong to none.
        own += [i for i in starts if not owners[i] and (i == starts[0] or "***" not in output[i])]
        if not own:
            return []
        # A complaint after which the recipe went on for long is not what stopped it.
        stops = next((i for i in range(own[0], len(output)) if _RECIPE_FAILED.match(output[i])), 0)
        sure = next((i for i in own if own[0] <= i < stops and _SURE_ERROR.search(output[i])), 0)
        own = [index for index in own if index > sure - _SHOWN_LINES // 2]
        start = max(0, min(own[0] - 1, len(output) - _SHOWN_LINES // 2))
        # What follows make's word on the failed recipe is another recipe's.
        ends = (i + 1 for i in range(own[0], len(output)) if _RECIPE_FAILED.match(output[i]))
        lines = output[start : min(next(ends, len(output)), start + _SHOWN_LINES)]
        return [line.removesuffix(" (ignored)") for line in lines]

    def names(self, role: Role) -> bool:
        """Return whether one of its errors is surely that program's."""
        lines = enumerate(self.output)
        return any(role in self._owners(i) for i, line in lines if _SURE_ERROR.search(line))

    def _owners(self, index: int) -> list[Role]:
        """Return the roles that this line names, or else the nearest one before it."""
        lines = reversed(self.output[max(0, index - _CONTEXT_LINES) : index + 1])
        return next(filter(None, map(roles_named_in, lines)), [])


def lacking_here(errors: list[str]) -> Lack | None:
    """Return a tool, a well-known library or the network, if the errors come of its absence."""
    names = filter(is_usual_and_absent, absent_libraries(errors))
    usual = (Lack(LackKind.LIBRARY_TO_BUILD_WITH, name) for name in names)
    return what_is_lacking(errors) or next(usual, None)


def absent_libraries(lines: Iterable[str]) -> list[str]:
    """Return such as `SFML/Graphics.hpp` and `-lraylib`."""
    return [found[found.lastindex or 0] for found in filter(None, map(_ABSENT.search, lines))]


def is_usual_and_absent(name: str) -> bool:
    """Return whether the name is a well-known library's, of which nothing is installed here."""
    if (usual := _USUAL.fullmatch(name)) is None:
        return False
    # GL and X11 are folders that many packages add their headers to.
    if (folder := usual["folder"]) in (None, "GL", "X11"):
        return True
    return not any(Path(each, folder).is_dir() for each in _HEADER_FOLDERS)
