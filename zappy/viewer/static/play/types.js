// The shapes of what zappy/play/page.py sends and takes.

/** @typedef {{number: number, text: string, isSent: boolean, note: string, isAutomatic: boolean, isBad: boolean, isSound: boolean}} WireLine */
/** @typedef {{number: number, text: string, told: number, direction: number, steps: number}} Sound `direction` allows for the turns since. */
/** @typedef {{verb: string, resource?: number, text?: string}} Deed */

/**
 * All that the player has been told.
 * @typedef {object} Known
 * @property {number} level
 * @property {import("../shared/sight.js").Seen[]} tiles
 * @property {boolean} hasMoved Since those were seen.
 * @property {number[] | null} inventory
 * @property {number | null} life In units.
 * @property {Sound[]} sounds
 * @property {WireLine[]} pending
 * @property {boolean} isInRitual
 * @property {WireLine | null} news
 */

/**
 * @typedef {object} State
 * @property {import("../shared/types.js").Rules} rules
 * @property {string[]} words The commands, as this server spells them.
 * @property {string[]} resourceWords Its names of the resources.
 * @property {string} team
 * @property {string} address Empty for a game of our own.
 * @property {number[] | null} size
 * @property {boolean} timeWaits
 * @property {string | null} outcome Who has won, once somebody has.
 * @property {string[]} notes What has become of our own game and its bots.
 * @property {string | null} whyOut Why the person has no player.
 * @property {string | null} awaited What the server has owed for long.
 * @property {number | null} secondsAUnit
 * @property {boolean} refreshes
 * @property {string[]} unsent
 * @property {WireLine[]} wire
 * @property {Known | null} player
 * @property {boolean} canAct
 * @property {number} taken How many of this tab's messages it reflects.
 */

export {};
