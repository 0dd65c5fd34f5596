// Making elements and spelling numbers. Users' text only ever goes in as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const isolated = (text) => element("bdi", {}, text);

export const button = (text, onclick) => element("button", { type: "button", onclick }, text);

export const fromTemplate = (id) => byId(id).content.cloneNode(true);

export const joined = (parts, separator) =>
  parts.flatMap((part, n) => (n ? [separator, part] : part));

export const thousands = (n) => n.toLocaleString("en");

export const counted = (n, one, many = `${one}s`) => `${thousands(n)} ${n === 1 ? one : many}`;

// As `figures.percent` spells it.
export function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  const isFine = (share > 0 && share < 0.0995) || (share >= 0.995 && share < 0.9995);
  return `${(100 * share).toFixed(share > 0 && share < 0.00995 ? 2 : +isFine)}%`;
}
