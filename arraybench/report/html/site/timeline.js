// Order a machine's runs, and find what changed from each one to the next.

const partOf = (name) => name.split(": ").at(-1);
// This repeats a rule of `version_order` in Python. tests/data/page_cases.toml tests both.
const isOwnLibrary = (name) => name.includes(": ") && name.startsWith(partOf(name));

// A run that leaves a backend out says nothing of it, so each fact is held until it is next seen.
function changesIn(facts, known) {
  const changed = Object.entries(facts)
    .filter(([name, value]) => known.has(name) && known.get(name) !== value)
    .map(([name, value]) => ({ name, from: known.get(name), to: value }));
  Object.entries(facts).forEach(([name, value]) => known.set(name, value));
  return changed.sort((a, b) => isOwnLibrary(b.name) - isOwnLibrary(a.name));
}

// Return an entry for each run: its `column` in the data, its position `x`, and what changed.
// `meaningsIn(column)` gives the kind of code that each series measured in that run, by its name.
function timeline(runs, order, meaningsIn) {
  const entries = runs.map((run, column) => ({ run, column }));
  if (order === "versions") entries.sort((a, b) => a.run.versionRank - b.run.versionRank);
  const [libraries, setup, meanings] = [new Map(), new Map(), new Map()];
  return entries.map((entry, x) => {
    const upgrades = changesIn(entry.run.libraries, libraries);
    const others = changesIn(entry.run.setup, setup);
    const redefined = changesIn(meaningsIn(entry.column), meanings);
    const words = (changes) =>
      unique(changes.map(({ name, from, to }) => `${partOf(name)}: ${from} → ${to}`));
    const changes = [redefined, upgrades, others].flatMap(words);
    return { ...entry, x, redefined, upgrades, others, changes };
  });
}

function firstChange({ redefined, upgrades, others }) {
  if (redefined.length) return { label: "new meaning", dash: "solid" };
  const { name, to } = upgrades[0] ?? others[0];
  const label = /^\d/.test(to) && upgrades.length ? `${partOf(name)} ${to}` : `new ${partOf(name)}`;
  return { label, dash: upgrades.length ? "dash" : "dot" };
}

function markLabel(entry) {
  const more = entry.changes.length - 1;
  return firstChange(entry).label.slice(0, 18) + (more ? ` +${more}` : "");
}

// Return the x axis, and a mark between two runs wherever something changed.
function timelineLayout(entries, order) {
  const maxTicks = isNarrow() ? 3 : 5;
  const shown = Math.min(maxTicks, Math.ceil(entries.length / (entries.length > maxTicks ? 2 : 1)));
  const ticks = Array.from({ length: shown }, (_, i) =>
    entries[Math.round((i * (entries.length - 1)) / Math.max(1, shown - 1))]);
  const upgraded = unique(entries.flatMap((entry) => entry.upgrades.map(({ name }) => name)));
  const tickLines = ({ run }) => {
    const versions = upgraded.filter((name) => isOwnLibrary(name) && run.libraries[name])
      .map((name) => `${partOf(name)} ${run.libraries[name]}`);
    const two = unique(versions).slice(0, 2);
    return order === "versions" ? [...two, run.name] : [run.name, ...two];
  };
  const marked = entries.filter((entry) => entry.changes.length);
  const margin = Math.max(0.5, 0.08 * entries.length);
  // Of two labels that would overlap, keep the newer. The table of changes names them all.
  const gap = (entries.length + 2 * margin) / (isNarrow() ? 2 : 6);
  const labelled = marked.reduceRight((kept, entry) =>
    (kept[0]?.x - entry.x < gap ? kept : [entry, ...kept]), []);
  return {
    xaxis: {
      range: [-margin, entries.length - 1 + margin],
      tickvals: ticks.map(({ x }) => x),
      ticktext: ticks.map((entry) => tooltip(tickLines(entry))),
      showgrid: false,
      ticks: "outside",
    },
    shapes: marked.map((entry) => ({
      type: "line", yref: "paper", x0: entry.x - 0.5, x1: entry.x - 0.5, y0: 0, y1: 1, layer: "below",
      line: { color: theme("faint"), width: 1, dash: firstChange(entry).dash },
    })),
    annotations: labelled.map((entry) => ({
      text: escapeText(markLabel(entry)),
      x: entry.x - 0.5, yref: "paper", y: 1, yanchor: "bottom", showarrow: false, font: { size: 11 },
    })),
    margin: { l: 10, r: 14, t: 22, b: 10 },
  };
}
