// The explorer. Its whole view lives in the address, and each view is a step for Back.
import { addressOf, noteInStep, pushStep, readView, step } from "./address.js";
import { ask, byId, clearError, el, newest, query, signed } from "./common.js";
import { differences, keyTo, LEAST_SHOWN, matchedKeywords, passage, sharedConcepts, shares } from "./passages.js";
import { weightsPanel } from "./weights.js";

const about = await ask("explore/about");
const facets = about.weights.map(([name]) => name);
// All that has a slider: the types, then `text` and the keywords if the index has them.
const parts = [...facets, ...about.keywords];
const layout = { parts, nTypes: about.types.length, keywordsPlace: facets.length };
const N_NAMED = 3;
let view = null;
let found = null; // the last answer, with the view that `asked` for it and its `request`
let drawnSubject = null;
let hasClickOpened = false;
// What the next answer must do, besides being drawn.
const due = { arrange: true, reveal: false, scroll: true };

const panel = weightsPanel(layout, {
  preview: (weights) => show({ ...view, weights }, { keepsRows: true }),
  commit: (weights) => go({ weights }, { keepsRows: true }),
});
// The map is fetched after the first hits, which need not wait for it.
let map = null;
let drawnMap = null;

function viewInAddress() {
  const next = readView(location.hash);
  return next.tag || next.text.trim() ? next : { ...next, tag: about.first, text: "" };
}

// No weights ask for the index's own.
function askedWeights({ weights, facet }) {
  return weights.size || !facet ? weights : new Map([[facet, 1]]);
}

const subjectOf = ({ tag, text }) => JSON.stringify([tag, text]);
const mapOf = ({ facet, tag, text }) => JSON.stringify([facet, tag, text]);
const requestOf = (some) => addressOf({ ...some, mark: "", form: "" });
const byPart = (weights) => parts.map((name) => weights.get(name) ?? 0);

function drawWeights() {
  const usual = view.facet ? byPart(new Map([[view.facet, 1]])) : found?.default_weights ?? byPart(new Map(about.weights));
  const own = [...about.types.keys()].filter((place) => found && !found.query.estimated.includes(parts[place]));
  panel.show(view.weights.size ? byPart(view.weights) : usual, usual, own);
  byId("reset").disabled = !view.weights.size;
  byId("overruled").hidden = !(view.facet && view.weights.size);
  byId("overruled").textContent = `These weights rank the hits, and the map shows ${view.facet}. Reset them to rank by ${view.facet} alone.`;
}

// Every facet whose weight the user changed is named. Of the others, the heaviest are.
function guessNote() {
  const { query: own, weights, default_weights: usual, asked } = found;
  if (!askedWeights(asked).size) return "";
  const guessed = own.estimated.map((name) => parts.indexOf(name)).sort((a, b) => weights[b] - weights[a]);
  const wanted = guessed.filter((place) => weights[place] >= LEAST_SHOWN);
  const changed = wanted.filter((place) => Math.abs(weights[place] - usual[place]) > 2 * LEAST_SHOWN);
  const named = changed.length ? changed : wanted.slice(0, N_NAMED);
  const avoided = guessed.filter((place) => weights[place] < 0);
  const names = (places) => places.map((place) => parts[place]).join(" or ");
  const nOthers = wanted.length - named.length;
  return [
    named.length && `The query mentions no concept of ${names(named)}, so its other words stand in.`,
    nOthers && `So they do for ${nOthers} more ${nOthers > 1 ? "facets" : "facet"}.`,
    avoided.length && `The query names no ${names(avoided)} to differ from, so any will do.`,
  ].filter(Boolean).join(" ");
}

function hitCard(hit, index, look, reader) {
  return el("li", { class: "card" },
    el("h3", {}, el("span", { class: "rank" }, String(index + 1)),
      el("button", { class: "link", title: "Open it, and find those like it", onclick: () => open(hit.tag) }, hit.tag),
      hit.start > 0 && el("bdi", { class: "title quiet" }, hit.title),
      el("span", { class: "number" }, signed(hit.similarity))),
    passage(hit, look, reader(hit.tag)), differences(hit, found.query, look),
    matchedKeywords(hit, look), sharedConcepts(hit, look), shares(hit, look));
}

function drawTexts() {
  const { query: own, hits, weights, asked } = found;
  const look = { ...layout, mark: view.mark, form: view.form, weights };
  const reader = (hit) => (start) => ask("explore/text", { ...bodyOf(asked), hit, start });
  byId("query").replaceChildren(el("h2", {}, own.tag || "Query"), passage(own, look, reader("")));
  byId("guessed").textContent = guessNote();
  const cards = hits.map((hit, index) => hitCard(hit, index, look, reader));
  byId("hits").replaceChildren(...(hits.length ? cards : [el("li", { class: "card" }, found.note)]));
  byId("key").replaceChildren(...keyTo(byId("hits"), parts));
}

function drawFailure(error) {
  // If only the weights failed the query stays, so that the sliders below it do not jump.
  if (drawnSubject !== subjectOf(view)) {
    byId("query").replaceChildren(el("h2", {}, view.tag || "Query"), el("p", { class: "passage", dir: "auto" }, view.text));
  }
  for (const id of ["key", "guessed", "hits"]) byId(id).replaceChildren();
  byId("reason").textContent = error.message;
}

// Until the next view's map has come, the camera's moves belong to no step.
function noteCamera(camera) {
  if (drawnMap === mapOf(view)) noteInStep({ camera });
}

const drawMap = newest(async (signal) => {
  const [{ facet, tag, text }, mapped] = [view, found];
  const isCurrent = () => mapped === found && mapped?.request === requestOf(view);
  if (!isCurrent()) return;
  const [answer, { documentMap }] = await Promise.all([
    ask("explore/map", { facet, tag, text, hits: mapped.hits.map((hit) => hit.tag) }, signal), import("./map.js")]);
  if (!isCurrent()) return;
  map ??= documentMap(open, noteCamera);
  map.show(answer, mapped.hits, step.camera);
  drawnMap = mapOf(view);
  byId("map-title").textContent = `Map of ${facet || "all facets"}`;
});

function setBusy(isBusy) {
  byId("searching").textContent = isBusy ? "Searching…" : "";
  byId("results").setAttribute("aria-busy", isBusy);
}

const bodyOf = (asked) => ({ tag: asked.tag, text: asked.text, weights: Object.fromEntries(askedWeights(asked)) });

async function nearest(asked, signal) {
  const unknown = [...askedWeights(asked).keys()].find((name) => !parts.includes(name));
  if (unknown !== undefined) throw new Error(`This index has no facet “${unknown}”. Reset the weights, or choose a facet.`);
  return ask("explore/nearest", bodyOf(asked), signal);
}

const fetchHits = newest(async (signal) => {
  const [asked, request] = [view, requestOf(view)];
  const [answer, error] = await nearest(asked, signal).then((value) => [value], (reason) => [null, reason]);
  if (signal.aborted) return;
  const isCurrent = request === requestOf(view);
  // While a slider moves, hits that are a moment old are better than none.
  if (!isCurrent && (error || subjectOf(asked) !== subjectOf(view))) return;
  found = answer && { ...answer, asked, request };
  byId("failure").hidden = !error;
  if (error) drawFailure(error);
  else drawTexts();
  drawnSubject = subjectOf(view);
  map?.clearMarkers();
  if (!isCurrent) return;
  drawWeights();
  if (due.arrange) panel.arrange();
  if (due.reveal) revealQuery();
  if (due.scroll) scrollTo(0, step.scrolled ?? 0);
  Object.assign(due, { arrange: due.arrange && Boolean(error), reveal: false, scroll: false });
  setBusy(false);
  drawMap();
});

function search() {
  clearError();
  setBusy(true);
  fetchHits();
}

function revealQuery() {
  byId("query").focus({ preventScroll: true });
  byId("query").scrollIntoView({ block: "nearest" });
}

// `insists` searches even if nothing has changed, so that a failure can be retried.
function show(next, { keepsRows = false, insists = false } = {}) {
  const before = view;
  view = next;
  // What was typed and not yet sent stays in the box.
  if (!before || subjectOf(before) !== subjectOf(view)) byId("text").value = view.text;
  for (const name of ["facet", "mark", "form"]) byId(name).value = view[name];
  drawWeights();
  if (insists || !before || requestOf(before) !== requestOf(view)) {
    due.arrange ||= !keepsRows;
    search();
  } else if (found) drawTexts();
}

function go(changes, options) {
  const address = addressOf({ ...view, ...changes });
  if (address !== addressOf(viewInAddress())) {
    const isSameMap = mapOf({ ...view, ...changes }) === mapOf(view);
    noteInStep({ scrolled: scrollY });
    pushStep(address, isSameMap ? step : {});
  }
  due.scroll = false;
  show(viewInAddress(), options);
}

// By Back, Forward or an edited address.
function returnToStep() {
  const next = viewInAddress();
  const isNewSearch = requestOf(next) !== requestOf(view);
  Object.assign(due, { reveal: false, scroll: isNewSearch || due.scroll });
  drawnMap = null;
  show(next);
  if (!isNewSearch) drawMap();
}

// The first click of two may put something else under the pointer, or be undone by the second.
function ignoreSecondClick(event) {
  if (event.detail < 2 || event.target.closest("#zoom-in, #zoom-out, #text, #pick")) return;
  // A press only selects words, unless the page has moved under it.
  if (event.type === "mousedown" && !hasClickOpened) return;
  event.preventDefault();
  event.stopPropagation();
}

function open(tag) {
  hasClickOpened = true;
  due.reveal = true;
  go({ tag, text: "" }, { insists: true });
}

const listDocuments = newest(async (signal) => {
  const choices = await ask(`explore/documents?${query({ text: byId("pick").value })}`, undefined, signal);
  byId("documents").replaceChildren(...choices.map(({ tag, title }) => el("option", { value: tag }, title)));
});

async function openPicked() {
  const text = byId("pick").value;
  if (!text.trim()) return search();
  const before = view;
  const [first] = await ask(`explore/documents?${query({ text })}`);
  if (view !== before) return; // the user has gone on meanwhile
  if (!first) throw new Error(`No document's tag or first words hold “${text}”.`);
  byId("pick").value = "";
  open(first.tag);
}

byId("mark").querySelector("[value=attention]").text = about.encoder === "paper" ? "Attention" : "Token weights";
byId("facet").append(...facets.map((name) => el("option", { value: name }, name)));
byId("by-text").onsubmit = (event) => {
  event.preventDefault();
  const text = byId("text").value;
  go(text.trim() ? { text, tag: "" } : { text: "" }, { insists: true });
};
byId("by-document").onsubmit = (event) => {
  event.preventDefault();
  openPicked();
};
byId("pick").onfocus = listDocuments;
byId("pick").oninput = ({ inputType, target }) => {
  // A choice from the list arrives as an input that nobody typed.
  const isChosen = [undefined, "", "insertReplacementText"].includes(inputType)
    && [...byId("documents").options].some((option) => option.value === target.value);
  if (isChosen) openPicked();
  else listDocuments();
};
for (const name of ["facet", "mark", "form"]) byId(name).onchange = (event) => go({ [name]: event.target.value });
byId("retry").onclick = search;
addEventListener("popstate", returnToStep);
addEventListener("scroll", () => due.scroll || noteInStep({ scrolled: scrollY }));
addEventListener("mousedown", (event) => { hasClickOpened &&= event.detail > 1; }, true);
for (const kind of ["mousedown", "click"]) addEventListener(kind, ignoreSecondClick, true);
show(viewInAddress());
// After the first search is sent, since a page's first formatted number is slow.
byId("about").textContent = `${about.documents.toLocaleString()} documents`;
