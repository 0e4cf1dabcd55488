"""One game is one process. It reads a `Job` as a line of JSON, and writes `Report`s as lines.

It ends, and so do the bots, as soon as its standard input does.
"""

import sys
from pathlib import Path
from typing import Any

import msgspec
from twisted.internet.defer import Deferred
from twisted.logger import LogLevel

from zappy.arena.job import RESULT_FILE, VIEWER_FILE, Job, Report
from zappy.arena.umpire import Umpire
from zappy.net import process
from zappy.net.errors import UserError
from zappy.net.logs import log_to
from zappy.net.stdin import LineReader
from zappy.replay.reader import Replay, ReplayError


def _send(report: Report) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(report) + b"\n")
    sys.stdout.flush()


async def _run(job: Job, reactor: Any) -> None:
    umpire = Umpire(job, reactor)
    LineReader(sys.stdin.fileno(), lambda _: None, 1, lambda: process.stop(reactor, 0)).start(
        reactor
    )
    if job.watch:
        from zappy.viewer.site import add_viewer

        add_viewer(umpire.service)
        _send(Report(url=f"http://{umpire.service.web_listener.address}/#start"))
    result = await umpire.play()
    Path(job.folder, RESULT_FILE).write_bytes(
        msgspec.json.format(msgspec.json.encode(result)) + b"\n"
    )
    if job.export and job.record:
        from zappy.viewer.export import export_html

        Path(job.folder, VIEWER_FILE).write_text(export_html(Replay(Path(job.record))), "utf-8")
    _send(Report(result=result))
    if job.watch:
        await Deferred()


def main() -> None:
    job = msgspec.json.decode(sys.stdin.buffer.readline(), type=Job)
    log_to(sys.stderr, least=LogLevel.error)
    try:
        process.run_client(lambda reactor: _run(job, reactor))
    except (UserError, ReplayError, OSError) as error:
        _send(Report(error=str(error)))
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
