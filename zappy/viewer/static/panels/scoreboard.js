// Who leads: by highest level, then most players at it, then the best six, then who was first.
import { CROWN, icon } from "../shared/art.js";
import { byId, html, render, shrinkToFit } from "../shared/dom.js";
import { counted, grouped } from "../shared/words.js";
import { foreign } from "./stories.js";

/** @import { Moment } from "../shared/types.js" */
/** @import { World } from "../history/world.js" */

const SHOWN_TEAMS = 16;
/** With more teams than this, their cards are smaller. */
const ROOMY_TEAMS = 3;
/** With a longer name than this, a projector gives the scoreboard more room. */
const LONG_NAME = 36;

/** @param {World} world @param {string} name */
function standing(world, name) {
  const { winnersNeeded, topLevel } = world.game;
  const players = [...world.players.values()].filter((each) => each.team === name);
  const best = players.sort((a, b) => b.level - a.level || a.id - b.id).slice(0, winnersNeeded);
  const level = best[0]?.level ?? 0;
  const progress = best.reduce((sum, each) => sum + each.level - 1, 0) / (winnersNeeded * (topLevel - 1));
  const [atLevel, since] = level > 1 ? [players.filter((each) => each.level === level).length, world.reached.get(name)?.[level] ?? 0] : [0, 0];
  return { name, players, best, level, progress, rank: [Number(world.ending?.winner === name), level, atLevel, progress, -since] };
}

/** @param {{rank: number[]}} a @param {{rank: number[]}} b */
const byRank = (a, b) => b.rank.map((value, at) => value - a.rank[at]).find(Boolean) ?? 0;

/** @param {Moment} moment */
export function showScoreboard({ world, colourOf, nameOf }) {
  const teams = world.teams.map((name) => standing(world, name)).sort(byRank);
  const eggs = Map.groupBy(world.eggs.values(), (egg) => egg.team);
  // Once the game is over the crown is the winner's, and after a draw it is nobody's.
  const crowned = world.ending ? world.ending.winner : teams.length > 1 && byRank(teams[0], teams[1]) < 0 && teams[0].name;
  const cards = teams.slice(0, SHOWN_TEAMS).map(({ name, players, best, level, progress }) => {
    const slots = Array.from({ length: world.game.winnersNeeded }, (_, at) =>
      best[at] ? html("button", { "data-player": best[at].id, title: `Player #${best[at].id}` }, String(best[at].level)) : html("span"),
    );
    const food = players.reduce((sum, each) => sum + each.inventory[0], 0);
    return html(
      "article",
      { "data-key": name, class: name === crowned ? "team leads" : "team", "--team": colourOf(name) },
      html("span", { class: "level", title: "Highest level" }, level ? String(level) : "–"),
      html("h2", {}, foreign(nameOf(name)), name === crowned && icon(CROWN, "leads")),
      html("p", {}, counted(players.length, "player"), html("span", {}, ` · ${counted(eggs.get(name)?.length ?? 0, "egg")} · ${grouped(food)} food`)),
      html("div", { class: "six" }, ...slots),
      html("div", { class: "bar", "--share": `${100 * progress}%`, title: "The best six, on their way to level 8" }),
    );
  });
  // The GUI protocol does not tell whose an egg is, unless a known player laid it.
  const strays = eggs.get("")?.length;
  document.body.classList.toggle("many-teams", teams.length > ROOMY_TEAMS);
  render(
    byId("scoreboard"),
    ...cards,
    teams.length > SHOWN_TEAMS && html("p", { class: "dim" }, `and ${counted(teams.length - SHOWN_TEAMS, "more team")}`),
    Boolean(strays) && html("p", { class: "dim" }, `and ${counted(strays ?? 0, "egg")} whose team the server does not tell`),
  );
  document.body.classList.toggle("long-names", teams.some(({ name }) => nameOf(name).length > LONG_NAME));
  // Nobody scrolls a projector.
  shrinkToFit(byId("scoreboard"), `${world.teams.map(nameOf)} ${crowned} ${Boolean(strays)}`);
}
