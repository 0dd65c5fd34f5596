// List the visible text that leaves the page, overlaps other text, or is too faint for WCAG AA.
() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  function luminance(layers) {
    for (const colour of layers) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data]
      .map((value) => value / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  }
  const behind = (node) =>
    node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : ["white"];
  // checkVisibility misses a hidden SVG group.
  const undrawn = (node) => node.closest("g") && getComputedStyle(node.closest("g")).display === "none";

  const [faults, boxes] = [[], []];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const [node, range] = [walker.currentNode, new Range()];
    const [text, parent] = [node.data.trim(), node.parentElement];
    if (!text || !parent.checkVisibility() || undrawn(parent)) continue;
    const style = getComputedStyle(parent);
    const ink = luminance([parent instanceof SVGElement ? style.fill : style.color]);
    const ratio = ink / luminance(behind(parent));
    if (Math.max(ratio, 1 / ratio) < 4.5) faults.push(`faint: ${text}`);
    range.selectNode(node);
    for (const box of range.getClientRects()) {
      const outside = box.left < 0 || Math.floor(box.right) > innerWidth;
      if (outside && !parent.closest(".scrolls")) faults.push(`cut off: ${text}`);
      for (const [other, otherText] of boxes) {
        const across = Math.min(box.right, other.right) - Math.max(box.left, other.left);
        const down = Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top);
        if (across > 1 && down > box.height / 4) faults.push(`overlap: ${text}, ${otherText}`);
      }
      boxes.push([box, text]);
    }
  }
  return faults;
}
