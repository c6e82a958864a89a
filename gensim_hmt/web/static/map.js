// The map: a sample of the documents as dots, and markers for the query and its hits.
import { bounds, Camera, clamp, distance, ZOOM_STEP } from "./camera.js";
import { byId, svg } from "./common.js";

const [RADIUS, GAP] = [10, 3];
const [MARKER_REACH, DOT_REACH] = [RADIUS + 5, 10];
// Dots are drawn as a few paths, which is quick, and where those overlap a crowd looks darker.
const N_LAYERS = 6;
const KEYS = "Tab reaches the hits. + and − zoom, the arrows pan, and Enter opens the ringed dot.";

// Each marker takes the free point nearest to its own, inside the map, so that none covers another.
function spread(points, size) {
  const taken = [];
  const inside = (point) => point.map((value, axis) => clamp(value, RADIUS + GAP, size[axis] - RADIUS - GAP));
  const isFree = (point) => taken.every((other) => distance(point, other) >= 2 * RADIUS + GAP);
  for (const [x, y] of points.map(inside)) {
    let found = [x, y];
    for (let turn = 1; !isFree(found) && turn < 1000; turn++) {
      const [radius, angle] = [5 * Math.sqrt(turn), 2.4 * turn]; // a sunflower's spiral
      found = inside([x + radius * Math.cos(angle), y + radius * Math.sin(angle)]);
    }
    taken.push(found);
  }
  return taken;
}

function nearest(things, key, point, reach) {
  let best = null;
  for (const thing of things) {
    const gap = distance(thing[key], point);
    if (gap < reach) [best, reach] = [thing, gap];
  }
  return best;
}

// `open` gets the tag of the document that the user chose, and `onMove` the camera's position.
export function documentMap(open, onMove) {
  const node = byId("map");
  const layers = Array.from({ length: N_LAYERS }, () => svg("path", { class: "dots" }));
  const [leaders, ring, markerLayer] = [svg("path", { class: "leaders" }), svg("circle", { class: "ring" }), svg("g")];
  node.append(...layers, leaders, markerLayer, ring);
  const camera = new Camera(node, () => {
    draw();
    onMove(camera.position);
  });
  // Each has a `place`, its `point` on the screen, and a `caption`. A marker sits at its `seat`.
  let [dots, markers] = [[], []];

  // What the pointer rings is what a click opens. A near miss of a marker never reaches a dot.
  const targetAt = (point) => nearest(markers, "seat", point, MARKER_REACH) ?? nearest([...markers, ...dots], "point", point, DOT_REACH);

  function keyboardTarget() {
    if (node.matches(":focus-visible")) return nearest(dots, "point", camera.middle, Infinity);
    return markers.find((marker) => marker.node.matches(":focus-visible"));
  }

  function indicate(target = null) {
    const [x, y] = target?.seat ?? target?.point ?? [0, 0];
    for (const [name, value] of Object.entries({ cx: x, cy: y, r: target ? (target.seat ? RADIUS + 2 : 6) : 0 })) ring.setAttribute(name, value);
    node.classList.toggle("pointing", target?.tag != null);
    const legend = `Q is the query, numbers are its hits, and dots are ${dots.length.toLocaleString()} of the documents. Click one to open it.`;
    const hint = node.matches(":focus-visible") ? `${KEYS} ` : "";
    byId("legend").textContent = dots.length ? hint + (target?.caption ?? legend) : "";
  }

  function draw() {
    for (const thing of [...dots, ...markers]) thing.point = camera.project(thing.place);
    const paths = layers.map(() => []);
    dots.forEach(({ point: [x, y] }, index) => paths[index % N_LAYERS].push(`M${x.toFixed(1)} ${y.toFixed(1)}h0`));
    layers.forEach((layer, index) => {
      layer.setAttribute("d", paths[index].join(""));
      layer.setAttribute("stroke-width", dots.length > 300 && camera.zoom < 3 ? 4 : 7);
    });
    spread(markers.map((marker) => marker.point), camera.size).forEach((seat, index) => {
      const marker = Object.assign(markers[index], { seat });
      marker.node.setAttribute("transform", `translate(${seat})`);
      marker.node.classList.toggle("outside", marker.point.some((value, axis) => value < 0 || value > camera.size[axis]));
    });
    leaders.setAttribute("d", markers.map(({ point, seat }) => `M${seat}L${point}`).join(""));
    indicate(keyboardTarget());
  }

  function queryMarker(place) {
    const square = svg("rect", { x: 1 - RADIUS, y: 1 - RADIUS, width: 2 * RADIUS - 2, height: 2 * RADIUS - 2 });
    return { place, caption: "The query", node: svg("g", { class: "own" }, square, svg("text", { y: 4 }, "Q")) };
  }

  function hitMarker(place, { tag, title }, rank) {
    const caption = `Hit ${rank}, ${tag}: ${title}`;
    const attributes = { class: "hit", role: "button", tabindex: 0, "aria-label": caption };
    return { place, tag, caption, node: svg("g", attributes, svg("circle", { r: RADIUS }), svg("text", { y: 4 }, String(rank))) };
  }

  function setMarkers(next) {
    if (markerLayer.contains(document.activeElement)) node.focus({ preventScroll: true });
    markers = next;
    markerLayer.replaceChildren(...markers.map((marker) => marker.node));
    draw();
  }

  function choose(target) {
    if (target?.tag != null) open(target.tag);
  }

  node.addEventListener("click", (event) => {
    // A screen reader clicks the marker itself. A pointer's click comes to the map, which captured it.
    const clicked = markers.find((marker) => marker.node.contains(event.target));
    if (!event.detail || !camera.hasDragged) choose(clicked ?? targetAt(camera.pointOf(event)));
  });
  node.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose(keyboardTarget());
  });
  node.addEventListener("pointermove", (event) => event.buttons || indicate(targetAt(camera.pointOf(event))));
  node.addEventListener("pointerleave", () => indicate(keyboardTarget()));
  // Not on the map itself: Chromium lets Tab stop at any SVG element that listens for the focus.
  for (const kind of ["focusin", "focusout"]) byId("chart").addEventListener(kind, () => indicate(keyboardTarget()));
  byId("zoom-in").onclick = () => camera.zoomBy(ZOOM_STEP);
  byId("zoom-out").onclick = () => camera.zoomBy(1 / ZOOM_STEP);
  byId("zoom-hits").onclick = () => markers.length && camera.frame(markers.map((marker) => marker.place));
  byId("zoom-all").onclick = () => camera.reset();

  return {
    clearMarkers: () => setMarkers([]),
    // `answer` is the route's, for these `hits`. With no `position`, all of the map is in view.
    show(answer, hits, position) {
      const own = answer.query ? [answer.query] : [];
      const ranges = bounds([...answer.points.map((point) => point.slice(2)), ...answer.hits, ...own]);
      const fitted = (xy) => ranges.map(([low, high], axis) => (high > low ? (xy[axis] - low) / (high - low) : 0.5));
      dots = answer.points.map(([tag, title, ...xy]) => ({ tag, caption: `${tag}: ${title}`, place: fitted(xy) }));
      setMarkers([...own.map((xy) => queryMarker(fitted(xy))), ...answer.hits.map((xy, index) => hitMarker(fitted(xy), hits[index], index + 1))]);
      if (position) camera.position = position;
      else camera.reset();
    },
  };
}
