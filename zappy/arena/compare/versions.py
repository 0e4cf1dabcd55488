"""Makes a bot that can play of each version that is compared: a bot, a folder or a git ref."""

import json
import os
import shlex
import subprocess
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from zappy.arena.folder import CHECK, ResultsFolder
from zappy.arena.intake.admitted import Admitted
from zappy.arena.intake.entries import Entry, read_entry
from zappy.arena.intake.workshop import Workshop
from zappy.arena.match.entrant import UNKNOWN, Bundled, Entrant, KitFile, Program
from zappy.arena.match.job import MatchRules
from zappy.arena.match.manifest import from_argument
from zappy.base.errors import UserError
from zappy.base.files import writing
from zappy.bots.strategies import STRATEGIES
from zappy.programs.command import USUAL_FLAGS
from zappy.programs.handin.sources import is_archive
from zappy.programs.stand_ins import JUDGED_VARIABLE

#: In MiB. A hand-in's usual limit is meant for strangers, and these are the user's own files.
_LARGEST_SOURCE = 10_000


@dataclass(frozen=True)
class Version:
    """One side of a comparison, as it was named. It is ready to play, or else must be built."""

    text: str
    entrant: Entrant | None = None
    #: For a git ref.
    commit: str | None = None

    @property
    def label(self) -> str:
        is_named = self.commit is None or self.commit.startswith(self.text)
        return self.text if is_named else f"{self.text}, commit {str(self.commit)[:7]}"


@dataclass(frozen=True)
class Recipe:
    """What the user has said of how a folder or a ref is built and started."""

    build: str | None
    command: str | None
    teammates: str


def _git(*words: str) -> str | None:
    """Return what git prints in the current folder, or None if it fails or is not installed."""
    try:
        done = subprocess.run(["git", *words], stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return None
    return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


def read_version(text: str, teammates: str) -> Version:
    """Raises `UserError` if the text names no version, or could name two."""
    commit = _git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{text}^{{commit}}")
    if commit and (os.path.lexists(text) or text in STRATEGIES):
        other = f"./{text} for the file" if os.path.lexists(text) else "a manifest for our bot"
        raise UserError(f"{text} is a git ref too; write {text}^0 for the ref, or {other}")
    if commit:
        return Version(text, commit=commit)
    if os.path.isdir(text) or is_archive(Path(text)):
        return Version(text)
    try:
        return Version(text, from_argument(text, Path.cwd(), teammates))
    except UserError as error:
        if os.path.lexists(text) or " " in text or text.startswith((".", "/")):
            raise
        is_in_git = _git("rev-parse", "--git-dir") is not None
        why = "git knows no such commit" if is_in_git else "this folder is in no git repository"
        raise UserError(f"{error}, and {why}") from None


def build_versions(
    versions: Mapping[str, Version],
    recipe: Recipe,
    rules: MatchRules,
    folder: Path,
    left_out: Path,
    on_progress: Callable[[int, int], None],
) -> tuple[dict[str, Entrant], list[str]]:
    """Return each version's bot, and sentences on what its build did that nobody had asked for.

    Builds go into `folder`. A source is copied without what is `left_out`. Raises `UserError`.
    """
    entrants = {key: each.entrant for key, each in versions.items() if each.entrant}
    entries = [_entry(key, versions, recipe, left_out) for key in versions if key not in entrants]
    if not entries:
        return entrants, []
    with closing(ResultsFolder(folder, CHECK)) as results:
        admitted = Workshop(results, rules).admit_all(entries, {}, on_progress)
    remarks = []
    for key, bot in admitted.items():
        if bot.entrant is None:
            raise UserError(_why_unusable(versions[key], bot))
        entrants[key] = bot.entrant
        remarks += [f"{key}: {remark}" for remark in bot.remarks]
    return {key: entrants[key] for key in versions}, remarks


def _entry(key: str, versions: Mapping[str, Version], recipe: Recipe, left_out: Path) -> Entry:
    version = versions[key]
    keys: dict[str, object] = {"name": key, "sandbox": False, "max_size": _LARGEST_SOURCE}
    keys |= {"source": os.path.realpath(version.text), "teammates": recipe.teammates}
    ignored = [str(left_out.resolve())]
    has_a_ref = any(each.commit for each in versions.values())
    if version.commit or (has_a_ref and Path(version.text).resolve() == Path.cwd()):
        # Both are then the whole repository, as git sees it, and built where the user stands.
        top = _git("rev-parse", "--show-toplevel") or str(Path.cwd())
        keys |= {"source": top, "folder": _git("rev-parse", "--show-prefix") or None}
        keys["ref"] = version.commit
        listed = _git("-C", top, "ls-files", "-z", "-oi", "--exclude-standard", "--directory")
        ignored += [f"{top}/{name}" for name in (listed or "").split("\0") if name]
    keys["build"] = recipe.build
    if recipe.command:
        keys["strategy" if _is_kit_file(recipe.command) else "command"] = recipe.command
    elif version.commit:
        for other in filter(None, (each.entrant for each in versions.values())):
            keys |= _keys_to_start(other, Path(str(keys["source"])).resolve())
    entry = read_entry({k: v for k, v in keys.items() if v is not None}, Path.cwd() / version.text)
    assert entry.source is not None
    return replace(entry, source=entry.source._replace(left_out=tuple(ignored)))


def _keys_to_start(bot: Entrant, repository: Path) -> dict[str, object]:
    """Return the keys that start the same files in a copy of the repository, if they lie in it.

    So beside `./zappy_ai`, `bot.py` or a manifest, a ref means that bot as it was then.
    """
    folder = Path(bot.folder or "/").resolve()
    if isinstance(bot.launch, Bundled) or not folder.is_relative_to(repository):
        return {}
    words = [bot.launch.path] if isinstance(bot.launch, KitFile) else bot.launch.words
    # A link, as to the interpreter of a virtual environment, is not followed.
    files = {word: Path(os.path.normpath(folder / word)) for word in words}
    own = {
        w: path
        for w, path in files.items()
        if os.path.isfile(path) and path.is_relative_to(repository)
    }
    if not own:
        return {}
    words = [f"./{os.path.relpath(own[word], folder)}" if word in own else word for word in words]
    start = {"strategy": words[0]} if bot.is_kit else {"command": words}
    env = {name: value for name, value in bot.env.items() if name != JUDGED_VARIABLE}
    inner = os.path.relpath(folder, repository)
    place = {"folder": None if inner == "." else inner}
    return {**start, **place, "env": env, "teammates": bot.teammates, "dialect": bot.dialect}


def describe_start(bot: Entrant) -> str:
    """Return the file or the command that a version runs, without the usual flags."""
    match bot.launch:
        case Program(words):
            return shlex.join(words).removesuffix(f" {shlex.join(USUAL_FLAGS)}")
        case Bundled(name) | KitFile(name):
            return Path(name).name


def _is_kit_file(command: str) -> bool:
    is_file = command.endswith(".py") and os.path.isfile(command)
    return is_file and from_argument(command, Path.cwd()).is_kit


def _why_unusable(version: Version, bot: Admitted) -> str:
    parts = [f"{version.label} cannot play: {bot.problem or bot.host_trouble}"]
    if bot.failed_build and (errors := bot.failed_build.errors()):
        parts.append(f"the build said: {errors[0].strip()}")
    if bot.needs:
        parts.append(f"it needs {bot.needs}")
    if bot.log and os.path.exists(bot.log):
        parts.append(f"see {os.path.relpath(bot.log)}")
    return "; ".join([*parts, "--build and --command say how to build and start it"])


def write_manifest(entrant: Entrant, name: str, path: Path) -> Entrant:
    """Write a manifest that starts this bot under another name, and return the bot of that."""
    keys: dict[str, object] = {"name": name, "folder": entrant.folder, "dialect": entrant.dialect}
    match entrant.launch:
        case Program(words):
            keys["command"] = words
        case Bundled(strategy) | KitFile(strategy):
            keys["strategy"] = strategy
    if entrant.teammates != UNKNOWN:
        keys["teammates"] = entrant.teammates
    keys["env"] = [f"{k}={v}" for k, v in entrant.env.items() if k != JUDGED_VARIABLE]
    # JSON's strings and lists of them are TOML's too.
    text = "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in keys.items() if v)
    with writing(path):
        path.write_text(text, "utf-8")
    return structs.replace(from_argument(str(path), Path.cwd()), name=name)
