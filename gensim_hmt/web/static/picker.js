// A box that finds concepts as one types. The arrows choose, Enter picks and Escape leaves.
import { el, latest } from "./common.js";

// `search(text)` gives objects with `concept`, `name` and `term`. `done` gets one of them, or null.
export function pickConcept(place, text, search, done) {
  const list = el("ul", { id: "picker-list", role: "listbox" });
  const input = el("input", {
    type: "search", role: "combobox", placeholder: "A concept's name or id", autocomplete: "off",
    "aria-label": "Find a concept", "aria-controls": list.id, "aria-expanded": "true",
  });
  const box = el("div", { class: "picker" }, input, list);
  let [found, foundFor, at, isEntered] = [[], null, 0, false];

  function finish(choice) {
    box.remove();
    done(choice);
  }

  function draw() {
    const options = found.map((each, index) =>
      el("li", { id: `picker-${index}`, role: "option", "aria-selected": String(index === at), onclick: () => finish(each) },
        el("bdi", {}, each.name), " ", el("span", { class: "quiet" }, each.concept, each.term !== each.name && ` · ${each.term}`)));
    list.replaceChildren(...(options.length ? options : [el("li", { class: "quiet" }, "No concept found. Try other words.")]));
    input.setAttribute("aria-activedescendant", options[at]?.id ?? "");
    options[at]?.scrollIntoView({ block: "nearest" });
  }

  // Enter may come before the answer to what was typed, and must not pick from an older list.
  function settle() {
    if (!isEntered || foundFor !== input.value || !box.isConnected) return;
    isEntered = false;
    if (found[at]) finish(found[at]);
  }

  const find = latest(async () => {
    const asked = input.value;
    found = asked.trim() ? await search(asked) : [];
    [foundFor, at] = [asked, 0];
    draw();
    settle();
  });

  input.oninput = () => {
    isEntered = false;
    find();
  };
  input.onkeydown = (event) => {
    event.stopPropagation();
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      at = Math.max(0, Math.min(at + step, found.length - 1));
      draw();
    } else if (event.key === "Enter") {
      isEntered = true;
      settle();
    } else if (event.key === "Escape") finish(null);
    else return;
    event.preventDefault();
  };
  place.replaceChildren(box);
  input.value = text;
  input.focus();
  input.select();
  find();
}
