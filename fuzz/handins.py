"""The target for what is read of a hand-in's files: its requirements, its AI, and that AI's code.

Nothing may be raised, and nothing is run or installed. Each chunk is a file: a letter for its kind,
its name, and on the next lines its content or where it links to.
"""

import os
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec

from fuzz.common import CUT, STRETCH, Target, scratch, split, stretched
from zappy.programs.handin.archives import MOST_DEPTH
from zappy.programs.handin.code import code_of
from zappy.programs.handin.finding import choose, find_candidates
from zappy.programs.handin.layout import own_files, wrapping_folders
from zappy.programs.handin.requirements import by_name, declared_requirements, install


def _lay_out(folder: Path, data: bytes) -> None:
    folder.mkdir()
    links = []
    for chunk in data.split(CUT)[:8]:
        (kind,), rest = split(chunk, 1)
        name, _, content = rest.partition(b"\n")
        # No name climbs, and links come last, so that nothing is written outside.
        parts = [each for each in os.fsdecode(name).split("/") if each != ".."]
        path = folder.joinpath(*parts[:MOST_DEPTH])
        with suppress(OSError, ValueError):
            path.parent.mkdir(parents=True, exist_ok=True)
            if kind == ord("l"):
                links.append((path, content.replace(b"..", b".").lstrip(b"/")))
            else:
                path.write_bytes(content)
    for path, target in links:
        with suppress(OSError, ValueError):
            path.symlink_to(os.fsdecode(target))


def _check_pips_words(command: list[str]) -> None:
    for word in command[command.index("--") + 1 :]:
        assert by_name(word) and word.isprintable(), ascii(word)


def hand_in(data: bytes) -> None:
    folder = Path(scratch().name, "hand-in")
    try:
        _lay_out(folder, stretched(data, 2500))
        wrapping_folders(folder)
        packages = install(declared_requirements(folder), "python3", _check_pips_words)
        candidates = find_candidates(folder, set(list(own_files(folder))[::2]), True)
        choose(candidates)
        for each in candidates:
            code_of(shlex.split(each.command_from_the_top), folder)
        # Both are stored.
        msgspec.json.encode([packages, candidates])
    finally:
        shutil.rmtree(folder)


_MAIN = b'import socket, a.b\nfrom . import c\nif __name__ == "__main__":\n open("d.txt")\n'
_SEEDS = [
    [
        b"frequirements.txt\na[b]>=1,<2 ; python_version > '3' # c\n-r ai/more.txt\nd @ file:e\n",
        b"fai/more.txt\nf==1.* \\\n --hash=g\n",
        b"lloop\nloop",
    ],
    [b'fpyproject.toml\n[project]\ndependencies = ["a~=1.0"]\n[tool.poetry.dependencies]\nb = 1\n'],
    [b'fPipfile\n[packages]\na = "*"\n', b"frequirements.txt\n" + "a\r\n".encode("utf-16-le")],
    [b"fai/main.py\n" + _MAIN, b"fai/c.py\nimport a", b"fai/d.txt\n", b"lai/bot.py\nmain.py"],
    [b"fzappy_ai\n#!/bin/sh\ncd ai; python3 -m a ./b.js", b"fai/a/__main__.py\n" + _MAIN],
    [b"fai/zappy_ia\n\x7fELF d.txt", b"fai/d.txt\n", b"findex.js\nrequire('net'); argv"],
]
HAND_IN = Target(
    hand_in,
    [CUT.join(files) for files in _SEEDS],
    [
        CUT + b"f",
        CUT + b"l",
        b"\n-r ",
        b"-r loop\n",
        b" ; extra ",
        b"os_name",
        b" in ",
        b"===",
        b"/",
        b"\\u0000",
        b"'\\",
        b".py",
        *(STRETCH + bytes([each]) + STRETCH for each in b"9a([ ."),
    ],
    512,
)
