"""The numbered actions of a policy, and the commands that each one sends."""

import re
from collections.abc import Sequence
from operator import index
from typing import NamedTuple, SupportsIndex

from zappy.game.commands import Command, Verb
from zappy.game.resources import Resource
from zappy.game.rules.sets import Rules

#: What a policy can broadcast.
Words = tuple[str, ...]
DEFAULT_WORDS = ("a", "b", "c", "d")
MAX_WORDS = 64

_INVENTORY = Command(Verb.INVENTORY)
#: Stands for the kit's `call_teammate`: ask for the free slots, and start a client if there is one.
_CALL = Command(Verb.CONNECT_NBR)

# Epitech's server refuses a broadcast with a blank or a lone double quote.
_WORD = re.compile(r"[!#-~]{1,100}")

# The three groups lie in this order in a mask, which is put together from them.
_ALWAYS_POSSIBLE = {
    "inventory": (_INVENTORY,),
    "look": (Command(Verb.LOOK),),
    "forward": (Command(Verb.FORWARD),),
    "left": (Command(Verb.LEFT),),
    "right": (Command(Verb.RIGHT),),
}
_NEED_THINGS = {
    **{f"take {each.label}": (Command(Verb.TAKE, each),) for each in Resource},
    # The kit answers an Incantation before its last line is in. Waiting for an Inventory gives
    # the action a definite end.
    "incantation": (Command(Verb.INCANTATION), _INVENTORY),
    **{f"set {each.label}": (Command(Verb.SET, each),) for each in Resource},
}
_OTHERS = {
    "eject": (Command(Verb.EJECT),),
    "fork": (Command(Verb.FORK), _CALL),
    "call": (_CALL,),
    "player_nbr": (Command(Verb.PLAYER_NBR),),
    "player_pos": (Command(Verb.PLAYER_POS),),
}


class Action(NamedTuple):
    #: None for the opening, which no policy chooses.
    number: int | None
    #: What a bot asks of the kit, one method call for each.
    requests: tuple[Command, ...]
    #: What the kit then sends. Training submits the same, so it takes the same time.
    commands: tuple[Command, ...]
    #: How many of `commands` are sure of one reply: all but an Incantation.
    replies: int
    is_ritual: bool


def _action(number: int | None, requests: tuple[Command, ...]) -> Action:
    # The kit follows an Incantation with an Inventory, and asks for the free slots twice.
    added_by_kit = {Verb.INCANTATION: (_INVENTORY,), Verb.CONNECT_NBR: (_CALL,)}
    commands = tuple(
        command for each in requests for command in (each, *added_by_kit.get(each.verb, ()))
    )
    is_ritual = requests[0].verb is Verb.INCANTATION
    return Action(number, requests, commands, len(commands) - is_ritual, is_ritual)


#: What every new player does before its first observation.
OPENING = _action(None, (_INVENTORY, Command(Verb.LOOK)))


def checked_words(words: Sequence[str]) -> Words:
    if not isinstance(words, list | tuple):
        raise ValueError(f"words must be a list of strings, not {words!r}")
    for word in words:
        if not isinstance(word, str) or not _WORD.fullmatch(word):
            rule = "a word must have 1 to 100 ASCII characters, with no blank or double quote"
            raise ValueError(f"{rule}, so {word!r} cannot be one")
    if len(words) > MAX_WORDS or len(set(words)) < len(words):
        raise ValueError(f"words must be at most {MAX_WORDS}, and all different")
    return tuple(words)


class ActionTable:
    """The actions under one rule set. Their numbers and names are the same under every rule set."""

    def __init__(self, rules: Rules, words: Sequence[str]) -> None:
        said = {f"say {word}": (Command(Verb.BROADCAST, text=word.encode()),) for word in words}
        named = {**_ALWAYS_POSSIBLE, **_NEED_THINGS, **_OTHERS, **said}
        self.names = tuple(named)
        self._actions: dict[int, Action] = {}
        known = bytearray()
        for number, requests in enumerate(named.values()):
            kept = tuple(each for each in requests if each.verb in rules.durations)
            known.append(kept == requests)
            # A policy that repeated an action of no length would hold time still for ever.
            if not any(rules.durations[each.verb] for each in kept):
                kept += (_INVENTORY,)
            self._actions[number] = _action(number, kept)
        #: The parts of a mask before and after the actions that need things.
        self.mask_start = known[: len(_ALWAYS_POSSIBLE)]
        self.mask_end = known[len(_ALWAYS_POSSIBLE) + len(_NEED_THINGS) :]

    def find(self, number: SupportsIndex) -> Action:
        """Return the action that a policy chose. Raises `ValueError` if there is none such."""
        try:
            return self._actions[index(number)]
        except (KeyError, TypeError):
            rule = f"an action is a whole number from 0 to {len(self.names) - 1}"
            raise ValueError(f"{rule}, not {number!r}") from None
