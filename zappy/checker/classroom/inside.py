"""The process that checks one built hand-in, as the first process of that hand-in's sandbox.

It reads an `Order` as JSON, and writes `Word`s as lines. The hand-in's programs cannot reach its
memory or its open files, so they cannot write their own verdicts.
"""

import json
import os
import tempfile
from pathlib import Path

import msgspec
from msgspec import Struct

from zappy.arena.match.entrant import Entrant
from zappy.base.errors import UserError
from zappy.checker.classroom.findings import Findings
from zappy.checker.inspection import CONNECTIONS, Inspection, Wishes
from zappy.checker.repository import whole
from zappy.checker.repository.building import Built
from zappy.checker.verdicts import CannotStart
from zappy.net.process import make_room_for, run_client
from zappy.net.reactor import IReactor
from zappy.programs.roles import Role
from zappy.programs.supervision.descendants import adopt_orphans, kill_descendants
from zappy.programs.supervision.sandbox import HOME, ORIGINALS, PACKAGES
from zappy.programs.supervision.supervisor import prepare_sandbox


class Order(Struct, frozen=True, kw_only=True):
    """What to check: a repository as it was built, or else an AI alone. Paths are the sandbox's."""

    wishes: Wishes
    names: list[str]
    built: Built | None = None
    ai: Entrant | None = None
    #: For a repository: its AI's variables, and whether that gets its checks elsewhere.
    ai_env: dict[str, str] = {}
    leaves_out_the_ai: bool = False


class Word(Struct, omit_defaults=True):
    progress: str | None = None
    findings: Findings | None = None


def main() -> None:
    order = msgspec.convert(json.loads(input()), Order, dec_hook=lambda _, text: Path(text))
    # Whatever else prints, or inherits the usual descriptors, cannot be taken for a word of ours.
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    if os.getpid() == 1:
        prepare_sandbox({"copy": [ORIGINALS, HOME, PACKAGES], "clock": None, "port": None})

    def say(word: Word) -> None:
        answers.write(msgspec.json.encode(word) + b"\n")

    async def check(reactor: IReactor) -> Findings:
        def show(text: str) -> None:
            say(Word(progress=text))

        inspection = Inspection(
            reactor, order.wishes, Path(scratch), show, True, ai_env=order.ai_env
        )
        try:
            await _carry_out(order, inspection)
        finally:
            inspection.close()
        report = inspection.report("repository")
        return Findings(
            results=report.results,
            seconds=report.seconds,
            remarks=report.remarks,
            screenshots=report.screenshots,
        )

    make_room_for(CONNECTIONS)
    adopt_orphans()
    with tempfile.TemporaryDirectory(prefix="zappy-check-", ignore_cleanup_errors=True) as scratch:
        try:
            findings = run_client(check)
        except UserError as error:
            findings = Findings(trouble=str(error))
        finally:
            kill_descendants()
    say(Word(findings=findings))


async def _carry_out(order: Order, inspection: Inspection) -> None:
    selection = whole.select(order.names, order.wishes.is_deep)
    if order.built is not None:
        if order.leaves_out_the_ai and Role.AI in selection.by_role:
            selection.by_role[Role.AI] = []
        await whole.check_built(inspection, order.built, selection)
    elif order.ai is not None and order.ai.folder and Role.AI in selection.by_role:
        inspection.copy = Path(order.ai.files or HOME)
        program = inspection.ai_command(order.ai, [Path(order.ai.folder)])
        try:
            await inspection.check_ai(program, selection.by_role[Role.AI])
        except CannotStart:
            return


if __name__ == "__main__":
    main()
