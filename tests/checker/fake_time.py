"""A fake clock that runs a coroutine to its end, and connections that live on it."""

import heapq
from itertools import count

from twisted.internet.address import IPv4Address
from twisted.internet.base import DelayedCall
from twisted.internet.defer import Deferred
from twisted.internet.testing import StringTransport
from twisted.python.failure import Failure

LATENCY = 0.0002


class FastClock:
    """Like Twisted's `Clock`, which sorts all its calls each time and so is slow with many."""

    def __init__(self):
        self.now = 1.0
        self._heap = []
        self._order = count()

    def seconds(self):
        return self.now

    def callLater(self, delay, function, *arguments):
        call = DelayedCall(
            self.now + delay, function, arguments, {}, lambda _: None, self._push, self.seconds
        )
        self._push(call)
        return call

    def _push(self, call):
        heapq.heappush(self._heap, (call.getTime(), next(self._order), call))

    def run(self, coroutine):
        outcome = []
        Deferred.fromCoroutine(coroutine).addBoth(outcome.append)
        while not outcome:
            time, _, call = heapq.heappop(self._heap)
            if call.active() and call.getTime() > time:
                self._push(call)
            elif call.active():
                assert time < 3600, "the run does not end"
                self.now = max(self.now, time)
                call.called = 1
                call.func(*call.args)
        if isinstance(outcome[0], Failure):
            outcome[0].raiseException()
        return outcome[0]


class End(StringTransport):
    """One end of a connection. What is written goes to `deliver`, a moment later."""

    def __init__(self, clock, deliver, hang_up):
        super().__init__(peerAddress=IPv4Address("TCP", "127.0.0.1", 5000))
        self._clock, self._deliver, self._hang_up = clock, deliver, hang_up

    def write(self, data):
        if self.connected:
            self._clock.callLater(LATENCY, self._deliver, data)

    def writeSequence(self, data):
        self.write(b"".join(data))

    def loseConnection(self):
        self.disconnecting = True
        self._clock.callLater(LATENCY, self._hang_up)

    def getHost(self):
        assert self.connected, "a real socket has no address once it is closed"
        return super().getHost()

    def setTcpNoDelay(self, is_on):
        pass

    abortConnection = loseWriteConnection = loseConnection
