const paragraph = (...text) => html("p", {}, text);
const headValue = (c) => c.head + (c.mark ?? "");

function samplesChart(c) {
  const boxes = (side, tone) => {
    const [lowerfence, q1, median, q3, upperfence] = [0, 1, 2, 3, 4].map((at) => c.samples[side].map((five) => five[at]));
    return { type: "box", name: side, x: q1.map((_, at) => at + 1), lowerfence, q1, median, q3, upperfence, marker: { color: colour(tone) } };
  };
  return chart(`Samples of base, about ${c.base}, and of head, about ${c.head}`, () => ({
    traces: [boxes("base", "idle"), boxes("head", { slower: "bad", faster: "good", "probably slower": "open" }[c.verdict] ?? "link")],
    x: { title: "pair of processes", dtick: Math.ceil(c.samples.base.length / 12), showgrid: false }, y: { title: quantityAxis(c.unit), hoverformat: ",.12~g" },
    boxmode: "group", showlegend: true,
  }));
}

function historyChart(c) {
  return chart(`Its last ${c.history.length} results on the base branch`, () => ({
    traces: [{ x: c.history.map((_, at) => c.history.length - at), y: c.history, mode: "lines+markers", line: { color: colour("link") } }],
    x: { title: "results ago", autorange: "reversed" }, y: { title: quantityAxis(c.unit), hoverformat: ",.12~g" },
  }));
}

function details(c) {
  const part = (title, has, ...nodes) => has ? [html("h2", {}, title), ...nodes.map((make) => make())] : [];
  return [
    paragraph("Full name: ", html("code", {}, c.label)),
    c.detail && html("pre", { tabindex: 0 }, c.detail),
    ...(c.unchecked ?? []).map((check) => paragraph(`Not checked: ${check}.`)),
    ...Object.entries(c.kernels ?? {}).map(([side, names]) => paragraph(`Kernels on ${side}: ${names.join(", ")}`)),
    ...part("Cause", c.cause, () => html("ul", {}, c.cause.map((line) => html("li", {}, line)))),
    ...part("Profile", c.flames,
      () => paragraph("Each function stands above those that it calls. On head, a red one is slower and a green one faster. Choose one to zoom in, and the top one or Escape to zoom out."),
      () => flameGraph(c.flames)),
    ...part("Samples", c.samples, () => paragraph("A box has the middle half of one process's samples, and its whiskers the rest."), () => samplesChart(c)),
    ...part("On the base branch", c.history, () => historyChart(c)),
  ];
}

function drawBackends(shown) {
  const timed = shown.filter((c) => c.backend && c.values[1]);
  const backends = [...new Set(timed.map((c) => c.backend))];
  const operations = Map.groupBy(timed, (c) => c.operation + (c.environment ? ` in ${c.environment}` : ""));
  const cell = (c) => html("td", { class: `figure ${c?.tone ?? ""}` }, c && `${c.base} → ${headValue(c)} (${c.change})`);
  find("#backends").hidden = !backends.length;
  find("#backends table").replaceChildren(
    html("tr", {}, ["operator", ...backends].map((name) => html("th", { scope: "col" }, name))),
    ...[...operations].map(([name, cases]) =>
      html("tr", {}, html("td", {}, name), backends.map((backend) => cell(cases.find((c) => c.backend === backend))))));
}

find("#filters").only.append(...[...new Set(data.map((c) => c.verdict))].map((name) => html("option", {}, name)));
listing({
  items: data,
  noun: "cases",
  text: (c) => [c.name, c.label, c.environment, c.verdict, ...(c.findings ?? []), ...(c.cause ?? []), ...(c.commits ?? [])].join(" "),
  kinds: (c) => [c.verdict],
  sorts: {
    name: (c) => c.name,
    base: (c) => c.values[0] ?? -Infinity,
    head: (c) => c.values[1] ?? -Infinity,
    change: (c) => c.loss ?? 1,
    verdict: (c) => c.verdict,
  },
  cells: (c) => [
    html("td", {}, nameLink(c), c.environment && html("div", { class: "note" }, c.environment),
      (c.findings ?? []).map((text) => html("div", { class: c.tone === "bad" ? "bad" : "note" }, text))),
    figure("base", c.base), figure("head", headValue(c)), figure("change", c.change), figure("interval", c.interval),
    html("td", { class: `verdict ${c.tone ?? ""}` }, c.said),
  ],
  details,
  drawn: drawBackends,
});
