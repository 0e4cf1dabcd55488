// The shapes of what the server sends. Times are in ticks, 1,000 to a unit.

/** @typedef {number[]} Stock Seven amounts, food first. */
/** @typedef {{type: string, time: number, [field: string]: any}} GameEvent */
/** @typedef {{id: number, team: string, x: number, y: number, facing: number, level: number, inventory: Stock}} Player */
/** @typedef {{id: number, team: string, x: number, y: number, hatched?: boolean}} Egg */
/** @typedef {{time: number, x: number, y: number, level: number, caller: number, players: number[]}} Ritual */
/** @typedef {{time: number, kind: string, text: string, team?: string | null, player?: number | null}} Entry */
/** @typedef {[time: number, teams: number[][]]} Sample */
/** @typedef {{player: number} | {x: number, y: number} | null} Selection */

/**
 * @typedef {object} Snapshot
 * @property {{team_names: string[], stocks: Stock[], players: Record<string, Player>,
 *   eggs: Record<string, Egg>, frequency: number, winner: string | null}} picture
 * @property {Record<string, number>} meals When each player last ate.
 * @property {Ritual[]} rituals
 */
/** @typedef {{snapshot: Snapshot, events: GameEvent[]}} Segment */

/**
 * @typedef {object} Game
 * @property {string} id
 * @property {string} title
 * @property {number} width
 * @property {number} height
 * @property {boolean} explained False on another server, which tells no commands or reasons.
 * @property {number} ritualUnits
 * @property {boolean} exactRituals
 * @property {number} mealUnits
 * @property {boolean} lastMealKills
 * @property {number} topLevel
 * @property {number} winnersNeeded
 * @property {Record<number, {players: number, stones: Stock}>} requirements
 * @property {Record<string, string>} reasons
 */

/**
 * @typedef {object} Update
 * @property {string} state
 * @property {string} note
 * @property {boolean} canSetSpeed
 * @property {number} [now]
 * @property {number} [frequency]
 * @property {Game} [game] Only when a game is new.
 * @property {{first: number, from: number, starts: number[]}} [segments]
 * @property {{index: number, events: GameEvent[], snapshot?: Snapshot, closed?: boolean}[]} [parts]
 * @property {Entry[]} [marks]
 * @property {Sample[]} [samples]
 */

export const TICKS = 1000;
