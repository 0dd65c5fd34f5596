// A reader's query, as tests of a folded text.
import { clueOf, commonWords, foldQuery, patternOf, withoutPunctuation } from "./text.js";

const LEAST_BEGINNING = 3; // Letters. "C" is a word, and not the start of "cat".

function term(phrase, whole) {
  return {
    clue: clueOf(phrase),
    pattern: patternOf([phrase], { whole }),
    isCommon: commonWords.has(phrase),
  };
}

// Each word must begin a word of the text, and what is in quotation marks must be there exactly.
export function parseQuery(query) {
  const parts = foldQuery(query).split(/["“”„«»]/);
  const exact = parts
    .filter((_, n) => n % 2)
    .map(withoutPunctuation)
    .filter(Boolean);
  const chunks = parts
    .filter((_, n) => !(n % 2))
    .flatMap((part) => part.split(/[\s、。،;]|,(?!\d)/));
  const loose = chunks.map(withoutPunctuation).filter(Boolean);
  const terms = [
    ...exact.map((phrase) => term(phrase, true)),
    ...loose.map((word) => term(word, word.length < LEAST_BEGINNING || commonWords.has(word))),
  ];
  if (!terms.length && query.trim()) terms.push(term(foldQuery(query.trim()), false));
  const phrase = loose.length > 1 ? loose.join(" ") : exact.find((each) => /\s/.test(each));
  return { terms, phrase: phrase && term(phrase, false) };
}

// Looking for the plain clues first is far faster than matching the patterns.
export const hasAll = (text, terms) =>
  terms.every(({ clue }) => text.includes(clue)) &&
  terms.every(({ pattern }) => text.search(pattern) >= 0);
