// Every name here may come from a stranger's pull request, so text goes in only as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const find = (selector) => document.querySelector(selector);
const PAGE = 1000;

function html(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

// A narrow screen has no headings above the cells, and shows `heading` before the text.
const figure = (heading, text) => html("td", { class: "figure", "data-heading": text && text !== "-" ? heading : "" }, text);

// All that a reader chooses is in the address, so that a link, a reload and Back keep it.
const chosen = (name) => new URLSearchParams(location.hash.slice(1)).get(name) ?? "";

function addressWith(changes) {
  const wanted = { ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))), ...changes };
  return `#${new URLSearchParams(Object.entries(wanted).filter(([, value]) => value))}`;
}

const searchable = (text) => text.toLowerCase().replaceAll("\u00d7", "x");

// Texts compare by their numbers' values, so that n=2 comes before n=10, and 0.25 before 0.5.
function compare(a, b) {
  if (typeof a !== "string") return (a > b) - (a < b);
  const [left, right] = [a, b].map((text) => text.split(/((?:(?<=[=(, ])-)?\d+(?:\.\d+)?(?:e[+-]?\d+)?)/));
  const order = left.map((part, at) => at >= right.length ? 1 : at % 2 ? part - right[at] : part.localeCompare(right[at])).find(Boolean);
  return order ?? left.length - right.length;
}

// `items` come in their first order, or that of `rank`. One with an `id` has a link, which shows its `details`.
function listing({ items, noun, text, alsoMatches, kinds, rank, sorts, cells, details, drawn }) {
  const form = find("#filters"), body = find("#rows tbody");
  const texts = new Map(items.map((item) => [item, searchable(text(item))]));
  let most = PAGE, query, isTyping = false;

  function row(item) {
    const line = html("tr", item.id ? { id: `row-${item.id}` } : {}, cells(item));
    line.item = item;
    return line;
  }

  function matching() {
    const words = searchable(chosen("q")).split(/\s+/), only = chosen("only");
    const found = items.filter((item) => (!only || kinds(item).includes(only)) && words.every((word) => texts.get(item).includes(word) || alsoMatches?.(item, word)));
    if (rank) found.sort((a, b) => rank(a, only) - rank(b, only));
    const name = chosen("sort").replace(/^-/, ""), sign = name === chosen("sort") ? 1 : -1;
    for (const button of document.querySelectorAll("th button")) {
      button.parentNode.ariaSort = button.dataset.key === name ? (sign > 0 ? "ascending" : "descending") : null;
    }
    const key = Object.hasOwn(sorts, name) && sorts[name];
    return key ? found.sort((a, b) => sign * compare(key(a), key(b))) : found;
  }

  function draw() {
    const now = [chosen("q"), chosen("only"), chosen("sort"), most].join("\n");
    const open = items.find((item) => item.id && item.id === chosen("case"));
    const line = () => open && document.getElementById(`row-${open.id}`);
    if (now !== query || (open && !line())) {
      query = now;
      const found = matching(), shown = found.slice(0, most);
      body.replaceChildren(...(open && !shown.includes(open) ? [open, ...shown] : shown).map(row));
      find("#count").textContent = `${found.length} of ${items.length} ${noun}`;
      find("#more").hidden = found.length <= most;
      drawn?.(shown);
    }
    find("#missing").hidden = !chosen("case") || Boolean(open);
    [form.q.value, form.only.value] = [chosen("q"), chosen("only")];
    find("tr.details")?.remove();
    for (const link of body.querySelectorAll("a.name")) {
      const { item } = link.closest("tr");
      link.href = addressWith({ case: item.id });
      if (details) link.ariaExpanded = item === open;
    }
    if (open && details) line().after(html("tr", { class: "details" }, html("td", { colspan: line().cells.length }, details(open))));
    return line();
  }

  function go(changes, replaces = false) {
    history[replaces ? "replaceState" : "pushState"](null, "", addressWith(changes));
    draw();
  }

  function arrive() {
    isTyping = false;
    const line = draw();
    (line ?? find("#missing:not([hidden])"))?.scrollIntoView();
    line?.querySelector("a.name").focus({ preventScroll: true });
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  // One stretch of typing is one step for Back.
  form.q.addEventListener("input", () => { go({ q: form.q.value, case: "" }, isTyping); isTyping = true; });
  form.q.addEventListener("blur", () => { isTyping = false; });
  form.only.addEventListener("change", () => go({ only: form.only.value, case: "" }));
  find("#more").addEventListener("click", () => {
    most += PAGE;
    draw();
    body.querySelectorAll("tr:not(.details)")[most - PAGE]?.querySelector("a")?.focus();
  });
  find("#rows thead").addEventListener("click", ({ target: { dataset: { key } } }) => {
    if (key) go({ sort: chosen("sort") === key ? `-${key}` : key });
  });
  body.addEventListener("click", (event) => {
    const link = event.target.closest("a.name");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const { id } = link.closest("tr").item;
    go({ case: chosen("case") === id ? "" : id });
    link.scrollIntoView({ block: "nearest" });
  });
  addEventListener("hashchange", arrive);
  arrive();
}

// A long name breaks between its parts.
const breakable = (name) => name.split(/(?<=[.(])(?!\d)/).flatMap((part) => [part, html("wbr", {})]);
const nameLink = (item) => html("a", { class: "name", title: item.label }, breakable(item.name));
