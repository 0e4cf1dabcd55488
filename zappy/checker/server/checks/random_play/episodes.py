"""The things that happen in random play, apart from rituals.

An episode sets its own scene, so that it can be played alone. It draws its choices from `dice`.
"""

from collections.abc import Sequence
from random import Random

from zappy.checker.server.checks.random_play.game import PlannedCommand, RandomGame
from zappy.checker.server.stage import errands
from zappy.checker.server.stage.player import AIClient, at_once
from zappy.checker.verdicts import Fault, quoted
from zappy.game.commands import Verb
from zappy.game.resources import NOTHING, STONES, Resource, added
from zappy.game.rules.geometry import FACINGS, STEP
from zappy.wire.ai_replies import Ejected, Message
from zappy.wire.dialects import KO, OK

LEAVING = "robustness.disconnect robustness.disconnect-busy eggs.player-after-leaving"
PUSHING = "eject.reply eject.moves-victim eject.told eject.everybody"
HEARING = "sound.heard"
_DIRECTIONS = "sound.same-tile sound.straight sound.diagonal sound.far sound.wraps"
#: Each command, with the checks that must have passed for it to be used.
_REPERTOIRE = [
    *[(PlannedCommand(Verb.FORWARD), "")] * 3,
    (PlannedCommand(Verb.LEFT), ""),
    (PlannedCommand(Verb.RIGHT), ""),
    (PlannedCommand(Verb.LOOK), ""),
    (PlannedCommand(Verb.INVENTORY), ""),
    (PlannedCommand(Verb.CONNECT_NBR), "commands.connect-nbr"),
    (PlannedCommand(Verb.UNKNOWN), "commands.unknown queue.ko-in-turn"),
    (PlannedCommand(Verb.SET, Resource.THYSTAME), "commands.set-absent timing.objects"),
]


async def wander(game: RandomGame, dice: Random) -> None:
    """Everybody sends a handful of commands at once."""
    plans = {each: dice.choices(_REPERTOIRE, k=dice.randint(3, 9)) for each in game.players}

    async def walk(player: AIClient) -> None:
        commands = [command for command, checks in plans[player] if game.trusts(checks)]
        carried = game.party.carried[player]
        await game.run(player, [c for c in commands if not (c.item and carried[c.item])])

    await at_once(game.players, walk)


async def chatter(game: RandomGame, dice: Random) -> None:
    """Several players broadcast at once."""
    await talk(game, dice, dice.sample(game.players, dice.randint(2, len(game.players))))


async def talk(game: RandomGame, dice: Random, speakers: Sequence[AIClient]) -> None:
    """Have these players broadcast, and see that each of the others hears each text once."""
    if not game.trusts(HEARING):
        return
    longest = 450 if game.trusts("sound.long-text") else 12
    texts = {
        speaker: [
            b"%d-%d-" % (seat, turn) + b"z" * dice.randint(1, longest)
            for turn in range(dice.randint(1, 4))
        ]
        for seat, speaker in enumerate(speakers)
    }

    async def speak(speaker: AIClient) -> None:
        for text in texts[speaker]:
            replies = await speaker.say(text)
            game.gui_is_owed(speaker, "pbc", game.numbers[speaker], text=text)
            with game.judging(speaker, like="commands.broadcast"):
                if [each.text for each in replies] != [OK]:
                    raise Fault("one `ok` for the broadcast", replies[-1] if replies else "none")

    async def listen(listener: AIClient) -> None:
        for speaker in speakers:
            for text in texts[speaker] if speaker is not listener else ():
                await _hears(game, listener, speaker, text)
        if listener in texts:
            # A speaker may hear itself, even after its `ok`.
            await listener.catch_up()
        echoes = [each for each in listener.notices if each.text in texts.get(listener, ())]
        for echo in echoes:
            listener.notices.remove(echo)

    await at_once(speakers, speak)
    await at_once(game.players, listen)


async def _hears(game: RandomGame, listener: AIClient, speaker: AIClient, text: bytes) -> None:
    since, name = game.scene.now, listener.connection.name
    with game.judging(speaker, listener, like="robustness.long-stream"):
        if (heard := await listener.notice(Message, text=text)) is None:
            raise listener.connection.silence(f"the text {quoted(text)} for {name}", since)
        dx, dy = game.party.offset(listener, game.party.spot(speaker))
        due = errands.directions_heard(dx, dy, listener.facing)
        if heard.number not in due:
            where = errands.describe_offset(dx, dy, listener.facing)
            expected = f"direction {' or '.join(map(str, sorted(due)))}, for a speaker {where}"
            raise Fault(expected, heard.line, like=f"{_DIRECTIONS} look.sides")


async def scramble(game: RandomGame, dice: Random) -> None:
    """One player sets a stone down, and then it and another grab for it at the same moment."""
    party, (owner, rival) = game.party, dice.sample(game.players, 2)
    stone = dice.choice(STONES[:3])
    await party.forage(owner, 0, added(NOTHING, stone, 1))
    await errands.go_to(rival, owner.x, owner.y)
    await game.start_afresh()
    # A refill may bring one more at the wrong moment, but hardly twice.
    for is_last in (False, True):
        holder = owner if party.carried[owner][stone] else rival
        await party.put(holder, stone)
        game.gui_is_owed(holder, "pdr", game.numbers[holder], stone)
        there = (await holder.look()).here.stock[stone]

        async def grab(player: AIClient, tries: int = there) -> int:
            taken = sum([await party.take(player, stone) for _ in range(tries)])
            for _ in range(taken):
                game.gui_is_owed(player, "pgt", game.numbers[player], stone)
            return taken

        if (taken := sum(await at_once((owner, rival), grab))) == there:
            return
        with game.judging(owner, rival, like="commands.take commands.take-absent"):
            if taken < there or is_last:
                expected = f"{there} of the Takes to get `ok`, with {there} {stone.label} there"
                raise Fault(expected, f"{taken} did")


async def shove(game: RandomGame, dice: Random) -> None:
    """A player ejects others, of whom one is in the middle of a Fork."""
    pusher, *victims = dice.sample(game.players, dice.randint(2, 4))
    facings = {each: dice.choice(FACINGS) for each in (pusher, *victims)}
    is_forking = _may_fork(game)
    if not game.trusts(PUSHING):
        return

    async def line_up(player: AIClient) -> None:
        await errands.go_to(player, pusher.x, pusher.y)
        await errands.face(player, facings[player])

    await at_once(facings, line_up)
    await game.start_afresh()
    parent = victims[0]
    if is_forking:
        parent.send(Verb.FORK)
        game.gui_is_owed(parent, "pfk", game.numbers[parent])
        game.gui_is_owed(parent, "enw", None, game.numbers[parent])
    await push(game, pusher)
    if is_forking:
        line = await parent.reply(game.scene.rules.durations[Verb.FORK], "`ok` for its Fork")
        with game.judging(pusher, parent):
            if line.text != OK:
                raise Fault("`ok` for its Fork", line)


def _may_fork(game: RandomGame) -> bool:
    """Return whether eggs stay out of the way, as they do not where they hatch by themselves."""
    is_plain = game.trusts("commands.fork eggs.fork-adds-slot timing.fork gui.fork", strictly=True)
    return not game.scene.is_classic and is_plain


async def push(game: RandomGame, pusher: AIClient, may_stay: bool = False) -> None:
    """Have a player eject the others on its tile. Those who are not told `may_stay` there."""
    scene, party, step = game.scene, game.party, STEP[pusher.facing]
    victims = [each for each in party.at(party.spot(pusher)) if each is not pusher]
    reply = await pusher.ask(Verb.EJECT)
    with game.judging(pusher):
        if reply.text != OK and not (may_stay and reply.text == KO):
            raise Fault(f"`ok`, with {len(victims)} players to push", reply)

    async def stagger(victim: AIClient) -> None:
        since, due = scene.now, scene.rules.push_side(step, scene.size, victim.facing)
        expected = f"{quoted(scene.dialect.pushed % due)} for {victim.connection.name}"
        notice = await victim.notice(Ejected, seconds=0.3 if may_stay else None)
        if notice is None and may_stay:
            return
        victim.x, victim.y = victim.x + step[0], victim.y + step[1]
        with game.judging(pusher, victim):
            if notice is None:
                raise victim.connection.silence(expected, since)
            if notice.number != due:
                raise Fault(expected, notice.line, like="eject.direction look.sides")

    await at_once(victims, stagger)
    if not may_stay:
        game.gui_is_owed(pusher, "pex")


async def walk_out(game: RandomGame, dice: Random) -> None:
    """A client leaves with commands waiting, while the others talk."""
    leaver, *speakers = dice.sample(game.players, 3)
    verbs = dice.choices((Verb.FORWARD, Verb.LOOK, Verb.LEFT, Verb.FORK), k=dice.randint(1, 5))
    is_abrupt, wait = dice.random() < 0.5, dice.randint(0, 12)
    if game.scene.is_classic or not game.trusts(LEAVING) or not game.has_free_slot:
        return
    leaver.connection.send(*(leaver.spell(v) for v in verbs if v != Verb.FORK or _may_fork(game)))
    await game.scene.wait(wait)
    await game.dismiss(leaver, is_abrupt)
    await talk(game, dice, speakers)
