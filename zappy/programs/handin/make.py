"""Has make build a hand-in from its sources, whatever old products were handed in with them."""

import os
import shutil
from pathlib import Path

from zappy.base.errors import UserError
from zappy.programs.handin.sources import PROGRAM

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
#: How ELF, ar, Mach-O and Java's class files begin.
_COMPILED = (b"\x7fELF", b"!<ar", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
#: 1981, since a build may put the file in a zip archive, which knows no date before 1980.
_LONG_AGO = 347_155_200
#: A hand-in is often the whole project, whose server and GUI may need missing libraries. So only
#: the AI is made, if it has a rule. One that was handed in is put aside first, since make takes it
#: for current if the rule names no sources. It comes back if the rule makes no other, unless it is
#: compiled and the rule fails: a script may itself be the source, which the rule only finishes.
_MAKE = f"""
make -pq /dev/null 2>/dev/null | grep -q '^{PROGRAM}:' || exec make
[ -f {PROGRAM} ] && [ ! -L {PROGRAM} ] || exec make {PROGRAM}
mv {PROGRAM} .handed-in
if make {PROGRAM}; then
    [ -s {PROGRAM} ] && rm .handed-in || mv .handed-in {PROGRAM}
else
    status=$?
    [ "$(head -c 2 .handed-in)" = '#!' ] || exit $status
    mv .handed-in {PROGRAM} && exec make {PROGRAM}
fi
"""


def make_command(folder: Path, search_path: str | None) -> str | None:
    """Return the shell command that builds the AI in the folder, or None if it has no Makefile.

    Raises `UserError` if this computer has no make.
    """
    if not any((folder / name).exists() for name in _MAKEFILES):
        return None
    if shutil.which("make", path=search_path) is None:
        raise UserError("it has a Makefile, and make is not installed")
    return _MAKE


def age_build_products(folder: Path) -> None:
    """Date the compiled files before all others, so that any build tool makes them again.

    Their own dates say nothing: git gives all files of a commit the same one.
    """
    for path in (each for each in folder.rglob("*") if not each.is_symlink() and each.is_file()):
        with path.open("rb") as file:
            is_product = path.name == PROGRAM or path.suffix == ".jar" or file.read(4) in _COMPILED
        date = _LONG_AGO if is_product else max(path.stat().st_mtime, _LONG_AGO + 60)
        os.utime(path, (date, date))
