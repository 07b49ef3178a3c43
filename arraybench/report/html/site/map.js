// The map of which backend wins: a band for each ranking, along a logarithmic axis of sizes.

const STRIPE_PX = 6;

// `rows` have a name, reigns, and the settings under which the explorer shows them.
function winnerMap(rows, sizes, sizeIs) {
  const logs = sizes.map(Math.log);
  // A size's cell reaches halfway to its neighbours.
  const edges = [
    logs[0] - Math.LN2 / 2,
    ...logs.slice(1).map((each, i) => (logs[i] + each) / 2),
    logs.at(-1) + Math.LN2 / 2,
  ];
  const place = (log) => (100 * (log - edges[0])) / (edges.at(-1) - edges[0]);

  const stretch = (row, reign) => {
    const inside = sizes.filter((size) => reign.first <= size && size <= reign.last);
    if (!inside.length) return null;
    const left = place(edges[sizes.indexOf(inside[0])]);
    const right = place(edges[sizes.indexOf(inside.at(-1)) + 1]);
    const words = `${row.name}, ${sizeRange(reign.first, reign.last)}: ${reign.words}`;
    const settings = { ...row.settings, view: "explore", size: inside[inside.length >> 1] };
    const node = link(settings, element("span", reign.winners.length > 1 ? "tie" : reign.winners));
    const stripes = reign.winners.map((name, i) =>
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
    element("div.band", row.reigns.map((reign) => stretch(row, reign))),
  ]);
  return element("div.map", bands, element("div.note", sizeIs), element("div.ticks", ticks));
}

// A name that is cut short would read as another one.
function fitMapLabels() {
  for (const label of document.querySelectorAll(".map .band span")) {
    const fits = label.offsetWidth <= label.parentNode.clientWidth;
    label.style.visibility = fits ? "visible" : "hidden";
  }
}

function mapKey(rows) {
  const winners = new Set(rows.flatMap((row) => row.reigns.flatMap((reign) => reign.winners)));
  const names = [...colours.keys()].filter((backend) => winners.has(backend));
  const stripes = element("span.note", "stripes: a tie");
  return element("div.legend", names.map((backend) => named({ backend })), stripes);
}
