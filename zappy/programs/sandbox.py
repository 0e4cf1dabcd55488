"""Puts a supervisor, and so all that it starts, inside bubblewrap.

The sandbox shows the system's programs, this Python and the bot's own files. Its network has only
a loopback of its own. To let a team reach the game, the supervisor opens the team's port in there
and hands the listening socket out to the game. So no relay stands between bot and server, and the
clock can watch a sandboxed team through /proc like any other.
"""

import os
import shutil
import site
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from msgspec import Struct

import zappy
from zappy.base.errors import UserError

#: Where a bot finds its files, in its build and in its games alike.
HOME = "/bot"
#: Where the supervisor finds the files of which a game gets a copy.
ORIGINALS = "/handin"
#: A game may write this much in each of its folder, /tmp and /dev/shm.
SCRATCH_BYTES = 256 * 2**20

_BUILD_TMP_BYTES = 2**30
_WAY_WITHOUT = "To run the bots unprotected, as yourself, set sandbox = false for each of them"
_SYSTEM = ("bin", "sbin", "lib", "lib32", "lib64", "libx32", "usr")
#: What programs need of /etc to start. The rest may hold secrets.
_SETTINGS = (
    *("alternatives", "ld.so.*", "hosts", "nsswitch.conf", "passwd", "group", "localtime"),
    *("os-release", "protocols", "services", "java*", "crypto-policies", "mono"),
)
_PYTHON_PARTS = ("bin", "lib", "lib64", "include", "pyvenv.cfg")
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")


class Sandbox(Struct, frozen=True):
    #: More folders to show, read-only, such as a compiler's.
    shared: tuple[str, ...] = ()

    @property
    def search_path(self) -> str:
        own = [f"{folder}/bin" for folder in self.shared]
        python = str(Path(sys.executable).parent)
        return os.pathsep.join([*own, "/usr/local/bin", "/usr/bin", "/bin", python])

    def environment(self) -> dict[str, str]:
        """Return all the variables that a sandbox starts with."""
        variables = {"PATH": self.search_path, "HOME": "/tmp", "LANG": "C.UTF-8"}
        if site.getusersitepackages() in sys.path:
            variables["PYTHONUSERBASE"] = site.getuserbase()
        return variables

    def for_build(self, files: str) -> list[str]:
        """Return the words to put before a command that may change `files`."""
        return self._words(["--bind", files, HOME], _BUILD_TMP_BYTES)

    def for_game(self, files: str | None) -> list[str]:
        """Return the words to put before a command whose changes are lost when it ends."""
        if files is None:
            return self._words(_scratch(HOME, SCRATCH_BYTES), SCRATCH_BYTES)
        room = _scratch(HOME, disk_use(Path(files)) + SCRATCH_BYTES)
        return self._words(["--ro-bind", files, ORIGINALS, *room], SCRATCH_BYTES)

    def _words(self, home: Sequence[str], tmp_bytes: int) -> list[str]:
        return [
            _bubblewrap(),
            *("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--hostname", "localhost"),
            *(["--disable-userns"] if _has_option("--disable-userns") else []),
            # No process can send a signal to the first one of its own namespace.
            *("--as-pid-1", "--die-with-parent"),
            *("--proc", "/proc", "--dev", "/dev", *_scratch("/dev/shm", SCRATCH_BYTES)),
            *_scratch("/tmp", tmp_bytes),
            *_system(),
            *_read_only(*_python(), *self.shared),
            *home,
            *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"),
        ]


@cache
def check_sandbox() -> None:
    """Raise `UserError` unless a supervisor can run in a sandbox on this computer."""
    sandbox = Sandbox()
    python = [sys.executable, "-P", "-c", "import psutil, zappy.programs.supervisor"]
    tried = subprocess.run(
        [*sandbox.for_game(None), *python],
        env=sandbox.environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if tried.returncode:
        why = tried.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        if not why.startswith("bwrap:"):
            raise UserError(
                f"this Python does not work in a sandbox ({why}). Install Zappy in a virtual "
                f"environment, and not through PYTHONPATH. {_WAY_WITHOUT}"
            )
        raise UserError(
            f"bubblewrap cannot make a sandbox here ({why}). It needs user namespaces, which "
            f"containers and some systems forbid. {_WAY_WITHOUT}"
        )


def disk_use(folder: Path) -> int:
    """Return about how many bytes a copy of the folder takes. Links are not followed."""
    total = 0
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            try:
                total += Path(parent, name).lstat().st_size + 4096
            except OSError:
                continue
    return total


def _bubblewrap() -> str:
    if sys.platform != "linux":
        raise UserError(f"the sandbox needs Linux. {_WAY_WITHOUT}")
    if (path := shutil.which("bwrap")) is None:
        raise UserError(
            "the sandbox needs bubblewrap: run `sudo apt install bubblewrap` or "
            f"`sudo dnf install bubblewrap`. {_WAY_WITHOUT}"
        )
    return path


@cache
def _has_option(name: str) -> bool:
    return name.encode() in subprocess.run([_bubblewrap(), "--help"], capture_output=True).stdout


def _scratch(path: str, size: int) -> list[str]:
    return [*(["--size", str(size)] if _has_option("--size") else []), "--tmpfs", path]


def _read_only(*paths: str | Path) -> Iterator[str]:
    for path in dict.fromkeys(map(str, paths)):
        yield from ("--ro-bind-try", path, path)


def _system() -> Iterator[str]:
    for path in (Path("/", name) for name in _SYSTEM):
        if path.is_symlink():
            yield from ("--symlink", str(path.readlink()), str(path))
        else:
            yield from _read_only(path)
    yield from _read_only(*(path for name in _SETTINGS for path in Path("/etc").glob(name)))


def _python() -> list[Path]:
    """Never a whole prefix or checkout, which may hold the user's own files too."""
    prefixes = (Path(sys.prefix), Path(sys.base_prefix), Path(sys.executable).resolve().parents[1])
    parts = [prefix / part for prefix in prefixes for part in _PYTHON_PARTS]
    # The user's own, and those that a .pth file adds, lie outside the prefixes.
    packages = [path for path in map(Path, sys.path) if path.name in _PACKAGE_FOLDERS]
    wanted = [*parts, *packages, Path(zappy.__file__).parent]
    return [path for path in wanted if path.parts[1] not in _SYSTEM]
