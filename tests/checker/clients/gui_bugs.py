"""A sound GUI, and bugs to plant in it. Most are ones that students' GUIs really have."""

from itertools import count

from tests.checker.clients.bench import BugTable
from tests.checker.clients.computer import Process, segfault
from tests.checker.clients.flag_bugs import plant_flag_bugs


class SoundGUI(Process):
    """Keeps the players, and draws them whenever it has read all that has come."""

    usage = "USAGE: -p port -h machine"
    hello = b"GRAPHIC"

    async def main(self):
        self.players, self.eggs, self.rituals, self.size = {}, set(), [], None
        await self.await_greeting()
        self.send(self.hello)
        await self.load_pictures()
        while True:
            word, *values = (await self.line()).split(b" ")
            self.take(word, [each.lstrip(b"#") for each in values])
            if b"\n" not in self.pending:
                await self.draw()

    async def await_greeting(self):
        await self.line()

    async def load_pictures(self):
        pass

    def take(self, word, values):
        if handle := getattr(self, f"on_{word.decode(errors='replace')}", None):
            handle(*values)

    async def draw(self):
        self.family.canvas.shown = (self.size, sorted(self.players.items()), sorted(self.eggs))

    def on_msz(self, width, height):
        self.size = (int(width), int(height))

    def on_pnw(self, number, x, y, *rest):
        self.players[number] = (int(x), int(y))

    on_ppo = on_pnw

    def on_pdi(self, number):
        self.players.pop(number, None)

    def on_enw(self, number, *rest):
        self.eggs.add(number)

    def on_edi(self, number):
        self.eggs.discard(number)

    on_ebo = on_edi

    def on_pic(self, x, y, level, *players):
        self.rituals.append(((x, y), players))

    def on_pie(self, x, y, result):
        for ritual in [each for each in self.rituals if each[0] == (x, y)][:1]:
            self.rituals.remove(ritual)


GUI_BUGS = BugTable()
bug = GUI_BUGS.declare
plant_flag_bugs(bug, SoundGUI)


def crashes_on(name, check, word, is_fatal=lambda gui, *values: True, **options):
    """Declare a GUI that dies of a line with this word, if the line and its state are so."""

    def take(self, own_word, values):
        if own_word == word.encode() and is_fatal(self, *values):
            segfault()
        SoundGUI.take(self, own_word, values)

    bug(check, "killed by SIGSEGV", **options)(type(name, (SoundGUI,), {"take": take}))


def is_first_time(gui, *values):
    is_first = not (memory := gui.family.bench.memory)
    memory.add("crashed")
    return is_first


# Its start and its end


@bug("start.watches", "it sent `graphic`")
class Whispers(SoundGUI):
    hello = b"graphic"


@bug("start.watches", "it read nothing")
class ReadsNothing(SoundGUI):
    async def load_pictures(self):
        await self.hang()


@bug("start.late-greeting", "exited with status 84")
class IsImpatient(SoundGUI):
    async def await_greeting(self):
        await self.pause(0.1)
        await self.line() if self.socket.unread else self.give_up("no greeting")


@bug("flags.exit-status", "not 84", verdict="note")
class FailsWithZero(SoundGUI):
    failure = 0


@bug("end.server-closes", "it spins")
class SpinsAtTheEnd(SoundGUI):
    async def server_is_gone(self):
        await self.spin()


@bug("end.after-victory", "killed by SIGSEGV")
class FreesTheWorldTwice(SoundGUI):
    def on_seg(self, team):
        self.size = None

    async def server_is_gone(self):
        await super().server_is_gone() if self.size else segfault()


# The tour

crashes_on("NeedsAnEggForEachPlayer", "tour.opening", "pnw", lambda gui, *_: not gui.eggs)
crashes_on("DrawsTheDead", "tour.players", "pdi")
crashes_on(
    "WalksTheLongWay",
    "tour.edges",
    "ppo",
    lambda gui, number, x, *_: abs(gui.players[number][0] - int(x)) > 1,
)
crashes_on("HasSixResources", "tour.resources", "pgt", lambda gui, number, kind: kind == b"6")
crashes_on("HasASmallBubble", "tour.broadcast", "pbc", lambda gui, _, text, *__: len(text) > 256)
crashes_on("LosesNoEgg", "tour.eggs", "edi")
crashes_on("KnowsNoPush", "tour.eject", "pex")
crashes_on("HasRoomForTen", "tour.crowd", "pnw", lambda gui, *_: len(gui.players) == 10)
crashes_on("KnowsOnlySoloRituals", "tour.ritual", "pic", lambda gui, *values: len(values) > 4)
crashes_on("KnowsNoFailure", "tour.failure", "pie", lambda gui, x, y, result: result == b"0")
crashes_on("DividesByFood", "tour.hunger", "pin", lambda gui, *values: values[3] == b"0")
crashes_on("KnowsNoErrors", "tour.server", "sbp")
crashes_on("HasOneTableOfNumbers", "tour.namesakes", "enw", lambda gui, n, *_: n in gui.players)
crashes_on("KnowsOneRitual", "tour.rituals", "pic", lambda gui, *_: gui.rituals)
crashes_on(
    "RaisesThoseWhoLeft",
    "tour.desertion",
    "pie",
    lambda gui, *_: not all(each in gui.players for each in gui.rituals[0][1]),
)
crashes_on("EndsWhatNeverBegan", "tour.latecomer", "pie", lambda gui, *_: not gui.rituals)
crashes_on("CannotCelebrate", "tour.victory", "seg")
crashes_on("SwapsXAndY", "maps.wide", "bct", lambda gui, x, *_: int(x) >= gui.size[1])
crashes_on("SwapsYAndX", "maps.tall", "bct", lambda gui, x, y, *_: int(y) >= gui.size[0])
crashes_on(
    "CannotCountHigh",
    "stream.flood",
    "bct",
    lambda gui, *_: next(gui.__dict__.setdefault("count", count())) > 1000,
)
crashes_on("CrashesOnce", "always.no-crash", "pex", is_first_time, alongside=("tour.eject",))


@bug("tour.broadcast", "it stalls")
class StallsOnALongLine(SoundGUI):
    read_size = 512

    async def read(self):
        return await (self.hang() if len(self.pending) > 512 else super().read())


@bug("tour.picture", "never changed", verdict="note")
class DrawsOnlyItsMenu(SoundGUI):
    async def draw(self):
        self.family.canvas.shown = "menu"


# The stream


@bug("stream.split", "differs in")
class DropsTheRestOfARead(SoundGUI):
    read_size = 10**6

    def take(self, word, values):
        if word != b"pnw" or len(values) == 6:
            super().take(word, values)

    async def read(self):
        self.pending = b""
        data = await super().read()
        return data.rpartition(b"\n")[0] + b"\n"


@bug("stream.joined", "killed by SIGSEGV")
class HasASmallQueue(SoundGUI):
    async def read(self):
        data = await super().read()
        return segfault() if data.count(b"pnw") > 1 and b"pdi" in data else data


@bug("stream.while-loading", "killed by SIGSEGV")
class DrawsBeforeItHasLoaded(SoundGUI):
    async def load_pictures(self):
        self.loaded_at = self.clock.now + 0.3

    def on_pdi(self, number):
        segfault() if self.clock.now < self.loaded_at else super().on_pdi(number)


@bug("stream.flood", "reads as fast as the lines come")
class ReadsLittleInAFrame(SoundGUI):
    read_size = 128

    async def draw(self):
        await super().draw()
        await self.pause(1 / 60)


# Requests


@bug("requests.well-formed", "`ppo Pid:")
class LabelsItsNumbers(SoundGUI):
    def on_pnw(self, number, *values):
        self.send(b"ppo Pid:" + number)


@bug("requests.newline", "`sgt` with none after it")
class ForgetsANewline(SoundGUI):
    async def load_pictures(self):
        self.socket.send(b"sgt")


@bug("requests.crlf", "ends with \\r\\n", alongside=("tour.opening",))
class EndsLinesWithCRLF(SoundGUI):
    newline = b"\r\n"
