// A component's words, on a slider from frequent to distinctive.
import { element, fromTemplate, isolated, thousands } from "./dom.js";
import { tableRows } from "./data.js";

let sliderStep = 0; // It keeps its place from one view to the next.

function wordRow([, word, probability, lift], largest) {
  const ink = element("i");
  ink.style.width = `${(100 * probability) / largest}%`;
  const times = `${lift < 9.95 ? lift.toFixed(1) : thousands(Math.round(lift))}×`;
  const [bar, value] = [
    element("span", { className: "bar" }, ink),
    element("span", { className: "value" }, times),
  ];
  return element("li", {}, isolated(word), bar, value);
}

export function showWords(article) {
  const figure = article.querySelector(".words .figure");
  if (!figure) return;
  const slider = fromTemplate("slider").firstElementChild;
  const [input, list] = [slider.querySelector("input"), slider.querySelector("ol")];
  const candidates = tableRows("words", article.dataset.id);
  const largest = Math.max(...candidates.map(([, , probability]) => probability));
  function rank() {
    sliderStep = input.valueAsNumber;
    const mix = sliderStep / input.max;
    const relevance = ([, , p, lift]) => (1 - mix) * Math.log(p) + mix * Math.log(lift);
    const ranked = candidates.toSorted((a, b) => relevance(b) - relevance(a));
    list.replaceChildren(
      ...ranked.slice(0, slider.dataset.shown).map((word) => wordRow(word, largest)),
    );
    input.setAttribute("aria-valuetext", `${Math.round(100 * mix)}% distinctive`);
  }
  input.value = sliderStep;
  input.addEventListener("input", rank);
  rank();
  figure.firstElementChild.replaceWith(slider);
}
