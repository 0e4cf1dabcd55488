"""Copies a stranger's zip file, tar file or folder into a new folder, and never beyond it."""

import lzma
import os
import stat
import tarfile
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from errno import EEXIST, EILSEQ, EINVAL, EISDIR, ENAMETOOLONG, ENOENT, ENOTDIR
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from zappy.programs.blame import Unusable

MOST_FILES = 50_000
MOST_DEPTH = 64

#: What archivers and file managers add, and a history that no build needs.
LITTER = frozenset({"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git"})
_PROGRAM_STARTS = (b"#!", b"\x7fELF")
_LONGEST_LINK = 4096
_ZIP_ENCRYPTED, _ZIP_UTF_8 = 0x1, 0x800
_NAME_ERRORS = (EEXIST, ENOTDIR, EISDIR, ENAMETOOLONG, ENOENT, EILSEQ)
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, ValueError)


class _Member(NamedTuple):
    name: str
    #: As `os.stat` gives it: the kind of file, and its permissions.
    mode: int
    modified: float
    size: int
    open: Callable[[], Any]
    link: str = ""


def too_large(most_bytes: int) -> Unusable:
    return Unusable(f"it is larger than {most_bytes // 2**20} MiB (max_size)")


def is_program(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4).startswith(_PROGRAM_STARTS)


def unpack(archive: Path, target: Path, most_bytes: int, is_ours: bool = False) -> None:
    """Unpack a zip or tar file into the new folder `target`.

    Raises `Unusable` for a bad archive, and `OSError` if `target` cannot be written.
    An archive that `is_ours` holds a finished build, whose links may lead anywhere.
    """
    try:
        # Tar first, since a tar file that ends with a zip file passes for one.
        if tarfile.is_tarfile(archive):
            with tarfile.open(archive) as tar:
                _write(_tar_members(tar), target, most_bytes, is_ours)
        elif zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                _write(_zip_members(zipped), target, most_bytes, is_ours)
        elif archive.suffix.lower() in (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz"):
            raise Unusable("the archive is damaged or cut short")
        else:
            raise Unusable("it is no folder, zip file, tar file or program")
    except UnicodeEncodeError:
        raise  # The locale's fault, and not the archive's.
    except NotImplementedError as error:
        fact = "the archive cannot be unpacked"
        raise Unusable(fact, f"{fact}: {error}") from None
    except (*_DAMAGE, OverflowError, KeyError, RecursionError, OSError) as error:
        # The decompressors raise OSError too, but with no number; and so does a wild offset.
        if isinstance(error, OSError) and error.errno not in (None, EINVAL):
            raise
        raise Unusable("the archive is damaged", f"the archive is damaged: {error}") from None


def copy_folder(folder: Path, target: Path, most_bytes: int, left_out: Container[Path]) -> None:
    """Copy all but what is `left_out`, as if the folder had been packed and unpacked."""
    _write(_folder_members(folder, folder, left_out), target, most_bytes, is_ours=False)


def _zip_members(archive: zipfile.ZipFile) -> Iterator[_Member]:
    for info in archive.infolist():
        if info.flag_bits & _ZIP_ENCRYPTED:
            raise Unusable("the archive has a password")
        name, mode, link = _zip_name(info), info.external_attr >> 16, ""
        if stat.S_ISLNK(mode):
            with archive.open(info) as file:
                link = os.fsdecode(file.read(_LONGEST_LINK))
        else:
            mode = stat.S_IMODE(mode) | (stat.S_IFDIR if name.endswith("/") else stat.S_IFREG)
        modified = time.mktime((*info.date_time, 0, 0, -1))
        yield _Member(name, mode, modified, info.file_size, partial(archive.open, info), link)


def _zip_name(info: zipfile.ZipInfo) -> str:
    """Return a file's name as its author saw it."""
    name = info.filename
    # With no flag, the format prescribes DOS's letters, but macOS and Linux write UTF-8 anyway.
    if not info.flag_bits & _ZIP_UTF_8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    # macOS stores é as two characters, and finds the file by either. Windows may write backslashes.
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _tar_members(archive: tarfile.TarFile) -> Iterator[_Member]:
    for info in archive:
        kind = stat.S_IFDIR if info.isdir() else stat.S_IFLNK if info.issym() else 0
        mode = stat.S_IMODE(info.mode) | (stat.S_IFREG if info.isreg() or info.islnk() else kind)
        read = partial(archive.extractfile, info)
        yield _Member(info.name, mode, info.mtime, info.size, read, info.linkname)


def _folder_members(folder: Path, top: Path, left_out: Container[Path]) -> Iterator[_Member]:
    for path in sorted(folder.iterdir()):
        if path.name not in LITTER and path not in left_out:
            facts, name = path.lstat(), str(path.relative_to(top))
            link = str(path.readlink()) if path.is_symlink() else ""
            read = partial(path.open, "rb")
            yield _Member(name, facts.st_mode, facts.st_mtime, facts.st_size, read, link)
            if stat.S_ISDIR(facts.st_mode):
                yield from _folder_members(path, top, left_out)


def _write(members: Iterable[_Member], target: Path, most_bytes: int, is_ours: bool) -> None:
    target.mkdir(parents=True)
    links: dict[Path, _Member] = {}
    room = most_bytes
    overflow = Unusable(f"it unpacks to more than {most_bytes // 2**20} MiB (max_size)")
    for count, member in enumerate(members, 1):
        if count > MOST_FILES and not is_ours:
            raise Unusable(f"it holds more than {MOST_FILES:,} files")
        if member.size > room:
            raise overflow
        parts = _parts_of(member.name)
        if not parts or (not is_ours and _is_litter(parts)):
            room -= member.size
            continue
        path = target.joinpath(*parts)
        with _naming(member):
            folder = path if stat.S_ISDIR(member.mode) else path.parent
            folder.mkdir(parents=True, exist_ok=True)
            if stat.S_ISLNK(member.mode):
                links[path] = member
            elif stat.S_ISREG(member.mode):
                room -= _write_file(member, path, room)
        if room < 0:
            raise overflow
    # Links come last, when every folder exists, so that nothing is written through one.
    for path, member in links.items():
        with _naming(member):
            path.symlink_to(member.link)
    for path, member in links.items():
        if not (is_ours or _stays_inside(path, target)):
            fact = "leads out of its folder"
            raise Unusable(f"a link {fact}", f"the link {member.name[:100]!r} {fact}")


def _parts_of(name: str) -> tuple[str, ...]:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts:
        fact = "would land outside its folder"
        raise Unusable(f"a file {fact}", f"the file {name[:100]!r} {fact}")
    if len(path.parts) > MOST_DEPTH:
        raise Unusable(f"its folders are nested more than {MOST_DEPTH} deep")
    return path.parts


def _is_litter(parts: tuple[str, ...]) -> bool:
    return not LITTER.isdisjoint(parts) or parts[-1].startswith("._")


def _stays_inside(link: Path, top: Path) -> bool:
    """Return whether a link ends in `top`, or at a program of the system, as a venv's does."""
    end = Path(os.path.realpath(link))
    return end.is_relative_to(top.resolve()) or end.is_relative_to("/usr/bin")


@contextmanager
def _naming(member: _Member) -> Iterator[None]:
    """Blame the hand-in for the errors that a file's name or link causes."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NAME_ERRORS:
            raise
        detail = f"{member.name[:100]!r} cannot be unpacked: {error.strerror}"
        raise Unusable("one of its files cannot be unpacked", detail) from None


def _write_file(member: _Member, path: Path, room: int) -> int:
    """Return how much was written, which stops soon after `room` whatever the archive claims."""
    source: IO[bytes] | None = member.open()
    if source is None:
        return 0
    written = 0
    with source, path.open("wb") as file:
        while written <= room and (data := source.read(1 << 16)):
            written += file.write(data)
    # Zip files from Windows and from browsers have lost the permission to run.
    path.chmod(0o755 if member.mode & stat.S_IXUSR or is_program(path) else 0o644)
    # Make goes by these times.
    with suppress(OverflowError, ValueError):
        os.utime(path, (time.time(), min(member.modified, time.time())))
    return written
