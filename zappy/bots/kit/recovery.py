"""Keeps a player going on a server that misspells, refuses or loses replies.

A server answers in order. So when a reply is overdue, the kit sends a *probe*, an Inventory: once
that is answered, whatever was asked before it never will be. Those commands get a neutral result,
the user is told once, and the team adopts a remedy that spares it the next such wait.

A paused or lockstep game is silent too, and a probe would change it. So only a *suspect* batch is
probed: one that asks what this server has never answered, or follows a sign of trouble.
"""

from collections.abc import Callable

from zappy.base.text import quote
from zappy.bots.kit.quirks import LONG_SILENCE, Quirks, ServerError
from zappy.bots.kit.reply import Reply
from zappy.bots.kit.reply_matching import FENCE, Expectation, ReplyMatcher, Request
from zappy.game.rules.sets import QUEUE_LIMIT, Rules
from zappy.game.values import RawBytes
from zappy.game.verbs import Verb
from zappy.wire.ai_replies import Elevated, Event, Notice, RitualFailed, UnknownLine
from zappy.wire.dialects import KO, OK, Dialect
from zappy.wire.reading import Flaw

# Seconds that a reply may be late before a probe. The first is longer than the time for which a
# lockstep server waits at the start.
_PATIENCE_AT_FIRST = 6.0
_PATIENCE = 2.0
_PATIENCE_AFTER_A_LOSS = 0.3
#: A reply is not late until it has taken this many times as long as its units usually do.
_SLACK = 2
_MOST_STRAY_KOS = 1000
_QUOTED_LINES = 12


class RecoveringMatcher(ReplyMatcher):
    """A `ReplyMatcher` for anybody's server. On a correct one it gives the same results."""

    def __init__(
        self, dialect: Dialect, rules: Rules, on_event: Callable[[Event], None], quirks: Quirks
    ) -> None:
        super().__init__(dialect, rules, on_event)
        self._quirks = quirks
        self._always_fenced = quirks.remedies.fenced
        self._stray_kos = 0
        # The latest batch.
        self._batch: list[Request] = []
        self._sent = b""
        self._came: list[bytes] = []
        self._lost: list[Request] = []
        self._had_odd_line = False
        self._probe: Request | None = None
        self._probe_is_due = False
        self._heard_since_probe = False
        #: The Incantation whose fence was answered while its ritual went on.
        self._outlasting: Request | None = None
        #: The Incantation that was next to be answered when a ritual last ended.
        self._ritual_over_for: Request | None = None
        # The clock.
        self._has_moved = False
        self._waiting_since: float | None = None
        self._units_then = 0
        #: False if the kit itself, or a lost reply, makes the present wait longer.
        self._wait_shows_speed = True

    def next_batch(self) -> bytes:
        if self._in_flight:
            return self._send_probe() if self._probe_is_due else b""
        if self._batch:
            self._learn_from_batch()
        if batch := super().next_batch():
            self._batch, self._sent, self._came, self._lost = list(self._in_flight), batch, [], []
            self._had_odd_line = self._probe_is_due = False
            self._probe = None
            self._has_moved = True
        return batch

    def line_received(self, line: bytes) -> None:
        notice, oddity = self._reader.read_notice(line)
        if oddity and oddity.flaw is Flaw.OUT_OF_RANGE:
            notice = oddity = None
        if notice is None:
            self._heard_since_probe = True
            if len(self._came) < _QUOTED_LINES:
                self._came.append(line)
        if self._match(line, notice):
            if oddity:
                self._quirks.note_spelling(line, oddity.detail)
            elif self._reader.is_odd_list(line):
                what = f"the server wrote {quote(line)}, as no dialect does"
                self._quirks.note_fault("list", what)
        elif (meant := self._reader.repaired(line)) != line and self._match(meant, None):
            self._quirks.note_spelling(line, meant)
        else:
            self._had_odd_line = True
            self._on_event(UnknownLine(RawBytes(line)))

    def _match(self, line: bytes, notice: Notice | None) -> bool:
        if line != KO:
            self._stray_kos = 0
        if super()._match(line, notice):
            return True
        # A list can be told from other replies, so it shows that those before it were left out.
        if self._reader.is_list(line):
            is_inventory = self._reader.is_inventory(line)
            for place, request in enumerate(self._in_flight):
                if (request.fenced and is_inventory) or request.expected.fits(line):
                    self._give_up(place)
                    return super()._match(line, None)
        return False

    def _ko(self, head: Request | None) -> None:
        if self._in_ritual or (head is not None and head.expected.refusable and not head.refusals):
            super()._ko(head)
            return
        self._stray_kos += 1
        self._had_odd_line = True
        self._check_for_endless_kos()
        if head and not head.fenced and self._rituals_announced and head.expected.fits(OK):
            # No ritual was announced, so this ends none.
            what = f"the server answered ko to {quote(head.line)}, which cannot fail"
            self._quirks.note_fault("ko", what)
            self._quirks.answered.add(head.verb)
            head.reply._resolve(None)
            self._retire()
        elif self._quirks.answered:
            super()._ko(head)
        else:
            # Too early for a ritual's end. The probe will show whether the dialect is wrong.
            self._probe_is_due = head is not None and self._probe is None
            if head is not None and head.fenced:
                head.refusals += 1

    def _check_for_endless_kos(self) -> None:
        if not self._quirks.answered and self._probe and self._came.count(KO) >= self._lines_owed():
            raise ServerError(
                f"the server answers ko to every command, even {quote(self._probe.line)}; "
                f"if it does not speak {self._dialect.name}, give --dialect"
            )
        if self._stray_kos > _MOST_STRAY_KOS:
            raise ServerError(f"the server sends ko without end, since {_quoted(self._sent)}")

    def _fence_reached(self, head: Request) -> None:
        has_failed = head is self._ritual_over_for and not self._in_ritual
        if head.reply.done or has_failed or (head.refusals and head.expected.refusable):
            super()._fence_reached(head)
        elif head.verb is Verb.INCANTATION:
            what = "the server answered the next command before the end of an Incantation"
            self._quirks.note_fault("ritual", what)
            self._retire()
            self._outlasting, self._in_ritual = head, True
        else:
            if head.verb not in self._quirks.remedies.fenced:
                self._lost.append(head)
            head.refusals = max(0, head.refusals - 1)
            head.reply._resolve(head.expected.when_unanswered())
            super()._fence_reached(head)

    def _end_ritual(self, outcome: Event) -> None:
        self._has_moved = True
        if self._outlasting is not None:
            self._outlasting.reply._resolve(isinstance(outcome, Elevated))
            self._outlasting = None
        elif self._in_flight and self._in_flight[0].verb is Verb.INCANTATION:
            self._ritual_over_for = self._in_flight[0]
        super()._end_ritual(outcome)

    def _retire(self) -> None:
        self._has_moved = True
        super()._retire()

    # Silence

    def tick(self, now: float, unfinished_line: bytes) -> None:
        """Probe, give up or tell the user, if the server has owed a reply for too long."""
        is_waiting = bool(self._in_flight or self._outlasting)
        if self._has_moved or not is_waiting or self._waiting_since is None:
            if self._waiting_since is not None and self._wait_shows_speed:
                self._quirks.note_speed(now - self._waiting_since, self.units - self._units_then)
            self._waiting_since = now if is_waiting else None
            self._units_then, self._has_moved = self.units, False
            # The gaps between spaced lines follow from the speed, so they must not add to it.
            is_spaced = self._quirks.remedies.lines_apart and self._sent.count(b"\n") > 1
            self._wait_shows_speed = not is_spaced and self._probe is None
            return
        unit = self._quirks.unit_seconds
        late = now - self._waiting_since - _SLACK * unit * self._units_owed()
        # Unless the server says so, a neighbour's ritual may hold the player.
        may_be_frozen = not (self._rituals_announced or self._lost)
        frozen = unit * self._durations[Verb.INCANTATION] if may_be_frozen else 0
        if self._outlasting is not None and late > self._patience():
            self._quirks.note_fault("end", "the server began a ritual, and never told its end")
            self._end_ritual(RitualFailed())
        elif self._probe is None:
            self._probe_is_due = late > self._patience() and self._is_suspect()
        elif self._heard_since_probe and late - frozen > self._patience():
            self._give_up(len(self._in_flight))
        if self._in_flight and late - frozen > LONG_SILENCE:
            awaited = f"still waiting for the answer to {quote(self._in_flight[0].line)}"
            self._quirks.note_silence(f"{self._exchange(unfinished_line)}; {awaited}")

    def _patience(self) -> float:
        if self._lost or self._quirks.remedies.loses_replies:
            return _PATIENCE_AFTER_A_LOSS
        return _PATIENCE if self._quirks.answered or self._came else _PATIENCE_AT_FIRST

    def _is_suspect(self) -> bool:
        quirks = self._quirks
        untried = {request.verb for request in self._batch} - quirks.answered
        if not (quirks.answered or self._came):
            # The game may not have begun, so only the commonest fault is suspected.
            return Verb.BROADCAST in untried
        is_first_batch = self._sent.count(b"\n") > 1 and not quirks.takes_batches
        had_trouble = self._had_odd_line or quirks.remedies.loses_replies
        return bool(untried) or is_first_batch or had_trouble

    def _lines_owed(self) -> int:
        return sum(1 + request.fenced for request in self._in_flight)

    def _units_owed(self) -> int:
        """The most that can pass before the next reply."""
        verbs = [request.verb for request in self._in_flight if not request.reply.done]
        ritual = self._in_ritual * self._durations[Verb.INCANTATION]
        return max([ritual, *(self._durations.get(verb, 0) for verb in verbs)])

    def _send_probe(self) -> bytes:
        self._probe_is_due = False
        # A full queue would drop or refuse it.
        if self._lines_owed() >= QUEUE_LIMIT and not self._came:
            return b""
        expected = Expectation(self._reader.is_inventory, lambda _: None)
        self._probe = Request(FENCE, self._dialect.verbs[FENCE], expected, Reply())
        self._in_flight.append(self._probe)
        self._heard_since_probe = self._wait_shows_speed = False
        return self._probe.line + b"\n"

    def _give_up(self, count: int) -> None:
        """Settle the oldest requests, whose answers will not come."""
        for _ in range(count):
            request = self._in_flight[0]
            self._lost.append(request)
            request.reply._resolve(request.expected.when_unanswered())
            self._retire()
        self._in_ritual = self._wait_shows_speed = False

    def _learn_from_batch(self) -> None:
        quirks, remedies = self._quirks, self._quirks.remedies
        batch, self._batch = self._batch, []
        has_several_lines = self._sent.count(b"\n") > 1
        if not self._lost:
            quirks.answered.update(request.verb for request in batch)
            quirks.takes_batches |= has_several_lines
            return
        remedies.loses_replies = True
        # One `ok` looks like another, so the command that got none may be an earlier one.
        broadcasts = [each for each in batch if each.verb in {Verb.BROADCAST} - remedies.fenced]
        if len(self._lost) <= len(broadcasts) and not self._had_odd_line:
            unanswered = broadcasts[0]
            remedies.fenced.add(Verb.BROADCAST)
        else:
            # An Inventory that was lost takes the probe's answer, and leaves the probe without.
            unanswered = batch[-1] if self._lost[0] is self._probe else self._lost[0]
            if has_several_lines and not (self._had_odd_line or remedies.lines_apart):
                remedies.lines_apart = True
            else:
                remedies.fenced.update({each.verb for each in batch} - quirks.answered - {FENCE})
                remedies.fenced.update({unanswered.verb} - {FENCE})
        only_fence_lost = self._lost[0] is self._probe and unanswered.fenced
        line = self._dialect.verbs[FENCE] if only_fence_lost else unanswered.line
        what = f"{self._exchange()}, and no fitting answer to {quote(line)}; playing on without it"
        quirks.note_fault("broadcast" if unanswered.verb is Verb.BROADCAST else "lost", what)

    def _exchange(self, unfinished_line: bytes = b"") -> str:
        came = [quote(line) for line in self._came]
        if unfinished_line:
            came.append(f"{quote(unfinished_line)} with no newline")
        sent = self._sent + (self._probe.line if self._probe else b"")
        return f"sent {_quoted(sent)}; got {', '.join(came) or 'nothing'}"


def _quoted(lines: bytes) -> str:
    return ", ".join(map(quote, lines.rstrip(b"\n").split(b"\n")))
