"""Every setting of the game server. A field's name is its TOML key and its long flag."""

from pathlib import Path
from typing import Annotated

from zappy.game.rules import RULES
from zappy.game.settings import MAX_SLOTS, GameSettings
from zappy.net.endpoints import Endpoint
from zappy.net.errors import UserError
from zappy.net.hosting import HostingSettings, endpoint_setting
from zappy.net.settings import Setting
from zappy.server import game_flags as flags
from zappy.wire.dialects import DIALECTS, GRAPHIC

MAX_TEAMS = 1000
MAX_TEAM_NAME = 255

_GAME = GameSettings()


def _game_endpoint(text: str, folder: Path) -> Endpoint:
    endpoint = Endpoint.parse(text, folder, options=("team", "dialect"))
    if endpoint.options.get("dialect", "epitech") not in DIALECTS:
        raise ValueError("the dialect must be one of " + ", ".join(DIALECTS))
    return endpoint


class ServerSettings(HostingSettings, frozen=True, kw_only=True):
    port: Annotated[
        int, Setting("port for AIs and GUIs; 0 picks a free one", "-p", "PORT", (0, 65535))
    ] = 4242
    listen: Annotated[
        tuple[Endpoint, ...],
        Setting(
            "more game listeners, such as tls:4243:team=red or tcp:4244:dialect=compact",
            metavar="ENDPOINT",
            parse=_game_endpoint,
        ),
    ] = ()
    width: flags.Width = _GAME.width
    height: flags.Height = _GAME.height
    teams: Annotated[tuple[str, ...], Setting("team names", "-n", "NAME")] = _GAME.teams
    clients: flags.Clients = _GAME.slots
    freq: flags.Frequency = _GAME.frequency
    rules: flags.RulesName = _GAME.rules
    dialect: flags.DialectName = None
    seed: flags.Seed = None
    auto_start: Annotated[bool, Setting("off: greet nobody until /start", "-s")] = True
    display_eggs: flags.DisplayEggs = _GAME.display_eggs
    match_duration: Annotated[
        int, Setting("end the game after this long; 0 for never", "-t", "SECONDS", (0, 10**8))
    ] = _GAME.match_duration
    verbose: Annotated[bool, Setting("log the reason for every ko and death", "-v")] = False
    max_eggs: Annotated[int, Setting("unhatched eggs on the map", within=(1, MAX_SLOTS))] = (
        _GAME.max_eggs
    )
    clock: flags.ClockName = "realtime"
    think_ms: flags.ThinkMs = 1000
    start_ms: flags.StartMs = 5000
    join_ms: flags.JoinMs = 500
    record: Annotated[Path | None, Setting("write a replay", metavar="FILE")] = None
    result: Annotated[Path | None, Setting("write the result, in JSON", metavar="FILE")] = None
    script: Annotated[
        Path | None, Setting("run console commands at given times", metavar="FILE")
    ] = None
    gui_listen: Annotated[
        Endpoint | None, endpoint_setting("a listener for GUIs, which then may use no other")
    ] = None
    gui_ids: Annotated[
        str | None,
        Setting(
            "whether GUIs get #3 or 3; the dialect's way if not given",
            None,
            "HOW",
            None,
            ("hash", "bare"),
        ),
    ] = None
    gui_read_only: Annotated[bool, Setting("GUIs cannot change the frequency")] = False
    admin: Annotated[Endpoint | None, endpoint_setting("a listener for zappy admin")] = None
    admin_token_file: Annotated[
        Path | None, Setting("tokens that admit an operator", metavar="FILE")
    ] = None
    admin_ca: Annotated[
        Path | None, Setting("authority whose certificates admit an operator", metavar="FILE")
    ] = None
    web_port: Annotated[
        Endpoint | None, endpoint_setting("serve the viewer, /metrics and /healthz")
    ] = None
    web_host: Annotated[
        tuple[str, ...], Setting("more host names under which the viewer answers", metavar="NAME")
    ] = ()

    def __post_init__(self) -> None:
        _check_teams(self.teams)
        for team in sorted(self.tied_teams.difference(self.teams)):
            raise UserError(f"--listen names the team {team!r}, which is not in this game")
        if (eggs := self.clients * len(self.teams)) > self.max_eggs:
            raise UserError(
                f"{len(self.teams)} teams of {self.clients} clients need {eggs} eggs, "
                f"but --max-eggs is {self.max_eggs}"
            )

    @property
    def dialect_name(self) -> str:
        return self.dialect or RULES[self.rules].dialect

    @property
    def tied_teams(self) -> set[str]:
        """Teams that can be joined only through a listener of their own."""
        return {each.options["team"] for each in self.listen if "team" in each.options}

    def game_settings(self, seed: int) -> GameSettings:
        return GameSettings(
            width=self.width,
            height=self.height,
            teams=self.teams,
            slots=self.clients,
            frequency=self.freq,
            rules=self.rules,
            seed=seed,
            display_eggs=self.display_eggs,
            match_duration=self.match_duration,
            max_eggs=self.max_eggs,
        )


def _check_teams(teams: tuple[str, ...]) -> None:
    if not 1 <= len(teams) <= MAX_TEAMS:
        raise UserError(f"a game needs from 1 to {MAX_TEAMS} teams, not {len(teams)}")
    for index, name in enumerate(teams):
        if name == GRAPHIC.decode():
            raise UserError("a team cannot be named GRAPHIC: that is how a GUI says what it is")
        if name in teams[:index]:
            raise UserError(f"the team {name!r} is named twice")
        if not (0 < len(name) <= MAX_TEAM_NAME and name.isprintable() and name == name.strip()):
            raise UserError(
                f"the team name {name[:40]!r} must be 1 to {MAX_TEAM_NAME} printable "
                "characters, with no space at either end"
            )
