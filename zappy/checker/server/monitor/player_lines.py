"""Judges the lines that a player is sent."""

import re

from zappy.checker.server.monitor.clients import MonitoredClient, SentCommand
from zappy.checker.server.monitor.command_log import CommandLog
from zappy.checker.server.monitor.findings import Invariant
from zappy.checker.server.stage.replies import OWNERS, Replies, TimedNotice
from zappy.checker.verdicts import Fault, Line, quoted
from zappy.game.commands import Verb
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.wire.ai_replies import Died, Ejected, Elevated, Message, RitualStarted
from zappy.wire.dialects import KO, OK
from zappy.wire.gui_forms import read_gui_line

_NUMBER, _POSITION = re.compile(rb"\d{1,9}"), re.compile(rb"\d{1,9}, ?\d{1,9}")
#: The kind of reply that each command gets, where that is not `ok`. Any may get `ko`.
_DUE = {
    Verb.LOOK: "a view",
    Verb.INVENTORY: "an inventory",
    Verb.CONNECT_NBR: "a number",
    Verb.PLAYER_NBR: "a number",
    Verb.PLAYER_POS: "a position",
    Verb.INCANTATION: "a new level or `ko`",
    Verb.UNKNOWN: "`ko`",
}
#: The command without which no player gets such a line, and the checks that look at that line.
_NOTICES = {
    Message: (Verb.BROADCAST, "sound.heard sound.straight sound.diagonal sound.same-tile"),
    Ejected: (Verb.EJECT, "eject.told eject.direction"),
    RitualStarted: (Verb.INCANTATION, "rituals.first"),
    Elevated: (Verb.INCANTATION, "rituals.first"),
}
_ANY_LINE = "a reply, or a line such as `message K, text`"
_RITUAL_REPLIES = "rituals.answered-once rituals.refused-once rituals.needs-players"
_ORDER = "queue.order queue.ko-in-turn queue.holds-ten framing.lines-together"
#: An Incantation may wait for another ritual, and then hold its own.
_RITUAL_REACH_UNITS = 900


def judge_line(log: CommandLog, client: MonitoredClient, line: Line) -> None:
    replies = log.scene.replies
    notice, follows_message = replies.notice(line), client.has_just_heard
    client.has_just_heard = notice is not None and notice.kind is Message
    if notice:
        _judge_notice(log, client, notice)
        return
    if follows_message and not line.text:
        cause = "the broadcast's text keeps its newline, and gets another"
        log.object(Invariant.PLAYER_LINES, "empty", Fault(_ANY_LINE, line, cause), client)
        return
    try:
        kind = _kind_of_reply(replies, line)
    except Fault as fault:
        kind = "an inventory" if replies.is_inventory(line) else "a view"
        fault.like, fault.blame = (fault.blame,), ""
        log.object(Invariant.PLAYER_LINES, kind, fault, client)
    else:
        if not kind:
            _object_to_stranger(log, client, line)
            return
        log.findings.add(Invariant.PLAYER_LINES)
    if client.is_paired and not log.is_won:
        _pair(log, client, line, kind)


def _kind_of_reply(replies: Replies, line: Line) -> str:
    """Return the kind of a reply, or nothing for any other line. Raises `Fault` for a bad list."""
    if line.text in (OK, KO):
        return quoted(line.text)
    if replies.is_inventory(line):
        replies.amounts(line, is_strict=True)
        return "an inventory"
    if replies.is_list(line):
        replies.tiles(line, is_strict=True)
        return "a view"
    return "a number" * bool(_NUMBER.fullmatch(line.text)) or "a position" * bool(
        _POSITION.fullmatch(line.text)
    )


def _object_to_stranger(log: CommandLog, client: MonitoredClient, line: Line) -> None:
    if read_gui_line(line.text).oddity is None:
        fault = Fault(f"no line of the GUI's protocol for {client.connection.name}", line)
        log.object(Invariant.AUDIENCE, "a GUI's line", fault, client)
        return
    # No subject says what the players are told of a victory.
    if log.is_won:
        return
    like = f"{_owners(client)} eject.told sound.long-text framing.line-endings"
    fault = Fault(_ANY_LINE, line, like=like)
    log.object(Invariant.PLAYER_LINES, "unknown", fault, client)
    client.is_paired = False


def _judge_notice(log: CommandLog, client: MonitoredClient, notice: TimedNotice) -> None:
    if notice.kind is Died:
        client.is_paired = False
        return
    log.is_won |= notice.kind is Elevated and notice.number == TOP_LEVEL
    line, (verb, like) = notice.line, _NOTICES[notice.kind]
    if not (notice.kind is Elevated) * 2 <= notice.number <= 8:
        what = "a level from 2 to 8" if notice.kind is Elevated else "a direction from 0 to 8"
        log.object(Invariant.PLAYER_LINES, verb, Fault(what, line, like=like), client)
    else:
        log.findings.add(Invariant.PLAYER_LINES)
    if log.is_whole and not log.commands[verb]:
        word = quoted(log.scene.dialect.verbs[verb])
        fault = Fault(f"no such line, since no player has sent {word}", line, like=like)
        log.object(Invariant.AUDIENCE, verb, fault, client)
    else:
        log.findings.add(Invariant.AUDIENCE)
    if notice.kind in (Message, Ejected):
        log.judge_effect(client, line, verb, verb)
    elif notice.kind is Elevated and client.pending and client.pending[0].verb is verb:
        _settle(log, client, line)


def _pair(log: CommandLog, client: MonitoredClient, line: Line, kind: str) -> None:
    """Match a reply with the oldest command that has none."""
    pending, name = client.pending, client.connection.name
    is_calling = bool(pending) and pending[0].verb is Verb.INCANTATION
    if line.text == KO and not is_calling and _may_be_guest(log, client, line.time):
        # It may end the ritual of another, or answer a command.
        client.is_paired = not pending
    elif pending and _fits(pending[0], kind):
        _settle(log, client, line)
    elif any(_fits(each, kind) for each in pending):
        fault = _unanswered(client, f"{quoted(line.text)}, which answers a later command")
        log.object(Invariant.ONE_REPLY, f"none for {pending[0].verb}", fault, client)
        client.is_paired = False
    else:
        why = f"{name} has had a reply to each command"
        expected = _due(pending[0]) if pending else f"nothing, since {why}"
        like = f"{_owners(client)} {_ORDER}"
        log.object(Invariant.ONE_REPLY, kind, Fault(expected, line, like=like), client)
        client.is_paired = False


def _fits(command: SentCommand, kind: str) -> bool:
    return kind in ("`ko`", _DUE.get(command.verb, "`ok`"))


def _due(command: SentCommand) -> str:
    return f"{_DUE.get(command.verb, '`ok`')} for {quoted(command.line)}"


def _settle(log: CommandLog, client: MonitoredClient, line: Line) -> None:
    command = client.pending.popleft()
    client.last_verbs.append(command.verb)
    command.answered_at, command.was_refused = line.time, line.text == KO
    log.findings.add(Invariant.ONE_REPLY)


def _may_be_guest(log: CommandLog, client: MonitoredClient, now: float) -> bool:
    """Return whether another player's ritual may have drawn this one in."""
    reach = log.scene.seconds(_RITUAL_REACH_UNITS) + 2
    return not log.is_whole or any(
        each.sender is not client and each.time > now - reach
        for each in log.commands[Verb.INCANTATION]
    )


def _owners(client: MonitoredClient) -> str:
    """Return the checks of the replies to the commands that a slip may belong to."""
    verbs = {*client.last_verbs, *(each.verb for each in client.pending)}
    more = _RITUAL_REPLIES * (Verb.INCANTATION in verbs)
    return " ".join([*sorted(OWNERS.get(verb, "") for verb in verbs), more])


def _unanswered(client: MonitoredClient, got: str) -> Fault:
    return Fault(_due(client.pending[0]), got, like=f"{_owners(client)} {_ORDER}")


def judge_silence(log: CommandLog, client: MonitoredClient) -> None:
    """Object if the reply to a player's oldest command is long overdue."""
    if not (client.is_paired and client.pending) or client.connection.is_closed:
        return
    oldest, scene = client.pending[0], log.scene
    # It may have waited behind a full queue, and behind the ritual of another.
    units = scene.rules.durations[Verb.INCANTATION] if log.commands[Verb.INCANTATION] else 100
    if log.is_overdue(oldest.time, units):
        fault = _unanswered(client, f"nothing for {scene.now - oldest.time:.1f} s")
        log.object(Invariant.ONE_REPLY, f"none for {oldest.verb}", fault, client)
        client.is_paired = False
