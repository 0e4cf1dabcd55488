"""The conversation with a GUI, which the server, a replay's playback and the tour all hold."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from zappy.game.actions import SetFrequency
from zappy.game.view import WorldView
from zappy.net.connections.protocol import LineProtocol
from zappy.wire.ai_commands import BLANKS
from zappy.wire.dialects import GRAPHIC, KO
from zappy.wire.gui_lines import GUILines
from zappy.wire.gui_requests import BadRequest, answer


class GUIServing(LineProtocol, ABC):
    """Waits for GRAPHIC, and then answers each request. A subclass has the game to show."""

    spelling: GUILines
    #: What requests are answered from, once the GUI has said GRAPHIC.
    world: WorldView
    is_watching = False

    def line_received(self, line: bytes) -> None:
        if self.is_watching:
            self._answer(line)
        elif line.strip(BLANKS) == GRAPHIC:
            self.is_watching = True
            self.end_handshake()
            self.began_to_watch()
        else:
            self.refuse_first_line(line)

    def _answer(self, line: bytes) -> None:
        match reply := answer(self.spelling, self.world, line):
            case bytes():
                self.send(reply)
            case BadRequest():
                self.refuse_request(line, reply)
            case SetFrequency(frequency):
                self.set_frequency(frequency)
            case _:
                self.stream(reply)

    @abstractmethod
    def began_to_watch(self) -> None:
        """Send the GUI the world, and from now on its changes."""

    @abstractmethod
    def set_frequency(self, frequency: int) -> None:
        """Carry out an `sst`, and answer it."""

    def refuse_first_line(self, line: bytes) -> None:
        self.send(KO + b"\n")

    def refuse_request(self, line: bytes, refusal: BadRequest) -> None:
        self.send(refusal.reply)

    def send(self, lines: bytes) -> None:
        self.channel.send(lines)

    def stream(self, pieces: Iterator[bytes]) -> None:
        self.channel.stream(pieces)
