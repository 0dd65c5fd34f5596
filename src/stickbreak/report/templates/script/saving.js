// Saving a chart as a picture, and its figures as CSV.
import { element } from "./dom.js";

const [MARGIN, SCALE, MOST_PIXELS] = [20, 2, 16_000]; // A canvas can be no longer than that.
const FORMULA = /^'*(?:[\t\r]|\s*[=+\-@])/;

function download(blob, title, extension) {
  const stem =
    title
      .replace(/[^\p{L}\p{N}\p{M}]+/gu, "-")
      .slice(0, 80)
      .replace(/^-|-$/g, "") || "chart";
  const link = element("a", { href: URL.createObjectURL(blob), download: `${stem}.${extension}` });
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
}

// Text that starts like a formula gets an apostrophe, as in the folder's own tables.
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const guarded = FORMULA.test(value) && !Number.isFinite(+value) ? `'${value}` : value;
  return /[",\r\n]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

export function saveTable({ columns, rows }, titles) {
  const lines = [columns, ...rows].map((row) => `${row.map(csvCell).join(",")}\r\n`);
  download(new Blob(["\ufeff", ...lines], { type: "text/csv" }), titles.join(" "), "csv");
}

// The styles choose by ancestor, so a picture takes those along, without their boxes.
function withAncestors(picture, parent) {
  for (; parent !== document.documentElement; parent = parent.parentElement) {
    const shell = parent.localName === "details" ? element("div") : parent.cloneNode();
    shell.style.setProperty("display", "contents", "important");
    shell.append(picture);
    picture = shell;
  }
  return picture;
}

export async function savePicture(figure, titles, note) {
  const copy = figure.cloneNode(true);
  for (const control of copy.querySelectorAll(
    ".tools, .readout, .dot, .all-figures, input, input + p, details:not([open])",
  ))
    control.remove();
  if (note) copy.append(element("p", { className: "legend" }, note));
  const picture = element(
    "div",
    { className: "picture" },
    ...titles.map((title) => element("p", { dir: "auto" }, title)),
    copy,
  );
  const widths = [figure, ...figure.querySelectorAll("table")].map((part) => part.offsetWidth);
  picture.style.cssText = `width:${Math.max(...widths) + 2 * MARGIN}px;padding:${MARGIN}px`;
  figure.after(picture);
  const { offsetWidth: width, offsetHeight: height } = picture;
  picture.remove();

  // The drawing is as wide as the window, so that it has the same styles, and is then cropped.
  const xml = (node) =>
    new XMLSerializer().serializeToString(node).replace(/[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g, "");
  const inner =
    xml(document.querySelector("style")) + xml(withAncestors(picture, figure.parentElement));
  const size = `width="${Math.max(innerWidth, width)}" height="${height}"`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" ${size}><foreignObject ${size}>${inner}</foreignObject></svg>`;
  const image = element("img", {
    src: `data:image/svg+xml,${encodeURIComponent(svg.toWellFormed())}`,
  });
  await image.decode();
  const scale = Math.min(SCALE, MOST_PIXELS / height);
  const canvas = element("canvas", { width: scale * width, height: scale * height });
  canvas.getContext("2d").drawImage(image, 0, 0, scale * image.width, scale * image.height);
  canvas.toBlob((blob) => download(blob, titles.join(" "), "png"));
}
