"""Decides when the threads that pay for their computing may go on. Times are in nanoseconds.

As a rule a process gets as much processor time as game time passes. But many bots have a thread
that spins until another has news for it, and paying that in full would make the game as slow as
real time. Nothing shows from outside whether a thread spins or thinks, so this rests on effects:

- A process that goes on computing after it has sent a command *never rests*.
- Its processor time is put off while it cannot be missed: while its players are busy, and for as
  long as they stood idle when it got all of it. After that it gets all that it is owed, at once.
- A command cancels what is owed. If it took the repayment to bring that command, the team was
  thinking, and from then on nothing is put off for an idle player.
"""

from dataclasses import dataclass

_MILLISECOND = 1_000_000
#: The library takes a slice of 4 ms or more for full pay.
FULL_SLICE = 5 * _MILLISECOND
#: Enough for a spinning thread to notice news, or to give up Python's interpreter lock.
SHORT_SLICE = _MILLISECOND // 10
#: What a process gets to answer a line, before the rest is put off.
_FIRST_THOUGHT = _MILLISECOND
_BETWEEN_SHORT_SLICES = 50 * _MILLISECOND
#: Of the time for which its players were busy, a process is owed this much at most.
_MOST_THINKING_AHEAD = 100 * _MILLISECOND
#: So many idle spells are paid in full, to learn how long they last.
_SPELLS_TO_LEARN_FROM = 6
_LONGEST_PATIENCE = 500 * _MILLISECOND


@dataclass
class _Account:
    #: The game time up to which the process has had its processor time.
    paid_until: int
    last_slice_at: int
    never_rests: bool = False
    #: Since its last command: what it got while a player was idle, and when it was last repaid.
    given_while_idle: int = 0
    repaid_at: int | None = None


class ComputingBudget:
    """The accounts of one team's processes. A process has one for as long as it keeps computing.

    `idle_since` is when the longest idle of a process's players became so; None if all are busy.
    """

    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._accounts: dict[int, _Account] = {}
        self._spells: list[int] = []
        #: For how long a player may stand idle before its process is repaid.
        self._patience = 0

    def charge(self, process: int, used: int, now: int, threads_at_work: int) -> None:
        """The process has computed for `used`. Threads share this computer's cores, as ever."""
        account = self._accounts.setdefault(process, _Account(now, now))
        account.paid_until += used * max(threads_at_work, self._cores) // self._cores

    def keep_only(self, processes: set[int]) -> None:
        """Close the accounts of all other processes, which have come to rest by themselves."""
        for process in self._accounts.keys() - processes:
            del self._accounts[process]

    def wrote(self, process: int, now: int, idle_since: int | None) -> None:
        """The process has sent a command."""
        if (account := self._accounts.get(process)) is None:
            return
        if account.repaid_at == now:
            self._patience = 0
        elif account.never_rests and idle_since is not None:
            self._learn(now - idle_since)
        self._accounts[process] = _Account(max(account.paid_until, now), now, never_rests=True)

    def next_slice_at(self, process: int, now: int, idle_since: int | None) -> int:
        account = self._accounts[process]
        if not account.never_rests:
            return account.paid_until
        if idle_since is not None and account.given_while_idle < _FIRST_THOUGHT:
            return now
        short_slice_at = account.last_slice_at + _BETWEEN_SHORT_SLICES
        if idle_since is None:
            return short_slice_at
        return min(short_slice_at, max(account.paid_until, idle_since + self._patience))

    def grant(self, process: int, now: int, idle_since: int | None) -> int:
        """Return the slice that the process gets now."""
        account = self._accounts[process]
        account.last_slice_at = now
        if not account.never_rests:
            return FULL_SLICE if account.paid_until <= now else SHORT_SLICE
        if idle_since is None:
            return SHORT_SLICE
        if account.given_while_idle < _FIRST_THOUGHT:
            size = max(SHORT_SLICE, account.given_while_idle)
        elif now < max(account.paid_until, idle_since + self._patience):
            size = SHORT_SLICE
        else:
            size = FULL_SLICE
            account.paid_until = max(account.paid_until, idle_since - _MOST_THINKING_AHEAD)
            if self._patience and now == idle_since + self._patience:
                account.repaid_at = now
        account.given_while_idle += size
        return size

    def _learn(self, spell: int) -> None:
        if len(self._spells) < _SPELLS_TO_LEARN_FROM:
            self._spells.append(spell)
            if len(self._spells) == _SPELLS_TO_LEARN_FROM:
                self._patience = min(_LONGEST_PATIENCE, max(self._spells) * 5 // 4)
