// The ways in which each bot misused the protocol, over the whole game.
import { byId, html, render } from "../shared/dom.js";
import { counted, grouped } from "../shared/words.js";
import { foreign } from "./stories.js";

/** @import { Mistake, Moment } from "../shared/types.js" */

/** @param {Moment} moment @param {Mistake[]} mistakes */
export function showMistakes({ colourOf, nameOf }, mistakes) {
  byId("mistakes").hidden = !mistakes.length;
  render(byId("mistake-count"), `${counted(mistakes.length, "mistake")} to mend`);
  const rows = mistakes.map(({ team, player, unit, count, first, mend }) =>
    html(
      "li",
      { "--team": colourOf(team) },
      html("b", {}, team === null ? "A client with no team" : foreign(nameOf(team)), ": "),
      foreign(first),
      count === 1 ? " (at " : ` (${grouped(count)} times, first at `,
      html("button", { class: "link", "data-unit": unit, "data-player": player ?? undefined }, `unit ${grouped(unit)}`),
      "). ",
      html("span", { class: "dim" }, foreign(mend)),
    ),
  );
  render(byId("mistake-list"), ...rows);
}
