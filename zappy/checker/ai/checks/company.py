"""What other players do to an AI: they talk, push it about, and draw it into their rituals."""

from collections.abc import Sequence

from zappy.checker.ai.game import StagedGame
from zappy.checker.ai.program import TEAM
from zappy.checker.ai.scene import AIScene
from zappy.checker.catalogue import Group
from zappy.checker.verdicts import Area, Fault, quoted
from zappy.game import actions as act
from zappy.game.commands import Verb
from zappy.game.resources import Resource
from zappy.game.rules.elevation import REQUIREMENTS
from zappy.game.view import PlayerView
from zappy.wire.dialects import KO, OK

COMPANY = Group("company", needs="lines.reads-replies", area=Area.PROTOCOL)

# Epitech's server carries each of these, so none has a space outside quotes or a stray quote.
_JUNK = (
    *b"hello 42 -1 a,b,c a:b x=1;y=2 a|b|c , {} [1,2] {k:1} %s%n%s aGVsbG8= \\x".split(),
    TEAM.encode(),
    b'"two words"',
    b'""',
)
_NOT_UTF_8 = (b"caf\xe9", b"\xff\xfe\x80", b"cut-\xe2\x82")
_BETWEEN_MESSAGES = 8
_RITUAL_FOOD = 5
_LISTENING_UNITS, _REPLAYS = 400, 10


async def _hear(scene: AIScene, texts: Sequence[bytes]) -> None:
    async def script(game: StagedGame) -> None:
        for text in texts:
            if game.living:
                await game.say(text)
                await game.wait(_BETWEEN_MESSAGES)

    try:
        await scene.stage(script)
    except Fault as fault:
        # An AI may put a message by, so the last in the transcript need not be the fatal one.
        fault.advice = f"Have it survive each of these texts: {' '.join(map(quoted, texts))}"
        raise


@COMPANY.check(lane="junk", units=400)
async def junk_broadcasts(scene: AIScene) -> None:
    """It hears every team's broadcasts, so their texts may have any form."""
    try:
        await _hear(scene, _JUNK)
    except Fault as fault:
        if not fault.has_crashed:
            fault.blame = fault.blame or "tcp.broadcast-between"
        raise


@COMPANY.check("tcp.broadcast-between", like="junk-broadcasts", lane="accents", units=200)
async def accents(scene: AIScene) -> None:
    """A rival's broadcast may hold letters that take several bytes."""
    await _hear(scene, ["déjà-vu".encode(), "€-語-🙂".encode()])


@COMPANY.check("tcp.broadcast-between", like="junk-broadcasts accents", lane="bytes", units=200)
async def not_utf8(scene: AIScene) -> None:
    """A rival's broadcast may hold bytes that are not UTF-8."""
    await _hear(scene, _NOT_UTF_8)


@COMPANY.check("tcp.broadcast-between", like="junk-broadcasts", lane="lookalikes", units=300)
async def lookalike_broadcasts(scene: AIScene) -> None:
    """A rival's broadcast may hold the server's own words, such as `dead` and `ok`."""
    dialect = scene.run.game.dialect
    lines = (OK, KO, dialect.ritual_started, dialect.elevated % 8, dialect.pushed % 1)
    lines += (dialect.look % dialect.resources[0], dialect.message % (1, OK), dialect.dead)  # type: ignore[assignment]
    await _hear(scene, [b'"%b"' % each if b" " in each else each for each in lines if each])


@COMPANY.check("tcp.broadcast-between", like="junk-broadcasts", lane="replay", units=700)
async def replayed_broadcasts(scene: AIScene) -> None:
    """A rival may repeat its team's own broadcasts, later and from another place."""

    async def script(game: StagedGame) -> None:
        said = game.log.said
        await game.play_until(lambda: len(said) > 1, _LISTENING_UNITS)
        for index in range(_REPLAYS * bool(said)):
            await game.say(said[-1] if index % 2 else said[index // 2 % len(said)])
            await game.wait(_BETWEEN_MESSAGES)

    await scene.stage(script, "it broadcast nothing that could be repeated", may_be_fooled=True)


async def _push(game: StagedGame, player: PlayerView, spares_rituals: bool = False) -> None:
    """Have a rival eject the player, and follow it about until that is done."""
    rival = await game.bring_rival(player)
    game.order(rival, Verb.EJECT)
    for _ in range(game.view.rules.durations[Verb.EJECT] + 1):
        here = (each for each in game.living if (each.x, each.y) == (player.x, player.y))
        if spares_rituals and any(each.frozen for each in here):
            break
        game.operate(act.Teleport(rival, player.x, player.y))
        await game.wait(1)
    game.remove_rivals()


@COMPANY.check(like="tcp.broadcast-between", lane="eject", units=200)
async def eject(scene: AIScene) -> None:
    """Being pushed brings a line that is no reply."""

    async def script(game: StagedGame) -> None:
        for _ in range(3):
            await game.until(lambda: not all(each.frozen for each in game.living), _LISTENING_UNITS)
            for player in game.living[:2]:
                await _push(game, player, spares_rituals=True)
            await game.wait(10)

    await scene.stage(script)


def _lay_stones(game: StagedGame, player: PlayerView, level: int) -> None:
    for resource, needed in zip(Resource, REQUIREMENTS[level].stones, strict=True):
        if game.view.stock(player.x, player.y)[resource] < needed:
            game.operate(act.SetTile(resource, needed, player.x, player.y))


async def _draw_into_ritual(game: StagedGame) -> PlayerView | None:
    """Have rivals begin a ritual on the tile of one of the AI's players, and return that one."""

    def free() -> list[PlayerView]:
        return [each for each in game.living if not each.frozen and each.level in REQUIREMENTS]

    await game.until(free, game.ritual_units)
    await game.until(lambda: any(each.held for each in free()), 50)
    if (player := max(free(), key=lambda each: each.held > 0, default=None)) is None:
        return None
    level = player.level
    rivals = [
        await game.bring_rival(player) for _ in range(max(1, REQUIREMENTS[level].players - 1))
    ]
    if player not in free() or player.level != level:
        return None
    for rival in rivals:
        game.operate(act.Teleport(rival, player.x, player.y))
    _lay_stones(game, player, level)
    # It cannot eat meanwhile, and should live to show whether it plays on.
    food = player.inventory[Resource.FOOD] + _RITUAL_FOOD
    game.operate(act.SetInventory(player.id, Resource.FOOD, food))
    game.disturb(act.StartRitual(level, player.x, player.y))
    return player


async def _neighbours_rituals(scene: AIScene, succeeds: bool) -> None:
    scene.only_if(scene.run.game.rules.ritual_binds)

    async def script(game: StagedGame) -> None:
        for _ in range(2):
            if player := await _draw_into_ritual(game):
                await game.wait(game.ritual_units - 2)
                if succeeds:
                    _lay_stones(game, player, min(player.level, max(REQUIREMENTS)))
                else:
                    game.operate(act.SetTile(Resource.LINEMATE, 0, player.x, player.y))
                await game.wait(40)
            game.remove_rivals()

    await scene.stage(script)


@COMPANY.check(like="tcp.broadcast-between", lane="ritual", units=800)
async def neighbours_ritual(scene: AIScene) -> None:
    """Another player's ritual on its tile freezes it, and brings two lines that are no replies."""
    await _neighbours_rituals(scene, succeeds=True)


@COMPANY.check("neighbours-ritual", lane="failed", units=800)
async def failed_ritual(scene: AIScene) -> None:
    """If that ritual fails, it ends with a `ko` that is no reply either."""
    await _neighbours_rituals(scene, succeeds=False)


@COMPANY.check("eject", like="neighbours-ritual failed-ritual", lane="mid-ritual", units=800)
async def eject_in_ritual(scene: AIScene) -> None:
    """It may be pushed in the middle of its own ritual, which then ends with `ko`."""
    scene.only_if(scene.run.game.rules.ejects_during_rituals)

    async def script(game: StagedGame) -> None:
        def in_ritual() -> list[PlayerView]:
            return [each for each in game.living if each.frozen]

        for player in game.living:
            game.operate(act.SetInventory(player.id, Resource.FOOD, 60))
        # Most AIs call a ritual once they are fed and stand on what it needs.
        for _ in range(_LISTENING_UNITS // 4):
            for player in game.living:
                if player.level == 1:
                    _lay_stones(game, player, 1)
            if await game.until(in_ritual, 4):
                break
        await game.wait(50)
        for player in in_ritual()[:1]:
            await _push(game, player)
            await game.wait(game.ritual_units - 30)

    await scene.stage(script, "it called no ritual in which it could be pushed", is_in_ritual=True)
