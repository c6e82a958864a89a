// The weights' panel: for each facet, and the keywords, a slider with "Same" and "Different".
import { byId, el, signed } from "./common.js";
import { LEAST_SHOWN, partChip } from "./passages.js";

const PRESETS = { Same: 1, Different: -1 };
const PRESET_TITLES = {
  Same: (name) => `Prefer documents with the query's ${name}`,
  Different: (name) => `Prefer documents that name ${name}, but none of the query's`,
};
const [N_OWN, N_HEAVIEST] = [4, 3]; // how many of each are in sight before "Show all"

// A facet that counts a little must not look as if it did not count.
const spelled = (weight) => (weight && Math.abs(weight) < LEAST_SHOWN ? (weight < 0 ? ">−0.01" : "<0.01") : signed(weight));

// One drag, or one held key, commits once, so that it is one step for Back.
function makeSlider(name, weightsAt, preview, commit) {
  let [isKeyDown, pending] = [false, null];

  function rest() {
    if (!pending || isKeyDown) return;
    commit(pending);
    pending = null;
  }

  function release() {
    isKeyDown = false;
    rest();
  }

  return el("input", {
    type: "range", min: -1, max: 1, step: 0.01, "aria-label": name,
    oninput: ({ target }) => preview(pending = weightsAt(target.valueAsNumber)),
    onkeydown: () => { isKeyDown = true; },
    onchange: rest, onkeyup: release, onpointerup: release, onblur: release,
  });
}

// `preview` gets the weights by name while a slider moves, and `commit` when it rests.
export function weightsPanel({ parts, nTypes, keywordsPlace }, { preview, commit }) {
  const places = [...parts.keys()];
  let [weights, defaults, own] = [parts.map(() => 0), parts.map(() => 0), []];
  let inSight = new Set();
  let showsAll = false;

  const heaviestFirst = (some) => [...some].sort((a, b) => Math.abs(weights[b]) - Math.abs(weights[a]));

  // The others stay as they are shown, so that the address is short. The query's own stay anyway.
  function withWeight(moved, weight) {
    const tidy = (value, place) => (Math.abs(value) >= LEAST_SHOWN || own.includes(place) ? +value.toPrecision(2) : 0);
    const next = weights.map((value, place) => tidy(place === moved ? weight : value, place));
    const isDefault = next.every((value, place) => value === tidy(defaults[place], place));
    return new Map(isDefault ? [] : next.map((value, place) => [parts[place], value]));
  }

  function makeRow(name, place) {
    const slider = makeSlider(name, (weight) => withWeight(place, weight), preview, commit);
    const output = el("output", { class: "number", "aria-live": "off" });
    const buttons = Object.entries(place < nTypes ? PRESETS : {}).map(([label, weight]) => el("button", {
      value: weight, "aria-label": `${label}: ${name}`, title: PRESET_TITLES[label](name),
      onclick: () => commit(withWeight(place, weights[place] === weight ? defaults[place] : weight)),
    }, label));
    const node = el("li", {}, partChip(place, { nTypes, keywordsPlace }), el("span", { class: "name" }, name), el("span", { class: "presets" }, buttons), slider, output);
    return { node, slider, output, buttons };
  }

  const rows = parts.map(makeRow);

  function draw() {
    const heaviest = heaviestFirst(places).slice(0, N_HEAVIEST).filter((place) => Math.abs(weights[place]) >= LEAST_SHOWN);
    for (const place of heaviest) inSight.add(place);
    rows.forEach(({ node, slider, output, buttons }, place) => {
      node.hidden = !showsAll && !inSight.has(place);
      node.classList.toggle("own", own.includes(place));
      slider.value = weights[place];
      output.value = spelled(weights[place]);
      for (const button of buttons) button.setAttribute("aria-pressed", weights[place] === Number(button.value));
    });
    byId("heaviest").textContent = heaviest.length ? `heaviest: ${signed(weights[heaviest[0]])} ${parts[heaviest[0]]}` : "";
    byId("more").hidden = inSight.size === parts.length;
    byId("more").textContent = showsAll ? "Show fewer" : `Show all ${parts.length}`;
    byId("more").setAttribute("aria-expanded", showsAll);
  }

  // Not for a change made in the panel, whose rows must stay under the pointer.
  function arrange() {
    const [first, general] = [heaviestFirst(own), places.slice(nTypes)];
    const order = [...new Set([...first, ...general, ...heaviestFirst(places)])];
    const areFew = nTypes <= N_OWN + 1;
    const chosen = places.filter((place) => weights[place] < 0 || weights[place] === PRESETS.Same);
    inSight = new Set(areFew ? places : [...first.slice(0, N_OWN), ...general, ...chosen]);
    const focused = document.activeElement;
    byId("sliders").append(...order.map((place) => rows[place].node));
    draw();
    if (byId("sliders").contains(focused)) focused.focus({ preventScroll: true });
  }

  byId("more").onclick = () => {
    showsAll = !showsAll;
    if (showsAll) draw();
    else arrange();
  };
  byId("reset").onclick = () => commit(new Map());
  byId("weights").open = innerWidth > 800;

  return {
    arrange,
    // Two numbers for each part, and the places of the facets that the query mentions.
    show(now, usual, mentioned) {
      [weights, defaults, own] = [now, usual, mentioned];
      draw();
    },
  };
}
