"""Serves a tournament's standings, its replays and the projector's page while it is played.

The games are directed from the main thread, so the reactor runs in a thread of its own here. The
two share only `progress`, which is replaced and never changed.
"""

import json
import re
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from twisted.web.resource import Resource
from twisted.web.server import Request
from twisted.web.static import File

from zappy.arena.folder import GAMES
from zappy.arena.match.job import VIEWER_FILE
from zappy.arena.report.board import board_html, programme
from zappy.arena.report.files import render, template_file
from zappy.arena.report.page import REPORT_FILES, replay_pages, report_html
from zappy.arena.report.standings import standings
from zappy.arena.tournament.stages import Progress
from zappy.base.errors import UserError
from zappy.net.ports.endpoints import Endpoint
from zappy.net.ports.listeners import Listener
from zappy.net.process import own_reactor
from zappy.net.web import BoundedSite
from zappy.viewer.pages import is_own_host

_GAME_FILE = re.compile(rf"{GAMES}/([^/]+)/([^/]+)")
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".csv": "text/csv",
}


class TournamentSite(Resource):
    """Gives out the report and the replays' pages, and none of the folder's other files."""

    isLeaf = True

    def __init__(self, progress: Progress, folder: Path, host_names: Collection[str] = ()) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.progress = progress
        self._folder = folder
        self._host_names = host_names
        # A whole class reloads this page every few seconds.
        self._report: tuple[Progress, bytes] | None = None

    def render_GET(self, request: Request) -> Any:
        progress = self.progress
        name = request.path.decode(errors="replace").removeprefix("/") or "index.html"
        kind = _TYPES.get(Path(name).suffix or ".html", "text/plain") + "; charset=utf-8"
        request.setHeader("X-Content-Type-Options", "nosniff")
        request.setHeader("Cache-Control", "no-store")
        if not is_own_host(request.getHeader("Host") or "", self._host_names):
            return _refuse(request, 403, "Unknown host name. The flag --web-host admits one.")
        if (page := self._page(name, request, progress)) is not None:
            request.setHeader("Content-Type", kind)
            return page
        if not (_is_public(name, progress) and (self._folder / name).is_file()):
            return _refuse(request, 404, "No such page.")
        file = File(str(self._folder / name))
        file.type, file.encoding = kind, None
        return file.render_GET(request)

    def _page(self, name: str, request: Request, progress: Progress) -> bytes | None:
        match name:
            case "index.html":
                if self._report is None or self._report[0] is not progress:
                    page = report_html(progress, standings(progress), self._folder, True, True)
                    self._report = progress, page
                return self._report[1]
            case "projector":
                return render("projector.html", plan=progress.plan)
            case "projector.js":
                return template_file(name)
            case "programme.json":
                steps = programme(progress, replay_pages(progress, self._folder))
                return json.dumps([step._asdict() for step in steps]).encode()
            case "board":
                known = _argument(request, "known")
                count = int(known) if re.fullmatch("[0-9]{1,9}", known) else None
                return board_html(progress, _argument(request, "before"), count)
        return None


def _argument(request: Request, name: str) -> str:
    value: bytes = (request.args or {}).get(name.encode(), [b""])[0]
    return value.decode(errors="replace")


def _is_public(name: str, progress: Progress) -> bool:
    if not (match := _GAME_FILE.fullmatch(name)):
        return name in REPORT_FILES
    if (game := progress.record.games.get(match[1])) is None:
        return False
    logs = [team.log for team in game.teams] if progress.plan.heading.publish_output else []
    return match[2] in (VIEWER_FILE, *logs)


def _refuse(request: Request, status: int, why: str) -> bytes:
    request.setResponseCode(status)
    request.setHeader("Content-Type", "text/plain")
    return why.encode() + b"\n"


@contextmanager
def serving(site: TournamentSite, endpoint: Endpoint) -> Iterator[Listener]:
    """Serve the site while the context lasts. A port that cannot be opened raises `UserError`."""
    if endpoint.tls:
        raise UserError("--web-port cannot be a tls: endpoint here")
    reactor = own_reactor()
    listener = Listener(reactor, endpoint, BoundedSite(site, reactor), "Web on")
    options = {"installSignalHandlers": False}
    (thread := threading.Thread(target=reactor.run, kwargs=options, daemon=True)).start()
    try:
        yield listener
    finally:
        reactor.callFromThread(reactor.stop)
        thread.join()
