// Who leads: by highest level, then most players at it, then the best six, then who was first.
import { CROWN, icon } from "./art.js";
import { byId, html, render } from "./dom.js";
import { counted, units } from "./words.js";

/** @import { Entry, Sample } from "./types.js" */
/** @import { Moment } from "./stage.js" */

const SHOWN_TEAMS = 16;

/** @param {Moment} moment @param {Sample[]} samples @param {string} name */
function standing({ world, time }, samples, name) {
  const { winnersNeeded, topLevel } = world.game;
  const players = [...world.players.values()].filter((each) => each.team === name);
  const best = players.sort((a, b) => b.level - a.level || a.id - b.id).slice(0, winnersNeeded);
  const level = best[0]?.level ?? 0;
  const progress = best.reduce((sum, each) => sum + each.level - 1, 0) / (winnersNeeded * (topLevel - 1));
  const column = world.teams.indexOf(name);
  const since = level > 1 ? Math.min(time, samples.find(([, teams]) => teams[column]?.[0] >= level)?.[0] ?? time) : 0;
  const rank = [Number(world.winner === name), level, level > 1 ? best.filter((each) => each.level === level).length : 0, progress, -since];
  return { name, players, best, level, progress, rank };
}

/** @param {{rank: number[]}} a @param {{rank: number[]}} b */
const byRank = (a, b) => b.rank.map((value, at) => value - a.rank[at]).find(Boolean) ?? 0;

/** @param {Moment} moment @param {Sample[]} samples */
export function showScoreboard(moment, samples) {
  const { world, colourOf } = moment;
  const teams = world.teams.map((name) => standing(moment, samples, name)).sort(byRank);
  const eggs = [...world.eggs.values()];
  const cards = teams.slice(0, SHOWN_TEAMS).map(({ name, players, best, level, progress }, place) => {
    const leads = !place && teams.length > 1 && byRank(teams[0], teams[1]) < 0;
    const slots = Array.from({ length: world.game.winnersNeeded }, (_, at) =>
      best[at] ? html("button", { "data-player": best[at].id, title: `Player #${best[at].id}` }, String(best[at].level)) : html("span"),
    );
    const food = players.reduce((sum, each) => sum + each.inventory[0], 0);
    return html(
      "article",
      { class: leads ? "team leads" : "team", "--team": colourOf(name) },
      html("span", { class: "level", title: "Highest level" }, level ? String(level) : "–"),
      html("h2", {}, html("bdi", {}, name), leads && icon(CROWN, "leads")),
      html("p", {}, [counted(players.length, "player"), counted(eggs.filter((egg) => egg.team === name).length, "egg"), `${food} food`].join(" · ")),
      html("div", { class: "six" }, ...slots),
      html("div", { class: "bar", "--share": `${100 * progress}%`, title: "The best six, on their way to level 8" }),
    );
  });
  render(byId("scoreboard"), ...cards, teams.length > SHOWN_TEAMS && html("p", { class: "dim" }, `and ${teams.length - SHOWN_TEAMS} more teams`));
}

/** @param {Moment} moment @param {Entry[]} marks */
export function showBanner({ world: { winner }, colourOf }, marks) {
  const banner = byId("banner");
  banner.hidden = winner === null;
  if (winner === null) return;
  const end = marks.findLast((mark) => mark.kind === "end");
  banner.style.setProperty("--team", colourOf(winner));
  render(
    banner,
    icon(CROWN),
    html("h2", {}, html("bdi", {}, winner), " wins"),
    end && html("p", { class: "dim" }, `${end.text.slice(end.text.lastIndexOf(": ") + 2)}, after ${units(end.time)} units`),
  );
}
