"""Starts bubblewrap with the same limits, whatever its version."""

import shutil
import subprocess
import sys
from collections.abc import Mapping
from functools import cache

from zappy.base.errors import UserError

WAY_WITHOUT = (
    "As a last resort, set sandbox = false for each bot, which runs it unprotected, as yourself"
)
HOW_TO_ALLOW = (
    "It needs user namespaces. On Ubuntu 24.04 and later, AppArmor withholds them until you run "
    "`sudo apt install apparmor-profiles` and `sudo apparmor_parser -r "
    "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict`; copy that file to /etc/apparmor.d "
    "to keep it after a restart. A container must be started with the right to make them"
)

#: A folder that is sure to exist, and that bubblewrap does not need.
_STAGING = "/sys"


def command(scratch_bytes: Mapping[str, int]) -> list[str]:
    """Return the start of a bubblewrap command. Raises `UserError` if there is no bubblewrap.

    Each path in `scratch_bytes` becomes an empty folder in memory, of that size. Nothing inside
    can make a user namespace, in which it could mount one of any size.
    """
    path = _find()
    words = [
        *(path, "--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--hostname", "localhost"),
        # No process can send a signal to the first one of its own namespace.
        *("--as-pid-1", "--die-with-parent", "--proc", "/proc", "--dev", "/dev"),
    ]
    if _has_own_limits(path):
        for folder, size in scratch_bytes.items():
            words += ["--size", str(size), "--tmpfs", folder]
        return [*words, "--disable-userns"]
    # An older one is started in namespaces of ours, in which we set the same limits.
    steps = ["echo 1 > /proc/sys/user/max_user_namespaces", f"mount -t tmpfs none {_STAGING}"]
    for number, (folder, size) in enumerate(scratch_bytes.items()):
        staged = f"{_STAGING}/{number}"
        steps += [f"mkdir {staged}", f"mount -t tmpfs -o size={size},mode=755 none {staged}"]
        words += ["--bind", staged, folder]
    # A shared folder leads the PATH, and none of its programs may run out here.
    script = " && ".join(f"PATH=/usr/bin:/bin {step}" for step in steps) + ' && exec "$@"'
    unshare = [_find_unshare(), "--user", "--map-root-user", "--mount"]
    return [*unshare, "/bin/sh", "-c", script, "sh", *words]


def _find() -> str:
    if sys.platform != "linux":
        raise UserError(f"the sandbox needs Linux. {WAY_WITHOUT}")
    if (path := shutil.which("bwrap")) is None:
        raise UserError(
            "the sandbox needs bubblewrap: run `sudo apt install bubblewrap` or "
            f"`sudo dnf install bubblewrap`. {WAY_WITHOUT}"
        )
    return path


def _find_unshare() -> str:
    if (path := shutil.which("unshare", path="/usr/bin:/bin")) is None:
        raise UserError(f"the sandbox needs bubblewrap 0.8, or util-linux's unshare. {WAY_WITHOUT}")
    return path


@cache
def _has_own_limits(path: str) -> bool:
    """Return whether this bubblewrap has two options, which came with versions 0.7 and 0.8."""
    usage = subprocess.run([path, "--help"], capture_output=True).stdout
    return b"--size" in usage and b"--disable-userns" in usage
