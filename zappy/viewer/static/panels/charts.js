// Each team's level, population and food over the whole game.
import { byId, html, render, svg } from "../shared/dom.js";
import { grouped } from "../shared/words.js";

/** @import { Tape } from "../history/tape.js" */
/** @import { Moment } from "../shared/types.js" */

const TITLES = ["Level", "Players", "Food"];
const MEANINGS = ["Each team's highest living level", "Each team's living players", "The food that each team carries"];
const SHOWN_TEAMS = 16;
const SIDE = 1000;
const DASH_PIXELS = 5;

/** @param {Moment} moment @param {Tape} tape */
export function showCharts({ world, time, colourOf }, { samples, end }) {
  const across = (/** @type {number} */ at) => Math.round((SIDE * at) / Math.max(1, end));
  const teams = world.teams.slice(0, SHOWN_TEAMS);
  const charts = TITLES.map((title, column) => {
    let most = column ? 1 : world.game.topLevel;
    for (const [, values] of samples) for (const team of values) most = Math.max(most, team[column]);
    const lines = teams.map((team, at) => {
      const heights = samples.map(([, values]) => Math.round(SIDE * (1 - (values[at]?.[column] ?? 0) / most)));
      const steps = heights.map((height, nth) => (!nth ? `M0 ${height}` : height === heights[nth - 1] ? "" : `H${across(samples[nth][0])}V${height}`));
      return { d: `${steps.join("")}H${SIDE}`, stroke: colourOf(team) };
    });
    // Equal values hide one line under another, so each is drawn again on top, in dashes that take turns.
    const dashes = lines.map((line, at) => ({ ...line, "stroke-dasharray": `${DASH_PIXELS} ${DASH_PIXELS * (lines.length - 1)}`, "stroke-dashoffset": DASH_PIXELS * at }));
    const cursor = { class: "now", d: `M${across(time)} 0V${SIDE}` };
    return html(
      "div",
      { title: MEANINGS[column] },
      html("h3", {}, title, html("span", {}, `0–${grouped(most)}`)),
      svg("svg", { viewBox: `0 0 ${SIDE} ${SIDE}`, preserveAspectRatio: "none", role: "img", "aria-label": MEANINGS[column] }, ...[...lines, ...dashes, cursor].map((path) => svg("path", path))),
    );
  });
  render(byId("charts"), ...charts);
}
