"""Makes hand-ins. `files` maps each file's path to its text."""

import io
import os
import subprocess
import tarfile
import zipfile

#: Joins its team, and turns for ever.
SCRIPT = """#!/bin/bash
exec 3<>/dev/tcp/$6/$2
read -u 3; echo "$4" >&3; read -u 3; read -u 3
while echo Left >&3; read -u 3; do :; done
"""


def write_folder(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def write_zip(path, files):
    """As on Windows, no file may be run."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def write_tar(path, files, links=None):
    """The symbolic `links` come first."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        for name, end in (links or {}).items():
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, str(end)
            archive.addfile(member)
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return path


def git(repository, *words):
    settings = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    return subprocess.check_output(
        ["git", "-C", repository, *settings, *words],
        env=os.environ | {"GIT_CONFIG_GLOBAL": os.devnull},
        text=True,
    ).strip()


def commit(repository, files):
    """Return the new commit's name. The repository is made if need be."""
    write_folder(repository, files)
    git(repository, "-c", "init.defaultBranch=main", "init", "--quiet")
    git(repository, "add", ".")
    git(repository, "commit", "--quiet", "--message=work")
    return git(repository, "rev-parse", "HEAD")
