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
    y: { title: quantityAxis(series.unit), hoverformat: ",.12~g", ...(isWide && { type: "log", dtick: "D2", minorloglabels: "complete" }) },
  }));
}

const said = (step) => html("li", {}, html("b", { class: TONES[step.kind] }, `${step.size}, ${step.kind === "undone" ? "since undone" : step.kind}: `), step.said);

const byId = new Map(data.series.map((series) => [series.id, series]));
const ofKind = (steps, kind) => steps.filter((step) => kind ? step.kind === kind : step.kind !== "undone");
const largest = (steps) => Math.max(0, ...steps.map((step) => step.magnitude));

// Each word of the filter is looked up once, and not for every series.
const positions = new Map();
function positionOf(word) {
  if (!positions.has(word)) positions.set(word, Number(Object.keys(data.hashes).find((at) => data.hashes[at].startsWith(word))));
  return positions.get(word);
}

// A commit with no result is found by the step whose range holds it.
function hasCommit(series, word) {
  if (!/^[0-9a-f]{7,}$/.test(word)) return false;
  const at = positionOf(word);
  return series.steps.some(({ at: [good, bad] }) => series.commits[good] < at && at <= series.commits[bad]);
}

function drawGroups(shown) {
  const ids = new Set(shown.map((series) => series.id));
  const member = ([id, size]) => html("li", {}, `${size} `, html("a", { href: addressWith({ case: id }) }, byId.get(id).name), html("span", { class: "note" }, ` ${byId.get(id).where}`));
  const groups = data.groups.filter((group) => !chosen("only") || group.kind === chosen("only"))
    .map((group) => ({ ...group, steps: group.steps.filter(([id]) => ids.has(id)) })).filter((group) => group.steps.length);
  find("#groups").hidden = !groups.length;
  find("#groups ul").replaceChildren(...groups.map((group) =>
    html("li", {}, html("b", { class: TONES[group.kind] }, `${group.steps.length} ${group.kind}: `), group.said, html("ul", {}, group.steps.map(member)))));
}

listing({
  items: data.series,
  noun: "series",
  text: (series) => [series.name, series.label, series.where, ...series.steps.map((step) => step.said)].join(" "),
  alsoMatches: hasCommit,
  kinds: (series) => series.steps.map((step) => step.kind),
  rank: (series, kind) => -largest(ofKind(series.steps, kind)) - (series.steps.length ? 1 : 0),
  sorts: {
    name: (series) => series.name,
    latest: (series) => series.last,
    change: ({ steps }) => largest(ofKind(steps, "worse")) - largest(ofKind(steps, "better")),
  },
  cells(series) {
    const first = chosen("only") ? ofKind(series.steps, chosen("only")) : [];
    const steps = [...new Set([...first, ...series.steps])];
    return [
      html("td", {}, nameLink(series), html("div", { class: "note" }, series.where)),
      figure("latest", series.latest),
      html("td", { class: "wide" }, steps.length && html("ul", {}, steps.map(said)), series.note, steps.length && seriesChart(series)),
    ];
  },
  // One that changed has its chart in its row.
  details: (series) => [html("p", {}, "Full name: ", html("code", {}, series.label)), !series.steps.length && seriesChart(series)],
  drawn: drawGroups,
});
