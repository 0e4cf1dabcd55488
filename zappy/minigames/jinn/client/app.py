"""The terminal app: it feeds the model from the server, and shows the screen that fits."""

from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType

from zappy.base.errors import UserError
from zappy.minigames.jinn import wire
from zappy.minigames.jinn.client.creation import CreationScreen
from zappy.minigames.jinn.client.link import JinnConnection
from zappy.minigames.jinn.client.model import KnownGame
from zappy.minigames.jinn.client.news import news
from zappy.minigames.jinn.client.playing import GameScreen
from zappy.minigames.jinn.client.widgets import plain

#: Nothing announces a new team or player before the game starts.
_POLL_SECONDS = 2


class JinnApp(App[UserError]):
    """The terminal client: the creation screen until the player has joined, then the game.

    It returns the error that ended it, if any.
    """

    TITLE = "Jinn"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]

    def __init__(self, link: JinnConnection, name: str = "", team: str = "") -> None:
        super().__init__()
        self.game = KnownGame()
        self._link = link
        self._suggested = name, team
        self._redraw_due = False

    async def on_mount(self) -> None:
        # Not sooner: a field that starts with text needs a running app.
        self._creation = CreationScreen(self.game, self._link, *self._suggested)
        self._playing = GameScreen(self.game, self._link)
        await self.push_screen(self._creation)
        self.run_worker(self._listen())
        self.set_interval(_POLL_SECONDS, self._poll)

    def _poll(self) -> None:
        if not self.game.round:
            self._link.send(wire.AskTeams(), wire.AskGame())

    async def _listen(self) -> None:
        try:
            async for event in self._link.events():
                await self._receive(event)
        except UserError as error:
            self.exit(error)

    async def _receive(self, event: wire.Event) -> None:
        game = self.game
        if isinstance(event, wire.JoinAccepted) and game.name is None:
            await self.switch_screen(self._playing)
            self._link.send(wire.AskGame())
        line = news(game, event)
        game.apply(event)
        if game.name is None:
            if line and isinstance(event, wire.ErrorMessage):
                self._creation.complain(line)
        elif isinstance(event, wire.Chat):
            author = plain(f"{event.author}: ", "bold")
            self._playing.chat.add(author + plain(event.text, "not bold"))
        elif line:
            self._playing.news.add(plain(line))
        else:
            self._playing.show_if_asked_for(event)
        # A snapshot is a message for each cell, and needs only one redraw.
        if not self._redraw_due:
            self._redraw_due = True
            self.call_later(self._redraw)

    def _redraw(self) -> None:
        self._redraw_due = False
        screen = self.screen_stack[-1] if self.screen_stack else None
        if isinstance(screen, CreationScreen | GameScreen) and screen.is_mounted:
            screen.redraw()
