"""Fetches a hand-in: a folder, an archive, one file, or a commit of a git repository."""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from zappy.base.errors import UserError
from zappy.programs.archives import Unusable, copy_folder, is_program, unpack

#: The school's name for a bot's program, which a hand-in of one file gets.
PROGRAM = "zappy_ai"
#: The name that a hand-in of one Python file gets, unless it is a program.
KIT_FILE = "bot.py"
GIT_SECONDS = 120

_URL = re.compile(r"[a-z][a-z0-9+]*://|[\w.-]+@[\w.-]+:")
_PASSWORD = re.compile(r"(?<=://)[^/@\s]+@")
_ENDINGS = re.compile(r"(\.tar)?\.(zip|tar|tgz|gz|bz2|xz|git|pyz?|sh)$", re.IGNORECASE)


class Source(NamedTuple):
    #: An absolute path, or a git URL.
    place: str
    #: A branch, tag or commit. With one, a folder is read as a repository.
    ref: str | None = None

    @property
    def is_git(self) -> bool:
        if self.ref is not None or is_url(self.place):
            return True
        return all(os.path.exists(f"{self.place}/{each}") for each in ("HEAD", "objects", "refs"))  # noqa: PTH110 (Path's raises)

    @property
    def names(self) -> list[str]:
        """The last two parts of its path, of which the last has lost an ending such as .zip."""
        *_, owner, last = ["", "", *filter(None, re.split("[/:]", without_password(self.place)))]
        return [owner, _ENDINGS.sub("", last)]


def is_url(text: str) -> bool:
    return bool(_URL.match(text))


def without_password(text: str) -> str:
    return _PASSWORD.sub("", text)


def fetch(source: Source, target: Path, most_bytes: int, left_out: Path) -> str:
    """Put the hand-in's files in the new folder `target`, and return its version.

    That is `git:` and a commit, or `sha256:` and the hash of a file or of a folder's contents.
    `left_out` is not copied. Raises `Unusable`, or `OSError` for a fault of this computer.
    """
    if source.is_git:
        return f"git:{_fetch_commit(source, target, most_bytes)}"
    path = Path(source.place)
    try:
        if path.is_dir():
            copy_folder(path.resolve(), target, most_bytes, left_out.resolve())
            return f"sha256:{_hash_of_folder(target)}"
        if not path.is_file():
            raise Unusable(f"there is no file or folder {path.name}")
        if path.stat().st_size > most_bytes:
            raise Unusable(f"it is larger than {most_bytes // 2**20} MiB (max_size)")
        if is_program(path) or path.suffix == ".py":
            target.mkdir(parents=True)
            copy = shutil.copyfile(path, target / (PROGRAM if is_program(path) else KIT_FILE))
            copy.chmod(0o755)
        else:
            unpack(path, target, most_bytes)
        return f"sha256:{_hash_of_file(path)}"
    except PermissionError as error:
        raise Unusable(f"{Path(error.filename or path).name} may not be read") from None


def _hash_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash_of_folder(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(top, name) for top, a, b in os.walk(folder) for name in a + b):
        if path.is_symlink() or path.is_file():
            content = str(path.readlink()) if path.is_symlink() else _hash_of_file(path)
            digest.update(os.fsencode(f"{path.relative_to(folder)}\0{content}\0"))
    return digest.hexdigest()


def _fetch_commit(source: Source, target: Path, most_bytes: int) -> str:
    """Nothing is checked out, so none of the repository's hooks or filters can run."""
    if shutil.which("git") is None:
        raise UserError("a source is a git repository, and git is not installed")
    ref = source.ref or "HEAD"
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:

        def git(*words: str) -> str:
            return _git(scratch, most_bytes, *words)

        git("init", "--bare", "--template=")
        try:
            git("fetch", "--depth=1", "--no-tags", "--", source.place, ref)
            name = "FETCH_HEAD"
        except Unusable:
            if not re.fullmatch(r"[0-9a-f]{4,64}", ref):
                raise
            # A server need not give a commit by its name, and never does by a short one.
            git("fetch", "--", source.place, "+refs/heads/*:refs/heads/*")
            name = ref
        try:
            commit = git("rev-parse", "--verify", f"{name}^{{commit}}")
        except Unusable:
            raise Unusable(f"the repository has no commit {ref}") from None
        Path(scratch, "info").mkdir(exist_ok=True)
        Path(scratch, "info/attributes").write_bytes(b"* -export-ignore -export-subst -filter\n")
        git("archive", "--format=tar", f"--output={scratch}/files.tar", commit)
        unpack(Path(scratch, "files.tar"), target, most_bytes)
        return commit


def _git(repository: str, most_bytes: int, *words: str) -> str:
    # What is fetched stays one file, so the limit on a file's size, in blocks, bounds all of it.
    limited = ["/bin/sh", "-c", f'ulimit -f {2 * most_bytes // 512}; exec "$@"', "sh"]
    command = [*limited, "git", f"--git-dir={repository}", "-c", "fetch.unpackLimit=1", *words]
    # With no terminal, neither git nor ssh can stop to ask for a password.
    with subprocess.Popen(
        command,
        env=os.environ | {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as child:
        try:
            output, errors = child.communicate(timeout=GIT_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            raise Unusable(f"git did not finish in {GIT_SECONDS} s") from None
    if not child.returncode:
        return output.decode().strip()
    if any(each.stat().st_size >= 2 * most_bytes for each in Path(repository).rglob("*")):
        raise Unusable(f"it is larger than {most_bytes // 2**20} MiB (max_size)")
    if b"No space left on device" in errors:
        raise UserError(f"cannot write {repository}: No space left on device")
    first_line = errors.decode(errors="replace").strip().partition("\n")[0]
    why = re.sub("^(fatal|error): ", "", first_line)
    raise Unusable(f"git could not fetch it: {without_password(why)[:200]}")
