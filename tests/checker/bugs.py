"""Bugs to plant in our own server. Most are ones that students' servers really have.

Each is a function that changes a `Bench`, and is declared with the check that must catch it.
"""

import re
from dataclasses import replace
from typing import NamedTuple
from unittest import mock

from tests.checker.bench import Host, Wire
from zappy.checker.target import Usage
from zappy.game.commands import Verb
from zappy.game.engine import rituals, slots
from zappy.game.rules import elevation, geometry
from zappy.game.rules.sets import REFERENCE, RULES
from zappy.game.rules.supply import TopUp


class Bug(NamedTuple):
    check: str
    #: Words that the failure must have in what it expected, what it got or its likely cause.
    says: str
    plant: object


BUGS = {}


def bug(check, says=""):
    def declare(plant):
        BUGS[plant.__name__] = Bug(check, says, plant)
        return plant

    return declare


def rewriting(name, check, says, direction, pattern, replacement):
    """Declare a bug that changes the lines going one way."""

    def rewrite(wire, data):
        getattr(Wire, direction)(wire, re.sub(pattern, replacement, data, flags=re.MULTILINE))

    def plant(bench):
        bench.wire = type("Rewriting", (Wire,), {direction: rewrite})

    BUGS[name] = Bug(check, says, plant)


def writing(name, check, says, pattern, replacement):
    rewriting(name, check, says, "from_server", pattern, replacement)


def reading(name, check, says, pattern, replacement):
    rewriting(name, check, says, "from_client", pattern, replacement)


def playing(name, check, says, **changes):
    """Declare a bug in the rules that the server plays by."""

    def plant(bench):
        bench.patch(mock.patch.dict(RULES, reference=replace(REFERENCE, **changes)))

    BUGS[name] = Bug(check, says, plant)


def lasting(verb, units):
    return {**REFERENCE.durations, verb: units}


def taking_flags(name, check, says, change):
    class Careless(Host):
        def read_flags(self, flags):
            return super().read_flags({**flags, **change(flags)})

    BUGS[name] = Bug(check, says, lambda bench: setattr(bench, "host", Careless))


def crashing(name, check, says, pattern):
    class Crashing(Wire):
        def from_client(self, data):
            self.host.crash() if re.search(pattern, data) else self.to_server(data)

    BUGS[name] = Bug(check, says, lambda bench: setattr(bench, "wire", Crashing))


# The command line and the handshake

taking_flags(
    "zero_frequency_is_taken",
    "flags.zero-frequency",
    "starts a game",
    lambda flags: {"freq": ["100"]} if flags.get("freq") == ["0"] else {},
)
taking_flags(
    "twin_teams_are_taken",
    "flags.duplicate-teams",
    "starts a game",
    lambda flags: {"teams": list(dict.fromkeys(flags["teams"]))},
)
taking_flags(
    "frequency_is_fixed",
    "timing.moves",
    "",
    lambda flags: {"freq": ["100"]} if flags.get("freq") == ["25"] else {},
)
writing("size_is_swapped", "handshake.map-size", "swapped", rb"^13 11$", b"11 13")
writing(
    "newcomer_counts_as_free",
    "handshake.slot-count",
    "own slot",
    rb"^(\d+)(?=\n\d+ \d+$)",
    lambda match: b"%d" % (int(match[1]) + 1),
)
reading("name_is_a_prefix", "handshake.whole-name", "first letters", rb"^blue.$", b"blue")


@bug("handshake.oblong-map", "mixed up")
def oblong_map_crashes(bench):
    class Square(Host):
        async def connect(self, client):
            accepted = await super().connect(client)
            if accepted and self.world.width != self.world.height:
                self.crash()
            return accepted

    bench.host = Square


# Framing and the queue


@bug("framing.split-command", "two halves")
def each_read_is_a_line(bench):
    class Hasty(Wire):
        def from_client(self, data):
            self.to_server(data.removesuffix(b"\n") + b"\n")

    bench.wire = Hasty


reading("one_line_a_read", "framing.lines-together", "first line", rb"(?s)(?<=\n).+", b"")
writing("nul_is_sent", "framing.line-endings", "sizeof", rb"^ok$", b"ok\0")


@bug("framing.own-buffers", "blocking read")
def half_a_line_blocks_everybody(bench):
    class Blocking(Wire):
        is_mid_line = False

        def from_client(self, data):
            if not any(each.is_mid_line for each in self.host.wires if each is not self):
                self.is_mid_line = not data.endswith(b"\n")
                self.to_server(data)

    bench.wire = Blocking


@bug("queue.ko-in-turn", "when it is read")
def ko_overtakes(bench):
    class Eager(Wire):
        def from_client(self, data):
            self.to_client(b"ko\n") if data == b"Dance\n" else self.to_server(data)

    bench.wire = Eager


@bug("queue.limit", "no limit")
def queue_has_no_limit(bench):
    bench.patch(mock.patch("zappy.game.engine.queues.QUEUE_LIMIT", 1000))


@bug("queue.holds-ten", "too short")
def queue_is_short(bench):
    bench.patch(mock.patch("zappy.game.engine.queues.QUEUE_LIMIT", 5))


# Time


@bug("timing.moves", "when the command starts")
def answers_first_and_waits_afterwards(bench):
    class Early(Wire):
        owed = 0
        free_at = 0

        def from_client(self, data):
            if data in (b"Forward\n", b"Right\n", b"Left\n"):
                self.owed += 1
                start = max(self.free_at, self.clock.now)
                self.free_at = start + 7 / self.host.world.frequency
                self.clock.callLater(start - self.clock.now, self.to_client, b"ok\n")
            self.to_server(data)

        def from_server(self, data):
            hidden = min(self.owed, data.count(b"ok\n"))
            self.owed -= hidden
            self.to_client(data.replace(b"ok\n", b"", hidden) if hidden else data)

    bench.wire = Early


playing(
    "connect_nbr_is_slow", "timing.connect-nbr", "7.0 units", durations=lasting(Verb.CONNECT_NBR, 7)
)
playing("fork_is_quick", "timing.fork", "42/25", durations=lasting(Verb.FORK, 7))
playing(
    "ritual_is_quick", "rituals.duration", "after 100", durations=lasting(Verb.INCANTATION, 100)
)
taking_flags(
    "clock_falls_behind",
    "timing.frequency",
    "one of 70",
    lambda flags: {"freq": ["60"]} if flags.get("freq") == ["100"] else {},
)


@bug("timing.after-a-pause", "while it is idle")
def idle_time_pays_for_commands(bench):
    class Saving(Wire):
        idle_since = 0

        def from_client(self, data):
            is_paid = data == b"Left\n" and self.clock.now > self.idle_since + 0.5
            self.to_client(b"ok\n") if is_paid else self.to_server(data)

        def from_server(self, data):
            self.idle_since = self.clock.now
            self.to_client(data)

    bench.wire = Saving


# Commands, sight and sound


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

# Eggs, hunger, rituals and resources


@bug("eggs.slot-after-leaving", "given back")
def leaving_gives_the_slot_back(bench):
    release = slots.EggsAreSlots.release

    def refund(self, player, why):
        self.lay_egg(player.team, -1, 0, 0)
        release(self, player, why)

    bench.patch(mock.patch.object(slots.EggsAreSlots, "release", refund))


@bug("eggs.birthplace", "random tile")
def egg_is_laid_elsewhere(bench):
    lay = slots.EggsAreSlots.lay_egg

    def astray(self, team, parent, x, y):
        lay(self, team, parent, (x + 3) % 10, y)

    bench.patch(mock.patch.object(slots.EggsAreSlots, "lay_egg", astray))


@bug("hunger.lifetime", "whole seconds")
def meals_come_too_soon(bench):
    bench.patch(mock.patch("zappy.game.engine.world.MEAL_TICKS", 100_000))


@bug("hunger.closed-after-death", "stays open")
def dead_player_stays_connected(bench):
    class Lingering(Wire):
        def server_left(self):
            pass

    bench.wire = Lingering


playing(
    "stones_must_be_exact",
    "rituals.spare-stones",
    "==",
    ritual_shortfall=lambda level, players, stock, others: elevation.mismatch(
        level, min(players, elevation.REQUIREMENTS[level].players), stock
    ),
)
playing(
    "players_are_not_counted",
    "rituals.needs-players",
    "not counted",
    ritual_shortfall=lambda level, players, stock, others: elevation.shortfall(level, 6, stock),
)


writing("ritual_is_refused_twice", "rituals.refused-once", "two places", rb"^ko\n", b"ko\nko\n")
playing(
    "players_must_be_exact",
    "rituals.spare-players",
    "==",
    ritual_shortfall=lambda level, players, stock, others: "crowd" * (players > 1),
)


@bug("rituals.checked-at-end", "only at the start")
def ritual_is_checked_once(bench):
    bench.patch(mock.patch.object(rituals.Rituals, "_check", lambda *_: ""))


@bug("rituals.spends-stones", "linemate left")
def stones_are_kept(bench):
    bench.patch(mock.patch.object(rituals.Rituals, "_spend", lambda *_: None))


playing(
    "nothing_grows_back",
    "resources.refill",
    "no refill",
    supply=replace(REFERENCE.supply, period=10**6),
)
playing(
    "thystame_is_missing",
    "resources.kinds",
    "no thystame",
    supply=TopUp((50, 30, 15, 10, 10, 8, 0)),
)

# The GUI

reading("sst_zero_is_taken", "gui.sst-zero", "not checked", rb"^sst 0$", b"sst 1")
writing("ko_for_sbp", "gui.bad-parameter", "`ko`", rb"^sbp$", b"ko")
writing("pin_has_six_amounts", "gui.pin", "form", rb"^(pin .*) \d+$", rb"\1")
writing("moves_go_unreported", "gui.moves", "ppo", rb"^ppo .*\n", b"")
writing(
    "pic_has_the_new_level", "gui.ritual-start", "to be reached", rb"^(pic \d+ \d+) 1", rb"\1 2"
)
writing("pic_lists_one_player", "gui.ritual-start", "the players", rb"^(pic [\d ]+#\d+).*", rb"\1")
writing("pie_has_text", "gui.ritual-end", "form", rb"^(pie \d+ \d+) 1", rb"\1 Current level: 2")
writing("no_plv_after_a_ritual", "gui.new-level", "plv", rb"^plv #\d+ 2\n", b"")

# Robustness

crashing("tile_off_the_map_crashes", "gui.bad-parameter", "SIGSEGV", rb"bct 999")
crashing("long_line_crashes", "robustness.long-line", "SIGSEGV", rb"[^\n]{5000}")
crashing("text_is_a_format", "robustness.format-string", "SIGSEGV", rb"Broadcast .*%n")


@bug("robustness.disconnect-busy", "ignore SIGPIPE")
def writes_to_a_client_that_left(bench):
    class Unaware(Wire):
        def client_left(self):
            player = self.host.world.players.get(self.protocol.player)
            self.host.crash("SIGPIPE") if player and len(player.queue) > 8 else self.close()

    bench.wire = Unaware


@bug("robustness.idle-cpu", "timeout of 0")
def loop_never_sleeps(bench):
    class Spinning(Host):
        def usage(self):
            return Usage(self.clock.now, 0, True)

    bench.host = Spinning


# What only a whole game shows

writing("victory_goes_unreported", "deep.victory", "no `seg`", rb"^seg .*\n", b"")
writing("victory_is_repeated", "deep.victory", "one `seg`", rb"^seg .*\n", rb"\g<0>\g<0>")
writing(
    "far_rows_are_shifted",
    "deep.views",
    "on tile",
    rb"^(\[ player(?:[a-z ]*,){9})([a-z ]*),(.*) \]$",
    rb"\1\3,\2 ]",
)
playing(
    "fourth_ritual_asks_too_much",
    "deep.ritual-needs",
    "level 4",
    ritual_shortfall=lambda level, *tile: "no" if level == 4 else elevation.shortfall(level, *tile),
)


@bug("deep.ritual-costs", "level 5")
def fifth_ritual_costs_too_little(bench):
    cheap = elevation.Requirement(4, (0, 1, 2, 1, 1, 0, 0))
    bench.patch(mock.patch.object(rituals, "REQUIREMENTS", {**elevation.REQUIREMENTS, 5: cheap}))
