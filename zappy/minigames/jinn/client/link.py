"""The connection to a server. It is asyncio's, since Textual runs on that loop."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from zappy.base.errors import UserError
from zappy.minigames.jinn import wire
from zappy.net.ports import dialing


class JinnConnection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    def send(self, *requests: wire.Request) -> None:
        self.send_bytes(b"".join(map(wire.encode, requests)))

    def send_bytes(self, data: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(data)

    async def events(self) -> AsyncIterator[wire.Event]:
        """Ends with the game. Raises `UserError` if the connection ends first."""
        decoder = wire.event_decoder()
        last: wire.Event | None = None
        while data := await self._read(greeted=last is not None):
            try:
                messages = decoder.feed(data)
            except wire.Oversized as error:
                raise UserError(f"the server sent {error}") from None
            for message in messages:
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


@asynccontextmanager
async def connect(
    host: str, port: int, tls: ssl.SSLContext | None = None
) -> AsyncIterator[JinnConnection]:
    """Connect and ask what a player must know to join. Raises `UserError`."""
    plain = dialing.connect_tcp(host, port, None)
    with dialing.explaining(f"cannot reach {host} port {port}"):
        try:
            async with asyncio.timeout(dialing.CONNECT_SECONDS):
                reader, writer = await asyncio.open_connection(
                    sock=plain, ssl=tls, server_hostname=host if tls else None
                )
        except (ConnectionError, TimeoutError):
            raise UserError(f"{host} port {port} does not answer in TLS") from None
    link = JinnConnection(reader, writer)
    link.send(wire.AskTeams(), wire.AskSpells(), wire.AskGame())
    try:
        yield link
    finally:
        link.send(wire.Quit())
        writer.close()
        with suppress(OSError):
            await asyncio.wait_for(writer.wait_closed(), 1)
