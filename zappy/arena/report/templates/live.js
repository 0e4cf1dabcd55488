// Reloads the report of a tournament that is under way. A finished report does not have this script.
// A refresh in a meta tag would not do: where the address has a #, it only jumps to that.

const PAUSE_MILLISECONDS = 5000;

const stored = document.querySelector("meta[name=zappy-stored]")?.outerHTML ?? "";
const strips = [...document.querySelectorAll(".scroll")];

/** A page from a disk cannot ask. One whose server is away must not become the browser's error page. */
async function mayHaveChanged() {
  if (location.protocol === "file:") return true;
  try {
    const response = await fetch(location.pathname, { cache: "no-store" });
    return response.ok && !(await response.text()).includes(stored);
  } catch {
    return false;
  }
}

async function look() {
  if (!(await mayHaveChanged())) return void setTimeout(look, PAUSE_MILLISECONDS);
  // The browser keeps the page's own place, but not that of a bracket which is scrolled sideways.
  history.replaceState({ lefts: strips.map((strip) => strip.scrollLeft) }, "");
  location.reload();
}

strips.forEach((strip, at) => (strip.scrollLeft = history.state?.lefts?.[at] ?? 0));
setTimeout(look, PAUSE_MILLISECONDS);

export {};
