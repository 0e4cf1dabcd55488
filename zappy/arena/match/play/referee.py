"""Decides who is out of a match, when it is over and who has won, from facts alone.

Nothing here starts a process, reads a clock or touches the game: the umpire brings the facts, and
carries the decisions out.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from zappy.arena.match.entrant import FOUND_PER_SLOT, PER_SLOT
from zappy.arena.match.job import MatchRules
from zappy.arena.match.play.troubles import REPORT_SECONDS, GameTime, Troubles
from zappy.game import events as ev
from zappy.game.units import TICKS_PER_UNIT
from zappy.programs.supervision.supervised import ProgramCrash, describe_exit
from zappy.session.result import TeamFate

#: How a match can end.
ELEVATION, FORFEIT, UNIT_LIMIT, ALL_OUT = "elevation", "forfeit", "unit_limit", "all_out"

#: A team with no player has this long for one of its processes to take a free slot.
REJOIN_SECONDS = 2
#: After this many starts in a row that bring no player, a per-slot team gets no more.
FRUITLESS_STARTS = 3
# A lockstep game admits the punctual teams only when its wait for the others has run out.
_ADMISSION_SECONDS = 0.5
# A team that was only found to be per-slot has this long to take its first egg by itself.
_FIRST_EGG_SECONDS = 1
# Many bots exit with an error when they are told that they are dead. That is no crash.
_EXIT_AFTER_DEATH_SECONDS = 1

_CHANGES_OF_SEATS = frozenset(
    {ev.Joined, ev.Adopted, ev.Abandoned, ev.Hatched, ev.Gone, ev.EggLaid, ev.GameOver}
)


class TeamFacts(NamedTuple):
    """How a team stands at one moment."""

    players: int = 0
    free_slots: int = 0
    eggs: int = 0
    #: Its processes that run, and those that have been asked for and are not yet reported.
    running: int = 0
    starting: int = 0
    #: The statuses with which its processes have ended.
    exits: Sequence[int] = ()
    #: A limit that its processes passed, or why they could not be run.
    fault: str | None = None
    #: Why the server first dropped one of its connections.
    dropped_because: str | None = None
    #: What its latest connection did to name its team, if it ever had one.
    last_try: str | None = None


class Decision(NamedTuple):
    #: The team of each process that is to be started.
    starts: list[str]
    #: The teams that have just gone out.
    out: list[str]
    #: Whether every team that is left has a player, so that the game may run.
    may_run: bool
    ending: str | None
    #: Whether a start has been put off, so that another review is due even if nothing happens.
    is_start_pending: bool = False


def _on_the_clock(seconds: float) -> str:
    # While every bot sleeps, these pass in no real time.
    return f"{seconds:g} s of the game's clock"


class TeamRecord:
    """What has happened to one team."""

    def __init__(self, team: str, teammates: str, rules: MatchRules) -> None:
        self._team = team
        self.forfeit: str | None = None
        self.has_joined = False
        #: When one of its players last died, and when one last left.
        self.died_at = self.left_at = GameTime(-math.inf, 0)
        self.dead: set[int] = set()
        self.last_was_killed = False
        self.troubles = Troubles()
        self._is_per_slot = teammates in (PER_SLOT, FOUND_PER_SLOT)
        #: Whether it may yet turn out to start its own teammates, and since when it has a slot to.
        self._is_in_doubt = teammates == FOUND_PER_SLOT
        self._slot_left_since: float | None = None
        self._rules = rules
        self._seconds_waited_for = 0.0
        self._empty_since: float | None = None
        self._has_been_started = False
        #: Processes that were started for a slot and have not taken one yet.
        self._on_their_way = 0
        self._fruitless_starts = 0

    @property
    def fate(self) -> TeamFate:
        what = self.troubles
        return TeamFate(self.forfeit, what.told, what.last_output, what.unit, what.player)

    @property
    def is_start_pending(self) -> bool:
        return self._is_in_doubt and self._slot_left_since is not None and not self.forfeit

    def player_joined(self) -> None:
        self.has_joined = True
        if self.is_start_pending and not self._on_their_way:
            self._is_per_slot = self._is_in_doubt = False
        self._on_their_way = max(0, self._on_their_way - 1)
        self._fruitless_starts = 0

    def crashed(self, crash: ProgramCrash, now: GameTime) -> None:
        is_after_death = now.seconds - self.died_at.seconds < _EXIT_AFTER_DEATH_SECONDS
        if not (is_after_death if crash.player is None else crash.player in self.dead):
            self.troubles.crashed(crash, now)

    def note_drop(self, facts: TeamFacts, now: GameTime) -> None:
        if facts.dropped_because:
            self.troubles.dropped(facts.dropped_because, now)

    def kept_waiting(self, seconds: float) -> None:
        """The game has stood still for it. Negative seconds give time back."""
        self._seconds_waited_for = max(0, self._seconds_waited_for + seconds)

    def rule_out(self, why: str) -> None:
        """What went wrong first is named first."""
        if self.forfeit is None:
            first = self.troubles.told
            self.forfeit = f"{first}; then {why}" if first else why

    @property
    def has_waited_too_long(self) -> bool:
        return self._seconds_waited_for > self._rules.max_seconds

    def review(self, facts: TeamFacts, now: GameTime) -> int:
        """Rule the team out if it must be. Otherwise return how many processes to start for it."""
        self.note_drop(facts, now)
        if facts.fault is not None:
            self.rule_out(facts.fault)
        if self.has_waited_too_long:
            self.rule_out(f"it kept the game waiting for more than {self._rules.max_seconds} s")
        if self.forfeit is not None:
            return 0
        starts = self._starts_needed(facts, now.seconds)
        if facts.players:
            self._empty_since = None
        else:
            self._review_empty(facts._replace(starting=facts.starting + starts), now.seconds)
        return 0 if self.forfeit else starts

    def _starts_needed(self, facts: TeamFacts, now: float) -> int:
        # Nothing says which process took which slot, but no more can be on their way than run.
        if (lost := self._on_their_way - facts.running - facts.starting) > 0:
            self._on_their_way -= lost
            self._fruitless_starts += lost
        starts = 0 if self._has_been_started else 1
        if self._is_per_slot and self._fruitless_starts < FRUITLESS_STARTS:
            in_use = max(facts.players + self._on_their_way, facts.running + facts.starting)
            wanted = facts.free_slots - self._on_their_way
            if not ((wanted > 0 or self.is_start_pending) and self._leaves_it_the_slot(now)):
                starts = max(starts, min(wanted, self._rules.max_processes - in_use))
        self._has_been_started = True
        self._on_their_way += starts
        return starts

    def _leaves_it_the_slot(self, now: float) -> bool:
        """Return whether to wait and see if the team fills a new slot with a process of its own."""
        if not (self._is_in_doubt and self.has_joined):
            return False
        if self._slot_left_since is None:
            self._slot_left_since = now
        self._is_in_doubt = now - self._slot_left_since < _FIRST_EGG_SECONDS
        return self._is_in_doubt

    def _review_empty(self, facts: TeamFacts, now: float) -> None:
        """Rule out a team that has no player, once nothing can bring it one."""
        if self._empty_since is None:
            self._empty_since = now
        waited, nothing_runs = now - self._empty_since, not (facts.running or facts.starting)
        start_seconds = self._rules.start_ms / 1000
        grace = start_seconds if self._is_per_slot else REJOIN_SECONDS
        died = self.died_at.seconds > self.left_at.seconds
        death = "was killed by the operator" if self.last_was_killed else "starved"
        fate = f"its last player {death}, so it had no player" if died else "it had no player"
        if self.has_joined and not died and nothing_runs:
            self.troubles.lost_its_last_player(self.left_at)
        if not self.has_joined:
            if nothing_runs or waited > start_seconds + _ADMISSION_SECONDS:
                self._rule_out_absent(facts, nothing_runs)
        elif not (facts.free_slots or facts.eggs):
            if nothing_runs or now - self.left_at.seconds > REPORT_SECONDS:
                self.rule_out(f"{fate} and no free slot left")
        elif nothing_runs and not self.is_start_pending:
            self.rule_out(f"{fate} and no process left")
        elif waited > grace:
            self.rule_out(f"{fate} left, and took no free slot in {_on_the_clock(grace)}")

    def _rule_out_absent(self, facts: TeamFacts, nothing_runs: bool) -> None:
        if facts.last_try is not None:
            after = f"; then {self.troubles.told}" if self.troubles.told else ""
            self.forfeit = f"it never joined its team {self._team!r}: it {facts.last_try}{after}"
        elif nothing_runs:
            self.forfeit = f"it never connected, and {', '.join(map(describe_exit, facts.exits))}"
        else:
            self.rule_out(f"it never connected in {_on_the_clock(self._rules.start_ms / 1000)}")


class Referee:
    """Keeps each team's record, and decides from them whether the match goes on."""

    def __init__(self, teammates: Mapping[str, str], rules: MatchRules) -> None:
        """`teammates` has every team, and who starts its players."""
        self.teams = {team: TeamRecord(team, each, rules) for team, each in teammates.items()}
        #: How the match ended, once it has.
        self.ending: str | None = None
        self._out: set[str] = set()
        #: The team of each player that has a client.
        self._team_of: dict[int, str] = {}
        self._joined_at: dict[int, int] = {}

    def observe(self, events: Sequence[ev.Event], now: Callable[[], GameTime]) -> bool:
        """Take note of who comes and goes. Return whether the events call for a review."""
        kinds = set(map(type, events))
        if ev.Spoke in kinds:
            self._note_broadcasts(events)
        if _CHANGES_OF_SEATS.isdisjoint(kinds):
            return False
        for event in events:
            if isinstance(event, ev.Joined):
                self._team_of[event.player], self._joined_at[event.player] = event.team, event.time
                self.teams[event.team].player_joined()
            elif isinstance(event, ev.Gone | ev.Abandoned) and event.player in self._team_of:
                record = self.teams[self._team_of.pop(event.player)]
                lifetime = event.time - self._joined_at.pop(event.player)
                if isinstance(event, ev.Gone) and event.cause is not ev.Cause.DISCONNECTED:
                    record.died_at = now()
                    record.dead.add(event.player)
                    record.last_was_killed = event.cause is ev.Cause.KILLED
                    continue
                record.left_at = now()
                if lifetime > (event.idle if isinstance(event, ev.Gone) else 0):
                    record.troubles.player_hung_up(record.left_at, event.player)
        return True

    def _note_broadcasts(self, events: Sequence[ev.Event]) -> None:
        for event in events:
            if isinstance(event, ev.Spoke) and (own := self._team_of.get(event.player)):
                for team, record in self.teams.items():
                    if team != own:
                        record.troubles.rival_spoke(event.time // TICKS_PER_UNIT, event.text)

    def empty_teams(self) -> list[str]:
        """Return the teams that have no player, and are not out."""
        seated = set(self._team_of.values())
        return [t for t, record in self.teams.items() if not (t in seated or record.forfeit)]

    def waited(self, awaited: Collection[str], seconds: float, excused: float) -> bool:
        """The game has stood still for these teams, and each may take `excused` seconds of that.

        Return whether a team has now kept it waiting for too long, which calls for a review.
        """
        rejoining = [team for team in self.empty_teams() if self.teams[team].has_joined]
        for team, record in self.teams.items():
            record.kept_waiting(seconds * (team in awaited or team in rejoining) - excused)
        return any(each.has_waited_too_long and not each.forfeit for each in self.teams.values())

    def review(self, facts: Mapping[str, TeamFacts], now: GameTime) -> Decision:
        starts = []
        for team, record in self.teams.items():
            starts += [team] * record.review(facts[team], now)
        playing = [team for team, record in self.teams.items() if record.forfeit is None]
        out = [team for team in self.teams if team not in playing and team not in self._out]
        self._out.update(out)
        # Two teams may go out at one moment, so nothing is decided while one is in doubt.
        may_run, ending = all(facts[team].players for team in playing), None
        if not playing:
            ending = ALL_OUT
        elif may_run and len(playing) == 1 < len(self.teams):
            ending = FORFEIT
        is_pending = any(record.is_start_pending for record in self.teams.values())
        return Decision(starts, out, may_run, ending, is_pending)

    def end(self, ending: str, standings: Mapping[str, tuple[int, ...]]) -> str | None:
        """End the match. Return who is ahead, should nobody have won by the rules, or else None.

        A team that forfeited ranks below any that did not. Alone, only elevation wins.
        """
        self.ending = ending
        ranks = {team: (self.teams[team].forfeit is None, each) for team, each in standings.items()}
        leaders = [team for team, rank in ranks.items() if rank == max(ranks.values())]
        return leaders[0] if len(leaders) == 1 < len(ranks) else None
