// How the game ended, over the map.
import { CROWN, icon } from "../shared/art.js";
import { byId, html, render, shrinkToFit } from "../shared/dom.js";
import { units } from "../shared/words.js";
import { foreign } from "./stories.js";

/** @import { Moment } from "../shared/types.js" */

export class Banner {
  #closed = false;

  get isShown() {
    return !byId("banner").hidden;
  }

  /** It comes back the next time that the game is brought to its end. */
  close() {
    this.#closed = true;
  }

  /** @param {Moment} moment @param {boolean} standsLow Whether to leave the map's upper half free. */
  show({ world: { ending }, colourOf, nameOf }, standsLow) {
    const banner = byId("banner");
    this.#closed &&= Boolean(ending);
    if (this.#closed && banner.contains(document.activeElement)) byId("stage").focus();
    banner.hidden = !ending || this.#closed;
    if (!ending || banner.hidden) return;
    const { winner, headline, reasons, time } = ending;
    banner.classList.toggle("low", standsLow);
    banner.style.setProperty("--team", colourOf(winner));
    banner.style.setProperty("--length", String(winner === null ? 1 : nameOf(winner).length));
    render(
      banner,
      html("button", { class: "round", "data-action": "close-banner", "aria-label": "Close" }, "✕"),
      winner !== null && icon(CROWN),
      winner === null ? html("h2", {}, headline) : html("h2", { title: nameOf(winner) }, foreign(nameOf(winner)), " wins"),
      ...reasons.map((/** @type {string} */ reason) => html("p", {}, foreign(reason))),
      html("p", { class: "dim" }, `after ${units(time)} units`),
    );
    shrinkToFit(banner, `${byId("stage").clientWidth} ${banner.textContent}`);
  }
}
