// The explorer. Its whole state lives in the address, after the #.
import { ask, byId, el, latest, query, say, signed } from "./common.js";
import { chip, passage, plot, shares } from "./passages.js";

const DEFAULTS = { tag: "", text: "", facet: "", mark: "entity", form: "raw", weights: "" };
const about = await ask("explore/about");
const facets = about.weights.map(([name]) => name);
// All that has a slider: the facets, and the keywords if the index has them.
const parts = [...facets, ...about.keywords];
let state = {};
let found = null;

// Own weights, or none for the index's.
function weights() {
  if (!state.weights) return state.facet ? { [state.facet]: 1 } : {};
  const numbers = state.weights.split("_");
  return Object.fromEntries(parts.map((name, index) => [name, Number(numbers[index] ?? 0)]));
}

function shownWeights() {
  const own = new Map(Object.entries(weights()));
  return parts.map((name, index) => (own.size ? own.get(name) : found?.weights[index] ?? about.weights[index]?.[1]) ?? 0);
}

function drawWeights() {
  shownWeights().forEach((weight, index) => {
    sliders[index].value = weight;
    outputs[index].value = signed(weight);
  });
}

function change(changes, isStep = true) {
  const next = Object.entries({ ...state, ...changes }).filter(([name, value]) => value !== DEFAULTS[name]);
  history[isStep ? "pushState" : "replaceState"](null, "", `#${query(next)}`);
  follow();
}

const pick = (tag) => change({ tag, text: "" });

function drawTexts() {
  if (!found) return;
  const { query: own, hits } = found;
  byId("query").replaceChildren(el("h2", {}, own.tag || "Query"), passage(own, state, facets));
  const guessed = own.estimated.filter((name) => weights()[name]);
  if (guessed.length) {
    const which = guessed.length > 3 ? `${guessed.length} of the weighted facets` : guessed.join(" or ");
    byId("query").append(el("p", { class: "quiet" }, `It mentions no concept of ${which}, so its other words stand in.`));
  }
  const cards = hits.map((hit, index) => el("li", { class: "card" },
    el("h3", {}, el("span", { class: "rank" }, String(index + 1)),
      el("button", { class: "link", onclick: () => pick(hit.tag) }, hit.tag),
      el("span", { class: "number" }, signed(hit.similarity))),
    passage(hit, state, facets), shares(hit, parts)));
  byId("hits").replaceChildren(...cards);
  if (!hits.length) byId("hits").append(el("li", { class: "card" }, found.note));
}

const drawMap = latest(async () => {
  const { facet, tag, text } = state;
  const map = await ask("explore/map", { facet, tag, text, hits: found?.hits.map((hit) => hit.tag) ?? [] });
  byId("map").replaceChildren(...plot(map, pick));
  byId("map-title").textContent = `Map of ${facet || "all facets"}`;
  byId("legend").textContent = `Q is the query, and numbers are its hits. Dots are ${map.points.length.toLocaleString()} of the documents; click one to go there.`;
});

let mapTimer;
const search = latest(async () => {
  found = await ask("explore/nearest", { tag: state.tag, text: state.text, weights: weights() });
  say("");
  drawWeights();
  drawTexts();
  // The map waits until a slider rests.
  clearTimeout(mapTimer);
  mapTimer = setTimeout(drawMap, 100);
});

const sliders = parts.map((name) => el("input", { type: "range", min: -1, max: 1, step: 0.01, "aria-label": name }));
const outputs = parts.map(() => el("output", { class: "number" }));
const labels = parts.map((name, index) =>
  el("label", { title: name }, chip(index), el("span", {}, name), sliders[index], outputs[index]));
// A typed query may weigh only the text and the keywords, so many types must not push them out of sight.
const nTypes = facets.length - (about.encoder === "paper" ? 0 : 1);
byId("sliders").append(...labels.slice(nTypes), ...labels.slice(0, nTypes));
sliders.forEach((slider, moved) => {
  slider.oninput = () => {
    const numbers = shownWeights().map((weight, index) => (index === moved ? slider.value : +weight.toFixed(3)));
    change({ weights: numbers.join("_") }, !state.weights);
  };
});

function follow() {
  const before = state;
  state = { ...DEFAULTS, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
  if (!state.tag && !state.text.trim()) state.tag = about.first;
  for (const name of ["text", "facet", "mark", "form"]) byId(name).value = state[name];
  drawWeights();
  if (["tag", "text", "facet", "weights"].some((name) => before[name] !== state[name])) search();
  else drawTexts();
}

const listDocuments = latest(async () => {
  const choices = await ask(`explore/documents?${query({ text: byId("pick").value })}`);
  byId("documents").replaceChildren(...choices.map(({ tag, title }) => el("option", { value: tag }, title)));
});

byId("about").textContent = `${about.documents.toLocaleString()} documents`;
byId("mark").options[1].text = about.encoder === "paper" ? "Attention" : "Token weights";
byId("facet").append(...facets.map((name) => el("option", { value: name }, name)));
byId("text").onchange = (event) => change({ text: event.target.value, tag: "" });
byId("pick").oninput = byId("pick").onfocus = listDocuments;
byId("pick").onchange = async ({ target }) => {
  if (!target.value) return;
  const [first] = await ask(`explore/documents?${query({ text: target.value })}`);
  if (!first) throw new Error(`No document's tag or first words hold “${target.value}”.`);
  target.value = "";
  pick(first.tag);
};
byId("facet").onchange = (event) => change({ facet: event.target.value, weights: "" });
for (const name of ["mark", "form"]) byId(name).onchange = (event) => change({ [name]: event.target.value });
byId("reset").onclick = () => change({ weights: "" });
byId("weights").open = innerWidth > 800;
addEventListener("hashchange", follow);
follow();
