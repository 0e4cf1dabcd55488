"""Bugs in lines that the checks which bring them about do not look at."""

from tests.checker.server.bench import Wire
from tests.checker.server.bugs.planting import bug, writing

writing(
    "direction_is_negative",
    "always.player-lines",
    "a direction from 0 to 8",
    rb"^message \d",
    b"message -1",
    alongside=("sound.long-text",),
)
writing(
    "name_is_refused_twice",
    "always.one-reply",
    "another `ko`",
    rb"^ko\n",
    b"ko\nko\n",
    alongside=("handshake.full-team",),
)
writing(
    "starting_eggs_lie_off_the_map",
    "always.gui-lines",
    "a tile of the 12×10 map",
    rb"^(enw #0 #-1) \d+",
    rb"\1 12",
    alongside=("gui.msz",),
)
writing(
    "pie_comes_twice",
    "always.ritual-ends",
    "no ritual is under way",
    rb"^pie .*\n",
    rb"\g<0>\g<0>",
    alongside=("gui.new-level",),
)


class Relaying(Wire):
    """Passes a broadcast on as it is read."""

    def from_client(self, data):
        if data.startswith(b"Broadcast "):
            for wire in self.host.wires:
                if wire is not self and self.tells(wire):
                    wire.to_client(b"message 1, " + data.removeprefix(b"Broadcast "))
        self.to_server(data)


@bug("always.audience", "players' protocol for GUI", alongside=("gui.broadcast",))
def guis_hear_broadcasts(bench):
    bench.wire = type("Wrong", (Relaying,), {"tells": lambda _, wire: wire.protocol.player is None})


@bug("always.effect-at-end", "`Broadcast hello` after 7 units", alongside=("sound.heard",))
def broadcast_is_heard_as_it_is_read(bench):
    class Hasty(Relaying):
        def tells(self, wire):
            return wire.protocol.player is not None

        def from_server(self, data):
            self.to_client(b"" if data.startswith(b"message") else data)

    bench.wire = Hasty


@bug("always.one-reply", "has had a reply to each", alongside=("sound.long-text",))
def listeners_get_the_speakers_ok(bench):
    class Misdirecting(Wire):
        def from_server(self, data):
            self.to_client(data + b"ok\n" * data.startswith(b"message"))

    bench.wire = Misdirecting
