// Add up the time of a number of calls at any size, for the first screen and the calculator alike.

// Interpolate a field along the straight line that a log-log chart draws between two points.
function between(below, above, size, field) {
  if (below === above) return below[field];
  const share = Math.log(size / below.size) / Math.log(above.size / below.size);
  const [from, to] = [below[field], above[field]];
  return from > 0 && to > 0 ? from * (to / from) ** share : from + (to - from) * share;
}

// Return the entries at or next to a size, below and above it. They are in order of size.
const around = (entries, size) =>
  [entries.findLast((each) => each.size <= size), entries.find((each) => each.size >= size)];

// Say why a series has no valid time at a size: it is outside its sizes, or next to an unranked one.
function refusalAt(series, size) {
  const tried = [...series.points.map((point) => point.size), ...series.unranked.flatMap((each) => each.sizes)]
    .sort((a, b) => a - b);
  const ends = around(tried.map((each) => ({ size: each })), size);
  const reason = ends.map((end) => end && reasonAt(series, end.size)).find(Boolean);
  if (reason) return reasonWords(reason);
  if (ends.every(Boolean)) return null;
  return tried.length ? `measured only at ${sizeRange(tried[0], tried.at(-1))}` : "not measured";
}

// Return a series' `total` time, or a `refusal`. The total leaves out the costs that it `lacks`.
function costOf(series, { size, calls, queued }) {
  const refusal = refusalAt(series, size);
  if (refusal) return { series, refusal };
  const [below, above] = around(series.points, size);
  const at = (field) => between(below, above, size, field);
  // A size that a run added may lack a cost that the sizes around it have.
  const paidOnce = (field) => {
    const ends = around(series.points.filter((point) => !point.added || field in point), size);
    return ends.every((end) => end && field in end) ? between(...ends, size, field) : null;
  };
  const movesOnce = !onCpu(series) && series.mode === RESIDENT;
  const [call, compile, transfer] = [at("seconds"), paidOnce("compile"), movesOnce ? paidOnce("transfer") : 0];
  const inQueue = queued && Boolean(below.queued || above.queued);
  const ofEach = (point) => ({ size: point.size, each: (queued && point.queued) || point.seconds });
  const each = below === above ? ofEach(below).each : between(ofEach(below), ofEach(above), size, "each");
  // A queue ends with a wait, so one of its calls takes as long as an awaited call.
  const allCalls = call + (calls - 1) * each;
  // The spread of the single calls' rounds stands for that of the queues too.
  const total = (field) => compile + transfer + (allCalls * at(field)) / call;
  return {
    series, call, each, inQueue, compile, transfer, movesOnce,
    once: compile + transfer + (call - each),
    lacks: [compile === null && "compilation", transfer === null && "transfer"].filter(Boolean).join(" and "),
    total: total("seconds"), least: total("fastest"), most: total("slowest"),
    interpolated: below !== above,
  };
}

const byTotal = (a, b) => a.total - b.total;

// Return an option's signs of one kind at the sizes next to this one. A missing size has none.
function signsAround(machine, option, kind, size) {
  const compared = machine.series[option.series].points
    .map((point, i) => ({ size: point.size, sign: option[kind][i] }))
    .filter(({ sign }) => sign !== NOT_COMPARED);
  return around(compared, size).map((each) => each?.sign);
}

// Tell whether each call is clearly faster than on `base`. Only awaited calls have verdicts.
function gainsClearly(machine, option, cost, base, size) {
  if (cost.refusal || base.refusal || cost.each >= base.each) return false;
  if (cost.inQueue || base.inQueue) return rules.marginRatio * cost.each < base.each;
  return signsAround(machine, option, "signs", size).every((sign) => sign === FASTER);
}

// Return the number of calls from which the total is below that of `base`.
const callsToPass = (cost, base) => Math.max(1, Math.ceil((cost.once - base.once) / (base.each - cost.each)));

// Return the size that a view starts with: a large one that the baseline has too.
function defaultSize(all) {
  const baseline = all.find((series) => series.backend === NUMPY) ?? all.find(onCpu);
  const sizes = fixedSizesOf(baseline ? [baseline] : all);
  return sizes[Math.floor(0.7 * sizes.length)];
}

const DEFAULT_CALLS = 1000;
const WAITS = [["after each call", "each"], ["once, after all calls", "once"]];

// Read the typed size, number of calls and wait. `bad` has the names of those that mean no number.
function workloadOf(all, state) {
  const size = haveOneSize(all) ? null : state.size;
  const typed = { size: size ?? count(defaultSize(all) ?? 1), calls: state.calls ?? count(DEFAULT_CALLS) };
  const queued = WAITS.some(([, value]) => value === state.wait) ? state.wait === "once" : machineOf(state).queued;
  const bad = Object.keys(typed).filter((name) => parseCount(typed[name]) === null);
  return { typed, bad, size: parseCount(typed.size), calls: parseCount(typed.calls), queued };
}

const badNumber = ({ typed, bad }) => element(
  "p.caution",
  `“${typed[bad[0]]}” is not clearly a whole number; type one from 1 up, such as 1000, 1e6, 2^20 or 10k.`,
);

function typedField(name, label, { typed, bad }) {
  const attributes = { type: "text", name, value: typed[name], "aria-invalid": bad.includes(name), autocomplete: "off" };
  return element("label", element("span", label), withAttributes(element("input"), attributes));
}

const callWords = (calls, kind = "") => `${count(calls)} ${kind}call${calls > 1 ? "s" : ""}`;
