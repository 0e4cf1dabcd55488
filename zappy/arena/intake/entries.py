"""The [[bot]] and [[bots]] sections of a tournament's or a ladder's file."""

import glob
import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, NamedTuple
from unicodedata import normalize

from msgspec import Struct, structs

from zappy.arena.match.entrant import Entrant
from zappy.arena.match.manifest import Manifest, from_manifest, name_from, read_manifest
from zappy.base.errors import UserError
from zappy.base.files import is_os_string
from zappy.base.settings import Setting, place_in, read_toml, values_from_table
from zappy.base.text import suggestion
from zappy.bots.strategies import STRATEGIES
from zappy.programs.handin.archives import LITTER
from zappy.programs.handin.requirements import by_name
from zappy.programs.handin.sources import PROGRAM, Source, is_url
from zappy.programs.supervision.sandbox import Sandbox

MAX_BOTS = 512

_MAC_ACCENTS = "a Mac stores accents in its own way, so copy it from ls"


class HandIn(Struct, frozen=True, kw_only=True):
    """The keys that say where a bot comes from, and how it is built and confined."""

    source: Annotated[str | None, Setting("")] = None
    ref: Annotated[str | None, Setting("")] = None
    #: None leaves it to `make_the_ai`.
    build: Annotated[str | None, Setting("")] = None
    build_network: Annotated[bool, Setting("")] = False
    #: None installs those that the hand-in declares.
    requirements: Annotated[tuple[str, ...] | None, Setting("")] = None
    sandbox: Annotated[bool | None, Setting("")] = None
    share: Annotated[tuple[str, ...], Setting("")] = ()
    #: In MiB.
    max_size: Annotated[int, Setting("", within=(1, 100_000))] = 200
    build_seconds: Annotated[int, Setting("", within=(1, 100_000))] = 300


@dataclass(frozen=True)
class Entry:
    """A bot as the file describes it. With a `source`, it has yet to be fetched and built."""

    name: str
    manifest: Manifest
    hand_in: HandIn
    sandbox: Sandbox | None
    #: Its keys in the file, for telling whether they have changed.
    table: dict[str, Any]
    source: Source | None = None
    #: Where in the source it is built and run.
    subfolder: str = ""
    #: Without a source, one of these is known at once.
    entrant: Entrant | None = None
    error: UserError | None = None
    #: False if a hand-in's own files decide how it starts.
    has_command: bool = True
    #: If its name comes from its source: the one that it would have among other namesakes.
    other_name: str | None = None

    def origin(self, results: Path) -> str | None:
        """Return where its files come from, as `origin_of` gives it, or None if it has none."""
        if self.source:
            return origin_of(self.source.shown, results)
        folder = self.entrant.folder if self.entrant else None
        return folder and origin_of(f"{folder}/{self.recipe}", results)

    @property
    def recipe(self) -> str:
        """A hash of how it is built and started, wherever its files come from."""
        keys = self.table.keys() - {"source", "ref", "name", "max_size", "build_seconds"}
        return fingerprint({key: self.table[key] for key in keys})

    @property
    def build_recipe(self) -> str:
        """A hash of how it is built. It stays the same when only the way to start it changes."""
        keys = self.hand_in
        confinement = self.sandbox and self.sandbox.shared
        return fingerprint(
            [self.subfolder, keys.build, keys.build_network, keys.requirements, confinement]
        )

    @property
    def env(self) -> dict[str, str]:
        return dict(each.split("=", 1) for each in self.manifest.env)


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def origin_of(place: str, results: Path) -> str:
    """Return hashes of a URL or a path, for `is_same_origin`.

    A path has two, so that it is known again whether it has moved with the `results` or not.
    """
    if is_url(place):
        return fingerprint(place)
    path = os.path.realpath(place)
    return f"{fingerprint(path)} {fingerprint(os.path.relpath(path, os.path.realpath(results)))}"


def is_same_origin(one: str | None, other: str | None) -> bool:
    return not set((one or "").split()).isdisjoint((other or "").split())


def read_entries(
    singles: list[dict[str, Any]], groups: list[dict[str, Any]], path: Path
) -> dict[str, Entry]:
    """Return the bots by name: those of [[bot]], then those of [[bots]]. Raises `UserError`."""
    entries: dict[str, Entry] = {}

    def enter(entry: Entry, section: str, advice: str) -> None:
        if entries.setdefault(entry.name, entry) is not entry:
            raise UserError(f"{path}, {section}: the name {entry.name!r} is taken; {advice}")
        if len(entries) > MAX_BOTS:
            raise UserError(f"{path}: there are more than {MAX_BOTS} bots")

    read_singles = [_read_single(table, path, f"bot {n}") for n, table in enumerate(singles, 1)]
    members = [_members(table, path, f"[[bots]] {n}") for n, table in enumerate(groups, 1)]
    own_section = [entry.source for entry in read_singles if entry.source]
    # So that no name changes when a namesake is given a section of its own.
    everywhere = [*own_section, *(source for group in members for source in group.values())]
    names: dict[str, _Names] = {}
    for group in members:
        names |= _names_of(group.values())
    names |= _names_of(source for source in everywhere if source.is_git)
    for number, (table, entry) in enumerate(zip(singles, read_singles, strict=True), 1):
        if "source" in table and "name" not in table and entry.source:
            own = names.get(entry.source.place) or _names_of([entry.source])[entry.source.place]
            entry = _named(table, own, path, f"bot {number}")
        enter(entry, f"bot {number}", "set another name")
    taken = {source.place for source in own_section}
    for number, (table, group) in enumerate(zip(groups, members, strict=True), 1):
        section = f"[[bots]] {number}"
        for text, source in group.items():
            if source.place not in taken:
                entry = _named(_keys_of(table, text, source), names[source.place], path, section)
                shown = source.shown if is_url(text) else text
                enter(entry, section, f"rename or remove {shown}, or give it a [[bot]] with a name")
    return _out_of_each_others_sight(entries, path)


class _Names(NamedTuple):
    """A source's two possible names: its own and its owner's."""

    chosen: str
    other: str


def _names_of(sources: Iterable[Source]) -> dict[str, _Names]:
    """Return the names for each source's place.

    A class's repositories are all called zappy, and then their owners tell them apart.
    """
    parts = {source.place: list(map(_as_name, source.names)) for source in sources}
    owners = defaultdict(set)
    for owner, name in parts.values():
        owners[name].add(owner)
    return {
        place: _Names(owner, name) if len(owners[name]) > 1 else _Names(name, owner)
        for place, (owner, name) in parts.items()
    }


def _as_name(file_name: str) -> str:
    # A file's name may be no UTF-8, and macOS stores é as two characters.
    text = file_name.encode(errors="surrogateescape").decode(errors="replace")
    return name_from(normalize("NFC", text))


def _named(table: dict[str, Any], names: _Names, path: Path, section: str) -> Entry:
    entry = read_entry(table | {"name": names.chosen}, path, section)
    return replace(entry, other_name=names.other)


def _out_of_each_others_sight(entries: dict[str, Entry], path: Path) -> dict[str, Entry]:
    places = [
        each.source.place if each.source else each.entrant and each.entrant.folder
        for each in entries.values()
    ]
    own = [path.absolute(), path.absolute().parent, os.path.expanduser("~")]
    private = tuple(str(each) for each in (*own, *places) if each and not is_url(str(each)))
    return {
        name: replace(each, sandbox=each.sandbox and structs.replace(each.sandbox, private=private))
        for name, each in entries.items()
    }


def _read_single(table: dict[str, Any], path: Path, section: str) -> Entry:
    if "sources" in table:
        raise UserError(f"{path}, {section}: sources belongs under [[bots]]; one bot has a source")
    if "manifest" not in table:
        return read_entry(table, path, section)
    if table.keys() - {"manifest", "name"} or not is_os_string(table["manifest"]):
        raise UserError(
            f"{path}, {section}: manifest is a file's path, and only name can stand beside it"
        )
    manifest = path.parent / table["manifest"]
    merged = read_toml(manifest) | {key: table[key] for key in table.keys() & {"name"}}
    return read_entry(merged, manifest)


def _members(table: dict[str, Any], path: Path, section: str) -> dict[str, Source]:
    """Return the sources of a [[bots]] section, by the text that names each."""
    where = place_in(path, section)
    for key in sorted(table.keys() & {"name", "source", "manifest"}):
        raise UserError(f"{where}: {key} belongs under [[bot]]; [[bots]] takes sources")
    if table.get("build_network") or table.get("build-network"):
        raise UserError(f"{where}: build_network is granted to one hand-in, in its own [[bot]]")
    patterns = table.get("sources")
    patterns = [patterns] if isinstance(patterns, str) else patterns
    if not (patterns and isinstance(patterns, list) and all(map(is_os_string, patterns))):
        raise UserError(f'{where}: give sources, such as "handins/*" or a list of git URLs')
    texts = (text for pattern in patterns for text in _matches(pattern, path, where))
    return {text: _source(text, None, path) for text in texts}


def _keys_of(group: dict[str, Any], text: str, source: Source) -> dict[str, Any]:
    """Return the keys that a [[bots]] section gives to one of its members."""
    keys = {key: value for key, value in group.items() if key != "sources"} | {"source": text}
    if source.ref or not (source.is_git or os.path.exists(f"{source.place}/.git")):
        keys.pop("ref", None)
    return keys


def _matches(pattern: str, path: Path, where: str) -> list[str]:
    folder, pattern = path.absolute().parent, os.path.expanduser(pattern)
    if is_url(pattern) or os.path.lexists(folder / pattern):
        return [pattern]
    found = [
        match
        for match in sorted(glob.glob(pattern, root_dir=folder))  # noqa: PTH207 (it skips dot files)
        if Path(match).name not in {*LITTER, "zappy-results"} and folder / match != path.absolute()
    ]
    if not found:
        accent_hint = "" if pattern.isascii() else f"; {_MAC_ACCENTS}"
        hint = "; write / between folders" if "\\" in pattern else accent_hint
        raise UserError(f"{where}: nothing in {folder} matches {pattern!r}{hint}")
    return found


def read_entry(table: dict[str, Any], path: Path, section: str = "") -> Entry:
    """Read one bot's table. Raises `UserError` for a mistake there, but not in the bot's files."""
    where, home = place_in(path, section), path.absolute().parent
    known = {*HandIn.__struct_fields__, *Manifest.__struct_fields__}
    for key in table:
        if key.replace("-", "_") not in known:
            raise UserError(f"{where}: unknown setting {key!r}{suggestion(key, known)}")
    own = {key for key in table if key.replace("-", "_") in HandIn.__struct_fields__}
    rest = {key: value for key, value in table.items() if key not in own}
    hand_in = _read_hand_in({key: table[key] for key in own}, path, section)
    sandbox = _sandbox(hand_in, home, where)
    if hand_in.source is not None:
        source = _source(hand_in.source, hand_in.ref, path)
        _check_accents(Path(source.place), where)
        has_command = not rest.keys().isdisjoint({"command", "strategy"})
        defaults = {} if has_command else {"command": f"./{PROGRAM}"}
        manifest = read_manifest(defaults | rest, path, section)
        for key in ("folder", "strategy"):
            inner = PurePosixPath(rest.get(key, ""))
            if inner.is_absolute() or ".." in inner.parts:
                raise UserError(f"{where}: beside a source, {key} is a path inside that source")
        entry = Entry(manifest.name or "", manifest, hand_in, sandbox, table, source)
        return replace(entry, subfolder=rest.get("folder", ""), has_command=has_command)
    manifest = read_manifest(rest, path, section)
    entry = Entry(manifest.name or "", manifest, hand_in, sandbox, table)
    folder = manifest.folder or home
    _check_accents(folder, where)
    if hand_in.build or (sandbox and manifest.strategy not in STRATEGIES):
        if section and manifest.folder is None:
            raise UserError(
                f"{where}: build and sandbox need a source or a folder that holds this bot alone"
            )
        return replace(entry, source=Source(str(folder)))
    try:
        return replace(entry, entrant=from_manifest(manifest, folder, sandbox))
    except UserError as error:
        return replace(entry, error=error)
    except OSError as error:
        raise UserError(f"{where}: {error}") from None


def _check_accents(place: Path, where: str) -> None:
    """Raise `UserError` if a path is missing only because the disk spells an accent otherwise.

    That is the teacher's to mend, and must not count as a bot that was never handed in.
    """
    for path in filterfalse(os.path.lexists, (place, *place.parents)):
        others = set(glob.glob("*", root_dir=path.parent)) - {path.name}  # noqa: PTH207 (never fails)
        if normalize("NFC", path.name) in (normalize("NFC", name) for name in others):
            raise UserError(f"{where}: {path} is spelt otherwise on the disk; {_MAC_ACCENTS}")


def _read_hand_in(table: dict[str, Any], path: Path, section: str) -> HandIn:
    where = place_in(path, section)
    for key in ("share", "requirements"):
        if isinstance(table.get(key), str):
            table[key] = [table[key]]
    hand_in = HandIn(**values_from_table(HandIn, table, path, section))
    texts = [("source", hand_in.source), ("ref", hand_in.ref), ("build", hand_in.build or None)]
    for key, value in (*texts, *(("share", each) for each in hand_in.share)):
        if value is not None and not is_os_string(value):
            raise UserError(f"{where}: {key} is empty or holds a NUL")
    for line in hand_in.requirements or ():
        if by_name(line) is None:
            raise UserError(f"{where}: requirements takes names such as numpy>=2, not {line!r}")
    if hand_in.ref is not None and hand_in.source is None:
        raise UserError(f"{where}: ref needs a source that is a git repository")
    return hand_in


def _sandbox(hand_in: HandIn, home: Path, where: str) -> Sandbox | None:
    if not (hand_in.source is not None if hand_in.sandbox is None else hand_in.sandbox):
        return None
    shared = tuple(_absolute(each, home) for each in hand_in.share)
    for folder in shared:
        if not os.path.exists(folder):
            raise UserError(f"{where}: share names {folder}, which does not exist")
    return Sandbox(shared)


def _source(text: str, ref: str | None, path: Path) -> Source:
    if is_url(text):
        url, _, own_ref = text.partition("#")
        return Source(url, own_ref or ref)
    return Source(_absolute(text, path.absolute().parent), ref)


def _absolute(typed: str, folder: Path) -> str:
    return os.path.normpath(folder / os.path.expanduser(typed))
