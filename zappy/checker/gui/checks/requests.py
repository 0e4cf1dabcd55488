"""What a GUI writes. These checks play nothing: they judge its lines under all the others."""

from collections.abc import Sequence

from zappy.checker.catalogue import Group, Phase
from zappy.checker.gui.connection import CheckedConnection
from zappy.checker.gui.scene import GUIScene
from zappy.checker.verdicts import Area, Blocked, Fault, quoted
from zappy.wire.gui_requests import resembles_request, stray_bytes

REQUESTS = Group("requests", needs="start.watches", phase=Phase.LAST, area=Area.PROTOCOL)


def _connections(scene: GUIScene) -> list[CheckedConnection]:
    if not (watching := [each for each in scene.run.connections if each.is_watching]):
        raise Blocked("it never said GRAPHIC", "start.watches")
    return watching


def _seen_in(checks: Sequence[str], fault: Fault) -> Fault:
    """Note that the fault came during one of these checks."""
    fault.is_sure, fault.repeat_with = True, tuple(checks)
    fault.seen_in = checks[0] if len(checks) == 1 else ""
    return fault


@REQUESTS.check()
async def well_formed(scene: GUIScene) -> None:
    """Each request has the protocol's form, and names a tile that is on the map."""
    own_words: dict[str, None] = {}
    for connection in _connections(scene):
        for line, refusal, transcript, check in connection.refusals.values():
            if not resembles_request(line):
                own_words[quoted(line.split()[0])] = None
                continue
            got = f"{quoted(line)}, which gets {quoted(refusal.reply.strip())}"
            fault = Fault(
                "a request that a server can answer", f"{got}: {stray_bytes(line) or refusal.why}"
            )
            fault.transcript = transcript
            raise _seen_in([check], fault)
    if own_words:
        scene.note(
            f"It sends {', '.join(own_words)}, to which other servers than its own say `suc`."
        )


@REQUESTS.check()
async def newline(scene: GUIScene) -> None:
    """Each request ends with a newline."""
    for connection in _connections(scene):
        if start := connection.left_unfinished:
            got = f"{quoted(start)} with none after it"
            raise _seen_in(
                connection.checks,
                Fault("a newline after each request", got, stray_bytes(start) or ""),
            )


@REQUESTS.check()
async def crlf(scene: GUIScene) -> None:
    """Lines end with \\n alone. Epitech's server refuses `GRAPHIC` or a request with \\r\\n."""
    scene.only_if(scene.run.game.dialect.strict_at_school)
    for connection in _connections(scene):
        if connection.has_sent_crlf:
            raise _seen_in(
                connection.checks,
                Fault("lines that end with \\n alone", "a line that ends with \\r\\n"),
            )
