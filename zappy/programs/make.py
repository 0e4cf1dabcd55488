"""Has make build a hand-in from its sources, whatever old products were handed in with them."""

import os
import shutil
from pathlib import Path

from zappy.base.errors import UserError
from zappy.programs.sources import PROGRAM

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
#: How ELF, ar, Mach-O and Java's class files begin.
_COMPILED = (b"\x7fELF", b"!<ar", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
#: 1981, since a build may put the file in a zip archive, which knows no date before 1980.
_LONG_AGO = 347_155_200


def make_command(folder: Path, search_path: str | None) -> str | None:
    """Return the shell command that builds the AI in the folder, or None if it has no Makefile.

    Raises `UserError` if this computer has no make.
    """
    if not any((folder / name).exists() for name in _MAKEFILES):
        return None
    if shutil.which("make", path=search_path) is None:
        raise UserError("it has a Makefile, and make is not installed")
    # Make takes a file for current if its rule names no sources. A link is never out of date.
    is_handed_in = (folder / PROGRAM).is_file() and not (folder / PROGRAM).is_symlink()
    always = "-B " if is_handed_in else ""
    # A hand-in is often the whole project, whose server and GUI may need missing libraries.
    return (
        f"if make -pq /dev/null 2>/dev/null | grep -q '^{PROGRAM}:'; "
        f"then exec make {always}{PROGRAM}; else exec make; fi"
    )


def age_build_products(folder: Path) -> None:
    """Date the compiled files before all others, so that any build tool makes them again.

    Their own dates say nothing: git gives all files of a commit the same one.
    """
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    for path in (each for each in paths if not each.is_symlink()):
        with path.open("rb") as file:
            is_product = path.name == PROGRAM or path.suffix == ".jar" or file.read(4) in _COMPILED
        date = _LONG_AGO if is_product else max(path.stat().st_mtime, _LONG_AGO + 60)
        os.utime(path, (date, date))
