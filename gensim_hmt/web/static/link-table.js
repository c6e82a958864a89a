// Uploading a table, linking one of its columns, and downloading it. The address holds the choices.
import { ask, byId, clearError, el, query, save, say, send } from "./common.js";
import { closePhrases, openPhrases } from "./link-correct.js";
import { count } from "./link-parts.js";

const MAX_BYTES = 64 * 2 ** 20;
let file = null; // unknown after a reload, so another sheet or encoding then needs it chosen again
let table = null;
let turn = 0; // grows with every choice, so that the work for an earlier one stops

const tell = (error) => say(error.message, true);
const reveal = (id, isShown) => (byId(id).closest("label").hidden = !isShown);
const columnPath = () => `link/tables/${table.id}/${byId("column").value}`;
const warn = (messages) => byId("warnings").replaceChildren(...messages.map((text) => el("li", {}, text)));

function report(text) {
  byId("progress").textContent = table ? `${table.name}, ${count(table.rows, "row")}. ${text}` : text;
}

function showCorrections(n) {
  byId("corrections").textContent = n ? `${count(n, "correction")} saved so far.` : "Corrections are saved as you make them.";
  byId("examples").disabled = !n;
}

function showCounts({ counts, corrections }) {
  const parts = Object.entries(counts).filter(([, n]) => n).map(([status, n]) => `${n.toLocaleString("en")} ${status}`);
  report(parts.length ? `${parts.join(", ")}.` : "");
  if (corrections !== undefined) showCorrections(corrections);
}

function startOver() {
  clearError();
  closePhrases();
  byId("output").hidden = true;
  reveal("show", false);
  warn(table?.warnings ?? []);
  const choices = table && { table: table.id, column: byId("column").value, show: byId("show").value };
  history.replaceState(null, "", choices ? `#${query(choices)}` : location.pathname);
  return ++turn;
}

async function linkColumn() {
  const mine = startOver();
  if (!byId("column").value) return report("Choose the column to link.");
  const path = columnPath();
  report("Linking…");
  let step;
  do {
    step = await ask(`${path}/link`, {}).catch((error) => {
      if (mine === turn) report("Linking stopped.");
      throw error;
    });
    if (mine !== turn) return;
    report(`Linked ${step.done.toLocaleString("en")} of ${count(step.total, "distinct phrase")}…`);
  } while (step.done < step.total);
  warn([...table.warnings, ...step.warnings]);
  byId("output").hidden = false;
  reveal("show", true);
  await openPhrases(path, byId("show").value, showCounts);
}

function showTable(column) {
  const option = ({ name, example }, place) =>
    el("option", { value: place }, name || `Column ${place + 1}`, example && ` (${example.slice(0, 30)})`);
  byId("column").replaceChildren(el("option", { value: "" }, "Choose…"), ...table.columns.map(option));
  byId("column").value = table.columns.length === 1 ? "0" : table.columns[column] ? column : "";
  byId("sheet").replaceChildren(...table.sheets.map((name) => el("option", { value: name, selected: name === table.sheet }, name)));
  byId("format").value = table.sheet ? "xlsx" : /\.(tsv|tab)$/i.test(table.name) ? "tsv" : "csv";
  reveal("column", true);
  reveal("sheet", file && table.sheets.length > 1);
  reveal("encoding", file && !table.sheet);
  byId("column").focus();
  return linkColumn();
}

async function upload(sheet = "") {
  table = null;
  const mine = startOver();
  reveal("column", false);
  reveal("sheet", sheet);
  // It stays if the reading fails, since another encoding may be the remedy.
  reveal("encoding", !/\.xlsx$/i.test(file.name));
  try {
    if (file.size >= MAX_BYTES) throw new Error("A table may have 64 MiB. For a larger one, use gensim-hmt link table.");
    report(`Reading ${file.name}…`);
    const read = await ask(`link/tables?${query({ name: file.name, encoding: byId("encoding").value, sheet })}`, file);
    if (mine !== turn) return;
    table = read;
  } catch (error) {
    if (mine === turn) report("");
    throw error;
  }
  await showTable("");
}

async function download(path) {
  say("Preparing the file…");
  say(`Downloaded ${await save(await send(path))}.`);
}

export function startTables() {
  byId("open").onclick = () => byId("file").click();
  byId("file").onchange = () => {
    file = byId("file").files[0] ?? file;
    byId("file").value = ""; // or choosing the same file again would do nothing
    byId("encoding").value = "";
    if (file) upload().catch(tell);
  };
  byId("encoding").onchange = () => upload().catch(tell);
  byId("sheet").onchange = () => upload(byId("sheet").value).catch(tell);
  byId("column").onchange = byId("show").onchange = () => linkColumn().catch(tell);
  byId("download").onclick = () => download(`${columnPath()}/download/${byId("format").value}`).catch(tell);
  byId("examples").onclick = () => download("link/corrections").catch(tell);
  return restore().catch(tell);
}

async function restore() {
  const about = await ask("link/about");
  byId("uncalibrated").hidden = about.is_calibrated;
  byId("option").textContent = `--examples ${/\s/.test(about.file) ? `"${about.file}"` : about.file}`;
  showCorrections(about.corrections);

  const address = new URLSearchParams(location.hash.slice(1));
  if (!address.get("table") || file) return;
  table = await ask(`link/tables/${encodeURIComponent(address.get("table"))}`);
  byId("show").value = address.get("show");
  byId("show").value ||= "open";
  await showTable(address.get("column"));
}
