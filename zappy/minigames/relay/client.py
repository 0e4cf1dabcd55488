"""The client library, on asyncio."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Self

from zappy.base.errors import UserError
from zappy.minigames.relay import wire
from zappy.minigames.relay.lobby import MAX_POSITION_BYTES
from zappy.minigames.relay.pace import Pace
from zappy.minigames.relay.session import RelayClientState, RelayError, as_json
from zappy.net.ports import dialing

_CLOSE_SECONDS = 1


async def join(
    name: str, host: str = "localhost", port: int = wire.PORT, tls: ssl.SSLContext | None = None
) -> "RelayPlayer":
    """Enter a relay's lobby. Raises `Refusal`, or another `RelayError`."""
    with _explaining(f"cannot reach {host} port {port}"):
        # Not asyncio's own dialling, whose errors list every address that it tried.
        connection = await asyncio.to_thread(dialing.connect_tcp, host, port, None)
        async with asyncio.timeout(dialing.CONNECT_SECONDS):
            streams = await asyncio.open_connection(
                sock=connection, ssl=tls, server_hostname=host if tls else None
            )
            return await RelayPlayer(*streams)._enter(name)


@contextmanager
def _explaining(doing: str) -> Iterator[None]:
    try:
        with dialing.explaining(doing):
            yield
    except RelayError:
        raise
    except UserError as error:
        raise RelayError(str(error)) from None


class RelayPlayer:
    """One seat, from `join`. Use `lobby`, `place` and `frames` in that order, from one task.

    Each of them raises `RelayError` when the connection is lost.
    """

    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        now: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._now = now
        self._sleep = sleep
        self._session = RelayClientState()
        self._asked_to_start = False

    @property
    def id(self) -> int:
        return self._session.id

    @property
    def host(self) -> int:
        """The id of the player who may `start`."""
        return self._session.host

    @property
    def names(self) -> Mapping[int, str]:
        """Who is connected, by id. Not in step: a game's model must go by `RelayFrame.left`."""
        return self._session.names

    @property
    def game(self) -> wire.GameTerms:
        """Raises `ValueError` until `lobby` has ended."""
        if self._session.started is None:
            raise ValueError("the game has not started")
        return self._session.started

    async def lobby(self) -> AsyncIterator[Mapping[int, str]]:
        """Yield `names` now and as they change, until the game starts."""
        shown = None
        while self._session.started is None:
            if shown is not self.names:
                yield (shown := self.names)
            else:
                await self._read()

    def start(self) -> None:
        """Start the game, if this player is the host and has not yet."""
        if self.id == self.host and self._session.started is None and not self._asked_to_start:
            self._asked_to_start = True
            self._write(wire.StartGame())

    async def place(self, position: object) -> Mapping[int, Any]:
        """Once the game starts, report a JSON value, and return everybody's by id."""
        position, _ = as_json(self.id, position, MAX_POSITION_BYTES)
        while self._session.started is None:
            await self._read()
        self._write(wire.Position(position))
        while self._session.positions is None:
            await self._read()
        return self._session.positions

    def send(self, event: object) -> None:
        """Queue a JSON value, to be applied when it comes back in a frame.

        Raises `ValueError` if the relay could not carry it.
        """
        self._session.queue(event)

    async def frames(self) -> AsyncIterator[wire.RelayFrame]:
        """Yield every frame at the game's pace, or faster while this player is behind."""
        session = self._session
        if session.positions is None:
            raise ValueError("place() comes before frames()")
        pace = Pace(self.game.tick_ms / 1000, self.game.delay, self._now())
        while True:
            await self._sleep(pace.pause(self._now()))
            self._write(session.tick())
            since = self._now()
            while not session.frames:
                await self._read()
            pace.waited(since, self._now())
            yield session.frames.popleft()

    async def close(self) -> None:
        self._writer.close()
        with suppress(OSError):
            await asyncio.wait_for(self._writer.wait_closed(), _CLOSE_SECONDS)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _enter(self, name: str) -> Self:
        try:
            # What is not UTF-8 cannot be sent; as a control character it is refused instead.
            self._write(
                wire.JoinLobby("".join(each if each.isprintable() else "\0" for each in name))
            )
            while self.id not in self.names:
                await self._read("before any welcome; a tls: endpoint needs --ca or --tls")
        except BaseException:
            self._writer.close()
            raise
        return self

    def _write(self, message: wire.RelayMessage) -> None:
        # No need to drain: a tick waits for a frame, so little can pile up.
        if not self._writer.is_closing():
            self._writer.write(wire.encode(message))

    async def _read(self, when: str = "") -> None:
        with _explaining("the connection was lost"):
            data = await self._reader.read(wire.MAX_LINE)
        if not data:
            raise RelayError(f"the server closed the connection {when}".strip())
        self._session.feed(data)
