"""Messages put into words."""

from zappy.minigames.jinn import wire
from zappy.minigames.jinn.client.model import KnownGame


def outcome(game: KnownGame) -> str:
    return f"Team {game.winner} wins. You {'won' if game.winner == game.team else 'lost'}."


def status(game: KnownGame) -> str:
    if game.winner is not None:
        return f"{outcome(game)} Esc quits."
    if not game.round:
        seats = f" ({game.settings.players} of {game.settings.seats})" if game.settings else ""
        return f"Waiting for players{seats}"
    if game.name in game.dead:
        return f"Round {game.round}: you are dead, and watch"
    if game.my_turn:
        return f"Round {game.round}: your turn, with {game.mana} mana"
    return f"Round {game.round}: {game.turn or 'nobody'} is playing"


def news(game: KnownGame, event: wire.Event) -> str | None:
    """What to tell the player of an event that is about to be applied. It is not escaped."""
    match event:
        case wire.JoinAccepted(player):
            return f"{player.name} joins team {player.team}."
        case wire.GameStarted():
            return "The game starts."
        case wire.Turn(name) if name == game.name:
            return f"Round {game.round}: your turn."
        case wire.CastResult(spell, x, y, success):
            return f"{spell} at {x},{y}{'' if success else ' failed'}."
        case wire.CellInfo(x, y, str(owner)) if (x, y) in game.cells:
            return None if game.cells[x, y].owner == owner else f"{owner} takes {x},{y}."
        case wire.ErrorMessage(text):
            return f"Refused: {text or 'no reason given'}"
        case wire.PlayerDied(name):
            return f"{name} is dead."
        case wire.PlayerLeft(name):
            return f"{name} has left."
        case wire.TeamWon(team):
            return f"Team {team} wins."
    return None
