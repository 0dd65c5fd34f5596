// Search, the slider, and focus. Navigation is in the styles, so the page reads without this.
// Users' text only ever goes in through textContent.

const { index, words } = JSON.parse(document.getElementById("data").textContent);
const { kind, kinds } = document.body.dataset;
const pageTitle = document.title;
const MOST_RESULTS = 50;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function chunks(flat, size) {
  return Array.from({ length: flat.length / size }, (_, i) => flat.slice(i * size, (i + 1) * size));
}

// The slider

let sliderStep = 0; // It keeps its place from one view to the next.

function wordRow([word, probability, lift], largest) {
  const [row, bar, ink] = [element("li"), element("span", "", "bar"), element("i")];
  ink.style.width = `${(100 * probability) / largest}%`;
  bar.append(ink);
  const times = `${lift < 9.95 ? lift.toFixed(1) : Math.round(lift).toLocaleString("en")}×`;
  row.append(element("bdi", word), bar, element("span", times, "value"));
  return row;
}

function showWords(article) {
  const section = article.querySelector(".words");
  if (!section) return;
  const slider = document.getElementById("slider").content.firstElementChild.cloneNode(true);
  const [input, list] = [slider.querySelector("input"), slider.querySelector("ol")];
  const candidates = chunks(words[article.dataset.id], 3);
  const largest = Math.max(...candidates.map(([, probability]) => probability));
  function rank() {
    sliderStep = input.valueAsNumber;
    const mix = sliderStep / input.max;
    const relevance = ([, p, lift]) => (1 - mix) * Math.log(p) + mix * Math.log(lift);
    const ranked = [...candidates].sort((a, b) => relevance(b) - relevance(a));
    list.replaceChildren(...ranked.slice(0, slider.dataset.shown).map((w) => wordRow(w, largest)));
    input.setAttribute("aria-valuetext", `${Math.round(100 * mix)}% distinctive`);
  }
  input.value = sliderStep;
  input.addEventListener("input", rank);
  rank();
  section.lastElementChild.replaceWith(slider);
}

// Search

const fold = (text) =>
  text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").replaceAll("’", "'").toLowerCase();

const rows = new Map([...document.querySelectorAll("#ranked li")].map((li) => [+li.dataset.id, li]));
let entries; // Folded at the first search, not while the page loads.

// Map each component that answers a term to a score and a reason. A whole word beats a beginning.
function answers(term) {
  entries ??= index.map(([word, homes]) => ({ word, homes, folded: fold(word) }));
  const exact = entries.filter(({ folded }) => folded === term);
  const matches = exact.length ? exact : entries.filter(({ folded }) => folded.startsWith(term));
  const found = new Map();
  for (const [id, row] of rows) {
    const inName = fold(row.querySelector("a").textContent).split(/\s+/);
    const listed = fold(row.querySelector("p")?.textContent ?? "").split(/\s+/);
    const answersTo = (word) => (exact.length ? word === term : word.startsWith(term));
    if (inName.some(answersTo) || listed.some(answersTo)) found.set(id, { score: 0 });
  }
  for (const { word, homes } of matches) {
    for (const [id, score] of chunks(homes, 2)) {
      if (score > (found.get(id)?.score ?? -1)) found.set(id, { score, word });
    }
  }
  return found;
}

function resultRow(id, reasons) {
  const row = rows.get(id).cloneNode(true);
  for (const { score, word } of reasons.filter((reason) => reason.word)) {
    const reason = element("p", `${score}% of the uses of `, "reason");
    reason.append(element("bdi", word));
    row.querySelector(".what").append(reason);
  }
  return row;
}

function search(query) {
  const byTerm = fold(query).split(/\s+/).filter(Boolean).map(answers);
  const reasons = (id) => byTerm.map((found) => found.get(id));
  const total = (id) => reasons(id).reduce((sum, { score }) => sum + score, 0);
  const ids = [...(byTerm[0]?.keys() ?? [])].filter((id) => reasons(id).every(Boolean));
  ids.sort((a, b) => total(b) - total(a));

  const results = document.getElementById("results");
  results.replaceChildren(...ids.slice(0, MOST_RESULTS).map((id) => resultRow(id, reasons(id))));
  results.hidden = !byTerm.length;
  document.getElementById("ranked").hidden = !results.hidden;
  const count = `${ids.length} ${ids.length === 1 ? kind : kinds}`;
  let status = ids.length > MOST_RESULTS ? `The best ${MOST_RESULTS} of ${count}.` : `${count}.`;
  if (!ids.length) status = `No ${kind} matches.${index.length ? " Rare words are left out." : ""}`;
  document.getElementById("found").textContent = results.hidden ? "" : status;
}

// Moving between views

let opener; // The link on the front page that was last followed, to return to.

function arrive() {
  const target = document.getElementById(location.hash.slice(1));
  const article = target?.closest("article");
  const heading = article?.querySelector("h1");
  document.title = article ? `${heading.textContent} · ${pageTitle}` : pageTitle;
  if (article) {
    showWords(article);
    heading.focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (!target) {
    opener?.focus({ preventScroll: true });
  }
}

document.getElementById("front").addEventListener("click", ({ target }) => {
  opener = target.closest("a") ?? opener;
});
document.getElementById("query").addEventListener("input", ({ target }) => search(target.value));
document.querySelector("search").hidden = false;
addEventListener("hashchange", arrive);
addEventListener("load", arrive);
addEventListener("beforeprint", () => document.querySelector(".more")?.setAttribute("open", ""));
