// The latest events, newest first, through the user's filters.
import { byId, html, render } from "./dom.js";
import { describe, units } from "./words.js";

/** @import { Entry, GameEvent } from "./types.js" */
/** @import { Moment } from "./stage.js" */

const SHOWN = 50;
const FILTERS = ["rituals", "deaths", "joins", "ejects", "broadcasts", "refusals"];
/** @type {Record<string, string>} */
const MARK_FILTERS = { raised: "rituals", failed: "rituals", death: "deaths", left: "joins", end: "server" };

export class Feed {
  #shown = new Set(["server", "rituals", "deaths", "ejects"]);

  /** @param {string} filter */
  toggle(filter) {
    if (!this.#shown.delete(filter)) this.#shown.add(filter);
  }

  /** @param {Moment} moment @param {Entry[]} marks */
  show({ world, time, colourOf }, marks) {
    const filters = FILTERS.filter((name) => world.game.explained || name !== "refusals");
    render(byId("filters"), ...filters.map((name) => html("button", { "data-filter": name, "aria-pressed": this.#shown.has(name) }, name)));

    /** @type {(Entry | GameEvent)[]} */
    const entries = [...world.news].flatMap(([filter, events]) => (this.#shown.has(filter) ? events : []));
    entries.push(...marks.filter((mark) => mark.time <= time && this.#shown.has(MARK_FILTERS[mark.kind])).slice(-SHOWN));
    const rows = entries.sort((a, b) => a.time - b.time).slice(-SHOWN).reverse().map((entry) => {
      const [deed, refusal] = "type" in entry ? describe(entry, world.game.reasons) : [entry.text.replace(/^the /, "The ")];
      const who = "type" in entry && entry.player !== undefined && html("button", { class: "link", "data-player": entry.player }, `#${entry.player}`);
      return html(
        "li",
        { "--team": colourOf(entry.team) },
        html("button", { class: "link when", "data-time": entry.time, title: "Go to this moment" }, units(entry.time)),
        html("span", { class: entry.kind === "failed" ? "bad" : undefined }, who, " ", html("bdi", {}, deed), refusal && html("span", { class: "bad" }, ` ${refusal}`)),
      );
    });
    render(byId("feed"), ...(rows.length ? rows : [html("li", { class: "dim" }, html("i"), "Nothing yet.")]));
  }
}
