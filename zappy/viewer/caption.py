"""What a page says about a game beyond the game itself: whose it is, and where it belongs."""

from urllib.parse import urlsplit

from msgspec import Struct


class Caption(Struct, frozen=True, kw_only=True, rename="camel"):
    """A page's title, its names for the teams, and its link back.

    Raises `ValueError` if `back_url` is neither relative nor an http(s) address.
    """

    #: For a team's name in the game, the name to show instead.
    names: dict[str, str] = {}
    #: Such as the game's place in a tournament.
    title: str = ""
    back_url: str = ""
    back_label: str = "Back"

    def __post_init__(self) -> None:
        if urlsplit(self.back_url.strip()).scheme not in ("", "http", "https"):
            raise ValueError(f"the link back must be relative or http(s), not {self.back_url!r}")

    def name_of(self, team: str) -> str:
        return self.names.get(team, team)
