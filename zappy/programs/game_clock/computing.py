"""Decides when the threads that are charged for computing may go on. Times are in nanoseconds.

As a rule a process gets a *full share*: as much processor time as game time passes. But many bots
have a thread that spins until another has news for it, and a full share of that would make the game
as slow as real time. Nothing shows from outside whether a thread spins or thinks, so this goes by
what the team's answers show:

- A process that computes both before and after a command *never rests*. It gets a short slice
  whenever it has news. The rest of its share is put off, and its next command cancels that.
- If its player stands idle for too long, it gets all that was put off.
- If the team answers later than it did on a full share, the short slices grow. If the longest are
  not enough, the team is really thinking, and gets a full share again for a while.
"""

from dataclasses import dataclass

_MILLISECOND = 1_000_000
#: The library takes a slice of 4 ms or more for a full share.
FULL_SLICE = 5 * _MILLISECOND
#: Enough for a spinning thread to notice news, or to give up Python's interpreter lock.
SHORTEST_SLICE = _MILLISECOND // 4
_LONGEST_SHORT_SLICE = 3 * _MILLISECOND
_LONGEST_WITHOUT_A_SLICE = 250 * _MILLISECOND
#: A full share includes this much of the time for which the players were busy.
_MOST_THINKING_AHEAD = 100 * _MILLISECOND
#: A process that computes for longer while its teammates play on is not just getting ready.
_LONGEST_LOADING = 5000 * _MILLISECOND

#: For how many answers a team gets a full share at first. Whenever it needs one again, the
#: number is multiplied by the factor.
_FIRST_ANSWERS, _FACTOR = 8, 3
_LEAST_PATIENCE, _MOST_PATIENCE = 40 * _MILLISECOND, 500 * _MILLISECOND
#: An answer may be this much later than usual, which is a twentieth of most commands.
_HARMLESS_DELAY = 3 * _MILLISECOND


class _Needs:
    """Learns from a team's answers how much processor time it needs to give them in time."""

    def __init__(self) -> None:
        #: The first slice for an idle player: as short as proves to be enough.
        self.first_slice = 2 * SHORTEST_SLICE
        #: For how long a player may stand idle before its process gets what was put off.
        self.patience = 0
        self._answers_on_full_share = _FIRST_ANSWERS
        self._delays_on_full_share: list[int] = []
        self._usual_delay = self._time_lost = 0

    @property
    def is_on_full_share(self) -> bool:
        return len(self._delays_on_full_share) < self._answers_on_full_share

    def answered(self, delay: int) -> None:
        if self.is_on_full_share:
            delays = self._delays_on_full_share
            delays.append(delay)
            if not self.is_on_full_share:
                self._usual_delay = sum(delays) // len(delays)
                self.patience = max(_LEAST_PATIENCE, min(2 * self._usual_delay, _MOST_PATIENCE))
            return
        allowed = self._usual_delay * 9 // 8 + _HARMLESS_DELAY
        self._time_lost = max(0, self._time_lost + min(delay, self.patience) - allowed)
        is_losing_time = self._time_lost > 2 * self.patience
        if is_losing_time and self.first_slice == _LONGEST_SHORT_SLICE:
            self._answers_on_full_share *= _FACTOR
            self._delays_on_full_share, self.patience, self._time_lost = [], 0, 0
        elif is_losing_time or self.patience <= delay < 2 * self.patience:
            self.first_slice = min(self.first_slice * 3 // 2, _LONGEST_SHORT_SLICE)
        elif self._time_lost == 0:
            self.first_slice = max(SHORTEST_SLICE, self.first_slice * 63 // 64)


@dataclass
class _Account:
    opened_at: int
    #: The game time up to which the process has had its processor time.
    served_until: int
    last_slice_at: int
    never_rests: bool = False
    #: The last short slice that it got while its player was idle. The next is twice as long.
    last_short_slice: int = 0
    #: When it was last sent a line, and when it began to get what had been put off.
    told_at: int = 0
    made_up_at: int | None = None


class ComputingBudget:
    """The accounts of one team's processes. A process has one for as long as it keeps computing.

    `idle_since` is when the longest idle of a process's players became so; None if all are busy.
    """

    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._accounts: dict[int, _Account] = {}
        self._needs = _Needs()

    def charge(self, process: int, used: int, now: int, threads_at_work: int) -> None:
        """The process has computed for `used`. Threads share this computer's cores, as ever."""
        account = self._accounts.setdefault(process, _Account(now, now, now))
        account.served_until += used * max(threads_at_work, self._cores) // self._cores

    def keep_only(self, processes: set[int]) -> None:
        """Close the accounts of all other processes, which have come to rest by themselves."""
        for process in self._accounts.keys() - processes:
            del self._accounts[process]

    def told(self, process: int, now: int) -> None:
        """The process has been sent a line."""
        if process in self._accounts:
            self._accounts[process].told_at = now

    def wrote(self, process: int, now: int, idle_since: int | None) -> None:
        """The process has sent a command."""
        # A launcher, or the process of a dead player, may spin and never send one itself.
        for other in self._accounts.values():
            other.never_rests |= now - other.opened_at > _LONGEST_LOADING
        # One that has only just begun to compute is thinking ahead.
        if (account := self._accounts.get(process)) is None or account.opened_at == now:
            return
        if account.never_rests and idle_since is not None:
            # It may have been waiting for a message, unless it answers what was made up just now.
            asked_at = idle_since if account.made_up_at == now else max(idle_since, account.told_at)
            self._needs.answered(now - asked_at)
        served_until = max(account.served_until, now)
        self._accounts[process] = _Account(account.opened_at, served_until, now, never_rests=True)

    def next_slice_at(self, process: int, idle_since: int | None) -> int:
        """Return when the process gets a slice even if it has no news."""
        account = self._accounts[process]
        if not account.never_rests:
            return account.served_until
        at_the_latest = account.last_slice_at + _LONGEST_WITHOUT_A_SLICE
        if idle_since is None:
            return at_the_latest
        return min(at_the_latest, max(account.served_until, idle_since + self._needs.patience))

    def grant(self, process: int, now: int, idle_since: int | None) -> int:
        """Return the slice that the process gets now."""
        account, needs = self._accounts[process], self._needs
        account.last_slice_at = now
        if not account.never_rests:
            return FULL_SLICE if account.served_until <= now else SHORTEST_SLICE
        if idle_since is None:
            account.last_short_slice, account.made_up_at = 0, None
            return SHORTEST_SLICE
        if now < max(account.served_until, idle_since + needs.patience):
            longer = max(needs.first_slice, 2 * account.last_short_slice)
            account.last_short_slice = min(longer, _LONGEST_SHORT_SLICE)
            return account.last_short_slice
        ahead = _MOST_THINKING_AHEAD if needs.is_on_full_share else 0
        account.served_until = max(account.served_until, idle_since - ahead)
        if account.made_up_at is None and not needs.is_on_full_share:
            account.made_up_at = now
        return FULL_SLICE
