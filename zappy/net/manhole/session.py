"""What an operator may open: sessions that run Python, and nothing else (RFC 4254)."""

import codecs
import struct
from collections.abc import Callable
from functools import partial
from typing import Any

from twisted.conch.ssh import connection
from twisted.conch.ssh.channel import SSHChannel
from twisted.conch.ssh.common import NS, getNS

from zappy.base.text import printable
from zappy.net.manhole.interpreter import Interpreter, Names
from zappy.net.manhole.shells import PipedScript, Prompt
from zappy.net.manhole.transport import problems_only


class SessionService(connection.SSHConnection):
    """Opens session channels for an operator who has logged in, and refuses every forwarding."""

    transport: Any
    _log = problems_only

    def __init__(self, banner: str, names: Names, on_code: Callable[[str], None]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.banner = banner
        self.new_interpreter = partial(Interpreter, names, on_code)

    def ssh_CHANNEL_OPEN(self, packet: bytes) -> None:
        kind, rest = getNS(packet)
        if kind == SessionChannel.name:
            super().ssh_CHANNEL_OPEN(packet)  # type: ignore[no-untyped-call]
            return
        # Conch's own refusal logs a traceback.
        code = struct.pack(">L", connection.OPEN_ADMINISTRATIVELY_PROHIBITED)
        refusal = rest[:4] + code + NS(b"the manhole forwards nothing") + NS(b"")
        self.transport.sendPacket(connection.MSG_CHANNEL_OPEN_FAILURE, refusal)

    def getChannel(self, channelType: bytes, windowSize: int, maxPacket: int, data: bytes) -> Any:
        return SessionChannel(self, windowSize, maxPacket)

    def gotGlobalRequest(self, requestType: bytes, data: bytes) -> bool:
        return False

    def ssh_CHANNEL_REQUEST(self, packet: bytes) -> None:
        session = self.channels[struct.unpack_from(">L", packet)[0]]
        super().ssh_CHANNEL_REQUEST(packet)  # type: ignore[no-untyped-call]
        # The answer to the request must go out before a command's output and its end.
        session.request_answered()


class SessionChannel(SSHChannel):
    """Runs one command, one script from a pipe, or one prompt on a terminal."""

    name = b"session"
    conn: SessionService
    _log = problems_only

    def __init__(self, conn: SessionService, window: int, max_packet: int) -> None:
        super().__init__(remoteWindow=window, remoteMaxPacket=max_packet, conn=conn)
        #: The terminal's width; None without a terminal.
        self.columns: int | None = None
        self.interpreter = conn.new_interpreter()
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
        self._requested = False
        self._start: Callable[[], None] | None = None
        self._shell: Prompt | PipedScript | None = None

    def requestReceived(self, requestType: bytes, data: bytes) -> bool:
        if requestType == b"pty-req" and not self._requested:
            self._resize(getNS(data)[1])
        elif requestType == b"window-change" and self.columns is not None:
            self._resize(data)
        elif requestType == b"shell" and not self._requested:
            self._requested, self._start = True, self._open_shell
        elif requestType == b"exec" and not self._requested:
            source = getNS(data)[0].decode(errors="replace")
            self._requested, self._start = True, lambda: self._run_command(source)
        else:
            return False
        return True

    def request_answered(self) -> None:
        start, self._start = self._start, None
        if start is not None:
            start()

    def _resize(self, size: bytes) -> None:
        # ssh reports no width when its own input is not a terminal.
        self.columns = struct.unpack_from(">L", size)[0] or 80
        if isinstance(self._shell, Prompt):
            self._shell.editor.resize(self.columns)

    def _open_shell(self) -> None:
        if self.columns is None:
            self._shell = PipedScript(self)
            return
        if self.conn.banner:
            self.show(self.conn.banner.removesuffix("\n") + "\n")
        self._shell = Prompt(self, self.columns)

    def _run_command(self, source: str) -> None:
        self.finish(self.interpreter.run(source, self.show).code)

    def dataReceived(self, data: bytes) -> None:
        if self._shell is not None and not self.closing:
            self._shell.feed(self._decoder.decode(data))

    def eofReceived(self) -> None:
        if self._shell is not None and not self.closing:
            self._shell.end_of_input()

    def show(self, text: str, is_error: bool = False) -> None:
        """Send text that anyone may have written. Only its newlines and tabs stay controls."""
        lines = ("\t".join(map(printable, line.split("\t"))) for line in text.split("\n"))
        if self.columns is not None:
            self.draw("\r\n".join(lines))
        elif is_error:
            self.writeExtended(connection.EXTENDED_DATA_STDERR, "\n".join(lines).encode())
        else:
            self.write("\n".join(lines).encode())

    def draw(self, text: str) -> None:
        """Send our own text, with its control sequences."""
        self.write(text.encode())

    def finish(self, status: int) -> None:
        self.conn.sendRequest(self, b"exit-status", struct.pack(">L", status))
        self.loseConnection()

    def closeReceived(self) -> None:
        # Conch would wait to send what is buffered, to a client that takes no more.
        self.closing = 1
        self.conn.sendClose(self)

    def closed(self) -> None:
        self._shell = None
