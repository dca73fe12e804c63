"use strict";
// Every name here may come from a stranger's pull request, so text goes in only as text nodes.
const cases = JSON.parse(document.getElementById("data").textContent);
const PAGE = 200, WIDTH = 760;
const MARKS = { fallback: "†", unproven: "‡" };
const TONES = { slower: "bad", broken: "bad", faster: "good", fixed: "good" };
const SORTS = {
  label: (c) => c.label,
  base: (c) => c.values[0] ?? -Infinity,
  head: (c) => c.values[1] ?? -Infinity,
  ratio: (c) => c.ratio ?? 1,
  verdict: (c) => c.verdict,
  importance: (c) => (c.worse ? 2e3 : c.verdict === "skipped" ? -1 : c.verdict === "unchanged" ? 0 : 1e3) + Math.abs(Math.log(c.ratio ?? 1)),
};
const view = { key: "importance", descending: true, shown: PAGE };
const find = (selector) => document.querySelector(selector);

function make(namespace, tag, attributes, ...children) {
  const node = document.createElementNS(`http://www.w3.org/${namespace}`, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}
const html = make.bind(null, "1999/xhtml"), svg = make.bind(null, "2000/svg");
const plot = (name, height, parts) => svg("svg", { class: `wide ${name}`, viewBox: `0 0 ${WIDTH} ${height}` }, parts);

function scale(values, from, to) {
  const low = Math.min(...values), high = Math.max(...values);
  return Object.assign((value) => from + (to - from) * (value - low) / (high - low || 1), { low, high });
}

function samplesPlot([base, head]) {
  const x = scale([...base, ...head].flat(), 50, WIDTH - 10), parts = [];
  let y = 4;
  for (const [name, processes] of [["base", base], ["head", head]]) {
    parts.push(svg("text", { y: y + 10 }, name));
    for (const five of processes) {
      const left = x(five[1]), width = Math.max(2, x(five.at(-2)) - left);
      parts.push(svg("line", { x1: x(five[0]), x2: x(five.at(-1)), y1: y + 2, y2: y + 2 }));
      parts.push(svg("rect", { class: name === "base" ? "idle" : "bad", x: left, y, width, height: 4 }));
      y += 6;
    }
    y += 10;
  }
  parts.push(svg("text", { x: 50, y: y + 6 }, x.low), svg("text", { x: WIDTH - 10, y: y + 6, "text-anchor": "end" }, x.high));
  return plot("samples", y + 10, parts);
}

function flameGraph(frames) {
  const size = (frame) => Math.max(frame.base, frame.head);
  const whole = frames.filter((frame) => !frame.depth).reduce((sum, frame) => sum + size(frame), 0);
  const next = [0];
  const parts = frames.map((frame) => {
    const x = next[frame.depth] ?? 0, width = WIDTH * size(frame) / whole, y = 18 * frame.depth;
    [next[frame.depth], next[frame.depth + 1]] = [x + width, x];
    const gain = (frame.head - frame.base) / size(frame);
    const times = [frame.base, frame.head].map((seconds) => `${(1e6 * seconds).toPrecision(3)} µs`);
    return svg("g", {},
      svg("title", {}, `${frame.name} ${frame.path}: ${times.join(" → ")}`),
      svg("rect", { class: gain > 0 ? "bad" : "good", opacity: Math.min(0.9, 0.12 + 1.5 * Math.abs(gain)), x, y, width: Math.max(0, width - 1), height: 17 }),
      svg("text", { x: x + 3, y: y + 13 }, frame.name.slice(0, width / 7.5)));
  });
  return plot("flames", 18 * (1 + Math.max(...frames.map((frame) => frame.depth))), parts);
}

function historyPlot(values) {
  const y = scale(values, 56, 4), pitch = WIDTH / (values.length - 1);
  return plot("history", 60, [svg("polyline", { points: values.map((value, n) => `${n * pitch},${y(value)}`).join(" ") })]);
}

function details(c) {
  const parts = [], add = (title, ...nodes) => parts.push(html("p", {}, title), ...nodes);
  const { culprit, other_culprits = [], hotspots = [], flames = [], problems = [] } = c.cause ?? {};
  add(`In ${c.environment ?? "its environment"}.`);
  if (c.detail) parts.push(html("pre", {}, c.detail));
  for (const [side, names] of Object.entries(c.kernels ?? {})) add(`Kernels on ${side}: ${names.join(", ")}`);
  if (c.samples) add("Samples: the range and the middle half in each process.", samplesPlot(c.samples));
  for (const each of culprit ? [culprit, ...other_culprits] : []) add(each.commits > 1 ? `It came in ${each.good}..${each.bad}` : `It came with ${each.bad}: ${each.subject}`);
  for (const { name, path, share } of hotspots) add(`${share ? Math.round(100 * share) + "% of the slowdown is" : "It is"} in ${name} ${path}`);
  problems.forEach((problem) => add(problem));
  if (flames.length) add("Profile: red gained time, green lost it.", flameGraph(flames));
  if (c.history) add(`Its last ${c.history.length} results on the base branch.`, historyPlot(c.history));
  return html("tr", { class: "details" }, html("td", { colspan: 6 }, parts));
}

const headTime = (c) => c.head + (MARKS[c.mark] ?? "");

function row(c) {
  const figures = [c.base, headTime(c), c.change, c.interval].map((text) => html("td", { class: "figure" }, text));
  const findings = (c.findings ?? []).map((text) => html("div", { class: c.worse ? "bad" : "" }, text));
  const line = html("tr", { class: "case", tabindex: 0 },
    html("td", {}, c.label, findings), figures, html("td", { class: `word ${TONES[c.verdict] ?? ""}` }, c.verdict));
  line.onclick = () => line.nextSibling?.className === "details" ? line.nextSibling.remove() : line.after(details(c));
  line.onkeydown = (event) => event.key === "Enter" && line.click();
  return line;
}

function drawBackends(matching) {
  const timed = matching.filter((c) => c.backend && c.values[1]), rows = new Map();
  const backends = [...new Set(timed.map((c) => c.backend))];
  for (const c of timed) {
    const key = `${c.operation} ${c.environment}`;
    rows.set(key, (rows.get(key) ?? new Map()).set(c.backend, c));
  }
  const cell = (c) => html("td", { class: `figure ${TONES[c?.verdict] ?? ""}` }, c ? `${headTime(c)} (${c.change})` : "");
  find("#backends").hidden = !backends.length;
  find("#backends table").replaceChildren(
    html("tr", {}, ["operator", ...backends].map((name) => html("th", {}, name))),
    ...[...rows.values()].slice(0, view.shown).map((cells) =>
      html("tr", {}, html("td", {}, [...cells.values()][0].operation), backends.map((name) => cell(cells.get(name))))));
}

function draw() {
  const words = find("#filter").value.toLowerCase().split(/\s+/), verdict = find("#verdict").value;
  const key = SORTS[view.key], sign = view.descending ? -1 : 1;
  const matching = cases
    .filter((c) => (!verdict || c.verdict === verdict) && words.every((word) => c.text.includes(word)))
    .sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))));
  find("#cases tbody").replaceChildren(...matching.slice(0, view.shown).map(row));
  find("#count").textContent = `${matching.length} of ${cases.length} cases`;
  find("#more").hidden = matching.length <= view.shown;
  drawBackends(matching);
}

for (const c of cases) c.text = [c.label, ...(c.findings ?? [])].join(" ").toLowerCase();
find("#verdict").append(...[...new Set(cases.map((c) => c.verdict))].sort().map((name) => html("option", {}, name)));
find("#filter").oninput = find("#verdict").onchange = () => { view.shown = PAGE; draw(); };
find("#more").onclick = () => { view.shown += 5 * PAGE; draw(); };
for (const button of document.querySelectorAll("th button")) {
  button.onclick = () => {
    view.descending = view.key === button.dataset.key && !view.descending;
    view.key = button.dataset.key;
    find("[aria-sort]")?.removeAttribute("aria-sort");
    button.parentNode.setAttribute("aria-sort", view.descending ? "descending" : "ascending");
    draw();
  };
}
draw();
