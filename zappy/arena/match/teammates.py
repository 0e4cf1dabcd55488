"""Finds out whether a program starts its own teammates, or one run of it is one player."""

import tempfile
from collections.abc import Callable, Mapping

from msgspec import structs

from zappy.arena.match.entrant import FOUND_PER_SLOT, OWN, UNKNOWN, Entrant
from zappy.arena.match.job import AUTO, Job, MatchRules
from zappy.arena.match.runner import Runner
from zappy.arena.series import Fixture, Series

#: What the user is told meanwhile.
TRIED_ALONE = "Bots tried alone, to see if they start their teammates"
#: A program may gather food for long before it starts a teammate.
_PROBE_UNITS = 5000
_PROBE_SECONDS = 30


def settle_teammates(
    entrants: Mapping[str, Entrant],
    rules: MatchRules,
    runner: Runner,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Entrant]:
    """Return the entrants, each of which now says who starts its teammates. Raises `UserError`.

    One that did not say is started once, alone, until a second player joins its team.
    """
    settled = dict(entrants)
    unknown = [name for name, each in entrants.items() if each.teammates == UNKNOWN]
    if not unknown:
        return settled
    seconds = min(rules.max_seconds, _PROBE_SECONDS)
    rules = structs.replace(rules, clock=AUTO, max_units=_PROBE_UNITS, max_seconds=seconds)
    fixtures = [Fixture(str(number), (name,), 1) for number, name in enumerate(unknown, 1)]
    with tempfile.TemporaryDirectory(prefix="zappy-", ignore_cleanup_errors=True) as folder:
        series = Series(entrants, Job(rules=rules, folder=folder, ends_at_a_teammate=True))
        on_progress(0, len(fixtures))
        for done, (fixture, result) in enumerate(series.play(runner, fixtures), 1):
            (name,), (team,) = fixture.bots, result.teams
            how = FOUND_PER_SLOT if team.joined == 1 else OWN
            settled[name] = structs.replace(entrants[name], teammates=how)
            on_progress(done, len(fixtures))
    return settled
