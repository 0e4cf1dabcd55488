"""Tells a library that this computer lacks from a mistyped name in a build."""

import re
from collections.abc import Iterable
from pathlib import Path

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
