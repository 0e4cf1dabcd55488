// Shows a tournament's games one after another, and before each the board as it stood then.
// The address may give ?from=GAME, ?stage=N, ?seconds=N for a game and ?board=N for the board.

/** @typedef {{key: string, board: string | null, page: string | null}} Step As in board.py. */
/** @typedef {"next" | "back" | "newest" | undefined} Move What a key asked for, if one did. */

const asked = new URLSearchParams(location.search);
const gameSeconds = Number(asked.get("seconds")) || 45;
const boardSeconds = Number(asked.get("board")) || 8;
const [POLL_SECONDS, LOADING_SECONDS, BANNER_SECONDS] = [2, 20, 6];
/** @type {Record<string, Move>} */
const MOVES = { ArrowRight: "next", PageDown: "next", ArrowLeft: "back", PageUp: "back", End: "newest" };
/** The size of the board's type, in pixels and as a share of the screen's shorter side. */
const [LEAST_PIXELS, READABLE_PIXELS, READABLE_SHARE, LARGEST_SHARE] = [9, 14, 1 / 38, 1 / 20];

const board = /** @type {HTMLElement} */ (document.getElementById("board"));
const status = /** @type {HTMLElement} */ (document.getElementById("status"));
/**
 * The keys of the steps that have had their turn, in that order; undefined until the start is found.
 * Games end in any order, so one key would not tell where the room is. It outlives a reload.
 * @type {string[] | undefined}
 */
let shown = history.state?.shown;
/** @type {HTMLIFrameElement | undefined} The game that is being shown. */
let frame;
let [boardsAreHeld, gameIsPaused] = [Boolean(history.state?.boardsAreHeld), false];
let [notice, boardText] = ["", ""];
/** Ends the current wait. @type {(move?: Move) => void} */
let interrupt = () => {};

function showStatus() {
  const held = frame ? gameIsPaused && "Paused. Space goes on." : boardsAreHeld && "Held. Space goes on.";
  status.textContent = [notice, held].filter(Boolean).join(" ");
}

/** @param {number} seconds @returns {Promise<Move>} */
function wait(seconds) {
  return new Promise((resolve) => {
    interrupt = resolve;
    if (seconds < Infinity) setTimeout(resolve, seconds * 1000);
  });
}

/** @param {string} path */
async function get(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

/** Returns what a board can do without, the least useful first: old rounds, and tie-breaks. @param {Element} room */
function spareParts(room) {
  const oldRounds = [...room.querySelectorAll(".round:not(:last-child)")].map((round) => [round]);
  const tieBreaks = Map.groupBy(room.querySelectorAll("[data-tie-break]"), (cell) => cell.getAttribute("data-tie-break"));
  return [...oldRounds, ...[...tieBreaks.values()].reverse()];
}

/** Gives the board the largest type that fits. Where that is too small to read, what matters least goes. */
function fit() {
  const room = board.querySelector(".room");
  if (!room) return;
  const fitsAt = (/** @type {number} */ pixels) => {
    document.documentElement.style.fontSize = `${pixels}px`;
    return room.scrollWidth <= room.clientWidth && room.scrollHeight <= room.clientHeight;
  };
  const side = Math.min(innerWidth, innerHeight);
  const readable = Math.max(READABLE_PIXELS, Math.ceil(side * READABLE_SHARE));
  for (const each of room.querySelectorAll("[hidden]")) each.removeAttribute("hidden");
  for (const group of spareParts(room)) {
    if (fitsAt(readable)) break;
    for (const each of group) each.setAttribute("hidden", "");
  }
  let [fitting, tooLarge] = [LEAST_PIXELS, Math.ceil(side * LARGEST_SHARE)];
  while (tooLarge - fitting > 1) {
    const middle = Math.floor((fitting + tooLarge) / 2);
    if (fitsAt(middle)) fitting = middle;
    else tooLarge = middle;
  }
  fitsAt(fitting);
}

/** @param {string} address */
async function showBoard(address) {
  const text = await (await get(address)).text();
  if (text === boardText) return;
  board.innerHTML = boardText = text;
  fit();
}

function tellGame() {
  frame?.contentWindow?.postMessage({ zappy: gameIsPaused ? "pause" : "resume" }, "*");
}

/** @param {string} page */
async function showGame(page) {
  const own = (frame = document.createElement("iframe"));
  own.sandbox.add("allow-scripts");
  own.src = `${page}#projector&seconds=${gameSeconds}${asked.has("3d") ? "&3d" : ""}`;
  const ending = wait(Infinity);
  const end = interrupt;
  const giveUp = setTimeout(end, LOADING_SECONDS * 1000);
  onmessage = ({ source, data }) => {
    if (source !== own.contentWindow) return;
    clearTimeout(giveUp);
    // Space may have come while the game was loading.
    if (data.zappy === "ready" && gameIsPaused) tellGame();
    if (data.zappy === "ended") setTimeout(end, BANNER_SECONDS * 1000);
  };
  document.body.append(own);
  showStatus();
  let move = await ending;
  while (gameIsPaused && !move) move = await wait(POLL_SECONDS);
  own.remove();
  [frame, gameIsPaused] = [undefined, false];
  return move;
}

/** A game that was played again has a number such as 2-5-1.2. @param {string} key */
const placeOf = (key) => key.trim().replace(/^game |\.\d+$/g, "");

/** Returns how many steps the address skips, or -1 if it names none so far. @param {Step[]} steps */
function findStart(steps) {
  const [from, stage] = [asked.get("from"), asked.get("stage")];
  if (from) return steps.findIndex((step) => placeOf(step.key) === placeOf(from));
  return stage && stage !== "1" ? steps.findIndex((step) => parseInt(step.key) === Number(stage)) : 0;
}

/** Sets `shown`, unless the start that the address asks for is not there yet. @param {Step[]} steps */
async function begin(steps) {
  const start = findStart(steps);
  if (start >= 0) {
    shown = steps.slice(0, start).map((step) => step.key);
    notice = steps[start].board || !asked.get("from") ? "" : `Game ${steps[start].key} has nothing to show, so this is what follows it.`;
    return;
  }
  const missing = asked.get("from") ? `Game ${asked.get("from")}` : `Stage ${asked.get("stage")}`;
  notice = `${missing} has not been played. Waiting for it; → begins at the first game.`;
  showStatus();
  if ((await wait(POLL_SECONDS)) === "next") [shown, notice] = [[], ""];
}

/** Keeps the room's place for a reload, and in the address for another tab. @param {string} [key] */
function remember(key) {
  if (key) {
    asked.set("from", key);
    asked.delete("stage");
  }
  history.replaceState({ shown, boardsAreHeld }, "", `?${asked}`);
}

async function takeTurn() {
  /** @type {Step[]} */
  const steps = await (await get("programme.json")).json();
  if (!shown) return begin(steps);
  const showable = new Set(steps.filter((step) => step.board).map((step) => step.key));
  const seen = new Set(shown);
  // The last step, how the tournament stands, is never over.
  const waiting = steps.filter((step) => step.board && (!seen.has(step.key) || step === steps.at(-1)));
  const [step, isLast] = [waiting[0], waiting.length === 1];
  await showBoard(step.board ?? "");
  remember(isLast ? undefined : step.key);
  showStatus();
  let move = await wait(isLast ? POLL_SECONDS : boardSeconds);
  while (!isLast && boardsAreHeld && !move) move = await wait(POLL_SECONDS);
  notice = "";
  if (step.page && (!move || move === "next")) {
    move = await showGame(step.page);
    if (move === "back") return;
  }
  if (move === "back") {
    while (shown.length && !showable.has(shown.pop() ?? ""));
  } else if (move === "newest") {
    const newest = waiting.findLastIndex((each) => each.page);
    shown.push(...waiting.slice(0, newest < 0 ? -1 : newest).map((each) => each.key));
  } else if (!isLast) {
    shown.push(step.key);
  }
}

onresize = fit;
onkeydown = (event) => {
  // A key that is held down would race through the games, and give their results away.
  if (event.repeat || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === " ") {
    if (frame) gameIsPaused = !gameIsPaused;
    else boardsAreHeld = !boardsAreHeld;
    tellGame();
    remember();
    showStatus();
  } else if (Object.hasOwn(MOVES, event.key)) {
    interrupt(MOVES[event.key]);
  } else {
    return;
  }
  event.preventDefault();
};

for (;;) {
  try {
    await takeTurn();
  } catch {
    status.textContent = "The tournament does not answer; trying again.";
    await wait(POLL_SECONDS);
  }
}

export {};
