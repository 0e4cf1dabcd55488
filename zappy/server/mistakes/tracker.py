"""Follows what one AI's connection writes and reads."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from zappy.base.text import quote
from zappy.game.commands import Command, Verb
from zappy.game.narration import describe_command
from zappy.game.view import PlayerView
from zappy.server.mistakes import spelling
from zappy.wire.ai_commands import school_refuses_text
from zappy.wire.dialects import Dialect

#: Half a line may be on its way. After so many seconds or units, no more is coming.
_PATIENCE_SECONDS, _PATIENCE_UNITS = 1, 126
#: Twice what the queue holds, so that a bot which sends commands in batches is not suspected.
_UNREAD_COMMANDS = 20
#: A bot is one reply behind if, of so many writes, all but a few came ahead of the last reply.
#: Those few may have been held up on their way.
_EARLY_WRITES, _MOST_BLURRED = 16, 4
#: A command answers a line if it comes within twice the bot's longest reaction, and these seconds.
_REACTION_SLACK = 0.02


class Case(NamedTuple):
    """One occurrence of a mistake, or several that came together."""

    kind: str
    what: str
    mend: str
    #: None for now.
    unit: int | None = None
    times: int = 1
    #: The command that is at fault. The mistake shows only when that is answered.
    command: Command | None = None


class Moment(NamedTuple):
    seconds: float
    unit: int


def _start_of(pattern: bytes) -> bytes:
    return pattern.partition(b"%")[0]


@dataclass(eq=False)
class ConnectionTracker:
    """Is told what one connection writes and is sent, and reports each mistake that this shows."""

    dialect: Dialect
    #: The commands of the rules in play.
    verbs: Collection[Verb]
    team: str | None
    #: The client's and the server's, if the client is on this computer.
    ports: tuple[int, int] | None
    now: Callable[[], Moment]
    report: Callable[["ConnectionTracker", Case], None]
    player: PlayerView | None = None

    def __post_init__(self) -> None:
        self._unfinished = b""
        self._unfinished_since: Moment | None = None
        self._commands = self._bytes_sent = 0
        #: The bytes that it had read when it was last seen to read, and its commands until then.
        self._last_read: tuple[int, int] | None = (0, 0)
        dialect = self.dialect
        #: An *aside* is a line that is no reply. These are the starts by which each kind is known.
        asides = (dialect.ritual_started, dialect.elevated, dialect.message, dialect.pushed)
        self._kinds_of_aside = [_start_of(each) for each in asides if each]
        #: The last aside in the latest lines that it was sent, after its kind.
        self._aside: tuple[bytes, bytes] | None = None
        #: Whether the ritual that those lines come from, if any, is its own.
        self._is_caller = False
        #: When it was last sent something, and how much it had been sent when it last wrote.
        self._latest_at = 0.0
        self._sent_before_write = 0
        #: In seconds: the longest that it has taken to answer a reply with its next command.
        self._longest_reaction = 0.0
        self._last_command: Command | None = None
        #: The kinds of aside that it has rightly waited through.
        self._sat_through: set[bytes] = set()
        #: False once it is plain that it does not mean to wait for each reply.
        self._takes_turns = True
        #: What it would be told, if it stays ahead from when it first wrote out of turn.
        self._slip: Case | None = None
        self._writes_since_slip = self._blurred_writes = 0

    @property
    def who(self) -> str:
        return "a client" if self.player is None else f"#{self.player.id}"

    @property
    def may_not_read(self) -> bool:
        """Whether it has sent enough since it was last seen to read for a look to tell."""
        read = self._last_read
        return bool(self.ports and read and self._commands - read[1] >= _UNREAD_COMMANDS)

    @property
    def may_be_behind(self) -> bool:
        """Whether it matters just when its next writes come."""
        return self._takes_turns and self._slip is not None

    def named_wrong_team(self, name: bytes, teams: Iterable[str]) -> None:
        what = f"a client asked for the team {quote(name)}"
        mend = f"Send the name that follows -n, letter for letter: here {' or '.join(teams)}."
        self.report(self, Case("wrong_team", what, mend))

    def admitted(self, player: PlayerView) -> None:
        self.player, self.team = player, player.team
        self._last_read = (self._bytes_sent, 0)

    def sent(self, data: bytes) -> None:
        self._bytes_sent += len(data)
        if self._takes_turns and self._slip is None:
            self._note_lines(data)

    def _note_lines(self, data: bytes) -> None:
        if self._aside and self._sent_before_write < self._bytes_sent - len(data):
            self._sat_through.add(self._aside[0])
        self._aside, self._latest_at = None, self.now().seconds
        for line in data.split(b"\n") if any(each in data for each in self._kinds_of_aside) else ():
            for kind in filter(line.startswith, self._kinds_of_aside):
                self._aside = (kind, line)
                if line == self.dialect.ritual_started and self.player and self._last_command:
                    # Its own Incantation leaves the queue as its ritual begins.
                    has_called = self._last_command.verb is Verb.INCANTATION
                    self._is_caller = has_called and not self.player.held
        self._is_caller &= self._aside is not None

    def wrote(self, commands: Sequence[Command]) -> None:
        self._commands += len(commands)
        for command in commands:
            if command.flaw is not None:
                what = f"{self.who} sent {quote(command.text)}, which gets ko"
                mend = spelling.mend(command.text, self.dialect, self.verbs)
                self.report(self, Case("misspelt", what, mend, command=command))
            elif command.text and school_refuses_text(self.dialect, command.text):
                self._report_broadcast(command)
        if self._takes_turns:
            self._follow_turns(len(commands))
            self._last_command = commands[-1]
        self._sent_before_write = self._bytes_sent

    def _report_broadcast(self, command: Command) -> None:
        what = f"{self.who} broadcast {quote(command.text)}, which works here but gets ko at school"
        mend = (
            "Epitech's server takes one word: send no space, tab or double quote, "
            "or put the whole text in double quotes, with none inside."
        )
        self.report(self, Case("broadcast_spaces", what, mend, command=command))

    def _follow_turns(self, commands: int) -> None:
        """Notice a bot that waited for each reply, until a line came that was no reply."""
        assert self.player is not None
        if self._slip is None:
            if commands > 1 or self.player.waiting or self._sent_before_write == self._bytes_sent:
                self._slip = self._describe_slip()
                self._takes_turns = self._slip is not None
            else:
                reaction = self.now().seconds - self._latest_at
                self._longest_reaction = max(self._longest_reaction, reaction)
            return
        self._writes_since_slip += 1
        self._blurred_writes += not (commands == 1 and self.player.waiting)
        if commands > 2 or self._blurred_writes > _MOST_BLURRED:
            self._takes_turns = False
        elif self._writes_since_slip == _EARLY_WRITES:
            self._takes_turns = False
            self.report(self, self._slip)

    def _describe_slip(self) -> Case | None:
        """Say what came before its first command out of turn. None if that seems to be its way.

        A line is named as the cause only if the command answered it at once, and the bot had never
        waited through such a line before.
        """
        if self._aside is None or self._last_command is None:
            return None
        (kind, line), now = self._aside, self.now()
        delay, last = now.seconds - self._latest_at, describe_command(self._last_command)
        what = (
            f"{self.who} sent a command before its {last} was answered, and then stayed one ahead"
        )
        mend = "Send the next command only when the reply to the last one has come."
        is_ritual = kind not in (_start_of(self.dialect.message), _start_of(self.dialect.pushed))
        if delay > 2 * self._longest_reaction + _REACTION_SLACK:
            what += f". No line had come for {delay:.2f} s; the last was {quote(line)}"
            if is_ritual:
                mend = f"A ritual holds back its players' replies for 300 units. {mend}"
        elif is_ritual and not self._is_caller:
            what += f". It had just got {quote(line)}, of a ritual that another player had called"
            mend = (
                "Every player of a ritual gets its lines, whoever calls it, "
                "and the replies to its own commands come after them."
            )
        elif kind in self._sat_through:
            what += f". The last line that it had got was {quote(line)}"
        else:
            what += f". It had just got {quote(line)}, which was not the reply"
            mend = (
                "Messages, ejections and a ritual's lines come between replies: "
                "set them aside, and read on until the reply."
            )
        return Case("one_behind", what, mend, now.unit)

    def received(self, data: bytes, unfinished: bytes) -> None:
        """Note one read of its bytes, after which `unfinished` has come since its last newline."""
        if self.dialect.strict_at_school and b"\r\n" in (text := self._unfinished + data):
            self._report_crlf(text)
        if not unfinished:
            self._unfinished_since = None
        elif not self._unfinished or not unfinished.startswith(self._unfinished):
            self._unfinished_since = self.now()
        self._unfinished = unfinished

    def _report_crlf(self, text: bytes) -> None:
        # At the end of a broadcast, Epitech's server takes a \r for a part of the text.
        broadcast = self.dialect.verbs[Verb.BROADCAST]
        ended = (line for line in text.split(b"\n")[:-1] if line.endswith(b"\r"))
        if lines := [line for line in ended if not line.lstrip().startswith(broadcast)]:
            what = (
                f"{self.who} ended {quote(lines[0][:-1])} with \\r\\n, "
                "which works here but gets ko at school"
            )
            mend = "End every line with \\n alone: Epitech's server does not drop the \\r."
            self.report(self, Case("crlf", what, mend, times=len(lines)))

    def check_unfinished(self) -> None:
        if (since := self._unfinished_since) is None:
            return
        now = self.now()
        seconds, units = now.seconds - since.seconds, now.unit - since.unit
        if seconds >= _PATIENCE_SECONDS or units >= _PATIENCE_UNITS:
            self._unfinished_since = None
            what = f"{self.who} sent {quote(self._unfinished)} with no newline after it"
            mend = "End every line with \\n: the server waits for that before it acts."
            self.report(self, Case("no_newline", what, mend, since.unit))

    def check_reading(self, unread: int) -> bool:
        """Report it if it reads nothing. `unread` of its bytes still wait in its socket.

        Return whether it is far behind, and may have stopped reading since the last look.
        """
        assert self._last_read is not None
        bytes_read, commands = self._last_read
        # A burst of commands may be ahead of replies that have only just come.
        is_behind = unread >= len(b"ok\n") * _UNREAD_COMMANDS
        if self._bytes_sent - unread > bytes_read:
            self._last_read = (self._bytes_sent - unread, self._commands)
        elif is_behind:
            self._last_read = None
            what = f"{self.who} sent {self._commands - commands} commands and read no reply to them"
            mend = "Read a line for each command: a server drops a client that leaves too much."
            self.report(self, Case("unread_replies", what, mend))
        return is_behind
