"""Builds one hand-in as the school would and checks it, both in its sandbox, on any computer."""

import json
import os
import select
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Event

import msgspec
from msgspec import Struct, structs

from zappy.arena.folder import remove_tree
from zappy.arena.intake.building import build_variables, with_packages
from zappy.arena.match.entrant import Entrant
from zappy.base.errors import UserError
from zappy.base.files import writing
from zappy.checker.classroom import inside
from zappy.checker.classroom.findings import Findings
from zappy.checker.classroom.inside import Order, Word
from zappy.checker.inspection import ROLE_SEPARATOR, Wishes
from zappy.checker.repository.building import BuildSite, Built, build_in_place
from zappy.programs.handin.build import BuildFailed
from zappy.programs.handin.failures import FailedBuild
from zappy.programs.handin.layout import wrapping_folders
from zappy.programs.roles import Role
from zappy.programs.stand_ins import HAND_IN, JUDGED_VARIABLE
from zappy.programs.supervision.sandbox import HOME, PACKAGES, Sandbox, check_sandbox

#: The checks have limits of their own. This one is for a program that stops the checker itself.
_MOST_SECONDS = 3600
_LOOK_SECONDS = 0.5
_AI = f"{Role.AI}{ROLE_SEPARATOR}"


class Examination(Struct, frozen=True, kw_only=True):
    """The `spec` of a task. Its folders are the hand-in as it came, and its AI's build if any."""

    wishes: Wishes
    names: list[str]
    sandbox: Sandbox | None
    env: dict[str, str]
    build_network: bool
    build_seconds: int
    most_bytes: int
    #: The bot that plays for the group, if it connects. Its `folder` is from the top of its build.
    ai: Entrant | None
    #: Whether the class's file says how to build or start it, so that the school's way will not do.
    ai_has_keys: bool


def examine(
    spec: bytes, folders: Sequence[Path], stop: Event, on_progress: Callable[[str], None]
) -> bytes:
    """The `Work` that answers with `Findings`. Raises `UserError` if it is stopped."""
    asked = msgspec.json.decode(spec, type=Examination)
    if asked.sandbox:
        check_sandbox()
    scratch = Path(tempfile.mkdtemp(prefix="zappy-"))
    try:
        with writing(scratch):
            findings = _examine(asked, folders, scratch, stop, on_progress)
    except UserError as error:
        if stop.is_set():
            raise
        findings = Findings(trouble=str(error))
    finally:
        remove_tree(scratch)
    return msgspec.json.encode(findings)


def _examine(
    asked: Examination,
    folders: Sequence[Path],
    scratch: Path,
    stop: Event,
    on_progress: Callable[[str], None],
) -> Findings:
    source, *ai_files = folders
    sandbox, copy = asked.sandbox, scratch / "repository"
    shutil.copytree(source.joinpath(*wrapping_folders(source)), copy, symlinks=True)
    remove_tree(copy / PACKAGES)
    for packages in (each / PACKAGES for each in ai_files):
        if packages.is_dir() and not packages.is_symlink():
            shutil.copytree(packages, copy / PACKAGES, symlinks=True)
    built = _build(asked, copy, scratch, stop, on_progress)
    top = Path(HOME) if sandbox else copy
    env = with_packages(asked.env, str(top)) if (copy / PACKAGES).exists() else asked.env
    order = Order(
        wishes=asked.wishes,
        names=asked.names,
        built=built.moved_to(top),
        ai_env=env | {JUDGED_VARIABLE: HAND_IN},
        leaves_out_the_ai=asked.ai_has_keys and asked.ai is not None,
    )
    is_deep = asked.wishes.is_deep
    with_bots = sandbox and structs.replace(sandbox, shows_bundled_bots=is_deep)
    findings = _run(order, copy, with_bots, stop, on_progress)
    has_ai_results = any(each.id.startswith(_AI) for each in findings.results)
    if findings.trouble or asked.ai is None or (has_ai_results and not asked.ai_has_keys):
        return findings
    # The school's build gives no AI that starts, or not this one, and this one is what plays.
    top = Path(HOME) if sandbox else shutil.copytree(ai_files[0], scratch / "ai", symlinks=True)
    ai = structs.replace(
        asked.ai, folder=str(top / (asked.ai.folder or "")), files=str(top), sandbox=None
    )
    order = Order(wishes=asked.wishes, names=asked.names, ai=ai)
    own = _run(order, ai_files[0], sandbox, stop, on_progress)
    return Findings(
        results=[each for each in findings.results if not each.id.startswith(_AI)] + own.results,
        seconds=findings.seconds + own.seconds,
        remarks=list(dict.fromkeys(findings.remarks + own.remarks)),
        screenshots=findings.screenshots,
        trouble=own.trouble,
    )


def _build(
    asked: Examination, copy: Path, scratch: Path, stop: Event, on_step: Callable[[str], None]
) -> Built:
    sandbox = asked.sandbox and structs.replace(asked.sandbox, has_network=asked.build_network)
    env = build_variables(asked.env, copy, sandbox)
    site = BuildSite(scratch, stop, on_step, sandbox, env, asked.build_seconds, asked.most_bytes)
    try:
        return build_in_place(copy, site)
    except BuildFailed as error:
        remove_tree(copy)
        copy.mkdir()
        failure = FailedBuild("make", error.why, [], None)
        return Built(copy, "make", failure, {role: [] for role in Role})


def _run(
    order: Order, files: Path, sandbox: Sandbox | None, stop: Event, show: Callable[[str], None]
) -> Findings:
    wrapper = sandbox.for_game(str(files)) if sandbox else []
    env = sandbox.environment() if sandbox else dict(os.environ)
    # The hand-in can write in its home, and so could put code where Python looks at each start.
    env |= {} if "PYTHONUSERBASE" in env or not sandbox else {"PYTHONNOUSERSITE": "1"}
    command = [*wrapper, sys.executable, "-P", "-m", inside.__name__]
    with (
        tempfile.TemporaryFile() as errors,
        Popen(
            command,
            env=env,
            stdin=PIPE,
            stdout=PIPE,
            stderr=errors,
            bufsize=0,
            start_new_session=True,
        ) as child,
    ):
        assert child.stdin is not None
        try:
            child.stdin.write(json.dumps(msgspec.to_builtins(order, enc_hook=str)).encode() + b"\n")
            if findings := _listen(child, stop, show):
                return findings
        finally:
            child.terminate()
        errors.seek(max(0, errors.seek(0, os.SEEK_END) - 300))
        last_line = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        return Findings(trouble=": ".join(filter(None, ["the checker was cut short", last_line])))


def _listen(child: Popen[bytes], stop: Event, show: Callable[[str], None]) -> Findings | None:
    assert child.stdout is not None
    deadline, unread = time.monotonic() + _MOST_SECONDS, b""
    while not stop.is_set():
        if time.monotonic() > deadline:
            return Findings(trouble=f"its checks took more than {_MOST_SECONDS // 60} minutes")
        if not select.select([child.stdout], [], [], _LOOK_SECONDS)[0]:
            continue
        if not (data := child.stdout.read(1 << 20)):
            return None
        *lines, unread = (unread + data).split(b"\n")
        for word in (msgspec.json.decode(line, type=Word) for line in lines):
            if word.findings is not None:
                return word.findings
            show(word.progress or "")
    raise UserError("its checks were interrupted")
