"""`zappy check class.toml`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from rich.table import Column

from zappy.arena.feedback.contents import page_of
from zappy.arena.folder import CLASS_CHECK, FEEDBACK
from zappy.arena.intake.event_file import EventPlan, entries_named, read_event
from zappy.arena.ladder.plan import LadderHeading
from zappy.arena.report.terminal import say, show_table, warn
from zappy.base.errors import UserError
from zappy.base.settings import Setting, cores
from zappy.checker.classroom.assessor import Assessor
from zappy.checker.classroom.marks import Marks, Outcome, marks_of
from zappy.checker.classroom.pages import INDEX_FILE, MARKS_FILE, feedback_page, write_marks
from zappy.checker.inspection import Wishes
from zappy.checker.repository import whole
from zappy.checker.variant import Choice
from zappy.cli.shared.event import EventSettings, open_venue

_FAILED, _UNDECIDED = 1, 2
_MOST_NAMED = 3


class _Heading(LadderHeading, frozen=True, kw_only=True):
    """The file may be a tournament's or a ladder's."""

    name: Annotated[str, Setting("")] = "Zappy class"


def check_class(settings: EventSettings, wishes: Wishes, names: Sequence[str]) -> int:
    """Assess the hand-ins of the file, or go on with that, and return the exit status."""
    plan, _ = read_event(settings.file, _Heading, ("stage",))
    asked = whole.select(names, wishes.is_deep).listed()
    entries = [each for each in entries_named(plan, settings.bot) if each.source]
    if not entries:
        raise UserError(f"{plan.file} has no hand-in to check: only a bot with a source is one")
    with open_venue(settings, plan, CLASS_CHECK) as (results, workshop, runner, progress):
        wishes = _for_its_game(wishes, plan)
        assessor = Assessor(plan, wishes, names, results, workshop, runner, progress.counter)
        written: dict[str, Marks] = {}

        def write() -> list[Marks]:
            table = [
                marks_of(name, assessor.assessments.get(name), assessor.troubles.get(name), asked)
                for name in assessor.hand_ins
            ]
            pages = {page_of(assessor.stems[each.name]): each for each in table if each.is_checked}
            results.remove(results.made_in(FEEDBACK) - pages.keys())
            for page, marks in pages.items():
                if written.get(page) != marks:
                    results.write({page: feedback_page(plan, marks)})
                    written[page] = marks
            write_marks(plan, table, assessor.stems, results)
            return table

        assessor.read_stored(entries)
        # Whoever names a hand-in wants it looked at anew.
        for entry in entries if settings.bot else ():
            assessor.assessments.pop(entry.name, None)
        earlier = sum(each.is_checked for each in write())
        assessor.on_change = write
        try:
            assessor.assess(entries)
        except KeyboardInterrupt:
            warn(f"What is finished is kept in {settings.folder}. The same command goes on.")
            raise
        table = write()
    _show(settings, table, earlier)
    if causes := [f"{name} ({why})" for name, why in assessor.troubles.items()]:
        raise UserError(
            f"could not check {', '.join(causes[:_MOST_NAMED])}. That counts against nobody: "
            "mend it and run again"
        )
    if any(each.has_failed for each in table):
        return _FAILED
    return _UNDECIDED * any(each.count(Outcome.NO_VERDICT) or each.trouble for each in table)


def usual_jobs() -> int:
    """Checks measure time, so each hand-in gets two cores."""
    return max(1, cores() // 2)


def usual_folder(file: Path) -> Path:
    return Path("zappy-results", f"{file.stem}-marks")


def _for_its_game(wishes: Wishes, plan: EventPlan) -> Wishes:
    """Rules and a dialect in the file hold for the checks too, unless a flag names others."""
    rules, dialect = wishes.choice
    game = plan.game_table
    return wishes._replace(
        choice=Choice(rules or game.get("rules"), dialect or game.get("dialect"))
    )


def _show(settings: EventSettings, table: Sequence[Marks], earlier: int) -> None:
    rows = [each.as_row() for each in table]
    if settings.json:
        print(json.dumps({"groups": rows, "folder": str(settings.folder)}, indent=2), flush=True)
        return
    figures = {str(each): each.replace("_", " ").capitalize() for each in Outcome}
    figures |= {"plays": "AI plays", "level_alone": "Level"}
    columns = [Column(title, justify="right") for title in figures.values()]
    cells = ([row["group"], *("-" if row[k] is None else row[k] for k in figures)] for row in rows)
    show_table([Column("Group", overflow="fold"), *columns], cells)
    resumed = f", {earlier} of them in an earlier run" * bool(earlier)
    say(f"{sum(each.is_checked for each in table)} of {len(table)} hand-ins are checked{resumed}.")
    say(f"The marks are in {settings.folder / INDEX_FILE} and {settings.folder / MARKS_FILE}")
    say(f"Each group's own page, not for the class, is in {settings.folder / FEEDBACK}")
