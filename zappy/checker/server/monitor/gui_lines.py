"""Judges the lines that a GUI is sent."""

from zappy.checker.server.monitor.clients import MonitoredClient
from zappy.checker.server.monitor.command_log import CommandLog
from zappy.checker.server.monitor.findings import Invariant
from zappy.checker.verdicts import Fault, Line, Silence
from zappy.game.commands import Verb
from zappy.game.resources import Resource
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.wire.gui_forms import FORMS, REFUSALS, GUILine, read_gui_line
from zappy.wire.reading import Flaw

_RITUAL_CHECKS = "gui.ritual-start gui.ritual-end gui.ritual-abandoned"
_KEPT_TILES = 5000
_CAUSES = {
    "pgt": (Verb.TAKE,),
    "pdr": (Verb.SET,),
    "pbc": (Verb.BROADCAST,),
    "pex": (Verb.EJECT,),
    "ppo": (Verb.FORWARD, Verb.LEFT, Verb.RIGHT, Verb.EJECT),
}
_FIELDS = {word: form.split() for word, form in FORMS.items()}
_RANGES = {
    "O": ("a facing", range(1, 5)),
    "L": ("a level", range(1, TOP_LEVEL + 1)),
    "R": ("a result", range(2)),
    "i": ("a resource", range(len(Resource))),
}


def judge_line(log: CommandLog, client: MonitoredClient, line: Line) -> None:
    client.lines += 1
    if line.text in client.sound_tiles:
        return
    report, oddity = read_gui_line(line.text)
    word, replies = report.word, log.scene.replies
    if word in REFUSALS and not client.has_asked and client.lines > 1:
        fault = Fault("no refusal, since this GUI has asked for nothing", line)
        log.object(Invariant.AUDIENCE, "a refusal", fault, client)
    elif oddity and oddity.flaw is Flaw.UNKNOWN_WORD:
        # A server may add words of its own, and may welcome a GUI as it does a player.
        is_ok = word == "ok" and client.lines > 1 and not client.has_asked
        if is_ok or replies.notice(line) or replies.is_list(line):
            fault = Fault(f"no line of the players' protocol for {client.connection.name}", line)
            log.object(Invariant.AUDIENCE, "a player's line", fault, client)
    else:
        log.findings.add(Invariant.AUDIENCE)
        expected = f"the form `{word} {FORMS[word]}`" if oddity else _out_of_range(log, report)
        if expected:
            like = "handshake.map-size " * (not oddity) + "gui.bad-parameter" * client.has_asked
            log.object(Invariant.GUI_LINES, word, Fault(expected, line, like=like), client)
        else:
            log.findings.add(Invariant.GUI_LINES)
            if word == "bct" and len(client.sound_tiles) < _KEPT_TILES:
                client.sound_tiles.add(line.text)
        _follow(log, client, line, report)


def _out_of_range(log: CommandLog, report: GUILine) -> str:
    """Return what was expected in place of the first number that cannot be, if there is one."""
    scene = log.scene
    for name, number in zip(_FIELDS[report.word], report.numbers, strict=False):
        if name in ("X", "Y") and report.word != "msz" and not scene.is_shared:
            if not 0 <= number < scene.size[name == "Y"]:
                return "a tile of the {}×{} map".format(*scene.size)
        elif name.startswith("q") and number < 0:
            return "no amount below 0"
        # The classic reference server reports a Take of anything at all.
        elif name in _RANGES and not (name == "i" and scene.is_classic):
            what, allowed = _RANGES[name]
            if number not in allowed:
                return f"{what} from {allowed[0]} to {allowed[-1]}"
    return ""


def _follow(log: CommandLog, client: MonitoredClient, line: Line, report: GUILine) -> None:
    word, numbers = report.word, report.numbers
    if word in ("pnw", "ppo") and len(numbers) >= 4:
        before, client.poses[numbers[0]] = client.poses.get(numbers[0]), numbers[1:4]
        # The answer to a request may show a move that was made some time ago.
        if before in (None, numbers[1:4]) or client.has_asked:
            return
    # The classic reference server ends a ritual on the tile to which its caller has been pushed.
    tile = () if log.scene.is_classic else numbers[:2]
    log.is_won |= word == "seg"
    client.ritual_ends += word == "pie"
    # Some servers also report a ritual that is refused at its start.
    is_refusal = numbers[2:] == (0,) and client.ritual_ends <= len(log.commands[Verb.INCANTATION])
    if word in _CAUSES:
        log.judge_effect(client, line, word, *_CAUSES[word])
    elif word == "pic":
        client.rituals.setdefault(tile, []).append(line.time)
    elif word == "pie" and client.rituals.get(tile):
        client.rituals[tile].pop(0)
        log.findings.add(Invariant.RITUAL_ENDS)
    elif word == "pie" and not is_refusal and _has_seen_all_rituals(log, client):
        expected = "one `pie` for each `pic` on that tile"
        fault = Fault(expected, line, like=_RITUAL_CHECKS)
        fault.got += ", where no ritual is under way"
        log.object(Invariant.RITUAL_ENDS, "no start", fault, client)


def _has_seen_all_rituals(log: CommandLog, client: MonitoredClient) -> bool:
    calls = log.commands[Verb.INCANTATION]
    return log.is_whole and all(each.time > client.connected_at for each in calls)


def judge_silence(log: CommandLog, client: MonitoredClient) -> None:
    """Object to each ritual whose end the GUI should long have been told."""
    scene = log.scene
    for tile, starts in client.rituals.items():
        is_due = starts and log.is_overdue(starts[0], scene.rules.durations[Verb.INCANTATION])
        if is_due and not client.connection.is_closed:
            where = " ".join(map(str, tile)) or "X Y"
            got = f"none in the {scene.now - starts[0]:.0f} s since `pic {where} …`"
            fault = Silence(f"`pie {where} R`", got, like=_RITUAL_CHECKS)
            fault.like += ("gui.long-stream",)
            log.object(Invariant.RITUAL_ENDS, "no end", fault)
            starts.clear()
