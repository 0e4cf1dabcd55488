"""A game in which time waits for a person. Its bots are started and clocked as in a match.

Unlike a match it has no limit and no forfeit: the person plays on when a bot is out, and is told.
"""

import random
from collections import deque
from collections.abc import Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from msgspec import structs
from twisted.internet.defer import Deferred
from twisted.internet.endpoints import TCP4ClientEndpoint
from twisted.internet.task import LoopingCall

from zappy.arena.match.entrant import Bundled, Entrant
from zappy.arena.match.job import AUTO, Job
from zappy.arena.match.play.referee import Referee, TeamFacts
from zappy.arena.match.play.server import MatchServer
from zappy.arena.match.play.side import Side, clear_away
from zappy.arena.match.play.timing import Timing, choose_timing
from zappy.arena.match.play.troubles import GameTime
from zappy.base.files import numbered, writing
from zappy.game import events as ev
from zappy.game.actions import Action, AddEgg, SetPaused
from zappy.game.commands import Command, Reason
from zappy.game.narration import why_refused
from zappy.game.rules.sets import MEAL_UNITS
from zappy.net.ports.endpoints import LOOPBACK, Endpoint
from zappy.net.reactor import IReactor
from zappy.net.timer import Timer
from zappy.play.client import PersonalClient
from zappy.programs.game_clock.preload import why_unavailable
from zappy.programs.supervision.supervised import ProgramCrash
from zappy.server.ai import AIFactory, AIProtocol
from zappy.server.clocks.lockstep import LockstepClock
from zappy.server.clocks.settings import REAL_TIME
from zappy.server.clocks.virtual import VirtualClock
from zappy.session.session import Observer

#: The name of the person's team.
OWN_TEAM = "you"

_BEAT_SECONDS = 0.1
_PUSHED_OFF = "you were pushed off its tile"


class Lineup(NamedTuple):
    """The bots beside the person."""

    ally: Entrant | None
    rivals: Sequence[Entrant]

    def entrants(self) -> list[Entrant]:
        """Return one for each team. Without an ally, the first only gives the team its name."""
        own = self.ally or Entrant(name="", launch=Bundled("idle"))
        return [structs.replace(own, name=OWN_TEAM), *self.rivals]


class _PersonsProtocol(AIProtocol):
    """The server's end of the person's connection, which tells the game of each input."""

    def __init__(self, game: "HostedGame", factory: AIFactory) -> None:
        super().__init__(factory)
        self._game = game

    def opened(self) -> None:
        super().opened()
        # What a person mistypes is no mistake of the bot in the same team.
        self._stop_following()

    def line_received(self, line: bytes) -> None:
        if self.player is None:
            self._game.person_joins()
        super().line_received(line)

    def admitted(self, player: int, team: str) -> None:
        self._game.person_answered(player)
        super().admitted(player, team)

    def refused(self, team: str, reason: Reason) -> None:
        self._game.person_answered(None)
        super().refused(team, reason)

    def _submit(self, commands: list[Command]) -> None:
        self._game.person_wrote()
        super()._submit(commands)


class HostedGame(Observer):
    """Runs the server and the bots, and holds the clock whenever the person has nothing under way.

    It is the `Host` of the person's client.
    """

    steers = True

    def __init__(self, job: Job, lineup: Lineup, timing: Timing, reactor: IReactor) -> None:
        """Open the ports. Raises `UserError`."""
        self.service = service = MatchServer(job, timing, reactor, web_port=0)
        #: Fires with the reason if a bot cannot live on the game's clock.
        self.needs_real_time: Deferred[str] = Deferred()
        self._job = job
        self._timing = timing
        self._server = server = service.server
        #: The bots' names, by their teams'.
        self._bots = {team: name for team, name in service.bot_names.items() if team != OWN_TEAM}
        if lineup.ally is not None:
            self._bots[OWN_TEAM] = f"Your ally {lineup.ally.name}"
        self._referee = Referee({t: service.entrants[t].teammates for t in self._bots}, job.rules)
        self._sides: dict[str, Side] = {}
        self._player: int | None = None
        self._reasons: deque[str] = deque()
        #: Where the person's player was last pushed, since its latest ritual began.
        self._pushed_to: tuple[int, int] | None = None
        #: The unit at which each team's bot last joined or sent a command.
        self._heard_at: dict[str, int] = {}
        #: Whether the clock has a line of the person's that the game has not had yet.
        self._has_input = self._is_joining = False
        self._has_asked_to_join = self._has_begun = self._is_closed = False
        self._next_review = Timer(server.clock.timers)
        self._printing = LoopingCall(service.output.record)
        factory = AIFactory(server, team=OWN_TEAM)
        factory.new_protocol = partial(_PersonsProtocol, self)
        self.endpoint = TCP4ClientEndpoint(
            reactor, LOOPBACK, service.listen(Endpoint(), factory).number
        )
        server.session.results.irreproducible("person", "a person played")
        server.subscribe(self)

    def start(self) -> None:
        self.service.startService()
        clock = self._server.clock
        if not isinstance(clock, LockstepClock):
            self._operate(SetPaused(True))
        if isinstance(clock, VirtualClock):
            clock.report_obstacles_to(self._met_obstacle)
        if OWN_TEAM not in self._bots:
            self._server.mistakes.allow_free_slots(OWN_TEAM)
            clock.expect_only_calls(OWN_TEAM)
            if isinstance(clock, VirtualClock):
                clock.stop_waiting_for(OWN_TEAM)
        for team in self._bots:
            on_crash = partial(self._crashed, team)
            self._sides[team] = side = Side(self._job, self.service, team, self._changed, on_crash)
            if self._job.record_output:
                self.service.output.follow(team, side.processes.output)
        self._printing.start(_BEAT_SECONDS)

    async def close(self) -> None:
        """End the game, its replay and its bots. Raises `UserError` if a bot could not be run."""
        self._is_closed = True
        self._next_review.cancel()
        if self._printing.running:
            self._printing.stop()
        self.service.output.record(is_last=True)
        self._server.finish()
        await clear_away(self._sides.values())
        await self.service.stopService()

    # What the page is told

    @property
    def is_over(self) -> bool:
        return self._server.view.winner is not None

    def why_ko(self) -> str | None:
        return self._reasons.popleft() if self._reasons else None

    def outcome(self) -> str | None:
        if (winner := self._server.view.winner) is None:
            return None
        return "Your team wins." if winner == OWN_TEAM else f"{self._bots[winner]} wins."

    def notes(self) -> list[str]:
        notes = []
        if why := self._timing.real_time_because:
            notes.append(f"The bots' own clocks run on while the game waits for you, as {why}.")
        for team, record in self._referee.teams.items():
            name, log = self._bots[team], Path(self._job.folder, self._sides[team].log)
            last_words = "".join(f" ({line.strip()})" for line in record.troubles.last_output[-1:])
            if trouble := record.forfeit or record.troubles.told:
                is_out = " is out" if record.forfeit else ""
                notes.append(f"{name}{is_out}: {trouble}{last_words}. Its output is in {log}")
            elif not record.has_joined:
                notes.append(f"{name} is starting.")
            elif self._is_silent(team):
                silence = self._server.view.units - self._heard_at[team]
                notes.append(f"{name} has sent nothing for {silence} units. Its output is in {log}")
        return notes

    def _is_silent(self, team: str) -> bool:
        """Return whether a bot has players, and none has had anything under way for a meal."""
        game = self._server.view
        own = [p for p in game.players.values() if p.team == team and p.id != self._player]
        if not own or any(player.held or player.frozen for player in own):
            return False
        return game.units - self._heard_at.get(team, game.units) >= MEAL_UNITS

    # The person

    def person_joins(self) -> None:
        game = self._server.view
        if not (game.free_slots(OWN_TEAM) or self.is_over):
            dice = random.Random(f"{self._job.seed} {game.now}")
            self._operate(AddEgg(OWN_TEAM, dice.randrange(game.width), dice.randrange(game.height)))
        # No bot is started before this, so that an ally cannot take every slot.
        self._has_asked_to_join = self._is_joining = True
        self._changed()
        self._hold_if_idle()

    def person_answered(self, player: int | None) -> None:
        self._player, self._is_joining = player, False
        self._reasons.clear()
        self._hold_if_idle()

    def person_wrote(self) -> None:
        self._has_input = True
        self._hold_if_idle()

    def events(self, events: Sequence[ev.Event]) -> None:
        players = self._server.view.players
        for event in events:
            if isinstance(event, ev.RitualEnded) and self._player in event.failed:
                has_left = self._pushed_to not in (None, (event.x, event.y)) or not event.shortfall
                self._reasons.append(_PUSHED_OFF if has_left else event.shortfall)
            elif isinstance(event, ev.RitualStarted) and self._player in event.frozen:
                self._pushed_to = None
            elif isinstance(event, ev.Pushed) and event.player == self._player:
                self._pushed_to = (event.x, event.y)
            elif isinstance(event, ev.Refused) and event.player == self._player:
                self._reasons.append(why_refused(event))
            elif isinstance(event, ev.Submit | ev.Gone) and event.player == self._player:
                self._has_input = False
            elif isinstance(event, ev.Submit | ev.Joined) and event.player in players:
                self._heard_at[players[event.player].team] = self._server.view.units
        is_persons = self._is_about_the_person
        if self._referee.observe([x for x in events if not is_persons(x)], self._now):
            self._changed()
        self._hold_if_idle()

    def _is_about_the_person(self, event: ev.Event) -> bool:
        # A newcomer is announced before its client is told that it has joined.
        if isinstance(event, ev.Joined) and event.team == OWN_TEAM and self._is_joining:
            self._player = event.player
        return self._player is not None and getattr(event, "player", None) == self._player

    @property
    def _has_a_player(self) -> bool:
        return self._player in self._server.view.players

    def _hold_if_idle(self) -> None:
        clock, game = self._server.clock, self._server.view
        if self._is_closed or self.is_over or not self._has_begun:
            return
        if self._player is not None and self._has_a_player:
            player = game.players[self._player]
            # Lockstep waits for any player that is idle, and a pause would only clutter the replay.
            is_idle = not (player.held or player.frozen or isinstance(clock, LockstepClock))
        else:
            is_idle = True
        is_held = is_idle and not (self._has_input or self._is_joining)
        clock.hold(is_held)
        if game.paused and not is_held:
            self._operate(SetPaused(False))

    # The bots

    def _now(self) -> GameTime:
        return GameTime(self._server.clock.timers.seconds(), self._server.view.units)

    def _changed(self) -> None:
        if self._has_asked_to_join and not self._is_closed:
            self._next_review.start(0, self._review)

    def _crashed(self, team: str, crash: ProgramCrash) -> None:
        self._referee.teams[team].crashed(crash, self._now())

    def _met_obstacle(self, team: str, why: str) -> None:
        if not self.needs_real_time.called:
            self._server.reactor.callLater(0, self._ask_for_real_time, f"{self._bots[team]} {why}")

    def _ask_for_real_time(self, why: str) -> None:
        if not self.needs_real_time.called:
            self.needs_real_time.callback(why)

    def _facts(self, team: str) -> TeamFacts:
        facts = self._sides[team].facts()
        if team != OWN_TEAM:
            return facts
        free_slots = max(0, facts.free_slots - self._is_joining)
        return facts._replace(players=facts.players - self._has_a_player, free_slots=free_slots)

    def _review(self) -> None:
        if self.is_over:
            return
        for side in self._sides.values():
            side.note_newcomers()
        self.service.output.note_newcomers()
        decision = self._referee.review({t: self._facts(t) for t in self._sides}, self._now())
        for team in decision.starts:
            self._sides[team].processes.start()
        for team in decision.out:
            self._sides[team].dismiss()
        if decision.is_start_pending or not decision.may_run:
            self._next_review.start(_BEAT_SECONDS, self._review)
        if decision.may_run and not self._has_begun:
            self._has_begun = True
            self._hold_if_idle()

    def _operate(self, action: Action) -> None:
        self._server.clock.operate(action, scripted=True)


class Hosting:
    """Gives a client a game, and another in real time if a bot turns out to need that."""

    def __init__(self, job: Job, lineup: Lineup, client: PersonalClient, reactor: IReactor) -> None:
        """Begin the game, and join it. Raises `UserError`."""
        self._job = structs.replace(job, entrants=lineup.entrants())
        self._lineup = lineup
        self._client = client
        self._reactor = reactor
        timing = choose_timing(AUTO, self._job.entrants, why_unavailable())
        self._begin(timing._replace(never_times_out=True))

    def _begin(self, timing: Timing) -> None:
        self.game = HostedGame(self._job, self._lineup, timing, self._reactor)
        self.game.start()
        self._client.host, self._client.endpoint = self.game, self.game.endpoint
        self._client.join()

    def close(self) -> Deferred[None]:
        return Deferred.fromCoroutine(self.game.close())

    async def run(self) -> None:
        """Never returns. Raises `UserError`."""
        why = await self.game.needs_real_time
        self._client.leave("the game begins again")
        await self.game.close()
        if self._job.record:
            self._set_aside(Path(self._job.record))
        self._begin(Timing(REAL_TIME, why))
        await Deferred()

    def _set_aside(self, replay: Path) -> None:
        """Make room for the next game's replay, and keep this one if any time passed in it."""
        if not self.game.service.server.view.units:
            replay.unlink(missing_ok=True)
            return
        kept = next(path for n in count(1) if not (path := numbered(replay, n)).exists())
        with writing(replay):
            replay.rename(kept)
        print(f"The game begins again. The replay of the first is now {kept}", flush=True)
