"""Turns a policy into a kit bot, which plays on any server."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, SupportsIndex

from zappy.bots.kit.player import Player, Strategy
from zappy.bots.kit.reply import Reply
from zappy.game.commands import Command, Verb
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.rl.actions import DEFAULT_WORDS, OPENING, Words, checked_words
from zappy.rl.layout import Floats, Mask
from zappy.rl.memory import DEFAULT_SIGHT, Memory, interface_for
from zappy.session.staging import whole_number
from zappy.wire.ai_replies import Ejected, Elevated, Message

Policy = Callable[[Floats, Mask], SupportsIndex]


def as_bot(
    policy: Policy,
    *,
    words: Sequence[str] = DEFAULT_WORDS,
    sight: int = DEFAULT_SIGHT,
    fill_slots: bool = False,
    alone: bool = False,
) -> Strategy:
    """Return a bot that does the action `policy(observation, mask)` for as long as it lives.

    `words` and `sight` must be as in training. The actions `fork` and `call` start a teammate
    that plays the same policy, unless the bot is to stay `alone`. With `fill_slots`, each new
    player calls another while the team has a free slot.
    """
    if not callable(policy):
        raise ValueError(f"policy must be a function of (observation, mask), not {policy!r}")
    if fill_slots and alone:
        raise ValueError("a bot cannot both fill the slots and stay alone")
    sight = whole_number("sight", sight, 1, TOP_LEVEL)
    # Unlike an inner function, a partial can be pickled, so the bot can be an opponent in workers.
    return partial(_play, policy, checked_words(words), sight, fill_slots, alone)


async def _play(
    policy: Policy, words: Words, sight: int, fill_slots: bool, alone: bool, player: Player
) -> None:
    interface = interface_for(player.rules, words, sight)
    memory, action = Memory(interface), OPENING
    if fill_slots and player.free_slots:
        player.call_teammate()
    while True:
        replies = [_send(player, request, alone) for request in action.requests]
        for request, reply in zip(action.requests, replies, strict=True):
            answer = await reply
            _take_in_events(memory, player)
            _take_in_answer(memory, request, answer, player.age)
        action = interface.actions.find(policy(*memory.observe(action, player.age)))


def _send(player: Player, request: Command, alone: bool) -> Reply[Any]:
    if request.verb is Verb.CONNECT_NBR:
        if not alone:
            return player.call_teammate()
        player.connect_nbr()  # A call asks twice, and this must take as long.
    if request.verb is Verb.BROADCAST:
        return player.broadcast(request.text)
    # The kit names its methods after the verbs.
    method: Callable[..., Reply[Any]] = getattr(player, request.verb.value)
    return method() if request.resource is None else method(request.resource)


def _take_in_events(memory: Memory, player: Player) -> None:
    for event in player.take_events():
        match event:
            case Message(direction, text):
                memory.heard(direction, text)
            case Ejected(direction):
                memory.pushed(direction)
            case Elevated(level):
                memory.elevated(level)


def _take_in_answer(memory: Memory, request: Command, answer: Any, age: int) -> None:
    match request.verb:
        case Verb.LOOK:
            memory.saw([(tile.players, tile.eggs, tile.items.amounts) for tile in answer], age)
        case Verb.INVENTORY:
            memory.carrying(answer.amounts, age)
        case Verb.CONNECT_NBR:
            memory.told_slots(bool(answer))
        case Verb.PLAYER_NBR | Verb.PLAYER_POS if answer is None:
            memory.refused(request)
        case Verb.PLAYER_NBR:
            memory.told_team_size(answer)
        case Verb.PLAYER_POS:
            memory.located(*answer)
        case Verb.INCANTATION:
            pass  # The event of a new level has told the outcome.
        case _ if answer is False:
            memory.refused(request)
        case _:
            memory.done(request)
