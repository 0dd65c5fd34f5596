// One passage: its best stretch with the telling words marked, and where it is from.
import { button, element, isolated, joined, thousands } from "./dom.js";
import { componentLink, data, kind, piece, rowName } from "./data.js";
import { hrefOf } from "./address.js";
import { foldedText, library } from "./library.js";

const EXCERPT = 420; // Characters.
const SENTENCE_START = /(?<=[.!?؟।]['"”’)]?\s+|[。！？\n])\S/;
const WORD_START = /(?<=\s)\S/;

function spansOf(passage, patterns) {
  const found = patterns.flatMap((pattern) => [...foldedText(passage).matchAll(pattern)]);
  return found
    .filter((match) => match.index < passage.text.length)
    .map((match) => [match.index, match.index + match[0].length])
    .sort((a, b) => a[0] - b[0] || b[1] - a[1]);
}

// The stretch with most marks, from the start of a sentence if it can.
function bestStretch(text, spans) {
  if (text.length <= 1.25 * EXCERPT) return [0, text.length];
  let [first, last, most, next] = [0, 0, 0, 0];
  spans.forEach(([start], n) => {
    while (next < spans.length && spans[next][1] <= start + 0.8 * EXCERPT) next++;
    if (next - n > most) [first, last, most] = [start, spans[next - 1][1], next - n];
  });
  const earliest = Math.max(last - EXCERPT, 0);
  const lead = text.slice(earliest, first + 1);
  const opening = [SENTENCE_START, WORD_START]
    .map((start) => lead.search(start))
    .find((n) => n >= 0);
  const start = earliest && earliest + (opening ?? first - earliest);
  const end = Math.min(start + EXCERPT, text.length);
  const space = text.lastIndexOf(" ", end);
  return [start, end < text.length && space >= Math.max(last, end - 40) ? space : end];
}

function marked(text, spans, [start, end]) {
  const nodes = [start ? "… " : ""];
  for (const [from, to] of spans) {
    if (from < start || to > end || from === to) continue;
    nodes.push(text.slice(start, from), element("mark", {}, text.slice(from, to)));
    start = to;
  }
  return [...nodes, text.slice(start, end), end < text.length ? " …" : ""];
}

function origin({ id, title, details, labels, row, part, nParts }, match, withComponent) {
  const name = /^\d+$/.test(id) ? `${rowName[0].toUpperCase()}${rowName.slice(1)} ${id}` : id;
  const groups = library.columns.map(
    (key, n) => key.startsWith("by ") && data.grids[key]?.labels[labels[n]],
  );
  const rest = [...new Set([...details, ...groups, title && name])].filter(Boolean);
  const parts = [element("b", {}, isolated(title || name)), ...rest.map(isolated)];
  if (nParts) {
    const link = { href: hrefOf("documents", { row }), title: "Read this document" };
    parts.push(element("a", link, `passage ${thousands(part)} of ${thousands(nParts)}`));
  }
  if (!match) return parts;
  const [component, share] = match;
  const how = kind === "topic" ? `${share}% on ` : `${share}% likely to be in `;
  return [
    ...parts,
    element("span", {}, how, withComponent ? componentLink(component) : `this ${kind}`),
  ];
}

// `patterns` are tried in turn, and the first lot that is found chooses the stretch.
export function passageFigure({ passage, match }, patterns, withComponent) {
  const spans = patterns.map((lot) => spansOf(passage, lot)).find((found) => found.length) ?? [];
  const [stretch, whole] = [bestStretch(passage.text, spans), [0, passage.text.length]];
  const quote = element("blockquote", { dir: "auto" }, ...marked(passage.text, spans, stretch));
  const parts = origin(passage, match, withComponent);
  const figure = element("figure", {}, element("figcaption", {}, ...joined(parts, " · ")), quote);
  if (stretch[1] - stretch[0] < passage.text.length) {
    const opener = button(`Read the whole ${piece}`, () => {
      const isOpen = quote.classList.toggle("whole");
      quote.replaceChildren(...marked(passage.text, spans, isOpen ? whole : stretch));
      opener.textContent = isOpen ? "Show less" : `Read the whole ${piece}`;
      opener.ariaExpanded = String(isOpen);
      if (!isOpen) figure.scrollIntoView({ block: "nearest" });
    });
    opener.ariaExpanded = "false";
    figure.append(opener);
  }
  return figure;
}
