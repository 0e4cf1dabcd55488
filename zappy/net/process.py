"""Process-wide arrangements: the reactor's time, open files, and how the process ends.

Three functions here replace parts of Twisted. Only our own commands and plugins call them, and
tests/net/test_process.py fails if Twisted changes under any.
"""

import atexit
import os
import resource
import signal
import sys
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeVar, cast

from twisted.internet.defer import Deferred
from twisted.internet.error import ReactorNotRunning
from twisted.python.failure import Failure

from zappy.net.reactor import IReactor

T = TypeVar("T")

# Descriptors for listeners, logs, replays and operators, however many clients come.
_RESERVED_DESCRIPTORS = 256


def use_monotonic_time(reactor: IReactor) -> None:
    """Replace the reactor's wall clock, on which setting the date would stall or rush timers."""
    if reactor.seconds is time.time:
        offset = time.time() - time.monotonic()
        reactor.seconds = lambda: time.monotonic() + offset  # type: ignore[method-assign]


def _stop_if_running(stop_reactor: Callable[[], None]) -> None:
    with suppress(ReactorNotRunning):
        stop_reactor()


def own_reactor() -> IReactor:
    """Return the reactor, for a program that is ours. Importing it installs it, hence so late."""
    from twisted.internet import reactor as installed

    reactor = cast(IReactor, installed)
    use_monotonic_time(reactor)
    # Twisted answers each signal with `reactor.stop()`, which raises during a shutdown. Two
    # signals are usual: `timeout` sends one to the whole group, and `make` passes its own on.
    if "stop" not in vars(reactor):
        reactor.stop = partial(_stop_if_running, reactor.stop)  # type: ignore[method-assign]
    return reactor


def run_reactor(reactor: IReactor) -> None:
    """Run it until it stops. A terminal that closes stops it as Ctrl-C does, except under nohup."""
    if signal.getsignal(signal.SIGHUP) != signal.SIG_DFL:
        reactor.run()
        return
    signal.signal(signal.SIGHUP, lambda number, frame: reactor.callFromThread(reactor.stop))
    try:
        reactor.run()
    finally:
        signal.signal(signal.SIGHUP, signal.SIG_DFL)


def run_service(service: Any) -> int:
    """Run a service in the foreground until the reactor stops, and return the status 0."""
    reactor = own_reactor()
    service.startService()
    reactor.addSystemEventTrigger("before", "shutdown", service.stopService)
    run_reactor(reactor)
    return 0


def skip_log_contexts() -> None:
    """Keep the epoll reactor from setting up a log context for each ready socket.

    Only the old logging API reads those, and they take a seventh of a busy server's time.
    """
    if (epoll := sys.modules.get("twisted.internet.epollreactor")) is not None:
        epoll.log = SimpleNamespace(callWithLogger=lambda _, call, *arguments: call(*arguments))  # type: ignore[attr-defined]


def make_room_for(connections: int) -> int:
    """Raise the limit on open files as far as needed and allowed. Return how many now fit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = connections + _RESERVED_DESCRIPTORS
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return connections
    raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    # macOS has a lower ceiling than the one that it reports, so search for the highest allowed.
    refused = raised + 1
    while soft < raised:
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            soft = raised
        except (ValueError, OSError):
            refused = raised
        raised = (soft + refused) // 2
    # Under a low limit, the full reserve would leave nothing for clients.
    return min(connections, soft - min(_RESERVED_DESCRIPTORS, soft // 4))


def stop(reactor: IReactor, status: int) -> None:
    """Shut down in good order, then exit with `status`."""
    if status:
        # twistd and twist have no way to take a status. By the time this runs, twistd has
        # removed its pidfile.
        atexit.register(_exit, status)
    _stop_if_running(reactor.stop)


def _exit(status: int) -> None:
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)


def run_client(main: Callable[[IReactor], Coroutine[Any, Any, T]]) -> T:
    """Run the reactor until `main(reactor)` ends, and return or raise as it does.

    A signal that stops the reactor sooner raises KeyboardInterrupt.
    """
    reactor = own_reactor()
    outcomes: list[T | Failure] = []

    def finish(outcome: T | Failure) -> None:
        outcomes.append(outcome)
        stop(reactor, 0)

    # The first outcome counts.
    reactor.addSystemEventTrigger("before", "shutdown", finish, Failure(KeyboardInterrupt()))
    reactor.callWhenRunning(lambda: Deferred.fromCoroutine(main(reactor)).addBoth(finish))
    run_reactor(reactor)
    if isinstance(outcome := outcomes[0], Failure):
        outcome.raiseException()
    return outcome
