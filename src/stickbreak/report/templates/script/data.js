// What `datasets.py` put in the page.
import { byId, element } from "./dom.js";

export const data = JSON.parse(byId("data").textContent);
export const { kind, kinds, row: rowName, piece, unit } = document.body.dataset;
export const TIME = "period";

export function chunks(flat, size) {
  return Array.from({ length: flat.length / size }, (_, i) => flat.slice(i * size, (i + 1) * size));
}

export const componentLink = (id) =>
  element("a", { href: `#${kind}-${id}`, dir: "auto" }, data.names[id]);

export function tableRows(name, where) {
  const { rows } = data.tables[name];
  return where === undefined ? rows : rows.filter(([first]) => String(first) === String(where));
}

// One view's share in each period or group.
export function gridCells(key, view) {
  const { labels, rows, units, cells } = data.grids[key];
  return chunks(cells[view] ?? [], 5).map(([n, share, low, high, sign]) => {
    return { label: labels[n], rows: rows[n], units: units[n], share, low, high, sign };
  });
}
