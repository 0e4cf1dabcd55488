// Events as sentences, in which players and tiles are links.
import { amountOf } from "../shared/art.js";
import { html } from "../shared/dom.js";
import { asRuled } from "../shared/ruling.js";
import { eventOf, isNews, unitOf } from "../shared/types.js";
import { FACINGS, RESOURCES, commandText, counted, grouped, quoted, ritualName, units, visible } from "../shared/words.js";

/** @import { Child } from "../shared/dom.js" */
/** @import { Entry, GameEvent, Moment, News } from "../shared/types.js" */

const LISTED_PLAYERS = 12;
const LISTED_CULPRITS = 3;
/** @type {Record<string, string>} */
const FATES = { starved: "starved", killed: "was killed by the operator", disconnected: "left", unknown: "died or left" };

/** @param {number} id */
export const playerLink = (id) => html("button", { class: "link", "data-player": id }, `#${id}`);

/** @param {number} x @param {number} y */
export const tileLink = (x, y) => html("button", { class: "link", "data-tile": `${x},${y}` }, `${x},${y}`);

/** @param {number} unit */
export const unitLink = (unit) => html("button", { class: "link when", "data-unit": unit, title: "Go to this unit" }, grouped(unit));

/** Other people's text, which cannot turn the sentence round it. @param {string} text */
export const foreign = (text) => html("bdi", {}, visible(text));

/** @param {Child[]} words */
const bad = (...words) => html("span", { class: "bad" }, ...words);

/** @param {number[]} ids @returns {Child[]} */
const playerLinks = (ids) => [
  ...ids.slice(0, LISTED_PLAYERS).flatMap((id) => [" ", playerLink(id)]),
  ids.length > LISTED_PLAYERS && ` and ${ids.length - LISTED_PLAYERS} more`,
];

/** Who took away what a ritual lacked. @param {News} news @param {Moment} moment @returns {Child[]} */
function blameOf({ disturbances = [] }, { nameOf }) {
  const culprits = [...Map.groupBy(disturbances, (each) => each.player).values()];
  const told = culprits.slice(0, LISTED_CULPRITS).flatMap((deeds) => {
    const { time, player, team } = deeds[0];
    const taken = [...Map.groupBy(deeds, (each) => each.resource)].flatMap(([resource, times]) => (resource === null ? [] : `${times.length} ${RESOURCES[resource]}`));
    const did = [taken.length > 0 && `took ${taken.join(", ")}`, deeds.some((each) => each.resource === null) && "ejected"].filter(Boolean).join(" and ");
    return [". ", playerLink(player), " of ", foreign(nameOf(team)), ` ${did}, ${deeds.length > 1 ? "from" : "at"} unit `, unitLink(unitOf(time))];
  });
  const others = culprits.slice(LISTED_CULPRITS).map(([{ player }]) => player);
  return [...told, others.length > 0 && ". Also to blame:", ...playerLinks(others)];
}

/** @param {News} news @param {Moment} moment @returns {Child[]} */
function ritualStory(news, moment) {
  const { level, x, y, raised, failed, shortfall } = news.event;
  const opening = [`The ${ritualName(level)} at `, tileLink(x, y)];
  const shares = Object.entries(news.teams ?? {}).flatMap(([team, count], at) => [at ? ", " : " (", `${count} of `, foreign(moment.nameOf(team))]);
  const whose = shares.length ? [...shares, ")"] : [];
  const blame = blameOf(news, moment);
  if (shortfall) return [bad(...opening, " failed", failed.length > 0 && " for", ...playerLinks(failed), ...whose, `: ${shortfall}`), ...blame];
  return [...opening, " raised", ...playerLinks(raised), ...whose, failed.length > 0 && bad("; ko for", ...playerLinks(failed), `: ${moment.world.game.reasons.left_the_ritual}`), ...blame];
}

/** @param {News} news @returns {Child[]} */
export function fateStory({ event: { time, cause, detail }, figure: [x, y, , level] = [0, 0, 0, 0], lastFood }) {
  const diet = lastFood === undefined ? "; it never took food" : `; it last took food ${counted(unitOf(time - lastFood), "unit")} before`;
  return [`${FATES[cause]} at `, tileLink(x, y), `, at level ${level}`, detail && foreign(` (${detail})`), cause === "starved" && diet];
}

/** @param {GameEvent} ending @param {Moment} moment @returns {Child[]} */
const endingStory = ({ winner, headline, reasons }, { nameOf }) => [foreign(winner === null ? `${headline}.` : `${nameOf(winner)} wins.`), " ", foreign(reasons.join(" "))];

/** What happened. Where that is the deed of one player, its name is left to the caller.
 * @param {Entry} entry @param {Moment} moment @returns {Child[]} */
export function story(entry, moment) {
  const event = eventOf(entry);
  const news = isNews(entry) ? entry : { time: event.time, topic: "", event };
  const { reasons } = moment.world.game;
  const command = event.command && foreign(commandText(event.command));
  switch (event.type) {
    case "Refused":
      if (news.topic !== "false starts" || !news.figure) return [command, bad(" ko: ", foreign(event.detail || reasons[event.reason]))];
      return [bad("could not begin a ritual at ", tileLink(news.figure[0], news.figure[1]), `: ${event.detail}`)];
    case "Ignored": return [command, bad(` no answer: ${reasons.queue_full}`)];
    case "Overflowed": return [counted(event.count, "command"), bad(` ko: ${reasons.queue_full}`)];
    case "Counted": return [command, ` → ${event.count}`];
    case "Located": return [command, ` → ${event.x},${event.y}`];
    case "Carrying": return [command, " → ", html("span", { class: "carried" }, ...event.inventory.flatMap((/** @type {number} */ amount, /** @type {number} */ resource) => (amount || !resource ? amountOf(resource, amount) : [])))];
    case "Operate": return ["The game was paused"];
    case "RitualStarted": return [`a ${ritualName(event.level)} begins at `, tileLink(event.x, event.y)];
    case "RitualEnded": return ritualStory(news, moment);
    case "LevelChanged": return [`reaches level ${event.level}`];
    case "Pushed": return ["pushed by ", event.pusher < 0 ? "the operator" : playerLink(event.pusher)];
    case "Moved": return ["to ", tileLink(event.x, event.y), `, facing ${FACINGS[event.facing]}`];
    case "Took": return [`takes ${RESOURCES[event.resource]}`];
    case "Dropped": return [`sets down ${RESOURCES[event.resource]}`];
    case "Spoke": return ["says ", foreign(quoted(event.text))];
    case "Proclaimed": return ["The operator broadcasts ", foreign(quoted(event.text))];
    case "Ejected": return ["ejects", ...(news.figure ? [" at ", tileLink(news.figure[0], news.figure[1])] : [])];
    case "ForkStarted": return ["forks"];
    case "Joined": return ["joins ", foreign(moment.nameOf(event.team)), " at ", tileLink(event.x, event.y)];
    case "Hatched": return ["hatches at ", tileLink(event.x, event.y), ", and waits for a client"];
    case "Adopted": return ["is taken over by a client"];
    case "Abandoned": return ["loses its client", foreign(` (${event.why})`)];
    case "Gone": return fateStory(news);
    case "Printed": return [event.player === null && html("span", { class: "dim" }, "some player of ", foreign(moment.nameOf(event.team)), ": "), html("samp", {}, foreign(event.text))];
    case "ViewersTold": return ["The server says ", foreign(quoted(event.text))];
    case "Ended": return endingStory(asRuled(event), moment);
    default: return [command];
  }
}

/** The story with its player's name before it. @param {News} news @param {Moment} moment @returns {Child[]} */
export function headline(news, moment) {
  const { type, player } = news.event;
  return [...(typeof player === "number" && type !== "Proclaimed" ? [playerLink(player), " "] : []), ...story(news, moment)];
}

/** A ritual, a death or the end in a few words, for a room that knows teams and not players.
 * @param {News} news @param {Moment} moment @returns {Child[]} */
export function briefHeadline(news, moment) {
  const { topic, team, teams, event } = news;
  const name = (/** @type {string} */ each) => html("b", { "--team": moment.colourOf(each) }, foreign(moment.nameOf(each)));
  if (teams) {
    const shares = Object.entries(teams).flatMap(([each, count], at) => [at > 0 && " and ", `${count} of `, name(each)]);
    return event.shortfall ? [bad(`A ${ritualName(event.level)} fails for `), ...shares] : ["One ritual raises ", ...shares, ` to level ${event.level + 1}`];
  }
  if (topic === "end" || team === undefined) return headline(news, moment);
  if (topic === "deaths") return [name(team), " loses a player"];
  return [name(team), event.shortfall ? bad(` fails a ${ritualName(event.level)}`) : ` raises ${counted(event.raised.length, "player")} to level ${event.level + 1}`];
}

/** The headline without links, after its unit. @param {News} news @param {Moment} moment */
export const plainHeadline = (news, moment) => html("span", {}, `${units(news.time)}: `, ...headline(news, moment)).textContent;

/** A row of a list of events. @param {Entry} entry @param {Moment} moment @param {Child[]} words @param {string} [colour] */
export function row(entry, { unit }, words, colour) {
  const { type, time, player, x, y } = eventOf(entry);
  const attributes = { "data-key": [type, time, player, x, y].join(), class: unitOf(time) === unit ? "now" : undefined, "--team": colour };
  return html("li", attributes, unitLink(unitOf(time)), html("span", {}, ...words));
}
