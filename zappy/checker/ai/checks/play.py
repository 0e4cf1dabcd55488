"""A game with a full team's slots, in which nothing is staged."""

from zappy.checker.ai.checks.start import no_play
from zappy.checker.ai.game import UNITS_A_SECOND, GameLog
from zappy.checker.ai.mishaps import Harm, Mishap, find_mishaps, has_stopped_playing
from zappy.checker.ai.scene import FIRST_LIFE_UNITS, AIScene
from zappy.checker.catalogue import Group
from zappy.checker.verdicts import Area, Blocked, Fault, Inconclusive
from zappy.game.rules.elevation import WINNERS_NEEDED

PLAY = Group("play")

_UNITS = 3000
_LOST_COMMANDS = {"no_newline": "lines.newline", "queue_overflow": "lines.ten-commands"}


async def played_game(scene: AIScene) -> GameLog:
    scene.story = played_game
    if not (game := await scene.whole_game(scene.attempt)).players:
        raise no_play(game, f" in a team with {WINNERS_NEEDED} slots")
    return game


def _how_started(game: GameLog) -> str:
    return " (it was started once for each slot)" * game.is_per_slot


def _as_fault(scene: AIScene, mishap: Mishap, game: GameLog) -> Fault:
    """In a team, players do to each other what other checks stage. The last lines tell which."""
    dialect, lines = scene.run.game.dialect, mishap.lines_before()
    ritual = "company.neighbours-ritual company.failed-ritual"
    staged = (
        (dialect.pushed, "company.eject"),
        (dialect.ritual_started, ritual),
        (dialect.elevated, ritual),
        (dialect.message, "tcp.broadcast-between tcp.broadcast-with-reply"),
    )
    fault = mishap.as_fault(game)
    for form, checks in staged:
        if form and any(line.startswith(form.partition(b"%")[0]) for line in lines):
            fault.like += tuple(checks.split())
    return fault


@PLAY.check(units=_UNITS, area=Area.STABILITY)
async def no_crash(scene: AIScene) -> None:
    """In a plain game, no player is lost to a crash."""
    game = await played_game(scene)
    for mishap in find_mishaps(game):
        if mishap.harm is Harm.CRASHED:
            fault = mishap.as_fault(game)
            fault.is_proven = True
            raise fault
    deaths = [each.died_at for each in game.players if each.died_at is not None]
    if crash := game.program.crash(end=min(deaths, default=game.ended_at) - 0.01):
        last = "".join(f": {line}" for line in crash.output[-1:])
        scene.note(f"It {crash.what}, and lost no player by that{last}")


@PLAY.check("no-crash", units=0, area=Area.STABILITY)
async def keeps_playing(scene: AIScene) -> None:
    """In a plain game, the team goes on sending commands for as long as it lives."""
    game = await played_game(scene)
    stops = [each for each in find_mishaps(game) if each.ending is not None]
    if has_stopped_playing(game):
        if game.was_overloaded:
            raise Inconclusive("this computer was too slow for the AI")
        fault = _as_fault(scene, max(stops, key=lambda each: each.time), game)
        # A player waits for ever for a reply to a command that the server never took.
        kinds = (each.kind for each in game.mistakes)
        fault.blame = next(filter(None, map(_LOST_COMMANDS.get, kinds)), "")
        fault.got += f". None of its {len(stops)} players played on" * (len(stops) > 1)
        raise fault
    if meant := [each for each in stops if each.may_be_meant]:
        scene.note(
            f"{len(meant)} of its {len(game.players)} players stopped while they lived, by design "
            f"or by a bug: {meant[0].as_fault(game).got}."
        )


@PLAY.check(units=0, area=Area.PROTOCOL)
async def in_step(scene: AIScene) -> None:
    """In a plain game, a player that waits for its replies goes on doing so."""
    game = await played_game(scene)
    slips = [each for each in find_mishaps(game) if each.harm is Harm.LOST_STEP]
    for slip in slips:
        if slip.is_certain:
            raise _as_fault(scene, slip, game)
    for slip in slips[:1]:
        unit, who = game.unit_at(slip.time), slip.connection.name
        scene.note(
            f"From unit {unit:,} on, {who} hardly ever waited for its replies. That is its design, "
            "or it has lost step."
        )


def _note_weakness(scene: AIScene, game: GameLog, text: str) -> None:
    """A team that has stopped has not shown what it can do."""
    if has_stopped_playing(game):
        has_crashed = any(each.harm is Harm.CRASHED for each in find_mishaps(game))
        raise Blocked("its team stopped", "play.no-crash" if has_crashed else "play.keeps-playing")
    scene.note(text)


@PLAY.check(units=0)
async def feeds(scene: AIScene) -> None:
    """Its players eat, and so outlive the food that they start with."""
    game = await played_game(scene)
    lives = [
        (each.died_at or each.left_at or game.ended_at) - each.joined_at for each in game.players
    ]
    starved = [each for each in game.players if each.died_at is not None and not game.is_won]
    if max(lives) * UNITS_A_SECOND < FIRST_LIFE_UNITS and not game.is_won:
        _note_weakness(scene, game, f"None of its players lived for {FIRST_LIFE_UNITS:,} units.")
    elif 2 * len(starved) > len(game.players):
        units = game.unit_at(game.ended_at)
        scene.note(f"{len(starved)} of its {len(game.players)} players starved in {units:,} units.")


@PLAY.check(units=0)
async def level_2(scene: AIScene) -> None:
    """A player reaches level 2."""
    if (game := await played_game(scene)).best_level < 2:
        _note_weakness(
            scene, game, f"No player reached level 2 by unit {game.unit_at(game.ended_at):,}."
        )


@PLAY.check(units=0)
async def six_players(scene: AIScene) -> None:
    """It fields the six players that a win needs, by itself or when started once for each slot."""
    if (game := await played_game(scene)).most_players < WINNERS_NEEDED:
        text = f"It had at most {game.most_players} of six players at once"
        units = game.unit_at(game.ended_at)
        _note_weakness(scene, game, f"{text} in {units:,} units{_how_started(game)}.")
