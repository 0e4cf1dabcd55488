"""The command line: what a server must take, and what it must refuse."""

import re
import signal
from collections.abc import Sequence
from typing import NamedTuple

from zappy.base.errors import EXIT_FAILURE
from zappy.checker.catalogue import Group
from zappy.checker.server.stage.player import join, knock
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.target import ALONE, HIGH_FREQUENCY, Flags, Setup, spell_flags
from zappy.checker.verdicts import (
    Area,
    Fault,
    Inconclusive,
    NotApplicable,
    ProgramExit,
    on_fault,
    quoted,
)
from zappy.game.commands import Verb
from zappy.wire.dialects import KO

FLAGS = Group("flags", needs_start=True, area=Area.FLAGS)

_USUAL = Setup().flags()
_REFUSAL_SECONDS, _USAGE_SECONDS = 10, 1


class _Start(NamedTuple):
    is_serving: bool
    ending: ProgramExit | None


async def _try(scene: ServerScene, flags: Flags) -> _Start:
    """Start the server with these flags, and see whether it serves or exits."""
    await scene.stop_server()
    await scene.start_server(flags)
    scene.is_over = True
    client = scene.new_connection("client")
    # Some servers listen first and read their flags afterwards, so only a greeting counts.
    if await scene.dial(client) and await client.read(scene.deadline()):
        return _Start(True, None)
    return _Start(False, await scene.ending(_REFUSAL_SECONDS if client.is_closed else 0))


def _judge_exit(what: str, ending: ProgramExit | None) -> None:
    expected = f"a message and an exit for {what}"
    if ending is None:
        raise Fault(expected, "it neither exits nor greets a client")
    if ending.status is None or ending.status < 0:
        cause = "it divides by the value before it checks it" * (ending.signal == signal.SIGFPE)
        fault = Fault(expected, f"it {ending.what}", cause)
        fault.ending = ending
        raise fault


async def _refuses(scene: ServerScene, what: str, **changes: Sequence[str]) -> None:
    start = await _try(scene, _USUAL | changes)
    if start.is_serving:
        raise Fault(f"a message and an exit for {what}", "it starts a game")
    _judge_exit(what, start.ending)


def _needs_school_flags(scene: ServerScene) -> None:
    if not scene.run.target.has_school_flags:
        raise NotApplicable("your command fixes the flags")


async def _serves(scene: ServerScene, flags: Flags, what: str) -> None:
    start = await _try(scene, flags)
    if not start.is_serving:
        got = f"it {start.ending.what}" if start.ending else "it greets nobody"
        fault = Fault(f"a game {what}", got, is_sure=True)
        fault.ending = start.ending
        raise fault
    scene.is_over = False


@FLAGS.check("handshake.welcome handshake.map-size")
async def any_order(scene: ServerScene) -> None:
    """The flags may come in any order."""
    _needs_school_flags(scene)
    await _serves(scene, dict(reversed(_USUAL.items())) | {"port": []}, "with the flags reversed")
    await join(scene, 1)


@FLAGS.check("timing.fork timing.frequency")
async def default_frequency(scene: ServerScene) -> None:
    """Without its flag, the frequency is 100."""
    _needs_school_flags(scene)
    flags = {name: words for name, words in _USUAL.items() if name != "freq"}
    await _serves(scene, flags, "without the frequency's flag")
    player, units = await join(scene), scene.rules.durations[Verb.FORK]
    began = scene.now
    if (await player.ask(Verb.FORK)).text == KO:
        raise NotApplicable("without that flag it refuses a Fork, which then cannot be timed")
    # Some servers answer first and wait afterwards.
    line = await player.ask(Verb.INVENTORY)
    seconds = line.time - began
    if not 0.7 * units / 100 < seconds < 1.5 * units / 100 + scene.delay_since(player.born_at):
        scene.excuse_lateness(scene.units(seconds) - units, player.born_at)
        raise Fault(f"a Fork of {units / 100} s", f"one of {seconds:.2f} s", at=line)


@FLAGS.check("commands.moves", setup=Setup(freq=HIGH_FREQUENCY))
async def high_frequency(scene: ServerScene) -> None:
    """The game can be played at a frequency above 100."""
    start = await _try(scene, scene.setup.flags())
    if start.ending and (start.ending.status or 0) > 0:
        scene.note(
            f"It refuses a frequency of {scene.setup.freq}, which whoever tests an AI will want."
        )
        return
    scene.is_over = False
    try:
        await (await join(scene)).walk(Verb.LEFT, Verb.FORWARD, Verb.RIGHT)
    except Fault as fault:
        if fault.blame == "hunger.lifetime":
            fault.blame, fault.like = "", (fault.blame,)
        raise


@FLAGS.check()
async def empty_map(scene: ServerScene) -> None:
    """A width of 0 is refused."""
    await _refuses(scene, "a width of 0", width=["0"])


@FLAGS.check(like="empty-map")
async def not_a_number(scene: ServerScene) -> None:
    """A height that is not a number is refused."""
    await _refuses(scene, "a height of `ten`", height=["ten"])


@FLAGS.check()
async def negative_clients(scene: ServerScene) -> None:
    """A negative number of clients is refused."""
    start = await _try(scene, _USUAL | {"clients": ["-1"]})
    if not start.is_serving:
        _judge_exit("-1 clients", start.ending)
    elif scene.is_classic:
        scene.note("Like the classic reference server, it starts a game for -1 clients a team.")
    else:
        raise Fault("a message and an exit for -1 clients", "it starts a game")


@FLAGS.check()
async def zero_frequency(scene: ServerScene) -> None:
    """A frequency of 0 is refused."""
    await _refuses(scene, "a frequency of 0", freq=["0"])


@FLAGS.check(lane="teams")
async def duplicate_teams(scene: ServerScene) -> None:
    """Two teams cannot have the same name."""
    await _refuses(scene, "two teams named red", teams=["red", "red"])


@FLAGS.check(lane="teams")
async def graphic_team(scene: ServerScene) -> None:
    """No team can be named GRAPHIC, since that word makes a client a GUI."""
    start = await _try(scene, _USUAL | {"teams": ["red", "GRAPHIC"]})
    if start.is_serving:
        scene.note("It accepts a team named GRAPHIC, whose AIs cannot be told from GUIs.")
    else:
        _judge_exit("a team named GRAPHIC", start.ending)


async def _start_on_taken_port(scene: ServerScene) -> ProgramExit | None:
    await scene.stop_server()
    await scene.start_server(_USUAL, port_is_taken=True)
    scene.is_over = True
    return await scene.ending(_REFUSAL_SECONDS + scene.delay_since(scene.now - 10) * 5)


@FLAGS.check(lane="exits")
async def port_taken(scene: ServerScene) -> None:
    """If its port is in use, the server says so and exits."""
    ending = await scene.once(_start_on_taken_port)
    if ending is None:
        # Some servers try again until the port is free, and none can be told from a slow start.
        scene.note(
            f"It still runs after {_REFUSAL_SECONDS} s on a port that is in use, "
            "so a script cannot tell that it serves nobody."
        )
    else:
        _judge_exit("a port that is in use", ending)
        if not ending.output:
            scene.note("It exits without a word if its port is in use.")


@FLAGS.check("empty-map", lane="exits")
async def exit_status(scene: ServerScene) -> None:
    """After an error, the exit status is 84."""
    scene.modern_only()
    empty = _USUAL | {"width": ["0"]}
    errors = [
        ("a width of 0", empty, (await _try(scene, empty)).ending),
        ("a port that is in use", _USUAL, await scene.once(_start_on_taken_port)),
    ]
    for what, flags, ending in errors:
        if (
            ending
            and ending.status is not None
            and ending.status >= 0
            and ending.status != EXIT_FAILURE
        ):
            has_leaked = any("LeakSanitizer" in each for each in ending.output)
            cause = "it leaks memory, and the sanitizer then sets the status" * has_leaked
            expected = f"status {EXIT_FAILURE} for {what}"
            fault = Fault(expected, f"status {ending.status}", cause, is_sure=True)
            fault.ending, fault.flags = ending, spell_flags(flags, scene.run.game)
            raise fault
    if not any(ending and ending.status == EXIT_FAILURE for *_, ending in errors):
        raise Inconclusive("no error made the server exit")


@FLAGS.check(lane="usage")
async def usage(scene: ServerScene) -> None:
    """Asked for help, or started with no flags, the server prints a usage text that names them."""
    _needs_school_flags(scene)
    said: list[str] = []
    for words in (["--help"], ["-help"], []):
        await scene.stop_server()
        await scene.start_server({ALONE: words})
        scene.is_over, server, limit = True, scene.server, scene.deadline() + _USAGE_SECONDS
        assert server is not None
        while not _is_usage(server.output()) and scene.now < limit and not await scene.ending(0.1):
            pass
        if _is_usage(server.output()):
            return
        said = said or server.last_words()
    if scene.run.target.is_wrapped:
        scene.note("No usage text came for --help, -help or no flags, through your command.")
        return
    got = f"only `{said[0]}`" if said else "nothing"
    raise Fault("a text that names -p, -x, -y and -n, for --help, -help or no flags", got)


def _is_usage(lines: list[str]) -> bool:
    return len(set(re.findall(r"(?<![\w-])-([pxyn])\b", "\n".join(lines)))) == 4


@FLAGS.check(lane="usage", units=0)
async def many_slots(scene: ServerScene) -> None:
    """A team may have 20 slots."""
    if most := scene.run.most_clients:
        scene.note(f"It refuses {Setup().clients} slots a team, so it was checked with {most}.")
    else:
        await _serves(scene, _USUAL, f"with {Setup().clients} slots a team")


@FLAGS.check("handshake.welcome", setup=Setup(teams=("red", "blue", "Green3", "x")))
async def many_teams(scene: ServerScene) -> None:
    """There may be more than two teams."""
    for index, name in enumerate(scene.setup.teams):
        with on_fault(expected=f"a welcome to the team {quoted(name.encode())}"):
            await join(scene, index)


@FLAGS.check(like="many-teams", setup=Setup(teams=("Team-1", "équipe_2", "a" * 32)))
async def team_names(scene: ServerScene) -> None:
    """A team's name may be long, and may have signs and accents."""
    what = "the teams " + ", ".join(scene.setup.teams)
    if not (start := await _try(scene, scene.setup.flags())).is_serving:
        _judge_exit(what, start.ending)
        scene.note(f"It does not start with {what}, so some names need changing for it.")
        return
    scene.is_over = False
    for name in scene.setup.teams:
        if not await (await knock(scene, name)).read_welcome():
            scene.note(f"It starts with a team named {name}, which then no AI can join.")
