// What the pages share. Users' text only ever becomes text nodes and attribute values.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child !== false && child != null));
  return node;
}

export const el = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function say(text, isError = false) {
  byId("message").textContent = isError ? `Error: ${text}` : text;
  byId("message").classList.toggle("error", isError);
}

export function clearError() {
  if (byId("message").classList.contains("error")) say("");
}

export async function send(path, body, signal) {
  const type = body instanceof Blob ? "application/octet-stream" : "application/json";
  const options = body && {
    method: "POST",
    headers: { "Content-Type": type },
    body: body instanceof Blob ? body : JSON.stringify(body),
  };
  const response = await fetch(`/api/${path}`, { ...options, signal }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(answer.error), { status: response.status });
}

export const ask = async (path, body, signal) => (await send(path, body, signal)).json();

// Has the browser save a response that is an attachment, and returns its name.
export async function save(response) {
  const header = response.headers.get("Content-Disposition");
  const encoded = header.split("filename*=UTF-8''")[1];
  const name = encoded ? decodeURIComponent(encoded) : header.split('"')[1];
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
  return name;
}

export const query = (values) => new URLSearchParams(values).toString();

export const signed = (number) => (number < 0 ? "−" : "+") + Math.abs(number).toFixed(2);

// One run at a time. Calls made meanwhile become one more run, which sees the latest state.
export function latest(work) {
  let isBusy = false;
  let isStale = false;
  return async () => {
    isStale = true;
    if (isBusy) return;
    isBusy = true;
    while (isStale) {
      isStale = false;
      await work().catch((error) => say(error.message, true));
    }
    isBusy = false;
  };
}

const PATIENCE = 300; // milliseconds

// As `latest`, for work that only reads: a run that keeps a newer one waiting is given up.
// `work` gets the signal of that, for its requests.
export function newest(work) {
  let running = null;
  let isStale = false;

  async function run() {
    const own = { stopper: new AbortController(), started: performance.now() };
    [running, isStale] = [own, false];
    const { signal } = own.stopper;
    await work(signal).catch((error) => signal.aborted || say(error.message, true));
    running = null;
    if (isStale) run();
  }

  return () => {
    if (!running) return void run();
    const { stopper, started } = running;
    if (!isStale) setTimeout(() => stopper.abort(), started + PATIENCE - performance.now());
    isStale = true;
  };
}

addEventListener("unhandledrejection", (event) => say(event.reason.message, true));
ask("views").then((views) => {
  const link = (view) => el("a", { href: `/${view}`, "aria-current": location.pathname === `/${view}` && "page" },
    view[0].toUpperCase() + view.slice(1));
  document.querySelector("nav").append(...views.map(link));
});
