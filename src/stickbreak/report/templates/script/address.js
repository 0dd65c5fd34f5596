// The address names a view and its filters, and each step of the history keeps the reader's place.

const places = new Map(); // By step: how far down the reader was, and on which link.
let step;
let draw;

export function address() {
  const [id, query] = location.hash.slice(1).split(/\?(.*)/s);
  return { id, filters: new URLSearchParams(query) };
}

export function hrefOf(id, filters = {}) {
  const query = new URLSearchParams(
    Object.entries(filters).filter(([, value]) => value),
  ).toString();
  return `#${id}${query && `?${query}`}`;
}

// Note a change within the view, which is no new step.
export function amend(changes) {
  const { id, filters } = address();
  history.replaceState(
    history.state,
    "",
    hrefOf(id, { ...Object.fromEntries(filters), ...changes }),
  );
}

export function follow(link) {
  notePlace(link);
  keepPlace();
  const href = link.getAttribute("href");
  history[href === location.hash ? "replaceState" : "pushState"](null, "", href);
  arrive();
}

function notePlace(link = places.get(step)?.link) {
  // The browser scrolls to a typed address before it says that the step has changed.
  if (history.state?.step === step) places.set(step, { y: scrollY, link });
}

const folds = () => [...document.querySelectorAll("#front > section details, article details")];

// In the history itself, which outlasts a reload.
function keepPlace() {
  const open = folds().flatMap((details, n) => (details.open ? [n] : []));
  history.replaceState({ step, y: scrollY, open }, "");
}

function arrive() {
  const known = history.state;
  step = known?.step ?? Math.random();
  if (!known) history.replaceState({ step }, "");
  const start = draw();
  const { y, link, open = [] } = places.get(step) ?? known ?? {};
  if (y === undefined) {
    start();
  } else {
    for (const n of open) folds()[n]?.setAttribute("open", "");
    // A view that was drawn again has a new link in the place of the old one.
    const href = link?.getAttribute("href");
    const isSame = (other) => other.getAttribute("href") === href && other.checkVisibility();
    (link?.isConnected ? link : [...document.links].find(isSame))?.focus({ preventScroll: true });
    scrollTo(0, y);
  }
  notePlace();
}

// `drawView` shows what the address names, and returns how to go to its start.
export function startNavigation(drawView) {
  draw = drawView;
  history.scrollRestoration = "manual";
  addEventListener("popstate", arrive);
  addEventListener("scroll", () => notePlace(), { passive: true });
  addEventListener("beforeunload", keepPlace);
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    const wantsAnotherTab = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
    if (!link || event.defaultPrevented || wantsAnotherTab) return;
    event.preventDefault();
    follow(link);
  });
  arrive();
}
