"""Works out who rose and who failed from a server's `pic`, `pie` and `plv` lines.

`pie` names only a tile, so it ends the oldest ritual there. Some servers send none, and others
run late. When a ritual's time is up it therefore ends without a verdict, which is a `RitualEnded`
that names nobody, and a late `pie` or a new level may still bring one.
"""

from collections import deque
from collections.abc import Callable

from zappy.game import events as ev
from zappy.game.commands import Verb
from zappy.game.picture import Picture
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.game.rules.sets import STANDARD
from zappy.game.units import TICKS_PER_UNIT

MAX_RITUALS = 1000
_RITUAL_TICKS = STANDARD.durations[Verb.INCANTATION] * TICKS_PER_UNIT
#: A verdict is awaited for so long after a ritual's start.
_PATIENCE_TICKS = 4 * _RITUAL_TICKS


class RitualFollower:
    """Turns the start and the end of each ritual into events, for a `GUIReader`."""

    def __init__(
        self,
        picture: Picture,
        emit: Callable[[ev.Event], None],
        note_oddity: Callable[[str, str], None],
        questions: set[tuple[str, int]],
    ) -> None:
        """`emit` must apply each event to `picture`. The rest is as in `GUIReader`."""
        self._picture = picture
        self._emit = emit
        self._note_oddity = note_oddity
        self._questions = questions
        self._overdue: deque[ev.RitualStarted] = deque(maxlen=MAX_RITUALS)
        #: Players whom a `pie` has raised, before any `plv` said so.
        self._assumed: set[int] = set()

    def begin(self, time: int, x: int, y: int, listed: list[int]) -> None:
        known = self._picture.players
        players = [number for number in dict.fromkeys(listed) if number in known]
        if not players or len(self._picture.rituals) >= MAX_RITUALS:
            return
        # Servers disagree on whether `pic` carries the old level or the new.
        level = known[players[0]].level
        for other in self._picture.rituals:
            same = (other.x, other.y, other.level) == (x, y, level)
            # Some announce one ritual once for each of its players.
            if same and len(players) > 1 and set(players) == set(other.players):
                return
        for late in [each for each in self._overdue if (each.x, each.y) == (x, y)]:
            self._give_up(time, late)
        self._emit(ev.RitualStarted(time, x, y, level, players[0], players))

    def end(self, time: int, x: int, y: int, success: bool) -> None:
        here = [r for r in (*self._overdue, *self._picture.rituals) if (r.x, r.y) == (x, y)]
        if not here:
            return
        ritual = next((each for each in here if success and self._risen(each)), here[0])
        if ritual in self._overdue:
            self._overdue.remove(ritual)
        known = self._picture.players
        living = [known[number] for number in ritual.players if number in known]
        if not success:
            self._conclude(time, ritual, [], [p.id for p in living], "the server gives no reason")
            return
        # Some servers list only the caller, so the others' levels are asked for too.
        on_tile = [p for p in known.values() if (p.x, p.y) == (x, y)]
        self._questions.update(("plv", p.id) for p in on_tile if p.level == ritual.level)
        raised = [p for p in living if p.level > ritual.level or (p.x, p.y) == (x, y)] or living
        failed = {p.id for p in living} - {p.id for p in raised}
        self._conclude(time, ritual, [p.id for p in raised], sorted(failed), "")
        for player in raised:
            if player.level == ritual.level < TOP_LEVEL:
                self._assumed.add(player.id)
                self._emit(ev.LevelChanged(time, player.id, ritual.level + 1))

    def pass_time(self, time: int) -> None:
        if any(("plv", number) in self._questions for number in self._assumed):
            self._note_oddity("levels", "sends no `plv` after a ritual, so the viewer asks")
        self._assumed.clear()
        for late in list(self._overdue):
            if time > late.time + _PATIENCE_TICKS or self._risen(late):
                self._give_up(time, late)
        rituals = self._picture.rituals
        while rituals and time >= rituals[0].time + _RITUAL_TICKS:
            self._overdue.append(ritual := rituals[0])
            self._conclude(time, ritual, [], [], "")

    def _risen(self, ritual: ev.RitualStarted) -> list[int]:
        known = self._picture.players
        return [n for n in ritual.players if n in known and known[n].level > ritual.level]

    def _give_up(self, time: int, ritual: ev.RitualStarted) -> None:
        """Stop waiting for the `pie` of an overdue ritual."""
        self._overdue.remove(ritual)
        self._note_oddity("no pie", "began a ritual with `pic`, and sent no `pie` at its end")
        if risen := self._risen(ritual):
            self._conclude(time, ritual, risen, [], "")

    def _conclude(
        self, time: int, ritual: ev.RitualStarted, raised: list[int], failed: list[int], why: str
    ) -> None:
        place = (ritual.x, ritual.y, ritual.level, ritual.caller)
        self._emit(ev.RitualEnded(time, *place, raised, failed, why))
