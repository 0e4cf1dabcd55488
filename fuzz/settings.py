"""The target for flags, endpoints and the TOML files that users write."""

import io
from contextlib import redirect_stdout, suppress

from fuzz.common import Finding, Target, scratch_file, split
from zappy.arena.ladder.plan import read_ladder
from zappy.arena.match.manifest import from_argument
from zappy.arena.tournament.plan import read_plan
from zappy.base.errors import UserError
from zappy.base.settings import narrowed, parse_settings
from zappy.game.settings import GameSettings
from zappy.net.ports.endpoints import Endpoint
from zappy.server.settings import ServerSettings


def settings(data: bytes) -> None:
    """The first byte chooses what the rest is: flags, an endpoint, or a kind of file."""
    (mode,), data = split(data, 1)
    # The parsers open files that their input names, so no path may be absolute or climb.
    for slash in (b"/", b"\\u002f", b"\\u002F", b"\\U0000002f", b"\\U0000002F"):
        data = data.replace(slash, b"_/")
    path = scratch_file("given.toml", data)
    scratch_file("bot.toml", b'strategy = "forager"\n')
    scratch_file("bot.py", b"")
    # As a command line would hold it.
    text = data.replace(b"\0", b"").decode(errors="surrogateescape")
    with suppress(UserError):
        match mode % 7:
            case 0:
                _parse_flags(text.split("\n"))
            case 1:
                with suppress(ValueError):
                    Endpoint.parse(text, path.parent, ("team", "dialect"))
            case 2:
                _parse_flags(["--config", str(path)])
            case 3:
                read_plan(path)
            case 4:
                from_argument(path.name, path.parent)
            case 5:
                from_argument(text, path.parent)
            case 6:
                read_ladder(path)


def _parse_flags(words: list[str]) -> None:
    try:
        with redirect_stdout(io.StringIO()):
            narrowed(parse_settings(ServerSettings(), words, "zappy", ""), GameSettings, seed=0)
    except SystemExit as stop:
        if stop.code:
            raise Finding(f"the parser exited with {stop.code}") from stop


_SERVER = b'port = 1\nteams = ["a", "b"]\nlisten = ["tls:2:team=a"]\nrecord = "x"\nverbose = true\n'
_BOT = b'name = "a"\ncommand = ["{python}", "bot.py"]\nfolder = "."\nenv = {A = 1}\n'
_TOURNAMENT = (
    b'name = "t"\nseed = 1\n[game]\nwidth = 9\n[[bot]]\nmanifest = "bot.toml"\n[[bot]]\n%b'
    b'[[bot]]\nstrategy = "idle"\n[[stage]]\nformat = "swiss"\nrounds = 2\nbest_of = 3\ntop = 2\n'
) % _BOT
_HAND_INS = (
    b'[[bots]]\nsources = "*.py"\nbuild = "make"\ncommand = "ai"\nsandbox = false\nmax_size = 5\n'
    b'[[bot]]\nname = "git"\nsource = "git@host:a.git"\nref = "main"\n'
)
_SETTING_NAMES = [name.encode() for name in ServerSettings.__struct_fields__]

SETTINGS = Target(
    settings,
    [
        b"\0-p\n1\n-n\na\nb\n--listen\ntcp:2:dialect=compact\n--record=~x\n-v\noff",
        b"\1tls:1:interface=[::1]:certKey=~a\\:b",
        b"\1unix:a:team=red",
        b"\2" + _SERVER,
        b"\3" + _TOURNAMENT,
        b"\3" + _HAND_INS + b"[[stage]]\nteams = 3\n",
        b"\6games = 5\nkeep_games = 9\n" + _HAND_INS,
        b"\4" + _BOT,
        b'\4strategy = "bot.py"\nteammates = "per-slot"\n',
        b"\5{python} 'bot.py' -p {port}",
    ],
    [b"\\u0000", b"\\n", b"~", b"=--", b"\n--\n", b".toml", b".py", b"1979-05-27", b"nan"]
    + [b"0x" + b"f" * 60, b"a" * 60, b"--config\n", b"[[", b"]]", b"{}", b'""']
    + [form % name for name in _SETTING_NAMES for form in (b"\n--%b\n", b"\n%b = ")],
)
