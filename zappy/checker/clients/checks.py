"""The checks that an AI and a GUI have in common: their flags, and crashes that come only once."""

import re
from collections.abc import Callable
from typing import NamedTuple

from twisted.internet.defer import maybeDeferred
from twisted.internet.protocol import Factory, Protocol

from zappy.base.errors import EXIT_FAILURE
from zappy.checker.catalogue import Group, Phase
from zappy.checker.clients.processes import ClientProcesses
from zappy.checker.clients.program_log import fault_of_ending
from zappy.checker.clients.scene import START_SECONDS, ClientScene
from zappy.checker.verdicts import Area, Blocked, Fault, NotAsked, ProgramExit
from zappy.net.ports.endpoints import LOOPBACK, Endpoint
from zappy.net.ports.listeners import Listener

#: A program that runs for so long after a start that cannot work is not about to exit.
_REFUSAL_SECONDS = 5

_Flags = dict[str, str]


class _Start(NamedTuple):
    words: list[str]
    has_connected: bool
    #: None if it still ran.
    ending: ProgramExit | None
    has_crashed: bool
    printed: bytes

    def fault(self, expected: str, got: str = "") -> Fault:
        if self.ending is None:
            fault = Fault(expected, got)
        else:
            fault = fault_of_ending(expected, self.ending, got)
        fault.flags = self.words
        return fault


async def _start(
    scene: ClientScene,
    change: Callable[[_Flags], _Flags],
    seconds: float,
    has_server: bool = True,
    is_enough: Callable[[ClientProcesses], bool] = lambda processes: False,
) -> _Start:
    """Start the program with other flags than the usual ones, until it connects or exits."""
    if not scene.has_school_flags:
        raise NotAsked("its command has flags of its own")
    callers: list[Protocol] = []

    def answer() -> Protocol:
        callers.append(Protocol())
        return callers[-1]

    listener = Listener(scene.run.reactor, Endpoint(), Factory.forProtocol(answer), "")
    try:
        if not has_server:
            await maybeDeferred(listener.port.stopListening)
        flags = change(scene.usual_flags(listener.number))
        words = [word for pair in flags.items() for word in pair if word]
        processes = await scene.launch(words)
        await scene.wait_for(
            processes, lambda: callers or not processes.is_running or is_enough(processes), seconds
        )
        log, crash = processes.log, processes.log.crash_at_exit()
        # Its helpers may end after it, each with a status of its own.
        last = max(reversed(log.exits), key=lambda each: each.status == EXIT_FAILURE, default=None)
        ending = last.as_ending() if last and not processes.is_running else None
        start = _Start(words, bool(callers), crash or ending, bool(crash), log.first)
    finally:
        await scene.close()
        listener.port.stopListening()
        for caller in callers:
            caller.transport.loseConnection()  # type: ignore[union-attr]
    return start._replace(words=["PORT" if w == str(listener.number) else w for w in words])


def _without_flag(flag: str) -> Callable[[_Flags], _Flags]:
    return lambda flags: {name: word for name, word in flags.items() if name != flag}


async def _connects(scene: ClientScene, change: Callable[[_Flags], _Flags], how: str) -> None:
    if not (start := await _start(scene, change, START_SECONDS)).has_connected:
        raise start.fault(f"a connection {how}", "" if start.ending else "none")


async def any_order(scene: ClientScene) -> None:
    """The flags may come in any order."""
    await _connects(scene, lambda flags: dict(reversed(flags.items())), "with the flags reversed")


async def default_host(scene: ClientScene) -> None:
    """Without `-h`, it connects to this computer."""
    await _connects(scene, _without_flag("-h"), "without -h")


async def host_name(scene: ClientScene) -> None:
    """`-h` takes a computer's name as well as its address."""
    start = await _start(scene, lambda flags: flags | {"-h": "localhost"}, START_SECONDS)
    if start.has_crashed:
        raise start.fault("a connection with -h localhost, or a message")
    if not start.has_connected:
        scene.note(f"It connects with -h {LOOPBACK}, and not with -h localhost.")


async def usage(scene: ClientScene) -> None:
    """Asked for help, or started with no flags, it prints a usage text that names its flags."""
    wanted = list(scene.usual_flags(0))

    def is_usage(printed: bytes) -> bool:
        # Where the host has a default, -h is often left out, or means help.
        named = re.findall(r"(?<![\w-])-\w\b", printed.decode(errors="replace"))
        return set(wanted) <= {*named, "-h"}

    for word in ("--help", "-help", ""):
        start = await _start(
            scene,
            lambda _, word=word: {word: ""},  # type: ignore[misc]
            _REFUSAL_SECONDS,
            is_enough=lambda processes: is_usage(processes.log.first),
        )
        if is_usage(start.printed):
            return
    expected = f"a text that names {' and '.join(wanted[:-1])}, for --help, -help or no flags"
    raise Fault(expected, "none")


async def _bad_port(scene: ClientScene) -> _Start:
    return await _start(scene, lambda flags: flags | {"-p": "abc"}, _REFUSAL_SECONDS)


async def _no_server(scene: ClientScene) -> _Start:
    return await _start(scene, lambda flags: flags, _REFUSAL_SECONDS, has_server=False)


def _judge_refusal(scene: ClientScene, start: _Start, what: str) -> None:
    if start.has_crashed:
        raise start.fault(f"a message and an exit {what}")
    if start.ending is None:
        scene.note(f"It still runs after {_REFUSAL_SECONDS} s {what}, so a script cannot tell.")
    elif not start.printed.strip():
        scene.note(f"It exits without a word {what}.")


async def bad_port(scene: ClientScene) -> None:
    """A port that is not a number is refused with a message."""
    _judge_refusal(scene, await scene.once(_bad_port), "with -p abc")


async def no_server(scene: ClientScene) -> None:
    """If no server is there, it says so and does not crash."""
    _judge_refusal(scene, await scene.once(_no_server), "when no server is there")


async def exit_status(scene: ClientScene) -> None:
    """After an error, the exit status is 84."""
    scene.only_if(not scene.run.game.is_classic)
    starts = {"-p abc": await scene.once(_bad_port), "no server": await scene.once(_no_server)}
    exits = {what: each for what, each in starts.items() if each.ending and not each.has_crashed}
    for what, start in exits.items():
        if start.ending and start.ending.status != EXIT_FAILURE:
            fault = start.fault(f"status {EXIT_FAILURE} for {what}")
            fault.is_proven = True
            raise fault
    if exits:
        return
    if crashed := [what for what, each in starts.items() if each.has_crashed]:
        blame = "flags.bad-port" if "-p abc" in crashed else "flags.no-server"
        raise Blocked(f"it crashes with {crashed[0]}", blame)
    raise NotAsked("neither a bad port nor a missing server makes it exit")


async def exit_status_as_advice(scene: ClientScene) -> None:
    """After an error, the exit status should be 84. Epitech's own GUI gives 0."""
    try:
        await exit_status(scene)
    except Fault as fault:
        if fault.blame:
            raise
        scene.note(f"With `{' '.join(fault.flags)}`, which cannot work, {fault.got} and not 84.")


def flags_group(is_for_ai: bool) -> Group:
    """Return the checks of the command line. The subject asks less of a GUI."""
    group = Group("flags", area=Area.FLAGS)
    group.check(lane="connects")(any_order)
    group.check(lane="connects")(host_name)
    if is_for_ai:
        group.check(lane="connects")(default_host)
    group.check(lane="usage")(usage)
    group.check(lane="errors")(bad_port)
    group.check(lane="errors")(no_server)
    group.check(lane="errors", name="exit-status")(
        exit_status if is_for_ai else exit_status_as_advice
    )
    return group


ALWAYS = Group("always", phase=Phase.LAST, area=Area.STABILITY)


@ALWAYS.check()
async def no_crash(scene: ClientScene) -> None:
    """It crashes under no other check, not even once."""
    run = scene.run

    def shown_by(crash: Fault) -> tuple[str, ...]:
        if not (crash.ending and crash.ending.is_telling):
            return ()
        return tuple(name for name, each in run.failures.items() if each.ending == crash.ending)

    if strays := [each for each in run.crashes if not scene.has_failed(each[0][-1])]:
        # One that no other failure shows is news.
        checks, fault = min(strays, key=lambda each: bool(shown_by(each[1])))
        fault.seen_in, fault.repeat_with, fault.blame = checks[-1], checks, ""
        fault.like = shown_by(fault)
        fault.got = f"{fault.got.removesuffix('.')}, during {checks[-1]}"
        raise fault
    if run.failures and not (run.passes or run.notes):
        raise Blocked("it got through no check", next(iter(run.failures)))
