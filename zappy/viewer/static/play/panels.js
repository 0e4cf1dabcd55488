// What the player has been told, as the parts of the page.
import { ICONS, icon } from "../shared/art.js";
import { byId, html, render, svg } from "../shared/dom.js";
import { goalOf, needsBeside } from "../shared/guide.js";
import { cone } from "../shared/sight.js";
import { RESOURCES, counted, grouped, ritualName, visible } from "../shared/words.js";

/** @import { Child } from "../shared/dom.js" */
/** @import { Sound, State } from "./types.js" */

const DIRECTIONS = ["on your tile", "ahead", "ahead left", "left", "behind left", "behind", "behind right", "right", "ahead right"];
const ARROWS = "●↑↖←↙↓↘→↗";
const SHOWN_SOUNDS = 12;
const COMPASS_SOUNDS = 4;
/** A person cannot keep a player alive whose meals come quicker. */
const PLAYABLE_MEAL_SECONDS = 8;

/** Other people's text. @param {string} text */
const foreign = (text) => html("bdi", {}, visible(text));

/** @param {string} text */
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

/** @param {State} state @param {string} trouble The link's own. */
export function showHeader({ player, team, address, size, timeWaits, whyOut, outcome, canAct, secondsAUnit, rules, refreshes }, trouble) {
  const playing = !canAct ? "watching" : player?.isInRitual ? "in a ritual" : timeWaits ? "time waits" : "live";
  const word = trouble ? "disconnected" : outcome ? "finished" : whyOut ? "out" : player ? playing : "joining";
  Object.assign(byId("state"), { textContent: word }).dataset.state = word;
  render(byId("title"), address && foreign(`${team} on ${address}`), address && size && " · ", size && `${size[0]}×${size[1]} tiles`);
  render(byId("level"), String(player?.level ?? "–"));
  const life = whyOut ? null : (player?.life ?? null);
  const seconds = life !== null && secondsAUnit ? ` (${grouped(Math.round(life * secondsAUnit))} s)` : "";
  render(byId("life"), ...(life === null ? [] : [html("span", {}, "about "), html("b", { class: life < 3 * rules.mealUnits ? "bad" : undefined }, grouped(life)), html("span", {}, ` units${seconds} to live${timeWaits || refreshes ? "" : " at the last Inventory"}`)]));
}

/** @param {State} state @param {string} trouble */
export function showNews({ player, whyOut, outcome, awaited, canAct, secondsAUnit, rules, wire }, trouble) {
  const say = (/** @type {string | undefined} */ kind, /** @type {Child[]} */ ...words) => html("p", { class: kind }, ...words);
  const mealSeconds = (secondsAUnit ?? Infinity) * rules.mealUnits;
  const isNew = player && !wire.some((line) => line.isSent && !line.isAutomatic && !line.note);
  const news = player?.news;
  render(
    byId("news"),
    trouble && say("bad", trouble),
    outcome && say(undefined, html("b", {}, foreign(outcome))),
    !canAct && say("dim", "You are watching. Only a browser on the computer that runs zappy play can act."),
    whyOut && !outcome && say("bad", foreign(sentence(whyOut)), " ", canAct && html("button", { "data-action": "join" }, "Join again")),
    !whyOut && news && say(news.isBad ? "bad" : "good", html("samp", {}, foreign(news.text.slice(0, 60))), " ", foreign(news.note)),
    !whyOut && !news && isNew && say("dim", `You face up, on the tile with the gold edge. Take food to live. Your first ritual needs a tile with ${rules.exactRituals ? "one linemate, no other stone and nobody else" : "a linemate"} on it.`),
    awaited && say("dim", "Still waiting for ", foreign(awaited), "."),
    mealSeconds < PLAYABLE_MEAL_SECONDS && say("dim", `On this server a food lasts about ${mealSeconds.toFixed(1)} s. A person needs a frequency of 10 or less.`),
  );
}

/** @param {State} state */
export function showNotes({ notes }) {
  byId("notes").hidden = !notes.length;
  render(byId("notes"), ...notes.map((note) => html("p", {}, foreign(note))));
}

/** @param {State} state */
export function showLook({ player, whyOut }) {
  const tiles = player?.tiles ?? [];
  const picture = tiles.length ? cone(tiles, true) : html("p", { class: "dim" }, player ? "Look, to see the tiles before you." : "");
  byId("look").inert = Boolean(whyOut || player?.hasMoved);
  render(byId("look"), picture, tiles.length > 0 && player?.hasMoved && !player.pending.length && html("p", { class: "moved" }, "You have moved since this Look."));
}

/** @param {State} state */
export function showQueue({ player, unsent, whyOut }) {
  const pending = whyOut ? [] : (player?.pending ?? []);
  render(
    byId("queue"),
    html("h3", {}, `Queue ${pending.length}/10`),
    ...pending.map(({ text, isAutomatic }) => html("samp", { class: isAutomatic ? "automatic" : undefined }, foreign(text))),
    ...unsent.map((text) => html("samp", { class: "unsent", title: "Not sent yet" }, foreign(text))),
    unsent.length > 0 && html("button", { "data-action": "cancel", "aria-label": "Drop the commands that are not sent yet" }, "✕"),
  );
}

/** @param {State} state */
export function showStock({ player }) {
  const here = player && !player.hasMoved ? player.tiles[0]?.slice(2) : undefined;
  const button = (/** @type {string} */ verb, /** @type {number} */ resource, /** @type {number | undefined} */ amount) =>
    html("button", { "data-verb": verb, "data-resource": resource, class: amount ? verb : `${verb} none`, "aria-label": `${verb} ${RESOURCES[resource]}: ${amount ?? "unknown"} ${verb === "take" ? "here" : "carried"}`, title: `${verb === "take" ? "Take" : "Set"} ${RESOURCES[resource]} (${verb === "take" ? "" : "Shift+"}${resource + 1})` }, icon(ICONS[resource]), String(amount ?? "?"));
  render(
    byId("stock"),
    html("span"),
    ...RESOURCES.map((name, resource) => html("small", {}, html("kbd", {}, String(resource + 1)), name)),
    html("span", {}, html("b", {}, "Take"), "here"),
    ...RESOURCES.map((_, resource) => button("take", resource, here?.[resource])),
    html("span", {}, html("b", {}, "Set"), "carried"),
    ...RESOURCES.map((_, resource) => button("set", resource, player?.inventory?.[resource])),
  );
}

/** @param {State} state */
export function showRitual({ player, rules }) {
  const goal = html("p", { class: "dim" }, `${goalOf(rules)} `, html("button", { class: "link", "data-action": "help-button" }, "How?"));
  if (!player || !rules.requirements[player.level]) return render(byId("ritual"), goal);
  const { level, tiles, hasMoved, inventory } = player;
  // Between a step and its Look the last table stays, or the page would jump at each key.
  if (hasMoved && player.pending.length) return;
  const needs = tiles.length && !hasMoved ? needsBeside(rules, level, { players: tiles[0][0], stock: tiles[0].slice(2) }, inventory ?? undefined) : [html("p", {}, "Look, to learn what this tile lacks.")];
  render(byId("ritual"), goal, html("h3", {}, `${player.isInRitual ? "Under way" : "Next"}: the ${ritualName(level)}`), ...needs);
}

/** The eight directions round the player, with those of the latest sounds lit. @param {Sound[]} latest */
function compass(latest) {
  const cells = DIRECTIONS.map((_, direction) => {
    const angle = ((direction - 1) * Math.PI) / 4;
    const [x, y] = direction ? [-34 * Math.sin(angle), -34 * Math.cos(angle)] : [0, 0];
    const age = latest.findIndex((sound) => sound.direction === direction);
    return svg("g", { class: age < 0 ? undefined : age ? "heard" : "heard latest" }, svg("circle", { cx: x, cy: y, r: 12 }), svg("text", { x, y }, String(direction)));
  });
  return svg("svg", { viewBox: "-48 -48 96 96", role: "img", "aria-label": latest.length ? `The latest sound is ${DIRECTIONS[latest[0].direction]}` : "No sound" }, ...cells);
}

/** @param {State} state */
export function showSounds({ player }) {
  const sounds = (player?.sounds ?? []).toReversed();
  const rows = sounds.slice(0, SHOWN_SOUNDS).map(({ number, text, told, direction, steps }) => {
    const since = steps ? `, ${counted(steps, "step")} ago` : told === direction ? "" : ", now that you have turned";
    return html("li", { "data-key": number, class: steps ? "dim" : undefined }, html("b", {}, `${ARROWS[direction] ?? "?"} ${DIRECTIONS[direction] ?? `direction ${told}`}`), since, " ", html("samp", {}, foreign(text)));
  });
  render(byId("compass"), compass(sounds.filter(({ steps }) => !steps).slice(0, COMPASS_SOUNDS)));
  render(byId("sounds"), ...(rows.length ? rows : [html("li", { class: "dim" }, "You have heard nobody yet.")]));
}

/** @param {State} state */
export function showWire({ wire, words, resourceWords }) {
  const list = byId("wire");
  const followsTheEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 30;
  const rows = wire.filter(({ isSound }) => !isSound || byId("with-sounds").checked).map(({ number, text, isSent, note, isAutomatic, isBad }) =>
    html(
      "li",
      { "data-key": number, class: [isSent ? "sent" : "got", isAutomatic && "automatic"].filter(Boolean).join(" ") },
      html("i", { role: "img", "aria-label": isSent ? "sent" : "received" }, isSent ? "→" : "←"),
      html("span", {}, html("samp", {}, foreign(text)), isAutomatic && html("small", {}, "by itself"), note && html("small", { class: isBad ? "bad" : undefined }, foreign(note))),
    ),
  );
  const otherNames = resourceWords.flatMap((word, resource) => (word === RESOURCES[resource] ? [] : `${word} is ${RESOURCES[resource]}`));
  render(byId("words"), [...words, ...otherNames].join(" · "));
  render(list, ...rows);
  if (followsTheEnd) list.scrollTop = list.scrollHeight;
}
