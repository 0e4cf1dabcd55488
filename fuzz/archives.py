"""The target for hand-ins. Only `Unusable` may be raised, and nothing may land beside the folder.

A first byte of 0 makes the rest the archive itself. Otherwise each line is a file to pack: a letter
for its kind, its name, and after a space its content or where it links to. A finding may mean that
a file was written anywhere, so run this target where little is writable, as in bubblewrap.
"""

import io
import shutil
import stat
import tarfile
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path

from fuzz.common import Target, scratch, scratch_file, split
from zappy.programs.blame import Unusable
from zappy.programs.handin.archives import unpack

_MOST_BYTES = 4096
_TAR_KINDS = {"d": tarfile.DIRTYPE, "l": tarfile.SYMTYPE, "h": tarfile.LNKTYPE}
_ZIP_KINDS = {"d": stat.S_IFDIR, "l": stat.S_IFLNK}

File = tuple[str, str, str]


def _files(data: bytes) -> list[File]:
    text = data.decode("latin-1").replace("\0", "")
    return [(line[:1], *line[1:].partition(" ")[::2]) for line in text.split("\n")[:8]]


def _zipped(files: list[File]) -> bytes:
    out = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(out, "w") as file:
        for kind, name, content in files:
            info = zipfile.ZipInfo(name or "a")
            info.external_attr = _ZIP_KINDS.get(kind, stat.S_IFREG) << 16
            file.writestr(info, content, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def _tarred(files: list[File]) -> bytes:
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as tar:
        for kind, name, content in files:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = _TAR_KINDS.get(kind, tarfile.REGTYPE), content
            info.size = len(content) if info.isreg() else 0
            tar.addfile(info, io.BytesIO(content.encode("latin-1")))
    return out.getvalue()


def archive(data: bytes) -> None:
    (mode,), data = split(data, 1)
    packed = data if mode == 0 else (_zipped if mode & 1 else _tarred)(_files(data))
    around = Path(scratch().name, "around")
    try:
        with suppress(Unusable):
            unpack(scratch_file("hand-in.zip", packed), around / "folder", _MOST_BYTES)
        assert [path.name for path in around.glob("*")] in ([], ["folder"])
    finally:
        shutil.rmtree(around, ignore_errors=True)


_LISTING = b"dtop/\nftop/ai #!/bin/sh\nltop/link ai\nhtop/same top/ai\nf__MACOSX/._ai x"
ARCHIVE = Target(
    archive,
    [
        *(mode + _LISTING for mode in (b"\1", b"\2")),
        *(b"\0" + pack(_files(_LISTING)[:2])[:2048] for pack in (_zipped, _tarred)),
    ],
    [b"../", b"/", b"\\", b"\nl", b"\nh", b"\nd", b"\nf", b" ..", b" .", b"a" * 130],
    2049,
)
