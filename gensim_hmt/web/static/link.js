// The Link page: its two panes, and the one that annotates a pasted text.
import { ask, byId, clearError, el, latest } from "./common.js";
import { conceptLabel, count } from "./link-parts.js";
import { startTables } from "./link-table.js";

function showMode(mode) {
  for (const each of ["text", "table"]) {
    byId(`${each}-pane`).hidden = each !== mode;
    byId(`mode-${each}`).setAttribute("aria-pressed", each === mode);
  }
  clearError();
}

// Offsets count code points, where a string's indices count halves of an emoji.
function marked(text, annotations) {
  const letters = Array.from(text);
  const nodes = document.createDocumentFragment();
  let at = 0;
  for (const { start, end, name, negated, text: mention } of annotations) {
    const title = negated ? `Denied: ${name}` : name;
    nodes.append(letters.slice(at, start).join(""), el("mark", { class: negated && "denied", title }, mention));
    at = end;
  }
  nodes.append(letters.slice(at).join(""));
  return nodes;
}

function draw(text, annotations, summary) {
  const rows = document.createDocumentFragment();
  for (const each of annotations) {
    rows.append(el("li", {},
      el("span", {}, el("bdi", {}, each.text), " ", each.negated && el("span", { class: "status denied" }, "denied")),
      conceptLabel(each), el("span", { class: "number quiet" }, each.probability.toFixed(2))));
  }
  byId("marked").replaceChildren(annotations.length ? marked(text, annotations) : "");
  byId("concepts").replaceChildren(rows);
  byId("found").textContent = summary;
}

const annotate = latest(async () => {
  const text = byId("text").value.toWellFormed?.() ?? byId("text").value;
  clearError();
  if (!text.trim()) return draw("", [], "None yet.");
  byId("found").textContent = "Reading…";
  const { results: [found], notes } = await ask("v1/annotate", { texts: [text] }).catch((error) => {
    draw("", [], "The text could not be read.");
    throw new Error(error.message.replace("texts[0]: String", "The text"));
  });
  const nDenied = found.filter((each) => each.negated).length;
  draw(text, found, found.length ? `${count(found.length, "mention")}, ${nDenied} denied.` : notes.at(-1).message);
});

byId("text").oninput = annotate;
for (const mode of ["text", "table"]) byId(`mode-${mode}`).onclick = () => showMode(mode);
if (location.hash.includes("table=")) showMode("table");
annotate(); // a browser may have put the text back
startTables();
