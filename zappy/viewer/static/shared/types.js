// The shapes of what the server sends. Times are in ticks, 1,000 to a unit.

/** @typedef {number[]} Stock Seven amounts, food first. */
/** @typedef {{type: string, time: number, [field: string]: any}} GameEvent */
/** @typedef {{id: number, team: string, x: number, y: number, facing: number, level: number, inventory: Stock}} Player */
/** @typedef {{id: number, team: string, x: number, y: number, hatched?: boolean}} Egg */
/** @typedef {{time: number, x: number, y: number, level: number, caller: number, players: number[], held?: number[] | null}} Ritual */
/** @typedef {[time: number, teams: number[][]]} Sample */
/** @typedef {{player: number} | {x: number, y: number} | null} Selection */
/** @typedef {{team: string | null, player: number | null, unit: number, count: number, first: string, mend: string}} Mistake */

/**
 * An event that the feed tells of, with how its player stood just before it.
 * @typedef {object} News
 * @property {number} time
 * @property {string} topic
 * @property {GameEvent} event
 * @property {string} [team]
 * @property {Record<string, number>} [teams] For a ritual of several teams: how many of each it raised, or failed.
 * @property {[x: number, y: number, facing: number, level: number]} [figure]
 * @property {{time: number, player: number, team: string, resource: number | null}[]} [disturbances]
 * @property {number} [lastFood]
 */
/** @typedef {GameEvent | News} Entry */

/**
 * @typedef {object} Picture
 * @property {string[]} team_names
 * @property {Stock[]} stocks
 * @property {Record<string, Player>} players
 * @property {Record<string, Egg>} eggs
 * @property {number} frequency
 * @property {boolean} [hunger]
 * @property {Record<string, number>} [meals] When each player last ate.
 * @property {Ritual[]} [rituals]
 */

/**
 * All that a segment needs of the time before it.
 * @typedef {object} Head
 * @property {number} time Of the last event before it.
 * @property {Picture} world
 * @property {Record<string, News[]>} feed By topic.
 * @property {Record<string, Record<number, number>>} reached When each team first had each level.
 * @property {Record<string, number>} trails The last segment with a line of each player's log, or of "any" player's.
 * @property {boolean} forgotSomebody Whether the trails lack some players who left long ago.
 */
/** @typedef {{head: Head, events: Entry[]}} Segment */

/**
 * @typedef {object} Rules
 * @property {string | null} rules Their name. Null if they are unknown, and the usual ones are assumed.
 * @property {number} ritualUnits
 * @property {boolean} exactRituals
 * @property {boolean} ritualBinds Whether a ritual freezes all who begin it, and raises only them.
 * @property {boolean} ritualOutlivesTheDead Whether those who die in a ritual still count, while two are left.
 * @property {number} mealUnits
 * @property {boolean} lastMealKills
 * @property {number} topLevel
 * @property {number} winnersNeeded
 * @property {Record<number, {players: number, stones: Stock}>} requirements
 */

/** @typedef {Rules & GameFacts} Game */
/**
 * @typedef {object} GameFacts
 * @property {string} id
 * @property {string} title
 * @property {{names: Record<string, string>, title: string, backUrl: string, backLabel: string}} caption
 * @property {number} width
 * @property {number} height
 * @property {boolean} explained False on another server, which tells no commands or reasons.
 * @property {string[]} logged The types of event that stand in a player's log.
 * @property {number} feedRows
 * @property {Record<string, string>} reasons
 */

/**
 * @typedef {object} Update
 * @property {string} state
 * @property {string} note
 * @property {boolean} canSetSpeed
 * @property {number} [now]
 * @property {number} [frequency]
 * @property {Game} [game] Only in the first update of a connection or of a game.
 * @property {{first: number, from: number, starts: number[]}} [segments]
 * @property {{index: number, events: Entry[], head?: Head, closed?: boolean}[]} [parts]
 * @property {News[]} [marks]
 * @property {{kept: number, added: Sample[]}} [samples]
 * @property {Mistake[]} [mistakes]
 */

/**
 * What every view draws. `time` moves between units, for animations alone.
 * @typedef {object} Moment
 * @property {import("../history/world.js").World} world
 * @property {number} unit
 * @property {number} time
 * @property {(team?: string | null) => string} colourOf
 * @property {(team: string) => string} nameOf
 */

export const TICKS = 1000;

/** @param {number} ticks */
export const unitOf = (ticks) => Math.floor(ticks / TICKS);

/** A page at a unit shows all that happened up to this tick. @param {number} unit */
export const lastTickOf = (unit) => (unit + 1) * TICKS - 1;

/** @param {Entry} entry @returns {entry is News} */
export const isNews = (entry) => "topic" in entry;

/** @param {Entry} entry @returns {GameEvent} */
export const eventOf = (entry) => (isNews(entry) ? entry.event : entry);
