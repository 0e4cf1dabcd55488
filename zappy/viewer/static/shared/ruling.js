// A tournament's ruling, which its report writes into a game's page after the game.

/** @import { GameEvent, News } from "./types.js" */

/** @type {{winner: string | null, headline: string, reasons: string[]} | null} */
const ruling = JSON.parse(document.getElementById("ruling")?.textContent ?? "null");

/** A game's ending as it counts. @param {GameEvent} ending @returns {GameEvent} */
export const asRuled = (ending) => (ruling ? { ...ending, ...ruling } : ending);

/** The team in whose colour a piece of news is shown. @param {News} news */
export const teamOf = (news) => (ruling && news.topic === "end" ? ruling.winner : news.team);
