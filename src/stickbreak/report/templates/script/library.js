// The passages that the page holds, and which of them a view and its filters choose.
import { byId } from "./dom.js";
import { data } from "./data.js";
import { fold } from "./text.js";
import { hasAll } from "./query.js";

const FOLDED_AT_ONCE = 300_000; // Characters, which take a few milliseconds.

export const library = byId("library") && JSON.parse(byId("library").textContent);
export const passages = (library?.passages ?? []).map((entry) => {
  const [text, id, title, details, labels, matches, [row, part, nParts] = []] = entry;
  return { text, id, title, details, labels, matches, row, part, nParts, folded: null };
});
export const isSample = passages.length < library?.total;

// The heading is searched too. It follows the text, whose places stay as they are.
export function foldedText(passage) {
  const { text, id, title, details } = passage;
  return (passage.folded ??= fold([text, id, title, ...details].join("\0")));
}

// In spare moments, so that the first search is as quick as the rest.
export function prepareSearch(from = 0) {
  for (let done = 0; from < passages.length && done < FOLDED_AT_ONCE; from++) {
    done += foldedText(passages[from]).length;
  }
  if (from < passages.length) setTimeout(prepareSearch, 0, from);
}

export const holds = (passage, terms) => hasAll(foldedText(passage), terms);

// Those that match some components, or else all, best first. The query's words in a row come first.
// One document's passages come in their own order.
export function choose(ids, filters, query) {
  const wanted = library.columns.map((key) =>
    filters.has(key) ? (data.grids[key]?.labels.indexOf(filters.get(key)) ?? -1) : null,
  );
  const chosen = [];
  for (const passage of passages) {
    const match = ids ? passage.matches.find(([id]) => ids.has(id)) : passage.matches[0];
    if (ids && !match) continue;
    if (!wanted.every((place, n) => place === null || (place >= 0 && place === passage.labels[n])))
      continue;
    if (filters.has("row") && passage.row !== +filters.get("row")) continue;
    if (query.terms.length && !holds(passage, query.terms)) continue;
    const inARow = query.phrase && holds(passage, [query.phrase]);
    const rank = (inARow ? 1000 : 0) + (ids ? match[2] : 0);
    chosen.push({ passage, match, rank: filters.has("row") ? -passage.part : rank });
  }
  return chosen.sort((a, b) => b.rank - a.rank);
}
