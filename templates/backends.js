const level = (axis, across) => ({
  type: "line", [`${axis}0`]: 1, [`${axis}1`]: 1, [`${across}ref`]: "paper", [`${across}0`]: 0, [`${across}1`]: 1, line: { color: colour("idle"), dash: "dot" },
});

for (const section of document.querySelectorAll("[data-chart]")) {
  const { size, lines } = data.charts[section.dataset.chart];
  section.querySelector("ul").after(chart("Speed-up against size", () => ({
    traces: lines.map(([name, points]) => ({
      type: "scatter", mode: new Set(points.map((point) => point.size)).size < points.length ? "markers" : "lines+markers", name: plain(name),
      x: points.map((point) => point.size), y: points.map((point) => point.ratio),
      text: points.map((point) => plain(`${name} at ${point.label}: ${point.ratio.toPrecision(3)}x`)), hoverinfo: "text",
      error_y: {
        thickness: 1, width: 0,
        array: points.map(({ ratio, interval }) => (interval?.[1] ?? ratio) - ratio),
        arrayminus: points.map(({ ratio, interval }) => ratio - (interval?.[0] ?? ratio)),
      },
    })),
    x: { title: plain(`size (the product of ${size})`), type: "log" }, y: { title: "speed-up", type: "log", dtick: "D2", minorloglabels: "complete" },
    showlegend: true, shapes: [level("y", "x")],
  })));
}

const timed = data.rows.filter((row) => row.ratio);
find("#spread").hidden = !timed.length;
find("#spread").append(chart("A dot for each speed-up in the table", () => ({
  traces: [{
    type: "scatter", mode: "markers", x: timed.map((row) => row.ratio), y: timed.map((row) => plain(row.backend)),
    text: timed.map((row) => plain(`${row.operator}: ${row.said}`)), hoverinfo: "text",
    marker: { size: 9, opacity: 0.7, color: timed.map((row) => colour(row.loses ? "bad" : row.verdict === "faster" ? "good" : "idle")) },
  }],
  x: { title: "times as fast as its baseline", type: "log", dtick: "D2", minorloglabels: "complete" }, y: { title: "backend", type: "category" },
  shapes: [level("x", "y")],
})));

listing({
  items: data.rows,
  noun: "rows",
  text: (row) => `${row.operator} ${row.backend} ${row.said}`,
  kinds: (row) => [row.verdict, row.loses && "loses"],
  sorts: {
    operator: (row) => row.operator,
    backend: (row) => row.backend,
    time: (row) => row.seconds ?? -Infinity,
    "speed-up": (row) => row.ratio ?? 0,
  },
  cells: (row) => [
    html("td", {}, breakable(row.operator)), html("td", { class: "backend" }, row.backend), figure("time", row.time),
    html("td", { class: "figure", "data-heading": row.baseline[0] ? "baseline" : "" },
      row.baseline[0] && [html("span", { class: "note" }, row.baseline[0]), ` ${row.baseline[1]}`]),
    html("td", { class: `verdict ${row.loses || !row.ratio ? "bad" : row.verdict === "faster" ? "good" : ""}` },
      row.said, row.loses && html("div", {}, "loses to its fallback")),
    figure("rate", row.rate),
  ],
});
