"""Bugs in the commands, sight, sound and Eject."""

from unittest import mock

from tests.checker.bench import Wire
from tests.checker.bugs.planting import bug, playing, reading, writing
from zappy.game.rules import geometry


@bug("commands.broadcast", "nothing sends the `ok`")
def broadcast_gets_no_ok(bench):
    class Forgetful(Wire):
        is_speaking = False

        def from_client(self, data):
            self.is_speaking |= data.startswith(b"Broadcast")
            self.to_server(data)

        def from_server(self, data):
            if self.is_speaking and b"ok\n" in data:
                self.is_speaking, data = False, data.replace(b"ok\n", b"", 1)
            self.to_client(data)

    bench.wire = Forgetful


@bug("commands.unknown", "never taken off the queue")
def ko_without_end(bench):
    class Stuck(Wire):
        def from_client(self, data):
            self.refuse() if data == b"Dance\n" else self.to_server(data)

        def refuse(self):
            if self.is_open:
                self.to_client(b"ko\n" * 20)
                self.clock.callLater(0.01, self.refuse)

    bench.wire = Stuck


reading("command_is_a_prefix", "commands.whole-word", "first letters", rb"^Forward.+", b"Forward")
writing("inventory_lacks_thystame", "commands.inventory", "all seven", rb", thystame \d+", b"")
writing("inventory_ends_in_junk", "commands.inventory", "all seven", rb"(?<=thystame 0)", b", \xff")
writing("words_fuse", "look.format", "no space", rb"(?<=player) (?=[a-z])", b"")
writing("comma_ends_the_view", "look.size", "comma", rb"^(\[ player.*) \]$", rb"\1, ]")
writing(
    "view_is_mirrored",
    "look.sides",
    "mirrored",
    rb"^(\[ player[a-z ]*),([a-z ]*),([a-z ]*),([a-z ]*) \]$",
    rb"\1,\4,\3,\2 ]",
)


@bug("look.nobody-else", "eggs")
def eggs_look_like_players(bench):
    class Confused(Wire):
        def from_server(self, data):
            self.to_client(data.replace(b" egg", b" player"))

    bench.settings["display_eggs"] = True
    bench.wire = Confused


reading("text_is_one_word", "sound.spaces", "first word", rb"^(Broadcast \S+) .*", rb"\1")
playing(
    "sound_is_reversed",
    "sound.straight",
    "the way that the sound goes",
    hearing=lambda dx, dy, facing: geometry.sound_direction(-dx, -dy, facing),
)
playing(
    "sound_is_clockwise",
    "sound.straight",
    "clockwise",
    hearing=lambda *where: (k := geometry.sound_direction(*where)) and (9 - k) % 8 + 1,
)


@bug("sound.wraps", "across the edge")
def sound_stops_at_the_edge(bench):
    bench.patch(mock.patch.object(geometry, "shortest", lambda offset, size: offset))


playing(
    "push_is_reversed",
    "eject.direction",
    "the way that the push goes",
    push_side=geometry.side_pushed_to,
)
writing("push_has_two_numbers", "eject.told", "`eject: 1 4`", rb"^(eject: \d)$", rb"\1 4")
