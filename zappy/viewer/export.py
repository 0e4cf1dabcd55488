"""A replay and the viewer in one HTML file that needs no server."""

import base64
import hashlib
import json
import posixpath
import re
from typing import NamedTuple

from zappy.replay.reader import Replay
from zappy.viewer.caption import Caption
from zappy.viewer.pages import STATIC, static_files
from zappy.viewer.source import ReplaySource
from zappy.viewer.updates import Cursor

#: By this, a page of any release is known as one of ours.
EXPORT_MARK = '<script type="application/json" id="embedded">'

_RULING_MARK = '<script type="application/json" id="ruling">'
_RULING = re.compile(f"(?<={_RULING_MARK})[^<]*(?=</script>)")
#: So many characters from a page's start hold its ruling.
RULING_WITHIN = 16 * 1024

_RELATIVE_IMPORT = re.compile(r'from "(\.[^"]*)"')
_LINKS = re.compile(r"<!-- files -->.*<!-- end of files -->", re.DOTALL)


class RuledEnding(NamedTuple):
    """What a page says at the end of its game, in place of how that was played."""

    #: A team's name in the game.
    winner: str | None
    #: What the banner says if there is no winner.
    headline: str
    reasons: list[str]


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _hash(text: str) -> str:
    return f"'sha256-{_base64(hashlib.sha256(text.encode()).digest())}'"


def _module_url(path: str, code: str) -> str:
    """Make a module a data: URL. That has no folder, so its imports go by an import map."""

    def by_name(match: re.Match[str]) -> str:
        name = posixpath.normpath(f"zappy/{path}/../{match[1]}")
        return f'from "{name}"'

    return f"data:text/javascript;base64,{_base64(_RELATIVE_IMPORT.sub(by_name, code).encode())}"


def export_html(
    replay: Replay, caption: Caption | None = None, *, with_output: bool = False
) -> str:
    """Return the page. `with_output` adds the lines that the bots printed. Raises `ReplayError`.

    All that comes from the game or the caption is in base64, so none of it is markup.
    """
    source = ReplaySource(replay, caption, with_output=with_output)
    game = {
        "update": _base64(Cursor(source).next_update() or b""),
        "segments": [_base64(packed) for _, packed in source.history.closed],
    }
    modules = {
        f"zappy/{path}": _module_url(path, file.read_text("utf-8"))
        for path, file in static_files().items()
        if path.endswith(".js") and not path.startswith("play/")
    }
    import_map, start = json.dumps({"imports": modules}), 'import "zappy/main.js";'
    style = (STATIC / "style.css").read_text("utf-8")
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hash(style)}; "
        f"script-src data: {_hash(import_map)} {_hash(start)}; base-uri 'none'"
    )
    embedded = (
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f"{_RULING_MARK}null</script>\n"
        f"<style>{style}</style>\n"
        f"{EXPORT_MARK}{json.dumps(game)}</script>\n"
        f'<script type="importmap">{import_map}</script>\n'
        f'<script type="module">{start}</script>'
    )
    return _LINKS.sub(lambda _: embedded, (STATIC / "index.html").read_text("utf-8"))


def with_ruling(page: str, ending: RuledEnding | None) -> str | None:
    """Return an exported page, or its start, with this ending; with None, as the game was played.

    Return None for the page of an earlier release, which has no place for a ruling.
    """
    text = json.dumps(ending and ending._asdict(), ensure_ascii=False).replace("<", "\\u003c")
    changed, places = _RULING.subn(lambda _: text, page, count=1)
    return changed if places else None
