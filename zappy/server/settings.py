"""Every setting of the game server. A field's name is its TOML key and its long flag."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

from zappy.base.errors import SettingError
from zappy.base.settings import Setting, combined, narrowed
from zappy.game.rules.sets import RULES
from zappy.game.settings import GameSettings, Seed
from zappy.net.hosting import HostingSettings, endpoint_setting
from zappy.net.ports.endpoints import Endpoint
from zappy.replay.format import DEFAULT_MAX_MIB, MaxRecord
from zappy.server.clocks.settings import ClockSettings, SpeedFrom
from zappy.session.broadcasts import BroadcastLimit
from zappy.wire.dialects import DIALECTS, GRAPHIC, DialectName

MAX_TEAMS = 1000
MAX_TEAM_NAME = 255


if TYPE_CHECKING:

    class _Groups(HostingSettings, GameSettings, ClockSettings, frozen=True): ...
else:
    _Groups = combined(HostingSettings, GameSettings, ClockSettings)


def _game_endpoint(text: str, folder: Path) -> Endpoint:
    endpoint = Endpoint.parse(text, folder, options=("team", "dialect"))
    if endpoint.options.get("dialect", "epitech") not in DIALECTS:
        raise ValueError("the dialect must be one of " + ", ".join(DIALECTS))
    return endpoint


_PORT = Setting(
    "listen for AIs and GUIs on this port; 0 picks a free one", "-p", "PORT", (0, 65535)
)
_LISTEN = Setting(
    "also listen here, such as tls:4243:team=red or tcp:4244:dialect=compact",
    metavar="ENDPOINT",
    parse=_game_endpoint,
)
_BROADCAST_RATE = Setting(
    "how much a team may broadcast in a unit; 0 means no limit", None, "BYTES", (0, 2**30)
)
_GUI_IDS = Setting(
    "send GUIs a player's id as #3 or as 3 (default: as the dialect does)",
    metavar="HOW",
    choices=("hash", "bare"),
)


class ServerSettings(_Groups, frozen=True, kw_only=True):
    """Takes each flag of `zappy serve` as a keyword, and raises `ValueError` for a bad value."""

    HELP_GROUPS: ClassVar = {
        "The game": "port width height teams clients freq rules dialect seed display_eggs "
        "match_duration auto_start",
        "How time passes": "clock think_ms start_ms join_ms",
        "Watching": "web_port web_host gui_listen gui_ids gui_speed_from gui_read_only",
        "Logs and recordings": "verbose log_file log_format record record_dir max_record result",
        "More ports, and TLS": "interface listen tls_cert tls_key",
        "Steering a running server": "script admin admin_token_file admin_ca manhole "
        "authorized_keys state_dir",
        "Limits": "max_connections max_per_address handshake_timeout max_line max_client_output "
        "max_total_output max_broadcast_rate max_eggs",
    }

    port: Annotated[int, _PORT] = 4242
    listen: Annotated[tuple[Endpoint, ...], _LISTEN] = ()
    dialect: DialectName = None
    seed: Seed = None  # type: ignore[assignment]
    auto_start: Annotated[
        bool, Setting("begin at once; with off, greet nobody until /start", "-s")
    ] = True
    verbose: Annotated[bool, Setting("log the reason for every ko and death", "-v")] = False
    max_broadcast_rate: Annotated[int, _BROADCAST_RATE] = 4096
    record: Annotated[Path | None, Setting("write a replay to this file", metavar="FILE")] = None
    record_dir: Annotated[
        Path | None, Setting("write a replay of every game into this folder", metavar="DIR")
    ] = None
    max_record: MaxRecord = DEFAULT_MAX_MIB
    result: Annotated[
        Path | None, Setting("write the result to this file, in JSON", metavar="FILE")
    ] = None
    script: Annotated[
        Path | None, Setting("run this file's console commands at their times", metavar="FILE")
    ] = None
    gui_listen: Annotated[
        Endpoint | None, endpoint_setting("listen for GUIs here, and refuse them elsewhere")
    ] = None
    gui_ids: Annotated[str | None, _GUI_IDS] = None
    gui_speed_from: SpeedFrom = ()
    gui_read_only: Annotated[
        bool, Setting("let no GUI or browser change the frequency, even on this computer")
    ] = False
    admin: Annotated[Endpoint | None, endpoint_setting("listen for zappy admin here")] = None
    admin_token_file: Annotated[
        Path | None, Setting("admit operators who have a token from this file", metavar="FILE")
    ] = None
    admin_ca: Annotated[
        Path | None,
        Setting("admit operators with a certificate from this authority", metavar="FILE"),
    ] = None
    web_port: Annotated[
        Endpoint | None, endpoint_setting("serve the viewer, /metrics and /healthz here")
    ] = None
    web_host: Annotated[
        tuple[str, ...],
        Setting("let the viewer be opened under these host names too", metavar="NAME"),
    ] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_teams(self.teams)
        if self.record and self.record_dir:
            raise SettingError("give --record or --record-dir, not both")
        if self.gui_read_only and self.gui_speed_from:
            raise SettingError("give --gui-read-only or --gui-speed-from, not both")
        for team in sorted(self.tied_teams.difference(self.teams)):
            raise SettingError(f"--listen names the team {team!r}, which is not in this game")
        if (eggs := self.clients * len(self.teams)) > self.max_eggs:
            raise SettingError(
                f"{len(self.teams)} teams of {self.clients} clients need {eggs} eggs, "
                f"but --max-eggs is {self.max_eggs}"
            )

    def with_teams(self, teams: Sequence[str]) -> Self:
        """Return these settings for other teams. Each takes the ports of the team in its place."""
        if self.tied_teams and len(teams) != len(self.teams):
            raise SettingError(
                f"teams have ports of their own here, so name {len(self.teams)}, not {len(teams)}"
            )
        successors = dict(zip(self.teams, teams, strict=False))
        listen = list(self.listen)
        for index, each in enumerate(self.listen):
            if (team := each.options.get("team")) is not None:
                listen[index] = replace(each, options={**each.options, "team": successors[team]})
        return narrowed(self, type(self), teams=tuple(teams), listen=tuple(listen))

    @property
    def dialect_name(self) -> str:
        return self.dialect or RULES[self.rules].dialect

    @property
    def keeps_records(self) -> bool:
        return bool(self.record or self.record_dir or self.result)

    @property
    def finds_mistakes(self) -> bool:
        """Whether anybody would be shown the bots' mistakes, whose finding takes time."""
        return bool(self.verbose or self.keeps_records or self.web_port)

    def new_broadcast_limit(self) -> BroadcastLimit | None:
        """Return one game's limit. The bursts of all teams together fill a quarter of a backlog."""
        burst = max(self.max_line, self.max_client_output // 4 // len(self.teams))
        heard = self.max_total_output // 2 // len(self.teams)
        rate = self.max_broadcast_rate
        return BroadcastLimit(rate, burst, heard) if rate else None

    @property
    def shares(self) -> int:
        """A team with a listener of its own has its own share of the connections."""
        return len({endpoint.options.get("team") for endpoint in self.game_endpoints})

    @property
    def tied_teams(self) -> set[str]:
        """Teams that can be joined only through a listener of their own."""
        return {each.options["team"] for each in self.listen if "team" in each.options}


def _check_teams(teams: tuple[str, ...]) -> None:
    if not 1 <= len(teams) <= MAX_TEAMS:
        raise SettingError(f"a game needs from 1 to {MAX_TEAMS} teams, not {len(teams)}")
    for index, name in enumerate(teams):
        if name == GRAPHIC.decode():
            raise SettingError("a team cannot be named GRAPHIC: that is how a GUI says what it is")
        if name in teams[:index]:
            raise SettingError(f"the team {name!r} is named twice")
        if not (0 < len(name) <= MAX_TEAM_NAME and name.isprintable() and name == name.strip()):
            raise SettingError(
                f"the team name {name[:40]!r} must be 1 to {MAX_TEAM_NAME} printable "
                "characters, with no space at either end"
            )
