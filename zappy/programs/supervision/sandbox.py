"""Puts a supervisor, and so all that it starts, inside bubblewrap.

The sandbox shows the system's programs, this Python and the bot's own files. Its network has only
a loopback of its own. To let a team reach the game, the supervisor opens the team's port in there
and hands the listening socket out to the game. So no relay stands between bot and server, and the
clock can watch a sandboxed team through /proc like any other.
"""

import os
import re
import shutil
import site
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec import Struct

import zappy
from zappy.base.errors import UserError

#: Where a bot finds its files, in its build and in its games alike.
HOME = "/bot"
#: Where the supervisor finds the files of which a game gets a copy.
ORIGINALS = "/handin"
#: The folder in `HOME` that has the Python packages which were installed for it.
PACKAGES = ".python-packages"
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
#: What a program needs to reach other computers as the user's own programs do.
_NETWORK_SETTINGS = ("resolv.conf", "ssl/certs", "pki/tls/certs", "pki/ca-trust", "ca-certificates")
_NETWORK_VARIABLES = re.compile(r"(https?|no|all)_proxy|SSL_CERT_(FILE|DIR)", re.IGNORECASE)
_PYTHON_PARTS = ("bin", "lib", "lib64", "include", "pyvenv.cfg")
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
_BUNDLED_BOTS = Path(zappy.__file__).parent / "bots/strategies"
_OPT_OUT = (
    "As a last resort, set sandbox = false for each bot, which runs it unprotected, as yourself"
)
_HOW_TO_ALLOW = (
    "It needs user namespaces. On Ubuntu 24.04 and later, AppArmor withholds them until you run "
    "`sudo apt install apparmor-profiles` and `sudo apparmor_parser -r "
    "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict`; copy that file to /etc/apparmor.d "
    "to keep it after a restart. A container must be started with the right to make them"
)
#: A folder that is sure to exist, and that bubblewrap does not need.
_STAGING = "/sys"


class Sandbox(Struct, frozen=True):
    """What a confined program may see, from which the bubblewrap command is made."""

    #: More folders to show, read-only, such as a compiler's.
    shared: tuple[str, ...] = ()
    #: The class's files and folders, which stay out of sight even if they lie in one that is shown.
    private: tuple[str, ...] = ()
    #: Only for a bundled bot. A hand-in could otherwise import one, and play as that.
    shows_bundled_bots: bool = False
    #: Only for a build that a key has granted it.
    has_network: bool = False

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
        if self.has_network:
            variables |= {k: v for k, v in os.environ.items() if _NETWORK_VARIABLES.fullmatch(k)}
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
        if self.has_network:
            wanted += [Path("/etc", name) for name in _NETWORK_SETTINGS]
        return [
            *_bubblewrap({"/dev/shm": SCRATCH_BYTES, **scratch_bytes}),
            *(["--share-net"] if self.has_network else []),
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
        command, env = [*words, *program], sandbox.environment()
        tried = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True)
        last_line = tried.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return last_line if tried.returncode else None

    imports = "import psutil, zappy.programs.supervision.supervisor"
    if (why := failure_of(sys.executable, "-P", "-c", imports)) is None:
        return
    if failure_of("/bin/sh", "-c", ":") is None:
        raise UserError(
            f"this Python does not work in a sandbox ({why}). Install Zappy in a virtual "
            f"environment, and not through PYTHONPATH. {_OPT_OUT}"
        )
    raise UserError(f"bubblewrap cannot make a sandbox here ({why}). {_HOW_TO_ALLOW}. {_OPT_OUT}")


def disk_use(folder: Path) -> int:
    """Return about how many bytes a copy of the folder takes. Links are not followed."""
    total = 0
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            with suppress(OSError):
                total += Path(parent, name).lstat().st_size + 4096
    return total


def _bubblewrap(scratch_bytes: Mapping[str, int]) -> list[str]:
    """Return the start of a bubblewrap command. Raises `UserError` if there is no bubblewrap.

    Each path in `scratch_bytes` becomes an empty folder in memory, of that size. Nothing inside
    can make a user namespace, in which it could mount one of any size.
    """
    if sys.platform != "linux":
        raise UserError(f"the sandbox needs Linux. {_OPT_OUT}")
    if (path := shutil.which("bwrap")) is None:
        raise UserError(
            "the sandbox needs bubblewrap: run `sudo apt install bubblewrap` or "
            f"`sudo dnf install bubblewrap`. {_OPT_OUT}"
        )
    words = [
        *(path, "--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--hostname", "localhost"),
        # No process can send a signal to the first one of its own namespace.
        *("--as-pid-1", "--die-with-parent", "--proc", "/proc", "--dev", "/dev"),
    ]
    if _has_own_limits(path):
        for folder, size in scratch_bytes.items():
            words += ["--size", str(size), "--tmpfs", folder]
        return [*words, "--disable-userns"]
    if (unshare := shutil.which("unshare", path="/usr/bin:/bin")) is None:
        raise UserError(f"the sandbox needs bubblewrap 0.8, or util-linux's unshare. {_OPT_OUT}")
    # An older one is started in namespaces of ours, in which we set the same limits.
    steps = ["echo 1 > /proc/sys/user/max_user_namespaces", f"mount -t tmpfs none {_STAGING}"]
    for number, (folder, size) in enumerate(scratch_bytes.items()):
        staged = f"{_STAGING}/{number}"
        steps += [f"mkdir {staged}", f"mount -t tmpfs -o size={size},mode=755 none {staged}"]
        words += ["--bind", staged, folder]
    # A shared folder leads the PATH, and none of its programs may run out here.
    script = " && ".join(f"PATH=/usr/bin:/bin {step}" for step in steps) + ' && exec "$@"'
    return [unshare, "--user", "--map-root-user", "--mount", "/bin/sh", "-c", script, "sh", *words]


@cache
def _has_own_limits(path: str) -> bool:
    """Return whether this bubblewrap has two options, which came with versions 0.7 and 0.8."""
    usage = subprocess.run([path, "--help"], capture_output=True).stdout
    return b"--size" in usage and b"--disable-userns" in usage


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
    paths = (*system, *settings, *wanted)
    shown = [path for path in paths if not any(map(path.is_relative_to, links))]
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
