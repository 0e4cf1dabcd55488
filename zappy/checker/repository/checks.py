"""The checks of a repository itself. Each program's own run inside those of the group `starts`."""

from functools import partial
from pathlib import Path

from zappy.checker.catalogue import Group, Phase
from zappy.checker.clients.program_log import ProgramLog, fault_of_ending
from zappy.checker.inspection import read_ai, read_client
from zappy.checker.repository.building import Built
from zappy.checker.repository.scene import RepositoryScene
from zappy.checker.repository.together import GAME_SECONDS, JointGame, RelayedLog, play_together
from zappy.checker.server.launch.program import read_command
from zappy.checker.verdicts import (
    Area,
    Blocked,
    CannotStart,
    Direction,
    Fault,
    Inconclusive,
    NotApplicable,
    NotAsked,
    ProgramExit,
)
from zappy.programs.blame import Unusable
from zappy.programs.handin.failures import FailedBuild, absent_libraries, lacking_here
from zappy.programs.handin.layout import is_its_own
from zappy.programs.roles import Role, roles_named_in
from zappy.programs.supervision.last_words import what_is_lacking

BUILD = Group("build", phase=Phase.EARLY, area=Area.BUILD)
STARTS = Group("starts", area=Area.STABILITY)
TOGETHER = Group("together", phase=Phase.LATE, area=Area.STABILITY)

_SILENT_SECONDS = GAME_SECONDS / 2


def _not_built(built: Built, role: Role) -> Exception:
    """Return why there is no such program: a fault, or this computer's lack of a tool."""
    expected, own = f"a program {role.program}", built.own_failures.get(role)
    # Its own rule ran second, and may only have stumbled over what the first try left.
    failure = built.failure if not own or (built.failure and built.failure.names(role)) else own
    errors = failure.errors(None if failure is own else role) if failure else []
    if failure is None or (failure.output and not errors):
        got = f"none after `{built.command}`" if built.command else "none, and no Makefile"
        got += ", whose errors name only other programs" * bool(failure)
        if (built.folder / role.program).is_file():
            got = f"an empty file after `{built.command}`" if built.command else "an empty file"
        if role in built.removed:
            got += "; the compiled one that was handed in does not count"
        fault = Fault(expected, got, is_proven=True)
        if near := built.near_names(role):
            fault.advice = f"Have the build make {role.program} from {' or '.join(near)}."
        return fault
    absent = absent_libraries(errors)
    if lacking := lacking_here(errors):
        return Inconclusive(f"{failure.what}: it needs {lacking}, and does not find that here")
    got = f"no {role.program}: {failure.what}"
    fault = fault_of_ending(expected, ProgramExit(failure.what, None, errors), got)
    fault.is_proven = True
    for name in [each for each in absent if not any(built.folder.rglob(Path(each).name))][:1]:
        fault.cause = f"{name} is neither in the repository nor installed on this computer"
        fault.advice = "If it belongs to a library that the school has, install that here."
    return fault


def _most_to_blame(failure: FailedBuild) -> Role:
    first_error = " ".join(failure.errors())
    return next(iter(roles_named_in(first_error)), Role.SERVER)


async def _built(role: Role, scene: RepositoryScene) -> None:
    run, built = scene.run, scene.run.built
    if not (found := built.found[role]):
        raise _not_built(built, role)
    names = [str(each.relative_to(built.folder)) for each in found]
    if len(found) > 1:
        got = f"none at the top, and different ones in {' and '.join(names)}"
        raise Fault(f"one program {role.program}", got, is_proven=True)
    words, inspection = [f"./{names[0]}"], run.inspection
    try:
        command, folders = read_client(words, built.folder)
        if role is Role.SERVER:
            run.server = read_command(command)
        elif role is Role.AI:
            run.ai = inspection.ai_command(*read_ai(words, built.folder))
        else:
            run.gui = inspection.gui_command(command, folders)
    except Unusable as error:
        raise Fault(f"a program {role.program}", str(error), is_proven=True) from None
    run.present.add(role)
    if found[0].parent != built.folder:
        scene.note(f"It is {names[0]}, and the school looks for it at the top of the repository.")
    elif built.failure and all(built.found.values()) and role is _most_to_blame(built.failure):
        scene.note(f"All three programs were made, but {built.failure.what}.")


async def _check_program(role: Role, scene: RepositoryScene) -> CannotStart | None:
    run, inspection = scene.run, scene.run.inspection
    try:
        if role is Role.SERVER and run.server:
            await inspection.check_server(
                await inspection.start_server(run.server), run.checks[role]
            )
        elif role is Role.AI and run.ai:
            await inspection.check_ai(run.ai, run.checks[role])
        elif role is Role.GUI and run.gui:
            await inspection.check_gui(run.gui, run.checks[role])
    except CannotStart as error:
        run.cannot_start.add(role)
        return error
    return None


def _require(scene: RepositoryScene, role: Role) -> None:
    """Raise an error that blocks the running check, unless that program is there and starts."""
    if role not in scene.run.present or role in scene.run.cannot_start:
        blame = f"{'starts' if role in scene.run.present else 'build'}.{role}"
        if blame in scene.run.failures:
            raise Blocked(f"there is no {role.program} that starts", blame)
        raise NotApplicable(f"{blame} has no verdict")


async def _starts(role: Role, scene: RepositoryScene) -> None:
    if role not in scene.run.cannot_start:
        _require(scene, role)
    if error := await scene.run.shared(role, lambda: _check_program(role, scene)):
        why = str(error)
        lacking = error.lacking or what_is_lacking(why.split(" / "))
        if lacking and not is_its_own(lacking, scene.run.built.folder):
            raise Inconclusive(why)
        raise Fault("a program that starts with the school's flags", why, is_proven=True)


def _declare_for(role: Role) -> None:
    name = role.program
    BUILD.check(name=role.value, rule=f"The build makes {name}.")(partial(_built, role))
    rule = f"{name} starts, so that its own checks can run."
    STARTS.check(name=role.value, rule=rule)(partial(_starts, role))


for _role in Role:
    _declare_for(_role)


async def _joint_game(scene: RepositoryScene) -> JointGame:
    _require(scene, Role.SERVER)
    _require(scene, Role.AI)
    if Role.GUI in scene.run.cannot_start:
        scene.run.gui = None
    try:
        return await scene.once(play_together)
    except CannotStart as error:
        raise Inconclusive(str(error)) from None


def _fault(game: JointGame, fault: Fault, log: RelayedLog | None) -> Fault:
    fault.flags, fault.transcript = game.flags, tuple(log.lines) if log else ()
    return fault


def _blame_server(game: JointGame) -> None:
    if game.server_ending is not None:
        raise Blocked("the server stopped", "together.server")


def _crash_before_the_end(
    program: ProgramLog, game: JointGame, log: RelayedLog
) -> ProgramExit | None:
    """Return the crash with which that connection ended, or after which it fell silent."""
    since = log.times[Direction.SENT] if log.left_at is None else log.left_at - 1
    is_stopped = log.left_at is not None or game.ended_at - since > _SILENT_SECONDS
    return program.crash(since, since + 2) if is_stopped else None


def _never_played(game: JointGame, program: ProgramLog, expected: str) -> Fault:
    """Return how far the AI's foremost connection got, with the AI's last words if it exited."""
    log = max(game.players, key=lambda each: each.counts[Direction.SENT], default=None)
    if log and log.counts[Direction.SENT] > 1:
        return _fault(game, Fault(expected, "no answer to any command"), log)
    got = "no command from any player" if log else "no connection"
    if ending := program.crash() or next((each.as_ending() for each in program.exits), None):
        return _fault(game, fault_of_ending(expected, ending, f"{got}; the AI {ending.what}"), log)
    return _fault(game, Fault(expected, got), log)


@TOGETHER.check(after="starts.*")
async def server(scene: RepositoryScene) -> None:
    """The server keeps running while the group's own AI plays on it."""
    game = await _joint_game(scene)
    if game.server_ending is not None:
        latest = max(
            game.players + game.watchers, key=lambda each: each.times[Direction.SENT], default=None
        )
        fault = fault_of_ending("the server to keep running", game.server_ending)
        fault.is_proven = True
        raise _fault(game, fault, latest)


@TOGETHER.check(after="starts.*")
async def ai(scene: RepositoryScene) -> None:
    """The AI joins the group's own server, and plays on it."""
    game = await _joint_game(scene)
    _blame_server(game)
    assert game.ai is not None
    expected, players = (
        "players that go on sending commands",
        [e for e in game.players if e.has_played],
    )
    for log in players or game.players:
        if crash := _crash_before_the_end(game.ai, game, log):
            raise _fault(game, fault_of_ending(expected, crash, f"the AI {crash.what}"), log)
    if not players:
        raise _never_played(game, game.ai, expected)
    last = max(players, key=lambda each: each.times[Direction.SENT])
    stopped_at, dead = last.times[Direction.SENT], scene.run.inspection.game.dialect.dead
    if dead in last.words and last.times[Direction.RECEIVED] - stopped_at < _SILENT_SECONDS:
        scene.note(f"The AI had no player left after {stopped_at - game.began_at:.0f} s.")
    elif game.ended_at - stopped_at > _SILENT_SECONDS:
        got = f"no player sent anything in the last {game.ended_at - stopped_at:.0f} s"
        fault = Fault(expected, got)
        fault.advice = "These lines show which of the two waits for the other."
        raise _fault(game, fault, last)
    elif gone := [each for each in players if each.left_at and dead not in each.words]:
        scene.note(
            f"{len(gone)} of its {len(players)} players hung up alive, by design or by a bug."
        )


@TOGETHER.check(after="starts.*")
async def gui(scene: RepositoryScene) -> None:
    """The GUI watches that game to its end, and the server answers its requests."""
    _require(scene, Role.GUI)
    game = await _joint_game(scene)
    scene.run.screenshots[scene.check] = game.screenshots
    if game.gui is None:
        raise NotAsked("this game has no protocol for GUIs")
    _blame_server(game)
    expected, log = "a GUI that watches the game", next(reversed(game.watchers), None)
    has_left = log is None or log.left_at is not None
    if has_left and (
        ending := game.gui.crash() or next((e.as_ending() for e in game.gui.exits), None)
    ):
        raise _fault(game, fault_of_ending(expected, ending, f"the GUI {ending.what}"), log)
    if log is None:
        raise Inconclusive("the GUI did not connect")
    if has_left or log.counts[Direction.RECEIVED] < 3:
        got = "the GUI hung up" if has_left else "the server sent the GUI no map"
        raise _fault(game, Fault(expected, got), log)
    if log.has_stalled:
        got = f"the GUI read nothing of the last {log.received_bytes - log.lags[0]:,} bytes"
        raise _fault(game, Fault(expected, got), log)
    if refused := log.words.get(b"suc"):
        request = next((e.text for e in reversed(refused) if e.direction is Direction.SENT), "")
        scene.note(
            "The server said `suc` to its own GUI"
            + f", last after `{request}`" * bool(request)
            + "."
        )


REPOSITORY_CHECKS = [*BUILD.checks, *STARTS.checks, *TOGETHER.checks]
