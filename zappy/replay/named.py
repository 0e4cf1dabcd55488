"""Reads a replay for people, who know a match's bots by their names and not as `team1`."""

from typing import Any

from msgspec import structs
from msgspec.msgpack import Decoder

from zappy.game import events as ev
from zappy.game.picture import Picture
from zappy.replay.format import EVENT_TYPES, Header, Note
from zappy.replay.reader import Frame, Replay
from zappy.replay.result import Result

_MAY_NAME_A_TEAM = frozenset(
    kind
    for kind in EVENT_TYPES
    if {"team", "winner", "action"}.intersection(kind.__struct_fields__)
)


class NamedReplay(Replay):
    """A replay in which each team has its bot's name, wherever the game had another.

    Its events are not those that were recorded, so it cannot be verified or served.
    """

    def name_of(self, team: str) -> str:
        """Return the name that is shown for a team of the game."""
        return self.header.names.get(team, team)

    def read(self, frame: Frame, decoder: Decoder[Any] | None = None) -> Any:
        content = super().read(frame, decoder)
        if isinstance(content, Header):
            teams = tuple(content.names.get(team, team) for team in content.settings.teams)
            structs.force_setattr(content.settings, "teams", teams)
        elif self.header.names:
            for record in _records_in(content):
                self._rename(record)
        return content

    def _rename(self, record: Any) -> None:
        for field in ("team", "winner"):
            if team := getattr(record, field, None):
                structs.force_setattr(record, field, self.name_of(team))
        if isinstance(record, Picture):
            record.team_names = list(map(self.name_of, record.team_names))
        elif isinstance(record, Result):
            for each in record.teams:
                each.name = self.name_of(each.name)


def _records_in(content: object) -> list[object]:
    """Return whatever may name a team in a frame's content."""
    match content:
        case list():
            named = [each for each in content if type(each) in _MAY_NAME_A_TEAM]
            return [each.action if isinstance(each, ev.Operate) else each for each in named]
        case Picture():
            return [content, *content.players.values(), *content.eggs.values()]
        case Note():
            return list(content.printed)
    return [content]
