"""The connection to a server."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from typing import Self

from zappy.base.errors import UserError
from zappy.minigames.jinn import wire
from zappy.minigames.streams import StreamClient
from zappy.net.ports import dialing


class JinnConnection(StreamClient):
    """Sends requests to a Jinn server, and yields its events."""

    @classmethod
    async def open(cls, host: str, port: int, tls: ssl.SSLContext | None = None) -> Self:
        """Connect, and ask what a player must know to join. Raises `UserError` if that fails."""
        connection = await super().open(host, port, tls)
        connection.send(wire.AskTeams(), wire.AskSpells(), wire.AskGame())
        return connection

    def send(self, *requests: wire.Request) -> None:
        self.write(b"".join(map(wire.encode, requests)))

    async def close(self) -> None:
        self.send(wire.Quit())
        await super().close()

    async def events(self) -> AsyncIterator[wire.Event]:
        """Yield events until the game ends. Raises `UserError` if the connection ends first."""
        decoder = wire.EventDecoder()
        last: wire.Event | None = None
        while data := await self._read(greeted=last is not None):
            for message in decoder.feed(data):
                if not isinstance(message, wire.Junk):
                    yield (last := message)
                if isinstance(message, wire.TeamWon):
                    return
        if last is None:
            raise UserError(
                "the server closed the connection without an answer; "
                "it may be full, need --ca or --tls, or not be a Jinn server"
            )
        why = f": {last.text}" if isinstance(last, wire.ErrorMessage) and last.text else ""
        raise UserError(f"the server closed the connection{why}")

    async def _read(self, greeted: bool) -> bytes:
        try:
            # Once it has answered, a server is silent for as long as a player thinks.
            async with asyncio.timeout(None if greeted else dialing.CONNECT_SECONDS):
                return await self._reader.read(65536)
        except TimeoutError:
            raise UserError("the server does not answer") from None
        except OSError:
            return b""
