const TONES = { worse: "bad", better: "good", undone: "idle" }, TICKS = 5;

function seriesChart(series) {
  const commits = series.commits.map((at) => data.commits[at]), { values } = series;
  const ticks = [...new Set(Array.from({ length: TICKS }, (_, n) => Math.round(n * (values.length - 1) / (TICKS - 1))))];
  const low = Math.min(...values), isWide = low > 0 && Math.max(...values) > 4 * low;
  return chart(`${values.length} results of ${series.name}, from ${commits[0][1]} to ${commits.at(-1)[1]}`, () => ({
    traces: [
      {
        y: values, mode: "lines+markers", line: { color: colour("link"), width: 1 }, marker: { size: 4 }, hoverinfo: "y+text",
        text: commits.map(([commit, day, subject]) => plain(`${commit} of ${day}, ${subject.slice(0, 60)}`)),
      },
      ...series.steps.map((step) => ({ x: step.at, y: step.levels, mode: "lines+markers", hoverinfo: "skip", line: { color: colour(TONES[step.kind]), width: 3 } })),
    ],
    x: { title: "date of the commit", tickvals: ticks, ticktext: ticks.map((at) => commits[at][1]) },
    y: { title: quantityAxis(series.unit), ...(isWide && { type: "log", dtick: "D2", minorloglabels: "complete" }) },
  }));
}

const said = (step) => html("li", {}, html("b", { class: TONES[step.kind] }, `${step.size}, ${step.kind === "undone" ? "since undone" : step.kind}: `), step.said);

listing({
  items: data.series,
  noun: "series",
  text: (series) => [series.name, series.label, series.where, ...series.steps.map((step) => step.said)].join(" "),
  kinds: (series) => series.steps.map((step) => step.kind),
  sorts: {
    name: (series) => series.name,
    latest: (series) => series.last,
    change: ({ steps: [first] }) => first ? first.levels[1] / first.levels[0] : 1,
  },
  cells: (series) => [
    html("td", {}, nameLink(series), html("div", { class: "note" }, series.where)),
    figure("latest", series.latest),
    html("td", { class: "wide" }, series.steps.length ? [html("ul", {}, series.steps.map(said)), seriesChart(series)] : "No change was found."),
  ],
  // One that changed has its chart in its row.
  details: (series) => [html("p", {}, "Full name: ", html("code", {}, series.label)), !series.steps.length && seriesChart(series)],
});
