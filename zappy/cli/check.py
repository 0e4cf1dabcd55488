"""`zappy check`: tests somebody's own server, AI or GUI, or their whole repository."""

import os
import shlex
import sys
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, ClassVar

from msgspec import Struct
from rich.console import Console

from zappy.base.errors import UserError
from zappy.base.files import check_replaceable, writing
from zappy.base.settings import Argument, Setting, as_flags, read_toml
from zappy.checker.inspection import (
    CONNECTIONS,
    ROLE_SEPARATOR,
    Inspection,
    Wishes,
    read_ai,
    read_client,
)
from zappy.checker.report.contents import Repeater, Report
from zappy.checker.report.files import JUNIT_MARK, as_json, as_junit
from zappy.checker.report.page import PAGE_FILE, PAGE_MARK, as_page
from zappy.checker.report.text import as_text
from zappy.checker.repository import whole
from zappy.checker.repository.building import looks_like_a_repository
from zappy.checker.roles import checks_of, role_of
from zappy.checker.server.launch.preflight import find_running
from zappy.checker.server.launch.program import read_command
from zappy.checker.variant import Choice
from zappy.checker.verdicts import CannotStart, CheckResult
from zappy.cli.shared.command import command
from zappy.cli.shared.progress import ProgressDisplay
from zappy.game.rules.sets import RULES
from zappy.game.units import MAX_FREQUENCY
from zappy.net.ports.dialing import Host
from zappy.net.process import make_room_for, run_client
from zappy.net.reactor import IReactor
from zappy.programs.command import split_words
from zappy.programs.handin.sources import Source, is_archive, is_url
from zappy.programs.roles import Role
from zappy.programs.supervision.descendants import adopt_orphans, kill_descendants
from zappy.wire.dialects import DIALECTS

_USAGE = (
    "%(prog)s [options] PROGRAM\n       %(prog)s [options] [FOLDER | ARCHIVE]\n"
    "       %(prog)s [options] -p PORT -n TEAM...\n       %(prog)s [options] CLASS.toml"
)
_SUBJECT_HELP = (
    "your program, or its command in quotes; or a repository, as a folder, an archive or a git "
    "URL; or a class's file (default: this folder)"
)
_ROLE_HELP = "what the program is (default: tell by its name, or else a server)"
_FREQ_HELP = "the server's frequency (default: ask it with sgt)"
_RULES_HELP = "the rule set that it should follow (default: the usual one for its words)"
_DIALECT_HELP = "how it spells its commands (default: recognise it)"
_SEED_HELP = "the episode with which a server's random play starts; it also picks an AI's maps"
_EPISODES_HELP = "how many episodes of random play to try (default: those of about half a minute)"
_OUT_HELP = f"also write the report there as one page, {PAGE_FILE}, with a GUI's screenshots"
_OUT_HELP += "; for a class, its marks and feedback (default: zappy-results/CLASS-marks)"
_BOT_HELP = "check only the hand-in of this name, and check it anew"
_JOBS_HELP = "how many hand-ins to check at once (default: one for every two cores)"
_SCHEDULER_HELP = "check and play on the Dask cluster at this address (default: on this computer)"
_SCREEN_HELP = "show the GUI on your screen, not on a virtual one; there are no screenshots then"
_REPOSITORY = "repository"

_Work = Callable[[Inspection], Awaitable[None]]


class CheckSettings(Struct, frozen=True, kw_only=True):
    """The flags of `zappy check`: a program to start, a repository, or a server that is up."""

    HELP_GROUPS: ClassVar = {
        "What to check": "role only list rules dialect seed deep episodes own_screen",
        "A server that is already up": "port teams host freq",
        "A class": "bot jobs scheduler",
        "Output": "out json junit",
    }

    subject: Annotated[
        tuple[str, ...], Argument(_SUBJECT_HELP, metavar="PROGRAM", files_or=())
    ] = ()
    role: Annotated[
        str | None, Setting(_ROLE_HELP, metavar="ROLE", choices=tuple(map(str, Role)))
    ] = None
    only: Annotated[tuple[str, ...], Setting("run only this check or group", metavar="ID")] = ()
    deep: Annotated[bool, Setting("also have bundled bots play a whole game on the server")] = False
    seed: Annotated[int, Setting(_SEED_HELP, metavar="N", within=(0, 10**9))] = 1
    episodes: Annotated[int | None, Setting(_EPISODES_HELP, metavar="N", within=(1, 1000))] = None
    own_screen: Annotated[bool, Setting(_SCREEN_HELP)] = False
    list: Annotated[bool, Setting("print each check's id and rule, and run none")] = False
    rules: Annotated[str | None, Setting(_RULES_HELP, metavar="NAME", choices=RULES)] = None
    dialect: Annotated[str | None, Setting(_DIALECT_HELP, metavar="NAME", choices=DIALECTS)] = None
    port: Annotated[int | None, Setting("connect to this port", "-p", "PORT", (1, 65535))] = None
    teams: Annotated[
        tuple[str, ...], Setting("the names of its teams", "-n", "TEAM", greedy=True)
    ] = ()
    host: Host = "localhost"
    freq: Annotated[int | None, Setting(_FREQ_HELP, "-f", within=(1, MAX_FREQUENCY))] = None
    bot: Annotated[tuple[str, ...], Setting(_BOT_HELP, metavar="NAME")] = ()
    jobs: Annotated[int | None, Setting(_JOBS_HELP, metavar="N", within=(1, 1024))] = None
    scheduler: Annotated[str | None, Setting(_SCHEDULER_HELP, metavar="ADDRESS")] = None
    out: Annotated[Path | None, Setting(_OUT_HELP, metavar="DIR")] = None
    json: Annotated[bool, Setting("print the results in JSON")] = False
    junit: Annotated[Path | None, Setting("also write a JUnit report, for CI", metavar="FILE")] = (
        None
    )

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for each in self.only for name in each.split(","))

    @property
    def is_server_up(self) -> bool:
        return bool(self.port or self.teams or self.freq)


@command(CheckSettings, usage=_USAGE)
def main(flags: CheckSettings) -> int:
    """Test your own Zappy server, AI or GUI, or a repository with all three, and say what to mend
    first. The status is 0 if nothing failed, 1 if something did, 2 if a check reached no verdict
    and none failed, and 84 if the program cannot be run.

    Examples:
      zappy check ./zappy_server
      zappy check ./zappy_ai --only company
      zappy check ./zappy_gui --out report
      zappy check 'python3 main.py' --role ai
      zappy check
      zappy check -p 4242 -n red blue
      zappy check class.toml --out marks

    The school's flags are added to a command. A server's may have all of {port}, {width}, {height},
    {teams}, {clients} and {freq} in their place, and an AI's or a GUI's {port}, {team} and {host}.
    """
    if flags.subject and flags.is_server_up:
        why = "a program gets its flags from the checks"
        raise UserError(f"-p, -n and -f are for a server that is already up; {why}")
    if _is_a_class(flags):
        return _check_class(flags)
    if flags.bot or flags.jobs or flags.scheduler:
        raise UserError("--bot, --jobs and --scheduler are for a class's file")
    role = _role(flags)
    if role not in (Role.SERVER, None) and (flags.deep or flags.episodes or flags.is_server_up):
        raise UserError("--deep, --episodes, -p, -n and -f are for a server")
    if flags.own_screen and role not in (Role.GUI, None):
        raise UserError("--own-screen is for a GUI")
    if flags.list:
        return _list(flags, role)
    _check_outputs(flags)
    work = _check_repository(flags) if role is None else _check_program(flags, role)
    _claim_outputs(flags)
    report, was_interrupted = _run(flags, work, role)
    _tell(flags, report, _repeater(flags, role))
    if was_interrupted:
        raise KeyboardInterrupt
    return report.exit_status


def _is_a_class(flags: CheckSettings) -> bool:
    """A bot's manifest is a TOML file too, and has no sections of bots."""
    path = Path(*flags.subject[:1])
    is_toml = len(flags.subject) == 1 and path.suffix.lower() == ".toml" and os.path.isfile(path)
    return is_toml and not read_toml(path).keys().isdisjoint({"bot", "bots"})


def _check_class(flags: CheckSettings) -> int:
    from zappy.cli.check_class import check_class, usual_folder, usual_jobs
    from zappy.cli.shared.event import EventSettings

    if flags.junit or flags.own_screen:
        raise UserError("--junit and --own-screen are for one program or repository, not a class")
    if flags.list:
        return _list(flags, None)
    file = Path(flags.subject[0])
    settings = EventSettings(
        file=file,
        out=flags.out or usual_folder(file),
        bot=flags.bot,
        json=flags.json,
        jobs=flags.jobs or usual_jobs(),
        scheduler=flags.scheduler,
    )
    wishes = Wishes(
        Choice(flags.rules, flags.dialect), flags.seed, flags.episodes, flags.deep, True
    )
    return check_class(settings, wishes, _names_in_a_repository(flags))


def _is_repository(flags: CheckSettings) -> bool:
    if not flags.subject:
        return not (flags.is_server_up or flags.list)
    place, *others = flags.subject
    return not others and (os.path.isdir(place) or is_url(place) or is_archive(Path(place)))


def _named_role(flags: CheckSettings) -> Role | None:
    words = flags.subject
    is_one_text = len(words) == 1 and not os.path.isfile(words[0])
    return role_of(split_words(words[0]) if is_one_text else words)


def _role(flags: CheckSettings) -> Role | None:
    """Return None for a repository."""
    if _is_repository(flags):
        return None
    return Role(flags.role) if flags.role else _named_role(flags) or Role.SERVER


def _names_in_a_repository(flags: CheckSettings) -> list[str]:
    prefix = f"{flags.role}{ROLE_SEPARATOR}" if flags.role else ""
    names = [name if whole.is_own(name) else prefix + name for name in flags.names]
    return names or list(filter(None, [flags.role]))


def _selection(flags: CheckSettings) -> whole.Selection:
    return whole.select(_names_in_a_repository(flags), flags.deep)


def _list(flags: CheckSettings, role: Role | None) -> int:
    checks = checks_of(role, flags.names, flags.deep) if role else _selection(flags).listed()
    width = max(30, *(len(each.id) for each in checks)) + 2
    print("\n".join(f"{check.id:{width}}{check.rule}" for check in checks))
    return 0


def _check_repository(flags: CheckSettings) -> _Work:
    place, selection = flags.subject[0] if flags.subject else ".", _selection(flags)
    # Run by mistake in a home folder, it would copy all of that.
    if not (flags.subject or looks_like_a_repository(Path())):
        raise UserError(
            "this folder has no Makefile, no CMakeLists.txt and none of the three programs; "
            "give a program or a repository, or both -p and -n (see zappy check --help)"
        )
    left_out = [flags.out / PAGE_FILE] if flags.out else []
    return lambda inspection: whole.check_repository(inspection, place, selection, left_out)


def _check_program(flags: CheckSettings, role: Role) -> _Work:
    """Return what checks the program. Raises `UserError` for whatever is wrong with the flags."""
    is_guess = bool(flags.subject) and not (flags.role or _named_role(flags))
    hint = "; it was taken for a server, so give --role if it is none" if is_guess else ""
    try:
        checks = checks_of(role, flags.names, flags.deep)
    except UserError as error:
        raise UserError(f"{error}{hint}") from None
    if role is Role.AI:
        bot = read_ai(flags.subject, Path.cwd())
        return lambda inspection: inspection.check_ai(inspection.ai_command(*bot), checks)
    if role is Role.GUI:
        gui = read_client(flags.subject, Path.cwd())
        return lambda inspection: inspection.check_gui(inspection.gui_command(*gui), checks)
    if not flags.subject and not (flags.port and flags.teams):
        raise UserError("give the server's program, or both -p and -n (see zappy check --help)")
    if not all(team.strip() and team.isprintable() for team in flags.teams):
        raise UserError("a team's name must be printable text")
    server = read_command(list(flags.subject)) if flags.subject else []

    async def check_server(inspection: Inspection) -> None:
        inspection.on_progress("Waiting for the server")
        if not server:
            address, choice = (flags.host, flags.port or 0), inspection.wishes.choice
            run = await find_running(inspection.reactor, *address, flags.teams, flags.freq, choice)
            return await inspection.check_server(run, checks)
        try:
            return await inspection.check_server(await inspection.start_server(server), checks)
        except CannotStart as error:
            raise UserError(f"{error}{hint}") from None

    return check_server


def _check_outputs(flags: CheckSettings) -> None:
    if flags.junit and flags.out and flags.junit.resolve() == (flags.out / PAGE_FILE).resolve():
        raise UserError("--junit names the file in which --out puts the page")
    if flags.junit:
        check_replaceable(flags.junit, JUNIT_MARK, "a report of zappy check")
    if flags.out:
        check_replaceable(flags.out / PAGE_FILE, PAGE_MARK, "a report of zappy check")


def _claim_outputs(flags: CheckSettings) -> None:
    """Write now, so that no run is in vain, and one that breaks off leaves no older report."""
    if flags.out:
        with writing(flags.out):
            flags.out.mkdir(parents=True, exist_ok=True)
    for path in filter(None, (flags.junit, flags.out and flags.out / PAGE_FILE)):
        with writing(path):
            path.write_bytes(b"")


def _run(flags: CheckSettings, work: _Work, role: Role | None) -> tuple[Report, bool]:
    """Return the report, and whether the user has cut the run short."""
    choice, kind = Choice(flags.rules, flags.dialect), role or _REPOSITORY
    wishes = Wishes(
        choice, flags.seed, flags.episodes, flags.deep, bool(flags.out), flags.own_screen
    )
    so_far: list[Report] = []

    async def check(reactor: IReactor) -> Report:
        inspection = Inspection(reactor, wishes, Path(scratch), progress.show, role is None)
        held.callback(inspection.close)
        # Before the shutdown closes the connections, which the checks would take for faults.
        reactor.addSystemEventTrigger(
            "before", "shutdown", lambda: so_far.append(inspection.report(kind))
        )
        await work(inspection)
        return inspection.report(kind)

    make_room_for(CONNECTIONS)
    adopt_orphans()
    with ExitStack() as held:
        folder = tempfile.TemporaryDirectory(prefix="zappy-check-", ignore_cleanup_errors=True)
        scratch = held.enter_context(folder)
        held.callback(kill_descendants)
        progress = held.enter_context(ProgressDisplay(details=list))
        try:
            return run_client(check), False
        except KeyboardInterrupt:
            if not (so_far and so_far[0].results):
                raise
            return so_far[0], True


def _repeater(flags: CheckSettings, role: Role | None) -> Repeater:
    """Return a function that gives the command which shows one failure again."""
    subject = (
        [shlex.join(flags.subject)]
        if flags.subject[1:]
        else [_shown(each) for each in flags.subject]
    )
    options = as_flags(flags, "host port freq rules dialect own_screen")
    options += ["-n", *flags.teams] if flags.teams else []
    options += as_flags(flags, "role") if role else []

    def repeat(result: CheckResult) -> str:
        ids = dict.fromkeys((*result.repeat_with, result.id))
        seed = ["--seed", str(result.seed), "--episodes", str(result.episodes)]
        seed = seed if result.episodes else as_flags(flags, "seed")
        return shlex.join(["zappy", "check", *subject, *options, "--only", ",".join(ids), *seed])

    return repeat


def _shown(subject: str) -> str:
    """A URL may hold a password."""
    return Source(subject).shown


def _tell(flags: CheckSettings, report: Report, repeater: Repeater) -> None:
    if flags.json:
        print(as_json(report))
    else:
        console = Console(soft_wrap=True, markup=False, highlight=False, emoji=False)
        for line, style in as_text(report, repeater):
            console.print(line, style=style)
    if flags.junit:
        with writing(flags.junit):
            flags.junit.write_bytes(as_junit(report.results, repeater))
    if flags.out:
        title = " ".join(map(_shown, flags.subject)) or f"{flags.host}:{flags.port}"
        if report.role == _REPOSITORY:
            place = flags.subject[0] if flags.subject else "."
            title = Source(place if is_url(place) else os.path.realpath(place)).names[-1]
        with writing(page := flags.out / PAGE_FILE):
            page.write_bytes(as_page(report, title, repeater))
        print(f"The page is {page}", file=sys.stderr)
