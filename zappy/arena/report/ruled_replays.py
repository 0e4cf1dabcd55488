"""Keeps each game's page true to the rulings, so that none crowns a winner who no longer is one."""

from contextlib import suppress
from pathlib import Path

from zappy.arena.folder import GAMES, ResultsFolder
from zappy.arena.match.job import OVERRULED, REPLAY_FILE, VIEWER_FILE
from zappy.arena.tournament.stages import Progress
from zappy.base.files import writing
from zappy.replay.reader import Replay, ReplayError
from zappy.viewer.caption import Caption
from zappy.viewer.export import RULING_WITHIN, RuledEnding, export_html, with_ruling


def mark_rulings(progress: Progress, results: ResultsFolder) -> None:
    """Rewrite the pages whose ending a ruling has changed, or changed back. Raises `UserError`."""
    ours = results.made_in(GAMES)
    for key in progress.record.games:
        page = results.shown / GAMES / key / VIEWER_FILE
        if f"{GAMES}/{key}" not in ours or not page.is_file():
            continue
        ending = _ending(progress, key)
        with writing(page):
            with page.open(encoding="utf-8", errors="replace") as file:
                start = file.read(RULING_WITHIN)
            marked = with_ruling(start, ending)
            if marked is None and ending is not None:
                # Without its replay, the page of an earlier release has to stay as it is.
                with suppress(ReplayError):
                    _replace(page, _exported_anew(progress, key, page), ending)
            elif marked not in (None, start):
                _replace(page, page.read_text("utf-8", "replace"), ending)


def _ending(progress: Progress, key: str) -> RuledEnding | None:
    """Return None for a game that counts as it was played."""
    rulings = [each for each in progress.record.rulings if each.game == key]
    reason = [f"The reason: {rulings[-1].reason}"] if rulings and rulings[-1].reason else []
    if (game := progress.results.get(key)) is None:
        is_set_aside = rulings and rulings[-1].kind == "again"
        why = ["A ruling set it aside.", *reason]
        why = why if is_set_aside else ["A ruling changed the rounds that led to it."]
        return RuledEnding(None, "This game does not count", why)
    if game.reason != OVERRULED:
        return None
    winner = next((team.team or team.name for team in game.teams if team.name == game.winner), None)
    return RuledEnding(winner, "A draw", ["A ruling decided this game, not the play.", *reason])


def _exported_anew(progress: Progress, key: str, page: Path) -> str:
    heading = progress.plan.heading
    caption = Caption(
        names={team.team: team.name for team in progress.record.games[key].teams},
        title=f"{heading.name} · {progress.titles.get(key, f'game {key}')}",
        back_url=f"../../index.html#game-{key}",
        back_label=heading.name,
    )
    replay = Replay(page.with_name(REPLAY_FILE))
    return export_html(replay, caption, with_output=heading.publish_output)


def _replace(page: Path, text: str, ending: RuledEnding | None) -> None:
    """The room may be reading the page, and must never get half of it."""
    draft = page.with_name(f".{page.name}.new")
    try:
        draft.write_text(with_ruling(text, ending) or text, "utf-8")
        draft.replace(page)
    finally:
        draft.unlink(missing_ok=True)
