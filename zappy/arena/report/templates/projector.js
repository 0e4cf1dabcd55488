// Shows a tournament's games one after another, and before each the board as it stood then.
// The address may give ?from=GAME, ?stage=N, ?seconds=N for a game and ?board=N for the board.

const asked = new URLSearchParams(location.search);
const gameSeconds = Number(asked.get("seconds")) || 45;
const boardSeconds = Number(asked.get("board")) || 8;
const [POLL_SECONDS, LOADING_SECONDS, BANNER_SECONDS] = [2, 20, 6];

const board = document.getElementById("board");
const status = document.getElementById("status");
/** The keys of the games that have had their turn, in that order. */
const shown = [];
let isHeld = false;
/** Ends the current wait, with the move that a key asked for. */
let interrupt = () => {};

function wait(seconds) {
  return new Promise((resolve) => {
    interrupt = resolve;
    if (seconds < Infinity) setTimeout(resolve, seconds * 1000);
  });
}

async function get(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(response.statusText);
  status.textContent = isHeld ? "Held." : "";
  return response;
}

function fit() {
  const content = board.querySelector(".fitted");
  if (!content) return;
  const { clientWidth, clientHeight } = content.parentElement;
  const scale = Math.min(clientWidth / content.offsetWidth, clientHeight / content.offsetHeight, 3);
  content.style.transform = `translate(-50%, -50%) scale(${scale})`;
}

async function showBoard(key) {
  board.innerHTML = await (await get(key ? `board?before=${key}` : "board")).text();
  fit();
}

async function showGame(game) {
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts";
  frame.src = `${game.page}#projector&seconds=${gameSeconds}`;
  const ending = wait(Infinity);
  const end = interrupt;
  const giveUp = setTimeout(end, LOADING_SECONDS * 1000);
  onmessage = ({ source, data }) => {
    if (source !== frame.contentWindow) return;
    clearTimeout(giveUp);
    if (data.zappy === "ended") setTimeout(end, BANNER_SECONDS * 1000);
  };
  document.body.append(frame);
  const move = await ending;
  frame.remove();
  return move;
}

function isBeforeTheStart(game, games) {
  const first = games.findIndex((each) => each.key === asked.get("from"));
  return games.indexOf(game) < first || parseInt(game.key) < Number(asked.get("stage"));
}

async function takeTurn() {
  const games = await (await get("programme.json")).json();
  const waiting = games.filter((each) => !shown.includes(each.key) && !isBeforeTheStart(each, games));
  const [game] = waiting;
  await showBoard(game?.key);
  let move = await wait(game ? boardSeconds : POLL_SECONDS);
  while (game && isHeld && !move) move = await wait(POLL_SECONDS);
  if (game && !move) move = await showGame(game);
  if (move === "back") shown.pop();
  else if (move === "newest") shown.push(...waiting.slice(0, -1).map((each) => each.key));
  else if (game) shown.push(game.key);
}

onresize = fit;
onkeydown = ({ key }) => {
  const move = { ArrowRight: "next", PageDown: "next", ArrowLeft: "back", PageUp: "back", End: "newest" }[key];
  if (move) interrupt(move);
  if (key === " ") {
    isHeld = !isHeld;
    status.textContent = isHeld ? "Held." : "";
  }
};

for (;;) {
  try {
    await takeTurn();
  } catch {
    status.textContent = "The tournament does not answer; trying again.";
    await wait(POLL_SECONDS);
  }
}
