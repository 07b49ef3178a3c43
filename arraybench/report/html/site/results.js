// Read the JSON that the page was published with, and select from it.

const blocks = new Map();

function block(id) {
  if (!blocks.has(id)) blocks.set(id, JSON.parse(byId(id).textContent));
  return blocks.get(id);
}

// Decompress a block that is stored as gzip in base64. Call this before `block`.
async function unpack(id) {
  if (blocks.has(id)) return;
  const binary = atob(JSON.parse(byId(id).textContent));
  // Uint8Array.from would take a tenth of a second for Plotly.
  const bytes = new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
  const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  blocks.set(id, await new Response(text).json());
}

const { machines, rules } = block("data");
// A point that has the fields of the one before is stored as its values alone.
for (const { points } of machines.flatMap((machine) => machine.series)) {
  let names;
  for (const [i, stored] of points.entries()) {
    if (Array.isArray(stored)) points[i] = Object.fromEntries(names.map((name, j) => [name, stored[j]]));
    else names = Object.keys(stored);
  }
}
const { CPU, RESIDENT, BEST_CPU, FIRST_VARIANT, ALWAYS, MEMORY, MATMUL, EMPTY_CACHES } = rules.names;
const { NUMPY, ROUNDTRIP, PINNED } = rules.names;
const { FASTER, SLOWER, NOT_COMPARED } = rules.signs;
const colours = new Map(Object.entries(block("data").colours));
// By backend: the `library` that it adds a switch to, that switch's `name`, and its `number` there.
const switches = new Map(Object.entries(block("data").switches));
const libraryOf = (backend) => switches.get(backend)?.library ?? backend;
const machineOf = (state) => machines.find((machine) => machine.name === state.machine);
const historyOf = (state) => block(`history-${machines.indexOf(machineOf(state))}`);
const everySeries = (machine) => [...machine.series, ...machine.untimed];
// Return the kernel whose answer covers this one, which may be its tuned form or a variant.
const subjectOf = (machine, kernel) => everySeries(machine).find((series) => series.kernel === kernel)?.subject ?? kernel;
const sizesOf = (all) =>
  unique(all.flatMap((series) => series.points.map((point) => point.size))).sort((a, b) => a - b);
// Return the one of `sizes` that is nearest to a size on a log scale.
const nearestSize = (sizes, size) =>
  [...sizes].sort((a, b) => Math.abs(Math.log(a / size)) - Math.abs(Math.log(b / size)) || b - a)[0];
// A run adds sizes for single verdicts, so only its fixed ones can compare all the backends.
const fixedPoints = (series) => series.points.filter((point) => !point.added);
const fixedSizesOf = (all) => sizesOf(all.map((series) => ({ points: fixedPoints(series) })));

const onCpu = (series) => series.device === CPU;
// Real data and fixed shapes have one size, which is then never shown.
const haveOneSize = (all) => all.length > 0 && all.every((series) => series.hasOneSize);
const atSize = (all, size) => (haveOneSize(all) ? "" : ` at size ${count(Number(size))}`);
const isInMode = (series, mode) =>
  mode === "all" || onCpu(series) || rules.modesInRanking[mode]?.includes(series.mode);
// Tell whether a series or a ranking takes at most the chosen effort, if one is chosen.
const isWithin = ({ level = 0 }, effort) => !effort || level <= rules.levels.indexOf(effort);
// No switch runs a tuned form, so that form is shown beside the switches on its plain kernel.
function selected(all, { kernel, dtype, mode, effort }) {
  const plain = all.find((each) => each.kernel === kernel && each.isTuned)?.computation;
  const beside = all.filter((each) => each.kernel === plain && switches.has(each.backend));
  return [...all.filter((each) => each.kernel === kernel), ...beside]
    .filter((each) => each.dtype === dtype && isInMode(each, mode) && isWithin(each, effort));
}
// Return the ranking of the libraries on the kernel and dtype of a series, if there is one.
// A kernel with no ranking of its own has its computation's.
function rankingOf(machine, { computation, kernel, dtype, function: own }, mode, effort) {
  const fitting = machine.rankings.filter((each) =>
    each.computation === computation && each.dtype === dtype && each.mode === mode && isWithin(each, effort));
  const hasVariants = own && machine.variants.some((each) => each.computation === computation);
  return fitting.findLast((each) => each.kernel === kernel) ?? fitting.findLast((each) => !each.kernel && !hasVariants);
}
const levelWords = ({ level }) => rules.levels[level];

// `label` identifies a series in addresses. Its name gives the library, any switch, and any edits or port.
function nameOf({ label, effort }) {
  const [first, ...rest] = label.split(" ");
  const found = switches.get(first);
  const name = found ? [found.library, ...rest, "with", found.name].join(" ") : label;
  return effort ? `${name} (${effort})` : name;
}

const visible = (all, state) => all.filter((series) => !state.hide.includes(series.label));
const reasonAt = (series, size) => series.unranked.find(({ sizes }) => sizes.includes(size));
const reasonWords = ({ status, reason }) => `${status}: ${reason}`;

// Return a point's time as text, with its status if it is not ranked.
function timeWords(series, size) {
  const point = series?.points.find((each) => each.size === size);
  const status = series && reasonAt(series, size)?.status;
  if (!point) return status ?? "not measured";
  return seconds(point.seconds) + (status ? ` (${status})` : "");
}

const cautionList = (lines) => list("ul.caution", lines.map((text) => `Caution: ${text}`));
