// Each team's level, population and food over the whole game.
import { byId, html, render, svg } from "./dom.js";

/** @import { Tape } from "./tape.js" */
/** @import { Moment } from "./stage.js" */

const TITLES = ["Highest level", "Players", "Food carried"];
const SHOWN_TEAMS = 16;
const SIDE = 1000;
// Equal values would hide one team's line under another's.
const LINE_OFFSET = 45;

/** @param {Moment} moment @param {Tape} tape */
export function showCharts({ world, time, colourOf }, { samples, end }) {
  const across = (/** @type {number} */ at) => Math.round((SIDE * at) / Math.max(1, end));
  const charts = TITLES.map((title, column) => {
    let most = column ? 1 : world.game.topLevel;
    for (const [, teams] of samples) for (const team of teams) most = Math.max(most, team[column]);
    const lines = world.teams.slice(0, SHOWN_TEAMS).map((team, at) => {
      const down = (/** @type {number[][]} */ teams) => Math.round(SIDE * (1 - (teams[at]?.[column] ?? 0) / most)) - (at % 4) * LINE_OFFSET;
      const steps = samples.map(([when, teams], nth) => (nth ? `H${across(when)}V${down(teams)}` : `M0 ${down(teams)}`));
      return svg("path", { d: `${steps.join("")}H${SIDE}`, stroke: colourOf(team) });
    });
    const cursor = svg("path", { class: "now", d: `M${across(time)} 0V${SIDE}` });
    return html(
      "div",
      {},
      html("h3", {}, title, html("span", {}, `0–${most}`)),
      svg("svg", { viewBox: `0 -150 ${SIDE} ${SIDE + 150}`, preserveAspectRatio: "none", role: "img", "aria-label": title }, ...lines, cursor),
    );
  });
  render(byId("charts"), ...charts);
}
