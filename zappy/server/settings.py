"""Every setting of the game server. A field's name is its TOML key and its long flag."""

from pathlib import Path
from typing import Annotated

from zappy.game.rules import RULES
from zappy.game.settings import MAX_SIDE, MAX_SLOTS, GameSettings
from zappy.game.units import MAX_FREQUENCY
from zappy.net.endpoints import Endpoint
from zappy.net.errors import UserError
from zappy.net.hosting import HostingSettings, endpoint_setting
from zappy.net.settings import Setting
from zappy.wire.dialects import DIALECTS, GRAPHIC

MAX_SEED = 2**53 - 1  # the most that a JSON reader is sure to keep exact
MAX_TEAMS = 1000
MAX_TEAM_NAME = 255

_GAME = GameSettings()
_MS = (0, 86_400_000)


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
    width: Annotated[int, Setting("map width", "-x", within=(1, MAX_SIDE))] = _GAME.width
    height: Annotated[int, Setting("map height", "-y", within=(1, MAX_SIDE))] = _GAME.height
    teams: Annotated[tuple[str, ...], Setting("team names", "-n", "NAME")] = _GAME.teams
    clients: Annotated[
        int, Setting("slots that each team starts with", "-c", within=(1, MAX_SLOTS))
    ] = _GAME.slots
    freq: Annotated[int, Setting("time units a second", "-f", within=(1, MAX_FREQUENCY))] = (
        _GAME.frequency
    )
    rules: Annotated[str, Setting("what happens", metavar="NAME", choices=tuple(RULES))] = (
        _GAME.rules
    )
    dialect: Annotated[
        str, Setting("how it is spelled", metavar="NAME", choices=tuple(DIALECTS))
    ] = "epitech"
    seed: Annotated[
        int | None, Setting("decides all chance; random if not given", within=(0, MAX_SEED))
    ] = None
    auto_start: Annotated[bool, Setting("off: greet nobody until /start", "-s")] = True
    display_eggs: Annotated[bool, Setting("show eggs in Look", "-e")] = _GAME.display_eggs
    match_duration: Annotated[
        int, Setting("end the game after this long; 0 for never", "-t", "SECONDS", (0, 10**8))
    ] = _GAME.match_duration
    verbose: Annotated[bool, Setting("log the reason for every ko and death", "-v")] = False
    max_eggs: Annotated[int, Setting("unhatched eggs on the map", within=(1, MAX_SLOTS))] = (
        _GAME.max_eggs
    )
    clock: Annotated[
        str,
        Setting(
            "lockstep: time waits for the bots", metavar="NAME", choices=("realtime", "lockstep")
        ),
    ] = "realtime"
    think_ms: Annotated[
        int, Setting("lockstep: a player's time for one standstill; 0 for ever", None, "MS", _MS)
    ] = 1000
    start_ms: Annotated[
        int, Setting("lockstep: wait for each team's first player", None, "MS", _MS)
    ] = 5000
    join_ms: Annotated[int, Setting("lockstep: wait for a teammate", None, "MS", _MS)] = 500
    record: Annotated[Path | None, Setting("write a replay", metavar="FILE")] = None
    result: Annotated[Path | None, Setting("write the result, in JSON", metavar="FILE")] = None
    script: Annotated[
        Path | None, Setting("run console commands at given times", metavar="FILE")
    ] = None
    gui_listen: Annotated[
        Endpoint | None, endpoint_setting("a listener for GUIs, which then may use no other")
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
