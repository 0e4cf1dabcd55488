"""One game is one process. It reads a `Job` as a line of JSON, and writes `GameReport`s as lines.

Further lines of input answer its questions. It ends, and so do the bots, as soon as its standard
input does.
"""

import json
import select
import socket
import sys
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec import structs
from twisted.internet.defer import Deferred
from twisted.internet.task import LoopingCall
from twisted.logger import LogLevel

from zappy.arena.match.entrant import Entrant
from zappy.arena.match.job import RESULT_FILE, VIEWER_FILE, GameReport, Job, MatchResult, Question
from zappy.arena.match.play.scoresheet import Try
from zappy.arena.match.play.server import MatchServer
from zappy.arena.match.play.timing import Timing, choose_timing
from zappy.arena.match.play.umpire import Umpire
from zappy.base.errors import UserError
from zappy.base.files import writing
from zappy.net import process
from zappy.net.reactor import IReactor
from zappy.net.stdio.logs import log_to
from zappy.net.stdio.stdin import LineReader
from zappy.programs.game_clock.preload import why_unavailable
from zappy.programs.supervision.descendants import adopt_orphans
from zappy.replay.reader import Replay
from zappy.server.clocks.settings import REAL_TIME

_PROGRESS_SECONDS = 0.25
#: A bot could be the cause of what looks like the host's fault, so there is an end to new tries.
_MOST_TRIES = 8
_LONGEST_ANSWER = 2**16


def _send(report: GameReport) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(report) + b"\n")
    sys.stdout.flush()


class _Starter:
    """Implements `Person` through the process that has started this one."""

    def __init__(self, reactor: IReactor) -> None:
        self._on_answer: Callable[[str | None], None] = lambda line: None
        LineReader(reactor, self._answered, _LONGEST_ANSWER, lambda: process.stop(reactor, 0))

    def ask(self, question: Question, on_answer: Callable[[str | None], None]) -> None:
        self._on_answer = on_answer
        _send(GameReport(question=question))

    def give_up(self) -> None:
        _send(GameReport(has_been_given_up=True))

    def _answered(self, line: bytes) -> None:
        self._on_answer(json.loads(line))


def _send_progress(umpire: Umpire) -> None:
    # Whoever reads this may be suspended, and the game must not wait for it.
    if not umpire.stops.is_held and select.select([], [sys.stdout], [], 0)[1]:
        _send(GameReport(progress=umpire.scoresheet.progress()))


async def _play_until_it_counts(job: Job, reactor: IReactor) -> MatchResult:
    person = _Starter(reactor)
    timing = choose_timing(job.rules.clock, job.entrants, why_unavailable())
    voided: list[str] = []
    began, web_port, waits_for_gui = None, 0, True
    while True:
        service = MatchServer(job, timing, reactor, web_port)
        if job.watch:
            web_port = _show_in_browser(service, is_first_try=began is None)
        if job.gui_listen:
            await service.admit_guis(job.gui_listen, waits=waits_for_gui)
        began = began or reactor.seconds()
        this_try = Try(timing, voided, len(voided) < _MOST_TRIES - 1, began)
        umpire = Umpire(job, service, this_try, person)
        progress = LoopingCall(_send_progress, umpire)
        progress.start(_PROGRESS_SECONDS, now=False)
        outcome = await umpire.play()
        progress.stop()
        if isinstance(outcome, MatchResult):
            return structs.replace(outcome, replay_stopped=_why_replay_stopped(job, service))
        # The GUI has lost its server, and would otherwise miss the whole game.
        waits_for_gui = outcome.needs_real_time
        if outcome.needs_real_time:
            timing = Timing(REAL_TIME, outcome.why)
        else:
            voided.append(outcome.why)
        await service.stopService()
        if job.record:
            Path(job.record).unlink(missing_ok=True)


def _show_in_browser(service: MatchServer, is_first_try: bool) -> int:
    """Return the viewer's port, which a later try opens again."""
    from zappy.viewer.caption import Caption
    from zappy.viewer.site import add_viewer

    add_viewer(service, Caption(names=service.bot_names), output=service.output)
    if is_first_try:
        _send(GameReport(url=f"http://{service.web_listener.address}/#start"))
    return service.web_listener.number


def _why_replay_stopped(job: Job, service: MatchServer) -> str | None:
    """Raises `UserError` if this computer could not keep the replay of an event's game."""
    if (recorder := service.recorder) is None:
        return None
    if job.export and recorder.error:
        raise UserError(f"cannot write {job.record}: {recorder.failure}")
    if recorder.reached_limit:
        return f"it reached its limit of {job.rules.max_record} MiB, which max-record raises"
    return recorder.failure


def _export(job: Job, replay: Replay) -> None:
    from zappy.viewer.caption import Caption
    from zappy.viewer.export import export_html

    caption = Caption(title=job.title, back_url=job.back_url, back_label=job.back_label or "Back")
    with writing(page := Path(job.folder, VIEWER_FILE)):
        page.write_text(export_html(replay, caption, with_output=job.record_output), "utf-8")


def _check_it_is_here(entrant: Entrant) -> None:
    """Raise `UserError` unless this computer has the very bot that was taken in."""
    for folder in entrant.sandbox.shared if entrant.sandbox else ():
        if not Path(folder).exists():
            raise UserError(f"{entrant.name} needs {folder}, which {socket.gethostname()} lacks")
    if entrant.code and entrant.folder:
        from zappy.programs.handin.code import changed_files

        for name in changed_files(entrant.code, Path(entrant.folder)):
            raise UserError(
                f"{entrant.name} is no longer the bot that was taken in: on "
                f"{socket.gethostname()}, {Path(entrant.folder, name)} differs or is missing"
            )


async def _run(job: Job, reactor: IReactor) -> None:
    for entrant in job.entrants:
        _check_it_is_here(entrant)
    result = await _play_until_it_counts(job, reactor)
    with writing(path := Path(job.folder, RESULT_FILE)):
        path.write_bytes(msgspec.json.format(msgspec.json.encode(result)) + b"\n")
    if job.export and job.record:
        _export(job, Replay(Path(job.record)))
    _send(GameReport(result=result))
    if job.watch:
        await Deferred()


def main() -> None:
    if not (line := sys.stdin.buffer.readline()):
        return
    job = msgspec.json.decode(line, type=Job)
    adopt_orphans()
    log_to(sys.stderr, least=LogLevel.error)
    try:
        process.run_client(lambda reactor: _run(job, reactor))
    except (UserError, OSError) as error:
        _send(GameReport(error=str(error)))
    except KeyboardInterrupt:
        pass
