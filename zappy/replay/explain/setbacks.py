"""What decides a game outright: a crash, players that hang, too few players, a command unused."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from zappy.game import events as ev
from zappy.game.commands import Verb
from zappy.game.rules.elevation import WINNERS_NEEDED
from zappy.game.rules.sets import MEAL_UNITS
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.explain.delays import Change, counted, describe_forks, stall_of
from zappy.replay.explain.ledger import Ledger
from zappy.replay.explain.lives import Life
from zappy.replay.explain.obstacles import DelayCause
from zappy.replay.explain.story import describe_last_food
from zappy.replay.explain.transcript import GOT, PRINTED, SENT, Line, excerpt
from zappy.replay.reader import Replay
from zappy.replay.result import TeamResult

#: A team may be about to bring in more players, unless it has been short for so many units.
_SHORT_AFTER_A_LOSS, _SHORT_FROM_THE_START = 500, 1000
_FEWEST_EJECTIONS = 5
#: The obstacles at which an unused command is seen: once enough players are together, and before.
_AT_THE_TILE = (DelayCause.STONES_NOT_LAID, DelayCause.RITUAL_NOT_CALLED)
_BEFORE_THE_TILE = (DelayCause.PLAYERS_APART, DelayCause.NOBODY_CALLS, DelayCause.STONES_NOT_FOUND)
_MOST_NAMED, _MOST_LOOKED_AT = 8, 12
_LINES_SHOWN, _LINES_PRINTED, _LONGEST_LINE = 6, 3, 120


def trouble_of(team: TeamResult, ledger: Ledger | None, ended: int) -> Change | None:
    """Return the team's crash, or why the match put it out, from the result of the game."""
    output = [f"| {line}" for line in team.last_output]
    unit = ended // TICKS_PER_UNIT if team.trouble_at is None else team.trouble_at
    if team.trouble:
        whose = "its program" if team.trouble_player is None else f"#{team.trouble_player}"
        lives = ledger.lives if ledger else []
        if (gone := sum(life.has_hung_up for life in lives)) > 1:
            output.append(f"In all, {gone} of its {len(lives)} players lost their connection.")
        what = team.trouble.replace(f" at unit {unit}", "")
        is_crash = team.last_output or team.trouble_player is not None
        title = f"Mend the {'crash' if is_crash else 'failure'} of {whose}"
        return Change(title, unit, what, output)
    if team.forfeit and (team.players or not team.joined):
        return Change("Stay in the game", unit, f"it was put out, because {team.forfeit}", output)
    return None


@dataclass
class Setbacks:
    """Finds what befell one team."""

    ledger: Ledger
    replay: Replay

    def __post_init__(self) -> None:
        self.silent = {x for x in self.ledger.lives if x.fell_silent(self.replay.duration)}
        #: The players that it had at the end, but for those that had fallen silent.
        self.working = [x for x in self.ledger.living.values() if x not in self.silent]

    def silence(self) -> Change | None:
        if not self.silent:
            return None
        lives = sorted(self.silent, key=lambda life: (life.last_answered, life.number))
        looked_at = {life: self._last_exchange(life) for life in lives[:_MOST_LOOKED_AT]}
        # One that never sent anything shows less.
        first = next((life for life in looked_at if any(life.done.values())), lives[0])
        until = f"it starved at unit {_unit(first.ended)}" if first.has_starved else "the end"
        evidence = f"#{first.number} got these lines, and sent nothing more until {until}"
        if not any(each.mark == SENT for each in looked_at[first]):
            evidence = f"#{first.number} joined, and sent no command until {until}"
        more = self._shown(first, looked_at[first], first.last_answered)
        crowded = sum(map(self._came_with_a_message, looked_at.values()))
        # With much talk, one reply in several has a message beside it by chance.
        if self._came_with_a_message(looked_at[first]) and crowded * 3 >= len(looked_at) * 2:
            whose = f" So it was for {crowded} of {len(looked_at)}." * (len(looked_at) > 1)
            more.append(f"Its last reply came together with a message, so in one read.{whose}")
        if first.idle_since > first.last_answered:
            more.append(
                f"It stood in a ritual until unit {_unit(first.idle_since)}, as if waiting."
            )
        who = " ".join(f"#{life.number}" for life in lives[:_MOST_NAMED])
        who += " and others" * (len(lives) > _MOST_NAMED)
        how_many = f"{len(lives)} of its {counted(len(self.ledger.lives), 'player')}"
        title = f"Find out why {who} fell silent for good: {how_many}"
        return Change(title, _unit(first.last_answered), evidence, more)

    def last_lines_of(self, player: int) -> list[str]:
        """Return what a player sent and got last, if it has closed its connection."""
        for life in (x for x in self.ledger.lives if x.number == player and x.has_hung_up):
            lines = excerpt(self.replay, player, life.last_sent, life.ended or 0)
            return ["Its last lines on the wire:", *self._shown(life, lines, until=None)]
        return []

    def dying_out(self) -> Change | None:
        ledger = self.ledger
        starved = [life for life in ledger.lives if life.has_starved and life not in self.silent]
        is_the_last = any(life.ended == ledger.ended for life in starved)
        if ledger.living or not (is_the_last or 2 * len(starved) > len(ledger.lives)):
            return None
        worst = min(starved, key=lambda life: (-life.figure.level, life.ended))
        evidence = f"#{worst.number} starved at level {worst.figure.level}"
        if worst.ended != ledger.ended:
            evidence += f"; the last player was gone at unit {_unit(ledger.ended)}"
        cause = DelayCause.PLAYERS_STARVED
        title = f"{cause.remedy}: all {_unit(ledger.ended)} units were lost"
        count = f"{sum(x.has_starved for x in ledger.lives)} of its {len(ledger.lives)} starved"
        more, unit = [f"{describe_last_food(worst).capitalize()}. {count}."], _unit(worst.ended)
        return Change(title, unit, evidence, more, ledger.units + 2, cause, _before_death(unit))

    def too_few(self) -> Change | None:
        """Return why the team had fewer players than a win needs, from some moment to the end."""
        ledger = self.ledger
        if len(ledger.living) >= WINNERS_NEEDED:
            return None
        comings = [(life.born, 1, life) for life in ledger.lives]
        goings = [(life.ended, -1, life) for life in ledger.lives if life.ended is not None]
        changes = sorted(comings + goings, key=lambda change: (change[0], -change[1]))
        counts = list(accumulate(step for _, step, _ in changes))
        enough = [index for index, count in enumerate(counts) if count >= WINNERS_NEEDED]
        if enough:
            return self._loss_of(changes[enough[-1] + 1][2])
        if not ledger.living and (last := changes[-1][2]).has_hung_up:
            return self._loss_of(last)
        if ledger.units < _SHORT_FROM_THE_START:
            return None
        most, cause = max(counts), DelayCause.TOO_FEW_PLAYERS
        title = f"{cause.remedy}: a win needs {WINNERS_NEEDED}, and it never had more than {most}"
        unit = _unit(changes[counts.index(most)][0])
        more = [describe_forks(ledger)]
        return Change(
            title, unit, f"it had {counted(most, 'player')}", more, ledger.units + 1, cause
        )

    def _loss_of(self, life: Life) -> Change | None:
        ledger, time = self.ledger, life.ended or 0
        units = _unit(self.replay.duration - time)
        if life in self.silent or (units < _SHORT_AFTER_A_LOSS and ledger.living):
            return None
        left = sum(
            x.born <= time < (time + 1 if x.ended is None else x.ended) for x in ledger.lives
        )
        since = sum(each.born > time for each in ledger.lives)
        more = ["Nobody took its place."]
        if since:
            more = [f"{counted(since, 'more player')} joined after that, but never enough."]
        who, cause = f"#{life.number}", None
        if life.has_hung_up:
            title, what = "Keep your players connected", f"{who} closed its connection"
            lines = excerpt(self.replay, life.number, life.last_sent, time)
            more = self._shown(life, lines, time) + more
        elif life.has_starved:
            title, cause = "Keep six players alive", DelayCause.PLAYERS_STARVED
            what = f"{who} starved at level {life.figure.level} ({describe_last_food(life)})"
        else:
            title, what = "Replace the players that you lose", f"{who} was killed"
        stake = f"for its last {units} units it could not win" if ledger.living else "none was left"
        evidence = f"{what}, which left {left} of the {WINNERS_NEEDED} that a win needs"
        cost = units if ledger.living else ledger.units
        stop_at = _before_death(_unit(time)) if life.has_starved else None
        return Change(f"{title}: {stake}", _unit(time), evidence, more, cost, cause, stop_at)

    def unused_commands(self) -> Change | None:
        """Return the commands that a win needs, and that a team which stalled never sent."""
        ledger = self.ledger
        verbs = (Verb.SET, Verb.INCANTATION)
        unused = [verb for verb in verbs if not any(x.count_sent(verb) for x in ledger.lives)]
        if not (unused and self.working and (stall := stall_of(ledger))):
            return None
        blocked, stretches = ledger.obstacles[stall.level], ledger.stretches[stall.level]
        ready = max(_AT_THE_TILE, key=blocked.__getitem__)
        telling = (ready, *(_BEFORE_THE_TILE if Verb.SET in unused else ()))
        if (cause := next((each for each in telling if each in stretches), None)) is None:
            return None
        stones = sum(len(life.stone_times) for life in ledger.lives)
        took = f"Its players took {counted(stones, 'stone') if stones else 'no stone'}."
        more = [f"{took} A ritual uses those on its tile, and none that are carried."]
        if cause is DelayCause.RITUAL_NOT_CALLED or Verb.SET not in unused:
            unused, more = unused[::-1], []
        if not any(life.broadcast_times for life in ledger.lives):
            more.append("Nor did any player broadcast.")
        # A team that seldom had its players at the tile may never have come to need the command.
        at_the_tile = sum(blocked[each] for each in _AT_THE_TILE) // TICKS_PER_UNIT
        _, time, detail, *_ = stretches[cause]
        title = f"Send {' and '.join(verb.capitalize() for verb in unused)}: no player ever did"
        return Change(title, _unit(time), detail, more, at_the_tile, ready)

    def ejections(self) -> Change | None:
        """Return the ejections by whichever team made most, if they were many."""
        ledger = self.ledger
        pushes = sorted((time, team, x.number) for x in ledger.lives for time, team in x.pushes)
        by_team = Counter(team for _, team, _ in pushes)
        rivals = [team for team, n in by_team.most_common() if n >= _FEWEST_EJECTIONS]
        if not rivals:
            return None
        team = min(rivals, key=lambda each: each == ledger.team)
        theirs = [(time, number) for time, by, number in pushes if by == team]
        victim, count = Counter(number for _, number in theirs).most_common(1)[0]
        is_own = team == ledger.team
        title = "Stop ejecting your own players" if is_own else "Reckon with being ejected"
        title += f": {'they' if is_own else team} pushed them {len(theirs)} times"
        first = min(time for time, number in theirs if number == victim)
        evidence = f"#{victim} was ejected, for the first of {counted(count, 'time')}"
        more = ["Each moves the player one tile, and sends it a line that is no reply."]
        return Change(title, _unit(first), evidence, more)

    def _last_exchange(self, life: Life) -> list[Line]:
        return excerpt(self.replay, life.number, life.last_sent, life.last_answered + self._moment)

    @property
    def _moment(self) -> int:
        """The ticks of a millisecond, within which a server sends lines together."""
        return self.replay.header.settings.freq * TICKS_PER_UNIT // 1000

    def _came_with_a_message(self, lines: Sequence[Line]) -> bool:
        replies = [each.time for each in lines if isinstance(each.event, ev.Reply)]
        messages = (each.time for each in lines if isinstance(each.event, ev.Spoke))
        return bool(replies) and any(0 <= replies[-1] - time <= self._moment for time in messages)

    def _shown(self, life: Life, lines: Sequence[Line], until: int | None) -> list[str]:
        """Lay out its last command and the last lines that it got, and what it printed `until`."""
        last = max((n for n, each in enumerate(lines) if each.mark == SENT), default=-1)
        got = [each for each in lines[last + 1 :] if each.mark == GOT][-_LINES_SHOWN:]
        printed = [
            Line(each.time, PRINTED, each.text)
            for each in (() if until is None else self.replay.printed())
            if each.player == life.number
            if life.last_answered <= each.time <= (until or 0) + TICKS_PER_UNIT
        ]
        shown = [*lines[last : last + 1], *got, *printed[-_LINES_PRINTED:]]
        return [str(each)[:_LONGEST_LINE] for each in shown]


def _before_death(unit: int) -> int:
    """A player that is dead can no longer be debugged, so stop at its last meal."""
    return max(0, unit - MEAL_UNITS)


def _unit(time: int | None) -> int:
    return (time or 0) // TICKS_PER_UNIT
