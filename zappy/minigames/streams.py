"""A client's connection on asyncio, which is the loop that Textual runs on."""

import asyncio
import ssl
from contextlib import suppress
from typing import Self

from zappy.base.errors import UserError
from zappy.net.ports import dialing

_CLOSE_SECONDS = 1


class StreamClient:
    """The base of a client that owns a pair of asyncio streams. `async with` closes them."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    async def open(cls, host: str, port: int, tls: ssl.SSLContext | None = None) -> Self:
        """Connect to a server. Raises `UserError` if that fails."""
        # Not asyncio's own dialling, whose errors list every address that it tried.
        plain = await asyncio.to_thread(dialing.connect_tcp, host, port, None)
        with dialing.explaining(f"cannot reach {host} port {port}"):
            try:
                async with asyncio.timeout(dialing.CONNECT_SECONDS):
                    name = host if tls else None
                    streams = await asyncio.open_connection(
                        sock=plain, ssl=tls, server_hostname=name
                    )
            except (ConnectionError, TimeoutError):
                raise UserError(f"{host} port {port} does not answer in TLS") from None
        return cls(*streams)

    def write(self, data: bytes) -> None:
        # No need to drain: each client waits for its server's answers, so little can pile up.
        if not self._writer.is_closing():
            self._writer.write(data)

    async def close(self) -> None:
        self._writer.close()
        with suppress(OSError):
            await asyncio.wait_for(self._writer.wait_closed(), _CLOSE_SECONDS)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
