"""Events in plain words, for logs and explanations. Players' own text is always quoted."""

from zappy.base.text import quote
from zappy.game import events as ev
from zappy.game.commands import Command, Reason, Verb
from zappy.game.rules.sets import QUEUE_LIMIT

EXPLANATIONS = {
    Reason.UNKNOWN_COMMAND: "no such command in this dialect or under these rules",
    Reason.BAD_ARGUMENTS: "wrong number of arguments",
    Reason.UNKNOWN_RESOURCE: "no such resource in this dialect",
    Reason.NOT_ON_TILE: "there is none on the tile",
    Reason.NOT_CARRIED: "the player carries none",
    Reason.NOTHING_TO_EJECT: "nothing on the tile to push or break",
    Reason.RITUAL_IN_PROGRESS: "a ritual is in progress on the tile",
    Reason.TOO_MANY_EGGS: "the map holds its limit of eggs, or the team its share (max_eggs)",
    Reason.QUEUE_FULL: f"{QUEUE_LIMIT} commands were already pending",
    Reason.RITUAL_UNMET: "the ritual's conditions are not met",
    Reason.LEFT_THE_RITUAL: "no longer on the ritual's tile at its level",
    Reason.UNKNOWN_TEAM: "no such team",
    Reason.TEAM_FULL: "the team has no free slot",
    Reason.GAME_OVER: "the game is over",
    Reason.TOO_LOUD: "the team has broadcast more text than max_broadcast_rate allows",
}

_FATES = {
    ev.Cause.STARVED: "starved",
    ev.Cause.KILLED: "was killed by the operator",
    ev.Cause.DISCONNECTED: "left",
    ev.Cause.UNKNOWN: "died or left",
}

_ENDINGS = {
    ev.Ending.ELEVATION: "six of its players reached level 8",
    ev.Ending.TIME_LIMIT: "time ran out, and no team had a living player of a higher level",
    ev.Ending.RULING: "it was declared the winner",
    ev.Ending.UNKNOWN: "the server says so",
}


def describe_command(command: Command) -> str:
    if command.flaw is not None:
        return quote(command.text)
    name = command.verb.capitalize()
    if command.resource is not None:
        return f"{name} {command.resource.label}"
    return f"{name} {quote(command.text)}" if command.verb is Verb.BROADCAST else name


def why_refused(event: ev.Refused) -> str:
    return event.detail or EXPLANATIONS[event.reason]


def _numbers(players: list[int]) -> str:
    return " ".join(f"#{player}" for player in players)


def _describe_outcome(event: ev.RitualEnded) -> str:
    ritual = f"the level {event.level} ritual at {event.x},{event.y}"
    if event.shortfall:
        told = f" for {_numbers(event.failed)}" if event.failed else ""
        return f"{ritual} failed{told}: {event.shortfall}"
    story = f"{ritual} raised {_numbers(event.raised)} to level {event.level + 1}"
    if event.failed:
        story += f"; ko for {_numbers(event.failed)}: {EXPLANATIONS[Reason.LEFT_THE_RITUAL]}"
    return story


def narrate(event: ev.Event) -> str | None:
    """One line about a refusal or a turning point; None for a routine event."""
    match event:
        case ev.Refused(_, player, command):
            return f"#{player} got ko for {describe_command(command)}: {why_refused(event)}"
        case ev.Overflowed(_, player, count):
            return f"#{player} got ko for {count} more: {EXPLANATIONS[Reason.QUEUE_FULL]}"
        case ev.Ignored(_, player, command):
            lost = describe_command(command)
            return f"#{player} got no answer to {lost}: {EXPLANATIONS[Reason.QUEUE_FULL]}"
        case ev.Hatched(_, player, team, x, y):
            return f"#{player} of {team} hatched at {x},{y}, and waits for a client"
        case ev.Adopted(_, player, team):
            return f"a client of {team} took over #{player}"
        case ev.Abandoned(_, player, why):
            return f"#{player} lost its client ({why}), and waits for another"
        case ev.Joined(_, player, team, x, y):
            return f"#{player} joined {team} at {x},{y}"
        case ev.Gone(_, player, cause, detail):
            return f"#{player} {_FATES[cause]}" + (f" ({detail})" if detail else "")
        case ev.RitualStarted(_, x, y, level, _, players):
            return f"a level {level} ritual began at {x},{y} with {_numbers(players)}"
        case ev.RitualEnded():
            return _describe_outcome(event)
        case ev.FrequencyChanged(_, frequency):
            return f"the frequency is now {frequency}"
        case ev.GameOver(_, winner, ending):
            return f"{winner} wins: {_ENDINGS[ending]}"
    return None
