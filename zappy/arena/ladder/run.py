"""One run of a ladder: takes in what is new, plays some games, and keeps the disk's use bounded."""

import zlib
from collections.abc import Callable
from pathlib import Path

from msgspec import structs

from zappy.arena.intake.entries import fingerprint
from zappy.arena.intake.workshop import Admitted, Workshop, remove, remove_all
from zappy.arena.ladder.plan import LadderPlan
from zappy.arena.ladder.ranking import Rung, choose_games, ranking, version_ratings
from zappy.arena.ladder.store import Game, LadderStore, Snapshot, Version, now
from zappy.arena.match.job import REPLAY_FILE, VIEWER_FILE, Job, MatchResult
from zappy.arena.match.runner import Runner
from zappy.base.files import writing
from zappy.programs.sandbox import disk_use

#: The folder that holds what may be published, and nothing else.
SITE = "site"
GAMES = "games"

_FEWEST_AT_ONCE = 4


class Ladder:
    """Every method raises `UserError`."""

    def __init__(self, plan: LadderPlan, folder: Path, store: LadderStore) -> None:
        self.plan = plan
        self.store = store
        self.site = folder.absolute() / SITE
        #: The bots that can play, and those whose newest hand-in cannot. A bot may be in both.
        self.ready: dict[str, Admitted] = {}
        self.broken: dict[str, Admitted] = {}
        self.played: list[MatchResult] = []
        self._games = folder.absolute() / GAMES
        self._run = store.history[-1].run + 1 if store.history else 1

    def take_in(self, workshop: Workshop, on_progress: Callable[[int, int], None]) -> list[str]:
        """Fetch and build every bot, and return a line on each that is new or has changed."""
        news, known = [], self.store.newest_versions()
        entries = self.plan.entries
        for name, bot in workshop.admit_all(list(entries.values()), {}, on_progress).items():
            before = known.get(name)
            if bot.entrant is None:
                self.broken[name] = bot
                # A bad push, or a git server that is down, leaves the last good version playing.
                if before and before.version and before.recipe == bot.recipe:
                    bot = workshop.admit(entries[name], before.version)
            if bot.entrant is None:
                continue
            self.ready[name] = bot
            kit_file = bot.entrant.source
            recipe = bot.recipe if kit_file is None else fingerprint([bot.recipe, kit_file])
            if before is None or (before.version, before.recipe) != (bot.version, recipe):
                self.store.add_version(name, bot.version, recipe)
                news.append(f"{name} has a new version" if before else f"{name} has joined")
        workshop.keep_only([*self.ready.values(), *self.broken.values()])
        return news

    def current(self) -> list[Version]:
        """Return the newest version of each bot that is in the file and has ever been built."""
        newest = self.store.newest_versions()
        return [newest[name] for name in self.plan.entries if name in newest]

    def ranking(self) -> list[Rung]:
        rated = version_ratings(self.store.versions, self.store.games)
        return ranking(self.current(), rated, self.store.games)

    def play(self, runner: Runner, count: int, on_change: Callable[[], None]) -> None:
        """Games are chosen a few at a time, so that each choice knows the results so far."""
        store = self.store
        ready = {each.number: each.bot for each in self.current() if each.bot in self.ready}
        while len(ready) > 1 and (left := count - len(self.played)):
            rated = version_ratings(store.versions, store.games)
            at_once = min(left, max(_FEWEST_AT_ONCE, len(ready) // 2))
            chosen = choose_games(list(ready), rated, store.games, at_once)
            pairs = dict(enumerate(chosen, store.games[-1].number + 1 if store.games else 1))
            jobs = [self._job(number, ready[a], ready[b]) for number, (a, b) in pairs.items()]
            for job, result in runner.play(jobs):
                self._add(number := int(Path(job.folder).name), pairs[number], result)
                on_change()
            self.tidy()
            on_change()

    def _job(self, number: int, *bots: str) -> Job:
        heading = self.plan.heading
        remove(folder := self._games / str(number))
        return Job(
            entrants=list(filter(None, (self.ready[name].entrant for name in bots))),
            rules=self.plan.rules,
            seed=zlib.crc32(f"{heading.seed} {number}".encode()),
            folder=str(folder),
            record=str(folder / REPLAY_FILE),
            export=True,
            record_output=heading.publish_output,
            title=f"{heading.name} · game {number}",
            back_label=heading.name,
            back_url="../index.html",
        )

    def _add(self, number: int, pair: tuple[int, int], result: MatchResult) -> None:
        with writing(page := self.replay_page(number)):
            page.parent.mkdir(parents=True, exist_ok=True)
            (self._games / str(number) / VIEWER_FILE).replace(page)
        teams = [structs.replace(t, version=self.ready[t.name].version) for t in result.teams]
        self.store.add_game(Game(number, *pair, now(), structs.replace(result, teams=teams)))
        self.played.append(result)

    def replay_page(self, game: int) -> Path:
        return self.site / GAMES / f"{game}.html"

    def note_history(self, rungs: list[Rung]) -> None:
        """Keep one point for each bot and run, unless the run has changed nothing."""
        if self.played:
            newest, date = self.store.newest_versions(), now()
            self.store.set_run(
                self._run,
                (
                    Snapshot(self._run, date, bot, newest[bot].number, place, rating, uncertainty)
                    for place, bot, rating, uncertainty, *_ in rungs
                    if place is not None
                ),
            )

    def tidy(self) -> None:
        """Forget old games, and remove the replays that pass the limit. No game may be running."""
        heading = self.plan.heading
        self.store.forget(heading.keep_games, self.plan.entries)
        room, kept = heading.max_replays * 2**20, set()
        with writing(self.site):
            for game in reversed(self.store.games):
                folder, page = self._games / str(game.number), self.replay_page(game.number)
                room -= disk_use(folder) + (page.stat().st_size if page.exists() else 0)
                if room < 0:
                    break
                kept |= {folder, page}
            remove_all(self._games, "[0-9]+", kept)
            remove_all(self.site / GAMES, r"[0-9]+\.html", kept)
