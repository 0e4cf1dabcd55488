"""Bugs in how a client starts, which an AI and a GUI can both have."""

from tests.checker.clients.computer import segfault


def plant_flag_bugs(bug, sound):
    @bug("flags.any-order", "with the flags reversed")
    class ReadsFlagsByPlace(sound):
        def read_flags(self):
            return super().read_flags() if self.words[0] == "-p" else self.give_up(self.usage)

    @bug("flags.host-name", "not with -h localhost", verdict="note")
    class KnowsNoNames(sound):
        def connect(self, number):
            if self.flags.get("-h") == "localhost":
                self.give_up("bad address")
            super().connect(number)

    @bug("flags.usage", "a text that names -p")
    class ExplainsNothing(sound):
        usage = "Error"

    @bug("flags.bad-port", "failed with ValueError")
    class TrustsThePort(sound):
        def read_flags(self):
            int(self.words[self.words.index("-p") + 1])
            return super().read_flags()

    @bug("flags.no-server", "killed by SIGSEGV")
    class NeedsAServer(sound):
        def no_server(self):
            segfault()
