"""A class's tournament whose results are made up, with no folder, store or process."""

from msgspec import structs

from tests.arena.events import BRACKET, bots, game
from tests.helpers import scratch_folder
from zappy.arena.tournament.plan import read_plan
from zappy.arena.tournament.stages import Progress
from zappy.arena.tournament.store import Record

CLASS = [f"B-YEP-400-PAR-4-1-zappy-group-{number:02}" for number in range(1, 17)]
SWISS = "[[stage]]\nformat = 'swiss'\ngames = 1\nrounds = 2\n"


def cup(top):
    return f"{bots(*CLASS)}{SWISS}{BRACKET}top = {top}\n"


def first_wins(fixture):
    return game(fixture.bots, min(fixture.bots), fixture.seed)


def by_head_count(fixture):
    played = first_wins(fixture)
    for team in played.teams:
        team.level, team.players_at_level = 1, 1 + (team.name == played.winner)
    return played


def by_crash(fixture):
    played = structs.replace(first_wins(fixture), reason="forfeit")
    for team in played.teams:
        if team.name != played.winner:
            team.forfeit, team.players, team.players_crashed = "it crashed", 0, 1
    return played


def played(test, text, play=first_wins):
    """Return the `Progress` of a finished tournament. `play` makes a result of each fixture."""
    (file := scratch_folder(test) / "cup.toml").write_text(text, "utf-8")
    progress = Progress(read_plan(file), Record({}, [], {}))
    while progress.due:
        games = progress.record.games | {each.key: play(each) for each in progress.due}
        progress = Progress(progress.plan, progress.record._replace(games=games))
    return progress


def after(progress, count):
    """Return how it stood when so many games had ended."""
    games = dict(list(progress.record.games.items())[:count])
    return Progress(progress.plan, progress.record._replace(games=games))
