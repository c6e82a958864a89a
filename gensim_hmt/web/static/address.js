// The explorer's view, as the address holds it after the #, and its steps in the history.

const DEFAULTS = { tag: "", text: "", facet: "", mark: "entity", form: "raw" };
const WEIGHT = "w.";

// `weights` maps names to numbers, and is empty unless the user set some.
export function readView(hash) {
  const fields = new URLSearchParams(hash.slice(1));
  const view = Object.fromEntries(Object.entries(DEFAULTS).map(([name, usual]) => [name, fields.get(name) ?? usual]));
  const named = [...fields].filter(([key]) => key.startsWith(WEIGHT)).map(([key, value]) => [key.slice(WEIGHT.length), value]);
  return { ...view, weights: new Map(named.map(([name, value]) => [name, Number(value) || 0])) };
}

export function addressOf(view) {
  const fields = Object.keys(DEFAULTS).filter((name) => view[name] !== DEFAULTS[name]).map((name) => [name, view[name]]);
  const counted = [...view.weights].filter(([, weight]) => weight);
  // If all are zero, one must stay, or the address would ask for the default weights.
  const weights = counted.length ? counted : [...view.weights].slice(0, 1);
  return `#${new URLSearchParams([...fields, ...weights.map(([name, weight]) => [WEIGHT + name, weight])])}`;
}

// What Back restores besides the address: the map's `camera` and how far the page was `scrolled`.
// Browsers limit how often a step of the history may be rewritten, so that waits for a pause.
const PAUSE = 100; // milliseconds
let writing = null;
export let step = history.state ?? {};

export function noteInStep(changes) {
  step = { ...step, ...changes };
  clearTimeout(writing);
  writing = setTimeout(() => history.replaceState(step, ""), PAUSE);
}

export function pushStep(address, next) {
  clearTimeout(writing);
  history.replaceState(step, "");
  step = next;
  history.pushState(step, "", address);
}

// The browser would scroll before the hits are there.
history.scrollRestoration = "manual";
addEventListener("popstate", () => {
  clearTimeout(writing);
  step = history.state ?? {};
});
