// A machine's runs in a row: their order, their names, and what changed from one to the next.

const partOf = (name) => name.split(": ").at(-1);
// As "jax" is for "jax-cpu: jax", and "jaxlib" is not.
const isOwnLibrary = (name) => name.includes(": ") && name.startsWith(partOf(name));
const runName = (run) => run.commit?.slice(0, 8) ?? run.started.slice(5, 16).replace("T", " ");

// A run that leaves a backend out says nothing of it, so each fact is held until it is next seen.
function changesIn(facts, known) {
  const changed = Object.entries(facts)
    .filter(([name, value]) => known.has(name) && known.get(name) !== value)
    .map(([name, value]) => ({ name, from: known.get(name), to: value }));
  Object.entries(facts).forEach(([name, value]) => known.set(name, value));
  return changed.sort((a, b) => isOwnLibrary(b.name) - isOwnLibrary(a.name));
}

// Each stop has its run, that run's `column` in the data, its place `x`, and what changed.
function timeline(runs, order) {
  const stops = runs.map((run, column) => ({ run, column }));
  if (order === "versions") stops.sort((a, b) => a.run.versionRank - b.run.versionRank);
  const [libraries, setup] = [new Map(), new Map()];
  return stops.map((stop, x) => {
    const upgrades = changesIn(stop.run.libraries, libraries);
    const others = changesIn(stop.run.setup, setup);
    const words = (changes) =>
      unique(changes.map(({ name, from, to }) => `${partOf(name)}: ${from} → ${to}`));
    return { ...stop, x, upgrades, others, changes: [...words(upgrades), ...words(others)] };
  });
}

function markLabel({ upgrades, others, changes }) {
  const { name, to } = upgrades[0] ?? others[0];
  const label = /^\d/.test(to) && upgrades.length ? `${partOf(name)} ${to}` : `new ${partOf(name)}`;
  return label.slice(0, 18) + (changes.length > 1 ? ` +${changes.length - 1}` : "");
}

// The x axis, and a mark between two runs wherever something changed.
function timelineLayout(stops, order) {
  const room = isNarrow() ? 3 : 5;
  const shown = stops.length <= room ? stops.length : Math.min(room, Math.ceil(stops.length / 2));
  const ticks = Array.from({ length: shown }, (_, i) =>
    stops[Math.round((i * (stops.length - 1)) / Math.max(1, shown - 1))]);
  const moving = unique(stops.flatMap((stop) => stop.upgrades.map(({ name }) => name)));
  const tickLines = ({ run }) => {
    const versions = moving.filter((name) => isOwnLibrary(name) && run.libraries[name])
      .map((name) => `${partOf(name)} ${run.libraries[name]}`);
    const two = unique(versions).slice(0, 2);
    return order === "versions" ? [...two, runName(run)] : [runName(run), ...two];
  };
  const marked = stops.filter((stop) => stop.changes.length);
  const margin = Math.max(0.5, 0.08 * stops.length);
  // Labels that would overlap give way to the newer one. The table of changes names them all.
  const gap = (stops.length + 2 * margin) / (isNarrow() ? 2 : 6);
  const labelled = marked.reduceRight((kept, stop) =>
    (kept[0]?.x - stop.x < gap ? kept : [stop, ...kept]), []);
  return {
    xaxis: {
      range: [-margin, stops.length - 1 + margin],
      tickvals: ticks.map(({ x }) => x),
      ticktext: ticks.map((stop) => tooltip(tickLines(stop))),
      showgrid: false,
      ticks: "outside",
    },
    shapes: marked.map(({ x, upgrades }) => ({
      type: "line", yref: "paper", x0: x - 0.5, x1: x - 0.5, y0: 0, y1: 1, layer: "below",
      line: { color: theme("faint"), width: 1, dash: upgrades.length ? "dash" : "dot" },
    })),
    annotations: labelled.map((stop) => ({
      text: plain(markLabel(stop)),
      x: stop.x - 0.5, yref: "paper", y: 1, yanchor: "bottom", showarrow: false, font: { size: 11 },
    })),
    margin: { l: 10, r: 14, t: 22, b: 10 },
  };
}
