// The dots of a trend: each says its figures on hover, focus and tap, and leads to its passages.
import { counted, element, isolated, percent } from "./dom.js";
import { TIME, chunks, gridCells, piece, rowName } from "./data.js";
import { hrefOf } from "./address.js";
import { library } from "./library.js";

const SIDE = 1000; // Of a chart's drawing.

export const placesOf = (dots) =>
  chunks((dots.getAttribute("d").match(/-?\d+(?=[,h])/g) ?? []).map(Number), 2);

export const spelledInterval = ({ low, high }) =>
  low === null ? "no interval" : `${percent(low)} to ${percent(high)}`;

export function addReadout(figure) {
  const { view } = figure.dataset;
  const places = placesOf(figure.querySelector(".dots"));
  const readout = element(
    "p",
    { className: "readout" },
    "Point at a dot, or tap it, for its figures.",
  );
  const marks = gridCells(TIME, view).map((cell, n) => {
    const href = hrefOf(view, { [TIME]: cell.label });
    const figures = `: ${percent(cell.share)} (${spelledInterval(cell)}), from ${counted(cell.rows, rowName)}`;
    const mark = library ? element("a", { href }) : element("button", { type: "button" });
    Object.assign(mark, {
      className: "dot",
      ariaLabel: cell.label + figures,
      tabIndex: n ? -1 : 0,
    });
    // It takes the whole strip that is nearest to it, which a finger cannot miss.
    const [x, y] = places[n];
    const [left, right] = [
      n ? (places[n - 1][0] + x) / 2 : 0,
      n + 1 < places.length ? (places[n + 1][0] + x) / 2 : SIDE,
    ];
    const share = (part, whole = SIDE) => `${(100 * part) / (whole || 1)}%`;
    mark.style.cssText = `left:${share(left)};width:${share(right - left)};--x:${share(x - left, right - left)};--y:${share(y)}`;

    function select() {
      for (const other of marks)
        [other.tabIndex, other.ariaCurrent] = other === mark ? [0, "true"] : [-1, null];
      readout.replaceChildren(element("b", {}, isolated(cell.label)), `${figures}. `);
      if (library) readout.append(element("a", { href }, `Read its ${piece}s`));
    }
    let isFirstTap = false; // A finger cannot hover, so its first tap only shows the figures.
    mark.onpointerdown = ({ pointerType }) =>
      (isFirstTap = pointerType === "touch" && !mark.ariaCurrent);
    mark.onpointerenter = ({ pointerType }) => pointerType === "touch" || select();
    mark.onfocus = select;
    mark.onclick = (event) => {
      if (isFirstTap) event.preventDefault();
      isFirstTap = false;
      select();
    };
    mark.onkeydown = (event) => {
      const next =
        marks[{ ArrowLeft: n - 1, ArrowRight: n + 1, Home: 0, End: marks.length - 1 }[event.key]];
      if (!next || event.altKey) return;
      event.preventDefault();
      next.focus();
    };
    return mark;
  });
  figure.querySelector(".plot").append(...marks);
  figure.querySelector(".chart").after(readout);
}
