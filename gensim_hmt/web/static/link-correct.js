// Correcting a linked column, phrase by phrase. Nothing shows as corrected until it is saved.
import { ask, byId, clearError, el, query, say } from "./common.js";
import { namesOf, optionsOf, phraseCard, phraseRow, rowContext } from "./link-parts.js";
import { pickConcept } from "./picker.js";

let list = null; // of the open column: its phrases, the place among them, the ticks, and what to undo
let waiting = [];
let isBusy = false;
let isChoosing = false; // among the options of a <select>, by keyboard

const current = () => list.phrases[list.at];

// Keys come faster than answers. Each waits for those before it, and is dropped if one fails,
// since it was meant for a phrase that did not come up.
async function inTurn(action) {
  waiting.push(action);
  if (isBusy) return;
  isBusy = true;
  while (waiting.length) {
    try {
      clearError();
      await waiting.shift()(list);
    } catch (error) {
      waiting = [];
      closePicker();
      say(error.message, true);
    }
  }
  isBusy = false;
}

function closePicker() {
  if (byId("picker").contains(document.activeElement)) byId("card").focus({ preventScroll: true });
  byId("picker").replaceChildren();
}

export function closePhrases() {
  [list, waiting] = [null, []];
  closePicker();
  byId("work").hidden = true;
}

export async function openPhrases(path, show, onCounts) {
  const own = (list = { path, show, onCounts, phrases: [], at: 0, hasMore: true, undos: [] });
  byId("phrases").replaceChildren();
  await loadMore(own);
  if (own !== list) return;
  byId("work").hidden = false;
  moveTo(0);
  // A closed list of choices changes at every arrow key, and must keep the focus meanwhile.
  if (!isChoosing) byId("card").focus({ preventScroll: true });
}

function rowFor(phrase, index) {
  return phraseRow(phrase, () => {
    closePicker();
    inTurn(() => moveTo(index));
    byId("card").focus();
  });
}

async function loadMore(own) {
  const after = own.phrases.at(-1)?.number ?? -1;
  const page = await ask(`${own.path}/phrases?${query({ show: own.show, after })}`);
  if (own !== list) return;
  for (const phrase of page.phrases) byId("phrases").append(rowFor(phrase, own.phrases.push(phrase) - 1));
  byId("more").hidden = !(own.hasMore = page.has_more);
  own.onCounts(page);
}

function drawCard() {
  const phrase = current();
  const end = list.phrases.length ? "That was the last one. Download the table below." : "There are no such rows.";
  byId("phrase").replaceChildren(...(phrase ? phraseCard(phrase, list.choice, flip) : [el("p", {}, end)]));
  byId("context").replaceChildren(phrase ? rowContext(phrase) : "");
  for (const id of ["keep", "none", "other", "add"]) byId(id).disabled = !phrase;
  byId("undo").disabled = !list.undos.length;
  byId("forget").hidden = !phrase?.correction;
}

function moveTo(index) {
  const box = byId("phrases");
  box.children[list.at]?.removeAttribute("aria-current");
  list.at = Math.max(0, Math.min(index, list.phrases.length));
  list.choice = current() && optionsOf(current());
  const row = box.children[list.at];
  row?.setAttribute("aria-current", "true");
  // Only the list scrolls, so that on a phone the card stays in sight.
  if (row) box.scrollTop = row.offsetTop - (box.clientHeight - row.offsetHeight) / 2;
  drawCard();
}

async function step(own, by) {
  if (own.at + by >= own.phrases.length && own.hasMore) await loadMore(own);
  if (own === list) moveTo(own.at + by);
}

function flip(index) {
  const concept = list.choice?.options[index]?.concept;
  if (concept !== undefined && !list.choice.ticked.delete(concept)) list.choice.ticked.add(concept);
}

// `concepts` are ids, or null to take the correction back. False if another list is open by now.
async function store(own, index, concepts) {
  const path = `${own.path}/phrases/${own.phrases[index].number}/${concepts ? "correct" : "forget"}`;
  const answer = await ask(path, { concepts });
  if (own !== list) return false;
  const { phrase } = answer;
  own.phrases[index] = phrase;
  byId("phrases").children[index].replaceWith(rowFor(phrase, index));
  own.onCounts(answer);
  say(concepts ? `Saved “${phrase.phrase}” as ${namesOf(phrase.correction)}.` : `“${phrase.phrase}” has no correction now.`);
  return true;
}

async function correct(own, concepts) {
  if (!current()) return;
  const undo = { index: own.at, concepts: current().correction?.map((link) => link.concept) ?? null };
  if (!(await store(own, own.at, concepts))) return;
  own.undos.push(undo);
  await step(own, concepts ? 1 : 0);
}

// The box opens at once, or the letters typed for it would be taken as commands.
function search(action) {
  if (!current()) return;
  const find = (text) => ask("link/concepts", { text });
  pickConcept(byId("picker"), isBusy ? "" : current().phrase.slice(0, 1000), find, (link) => {
    byId("card").focus({ preventScroll: true });
    if (link) inTurn((own) => current() && action(own, link));
  });
}

const ACTIONS = {
  keep(own) {
    if (own.choice?.ticked.size === 0) throw new Error("Tick a concept first, or choose No concept.");
    return current() && correct(own, [...own.choice.ticked]);
  },
  none: (own) => correct(own, []),
  forget: (own) => current()?.correction && correct(own, null),
  more: loadMore,
  next: (own) => step(own, 1),
  previous: (own) => step(own, -1),
  async undo(own) {
    const last = own.undos.at(-1);
    if (last && (await store(own, last.index, last.concepts))) moveTo(own.undos.pop().index);
  },
};

const SEARCHES = {
  other: (own, link) => correct(own, [link.concept]),
  add({ choice }, link) {
    if (!choice.options.some((each) => each.concept === link.concept)) choice.options.push({ ...link, probability: null });
    choice.ticked.add(link.concept);
    drawCard();
  },
};

function run(name) {
  closePicker();
  if (SEARCHES[name]) search(SEARCHES[name]);
  else inTurn(ACTIONS[name]);
}

function pickNumber(index, isTick) {
  closePicker();
  inTurn(async (own) => {
    const link = own.choice?.options[index];
    if (link && !isTick) return correct(own, [link.concept]);
    flip(index);
    drawCard();
  });
}

for (const id of ["keep", "none", "other", "add", "undo", "forget", "more"]) {
  byId(id).onclick = () => {
    byId("card").focus({ preventScroll: true }); // or Enter would press this button again
    run(id);
  };
}

const KEYS = {
  enter: "keep", n: "none", "/": "other", "+": "add", "=": "add", u: "undo", x: "forget",
  j: "next", k: "previous",
};

addEventListener("pointerdown", () => (isChoosing = false));
addEventListener("keydown", (event) => {
  const isSelect = event.target.matches("select");
  isChoosing = isSelect && event.key !== "Enter";
  if (!list || byId("work").offsetParent === null || event.ctrlKey || event.metaKey || event.altKey) return;
  if (isSelect || event.target.matches("textarea, input:not([type=checkbox])")) return;
  if (event.key === "Enter" && event.target.matches("button, a")) return;
  const name = KEYS[event.key.toLowerCase()];
  const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1];
  if (!name && !digit) return;
  event.preventDefault();
  // A held key must not answer for phrases that nobody has seen.
  if (event.repeat && name !== "next" && name !== "previous") return;
  if (name) run(name);
  else pickNumber(digit - 1, event.shiftKey);
});
