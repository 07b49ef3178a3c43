// Draw which backend wins: one band for each ranking, along a logarithmic axis of sizes.

const STRIPE_PX = 6;

// `rows` have a `name`, `winnerRanges`, and the `settings` that show them in the Explore view.
function winnerMap(rows, sizes, sizeIs) {
  const logs = sizes.map(Math.log);
  // A size's cell reaches halfway to its neighbours.
  const edges = [
    logs[0] - Math.LN2 / 2,
    ...logs.slice(1).map((each, i) => (logs[i] + each) / 2),
    logs.at(-1) + Math.LN2 / 2,
  ];
  const place = (log) => (100 * (log - edges[0])) / (edges.at(-1) - edges[0]);

  const segment = (row, range) => {
    const inside = sizes.filter((size) => range.first <= size && size <= range.last);
    if (!inside.length) return null;
    const left = place(edges[sizes.indexOf(inside[0])]);
    const right = place(edges[sizes.indexOf(inside.at(-1)) + 1]);
    const words = `${row.name}, ${sizeRange(range.first, range.last)}: ${range.words}`;
    const settings = () => {
      const typed = parseCount(new URLSearchParams(location.hash.slice(1)).get("size") ?? "");
      // A typed size is kept wherever this range's winner holds for it.
      const size = range.first <= typed && typed <= range.last ? {} : { size: inside[inside.length >> 1] };
      return { ...row.settings, kernel: range.kernel, view: "explore", hide: null, ...size };
    };
    const label = range.label ?? (range.winners.length > 1 ? "tie" : nameOf({ label: range.winners[0] }));
    const node = link(settings, withAttributes(element("span", label), { "data-name": label }));
    if (range.winners.length === 1 && !range.keepsLabel) node.firstChild.dataset.short = range.winners[0];
    const stripes = range.winners.map((name, i) =>
      `${colours.get(name)} ${i * STRIPE_PX}px ${(i + 1) * STRIPE_PX}px`);
    node.style.backgroundImage = `repeating-linear-gradient(135deg, ${stripes})`;
    Object.assign(node.style, { left: `${left}%`, width: `${right - left}%` });
    return withAttributes(node, { title: words, "aria-label": words });
  };

  const decades = Array.from({ length: Math.log10(sizes.at(-1)) + 2 }, (_, power) => 10 ** power)
    .filter((size) => place(Math.log(size)) > 2 && place(Math.log(size)) < 98);
  const ticks = (decades.length > 1 ? decades : unique([sizes[0], sizes.at(-1)])).map((size) => {
    const node = element("span", decades.length > 1 ? shortSize(size) : count(size));
    node.style.left = `${place(Math.log(size))}%`;
    return node;
  });
  const bands = rows.map((row) => [
    element("div", row.name),
    element("div.band", row.winnerRanges.map((range) => segment(row, range))),
  ]);
  return element("div.map", bands, element("div.note", sizeIs), element("div.ticks", ticks));
}

// Hide the labels that do not fit, since a name that is cut short could read as another.
// A switch first falls back on its backend's name, which is shorter.
function fitMapLabels() {
  for (const label of document.querySelectorAll(".map .band span")) {
    const { name, short = name } = label.dataset;
    const fits = unique([name, short]).some((text) => {
      if (label.textContent !== text) label.textContent = text;
      return label.offsetWidth <= label.parentNode.clientWidth;
    });
    label.style.visibility = fits ? "visible" : "hidden";
  }
}

// Add its level of effort to the name of each row, unless all are as written.
const withLevels = (rows) =>
  rows.some((row) => row.level) ? rows.map((row) => ({ ...row, name: `${row.name}, ${levelWords(row)}` })) : rows;

function mapKey(rows) {
  const winners = new Set(rows.flatMap((row) => row.winnerRanges.flatMap((range) => range.winners.map(libraryOf))));
  const names = [...colours.keys()].filter((backend) => winners.has(backend));
  const stripes = element("span.note", "stripes: a tie; a gap: nothing is ranked there");
  return element("div.legend", names.map((backend) => named({ backend })), stripes);
}
