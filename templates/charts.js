const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
// Plotly reads some tags and entities in its texts.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const quantityAxis = ([unit, symbol]) => plain({ seconds: `time per call (${symbol})`, bytes: `memory (${symbol})`, unit: "value" }[unit] ?? `value (${symbol})`);

function paint(node) {
  if (!window.Plotly) document.head.append(html("script", {}, find("#plotly").textContent));
  const { traces, x, y, ...layout } = node.content();
  const axis = ({ title, ...rest }) => ({ title: { text: title, standoff: 8 }, automargin: true, fixedrange: true, zeroline: false, gridcolor: colour("grid"), ...rest });
  Plotly.newPlot(node, traces, {
    xaxis: axis(x), yaxis: axis(y), height: node.clientHeight, margin: { l: 10, r: 10, t: 10, b: 10 },
    paper_bgcolor: "transparent", plot_bgcolor: "transparent", font: { color: colour("text"), family: "system-ui, sans-serif" },
    showlegend: false, legend: { orientation: "h", y: 1, yanchor: "bottom" }, ...layout,
  }, { displayModeBar: false, responsive: true });
}

const nearView = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearView.unobserve(target);
    paint(target);
  }
}, { rootMargin: "400px" });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => document.querySelectorAll(".js-plotly-plot").forEach(paint));

// `content` is called again when the colours change.
function chart(description, content) {
  const node = Object.assign(html("div", { class: "chart", role: "img", "aria-label": description }), { content });
  nearView.observe(node);
  return node;
}
