"""TCP as it really is: a stream of bytes, in which a read may end anywhere."""

from zappy.checker.ai.checks.start import begin_to_play, no_play
from zappy.checker.ai.connection import Handshake, Packing
from zappy.checker.ai.game import StagedGame
from zappy.checker.ai.scene import AIScene
from zappy.checker.catalogue import Group
from zappy.checker.verdicts import Area, Fault
from zappy.game import actions as act
from zappy.game.commands import Verb
from zappy.game.resources import Resource
from zappy.game.rules.geometry import STEP
from zappy.game.view import PlayerView

TCP = Group("tcp", needs="lines.reads-replies", area=Area.PROTOCOL)

_UNITS, _MESSAGES = 150, 8
#: Longer than the buffers of 1,024 to 8,192 bytes that AIs often read into.
_LONG_BYTES = 9000


async def _welcome(scene: AIScene, handshake: Handshake, how: str) -> None:
    scene.only_if(not scene.run.game.dialect.handshake_pause)
    game = await scene.play(begin_to_play, scene.plan()._replace(handshake=handshake))
    if not game.players:
        fault = no_play(game, f" after a welcome {how}")
        fault.cause = "it counts reads, where it should count newlines"
        raise fault


@TCP.check(lane="together")
async def welcome_together(scene: AIScene) -> None:
    """The slot count and the map's size may come in one read."""
    await _welcome(scene, Handshake.USUAL, "in one read")


@TCP.check(lane="apart")
async def welcome_apart(scene: AIScene) -> None:
    """The slot count and the map's size may come in two reads."""
    await _welcome(scene, Handshake.APART, "in two reads")


@TCP.check("welcome-together", lane="greeting")
async def late_greeting(scene: AIScene) -> None:
    """The greeting may be late. If the AI does not wait for it, it may come with the slot count."""
    await _welcome(scene, Handshake.ALL_TOGETHER, "in one read with a late greeting")


async def _packed(game: StagedGame, packing: Packing) -> None:
    game.packing = packing
    await game.play_until(lambda: False, _UNITS)
    game.packing = Packing.AS_THEY_COME


@TCP.check(lane="pieces", units=300)
async def pieces(scene: AIScene) -> None:
    """A line may come in several reads."""
    await scene.stage(lambda game: _packed(game, Packing.IN_PIECES))


@TCP.check(lane="replies", units=300)
async def replies_together(scene: AIScene) -> None:
    """The replies to several commands may come in one read."""
    await scene.stage(lambda game: _packed(game, Packing.TOGETHER))


async def _chatter(game: StagedGame) -> None:
    for _ in range(_MESSAGES):
        await game.say(b"hello")
        await game.wait(12)


async def _stage_chatter(scene: AIScene, packing: Packing) -> None:
    async def script(game: StagedGame) -> None:
        game.packing = packing
        await _chatter(game)
        game.packing = Packing.AS_THEY_COME

    try:
        await scene.stage(script)
    except Fault as fault:
        # The wire cannot tell whether a crash comes of the message's place or of its text.
        fault.like = ("company.junk-broadcasts",) * fault.has_crashed
        raise


@TCP.check(lane="between", units=300)
async def broadcast_between(scene: AIScene) -> None:
    """A broadcast may come between a command and its reply."""
    await _stage_chatter(scene, Packing.AS_THEY_COME)


@TCP.check("broadcast-between replies-together", lane="with", units=300)
async def broadcast_with_reply(scene: AIScene) -> None:
    """A broadcast and a reply may come in one read."""
    await _stage_chatter(scene, Packing.TOGETHER)


@TCP.check(like="pieces", lane="look", units=300)
async def long_look(scene: AIScene) -> None:
    """The reply to `Look` may be thousands of bytes long."""
    dialect = scene.run.game.dialect
    count = _LONG_BYTES // (len(dialect.resources[Resource.THYSTAME]) + 1)

    async def script(game: StagedGame) -> None:
        def looker() -> PlayerView | None:
            return next((p for p in game.living if p.running and p.running.verb is Verb.LOOK), None)

        for _ in range(2):
            await game.play_until(looker, 2 * _UNITS)
            if player := looker():
                # On its own tile, a pile would be something to take rather than to read.
                (dx, dy), view = STEP[player.facing], game.view
                x, y = (player.x + dx) % view.width, (player.y + dy) % view.height
                game.disturb(act.SetTile(Resource.THYSTAME, count, x, y))
                game.log_of(player).disturbed_at.append(game.now)
                await game.wait(game.view.rules.durations[Verb.LOOK] + 1)
                game.disturb(act.SetTile(Resource.THYSTAME, 0, x, y))

    await scene.stage(script, "it does not look round")


@TCP.check("broadcast-between", like="pieces long-look", lane="broadcast", units=300)
async def long_broadcast(scene: AIScene) -> None:
    """A rival's broadcast may be thousands of bytes long."""
    await scene.stage(lambda game: game.say(b"hello" * (_LONG_BYTES // 5)))
