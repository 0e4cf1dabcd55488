// The latest events, newest first, through the user's filters.
import { byId, html, render } from "../shared/dom.js";
import { teamOf } from "../shared/ruling.js";
import { briefHeadline, headline, row } from "./stories.js";

/** @import { Moment, News } from "../shared/types.js" */

/** @type {Record<string, string>} The topics that have a filter, and what each shows. */
const FILTERS = {
  rituals: "Rituals that worked or failed",
  "false starts": "Rituals that could not begin",
  deaths: "Deaths",
  joins: "Players that joined or left",
  ejects: "Ejects",
  broadcasts: "Broadcasts",
  refusals: "Other commands that got ko",
  output: "What the bots printed",
};
const ALWAYS_SHOWN = ["server", "pauses", "end"];
const FOR_A_ROOM = ["rituals", "deaths", "end"];

export class Feed {
  #shown = new Set(["rituals", "false starts", "deaths", "ejects"]);

  /** @param {string} filter */
  toggle(filter) {
    if (!this.#shown.delete(filter)) this.#shown.add(filter);
  }

  /** @param {Moment} moment @param {boolean} onProjector */
  show(moment, onProjector) {
    const { feed, game } = moment.world;
    const filters = Object.keys(FILTERS).filter((name) => (name === "output" ? feed.has(name) : game.explained || !["refusals", "false starts"].includes(name)));
    render(byId("filters"), ...filters.map((name) => html("button", { "data-filter": name, "aria-pressed": this.#shown.has(name), title: FILTERS[name] }, name)));

    const topics = onProjector ? FOR_A_ROOM : [...filters.filter((name) => this.#shown.has(name)), ...ALWAYS_SHOWN];
    // A bot that tries the same ritual again and again must not push all else out of the list.
    const tries = [...Map.groupBy(feed.get("false starts") ?? [], ({ event }) => `${event.player} ${event.detail}`).values()];
    /** @type {Map<News, boolean>} The latest of each run of tries, and whether it had others before it. */
    const latestTries = new Map(tries.map((run) => [run[run.length - 1], run.length > 1]));
    const rows = topics
      .flatMap((topic) => (topic === "false starts" ? [...latestTries.keys()] : (feed.get(topic) ?? [])))
      .sort((a, b) => a.time - b.time)
      .slice(-game.feedRows)
      .reverse()
      .map((news) => row(news, moment, [...(onProjector ? briefHeadline : headline)(news, moment), latestTries.get(news) && ", again"], moment.colourOf(teamOf(news))));
    render(byId("feed"), ...(rows.length ? rows : [html("li", { class: "dim" }, html("i"), "Nothing yet.")]));
  }
}
