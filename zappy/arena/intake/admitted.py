"""Makes a bot that can play from an entry and its build, or says why there is none."""

import glob
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, structs

from zappy.arena.intake.building import FILES, LOG, BuildRecord, inside, with_packages
from zappy.arena.intake.entries import Entry, fingerprint
from zappy.arena.intake.remedies import key_to_start, remedy_for
from zappy.arena.match.entrant import Bundled, Entrant, KitFile
from zappy.arena.match.job import BotResult, MatchResult, MatchRules
from zappy.arena.match.manifest import from_manifest
from zappy.arena.match.runner import Runner
from zappy.arena.match.teammates import settle_teammates
from zappy.base.errors import UserError
from zappy.programs.blame import Unusable
from zappy.programs.command import MissingProgram, split_command
from zappy.programs.handin.build import is_aged, is_compiled
from zappy.programs.handin.code import code_of
from zappy.programs.handin.failures import FailedBuild, absent_libraries, lacking_here
from zappy.programs.handin.finding import Candidate, Likeness, choose
from zappy.programs.handin.layout import is_its_own
from zappy.programs.handin.making import ITS_OWN_RULE
from zappy.programs.handin.requirements import Packages
from zappy.programs.handin.sources import KIT_FILE
from zappy.programs.stand_ins import HAND_IN, JUDGED_VARIABLE
from zappy.programs.supervision.last_words import LackKind, what_is_lacking
from zappy.programs.supervision.sandbox import HOME, PACKAGES, Sandbox

_MOST_NAMED = 5
#: With an interpreter of the system's. Any other launcher starts what the build has failed to make.
_STARTS_A_SCRIPT = re.compile(rb"(^|\s|/usr/bin/)(python3?|node) ", re.MULTILINE)


class Admitted(Struct, frozen=True, kw_only=True):
    """What became of an entry. It has an `entrant`, a `problem` or `host_trouble`."""

    name: str
    #: Its commit or hash; None for a bundled bot, and where it is not known.
    version: str | None = None
    recipe: str = ""
    entrant: Entrant | None = None
    #: Why it cannot play as it was handed in: for the teacher, and as it may be published.
    problem: str | None = None
    public_problem: str | None = None
    #: Why this computer could not take it in, which says nothing about the bot.
    host_trouble: str | None = None
    #: The file that was taken for its AI, if that is not `zappy_ai` at the top.
    taken: str | None = None
    #: The files that may be its AI, and were not taken.
    passed_over: list[Candidate] = []
    #: What became of its Python requirements.
    packages: Packages = Packages()
    #: Sentences on what was done for it that nobody had asked for.
    remarks: list[str] = []
    #: With an `entrant` too, if that is a script which may not need the build.
    failed_build: FailedBuild | None = None
    #: What its build did not find on this computer, and the key or the install that would help.
    needs: str | None = None
    remedy: str | None = None
    #: The file with all that its build printed.
    log: str | None = None


class Missed(NamedTuple):
    """Something that a bot did not find in a game."""

    #: None if that is a part of the hand-in, and so no lack of this computer's.
    needs: str | None
    remedy: str


def missed_in_a_game(bot: Admitted, last_output: Sequence[str]) -> Missed | None:
    lack, entrant = what_is_lacking(last_output), bot.entrant
    # No bot has the network in a game, on any computer.
    if not (lack and lack.kind is not LackKind.NETWORK and entrant and entrant.files):
        return None
    files = Path(entrant.files)
    remedy = remedy_for(lack, files, bot.packages, entrant.sandbox)
    return Missed(None if is_its_own(lack, files) else str(lack), remedy)


def lack_behind_a_forfeit(bot: Admitted, teams: Iterable[BotResult]) -> Missed | None:
    """Return what the bot did not find on this computer in a game that it forfeited."""
    forfeits = (each for each in teams if each.name == bot.name and each.forfeit)
    missed = (missed_in_a_game(bot, each.last_output) for each in forfeits)
    return next((each for each in missed if each and each.needs), None)


def stop_on_host_trouble(admitted: Iterable[Admitted]) -> None:
    """Raise `UserError` if any of these bots was kept out by this computer."""
    if causes := [f"{each.name} ({each.host_trouble})" for each in admitted if each.host_trouble]:
        more = f" and {len(causes) - _MOST_NAMED} more" if causes[_MOST_NAMED:] else ""
        raise UserError(
            f"could not take in {', '.join(causes[:_MOST_NAMED])}{more}. That counts against "
            "nobody: mend it and run again, or take the bot out of the file"
        )


def with_teammates(
    bots: Mapping[str, Admitted],
    rules: MatchRules,
    runner: Runner,
    on_progress: Callable[[int, int], None],
    earlier_games: Iterable[MatchResult] = (),
) -> dict[str, Admitted]:
    """Settle who starts each bot's teammates: as in its earlier games, or else by trying it."""
    known = {
        t.name: t.teammates for g in earlier_games for t in g.teams if t.joined and t.teammates
    }
    entrants = {
        name: structs.replace(bot.entrant, teammates=known.get(name, bot.entrant.teammates))
        for name, bot in bots.items()
        if bot.entrant
    }
    settled = settle_teammates(entrants, rules, runner, on_progress)
    return {name: structs.replace(bot, entrant=settled.get(name)) for name, bot in bots.items()}


def with_problem(admitted: Admitted, error: Unusable) -> Admitted:
    # A file's name may be no UTF-8, and the problem is stored.
    problem = str(error).encode(errors="replace").decode()
    return structs.replace(admitted, problem=problem, public_problem=error.fact)


def where_it_lies(entry: Entry, admitted: Admitted) -> Admitted:
    """Take in a bot that has no source. Its version is the hash of whatever code can be found."""
    if entry.entrant is None:
        assert entry.error is not None
        raise entry.error
    entrant, launch = entry.entrant, entry.entrant.launch
    if entrant.folder is None or isinstance(launch, Bundled):
        return structs.replace(admitted, entrant=entrant)
    if isinstance(launch, KitFile):
        command = [f"./{os.path.relpath(launch.path, entrant.folder)}"]
    else:
        command = launch.words
    code = code_of(command, Path(entrant.folder))
    version = f"sha256:{fingerprint(code)}" if code else None
    return structs.replace(admitted, version=version, entrant=structs.replace(entrant, code=code))


def from_its_build(
    entry: Entry, admitted: Admitted, place: Path, record: BuildRecord, sandbox: Sandbox | None
) -> Admitted:
    """Take in a bot whose build lies in `place`. Raises `UserError` for the host's trouble."""
    files = place / FILES
    taken = None if entry.has_command else choose(record.candidates)
    others = [] if entry.has_command else [e for e in record.candidates if e is not taken]
    lacks = (lacking_here(each.output) for each in record.failures)
    needs = list(dict.fromkeys(e for e in lacks if e and not is_its_own(e, files)))
    packages = record.packages
    admitted = structs.replace(
        admitted,
        taken=taken.path if taken and taken.likeness is not Likeness.USUAL else None,
        passed_over=others[:_MOST_NAMED],
        packages=packages,
        failed_build=next(iter(record.failures), None),
        needs=" and ".join(map(str, needs)) or None,
        remedy="; ".join(remedy_for(each, files, packages, sandbox) for each in needs) or None,
        log=str(place / LOG),
    )
    admitted = structs.replace(admitted, remarks=_remarks(admitted))
    try:
        folder = inside(files, entry.subfolder)
        # An error that the build itself passed over only explains why no AI was found.
        failure = admitted.failed_build
        has_failed = failure and not (failure.status == 0 and entry.has_command)
        if has_failed and not _may_do_without_its_build(entry, admitted, folder, taken):
            likely = [each for each in others if each.likeness is not Likeness.ASIDE]
            is_a_choice = not taken and entry.hand_in.build is None and len(likely) > 1
            if not is_a_choice:
                return _as_failed_build(entry, admitted, folder)
        if not (entry.has_command or taken or _is_kit_file(folder)) and others:
            return _as_ambiguous(admitted)
        return structs.replace(admitted, entrant=_entrant(entry, files, record, taken, sandbox))
    except Unusable as error:
        return with_problem(admitted, error)


def _remarks(bot: Admitted) -> list[str]:
    remarks = [f"{bot.taken} was taken for its AI"] * bool(bot.taken)
    if bot.taken and bot.failed_build:
        why = f": it needs {bot.needs}" if bot.needs else ""
        remarks[0] += f", since {bot.failed_build.what}{why}"
    elif bot.failed_build:
        remarks.append(f"it is started as it was handed in, since {bot.failed_build.what}")
    if installed := bot.packages.installed:
        more = f" and {len(installed) - _MOST_NAMED} more" if installed[_MOST_NAMED:] else ""
        remarks.append(f"installed for it: {', '.join(installed[:_MOST_NAMED])}{more}")
    return remarks + bot.packages.remarks[:_MOST_NAMED]


def _is_kit_file(folder: Path) -> bool:
    return [each.name for each in folder.iterdir() if each.name != PACKAGES] == [KIT_FILE]


def _may_do_without_its_build(
    entry: Entry, bot: Admitted, folder: Path, taken: Candidate | None
) -> bool:
    """Return whether what would be started is a script, and no stale product of the build."""
    assert bot.failed_build is not None
    has_own_rule_failed = bot.failed_build.command == ITS_OWN_RULE and not bot.needs
    is_usual = taken is not None and taken.likeness is Likeness.USUAL
    if entry.hand_in.build is not None or (is_usual and has_own_rule_failed):
        return False
    manifest = entry.manifest
    words = split_command(manifest.command) if manifest.command else [manifest.strategy or ""]
    words = words if entry.has_command else [taken.path] if taken else []
    if "-m" in words[1:2]:
        return True
    paths = (Path(os.path.realpath(folder / word)) for word in words)
    path = next(
        (p for p in paths if p.is_relative_to(folder.resolve()) and os.path.isfile(p)), None
    )
    if path is None or path.suffix == ".jar":
        return False
    if is_compiled(path):
        return not is_aged(path)
    with path.open("rb") as file:
        text = file.read(4096)
    is_launcher = path.suffix == ".sh" or re.match(rb"#!.*\b(ba|da|z)?sh\b", text)
    return not is_launcher or bool(_STARTS_A_SCRIPT.search(text))


def _as_failed_build(entry: Entry, bot: Admitted, folder: Path) -> Admitted:
    failure = bot.failed_build
    assert failure is not None
    problem = public = f"its build {failure.why}"
    remedy = bot.remedy
    if bot.needs:
        problem = f"its build needs {bot.needs}, and does not find that here"
        public = "its build needs something that it does not find on this computer"
    elif script := _script_with_crlf(entry, folder, failure.output):
        hint = "; {} has Windows line endings; save it with LF"
        problem, public = problem + hint.format(script), public + hint.format("a script")
    elif failure.is_past_a_limit:
        remedy = "if it is only slow, give it a larger build_seconds"
    elif error := failure.first_error:
        problem += f": {error}"
        absent = (
            e for e in absent_libraries([error]) if not any(folder.rglob(glob.escape(Path(e).name)))
        )
        if name := next(absent, None):
            remedy = f"if {name} belongs to a library that the school has, install that here"
    bot = structs.replace(bot, taken=None, remarks=[])
    return structs.replace(bot, problem=problem, public_problem=public, remedy=remedy)


def _as_ambiguous(bot: Admitted) -> Admitted:
    fact = "it is not clear which file is its AI"
    names = ", ".join(each.path for each in bot.passed_over)
    remedy = f"give it a key such as {key_to_start(bot.passed_over[0])}"
    error = Unusable(fact, f"there is no ./zappy_ai, and {fact}; the candidates are {names}")
    return structs.replace(with_problem(bot, error), remedy=remedy, needs=None)


def _entrant(
    entry: Entry, files: Path, record: BuildRecord, taken: Candidate | None, sandbox: Sandbox | None
) -> Entrant:
    manifest, folder = entry.manifest, files / entry.subfolder
    env = {}
    if not entry.has_command and _is_kit_file(folder):
        manifest = structs.replace(manifest, command=None, strategy=KIT_FILE)
    elif taken:
        manifest = structs.replace(manifest, command=taken.command)
    if taken and taken.likeness is not Likeness.USUAL and not manifest.strategy:
        # Its authors' build may have put it in any of these folders, to import from there.
        above = (os.path.relpath(each, taken.folder or ".") for each in Path(taken.path).parents)
        env["PYTHONPATH"] = os.pathsep.join(above)
        folder = inside(folder, taken.folder, files)
    if manifest.strategy:
        inside(folder, manifest.strategy, files)
    try:
        entrant = from_manifest(manifest, folder, sandbox)
    except MissingProgram as error:
        before = "after its build, " * record.has_run
        after = ", and no Makefile to build it" * (not before and entry.hand_in.build is None)
        detail = f"{before}there is no file {error.program}{after}"
        raise Unusable(f"{before}there is no program{after}", detail) from None
    env |= entrant.env
    if (files / PACKAGES).exists():
        # The files lie elsewhere in a sandbox and on a worker.
        env = with_packages(env, HOME if sandbox else os.path.relpath(files, folder))
    if not isinstance(entrant.launch, Bundled):
        env[JUDGED_VARIABLE] = HAND_IN
    if isinstance(entrant.launch, KitFile):
        entrant = structs.replace(entrant, launch=KitFile(str(manifest.strategy)))
    return structs.replace(entrant, env=env, folder=str(folder), files=str(files))


def _script_with_crlf(entry: Entry, folder: Path, output: Sequence[str]) -> str | None:
    """Return a script of the build that has Windows line endings. The shell calls it not found."""
    for word in re.findall(r"[\w./-]+", " ".join([entry.hand_in.build or "", *output]))[:200]:
        path = Path(os.path.realpath(folder / word))
        if path.is_relative_to(folder.resolve()) and os.path.isfile(path):
            with path.open("rb") as file:
                line = file.readline(256)
            if line.endswith(b"\r\n") and (line.startswith(b"#!") or path.suffix == ".sh"):
                return str(word)
    return None
