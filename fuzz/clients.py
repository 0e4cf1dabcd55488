"""The target for what `zappy check` reads of an AI and of a GUI. Only `Fault` may be raised.

What it finds must then survive the way out of a class's sandbox, and into each kind of report.
"""

from types import SimpleNamespace
from typing import Any
from xml.etree import ElementTree

import msgspec
from twisted.internet.defer import Deferred
from twisted.internet.task import Clock
from twisted.python.failure import Failure

from fuzz.common import CUT, STRETCH, Target, pick, split, stretched, watching_the_log
from fuzz.server import AI, GUI, converse, serving
from tests.helpers import Peer, transport_from
from zappy.checker.ai.connection import ConnectionLog, Handshake, Packing, StagedConnection
from zappy.checker.ai.game import GameLog
from zappy.checker.ai.mishaps import find_mishaps
from zappy.checker.classroom.findings import Findings
from zappy.checker.classroom.inside import Word
from zappy.checker.clients.program_log import ProgramLog, fault_of_ending
from zappy.checker.gui.checks import requests
from zappy.checker.gui.connection import CheckedConnection, ShowPlan
from zappy.checker.report.contents import Report
from zappy.checker.report.files import as_json, as_junit
from zappy.checker.report.page import as_page
from zappy.checker.report.text import as_text
from zappy.checker.variant import Choice
from zappy.checker.verdicts import Area, CheckResult, Fault, ProgramExit, Verdict
from zappy.net.connections.limits import Limits
from zappy.net.connections.pool import Pool
from zappy.wire.dialects import DIALECTS


def _faults_of_an_ai(mode: int, data: bytes) -> list[Fault]:
    head, data = split(data, 3)
    logs: list[ConnectionLog] = []

    def new_connection(factory: Any) -> StagedConnection:
        packing, handshake = pick(list(Packing), mode), pick(list(Handshake), mode // 4)
        connection = StagedConnection(factory, lambda: packing, handshake)
        logs.append(connection.log)
        return connection

    with serving(head) as table:
        table.factory.new_protocol = new_connection
        converse(table, [table.connect() for _ in range(2)], data)
        mistakes = [each for team in table.server.result().teams for each in team.mistakes]
    game = GameLog(ProgramLog(lambda: 0), logs)
    faults = [each.as_fault(game) for each in find_mishaps(game)]
    for mistake in mistakes:
        faults.append(fault := Fault("a command", mistake.first))
        fault.advice, fault.transcript = mistake.mend, logs[0].around(0, 4, 4)
    return faults


def _faults_of_a_gui(mode: int, data: bytes) -> list[Fault]:
    game, clock = Choice(dialect=pick(list(DIALECTS), mode)).assumed, Clock()
    plan = ShowPlan((3, 2)) if mode & 8 else ShowPlan(is_under_way=True)
    connection = CheckedConnection(Pool(clock, Limits()), game, plan, ["start.watches"])
    peer = Peer(connection, transport_from("127.0.0.1"))
    with watching_the_log():
        for chunk in data.split(CUT)[:8]:
            clock.advance(1)
            peer.protocol.dataReceived(chunk)
        clock.advance(1)
    connection.note_unfinished_line(clock.seconds())
    connection.transcript()
    run = SimpleNamespace(connections=[connection], game=game)
    scene: Any = SimpleNamespace(run=run, note=len, only_if=bool)
    outcomes: list[Failure | None] = []
    for check in (requests.well_formed, requests.newline, requests.crlf):
        Deferred.fromCoroutine(check(scene)).addBoth(outcomes.append)
    return [each.value for each in outcomes if each and each.trap(Fault)]


def _faults_of_its_output(mode: int, data: bytes) -> list[Fault]:
    log = ProgramLog(lambda: 0)
    log.printed(data)
    return [
        fault_of_ending("no crash", log.crash() or ProgramExit("hangs", None, log.last_words()))
    ]


def _report(fault: Fault) -> None:
    passed = CheckResult(
        id="a.b", group="a", verdict=Verdict.PASS, rule="", area=Area.RULES, attempts=1, seconds=0
    )
    said = Word(findings=Findings(results=[passed.failed_with(fault)]))
    (line,) = msgspec.json.encode(said).split(b"\n")
    heard = msgspec.json.decode(line, type=Word)
    assert heard == said and heard.findings
    report = Report(heard.findings.results, 0, Choice().assumed)
    as_json(report)
    as_page(report, "", lambda result: "")
    ElementTree.fromstring(as_junit(report.results, lambda result: ""))
    for text, _ in as_text(report, lambda result: ""):
        assert text.replace("\n", "").isprintable(), text


def clients(data: bytes) -> None:
    """The first byte chooses whose the rest is, and the second how that is served."""
    (whose, mode), data = split(data, 2)
    find = pick([_faults_of_an_ai, _faults_of_a_gui, _faults_of_its_output], whose)
    for fault in find(mode, stretched(data))[:2]:
        _report(fault)


CLIENTS = Target(
    clients,
    [
        *(bytes([0, n]) + seed for n, seed in enumerate(AI.seeds)),
        *(bytes([1, n]) + b"GRAPHIC\nmct\nppo #0\nsst 5\nhi\nbct 99 1\r\nplv" for n in (0, 9)),
        b"\2\0panic: a\nzappy: fatal signal 11\n",
    ],
    [*AI.words, *GUI.words, STRETCH + b"9" + STRETCH, b"\x1b", b"\xef\xbf\xbe"],
    512,
)
