// A click in the scatter plot opens the cluster of the nearest dot, or else that of its ellipse.
import { follow } from "./address.js";
import { placesOf } from "./readouts.js";

const REACH = 16; // Pixels.

function nearestCluster(svg, { clientX, clientY }) {
  let [nearest, least] = [null, REACH];
  for (const dots of svg.querySelectorAll(".dots")) {
    const { a, d, e, f } = dots.getScreenCTM();
    for (const [x, y] of placesOf(dots)) {
      const distance = Math.hypot(a * x + e - clientX, d * y + f - clientY);
      if (distance < least) [nearest, least] = [dots.closest("a"), distance];
    }
  }
  return nearest;
}

export function startScatter() {
  const svg = document.querySelector(".scatter svg");
  svg?.addEventListener("click", (event) => {
    const isByKeyboard = !event.detail;
    const link = !isByKeyboard && !event.target.closest(".label") && nearestCluster(svg, event);
    if (!link) return;
    event.preventDefault();
    follow(link);
  });
}
