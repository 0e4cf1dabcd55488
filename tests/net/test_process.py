"""The places where we replace or lean on a part of Twisted, and that importing us changes none."""

import inspect
import re
import resource
import socket
import sys
import time

from twisted.internet import abstract
from twisted.internet.selectreactor import SelectReactor
from twisted.internet.testing import MemoryReactor
from twisted.trial.unittest import SkipTest, SynchronousTestCase

from tests.processes import run
from zappy.net.process import make_room_for, use_monotonic_time

IMPORT_EVERYTHING = """
import gc, importlib, pkgutil, sys, time, warnings
from twisted.internet import reactor
from twisted.python import log
import zappy, zappy.server
for module in pkgutil.walk_packages(zappy.__path__, "zappy."):
    if ".minigames." not in module.name and ".rl" not in module.name:
        importlib.import_module(module.name)
zappy.server.GameServer(zappy.server.ServerSettings(), reactor, print).startService()
print(
    reactor.seconds is time.time,
    getattr(sys.modules[type(reactor).__module__], "log", log) is log,
    gc.get_freeze_count() < 1000,
    "pyOpenSSL" not in str(warnings.filters),
)
"""

TWO_SIGNALS = """
import os, signal, sys
from twisted.internet.task import deferLater
from twisted.logger import globalLogBeginner, textFileLogObserver
from zappy.net.process import own_reactor
globalLogBeginner.beginLoggingTo([textFileLogObserver(sys.stdout)], redirectStandardIO=False)
reactor = own_reactor()
def slow_shutdown():
    os.kill(os.getpid(), signal.SIGTERM)
    return deferLater(reactor, 0)
reactor.addSystemEventTrigger("before", "shutdown", slow_shutdown)
reactor.callWhenRunning(os.kill, os.getpid(), signal.SIGTERM)
reactor.run()
"""


class PatchTests(SynchronousTestCase):
    def test_a_program_that_imports_us_and_hosts_a_game_keeps_twisted_as_it_is(self):
        done = run("python", "-c", IMPORT_EVERYTHING)
        self.assertEqual(done.stdout, "True True True True\n", done.stderr)

    def test_a_second_signal_during_the_shutdown_is_no_error(self):
        done = run("python", "-c", TWO_SIGNALS)
        self.assertEqual((done.returncode, done.stdout.count("Received SIGTERM")), (0, 2))
        self.assertNotIn("ReactorNotRunning", done.stdout)

    def test_timers_follow_the_monotonic_clock_once_it_is_asked_for(self):
        now, fired, reactor = [100.0], [], SelectReactor()
        self.addCleanup(reactor.waker.connectionLost, None)
        self.patch(time, "monotonic", lambda: now[0])
        use_monotonic_time(reactor)
        reactor.callLater(3600, fired.append, True)
        reactor.runUntilCurrent()
        self.assertEqual(fired, [])
        now[0] += 3601
        reactor.runUntilCurrent()
        self.assertEqual(fired, [True])

    def test_the_epoll_reactor_uses_the_old_log_for_nothing_but_contexts(self):
        if sys.platform != "linux":
            raise SkipTest("epoll is Linux's")
        from twisted.internet import epollreactor

        uses = re.findall(r"\blog\.\w+(?:\(\w+, \w+)?", inspect.getsource(epollreactor))
        self.assertEqual(uses, ["log.callWithLogger(selectable, _drdw"])

    def test_a_producer_that_is_marked_as_paused_is_resumed_when_the_buffer_empties(self):
        resumed, (ours, theirs) = [], socket.socketpair()
        self.addCleanup(ours.close)
        self.addCleanup(theirs.close)

        class Producer:
            def resumeProducing(self):
                resumed.append(True)

        transport = abstract.FileDescriptor(MemoryReactor())
        transport.connected, transport.writeSomeData = True, ours.send
        transport.registerProducer(Producer(), True)
        transport.write(b"rest")
        transport.producerPaused = True
        transport.doWrite()
        self.assertEqual(resumed, [True])


class OpenFileTests(SynchronousTestCase):
    def room(self, connections, soft, hard, ceiling):
        """Return the room and the limit, on a system that refuses any limit above `ceiling`."""
        limits = [soft, hard]

        def setrlimit(_, wanted):
            if wanted[0] > ceiling:
                raise ValueError("not allowed to raise maximum limit")
            limits[:] = wanted

        self.patch(resource, "getrlimit", lambda _: tuple(limits))
        self.patch(resource, "setrlimit", setrlimit)
        return make_room_for(connections), limits[0]

    def test_the_limit_is_raised_only_as_far_as_needed(self):
        self.assertEqual(self.room(2000, 1024, 500_000, ceiling=500_000), (2000, 2256))

    def test_a_ceiling_that_is_not_reported_is_found(self):
        self.assertEqual(
            self.room(16_384, 256, resource.RLIM_INFINITY, ceiling=10_240), (9984, 10_240)
        )

    def test_a_low_limit_that_cannot_be_raised_still_holds_a_class(self):
        self.assertEqual(self.room(16_384, 256, 256, ceiling=256), (192, 256))
        self.assertEqual(self.room(10, 256, 256, ceiling=256), (10, 256))
