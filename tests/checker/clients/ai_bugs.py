"""A sound AI, and bugs to plant in it. Most are ones that students' AIs really have."""

import json

from tests.checker.clients.bench import BugTable
from tests.checker.clients.computer import Exit, Process, segfault
from tests.checker.clients.flag_bugs import plant_flag_bugs


class SoundAI(Process):
    """One player, which eats, calls its first ritual, and says so now and then."""

    greeting_text = b"here"

    async def main(self):
        self.level, self.is_frozen, self.steps = 1, False, 0
        await self.introduce_itself()
        await self.read_welcome()
        while True:
            await self.turn()

    async def introduce_itself(self):
        await self.line()
        self.send(self.team())

    def team(self):
        return self.flags["-n"].encode()

    async def read_welcome(self):
        if (slots := await self.line()) == b"ko":
            await self.refused()
        self.slots = int(slots)
        await self.line()

    async def refused(self):
        self.give_up("refused")

    async def turn(self):
        self.steps += 1
        here = (await self.ask(b"Look")).split(b",")[0]
        if b"food" in here:
            await self.eat()
        if b"linemate" in here and self.level == 1:
            await self.call_ritual()
        if self.steps % 8 == 0:
            await self.ask(b"Broadcast " + self.greeting_text)
        await self.ask(b"Right" if self.steps % 11 == 0 else b"Forward")

    async def eat(self):
        await self.ask(b"Take food")

    async def call_ritual(self):
        self.send(b"Incantation")
        while (line := await self.news()) == b"Elevation underway":
            pass
        await self.own_ritual_ended(line)

    async def own_ritual_ended(self, line):
        self.level += line != b"ko"

    async def ask(self, command):
        self.send(command)
        return await self.reply()

    async def reply(self):
        while self.is_of_ritual(line := await self.news()):
            pass
        return line

    def is_of_ritual(self, line):
        has_ended = line.startswith(b"Current level") or (self.is_frozen and line == b"ko")
        self.is_frozen = line == b"Elevation underway"
        self.level += line.startswith(b"Current level")
        return has_ended or self.is_frozen

    async def news(self):
        """Return the next line that is neither a message nor a push."""
        while self.is_aside(line := await self.line()):
            if line.startswith(b"message"):
                await self.hear(line.partition(b", ")[2])
        if self.is_death(line):
            await self.die()
        return line

    def is_aside(self, line):
        return line.startswith((b"message", b"eject:"))

    def is_death(self, line):
        return line == b"dead"

    async def hear(self, text):
        pass

    async def die(self):
        raise Exit(0)


AI_BUGS = BugTable()
bug = AI_BUGS.declare
plant_flag_bugs(bug, SoundAI)


# Its start and its end


@bug("start.joins", "it asked for the team `ours`")
class HasAFixedTeam(SoundAI):
    def team(self):
        return b"ours"


@bug("start.zero-slots", "after a slot count of 0")
class TakesZeroForARefusal(SoundAI):
    async def read_welcome(self):
        await super().read_welcome()
        if not self.slots:
            self.give_up("no slot")


@bug("start.refused", "failed with ValueError")
class ReadsKoAsANumber(SoundAI):
    async def refused(self):
        pass


@bug("flags.default-host", "a connection without -h")
class NeedsAHost(SoundAI):
    def connect(self, number):
        super().connect(number) if "-h" in self.flags else self.give_up(self.usage)


@bug("flags.exit-status", "exited with status 1")
class FailsWithOne(SoundAI):
    failure = 1


@bug("end.dead", "it lingers")
class OutlivesItsPlayer(SoundAI):
    async def die(self):
        await self.hang()


@bug("end.dead", "prints that it failed with Death", verdict="note")
class LetsAChildDieOfItsDeath(SoundAI):
    async def die(self):
        self.print("Traceback (most recent call last):\n  File\nDeath")
        await super().die()


@bug("end.server-closes", "it spins")
class SpinsAtTheEnd(SoundAI):
    async def server_is_gone(self):
        await self.spin()


# TCP


@bug("tcp.welcome-together", "after a welcome in one read")
class ReadsTheWelcomeTwice(SoundAI):
    async def read_welcome(self):
        await self.read()
        await self.read()


@bug("tcp.welcome-apart", "after a welcome in two reads")
class ReadsTheWelcomeOnce(SoundAI):
    async def read_welcome(self):
        _, _ = (await self.read()).splitlines()


@bug("tcp.late-greeting", "with a late greeting")
class SpeaksFirst(SoundAI):
    async def introduce_itself(self):
        self.send(self.team())
        await self.read()


@bug("tcp.pieces", "lost step")
class EndsALineWithEachRead(SoundAI):
    async def read(self):
        return (await super().read()).removesuffix(b"\n") + b"\n"


class Pipelines(SoundAI):
    """No bug: it sends two commands at a time."""

    async def ask(self, command):
        self.send(b"Inventory")
        self.send(command)
        await self.reply()
        return await self.reply()

    async def call_ritual(self):
        pass


@bug("tcp.replies-together", "fell silent")
class KeepsOneReplyOfARead(Pipelines):
    async def reply(self):
        line = await super().reply()
        self.pending = b""
        return line


@bug("tcp.broadcast-between", "lost step")
class TakesAMessageForAReply(SoundAI):
    def is_aside(self, line):
        return line.startswith(b"eject:")


@bug("tcp.broadcast-with-reply", "fell silent")
class DropsAReadWithAMessage(SoundAI):
    async def hear(self, text):
        self.pending = b""


@bug("tcp.long-look", "killed by SIGSEGV")
class HasASmallMap(SoundAI):
    async def reply(self):
        return segfault() if len(line := await super().reply()) > 4096 else line


@bug("tcp.long-broadcast", "killed by SIGSEGV")
class HasASmallMailbox(SoundAI):
    async def hear(self, text):
        if len(text) > 1024:
            segfault()


# Company


@bug("company.junk-broadcasts", "failed with json.decoder.JSONDecodeError")
class ParsesEveryMessage(SoundAI):
    greeting_text = b"1"

    async def hear(self, text):
        json.loads(text.decode())


@bug("company.accents", "failed with UnicodeDecodeError")
class KnowsOnlyASCII(SoundAI):
    async def hear(self, text):
        text.decode("ascii")


@bug("company.not-utf8", "failed with UnicodeDecodeError")
class KnowsOnlyUTF8(SoundAI):
    async def hear(self, text):
        text.decode()


@bug("company.lookalike-broadcasts", "hung up while it was alive")
class DiesOfTheWordDead(SoundAI):
    async def hear(self, text):
        if b"dead" in text:
            await self.die()


@bug("company.replayed-broadcasts", "failed with KeyError")
class AwaitsNoEcho(SoundAI):
    async def turn(self):
        self.greeting_text = b"from-%d" % self.socket.ports[0]
        await super().turn()

    async def hear(self, text):
        {text: "a teammate"}.pop(text if text != self.greeting_text else "itself")


@bug("company.eject", "lost step")
class TakesAPushForAReply(SoundAI):
    def is_aside(self, line):
        return line.startswith(b"message")


@bug("company.neighbours-ritual", "lost step")
class KnowsOnlyItsOwnRituals(SoundAI):
    def is_of_ritual(self, line):
        return False


@bug("company.failed-ritual", "lost step")
class TakesARitualsKoForAReply(SoundAI):
    def is_of_ritual(self, line):
        return line.startswith((b"Elevation", b"Current level"))


@bug("company.eject-in-ritual", "fell silent")
class WaitsForItsLevel(SoundAI):
    async def own_ritual_ended(self, line):
        while not line.startswith(b"Current level"):
            line = await self.news()
        self.level += 1


# Play


@bug("play.no-crash", "failed with IndexError")
class CrashesAtLevel2(SoundAI):
    async def turn(self):
        await super().turn()
        [None, "linemate"][self.level]


@bug("play.keeps-playing", "None of its 6 players played on")
class HangsAfterSomeSteps(SoundAI):
    async def turn(self):
        await (super().turn() if self.steps < 30 else self.hang())


@bug("play.in-step", "lost step")
class ReadsOneLineOfItsRitual(SoundAI):
    async def call_ritual(self):
        if self.steps > 3:
            self.send(b"Incantation")
            await self.news()
            self.level = 2

    def is_of_ritual(self, line):
        return False


@bug("play.feeds", "None of its players lived", verdict="note")
class NeverEats(SoundAI):
    async def eat(self):
        pass


@bug("play.level-2", "No player reached level 2", verdict="note")
class CallsNoRitual(NeverEats):
    async def call_ritual(self):
        pass


@bug("play.six-players", "at most 5 of six players", verdict="note")
class LeavesTheLastSlot(TakesZeroForARefusal, NeverEats):
    pass


@bug("always.no-crash", "SIGSEGV", alongside=("company.accents",))
class CrashesOnce(SoundAI):
    async def hear(self, text):
        if not text.isascii() and not (memory := self.family.bench.memory):
            memory.add("crashed")
            segfault()


# What it writes


@bug("lines.crlf", "lines that end with \\n alone")
class EndsLinesWithCRLF(NeverEats):
    newline = b"\r\n"


@bug("lines.broadcast-spaces", "one word, or a text in double quotes")
class BroadcastsWithoutQuotes(NeverEats):
    greeting_text = b"I am here"


@bug("lines.commands", "take food")
class Misspells(SoundAI):
    async def eat(self):
        await self.ask(b"take food")


@bug("lines.commands", "Weather", verdict="note")
class AsksForAnExtension(NeverEats):
    async def eat(self):
        await self.ask(b"Weather")


@bug("lines.newline", "a newline after each command")
class ForgetsANewline(SoundAI):
    async def eat(self):
        self.socket.send(b"Take food")
        await self.reply()


@bug("lines.ten-commands", "at most 10 commands")
class Floods(NeverEats):
    async def read_welcome(self):
        await super().read_welcome()
        self.socket.send(b"Right\n" * 15)
        for _ in range(10):
            await self.reply()


@bug("lines.reads-replies", "a read for each reply")
class ReadsNothing(SoundAI):
    async def turn(self):
        self.send(b"Look")
        await self.pause(0.1)
        if self.socket.is_at_end:
            raise Exit(0)
