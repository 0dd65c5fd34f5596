// Matching words whatever their case, accents and punctuation.
import { data } from "./data.js";

const ACCENTED = /[\u00c0-\u024f\u0386-\u03ce\u0401\u0451\u0622-\u0626\u1e00-\u1fff]/g;
const VOWELS = "[\\u0591-\\u05c7\\u064b-\\u0652\\u0670]"; // Hebrew's and Arabic's, which are optional.
// Of the scripts that part their words: Latin, Greek and Cyrillic. Ranges compile faster than \p.
const LETTER = "[0-9a-z\\u00df-\\u024f\\u0370-\\u052f\\u1e00-\\u1fff]";

// It keeps the length, so that a place in the folded text is the same place in the original.
export function fold(text) {
  const plain = text.replace(ACCENTED, (letter) => letter.normalize("NFD")[0]);
  return plain.toLowerCase().replaceAll("’", "'").replaceAll("ς", "σ");
}

export const foldQuery = (query) =>
  fold(query.normalize("NFKC")).replace(new RegExp(VOWELS, "g"), "");

export const commonWords = new Set(data.unsearched.map(fold));

// "c++" and "c#" keep their signs.
export const withoutPunctuation = (word) =>
  word.replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}\p{M}+#]+$/gu, "");

// A plain beginning of a phrase, which every text that matches it must hold.
export const clueOf = (phrase) => phrase.split(/[\s_-]|ss|ß|(?<=[\u0590-\u06ff])/)[0];

const spellings = (phrase) =>
  phrase
    .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
    .replace(/[\s_-]+/g, "[\\s_-]+")
    .replace(/ss|ß/g, "(?:ss|ß)")
    .replace(/[\u0590-\u06ff]/g, `$&${VOWELS}*`);

// Any of some folded phrases, as whole words or else as their beginnings.
export function patternOf(phrases, { whole }) {
  const choices =
    phrases
      .toSorted((a, b) => b.length - a.length)
      .map(spellings)
      .join("|") || "(?!)";
  const edge = `(?:(?<!${LETTER})|(?!${LETTER}))`;
  return new RegExp(`${edge}(?:${choices})${whole ? edge : `(?:(?<=${LETTER})${LETTER})*`}`, "g");
}
