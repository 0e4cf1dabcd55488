"""What one tab has not been told yet."""

from itertools import islice

from msgspec import Raw

from zappy.viewer.history import GameHistory, Segment, encode
from zappy.viewer.outcome import ShownMistake
from zappy.viewer.source import ISource


class Cursor:
    """Remembers how much of a game one tab has had, and makes its next update.

    Nothing is queued for a tab. One that falls behind skips ahead, and fetches the gap.
    """

    def __init__(self, source: ISource, can_set_speed: bool = False) -> None:
        self._source = source
        self._can_set_speed = can_set_speed
        self._game: str | None = None
        self._status: dict[str, object] = {}
        self._rewind()

    def _rewind(self) -> None:
        self._segment = -1
        self._chunks = self._marks = self._samples = self._sample_interval = 0
        self._mistakes: list[ShownMistake] = []

    def next_update(self, even_if_unchanged: bool = False) -> bytes | None:
        """Return the update in JSON, or None if nothing has changed."""
        state, note = self._source.poll()
        history: GameHistory | None = self._source.history
        status = {"state": state, "note": note, "canSetSpeed": self._can_set_speed}
        news: dict[str, object] = {}
        if history is not None:
            status |= {"now": history.now, "frequency": history.world.frequency}
            if history.id != self._game:
                self._game = history.id
                self._rewind()
                news["game"] = {"id": history.id, **history.facts}
            news |= self._segments(history) | self._overview(history)
        if not (news or even_if_unchanged) and status == self._status:
            return None
        self._status = status
        return encode(status | news)

    def _segments(self, history: GameHistory) -> dict[str, object]:
        current, previous, first = history.open, history.previous, history.first_index
        news: dict[str, object] = {}
        parts = []
        if self._segment != current.index:
            if previous is not None and previous.index == self._segment:
                parts.append(self._rest_of(previous) | {"closed": True})
            unlisted = max(first, self._segment + 1)
            starts = [start for start, _ in islice(history.closed, unlisted - first, None)]
            starts.append(current.start)
            news["segments"] = {"first": first, "from": unlisted, "starts": starts}
            self._segment, self._chunks = current.index, 0
            parts.append(self._rest_of(current) | {"head": Raw(current.head)})
        elif self._chunks < len(current.chunks):
            parts.append(self._rest_of(current))
        self._chunks = len(current.chunks)
        return news | {"parts": parts} if parts else news

    def _rest_of(self, segment: Segment) -> dict[str, object]:
        return {"index": segment.index, "events": Raw(segment.events(self._chunks))}

    def _overview(self, history: GameHistory) -> dict[str, object]:
        overview = history.overview
        news: dict[str, object] = {}
        if unsent := overview.marks_ever - self._marks:
            news["marks"] = list(overview.marks)[-unsent:]
            self._marks = overview.marks_ever
        if overview.interval != self._sample_interval:
            self._samples, self._sample_interval = 0, overview.interval
        if len(overview.samples) > self._samples:
            news["samples"] = {"kept": self._samples, "added": overview.samples[self._samples :]}
            self._samples = len(overview.samples)
        if history.mistakes != self._mistakes:
            news["mistakes"] = self._mistakes = history.mistakes
        return news
