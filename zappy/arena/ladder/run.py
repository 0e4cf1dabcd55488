"""One run of a ladder: takes in what is new, plays some games, and keeps the disk's use bounded."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from zappy.arena.competition import Competition, now
from zappy.arena.folder import GAMES, SITE, ResultsFolder
from zappy.arena.intake.admitted import Admitted, stop_on_host_trouble
from zappy.arena.intake.entries import fingerprint, is_same_origin, origin_of
from zappy.arena.intake.identity import is_another_class, keep_names
from zappy.arena.intake.workshop import Workshop
from zappy.arena.ladder.plan import LadderPlan
from zappy.arena.ladder.ranking import LadderStanding, choose_games, ranking, version_ratings
from zappy.arena.ladder.store import LadderStore, Snapshot, StoredGame, Version
from zappy.arena.match.job import VIEWER_FILE, MatchResult
from zappy.arena.match.runner import Runner
from zappy.arena.ratings import Rating
from zappy.arena.series import Fixture, seed_of
from zappy.base.errors import UserError
from zappy.base.files import writing
from zappy.programs.supervision.sandbox import disk_use

_FEWEST_AT_ONCE = 4

_Versioned = Mapping[str, Admitted | Version]


class Ladder:
    """A ladder during one run: its bots, and the games so far. Any failure raises `UserError`."""

    def __init__(self, plan: LadderPlan, results: ResultsFolder, store: LadderStore) -> None:
        self.plan = replace(plan, entries=keep_names(plan.entries, store.origins, results.path))
        self.store = store
        self.results = results
        #: The bots that can play, and those whose newest hand-in cannot. A bot may be in both.
        self.ready: dict[str, Admitted] = {}
        self.broken: dict[str, Admitted] = {}
        self.played: list[MatchResult] = []
        self._origins = {name: e.origin(results.path) for name, e in self.plan.entries.items()}
        self._file_origin = origin_of(str(plan.file.absolute()), results.path)
        self._rated: tuple[object, dict[int, Rating]] | None = None
        self._run = store.history[-1].run + 1 if store.history else 1

    def take_in(self, workshop: Workshop, on_progress: Callable[[int, int], None]) -> list[str]:
        """Fetch and build every bot, and return a line on each that is new or has changed."""
        # First of all, since the disk may be too full for anything else.
        if not self._is_another_class({}):
            self.tidy()
        admitted = workshop.admit_all(list(self.plan.entries.values()), {}, on_progress)
        stop_on_host_trouble(admitted.values())
        if self._is_another_class(admitted):
            raise UserError(
                f"the ladder in {self.results.shown} is another class's: it was run from another "
                "file, with other bots. Name another folder with --out. If it is this class's, "
                "run it from the file's old place"
            )
        known = self.store.newest_versions()
        self.broken = {name: bot for name, bot in admitted.items() if bot.entrant is None}
        for name, bot in self.broken.items():
            # A bad push leaves the last good version playing.
            if (before := known.get(name)) and before.version and before.recipe == bot.recipe:
                admitted[name] = workshop.admit(self.plan.entries[name], before.version)
        stop_on_host_trouble(admitted.values())
        self.ready = {name: bot for name, bot in admitted.items() if bot.entrant}
        news = [self._store_version(bot, known.get(name)) for name, bot in self.ready.items()]
        self.store.set_origins(self._file_origin, self._origins)
        workshop.keep_only([*self.ready.values(), *self.broken.values()])
        return list(filter(None, news))

    def _is_another_class(self, admitted: Mapping[str, Admitted]) -> bool:
        def marks(origins: Mapping[str, str | None], bots: _Versioned) -> list[set[str]]:
            return [
                {*origin.split()} | ({f"{name} {bots[name].version}"} if name in bots else set())
                for name, origin in origins.items()
                if origin
            ]

        stored = marks(self.store.origins, self.store.newest_versions())
        if not self.store.games or is_same_origin(self._file_origin, self.store.file_origin):
            return False
        return is_another_class(stored, marks(self._origins, admitted))

    def _store_version(self, bot: Admitted, before: Version | None) -> str | None:
        """Store the bot's version if it is new, and return a line that says so."""
        kit_file = bot.entrant.kit_text if bot.entrant else None
        recipe = bot.recipe if kit_file is None else fingerprint([bot.recipe, kit_file])
        if before is None or before.recipe != recipe or before.version not in (None, bot.version):
            self.store.add_version(bot.name, bot.version, recipe)
            return f"{bot.name} has a new version" if before else f"{bot.name} has joined"
        if before.version is None and bot.version:
            self.store.name_version(before.number, bot.version)
        return None

    def current(self) -> list[Version]:
        """Return the newest version of each bot that is in the file and has ever been built."""
        newest = self.store.newest_versions()
        return [newest[name] for name in self.plan.entries if name in newest]

    def ratings(self) -> dict[int, Rating]:
        """Return each version's rating, by its number. It is fitted anew only after a change."""
        store = self.store
        basis = ([each.number for each in store.versions], [each.number for each in store.games])
        if self._rated is None or self._rated[0] != basis:
            self._rated = basis, version_ratings(store.versions, store.games)
        return self._rated[1]

    def ranking(self) -> list[LadderStanding]:
        return ranking(self.current(), self.ratings(), self.store.games)

    def play(self, runner: Runner, count: int, on_change: Callable[[], None]) -> None:
        """Games are chosen a few at a time, so that each choice knows the results so far."""
        store, seed = self.store, self.plan.heading.seed
        ready = {each.number: each.bot for each in self.current() if each.bot in self.ready}
        competition = Competition(
            self.plan, self.results, runner, self.ready, "../index.html", self._add, on_change
        )
        while len(ready) > 1 and (left := count - len(self.played)):
            at_once = min(left, max(_FEWEST_AT_ONCE, len(ready) // 2))
            chosen = choose_games(list(ready), self.ratings(), store.games, at_once)
            pairs = dict(enumerate(chosen, store.games[-1].number + 1 if store.games else 1))
            self.results.claim([_files_of(number)[1] for number in pairs])
            fixtures = [
                Fixture(str(n), (ready[a], ready[b]), seed_of(seed, n), (f"game {n}",))
                for n, (a, b) in pairs.items()
            ]
            competition.play(fixtures)
            self.tidy()

    def _add(self, fixture: Fixture, result: MatchResult) -> None:
        with writing(page := self.replay_page(number := int(fixture.key))):
            page.parent.mkdir(parents=True, exist_ok=True)
            (self.results.path / GAMES / fixture.key / VIEWER_FILE).replace(page)
        first, second = (self.store.newest_versions()[name].number for name in fixture.bots)
        self.store.add_game(StoredGame(number, first, second, now(), result))
        self.played.append(result)

    def replay_page(self, game: int) -> Path:
        return self.results.path / _files_of(game)[1]

    def note_history(self, standings: list[LadderStanding]) -> None:
        """Keep one point for each bot and run, unless the run has changed nothing."""
        if self.played:
            newest, date = self.store.newest_versions(), now()
            self.store.set_run(
                self._run,
                (
                    Snapshot(self._run, date, bot, newest[bot].number, place, rating, uncertainty)
                    for place, bot, rating, uncertainty, *_ in standings
                    if place is not None
                ),
            )

    def tidy(self) -> None:
        """Forget old games, and remove the replays that pass the limit. No game may be running."""
        heading, results = self.plan.heading, self.results
        room = heading.max_replays * 2**20
        unwanted = results.made_in(GAMES) | results.made_in(f"{SITE}/{GAMES}")
        with writing(results.shown):
            for game in reversed(self.store.games[-heading.keep_games :]):
                folder, page = (results.path / name for name in _files_of(game.number))
                room -= disk_use(folder) + (page.stat().st_size if page.exists() else 0)
                if room < 0:
                    break
                unwanted -= set(_files_of(game.number))
        # The files go first, since even deleting from the database needs room.
        results.remove(unwanted)
        self.store.forget(heading.keep_games, self.plan.entries)


def _files_of(game: int) -> tuple[str, str]:
    """Return the names of a game's folder and of its published replay."""
    return f"{GAMES}/{game}", f"{SITE}/{GAMES}/{game}.html"
