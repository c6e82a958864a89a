// How the explorer shows a text, and why a hit is one: its keywords, shared concepts and shares.
import { el, signed } from "./common.js";

const N_COLOURS = 8;
const [N_SHARES, N_LISTED, N_NAMED] = [3, 6, 3];
// A weight or a share below this is shown as zero.
export const LEAST_SHOWN = 0.005;
const LEAST_COUNTING = 0.05; // of all that adds to a score
const KEYWORD_TITLES = {
  word: () => "A keyword of the query",
  character: () => "A character of the query, which counts for less than a word",
  concept: (name) => `The query's concept “${name}”`,
  narrower: (name) => `Narrower than the query's “${name}”, so it counts for less`,
};

// A facet's number stands wherever its colour does. Only types have colours.
export const chip = (index, isType = true) => el("span", { class: isType ? `chip hue${index % N_COLOURS}` : "chip" }, String(index + 1));

// The keywords have the colour of their marks.
export function partChip(index, { nTypes, keywordsPlace }) {
  const node = chip(index, index < nTypes);
  node.classList.toggle("keywords", index === keywordsPlace);
  return node;
}

// The types that count in a hit or in the query, heaviest first. A difference always counts.
function colouredTypes(view, { mark, parts, nTypes, weights }) {
  const places = [...parts.keys()].slice(0, nTypes).sort((a, b) => Math.abs(weights[b]) - Math.abs(weights[a]));
  const amounts = view.shares ?? weights;
  const total = amounts.reduce((sum, amount) => sum + Math.max(amount, 0), 0);
  return places.filter((place) => mark === "terms" || weights[place] < 0 || amounts[place] > LEAST_COUNTING * total);
}

function withKeywords(text, runs, form) {
  if (!runs) return [text];
  // The index's own words have no places in the raw text, so all of them are marked.
  const shown = form === "raw" ? runs : [[text, ...runs.find(([, kind]) => kind).slice(1)]];
  return shown.map(([run, kind, name]) => (kind ? el("b", { class: `keyword ${kind}`, title: KEYWORD_TITLES[kind](name) }, run) : run));
}

function token([, raw, words, term, types, weight], status, runs, { mark, form, parts }, coloured) {
  const text = form === "raw" ? raw : words;
  if (mark === "attention" && weight >= 0.05) {
    return el("mark", { class: `weight${Math.ceil(weight * 4)}`, title: `${Math.round(100 * weight)}% of the heaviest token` }, text);
  }
  if (mark !== "entity" && mark !== "terms") return text;
  const content = withKeywords(text, runs, form);
  if (status && form === "raw") return el("span", { class: "denied" }, el("s", {}, content), el("sup", {}, status));
  if (!term) return content;
  const title = [term, ...types].join(" · ");
  const numbers = coloured.filter((place) => types.includes(parts[place]));
  if (!types.length && mark === "terms") return el("mark", { class: "entity", title }, content);
  if (!numbers.length) return el("span", { class: "unweighted", title }, content);
  return el("mark", { class: `entity hue${numbers[0] % N_COLOURS}`, title }, content, el("sup", {}, numbers.map((index) => index + 1).join(",")));
}

function pieces(view, look, coloured) {
  const isRaw = look.form === "raw";
  const statuses = new Map([
    ...view.denied.map((place) => [place, "denied"]),
    ...view.other_person.map((place) => [place, "other person"]),
  ]);
  const matched = new Map(view.matched);
  const shown = view.tokens.flatMap((each, place) =>
    (isRaw || each[2] ? [isRaw ? each[0] : " ", token(each, statuses.get(place), matched.get(place), look, coloured)].flat() : []));
  return isRaw ? [...shown, view.rest] : shown;
}

// The text of `view`, and buttons for the rest of it, whose parts `readFrom(start)` fetches.
// `look` has the page's `mark` and `form`, the index's `parts`, and the search's `weights`.
export function passage(view, look, readFrom) {
  const coloured = colouredTypes(view, look);
  const text = el("p", { class: "passage", dir: "auto" });
  const more = el("button", { class: "more", onclick: readOn });
  const less = el("button", { class: "less", onclick: fold }, "Show less");
  const node = el("div", { class: "text" }, text, el("p", { class: "reading" }, more, less));
  // Kept on the answer, so that another highlighting leaves the text open.
  view.parts ??= [];
  const next = () => view.parts.at(-1)?.end ?? 0;

  function draw() {
    const shown = view.parts.length ? view.parts : [view];
    const [isCutBefore, nLeft] = [shown[0].start > 0, view.length - shown.at(-1).end];
    text.replaceChildren(isCutBefore ? "… " : "");
    for (const part of shown) text.append(...pieces(part, look, coloured));
    text.append(nLeft ? " …" : "");
    if (!view.shares) text.tabIndex = 0; // the query scrolls
    more.textContent = view.parts.length ? `Read on (${nLeft.toLocaleString()} more characters)` : "Show the whole text";
    more.hidden = !isCutBefore && !nLeft;
    less.hidden = !view.parts.length;
  }

  async function readOn() {
    const parts = view.parts;
    // A text whose start is all that is shown must grow at the first press.
    do {
      const start = next();
      const part = await readFrom(start);
      if (parts !== view.parts || start !== next()) return;
      parts.push(part);
    } while (next() <= view.end && next() < view.length && !view.start);
    const hadFocus = document.activeElement === more;
    draw();
    if (hadFocus && more.hidden) less.focus({ preventScroll: true });
  }

  function fold() {
    view.parts = [];
    draw();
    more.focus();
  }

  draw();
  return node;
}

// It explains only the marks that are in `node`.
export function keyTo(node, parts) {
  const samples = [
    [".word, .concept", "keyword", "keyword"],
    [".narrower", "keyword narrower", "narrower concept"],
    [".character", "keyword character", "single character"],
  ].filter(([selector]) => node.querySelector(selector)).map(([, kind, label]) => el("b", { class: kind }, label));
  const numbers = new Set([...node.querySelectorAll(".entity > sup")].flatMap((sup) => sup.textContent.split(",").map(Number)));
  const facets = [...numbers].sort((a, b) => a - b).map((number) =>
    el("span", { class: `sample hue${(number - 1) % N_COLOURS}` }, parts[number - 1], el("sup", {}, String(number))));
  return samples.length || facets.length ? ["Marked:", ...samples, ...facets] : [];
}

function folded(kind, lines, nShown, ...lead) {
  const rest = lines.slice(nShown);
  return el("div", { class: kind }, lead, el("ul", {}, lines.slice(0, nShown)),
    rest.length > 0 && el("details", {}, el("summary", {}, `${rest.length} more`), el("ul", {}, rest)));
}

export function shares(hit, look) {
  const { parts, weights } = look;
  const size = (index) => Math.abs(hit.shares[index]);
  const order = [...parts.keys()].filter(size).sort((a, b) => size(b) - size(a));
  const isEstimated = (index) => weights[index] > 0 && hit.estimated.includes(parts[index]);
  const lines = order.map((index) => el("li", {}, partChip(index, look),
    el("span", { class: "number" }, signed(hit.shares[index])), parts[index],
    isEstimated(index) && el("i", { class: "quiet", title: "The document mentions no concept of this facet" }, "estimated")));
  return folded("shares", lines, Math.min(N_SHARES, order.filter((index) => size(index) >= LEAST_SHOWN).length || 1));
}

export function matchedKeywords(hit, { weights, keywordsPlace }) {
  if (!weights[keywordsPlace]) return false;
  const lines = hit.keywords.map(({ asked, found }) =>
    el("li", {}, el("bdi", {}, asked), found && [el("span", { class: "quiet" }, " as "), el("bdi", {}, found)]));
  return folded("matched", lines, N_LISTED, el("span", { class: "quiet" }, lines.length ? "Matched" : "No keyword matched. It is a hit by its facets alone."));
}

// Those of the weighted facets come first.
export function sharedConcepts(hit, { parts, weights }) {
  const isWeighted = ({ types }) => types.some((name) => weights[parts.indexOf(name)]);
  const lines = [...hit.shared].sort((a, b) => isWeighted(b) - isWeighted(a)).map(({ concept, name, types }) =>
    el("li", { title: [concept ?? name, ...types].join(" · ") }, types.map((type) => chip(parts.indexOf(type))), el("bdi", {}, name)));
  return lines.length > 0 && folded("shared", lines, N_LISTED, el("span", { class: "quiet" }, "Both mention"));
}

function inBrackets(names) {
  const shown = names.length > N_NAMED ? [...names.slice(0, N_NAMED), "…"] : names;
  return names.length ? ` (${shown.join("; ")})` : "";
}

// For each type with a negative weight, whether the hit is different there, and if not, why.
export function differences(hit, query, { parts, nTypes, weights }) {
  const isPenalised = (place) => hit.shares[place] < 0;

  function verdict(place) {
    const name = parts[place];
    const amount = Math.abs(hit.shares[place]).toFixed(2);
    if (!isPenalised(place)) return `Different: names ${query.estimated.includes(name) ? "some" : "other"} ${name}${inBrackets(hit.named[name])}, so it gains ${amount}`;
    const lost = `so it loses ${amount}`;
    if (hit.estimated.includes(name)) return `Not different: names no ${name}, ${lost}`;
    const same = hit.shared.filter(({ types }) => types.includes(name)).map((concept) => concept.name);
    if (!same.length) return `Not different: names a kind of the query's ${name}, ${lost}`;
    return `Not different: names the same ${name}${inBrackets(same)}, ${lost}`;
  }

  const places = [...parts.keys()].filter((place) => place < nTypes && weights[place] < 0);
  const lines = places.map((place) => el("li", { class: isPenalised(place) && "penalised" }, chip(place), verdict(place)));
  return lines.length > 0 && el("ul", { class: "differences" }, lines);
}
