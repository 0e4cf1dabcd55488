"""`zappy tournament`."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, Annotated, ClassVar

from zappy.arena.competition import Competition, publishing
from zappy.arena.feedback.tournament import pages_of, write_feedback
from zappy.arena.folder import FEEDBACK, TOURNAMENT
from zappy.arena.intake.admitted import Admitted, with_teammates
from zappy.arena.match.teammates import TRIED_ALONE
from zappy.arena.report.match_text import advice
from zappy.arena.report.page import write_report
from zappy.arena.report.standings import listed, standings, verdict
from zappy.arena.report.terminal import (
    describe_problem,
    say,
    show_lacks,
    show_ranking,
    warn,
)
from zappy.arena.tournament import rulings
from zappy.arena.tournament.admission import Admission
from zappy.arena.tournament.plan import read_plan
from zappy.arena.tournament.stages import Progress
from zappy.arena.tournament.store import Ruling, Store
from zappy.base.errors import UserError
from zappy.base.settings import Setting
from zappy.cli.shared.browser import announce
from zappy.cli.shared.command import command
from zappy.cli.shared.event import EventSettings, Venue, check, open_venue
from zappy.net.ports.endpoints import Endpoint

if TYPE_CHECKING:
    from zappy.arena.report.site import TournamentSite

_WAY_BACK = "../../index.html#game-{key}"


class TournamentSettings(EventSettings, frozen=True, kw_only=True):
    """The file and the flags of `zappy tournament`."""

    HELP_GROUPS: ClassVar = {
        "Playing": "check bot json out jobs scheduler",
        "Showing it as it goes": "watch web_port web_host",
        "Settling a dispute": "again overrule winner draw reason",
    }

    watch: Annotated[bool, Setting("open the live standings in the browser")] = False
    web_port: Annotated[
        Endpoint | None,
        Setting(
            "serve the live standings and /projector; 0.0.0.0:PORT lets the room in",
            metavar="PORT|ENDPOINT",
            parse=Endpoint.parse,
        ),
    ] = None
    web_host: Annotated[
        tuple[str, ...], Setting("let the pages be opened under this host name too", metavar="NAME")
    ] = ()
    again: Annotated[
        str | None, Setting("play this game again; the report has each game's id", metavar="GAME")
    ] = None
    overrule: Annotated[str | None, Setting("change this game's result", metavar="GAME")] = None
    winner: Annotated[
        str | None, Setting("make this bot the winner of the overruled game", metavar="BOT")
    ] = None
    draw: Annotated[bool, Setting("make the overruled game a draw")] = False
    reason: Annotated[
        str, Setting("give the report this reason; --overrule needs one", metavar="TEXT")
    ] = ""


@command(TournamentSettings)
def main(settings: TournamentSettings) -> int:
    """Play a tournament, or go on with one that was interrupted.

    Examples:
      zappy tournament class.toml --check
      zappy tournament class.toml --watch
      zappy tournament class.toml --overrule 2-5-1 --draw --reason 'A power cut'
    """
    _check_flags(settings)
    plan = read_plan(settings.file)
    if settings.check:
        return check(settings, plan)
    with ExitStack() as stack:
        with (
            open_venue(settings, plan, TOURNAMENT) as venue,
            closing(Store(venue.results, plan)) as store,
        ):
            run = _Run(settings, venue, store)
            if settings.watch or settings.web_port:
                run.serve(stack)
            run.play()
        run.show_result()
        if run.site is not None:
            warn("The pages are served until Ctrl-C.")
            with suppress(KeyboardInterrupt):
                threading.Event().wait()
    return 0


def _check_flags(settings: TournamentSettings) -> None:
    settings.require_check_for_its_flags()
    is_overruling, has_winner = settings.overrule is not None, settings.winner is not None
    if settings.check + is_overruling + (settings.again is not None) > 1:
        raise UserError("give only one of --check, --again and --overrule")
    if settings.check and (settings.watch or settings.web_port):
        raise UserError("--check shows nothing in the browser; leave out --watch and --web-port")
    if is_overruling and (has_winner == settings.draw or not settings.reason.strip()):
        raise UserError("--overrule needs --reason, and either --winner or --draw")
    if not is_overruling and (has_winner or settings.draw):
        raise UserError("--winner and --draw go with --overrule")
    if settings.reason and not is_overruling and settings.again is None:
        raise UserError("--reason goes with --overrule or --again")


class _Run:
    """One run of the command, which keeps the report, the site and the terminal up to date."""

    def __init__(self, settings: TournamentSettings, venue: Venue, store: Store) -> None:
        """Raises `UserError` unless the stored games are those of the file's bots."""
        self.site: TournamentSite | None = None
        self._settings = settings
        self._venue = venue
        self._store = store
        self._plan = store.plan
        self._folder = venue.results.shown
        self._progress = self._before = Progress(store.plan, store.record)
        self._bots: dict[str, Admitted] = {}
        self._ruling = self._read_ruling()
        self._admission = Admission(store, venue.workshop, venue.results.path)
        self._differences = self._admission.compare(venue.progress.counter("Bots compared"))

    def serve(self, stack: ExitStack) -> None:
        from zappy.arena.report.site import TournamentSite, serving

        endpoint = self._settings.web_port or Endpoint()
        self.site = TournamentSite(self._progress, self._folder, self._settings.web_host)
        listener = stack.enter_context(serving(self.site, endpoint))
        announce(listener, endpoint, self._settings.watch, "The live report")

    def play(self) -> None:
        try:
            with publishing(self._report) as changed:
                self._play(changed)
            self._write_feedback()
        except KeyboardInterrupt:
            warn(f"Finished games are kept in {self._folder}. The same command goes on.")
            raise

    def _play(self, on_change: Callable[[], None]) -> None:
        store, (results, _, runner, _) = self._store, self._venue
        # A ruling is stored only once the games that follow from it can be played.
        if self._ruling or not self._progress.is_over:
            self._bots = self._take_in()
        if self._ruling:
            store.rule(self._ruling)
        competition = Competition(
            self._plan, results, runner, self._bots, _WAY_BACK, store.add, on_change
        )
        while due := Progress(self._plan, store.record).due:
            competition.play(due)

    def _write_feedback(self) -> None:
        """It takes a while, so it is left as it is unless something has changed."""
        results, workshop, _, shown = self._venue
        is_whole = all((results.path / each).exists() for each in pages_of(self._progress).values())
        if self._progress.record != self._before.record or not is_whole:
            write_feedback(self._progress, results, workshop, shown.counter("Feedback written"))

    def _read_ruling(self) -> Ruling | None:
        settings, progress = self._settings, self._progress
        if settings.again is not None:
            return rulings.play_again(progress, settings.again, settings.reason)
        if settings.overrule is not None:
            return rulings.overrule(progress, settings.overrule, settings.winner, settings.reason)
        return None

    def _take_in(self) -> dict[str, Admitted]:
        ruling, record = self._ruling, self._store.record
        again = record.games[ruling.game].teams if ruling and ruling.kind == "again" else []
        retried = [team.name for team in again]
        mended = [name for name in self._differences.mended if name not in retried]
        self._differences = self._differences._replace(mended=mended)
        admitted = self._admission.take_in(retried, self._venue.progress.counter("Bots built"))
        broken = [each for each in admitted.values() if each.problem]
        if len(admitted) - len(broken) < 2:
            problems = "; ".join(f"{each.name}: {each.problem}" for each in broken[:3])
            raise UserError(f"fewer than two bots can play ({problems}); --check tells more")
        for each in broken:
            warn(f"{each.name} forfeits its games: {describe_problem(each)}")
        for each in (each for each in admitted.values() if each.taken and not record.games):
            warn(f"{each.name}: {each.remarks[0]}")
        _, _, runner, shown = self._venue
        games = record.games.values()
        return with_teammates(admitted, self._plan.rules, runner, shown.counter(TRIED_ALONE), games)

    def _report(self, is_running: bool) -> None:
        self._progress = progress = Progress(self._plan, self._store.record)
        if progress.due:
            place = ", ".join(progress.due[0].place[:-1])
            done, total = len(progress.results), progress.fewest_games()
            self._venue.progress.show(f"{done} of at least {total} games played. {place}")
        write_report(progress, self._venue.results, is_running)
        if self.site is not None:
            self.site.progress = progress

    def show_result(self) -> None:
        progress, before = self._progress, self._before
        broken = {name for name, each in progress.record.entered.items() if each.problem}
        show_ranking(standings(progress), ("won", "drawn", "lost", "forfeited"), broken)
        say(verdict(progress))
        show_lacks(self._bots.values(), progress.results.values())
        for line in self._versions_that_count():
            say(line)
        if self._settings.again is not None and self._ruling is None:
            say(f"Game {self._settings.again} was set aside by an earlier run, which broke off.")
        if dropped := [key for key in before.results if key not in progress.results]:
            say(f"After the ruling, these games no longer count: {', '.join(dropped)}")
        for line in advice(progress.results.values()):
            say(line)
        resumed = len(progress.results.keys() & before.record.games.keys())
        earlier = f", {resumed} of them from an earlier run" if resumed else ""
        if pages_of(progress):
            say(f"Each group's own page, not for the class, is in {self._folder / FEEDBACK}")
        say(f"{len(progress.results)} games{earlier}. The report is {self._folder / 'index.html'}")

    def _versions_that_count(self) -> Iterator[str]:
        """Say where the results may not be those of the bots as they are now."""
        changed, mended, unknown = self._differences
        if changed:
            yield (
                f"These results are for earlier versions of {listed(changed)}. "
                "To play the present ones, start afresh with --out."
            )
        elif self._before.record.games and any(e.source for e in self._plan.entries.values()):
            yield "The hand-ins stay in the versions with which they first played."
        if mended:
            yield (
                f"These results count {listed(mended)} as broken, which may no longer be so. "
                "--again on a forfeited game takes a bot in anew."
            )
        if unknown:
            yield f"Whether {listed(unknown)} changed since the earlier games is not known."
