// Showing the view that the address names. Without the script the styles do that, and it still reads.
import { byId } from "./dom.js";
import { address, startNavigation } from "./address.js";
import { prepareSearch } from "./library.js";
import { showPassages } from "./reader.js";
import { showWords } from "./words.js";
import { showResults, startSearch } from "./search.js";
import { equipFigures } from "./figures.js";
import { startScatter } from "./scatter.js";

const pageTitle = document.title;

function goTo(target, focused = target) {
  if (!target) return scrollTo(0, 0);
  target.scrollIntoView();
  focused.tabIndex = -1;
  focused.focus({ preventScroll: true });
}

function drawView() {
  const { id, filters } = address();
  const target = byId(id);
  const article = target?.closest("article");
  document.querySelector("article.current")?.classList.remove("current");
  article?.classList.add("current");
  for (const part of [byId("front"), document.querySelector("nav")]) {
    part.classList.toggle("away", Boolean(article));
  }
  if (!article) {
    document.title = pageTitle;
    showResults();
    equipFigures(byId("front"));
    return () => goTo(target);
  }
  const heading = article.querySelector("h1");
  document.title = `${heading.textContent} · ${pageTitle}`;
  showWords(article);
  showPassages(article);
  equipFigures(article);
  const count = filters.size && id !== "documents" && article.querySelector(".count");
  return () => (count ? goTo(count.closest("section"), count) : goTo(document.body, heading));
}

document.documentElement.classList.add("scripted");
startSearch();
startScatter();
startNavigation(drawView);
setTimeout(prepareSearch);
addEventListener("beforeprint", () => document.querySelector(".more")?.setAttribute("open", ""));
