"""Takes the files of one commit out of a git repository, byte for byte as they were committed."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from zappy.base.errors import UserError
from zappy.programs.blame import Unusable, require_room
from zappy.programs.handin.archives import too_large, unpack

GIT_SECONDS = 120

#: This outranks the teacher's settings, such as core.autocrlf, and the repository's own.
_AS_COMMITTED = b"* -export-ignore -export-subst -filter -text -ident !eol !working-tree-encoding\n"
#: Where git looks for a short name, as gitrevisions(7) lists it.
_REF_PLACES = ("{}", "refs/{}", "refs/tags/{}", "refs/heads/{}", "refs/remotes/{}")
# Up to the last @, since people leave that sign unescaped in a password. SSH's user is no secret.
_CREDENTIALS = re.compile(r"(?<=://)(?<!ssh://)([^?]*)@|\?(.*)")


class _GitFailed(UserError):
    """Git failed, and nothing shows that the repository is at fault."""


def without_credentials(url: str) -> str:
    """Return the URL without its user, password and query, any of which may be a secret."""
    return _CREDENTIALS.sub("", url)


def fetch_commit(place: str, ref: str, target: Path, most_bytes: int) -> str:
    """Put a commit's files in the new folder `target`, and return the commit's full name.

    Nothing is checked out, so none of the repository's hooks or filters can run. Raises `Unusable`
    if the repository answers and lacks the ref, or is too large. A repository that does not answer
    gives another `UserError`, since the fault may well be this computer's or the network's.
    """
    if shutil.which("git") is None:
        raise UserError("a source is a git repository, and git is not installed")
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        repository = _Repository(Path(scratch), place, most_bytes)
        commit = repository.fetch(ref)
        unpack(repository.export(commit), target, most_bytes)
        return commit


class _Repository:
    """A bare repository of our own, into which the one at `place` is fetched."""

    def __init__(self, folder: Path, place: str, most_bytes: int) -> None:
        self._folder = folder
        self._place = place
        self._most_bytes = most_bytes
        self._git("init", "--bare", "--template=")
        (folder / "info").mkdir(exist_ok=True)
        (folder / "info/attributes").write_bytes(_AS_COMMITTED)

    def fetch(self, ref: str) -> str:
        """Fetch a branch, tag or commit, and return the commit's full name."""
        fact = "the repository lacks the branch, tag or commit that was asked for"
        detail = "is empty, or its HEAD names no branch" if ref == "HEAD" else f"has no {ref!r}"
        lacks_it = Unusable(fact, f"the repository {detail}")
        try:
            self._git("fetch", "--depth=1", "--no-tags", "--", self._place, ref)
            name = "FETCH_HEAD"
        except _GitFailed:
            offered = self._git("ls-remote", "--", self._place).split()
            if any(place.format(ref) in offered[1::2] for place in _REF_PLACES):
                raise
            if not (offered and re.fullmatch(r"[0-9a-f]{4,64}", ref)):
                raise lacks_it from None
            # A server need not give a commit by its name, and never does by a short one.
            self._git("fetch", "--tags", "--", self._place, "+refs/heads/*:refs/heads/*")
            name = ref
        try:
            return self._git("rev-parse", "--verify", f"{name}^{{commit}}")
        except _GitFailed:
            raise lacks_it from None

    def export(self, commit: str) -> Path:
        """Return a tar file of the commit's files."""
        archive = self._folder / "files.tar"
        try:
            self._git("archive", "--format=tar", f"--output={archive}", commit)
        except _GitFailed as error:
            require_room(self._folder, 2**20)
            raise Unusable("git cannot export its files", str(error)) from None
        return archive

    def _git(self, *words: str) -> str:
        # What is fetched stays one file, so a limit on a file's size, in blocks, bounds it all.
        limited = ["/bin/sh", "-c", f'ulimit -f {2 * self._most_bytes // 512}; exec "$@"', "sh"]
        settings = ["-c", "fetch.unpackLimit=1", "-c", "tar.umask=022"]
        # With no terminal, neither git nor ssh can stop to ask for a password.
        with subprocess.Popen(
            [*limited, "git", f"--git-dir={self._folder}", *settings, *words],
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
                raise UserError(f"git did not finish in {GIT_SECONDS} s") from None
        if not child.returncode:
            return output.decode(errors="replace").strip()
        if any(each.stat().st_size >= 2 * self._most_bytes for each in self._folder.rglob("*")):
            raise too_large(self._most_bytes)
        raise _GitFailed(f"git failed: {self._cause(errors.decode(errors='replace'))}")

    def _cause(self, errors: str) -> str:
        """Return git's message as one line, for a terminal or cron's mail, so with no secret."""
        for found in _CREDENTIALS.finditer(self._place):
            login, query = found[1] or "", found[2] or ""
            secrets = [*(login.partition(":")[2] or login).split("@"), query]
            for secret in filter(None, secrets):
                errors = errors.replace(secret, "***")
        return " ".join(re.sub("(?m)^(fatal|error): ", "", errors).split())[:500]
