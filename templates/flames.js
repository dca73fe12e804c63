// Each frame is a button, so that the keyboard and a screen reader reach what the mouse does.
function flameGraph(frames) {
  const size = (frame) => Math.max(frame.base, frame.head), stack = [];
  const tree = frames.map((frame) => {
    stack.length = Math.min(stack.length, Math.max(frame.depth + 1, stack.length && 1));
    const node = { ...frame, name: frame.name || "the whole call", parent: stack.at(-1), children: [] };
    node.parent?.children.push(node);
    stack.push(node);
    return node;
  });
  const [root] = tree, slowdown = Math.abs(root.head - root.base) || Infinity;
  const words = (frame) => `${frame.name}${frame.path && ` in ${frame.path}`}: ${frame.times.join(" → ")}${frame.change && ` (${frame.change})`}`;
  const caption = html("p", { class: "caption" }, words(root));

  function box(frame) {
    const gain = (frame.head - frame.base) / slowdown;
    const strength = Math.round(45 * Math.min(1, Math.abs(gain)));
    const tint = `color-mix(in srgb, var(--${gain > 0 ? "bad" : "good"}) ${strength}%, var(--tint))`;
    const button = html("button", { title: words(frame), "aria-label": words(frame), style: `background: ${tint}` }, frame.name);
    for (const type of ["focus", "mouseenter"]) button.addEventListener(type, () => { caption.textContent = words(frame); });
    button.addEventListener("click", () => zoom(frame));
    return frame.box = html("div", { class: "frame" }, button, html("div", { class: "callees" }, frame.children.map(box)));
  }

  function zoom(wanted) {
    const path = new Set();
    for (let frame = wanted; frame; frame = frame.parent) path.add(frame);
    for (const frame of tree.slice(1)) {
      const { parent } = frame, whole = Math.max(size(parent), parent.children.reduce((sum, each) => sum + size(each), 0));
      frame.box.hidden = !path.has(frame) && path.has(parent) && parent !== wanted;
      frame.box.style.width = `${path.has(frame) ? 100 : 100 * size(frame) / whole}%`;
    }
  }

  const graph = html("div", { class: "flames", role: "group", "aria-label": "Flame graph" }, caption, box(root));
  graph.addEventListener("keydown", (event) => { if (event.key === "Escape") zoom(root); });
  zoom(root);
  return graph;
}
