// Finding the components of some words: by the model's counts, and else by the passages.
import { byId, counted, element, isolated } from "./dom.js";
import { chunks, data, kind, kinds, piece } from "./data.js";
import { commonWords, fold, foldQuery, withoutPunctuation } from "./text.js";
import { parseQuery } from "./query.js";
import { address, amend, hrefOf } from "./address.js";
import { holds, isSample, passages } from "./library.js";

const FIRST_RESULTS = 20;
const LEAST_USES = 3; // Of some words in a row, for them to be taken as a phrase.
const SHORTEST_WORD = 5; // Fewer letters are taken for a beginning, even if some passage has them.
const LEAST_PART = 0.1; // Of the passages that hold a query, for their component to be listed.

const segmenter = new Intl.Segmenter("en", { granularity: "word" });
const spelling = (word) => word.replaceAll("ß", "ss");
const entries = data.index.map(([word, homes]) => ({ word, homes, key: spelling(fold(word)) }));
const known = new Set(entries.map(({ key }) => key));
const listRows = new Map(
  [...document.querySelectorAll("#ranked li")].map((li) => [+li.dataset.id, li]),
);
const ownWords = new Map(); // Those of each component's name and of its line in the list.

function split(text) {
  const pieces = (chunk) =>
    [...segmenter.segment(chunk)].map(({ segment }) => withoutPunctuation(segment)).filter(Boolean);
  return text
    .split(/\s+/)
    .flatMap(
      (chunk) =>
        [chunk, withoutPunctuation(chunk)].find((form) => known.has(form)) ?? pieces(chunk),
    );
}

// The query's words, with two joined where the model knows them as a phrase.
function termsOf(query) {
  const terms = [];
  for (const word of split(spelling(foldQuery(query)))) {
    const phrase = ["_", " "]
      .map((joint) => terms.at(-1) + joint + word)
      .find((key) => known.has(key));
    terms.push(phrase ?? word);
    if (phrase) terms.splice(-2, 1);
  }
  return terms;
}

// From the best way to match a term to the worst. A beginning counts only while it is being typed.
function waysToMatch(term, isUnfinished) {
  return [
    (word) => word === term,
    (word) => word.includes(term) && word.split(/[ _-]/).includes(term),
    (word) => isUnfinished && word.startsWith(term),
    (word) => word.length > 3 && term.length - word.length < 3 && term.startsWith(word),
  ];
}

// Map each component that answers a term to a score, and to the word that earned it.
function answers(term, isUnfinished) {
  const found = new Map();
  for (const matches of waysToMatch(term, isUnfinished)) {
    for (const [id, row] of listRows) {
      if (!ownWords.has(id)) {
        const text = [...row.querySelectorAll("a, p")].map((part) => part.textContent).join(" ");
        ownWords.set(id, spelling(fold(text)).split(/\s+/).map(withoutPunctuation));
      }
      if (ownWords.get(id).some(matches)) found.set(id, { score: 0 });
    }
    for (const { word, homes } of entries.filter(({ key }) => matches(key))) {
      for (const [id, score] of chunks(homes, 2)) {
        if (score > (found.get(id)?.score ?? -1)) found.set(id, { score, word });
      }
    }
    if (found.size) break;
  }
  return found;
}

// The same, by the main components of the passages that hold the query.
function answersOfPassages(holding, what) {
  const counts = new Map();
  for (const [id] of holding.flatMap(({ matches }) => matches.slice(0, 1)))
    counts.set(id, (counts.get(id) ?? 0) + 1);
  const least = Math.min(LEAST_PART * holding.length, Math.max(...counts.values()));
  const often = [...counts].filter(([, n]) => n >= least);
  return new Map(
    often.map(([id, n]) => [
      id,
      {
        score: (100 * n) / holding.length,
        text: `${n} of the ${counted(holding.length, piece)} here with ${what}`,
      },
    ]),
  );
}

function resultRow(id, reasons) {
  const row = listRows.get(id).cloneNode(true);
  for (const { score, word, text } of reasons) {
    const said = word ? [`${score}% of the uses of `, isolated(word)] : [text];
    if (word || text)
      row.querySelector(".what").append(element("p", { className: "reason" }, ...said));
  }
  return row;
}

function resultList(ids, reasons) {
  const className = document.querySelector("#ranked ul").className;
  const list = (some) =>
    element("ul", { className }, ...some.map((id) => resultRow(id, reasons(id))));
  const rest = ids.slice(FIRST_RESULTS);
  const summary = element("summary", {}, counted(rest.length, `more ${kind}`, `more ${kinds}`));
  return [
    list(ids.slice(0, FIRST_RESULTS)),
    ...(rest.length ? [element("details", {}, summary, list(rest))] : []),
  ];
}

function search(query) {
  const every = termsOf(query);
  const isTelling = (term) => known.has(term) || !commonWords.has(term);
  const isUnfinished = (term) => {
    if (term !== every.at(-1) || !/^\p{L}/u.test(term) || !/[\p{L}\p{N}\p{M}]$/u.test(query))
      return false;
    const asWord = parseQuery(`"${term}"`).terms;
    return term.length < SHORTEST_WORD || !passages.some((passage) => holds(passage, asWord));
  };
  const terms = every.filter(isTelling);
  const byTerm = terms.map((term) => answers(term, isUnfinished(term)));
  const unknown = terms.filter((_, n) => !byTerm[n].size);

  const parsed = parseQuery(query);
  const holding = terms.length ? passages.filter((passage) => holds(passage, parsed.terms)) : [];
  const inARow = parsed.phrase ? holding.filter((passage) => holds(passage, [parsed.phrase])) : [];
  const isPhrase = inARow.length >= LEAST_USES;
  const evidence = isPhrase ? inARow : unknown.length || terms.length > 1 ? holding : [];
  const byPassages = answersOfPassages(evidence, isPhrase ? "this phrase" : "what you typed");

  // Those that answer every word, if any do, and otherwise those that answer some. A phrase is not
  // its words: New York is not in the topics of "new".
  const some = new Set(isPhrase ? [] : byTerm.flatMap((found) => [...found.keys()]));
  const all = [...some].filter((id) => byTerm.every((found) => found.has(id)));
  const reasons = (id) =>
    [...(isPhrase ? [] : byTerm), byPassages].flatMap((found) => found.get(id) ?? []);
  const total = (id) => reasons(id).reduce((sum, { score }) => sum + score, 0);
  const ids = [...new Set([...(all.length ? all : some), ...byPassages.keys()])];
  ids.sort((a, b) => total(b) - total(a));
  byId("results").replaceChildren(...resultList(ids, reasons));

  const status = [ids.length ? `${counted(ids.length, kind, kinds)}.` : `No ${kind} matches.`];
  if (every.length && !terms.length)
    status.push(" Such common words belong to no one ", `${kind}.`);
  if (unknown.length && data.index.length && (!holding.length || !byPassages.size)) {
    status.push(
      " ",
      isolated(`“${unknown.join("”, “")}”`),
      ` ${unknown.length > 1 ? "are" : "is"} not among the common words of this collection.`,
    );
  }
  if (holding.length) {
    const text = `Read the ${counted(holding.length, piece)}${isSample ? " in this page’s sample" : ""}`;
    status.push(" ", element("a", { href: hrefOf("documents", { q: query }) }, text));
  }
  byId("found").replaceChildren(...status);
}

let searchedFor = "";

export function showResults() {
  const query = address().filters.get("q") ?? "";
  if (query === searchedFor) return;
  searchedFor = query;
  if (byId("query").value !== query) byId("query").value = query; // Or the caret would jump.
  const isBlank = !query.trim();
  isBlank ? byId("found").replaceChildren() : search(query);
  byId("results").hidden = isBlank;
  byId("front").classList.toggle("searching", !isBlank);
}

export function startSearch() {
  byId("query").addEventListener("input", ({ target }) => {
    amend({ q: target.value });
    showResults();
  });
}
