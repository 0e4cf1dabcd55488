"""What the files of a tournament and of a ladder have in common."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from msgspec import Struct

from zappy.arena.intake.entries import Entry, HandIn, read_entries
from zappy.arena.match.job import MatchRules
from zappy.base.errors import UserError
from zappy.base.files import read_toml
from zappy.base.settings import MAX_SEED, Setting, values_from_table

H = TypeVar("H", bound="Heading")


class Heading(Struct, frozen=True, kw_only=True):
    """The keys at the top of the file."""

    name: Annotated[str, Setting("")] = "Zappy tournament"
    seed: Annotated[int, Setting("", within=(0, MAX_SEED))] = 0
    #: Whether pages may show what the bots print.
    publish_output: Annotated[bool, Setting("")] = False


class EventFile:
    """Reads the parts of a tournament's or a ladder's file. A mistake raises `UserError`."""

    def __init__(self, path: Path, own_sections: tuple[str, ...] = ()) -> None:
        self._path = path
        self._top = table = read_toml(path)
        self.game = table.pop("game", {})
        self.sections = {key: self._take(key) for key in ("bot", "bots", *own_sections)}
        if not isinstance(self.game, dict):
            raise UserError(f"{path}: write the game's settings under [game]")
        for key, value in table.items():
            if key in (*HandIn.__struct_fields__, "sources"):
                raise UserError(f"{path}: {key} belongs under [[bot]] or [[bots]]")
            if isinstance(value, dict | list):
                known = ", ".join(f"[[{name}]]" for name in self.sections)
                raise UserError(f"{path}: unknown section {key!r}; there are [game], {known}")
        for key in table.keys() & set(MatchRules.__struct_fields__):
            raise UserError(f"{path}: {key} belongs under [game]")

    def heading(self, kind: type[H]) -> H:
        for key in self.game.keys() & set(kind.__struct_fields__):
            raise UserError(f"{self._path}: {key} belongs at the top, before [game]")
        return kind(**values_from_table(kind, self._top, self._path))

    def rules(self) -> MatchRules:
        return MatchRules(**values_from_table(MatchRules, self.game, self._path, "[game]"))

    @property
    def deciding_keys(self) -> dict[str, Any]:
        """The keys of [game] that can change a result, and so not the size of its replay."""
        return {k: v for k, v in self.game.items() if k.replace("-", "_") != "max_record"}

    def entries(self) -> dict[str, Entry]:
        return read_entries(self.sections["bot"], self.sections["bots"], self._path)

    def _take(self, key: str) -> list[dict[str, Any]]:
        tables = self._top.pop(key, [])
        if not (isinstance(tables, list) and all(isinstance(each, dict) for each in tables)):
            raise UserError(f"{self._path}: begin each {key} with [[{key}]], in double brackets")
        return tables
