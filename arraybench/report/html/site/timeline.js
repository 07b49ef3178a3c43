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

// Of a list of assignments, as in "A=1, B=2", name only those that differ.
function changeWords({ name, from, to }) {
  if (!`${from}${to}`.includes("=")) return `${partOf(name)}: ${from} → ${to}`;
  const [before, after] = [from, to].map((text) => text.split(", ").filter((each) => each !== "none"));
  const only = (some, others) => some.filter((each) => !others.includes(each)).join(", ");
  const [dropped, added] = [only(before, after), only(after, before)];
  const words = [dropped && `drops ${dropped}`, added && `adds ${added}`].filter(Boolean).join("; ");
  return `${partOf(name)}: ${words || "another order"}`;
}

const factsWhere = (facts, holds) =>
  Object.fromEntries(Object.entries(facts).filter(([name, value]) => holds(name, value)));

// Return an entry for each run: its `column` in the data, its position `x`, and what changed.
// For the run in a column, `meaningsIn` gives the kind of code that each series measured, by its
// name, and `backendsIn` the backends that it tried.
function timeline({ runs, hostFacts }, order, meaningsIn, backendsIn) {
  const entries = runs.map((run, column) => ({ run, column }));
  if (order === "versions") entries.sort((a, b) => a.run.versionRank - b.run.versionRank);
  const [libraries, setup, meanings, backends] = [new Map(), new Map(), new Map(), new Set()];
  const words = (changes) => unique(changes.map(changeWords));
  return entries.map((entry, x) => {
    const { run, column } = entry;
    const redefined = changesIn(meaningsIn(column), meanings);
    const upgrades = changesIn(factsWhere(run.libraries, (name) => !run.uncertain.includes(name)), libraries);
    const settings = changesIn(factsWhere(run.setup, (_, value) => value !== "unknown"), setup);
    const ofHost = settings.filter(({ name }) => hostFacts.includes(name));
    const others = settings.filter((each) => !ofHost.includes(each));
    const joined = backends.size ? backendsIn(column).filter((backend) => !backends.has(backend)) : [];
    backendsIn(column).forEach((backend) => backends.add(backend));
    const changes = [
      ...words(redefined),
      ...words(upgrades),
      ...(ofHost.length ? [`new host (${words(ofHost).join("; ")})`] : []),
      ...joined.map((backend) => `${nameOf({ label: backend })} joins`),
      ...words(others),
    ];
    return { ...entry, x, redefined, upgrades, ofHost, joined, others, changes };
  });
}

function firstChange({ redefined, upgrades, ofHost, joined, others }) {
  if (redefined.length) return { label: "new meaning", dash: "solid" };
  if (upgrades.length) {
    const [{ name, to }] = upgrades;
    return { label: /^\d/.test(to) ? `${partOf(name)} ${to}` : `new ${partOf(name)}`, dash: "dash" };
  }
  if (ofHost.length) return { label: "new host", dash: "dot" };
  if (!joined.length) return { label: `new ${partOf(others[0].name)}`, dash: "dot" };
  return { label: switches.has(joined[0]) ? "a switch joins" : `${joined[0]} joins`, dash: "dot" };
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
    const name = run.name.split(", ");
    return unique(order === "versions" ? [...two, ...name] : [...name, ...two]);
  };
  const marked = entries.filter((entry) => entry.changes.length);
  const margin = Math.max(0.5, 0.08 * entries.length);
  // The labels take two rows, and an older one that fits neither is left to the table of changes.
  const perLetter = (7 * (entries.length - 1 + 2 * margin)) / (isNarrow() ? 240 : 380);
  const leftEnds = [Infinity, Infinity];
  const labelled = [...marked].reverse().flatMap((entry) => {
    const half = ((markLabel(entry).length + 1) * perLetter) / 2;
    const row = leftEnds.findIndex((end) => entry.x + half <= end);
    if (row < 0) return [];
    leftEnds[row] = entry.x - half;
    return { entry, row };
  }).reverse();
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
    annotations: labelled.map(({ entry, row }) => ({
      text: escapeText(markLabel(entry)),
      x: entry.x - 0.5, yref: "paper", y: 1, yanchor: "bottom", yshift: 17 * row, showarrow: false, font: { size: 11 },
    })),
    margin: { l: 10, r: 14, t: labelled.some(({ row }) => row) ? 39 : 22, b: 10 },
  };
}
