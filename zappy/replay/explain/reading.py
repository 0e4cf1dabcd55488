"""Reads a replay once, into a ledger for each team, a life for each player, and the story.

A long game has millions of events, so each kind has one short handler, and the commonest are
neither checked nor decoded further than is needed. Times are ticks.
"""

import math
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from zappy.game import events as ev
from zappy.game.commands import Command, Reason, Verb
from zappy.game.narration import describe_command, why_refused
from zappy.game.resources import Resource
from zappy.game.rules.geometry import shortest
from zappy.game.rules.sets import RULES, STANDARD
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.explain.disturbances import Disturbances, blame
from zappy.replay.explain.ledger import LONGEST_PAUSE, Example, Ledger
from zappy.replay.explain.lives import CALLS_IN_A_ROW, Life
from zappy.replay.explain.obstacles import STILL_NEEDED, DelayCause
from zappy.replay.explain.story import Story
from zappy.replay.reader import Replay, decoder_of_events
from zappy.replay.sanity import check_event

#: The game is looked at this often, or once a unit if that is less, and at each turning point.
_SAMPLES = 1000
#: A look, four moves and the taking: as much of the way to a food as counts as gathering it.
_WAY_TO_FOOD = 42 * TICKS_PER_UNIT
#: A step counts as an answer to a call for this long.
_ECHO = 60 * TICKS_PER_UNIT
_DISTURBANCES_A_RITUAL = 20
#: A stone has only just been set down for this long, which is that of a ritual.
_JUST = 300 * TICKS_PER_UNIT


class _Saw(Struct, tag="Saw", gc=False):
    """The event without its tiles, which are most of a replay."""

    time: int
    player: int


class _Spoke(Struct, tag="Spoke", gc=False):
    time: int
    player: int


_DECODER = decoder_of_events({ev.Saw: _Saw, ev.Spoke: _Spoke})


class GameReading:
    """All that is learnt from one pass over a replay. Raises `ReplayError`."""

    def __init__(self, replay: Replay) -> None:
        settings = replay.header.settings
        self.replay = replay
        rules = RULES.get(settings.rules, STANDARD)
        self._world = world = replay.opening()
        self.story = Story(world, rules)
        self._teams = {team: Ledger(team, world, rules) for team in settings.teams}
        #: Each player that has a client, with its team's ledger.
        self._seats: dict[int, tuple[Life, Ledger]] = {}
        #: By player: its latest stretches of time that have been booked to a pause or a refusal.
        self._claimed: dict[int, list[tuple[int, int]]] = {}
        self._disturbances = Disturbances(world, _DISTURBANCES_A_RITUAL)
        self._durations = {verb: n * TICKS_PER_UNIT for verb, n in rules.durations.items()}
        self._sample_at = 0
        #: By team and tile: when a stone was last set down.
        self._set_at: dict[tuple[str, int, int], int] = {}
        try:
            self._read()
        except (LookupError, ValueError):
            # This names the event that is impossible.
            replay.check()
            raise
        self.winner = world.winner
        #: Of each team that had a player.
        self.ledgers = {team: each for team, each in self._teams.items() if each.lives}

    def _read(self) -> None:
        duration, apply = self.replay.duration, self._world.apply
        units = max(1, duration // TICKS_PER_UNIT // _SAMPLES)
        # Steps as long as most commands would always meet them at the same point.
        step = (units + (units % 7 == 0)) * TICKS_PER_UNIT
        handlers: dict[type, Callable[[Any], None]] = {
            ev.Submit: self._submitted,
            _Saw: self._saw,
            **dict.fromkeys((ev.Done, ev.Carrying, ev.Counted, ev.Located), self._answered),
            ev.Refused: self._refused,
            ev.Moved: self._moved,
            **dict.fromkeys((ev.TileChanged, ev.InventoryChanged, ev.Ate), apply),
            ev.Took: self._took,
            ev.Dropped: self._dropped,
            _Spoke: self._spoke,
        }
        handler_of, take_rare, time = handlers.get, self._take_rare, 0
        for batch in self.replay.batches(_DECODER):
            for event in batch:
                if event.time < time:
                    raise ValueError("an event is out of order")
                if (time := event.time) > self._sample_at:
                    self._sample_until(min(time, duration), step)
                handler_of(type(event), take_rare)(event)
        self._sample_until(duration, step)
        for ledger in self._teams.values():
            ledger.settle(duration)
            for life in ledger.living.values():
                if life.ritual_since is not None:
                    life.ritual_ticks["unfinished rituals"] += duration - life.ritual_since

    def _sample_until(self, time: int, step: int) -> None:
        while self._sample_at < time:
            for ledger in self._teams.values():
                ledger.begin_period(self._sample_at)
            self._sample_at += step

    # The common events

    def _submitted(self, event: ev.Submit) -> None:
        if (seat := self._seats.get(event.player)) is None:
            check_event(event, self._world)
            return
        life, ledger = seat
        life.last_sent = time = event.time
        if not life.pending:
            life.busy_since = time
        life.pending += 1
        if life.pending > 1 or time == life.idle_since or life.ritual_since is not None:
            return
        if (pause := time - life.idle_since) >= LONGEST_PAUSE:
            self._sample_at = time
            return
        self._book(event.player, ledger, life.idle_since, time, DelayCause.NO_COMMAND)
        if ledger.is_best_example(DelayCause.NO_COMMAND, pause):
            detail = f"#{event.player} had no command for {pause / TICKS_PER_UNIT:.1f} units"
            ledger.examples[DelayCause.NO_COMMAND] = Example(pause, life.idle_since, detail)

    def _note_answer(self, player: int, time: int, commands: int = 1) -> Life | None:
        # Under some rules a player's commands go on after its client has left.
        if (seat := self._seats.get(player)) is None:
            return None
        life = seat[0]
        life.pending = life.pending - commands if life.pending > commands else 0
        life.idle_since = life.last_answered = time
        return life

    def _answered(self, event: ev.Reply) -> None:
        if life := self._note_answer(event.player, event.time):
            life.done[event.command.verb] += 1

    def _saw(self, event: _Saw) -> None:
        if life := self._note_answer(event.player, event.time):
            life.done[Verb.LOOK] += 1

    def _refused(self, event: ev.Refused) -> None:
        if (life := self._note_answer(event.player, event.time)) is None:
            return
        command, ledger = event.command, self._seats[event.player][1]
        key = (Command(command.verb) if command.verb is Verb.BROADCAST else command, event.reason)
        life.refused[key] = life.refused.get(key, 0) + 1
        if event.reason is Reason.RITUAL_UNMET:
            self.story.false_start(event)
        elif ticks := self._durations.get(command.verb):
            cause = DelayCause.REFUSED_COMMAND
            self._book(event.player, ledger, event.time - ticks, event.time, cause)
            if cause not in ledger.examples:
                what, why = describe_command(command), why_refused(event)
                detail = f"#{event.player} got ko for {what}: {why}"
                ledger.examples[cause] = Example(0, event.time, detail)

    def _moved(self, event: ev.Moved) -> None:
        figure = self._world.players[event.player]
        if (figure.x != event.x or figure.y != event.y) and (seat := self._seats.get(figure.id)):
            life, caller = seat[0], seat[1].caller
            life.broadcasts_from_here = 0
            if caller is not None and caller.figure.level == figure.level:
                self._note_step(event, life, caller)
        figure.x, figure.y, figure.facing = event.x, event.y, event.facing

    def _note_step(self, event: ev.Moved, life: Life, caller: Life) -> None:
        if not caller.is_calling(event.time, _ECHO):
            return
        world, goal = self._world, caller.figure
        before, after = (
            abs(shortest(at.x - goal.x, world.width)) + abs(shortest(at.y - goal.y, world.height))
            for at in (life.figure, event)
        )
        (caller.drew_times if after < before else caller.missed_times).append(event.time)

    def _spoke(self, event: _Spoke) -> None:
        if seat := self._seats.get(event.player):
            life, ledger = seat
            life.broadcast_times.append(event.time)
            life.broadcasts_from_here = count = life.broadcasts_from_here + 1
            if count >= CALLS_IN_A_ROW:
                life.call_times += life.broadcast_times[-count if count == CALLS_IN_A_ROW else -1 :]
                ledger.caller = life

    def _took(self, event: ev.Took) -> None:
        if self._world.rituals:
            self._disturbances.take(event)
        if (seat := self._seats.get(event.player)) is None:
            return
        (life, ledger), time = seat, event.time
        if event.resource is Resource.FOOD:
            life.food_times.append(time)
            self._book_way(life, ledger, time - _WAY_TO_FOOD, time, DelayCause.FOOD)
            if ledger.is_best_example(DelayCause.FOOD, food := life.figure.inventory[0]):
                detail = f"#{event.player} took food while it had {food}"
                ledger.examples[DelayCause.FOOD] = Example(food, time, detail)
        else:
            life.stone_times.append(time)
            if (
                self._set_at.get((ledger.team, life.figure.x, life.figure.y), -math.inf)
                > time - _JUST
            ):
                life.took_back_times.append(time)
            self._took_stone(event, life, ledger)
        life.handled_at = time

    def _took_stone(self, event: ev.Took, life: Life, ledger: Ledger) -> None:
        """Book the way to a stone as a search, if the team needs it for a ritual to come."""
        stone, time, team = event.resource, event.time, ledger.living.values()
        lacking = STILL_NEEDED[ledger.level][stone] if ledger.level in STILL_NEEDED else 0
        for each in team:
            if (lacking := lacking - each.figure.inventory[stone]) <= 0:
                return
        self._book_way(life, ledger, time - LONGEST_PAUSE, time, DelayCause.STONES_NOT_FOUND)
        units = (time - life.handled_at) // TICKS_PER_UNIT
        detail = f"#{event.player} found a {stone.label}, {units} units after its last find"
        ledger.note_stone(Example(min(time - life.handled_at, LONGEST_PAUSE), time, detail))

    def _dropped(self, event: ev.Dropped) -> None:
        if seat := self._seats.get(event.player):
            seat[0].handled_at = event.time
            if event.resource is not Resource.FOOD:
                seat[0].set_times.append(event.time)
                self._set_at[seat[1].team, seat[0].figure.x, seat[0].figure.y] = event.time

    def _book(self, player: int, ledger: Ledger, since: int, until: int, cause: DelayCause) -> None:
        ledger.claim(since, until, cause)
        claimed = self._claimed[player]
        claimed.append((since, until))
        if claimed[0][1] < until - LONGEST_PAUSE:
            del claimed[0]

    def _book_way(
        self, life: Life, ledger: Ledger, since: int, until: int, cause: DelayCause
    ) -> None:
        """Book the time since it last handled something, but for what has been booked already."""
        since, claimed = max(since, life.handled_at), self._claimed[life.number]
        for start, end in claimed:
            if end > since:
                if start > since:
                    ledger.claim(since, start, cause)
                since = end
        ledger.claim(since, until, cause)
        claimed.clear()

    # The rare ones

    def _take_rare(self, event: ev.Event) -> None:
        check_event(event, self._world)
        match event:
            case ev.Ignored() if life := self._note_answer(event.player, event.time):
                life.ignored += 1
            case ev.Overflowed() if life := self._note_answer(
                event.player, event.time, event.count
            ):
                life.overflowed += event.count
            case ev.Pushed() if event.player in self._seats:
                life = self._seats[event.player][0]
                life.broadcasts_from_here = 0
                if pusher := self._world.players.get(event.pusher):
                    life.pushes.append((event.time, pusher.team))
            case ev.Ejected():
                self._disturbances.take(event)
            case ev.RitualStarted():
                self._ritual_started(event)
            case ev.RitualEnded():
                self._ritual_ended(event)
            case ev.LevelChanged() if seat := self._seats.get(event.player):
                self.story.level_changed(event)
                if event.level > seat[1].level:
                    seat[1].level, seat[1].level_since = event.level, event.time
                self._sample_at = event.time
            case ev.Gone() | ev.Abandoned() if event.player in self._seats:
                self._left(event)
        self._world.apply(event)
        if isinstance(event, ev.Joined):
            self._joined(event)

    def _joined(self, event: ev.Joined) -> None:
        time, ledger = event.time, self._teams[event.team]
        life = Life(self._world.players[event.player], time, time, time, time, time)
        self._seats[event.player], self._claimed[event.player] = (life, ledger), []
        ledger.lives.append(life)
        ledger.living[event.player] = life
        self._sample_at = time

    def _left(self, event: ev.Gone | ev.Abandoned) -> None:
        life, ledger = self._seats.pop(event.player)
        life.ended = self._sample_at = event.time
        life.fate = event
        life.leave_ritual("unfinished rituals", event.time)
        ledger.lost(life)

    def _ritual_started(self, event: ev.RitualStarted) -> None:
        self._disturbances.take(event)
        if life := self._note_answer(event.caller, event.time):
            life.done[Verb.INCANTATION] += 1
        for life, ledger in filter(None, map(self._seats.get, event.frozen)):
            life.ritual_since = event.time
            ledger.ritual_started((event.x, event.y), event.level, event.time)
        self._sample_at = event.time

    def _ritual_ended(self, event: ev.RitualEnded) -> None:
        disturbed = self._disturbances.take(event)
        culprit, why = blame(event, disturbed, self._world)
        self.story.ritual_ended(event, disturbed)
        for numbers, outcome in ((event.raised, "rituals"), (event.failed, "failed rituals")):
            for life, _ in filter(None, map(self._seats.get, numbers)):
                life.leave_ritual(outcome, event.time)
                if life.number == event.caller:
                    life.last_answered = event.time
        for ledger in self._teams.values():
            if raised := sum(number in ledger.living for number in event.raised):
                ledger.ritual_succeeded((event.x, event.y), event.level, raised)
                continue
            cause = DelayCause.FAILED_OTHERWISE
            if culprit is not None:
                is_own = culprit.team == ledger.team
                cause = DelayCause.SPOILED_BY_TEAMMATE if is_own else DelayCause.SPOILED_BY_OPPONENT
            ledger.ritual_failed((event.x, event.y), cause, why)
        self._sample_at = event.time
