// The passages that the page holds, and which of them a view and its filters choose.
import { byId } from "./dom.js";
import { data } from "./data.js";
import { commonWords, fold, foldQuery, patternOf, withoutPunctuation } from "./text.js";

const FOLDED_AT_ONCE = 300_000; // Characters, which take a few milliseconds.

export const library = byId("library") && JSON.parse(byId("library").textContent);
export const passages = (library?.passages ?? []).map(([text, title, details, labels, matches]) => {
  return { text, title, details, labels, matches, folded: null };
});
export const isSample = passages.length < library?.total;

export const foldedText = (passage) => (passage.folded ??= fold(passage.text));

// In spare moments, so that the first search is as quick as the rest.
export function prepareSearch(from = 0) {
  for (let done = 0; from < passages.length && done < FOLDED_AT_ONCE; from++) {
    done += foldedText(passages[from]).length;
  }
  if (from < passages.length) setTimeout(prepareSearch, 0, from);
}

// Each word must begin a word of the passage, and what is in quotation marks must be there exactly.
export function parseQuery(query) {
  const parts = foldQuery(query).split(/["“”„«»]/);
  const wordsOf = (part) => part.split(/\s+/).map(withoutPunctuation).filter(Boolean);
  const exact = parts
    .filter((_, n) => n % 2)
    .map((part) => withoutPunctuation(part))
    .filter(Boolean);
  const loose = parts.filter((_, n) => !(n % 2)).flatMap(wordsOf);
  const telling = loose.filter((word) => !commonWords.has(word));
  const needed = [
    ...exact.map((phrase) => [phrase, true]),
    ...(telling.length ? telling : loose).map((word) => [word, !telling.length]),
  ];
  // Looking for a plain piece of a phrase is far faster than matching its pattern.
  const terms = needed.map(([phrase, whole]) => ({
    clue: phrase.split(/[\s_-]/)[0],
    pattern: patternOf([phrase], { whole }),
  }));
  if (!terms.length && query.trim())
    terms.push({ clue: foldQuery(query.trim()), pattern: /(?:)/gu });
  return { terms, phrase: loose.length > 1 ? loose.join(" ") : null };
}

export function holds(passage, { terms }) {
  const text = foldedText(passage);
  return (
    terms.every(({ clue }) => text.includes(clue)) &&
    terms.every(({ pattern }) => text.search(pattern) >= 0)
  );
}

// Those that match some components, or else all, best first. The query's words in a row come first.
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
    if (query.terms.length && !holds(passage, query)) continue;
    const inARow = query.phrase && foldedText(passage).includes(query.phrase);
    chosen.push({ passage, match, rank: (inARow ? 1000 : 0) + (ids ? match[2] : 0) });
  }
  return chosen.sort((a, b) => b.rank - a.rank);
}
