// Matching words whatever their case, accents and punctuation.
import { data } from "./data.js";

const ACCENTED = /[\u00c0-\u024f\u0386-\u03ce\u0401\u0451\u1e00-\u1fff]/g;
const LETTER = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\d]"; // Of scripts that part their words.

// It keeps the length, so that a place in the folded text is the same place in the original.
export function fold(text) {
  const plain = text.replace(ACCENTED, (letter) => letter.normalize("NFD")[0]);
  return plain.toLowerCase().replaceAll("’", "'").replaceAll("ς", "σ");
}

export const foldQuery = (query) => fold(query.normalize("NFKC"));

export const commonWords = new Set(data.unsearched.map(fold));

// "c++" and "c#" keep their signs.
export const withoutPunctuation = (word) =>
  word.replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}\p{M}+#]+$/gu, "");

// Any of some folded phrases, as whole words or else as their beginnings.
export function patternOf(phrases, { whole }) {
  const escaped = (phrase) =>
    phrase.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/[\s_-]+/g, "[\\s_-]+");
  const choices =
    [...phrases]
      .sort((a, b) => b.length - a.length)
      .map(escaped)
      .join("|") || "(?!)";
  return new RegExp(`(?<!${LETTER})(?:${choices})${whole ? `(?!${LETTER})` : `${LETTER}*`}`, "gu");
}
