"""Shortens long names so that those which differ still look different.

A class's names share most of their letters, at the start, at the end or all round. So a name keeps
the letters at which it parts from the others, and as much of the words round those as there is
room for: `B-YEP-400-PAR-4-1-zappy-group-07` becomes `…group-07`.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import count, groupby

#: In columns of a terminal. So many fit a meeting's box, and a phone's table.
USUAL_WIDTH = 18
#: A name of fewer letters, such as a bare number, is also given the word before it.
_FEWEST_LETTERS = 4

#: Each letter with its accents.
_Letters = tuple[str, ...]


def short_names(
    names: Iterable[str], width: int = USUAL_WIDTH, ellipsis: str = "…"
) -> dict[str, str]:
    """Return a different label for each name, of at most `width` columns. One that fits is kept."""
    names = list(dict.fromkeys(names))
    long = {name: _letters(name) for name in names if columns(name) > width}
    followers: defaultdict[_Letters, set[_Letters]] = defaultdict(set)
    for letters in long.values():
        for at in range(len(letters) + 1):
            followers[letters[:at]].add(letters[at : at + 1])
    endings = Counter(letters[at:] for letters in long.values() for at in range(len(letters)))
    labels = {name: name for name in names}
    taken = set(names) - long.keys()
    for name, letters in long.items():
        last = len(letters) - 1
        forks = [min(at, last) for at in range(last + 2) if len(followers[letters[:at]]) > 1]
        # What most of the names end with says nothing about this one.
        shared = (at for at in range(last + 1) if endings[letters[at:]] > max(1, len(long) / 2))
        kept: set[int] = set()
        for more in _worth_keeping(letters, forks or [0], next(shared, last + 1), kept):
            if columns(_spell(letters, kept | set(more), ellipsis)) <= width:
                kept.update(more)
        labels[name] = _unused(_spell(letters, kept, ellipsis), taken, width)
        taken.add(labels[name])
    return labels


def columns(text: str) -> int:
    """Return a text's width, in which a Chinese letter counts twice and an accent not at all."""
    return sum(1 + (unicodedata.east_asian_width(each[0]) in "WF") for each in _letters(text))


def _letters(text: str) -> _Letters:
    letters: list[str] = []
    for each in text:
        if letters and unicodedata.category(each).startswith("M"):
            letters[-1] += each
        else:
            letters.append(each)
    return tuple(letters)


def _worth_keeping(
    letters: _Letters, forks: list[int], shared_from: int, kept: Collection[int]
) -> Iterator[Iterable[int]]:
    """Yield runs of letters, the most telling first. `kept` has those that fitted so far."""
    runs = groupby(range(len(letters)), lambda at: letters[at][0].isalnum())
    words = [list(run) for _, run in runs]
    word_at = {at: word for word in words for at in word}
    yield from ([at] for at in reversed(forks))
    yield from (word_at[at] for at in reversed(forks))
    own = word_at[forks[-1]]
    if not set(own) <= set(kept):
        # The word is too long, so it is cut: after the fork if possible, and else before it.
        yield from (range(forks[-1], at + 1) for at in range(forks[-1], own[-1] + 1))
        yield from (range(at, forks[-1]) for at in range(forks[-1], own[0] - 1, -1))
        return
    worded = [word for word in words if letters[word[0]][0].isalnum()]
    later = [word for word in worded if word[0] > own[0] and word[0] < shared_from]
    yield from (range(own[0], word[-1] + 1) for word in later)
    earlier = [word for word in worded if word[0] < own[0]]
    if earlier and sum(at >= own[0] for at in kept) < _FEWEST_LETTERS:
        yield range(earlier[-1][0], own[0])


def _spell(letters: _Letters, kept: Collection[int], ellipsis: str) -> str:
    runs = groupby(range(len(letters)), kept.__contains__)
    texts = ((is_kept, "".join(letters[at] for at in run)) for is_kept, run in runs)
    return "".join(text if is_kept or len(text) == 1 else ellipsis for is_kept, text in texts)


def _unused(label: str, taken: Collection[str], width: int) -> str:
    """Number a label that is taken, as when names part from each other in too many places."""
    numbers, letters, chosen = count(2), _letters(label), label
    while chosen in taken:
        suffix = f"#{next(numbers)}"
        while letters and columns("".join(letters) + suffix) > width:
            letters = letters[1:]
        chosen = "".join(letters) + suffix
    return chosen
