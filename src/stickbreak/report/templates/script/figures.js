// What each chart gains from the script: links to passages, all of its figures, and ways to save it.
import { button, element, isolated, percent, thousands } from "./dom.js";
import { TIME, data, gridCells, rowName, tableRows, unit } from "./data.js";
import { hrefOf } from "./address.js";
import { library } from "./library.js";
import { addReadout, spelledInterval } from "./readouts.js";
import { savePicture, saveTable } from "./saving.js";

function titlesOf(figure) {
  const caption = figure.parentElement.querySelector(":scope > figcaption")?.firstChild;
  const headings = [figure.closest("article")?.querySelector("h1"), caption];
  const above = [...figure.closest("section").querySelectorAll("h2")].findLast(
    (heading) => heading.compareDocumentPosition(figure) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  return [...headings, above].filter(Boolean).map((node) => node.textContent.trim());
}

function tableOf({ dataset: { table, where, grid, view } }) {
  if (table) return { columns: data.tables[table].columns, rows: tableRows(table, where) };
  const columns = [
    data.grids[grid].column,
    "rows",
    ...(unit ? [`values of ${unit}`] : []),
    "share",
    "low",
    "high",
  ];
  const rows = gridCells(grid, view).map(({ label, rows, units, share, low, high, sign }) => {
    return [
      label,
      rows,
      ...(unit ? [units] : []),
      share,
      low,
      high,
      ...(grid === TIME ? [] : [sign !== 0]),
    ];
  });
  return { columns: grid === TIME ? columns : [...columns, "differs"], rows };
}

function labelLink({ dataset: { grid, view } }, label) {
  return library
    ? element("a", { href: hrefOf(view, { [grid]: label }) }, isolated(label))
    : isolated(label);
}

function allFigures(figure) {
  const { grid, view } = figure.dataset;
  const heads = [isolated(data.grids[grid].column), `${rowName}s`, "share", "95% interval"];
  const cells = gridCells(grid, view);
  const rows = cells.map((cell) => {
    const values = [
      thousands(cell.rows),
      ["▼ ", "", "▲ "][cell.sign + 1] + percent(cell.share),
      spelledInterval(cell),
    ];
    const head = element("th", { scope: "row" }, labelLink(figure, cell.label));
    return element("tr", {}, head, ...values.map((value) => element("td", {}, value)));
  });
  const header = element("tr", {}, ...heads.map((head) => element("th", { scope: "col" }, head)));
  const table = element("table", { className: "plain all-figures" }, header, ...rows);
  if (cells.length < data.grids[grid].labels.length) {
    table
      .createCaption()
      .append("The page has room for only these groups; groups.csv has them all.");
  }
  return table;
}

function opener(figure) {
  const { grid } = figure.dataset;
  const text = `All ${thousands(data.grids[grid].labels.length)} ${grid === TIME ? "periods" : "groups"}`;
  const toggle = button(text, () => {
    const shown = figure.querySelector(".all-figures");
    shown ? shown.remove() : figure.append(allFigures(figure));
    toggle.ariaExpanded = String(!shown);
  });
  toggle.ariaExpanded = "false";
  return toggle;
}

export function equipFigures(root) {
  for (const figure of root.querySelectorAll(".figure:not(:has(.tools))")) {
    const { grid } = figure.dataset;
    if (grid === TIME) addReadout(figure);
    if (grid)
      for (const name of figure.querySelectorAll("th bdi"))
        name.replaceWith(labelLink(figure, name.textContent));
    const tools = [
      button("Save picture", () =>
        savePicture(
          figure,
          titlesOf(figure),
          grid ? "Average share, with 95% intervals." : figure.dataset.note,
        ),
      ),
      button("Save CSV", () => saveTable(tableOf(figure), titlesOf(figure))),
    ];
    figure.append(
      element("p", { className: "tools" }, ...(grid ? [opener(figure)] : []), ...tools),
    );
  }
}
