"""Puts a supervisor, and so all that it starts, inside bubblewrap.

The sandbox shows the system's programs, this Python and the bot's own files. Its network has only
a loopback of its own. To let a team reach the game, the supervisor opens the team's port in there
and hands the listening socket out to the game. So no relay stands between bot and server, and the
clock can watch a sandboxed team through /proc like any other.
"""

import os
import site
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec import Struct

import zappy
from zappy.base.errors import UserError
from zappy.programs.supervision import bubblewrap

#: Where a bot finds its files, in its build and in its games alike.
HOME = "/bot"
#: Where the supervisor finds the files of which a game gets a copy.
ORIGINALS = "/handin"
#: A game may write this much in each of its folder, /tmp and /dev/shm.
SCRATCH_BYTES = 256 * 2**20

_BUILD_TMP_BYTES = 2**30
_SYSTEM = ("bin", "sbin", "lib", "lib32", "lib64", "libx32", "usr")
_PROGRAM_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin")
#: Where people keep their own work among the system's folders.
_WORKPLACES = ("/usr/src", "/usr/local/src")
#: What programs need of /etc to start. The rest may hold secrets.
_SETTINGS = (
    *("alternatives", "ld.so.*", "hosts", "nsswitch.conf", "passwd", "group", "localtime"),
    *("os-release", "protocols", "services", "java*", "crypto-policies", "mono"),
)
_PYTHON_PARTS = ("bin", "lib", "lib64", "include", "pyvenv.cfg")
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
_BUNDLED_BOTS = Path(zappy.__file__).parent / "bots/strategies"


class Sandbox(Struct, frozen=True):
    """What a confined program may see, from which the bubblewrap command is made."""

    #: More folders to show, read-only, such as a compiler's.
    shared: tuple[str, ...] = ()
    #: The class's files and folders, which stay out of sight even if they lie in one that is shown.
    private: tuple[str, ...] = ()
    #: Only for a bundled bot. A hand-in could otherwise import one, and play as that.
    shows_bundled_bots: bool = False

    @property
    def search_path(self) -> str:
        own = [f"{folder}/bin" for folder in self.shared]
        python = str(Path(sys.executable).parent)
        return os.pathsep.join([*own, *_PROGRAM_FOLDERS, python])

    def environment(self) -> dict[str, str]:
        """Return all the variables that a sandbox starts with."""
        variables = {"PATH": self.search_path, "HOME": "/tmp", "LANG": "C.UTF-8"}
        if site.getusersitepackages() in sys.path:
            variables["PYTHONUSERBASE"] = site.getuserbase()
        return variables

    def for_build(self, files: str) -> list[str]:
        """Return the words to put before a command that may change `files`."""
        return self._words({"/tmp": _BUILD_TMP_BYTES}, ["--bind", files, HOME])

    def for_game(self, files: str | None) -> list[str]:
        """Return the words to put before a command whose changes are lost when it ends."""
        room = SCRATCH_BYTES + (disk_use(Path(files)) if files else 0)
        originals = ["--ro-bind", files, ORIGINALS] if files else []
        return self._words({"/tmp": SCRATCH_BYTES, HOME: room}, originals)

    def _words(self, scratch_bytes: dict[str, int], own_files: Sequence[str]) -> list[str]:
        wanted, private = [*_python(), *map(Path, self.shared)], [*_WORKPLACES, *self.private]
        if not self.shows_bundled_bots:
            private.append(str(_BUNDLED_BOTS))
            wanted += [_BUNDLED_BOTS / "__init__.py", _BUNDLED_BOTS / "idle.py"]
        return [
            *bubblewrap.command({"/dev/shm": SCRATCH_BYTES, **scratch_bytes}),
            *_view(wanted, private),
            *own_files,
            *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"),
        ]


@cache
def check_sandbox() -> None:
    """Raise `UserError` unless a supervisor can run in a sandbox on this computer."""
    sandbox = Sandbox()
    words = sandbox.for_game(None)

    def failure_of(*program: str) -> str | None:
        tried = subprocess.run(
            [*words, *program],
            env=sandbox.environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        last_line = tried.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return last_line if tried.returncode else None

    why = failure_of(
        sys.executable, "-P", "-c", "import psutil, zappy.programs.supervision.supervisor"
    )
    if why is None:
        return
    if failure_of("/bin/sh", "-c", ":") is None:
        raise UserError(
            f"this Python does not work in a sandbox ({why}). Install Zappy in a virtual "
            f"environment, and not through PYTHONPATH. {bubblewrap.WAY_WITHOUT}"
        )
    raise UserError(
        f"bubblewrap cannot make a sandbox here ({why}). "
        f"{bubblewrap.HOW_TO_ALLOW}. {bubblewrap.WAY_WITHOUT}"
    )


def disk_use(folder: Path) -> int:
    """Return about how many bytes a copy of the folder takes. Links are not followed."""
    total = 0
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            with suppress(OSError):
                total += Path(parent, name).lstat().st_size + 4096
    return total


def _view(wanted: Sequence[Path], private: Sequence[str]) -> Iterator[str]:
    """Yield the words that show the system and `wanted`, read-only, without what is private.

    Where one path lies in another, the inner one decides. So a Python environment in the class's
    folder is shown, and a hand-in in a shared folder is not.
    """
    system = [Path("/", name) for name in _SYSTEM]
    links = list(filter(Path.is_symlink, system))
    for link in links:
        yield from ("--symlink", str(link.readlink()), str(link))
    settings = [path for name in _SETTINGS for path in Path("/etc").glob(name)]
    shown = [
        path for path in (*system, *settings, *wanted) if not any(map(path.is_relative_to, links))
    ]
    is_shown = dict.fromkeys(_places_of(private, shown), False) | dict.fromkeys(shown, True)
    covered = []
    for path in sorted(is_shown):
        outer = next((each for each in path.parents if each in is_shown), None)
        was_shown = outer is not None and is_shown[outer]
        if is_shown[path] and not was_shown:
            yield from ("--ro-bind-try", str(path), str(path))
        elif was_shown and not is_shown[path] and path.is_dir():
            covered.append(path)
            yield from ("--tmpfs", str(path))
        elif was_shown and not is_shown[path]:
            yield from ("--ro-bind", os.devnull, str(path))
    for path in covered:
        yield from ("--remount-ro", str(path))


def _places_of(private: Sequence[str], shown: Sequence[Path]) -> Iterator[Path]:
    """Yield where each private path would appear in the sandbox, whatever links lead to it."""
    needed = {parent for folder in _PROGRAM_FOLDERS for parent in Path(folder).parents}
    real_folders = [(folder.resolve(), folder) for folder in shown]
    for path in {Path(os.path.realpath(each)) for each in private} - needed:
        parents = set(path.parents)
        for real_folder, folder in real_folders:
            if real_folder in parents and os.path.exists(path):
                yield folder / path.relative_to(real_folder)


def _python() -> list[Path]:
    """Return what this Python needs: never a whole prefix, which may hold the user's files too."""
    prefixes = (Path(sys.prefix), Path(sys.base_prefix), Path(sys.executable).resolve().parents[1])
    parts = [prefix / part for prefix in prefixes for part in _PYTHON_PARTS]
    # The user's own, and those that a .pth file adds, lie outside the prefixes.
    packages = [path for path in map(Path, sys.path) if path.name in _PACKAGE_FOLDERS]
    return [*parts, *packages, Path(zappy.__file__).parent]
