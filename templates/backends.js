const timed = data.filter((row) => row.ratio);
find("#spread").hidden = !timed.length;
find("#spread").append(chart("A dot for each speed-up in the table", () => ({
  traces: [{
    type: "scatter", mode: "markers", x: timed.map((row) => row.ratio), y: timed.map((row) => plain(row.backend)),
    text: timed.map((row) => plain(`${row.operator}: ${row.said}`)), hoverinfo: "text",
    marker: { size: 9, opacity: 0.7, color: timed.map((row) => colour(row.loses ? "bad" : row.verdict === "faster" ? "good" : "idle")) },
  }],
  x: { title: "times as fast as its baseline", type: "log", dtick: "D2", minorloglabels: "complete" }, y: { title: "backend", type: "category" },
  shapes: [{ type: "line", x0: 1, x1: 1, yref: "paper", y0: 0, y1: 1, line: { color: colour("idle"), dash: "dot" } }],
})));

listing({
  items: data,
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
    html("td", { class: "figure", "data-heading": row.baseline ? "baseline" : "" },
      row.baseline && [html("span", { class: "note" }, row.baseline[0]), ` ${row.baseline[1]}`]),
    html("td", { class: `verdict ${row.loses || !row.ratio ? "bad" : row.verdict === "faster" ? "good" : ""}` },
      row.said, row.loses && html("div", {}, "loses to its fallback")),
    figure("rate", row.rate),
  ],
});
