// Paging through a view's passages, with filters that are kept in the address.
import { counted, element, fromTemplate, thousands } from "./dom.js";
import { data, kind, kinds, piece, tableRows } from "./data.js";
import { fold, patternOf } from "./text.js";
import { parseQuery } from "./query.js";
import { address, amend, hrefOf } from "./address.js";
import { choose, isSample, library, passages } from "./library.js";
import { passageFigure } from "./excerpts.js";

const PAGE = 10;
const wordPatterns = new Map();
const drawnFor = new WeakMap(); // Each section's address, so that Back finds its passages open.

function wordPattern(id) {
  if (!wordPatterns.has(id)) {
    const rows = data.tables.words ? tableRows("words", id) : [];
    const words = rows.filter(([, , , lift]) => lift > 1.5).map(([, word]) => fold(word));
    wordPatterns.set(id, patternOf(words, { whole: true }));
  }
  return wordPatterns.get(id);
}

function menu(name, label, everything, choices) {
  const options = [["", everything], ...choices].map(([value, text]) => new Option(text, value));
  return element("label", {}, element("bdi", {}, label), element("select", { name }, ...options));
}

function build(section, view) {
  section.replaceChildren(fromTemplate("reader"));
  const filters = section.querySelector(".filters");
  if (view === "documents") {
    section.querySelector("h2").remove();
    const choices = tableRows("components").map(([id]) => [id, data.names[id]]);
    filters.append(menu(kind, kind, `All ${kinds}`, choices));
  }
  for (const key of library.columns.filter((key) => data.grids[key])) {
    const { column, labels } = data.grids[key];
    const ordered = key.startsWith("by ")
      ? labels.toSorted(new Intl.Collator("en", { numeric: true }).compare)
      : labels;
    filters.append(
      menu(
        key,
        column,
        "All",
        ordered.map((label) => [label, label]),
      ),
    );
  }
  filters.addEventListener("input", ({ target }) => {
    amend({ [target.name]: target.value, page: "" });
    fill(section, view);
  });
  for (const turner of section.querySelectorAll(".pages button")) {
    turner.onclick = () => {
      amend({ page: +section.dataset.page + +turner.value });
      fill(section, view);
      section.querySelector(".count").focus({ preventScroll: true });
      section.scrollIntoView();
    };
  }
}

function componentsOf(view, filters) {
  const [of, id = filters.get(kind)] = view.split("-");
  return id === null ? null : new Set(of === "area" ? data.areas[id] : [+id]);
}

function account(n, first, view, filters) {
  const range =
    n > PAGE ? `${thousands(first + 1)}–${thousands(Math.min(first + PAGE, n))} of ` : "";
  const parts = [n ? `${range}${counted(n, piece)}. ` : `No ${piece} here matches. `];
  if (filters.has("row")) {
    parts.push(
      "These are of one document. ",
      element("a", { href: "#documents" }, "Show all"),
      ". ",
    );
  }
  if (!n && view !== "documents" && filters.size) {
    const href = hrefOf("documents", Object.fromEntries(filters));
    parts.push(element("a", { href }, `Look in all ${kinds}`), ". ");
  }
  if (isSample) {
    parts.push(
      `This page holds a sample, ${thousands(passages.length)} of ${counted(library.total, piece)}: ` +
        "the most typical, so their numbers are not proportions.",
    );
  }
  return parts;
}

function fill(section, view) {
  const { filters } = address();
  const [ids, query] = [componentsOf(view, filters), parseQuery(filters.get("q") ?? "")];
  const chosen = choose(ids, filters, query);
  const nPages = Math.max(Math.ceil(chosen.length / PAGE), 1);
  const page = Math.min(Math.max(parseInt(filters.get("page")) || 1, 1), nPages);
  const sought = [
    query.phrase ? [query.phrase.pattern] : [],
    query.terms.filter(({ isCommon }) => !isCommon).map(({ pattern }) => pattern),
    query.terms.map(({ pattern }) => pattern),
  ];
  const figures = chosen.slice((page - 1) * PAGE, page * PAGE).map((each) => {
    const patterns = [...sought, each.match ? [wordPattern(each.match[0])] : []];
    return passageFigure(each, patterns, !view.startsWith(`${kind}-`));
  });
  section.querySelector(".page").replaceChildren(...figures);
  section
    .querySelector(".count")
    .replaceChildren(...account(chosen.length, (page - 1) * PAGE, view, filters));
  const [previous, next] = section.querySelectorAll(".pages button");
  [previous.disabled, next.disabled, next.parentElement.hidden] = [
    page === 1,
    page === nPages,
    nPages === 1,
  ];
  section.dataset.page = page;
  drawnFor.set(section, location.hash);
}

export function showPassages(article) {
  const section = article.querySelector(".passages");
  if (!library || !section || drawnFor.get(section) === location.hash) return;
  if (!drawnFor.has(section)) build(section, article.id);
  const { filters } = address();
  for (const control of section.querySelectorAll(".filters [name]"))
    control.value = filters.get(control.name) ?? "";
  fill(section, article.id);
}
