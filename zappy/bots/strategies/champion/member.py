"""What one player of the team knows: where the nest is, and what it has heard of the rituals."""

from zappy.bots import Ejected, Event, Items, Message, Player
from zappy.bots.strategies.champion import calls
from zappy.bots.strategies.champion.calls import Call, CallKind
from zappy.bots.strategies.navigator import HOME, Navigator, Place
from zappy.game.rules.elevation import TOP_LEVEL

NOTHING = Items()
#: Calls that are made at the same time cross, so one this far behind the newest still counts.
SERIALS_OF_GRACE = 3

# In units.
UNITS_A_MOVE = 7
RITUAL_UNITS = 300
#: A call that is no older than this has only just been heard.
JUST_NOW = 20
#: The leader speaks at least once in each ritual, and a successor soon after that.
LONGEST_SILENCE = 700
#: A guard that has not spoken for this long is busy, or gone.
GUARD_IS_LATE = 100
ALERT_LASTS = 600
#: Climbers whom no guard has pushed back in this time walk home.
WALK_HOME_AFTER = 60

_FROM_THE_LEADER = (CallKind.BEGUN, CallKind.WAITING, CallKind.ABANDONED)
_TELL_OF_THE_RITUALS = (*_FROM_THE_LEADER, CallKind.FOUNDING, CallKind.REMINDER)
#: By the direction of a sound, a step towards it: (ahead, right).
_TOWARDS = ((0, 0), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1))


class Member(Navigator):
    """A navigator whose home is the nest, and which listens to the team's calls.

    Times are readings of `player.age`.
    """

    def __init__(self, player: Player) -> None:
        super().__init__(player)
        #: Whether home is the nest, as far as the player can tell.
        self.knows_the_way = True
        #: Whether home is where the nest was until it moved.
        self.nest_has_moved = False
        #: A step towards the guard's latest reminder; (0, 0) if that was made on this tile.
        self.guards_voice: Place | None = None
        #: A step towards another team's latest broadcast, until a scout uses it.
        self.strange_voice: Place | None = None
        #: What the decoy says.
        self.chatter = calls.checksum(player.team, b"decoy")
        self.heard_chatter = False
        #: When each kind of call last came from another player.
        self.heard_at: dict[CallKind, int] = {}
        #: The climbers' level, or None before any news of them.
        self.level: int | None = None
        #: When the ritual under way ends, or None while the climbers wait.
        self.due: int | None = None
        self.lacking = NOTHING
        #: Whether the leader has held a roll call that this player has not answered.
        self.owes_an_answer = False
        #: The climbers of this player's level that have answered one from its tile.
        self.present: set[int] = set()
        self._speaker = player.random.randrange(calls.SPEAKERS)
        self._serial = 0
        self._known_calls: set[Call] = set()
        self._abandoned = False
        self._leader_spoke_at = self._noticed_at = player.age
        self._ritual_units = RITUAL_UNITS
        self._began_at: int | None = None
        # An egg may have been laid off the nest, so a newcomer doubts its birthplace at once.
        self._reminders_missed = 1
        self._pushed_since_reminder = False
        self._stranded_since: int | None = None

    @property
    def nest_is_lost(self) -> bool:
        return self._abandoned or self.player.age - self._leader_spoke_at > LONGEST_SILENCE

    @property
    def is_a_climber(self) -> bool:
        """Whether a ritual has raised this player, and the climbers have not left it behind."""
        keeps_up = self.player.level >= max(2, self.level or 1)
        return keeps_up and self.knows_the_way and not self.nest_is_lost

    @property
    def is_on_alert(self) -> bool:
        return self.has_heard(CallKind.ALARM, since=self.player.age - ALERT_LASTS)

    def has_a_place(self) -> bool:
        """Return whether the player is a climber, or may yet become one in the first ritual."""
        self.notice()
        if self.player.level > 1:
            return self.is_a_climber or self.player.level == TOP_LEVEL
        # A ritual freezes all whom it draws in, so one that goes on meanwhile is without this one.
        left_out = self.units_left > JUST_NOW and self.units_since(CallKind.BEGUN) > JUST_NOW
        is_too_late = left_out or (self.level or 1) > 1
        return self.knows_the_way and not (is_too_late or self.nest_is_lost)

    @property
    def units_left(self) -> int:
        """Until the ritual under way ends; 0 if none is."""
        return 0 if self.due is None else max(0, self.due - self.player.age)

    def units_since(self, *kinds: CallKind) -> int:
        """Return the units since a call of these kinds came, or the player's age if none did."""
        return self.player.age - max(self.heard_at.get(kind, 0) for kind in kinds)

    def has_heard(self, *kinds: CallKind, since: int) -> bool:
        return any(self.heard_at.get(kind, since) > since for kind in kinds)

    async def say(self, kind: CallKind, lacking: Items = NOTHING) -> None:
        level, units_left = self.player.level, RITUAL_UNITS if kind is CallKind.BEGUN else 0
        if kind is CallKind.REMINDER:
            level = self.level or 1
            units_left = 0 if self.due is None else max(1, self.units_left - UNITS_A_MOVE)
        call = Call(self._serial + 1, kind, self._speaker, level, units_left, lacking)
        await self.player.broadcast(calls.write_call(self.player.team, call))
        self.notice()
        self._serial = max(self._serial, call.serial)
        if kind is CallKind.ALARM:
            self.heard_at[kind] = self.player.age
        if kind is not CallKind.REMINDER:
            self._learn(call)

    async def breed(self) -> None:
        """Lay an egg, and call a teammate to it."""
        await self.player.fork()
        await self.player.call_teammate()
        self.notice()

    async def walk_home_if_stranded(self) -> None:
        """Walk home if the guard has not pushed the climbers back, which keeps the six together."""
        if self.place == HOME:
            self._stranded_since = None
        elif self._stranded_since is None:
            self._stranded_since = self.player.age
        elif self.player.age - self._stranded_since > WALK_HOME_AFTER:
            await self.go_to(HOME)

    def notice(self) -> None:
        super().notice()
        self._noticed_at = self.player.age

    def happened(self, event: Event) -> None:
        super().happened(event)
        if isinstance(event, Ejected):
            self._pushed_since_reminder = True
        if not isinstance(event, Message):
            return
        if event.raw_bytes == self.chatter:
            self.heard_chatter = True
        elif (call := calls.read_call(self.player.team, event.raw_bytes)) is None:
            self.strange_voice = self._step_towards_a_sound(event.direction)
        elif self._is_news(call):
            self._hear(call, event.direction)

    def _step_towards_a_sound(self, direction: int) -> Place:
        ahead, right = _TOWARDS[direction % len(_TOWARDS)]
        dx, dy = self.heading
        return ahead * dx - right * dy, ahead * dy + right * dx

    def _is_news(self, call: Call) -> bool:
        """Return False for a call that another team has replayed, or a straggler has made."""
        is_old = call.serial < self._serial - SERIALS_OF_GRACE or call in self._known_calls
        is_behind = call.level < (self.level or 1) and not self.nest_is_lost
        from_below = call.kind in _FROM_THE_LEADER and is_behind
        return not (is_old or from_below or call.speaker == self._speaker)

    def _hear(self, call: Call, direction: int) -> None:
        is_the_newest = call.serial > self._serial
        self._serial = max(self._serial, call.serial)
        self._known_calls.add(call)
        self.heard_at[call.kind] = self.player.age
        if call.kind is CallKind.REMINDER:
            self._take_bearings(direction)
        elif call.kind is CallKind.MOVED:
            self.nest_has_moved = direction != 0
            self.place = self.place if self.nest_has_moved else HOME
        elif call.kind is CallKind.FOUNDING:
            self.knows_the_way &= direction == 0
        elif call.kind is CallKind.PRESENT and direction == 0 and call.level == self.player.level:
            self.present.add(call.speaker)
        elif call.kind in (CallKind.WAITING, CallKind.BEGUN):
            self.owes_an_answer = call.kind is CallKind.WAITING and self.player.level > 1
        # A reminder that crossed with a call of the leader's is already out of date.
        if is_the_newest or call.kind is not CallKind.REMINDER:
            self._learn(call)

    def _take_bearings(self, direction: int) -> None:
        """Locate the nest by the guard's voice, unless a push came in the middle of the call."""
        self.guards_voice = self._step_towards_a_sound(direction)
        was_pushed, self._pushed_since_reminder = self._pushed_since_reminder, False
        if was_pushed and self.knows_the_way:
            return
        if direction == 0:
            self.place, self._reminders_missed = HOME, 0
            self.knows_the_way, self.nest_has_moved = True, False
        elif self.place == HOME and self.player.level == 1:
            self._reminders_missed += 1
            self.knows_the_way &= self._reminders_missed < 2

    def _learn(self, call: Call) -> None:
        now = self.player.age
        # A call may have waited out a Fork. It is better to be early for a ritual's end than late.
        made_at = min(now, self._noticed_at + UNITS_A_MOVE)
        if call.kind not in _TELL_OF_THE_RITUALS:
            return
        if call.kind is not CallKind.REMINDER:
            self._abandoned, self._leader_spoke_at = call.kind is CallKind.ABANDONED, now
        if call.kind in (CallKind.BEGUN, CallKind.WAITING):
            self._time_the_ritual(call, made_at)
        if call.kind is CallKind.FOUNDING:
            self.level, self.due, self.lacking = None, None, NOTHING
        else:
            self.level = call.level
            # The guard knows better than the leader what lacks, since it carries spare stones.
            guard_is_late = self.units_since(CallKind.REMINDER) > GUARD_IS_LATE
            if call.kind is not CallKind.WAITING or guard_is_late:
                self.lacking = call.lacking
            units_left = min(call.units_left, self._ritual_units)
            self.due = made_at + units_left if units_left else None

    def _time_the_ritual(self, call: Call, made_at: int) -> None:
        """Measure a ritual by `player.age`, which runs slow since it omits the network's delays."""
        now = self.player.age
        if self._began_at is not None and now - self._began_at > RITUAL_UNITS / 2:
            self._ritual_units = min(RITUAL_UNITS, now - self._began_at - 2 * UNITS_A_MOVE)
        self._began_at = made_at if call.kind is CallKind.BEGUN else None
