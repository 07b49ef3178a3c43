// Build DOM nodes. Strings become text nodes, so nothing from a record is ever parsed as HTML.

const byId = (id) => document.getElementById(id);
const isNarrow = () => window.innerWidth < 640;
const unique = (values) => [...new Set(values)];

// `spec` is a tag with its classes, as in "p.note".
function element(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

const note = (...children) => element("p.note", ...children);
const list = (spec, lines) =>
  lines.length > 0 && element(spec, lines.map((line) => element("li", line)));

// The first cell of each row is its header. `kinds` are classes, as in ".figures".
function table(kinds, { title, heads, rows }) {
  const cell = (content, i) =>
    i === 0
      ? withAttributes(element("th", content), { scope: "row" })
      : withAttributes(element("td", content), { "data-head": heads?.[i] ?? "" });
  const body = element("tbody", rows.map((cells) => element("tr", cells.map(cell))));
  const head = heads && element("thead", element("tr", heads.map((text) => element("th", text))));
  const caption = title && element("caption", title);
  return element(`div.scroll${kinds}`, element("table", caption, head, body));
}

function bar(share) {
  const filled = element("span");
  filled.style.width = `${Math.min(100, 100 * share)}%`;
  return withAttributes(element("div.share", filled), { "aria-hidden": true });
}

// Return a <details> that is filled when first opened, since a long history makes long tables.
function folded(summary, fill) {
  const node = element("details", element("summary", summary));
  node.addEventListener("toggle", () => node.append(element("div", fill())), { once: true });
  return node;
}

// Return the current URL hash, which holds the view's settings, with some of them changed.
function addressOf(changes) {
  const settings = new URLSearchParams(location.hash.slice(1));
  // A measured size that was picked earlier must not override a new size.
  if ("size" in changes) settings.delete("at");
  for (const [name, value] of Object.entries(changes)) {
    const [first, ...others] = [value].flat().filter((each) => each !== null);
    if (first === undefined) settings.delete(name);
    else settings.set(name, first);
    others.forEach((each) => settings.append(name, each));
  }
  return `#${settings}`;
}

// Change the address without a new history entry, and without a redraw.
const replaceAddress = (changes) => history.replaceState(history.state, "", addressOf(changes));

// By link: the settings that it changes, or a function that returns them. Typing changes the rest.
const linkChanges = new WeakMap();

function link(changes, ...children) {
  const node = element("a", ...children);
  linkChanges.set(node, changes);
  updateLink(node);
  return node;
}

function updateLink(node) {
  const stored = linkChanges.get(node);
  if (!stored) return;
  const changes = typeof stored === "function" ? stored() : stored;
  // Another view is to show the size that is on the screen, even if it is only the default.
  const size = document.querySelector("input[name=size]")?.value;
  const settings = new URLSearchParams(location.hash.slice(1));
  const isCarried = size && changes.view && !settings.has("size") && !settings.has("at");
  node.href = addressOf(isCarried ? { size, ...changes } : changes);
}

const updateLinks = () => document.querySelectorAll("a").forEach(updateLink);
