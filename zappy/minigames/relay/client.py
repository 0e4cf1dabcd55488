"""The client library, on asyncio."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

from zappy.base.errors import UserError
from zappy.minigames.relay import wire
from zappy.minigames.relay.session import RelayClientState, RelayError, as_json
from zappy.minigames.streams import StreamClient
from zappy.net.ports import dialing


async def join(
    name: str, host: str = "localhost", port: int = wire.PORT, tls: ssl.SSLContext | None = None
) -> "RelayPlayer":
    """Enter a relay's lobby. Raises `Refusal`, or another `RelayError`."""
    with _explaining(f"cannot reach {host} port {port}"):
        player = await RelayPlayer.open(host, port, tls)
        async with asyncio.timeout(dialing.CONNECT_SECONDS):
            return await player._enter(name)


@contextmanager
def _explaining(doing: str) -> Iterator[None]:
    try:
        with dialing.explaining(doing):
            yield
    except RelayError:
        raise
    except UserError as error:
        raise RelayError(str(error)) from None


class Pace:
    """Spaces a client's ticks by the game's period, and lets one that is behind catch up.

    It goes by the clock. Stored frames do not show lag, since a client in step has some too.
    """

    def __init__(self, period: float, delay: int, now: float) -> None:
        self._period = period
        #: The others cannot have gone further than this without us.
        self._most_behind = (delay + 1) * period
        self._due = now

    def pause(self, now: float) -> float:
        """The seconds until the next tick; none for a client that is behind."""
        due = max(self._due, now - self._most_behind)
        self._due = due + self._period
        return max(0.0, due - now)

    def waited(self, since: float, now: float) -> None:
        """Note a wait for the others. It puts this client behind nobody, so it is not made up."""
        if now - since > self._period:
            self._due = now


class RelayPlayer(StreamClient, RelayClientState):
    """One seat, from `join`. Use `lobby`, `place` and `frames` in that order, from one task.

    Each of them raises `RelayError` when the connection is lost.
    """

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        StreamClient.__init__(self, reader, writer)
        RelayClientState.__init__(self)
        self._now, self._sleep = time.monotonic, asyncio.sleep
        self._asked_to_start = False

    async def lobby(self) -> AsyncIterator[Mapping[int, str]]:
        """Yield `names` now and as they change, until the game starts."""
        shown = None
        while self.terms is None:
            if shown is not self.names:
                yield (shown := self.names)
            else:
                await self._read()

    def start(self) -> None:
        """Start the game, if this player is the host and has not yet."""
        if self.id == self.host and self.terms is None and not self._asked_to_start:
            self._asked_to_start = True
            self.write(wire.encode(wire.StartGame()))

    async def place(self, position: object) -> Mapping[int, Any]:
        """Once the game starts, report a JSON value, and return everybody's by id."""
        position, _ = as_json(self.id, position, wire.MAX_POSITION_BYTES)
        while self.terms is None:
            await self._read()
        self.write(wire.encode(wire.Position(position)))
        while self.positions is None:
            await self._read()
        return self.positions

    async def frames(self) -> AsyncIterator[wire.RelayFrame]:
        """Yield every frame at the game's pace, or faster while this player is behind."""
        if self.positions is None:
            raise ValueError("place() comes before frames()")
        pace = Pace(self.game.tick_ms / 1000, self.game.delay, self._now())
        while True:
            await self._sleep(pace.pause(self._now()))
            self.write(wire.encode(self.tick()))
            since = self._now()
            while not self.unapplied:
                await self._read()
            pace.waited(since, self._now())
            yield self.unapplied.popleft()

    async def _enter(self, name: str) -> Self:
        try:
            # What is not UTF-8 cannot be sent; as a control character it is refused instead.
            name = "".join(each if each.isprintable() else "\0" for each in name)
            self.write(wire.encode(wire.JoinLobby(name)))
            while self.id not in self.names:
                await self._read("before any welcome; a tls: endpoint needs --ca or --tls")
        except BaseException:
            self._writer.close()
            raise
        return self

    async def _read(self, when: str = "") -> None:
        with _explaining("the connection was lost"):
            data = await self._reader.read(wire.MAX_LINE)
        if not data:
            raise RelayError(f"the server closed the connection {when}".strip())
        self.feed(data)
