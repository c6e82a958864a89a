// Which part of the map is in view, and the wheel, pointers and keys that move it.
// A place is [x, y], each from 0 to 1. A point is [x, y] in pixels from the map's corner.

const [MAX_ZOOM, MARGIN, SLOP, KEY_STEP] = [200, 16, 5, 20];
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
export const ZOOM_STEP = 1.6;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const middle = (points) => [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);

export function bounds(places) {
  return [0, 1].map((axis) => {
    const values = places.map((place) => place[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
}

export class Camera {
  zoom = 1;
  size = [0, 0];
  #centre = [0.5, 0.5];
  #pointers = new Map();
  #travelled = 0;
  #node;
  #onMove;

  constructor(node, onMove) {
    [this.#node, this.#onMove] = [node, onMove];
    new ResizeObserver(() => this.#moveTo(this.#centre, this.zoom)).observe(node);
    node.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    node.addEventListener("keydown", (event) => this.#key(event));
    node.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      if (!this.#pointers.size) this.#travelled = 0;
      this.#pointers.set(event.pointerId, this.pointOf(event));
      node.setPointerCapture(event.pointerId);
    });
    node.addEventListener("pointermove", (event) => this.#drag(event));
    // Despite touch-action, Chromium lets a quick drag coast unseen, and spends the next tap on stopping it.
    node.addEventListener("touchmove", (event) => this.zoom > 1 && event.cancelable && event.preventDefault(), { passive: false });
    for (const kind of ["pointerup", "pointercancel"]) node.addEventListener(kind, (event) => this.#pointers.delete(event.pointerId));
  }

  // A drag ends with a click, which must open nothing.
  get hasDragged() {
    return this.#travelled > SLOP;
  }

  get position() {
    return { centre: this.#centre, zoom: this.zoom };
  }

  set position({ centre, zoom }) {
    this.#moveTo(centre, zoom);
  }

  get middle() {
    return this.size.map((length) => length / 2);
  }

  pointOf(event) {
    const { left, top } = this.#node.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  project(place) {
    return place.map((value, axis) => (value - this.#centre[axis]) * this.#scale(axis) + this.size[axis] / 2);
  }

  // What lies under `point` stays there.
  zoomBy(factor, point = this.middle) {
    const zoom = clamp(this.zoom * factor, 1, MAX_ZOOM);
    const shift = (axis) => ((point[axis] - this.size[axis] / 2) / this.#scale(axis)) * (1 - this.zoom / zoom);
    this.#moveTo(this.#centre.map((value, axis) => value + shift(axis)), zoom);
  }

  frame(places) {
    const ranges = bounds(places);
    const widest = Math.max(...ranges.map(([low, high]) => high - low));
    this.#moveTo(ranges.map(([low, high]) => (low + high) / 2), clamp(0.8 / widest, 1, MAX_ZOOM));
  }

  reset() {
    this.#moveTo([0.5, 0.5], 1);
  }

  #scale(axis) {
    return Math.max(this.size[axis] - 2 * MARGIN, 1) * this.zoom;
  }

  #moveTo(centre, zoom) {
    const { width, height } = this.#node.getBoundingClientRect();
    [this.size, this.zoom] = [[width, height], zoom];
    // Zoomed in, any dot can be brought to the middle. Zoomed out, the whole map is in view.
    const reach = Math.min(zoom - 1, 1) / 2;
    this.#centre = centre.map((value) => clamp(value, 0.5 - reach, 0.5 + reach));
    this.#node.classList.toggle("zoomed", zoom > 1);
    this.#onMove();
  }

  #pan(shift) {
    this.#moveTo(this.#centre.map((value, axis) => value - shift[axis] / this.#scale(axis)), this.zoom);
  }

  #wheel(event) {
    if (this.zoom === 1 && event.deltaY >= 0) return; // the page scrolls on
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 33 : 1);
    this.zoomBy(ZOOM_STEP ** clamp(-pixels / (event.ctrlKey ? 30 : 150), -1, 1), this.pointOf(event));
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) this.#pan(ARROWS[event.key].map((sign) => sign * KEY_STEP));
    else if (event.key === "+" || event.key === "=") this.zoomBy(ZOOM_STEP);
    else if (event.key === "-") this.zoomBy(1 / ZOOM_STEP);
    else if (event.key === "0") this.reset();
    else return;
    event.preventDefault();
  }

  #drag(event) {
    if (!this.#pointers.has(event.pointerId)) return;
    const before = [...this.#pointers.values()];
    const after = [...this.#pointers.set(event.pointerId, this.pointOf(event)).values()];
    const [from, to] = [middle(before), middle(after)];
    this.#travelled += after.length > 1 ? Infinity : distance(from, to);
    this.#pan([to[0] - from[0], to[1] - from[1]]);
    if (after.length > 1) this.zoomBy((distance(...after) || 1) / (distance(...before) || 1), to);
  }
}
