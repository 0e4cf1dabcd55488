"""One episode: a `Session` in which learners act by number, beside any scripted players.

A learner's memory is fed from the game's events, with no lines in between, but only from those
that the server would send it as lines. Its observation is made at the very reply that ends its
action, which is when a bot on the wire makes it.

Scripted players are coroutines, which Python cannot copy. An episode that has any is copied by
playing it again from its seed, with the same actions.
"""

import hashlib
import pickle
from array import array
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, SupportsIndex, get_args

from zappy.bots.kit.player import Strategy
from zappy.bots.simulation import JOIN_UNITS, Simulation
from zappy.game import events as ev
from zappy.game.commands import Reason, Verb
from zappy.game.settings import GameSettings
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.format import ENCODER
from zappy.rl.actions import OPENING, Action
from zappy.rl.layout import Floats, Mask
from zappy.rl.memory import Interface, Memory
from zappy.rl.roster import OPPONENTS, OPPONENTS_TEAM, TEAMMATES, Bot, Roster, strategy_of
from zappy.session.recording import InputLog, write_replay
from zappy.session.session import Observer, Session
from zappy.session.staging import Start, stage_player


class EpisodePlan(NamedTuple):
    """Everything but the learners' actions that decides an episode."""

    game: GameSettings
    roster: Roster
    starts: dict[str, Start]
    interface: Interface
    max_units: int
    #: None where a step lasts until a learner must act.
    step_units: int | None


@dataclass(eq=False)
class Learner:
    """A player that a policy controls."""

    name: str
    team: str
    number: int
    memory: Memory
    #: In ticks. The second is None while it lives.
    born: int
    died: int | None = None
    action: Action = OPENING
    replies_due: int = OPENING.replies
    slots_told: int = 0
    #: These two are set when its opening has been answered.
    observation: Floats = field(init=False, repr=False)
    mask: Mask = field(init=False, repr=False)


class Episode(Observer):
    """Plays one episode step by step, and keeps each learner's observation up to date."""

    def __init__(self, plan: EpisodePlan) -> None:
        """Seat and stage everybody, and run until the first learners must act."""
        self.plan = plan
        roster = plan.roster
        self._bots = Simulation(plan.game) if roster.teammates or roster.opponents else None
        self._session = self._bots.session if self._bots else Session(plan.game, sends_lines=False)
        self.world = self._session.view
        #: The living learners, by player number.
        self.learners: dict[int, Learner] = {}
        #: What the latest step brought: its events, and the learners who came and went.
        self.step_events: list[ev.Event] = []
        self.arrived: list[Learner] = []
        self.departed: list[Learner] = []
        #: The learners who must act now, in the order in which they were answered.
        self.ready: list[Learner] = []
        self.over = False
        self._unused_names = {team: deque(names) for team, names in roster.names.items()}
        #: For each teammate that was called: the tick at which it joins, and its team.
        self._calls: deque[tuple[int, str]] = deque()
        self._end = plan.max_units * TICKS_PER_UNIT
        self._strategies: dict[Bot, Strategy] = {}
        self._inputs = InputLog()
        self._steps, self._actions_taken = 0, array("B")
        self._session.subscribe(self)
        self._seat_everybody()
        self._run(None)

    def step(self, actions: Sequence[Action]) -> None:
        """Start one action for each of `ready`, and run the game to the end of the step."""
        ready, submit = self.ready, self._session.submit
        self.ready, self.step_events, self.arrived, self.departed = [], [], [], []
        for learner, action in zip(ready, actions, strict=True):
            learner.action, learner.replies_due = action, action.replies
            submit(learner.number, action.commands)
        if self._bots is not None:
            self._steps += 1
            self._actions_taken.extend(action.number or 0 for action in actions)
        self._run(self.plan.step_units)

    def save_replay(self, path: Path) -> None:
        write_replay(path, self.world, self._inputs, self.world.rules.dialect)

    # Players

    def _seat_everybody(self) -> None:
        roster, starts = self.plan.roster, self.plan.starts
        staged: list[tuple[int | Reason, Start | None]] = []
        for team, count in roster.starters.items():
            staged += [(self._join(team), starts.get(name)) for name in roster.names[team][:count]]
        for key, team, bots in (
            (TEAMMATES, roster.first_team, roster.teammates),
            (OPPONENTS, OPPONENTS_TEAM, roster.opponents),
        ):
            start = starts.get(key)
            staged += [(self._join_bot(team, bot, start), start) for bot in bots]
        for number, start in staged:
            assert not isinstance(number, Reason)
            stage_player(self._session, number, start or Start())
            if self.world.winner is not None:
                raise ValueError(f"start: with those levels, {self.world.winner} has won")

    def _join(self, team: str) -> int | Reason:
        number = self._session.join(None, team)
        if not isinstance(number, Reason):
            name = self._unused_names[team].popleft()
            learner = Learner(name, team, number, Memory(self.plan.interface), self.world.now)
            self.learners[number] = learner
            self.arrived.append(learner)
            self._session.submit(number, OPENING.commands)
            self._session.publish()
        return number

    def _join_bot(self, team: str, bot: Bot, start: Start | None = None) -> int | Reason:
        assert self._bots is not None
        if bot not in self._strategies:
            self._strategies[bot] = strategy_of(bot)
        return self._bots.join(team, self._strategies[bot], int(start.level) if start else 1)

    def _answer_call(self, team: str) -> None:
        roster = self.plan.roster
        if self._unused_names[team]:
            self._join(team)
        elif roster.teammates and team == roster.first_team:
            self._join_bot(team, roster.teammates[0])

    # Time

    def _run(self, units: int | None) -> None:
        """Run for that many units or, for None, until a learner must act or has died.

        With no learner alive the episode would be over, so it waits for any that is on its way.
        """
        session, world, calls, end = self._session, self.world, self._calls, self._end
        stop = end if units is None else min(end, world.now + units * TICKS_PER_UNIT)
        until = stop
        while True:
            if calls and calls[0][0] < until:
                until = calls[0][0]
            if self._bots is not None and world.players:
                # Everything happens at whole units, so no learner's turn is missed.
                self._bots.run(1)
            else:
                reply_at = world.next_command_deadline() if units is None else None
                session.advance(reply_at if reply_at and reply_at < until else until)
                session.publish()
            now = world.now
            while calls and calls[0][0] <= now:
                self._answer_call(calls.popleft()[1])
            if now >= end or world.winner is not None:
                break
            if not self.learners:
                if not calls:
                    break
            elif now >= stop or (units is None and (self.ready or self.departed)):
                break
            until = stop if now < stop else end
        self.over = not self.learners or now >= end or world.winner is not None

    # Events

    def events(self, events: Sequence[Any]) -> None:
        self.step_events += events
        learners = self.learners
        for event in events:
            kind = type(event)
            if kind in _REPLIES:
                if (learner := learners.get(event.player)) is not None:
                    self._replied(learner, event)
            elif kind in _INPUTS:
                self._inputs.recent.append(event)
            elif kind in _NOTICES:
                self._noticed(event)

    def _replied(self, learner: Learner, reply: ev.Reply) -> None:
        memory, command = learner.memory, reply.command
        age = (reply.time - learner.born) // TICKS_PER_UNIT
        if type(reply) is ev.Done:
            memory.done(command)
        elif type(reply) is ev.Refused:
            if command.verb is Verb.INCANTATION:
                return
            memory.refused(command)
        elif type(reply) is ev.Carrying:
            memory.carrying(reply.inventory, age)
        elif type(reply) is ev.Saw:
            memory.saw(reply.tiles, age)
        elif type(reply) is ev.Counted:
            self._counted(learner, reply)
        elif type(reply) is ev.Located:
            memory.located(reply.x, reply.y)
        learner.replies_due -= 1
        if not learner.replies_due:
            learner.observation, learner.mask = memory.observe(learner.action, age)
            self.ready.append(learner)

    def _counted(self, learner: Learner, reply: ev.Counted) -> None:
        if reply.command.verb is Verb.PLAYER_NBR:
            learner.memory.told_team_size(reply.count)
            return
        learner.memory.told_slots(reply.count > 0)
        # The kit asks twice, and starts a client on the second answer.
        learner.slots_told += 1
        if learner.slots_told % 2 == 0 and reply.count:
            self._calls.append((reply.time + JOIN_UNITS * TICKS_PER_UNIT, learner.team))

    def _noticed(self, event: ev.Event) -> None:
        learners = self.learners
        if type(event) is ev.Spoke:
            # This is `Memory.heard`, with the word looked up once for all the listeners.
            sound = self.plan.interface.sound(event.text)
            for number, direction in event.heard.items():
                if number in learners:
                    learners[number].memory.news |= sound << direction
        elif type(event) is ev.Pushed and event.player in learners:
            learners[event.player].memory.pushed(event.direction)
        elif type(event) is ev.RitualEnded:
            for number in learners.keys() & event.raised:
                learners[number].memory.elevated(event.level + 1)
        elif type(event) is ev.Gone and (learner := learners.pop(event.player, None)):
            learner.died = event.time
            self.departed.append(learner)
            if learner in self.ready:
                self.ready.remove(learner)

    # Copies

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        if self._bots is None:
            return super().__reduce_ex__(protocol)
        return _played_again, (self.plan, self._steps, self._actions_taken, self._fingerprint())

    def __deepcopy__(self, memo: dict[int, object]) -> "Episode":
        if self._bots is None:
            # Several times quicker than the `copy` module's own way.
            copy: Episode = pickle.loads(pickle.dumps(self, pickle.HIGHEST_PROTOCOL))
            return copy
        return _played_again(self.plan, self._steps, self._actions_taken, self._fingerprint())

    def _fingerprint(self) -> bytes:
        return hashlib.sha256(ENCODER.encode([self.world.now, *self._inputs])).digest()


_REPLIES = frozenset({ev.Done, ev.Refused, ev.Carrying, ev.Saw, ev.Counted, ev.Located})
_INPUTS = frozenset(get_args(ev.Input))
_NOTICES = frozenset({ev.Spoke, ev.Pushed, ev.RitualEnded, ev.Gone})


def _played_again(
    plan: EpisodePlan, steps: int, numbers: Sequence[int], fingerprint: bytes
) -> Episode:
    episode = Episode(plan)
    actions = map(plan.interface.actions.find, numbers)
    for _ in range(steps):
        taken = list(islice(actions, len(episode.ready)))
        if len(taken) < len(episode.ready) or episode.over:
            break
        episode.step(taken)
    if episode._fingerprint() != fingerprint:
        raise RuntimeError(
            "the environment cannot be copied: its episode was played again from the start, and "
            "a scripted player acted differently. A bot must draw chance from player.random only"
        )
    return episode
