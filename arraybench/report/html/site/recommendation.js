// Select the option to recommend for a typed size and number of calls, and put it into sentences.
// Which options are clearly faster at each measured size is decided in answer_data.py.

const isRewrite = ({ option }) => option.effort[0] === rules.rewritten;
// An effort is a level, whether it needs a GPU, and a number of edits. The current way has none.
const byEffort = (a, b) => [0, 1, 2].map((i) => (a.option?.effort[i] ?? -1) - (b.option?.effort[i] ?? -1)).find(Boolean) ?? 0;

// List the quickest in all and those that are too close to it to call, least effort first.
function quickestOf(costs) {
  const [best] = [...costs].sort(byTotal);
  const isClose = (cost) => cost.total <= rules.marginRatio * best.total ||
    (cost.isUnbeaten && best.isUnbeaten && cost.once - best.once <= (rules.marginRatio - 1) * best.total);
  return costs.filter(isClose).sort((a, b) => byEffort(a, b) || byTotal(a, b));
}

// Return the cost of the current way (`base`) and of each option, and the one to use (`pick`).
function weigh(machine, answer, workload) {
  const base = costOf(machine.series[answer.current], workload);
  const costs = answer.options.map((option) => {
    const cost = costOf(machine.series[option.series], workload);
    const leads = signsAround(machine, option, "leads", workload.size);
    return {
      ...cost,
      option,
      gains: gainsClearly(machine, option, cost, base, workload.size),
      isUnbeaten: !workload.queued && leads.every((sign) => sign && sign !== SLOWER),
      leadsClearly: leads.every((sign) => sign === FASTER),
    };
  });
  const easy = costs.filter((cost) => !isRewrite(cost));
  const timed = (all) => all.filter((cost) => !cost.refusal);
  // Without NumPy, the baseline has costs of its own, so that a slower call can be quicker in all.
  const contenders = base.refusal
    ? timed(easy)
    : [base, ...timed(easy).filter((cost) => cost.gains || rules.marginRatio * cost.total < base.total && cost.once < base.once)];
  const [pick, ...close] = quickestOf(contenders);
  const [rewrite] = timed(costs).filter((cost) => pick && isRewrite(cost) &&
    (cost.leadsClearly || base.refusal) && cost.each < pick.each && rules.marginRatio * cost.total < pick.total).sort(byTotal);
  return { base, easy, contenders, pick, close, rewrite };
}

// Name a series by its library and switch, and by its variant where the reader has several.
function wayName(series, answer) {
  const library = series.backend === NUMPY ? "NumPy" : nameOf({ label: series.backend });
  return answer.hasVariants ? `${series.kernel} on ${library}` : library;
}

const ratioWords = (ratio) => `${significant(Math.max(ratio, 1 / ratio), 2)}× ${ratio >= 1 ? "faster" : "slower"}`;

// Say from what size an option is faster, given a size at which it is.
function fromSizeWords(machine, { option, series }, size, theirs) {
  const { size: crossover, low, high } = option.verdict;
  if (crossover && size >= (low ?? crossover)) {
    return `passes ${theirs} ${low ? `between sizes ${count(low)} and ${count(high)}` : `near size ${significant(crossover, 2)}`}`;
  }
  const compared = series.points.map((point, i) => ({ size: point.size, sign: option.signs[i] }))
    .filter(({ sign }) => sign !== NOT_COMPARED);
  const others = compared.filter(({ sign }) => sign !== FASTER);
  const [below, above] = around(others, size).map((each) => each?.size);
  const wins = compared.filter((each) => !(each.size <= below) && !(each.size >= above));
  if (!wins.length) return null;
  const sizes = sizeRange(wins[0].size, wins.at(-1).size);
  return others.length ? `is clearly faster at size${wins.length > 1 ? "s" : ""} ${sizes}` : `is faster at every size compared, ${sizes}`;
}

function paidOnceWords({ compile, transfer }) {
  const parts = [[compile, "compilation"], [transfer, "transfer"]].filter(([time]) => time);
  return parts.map(([time, name]) => `${name} (${seconds(time)})`).join(" and ");
}

// Say what the total leaves out, and how long that could take before the answer changes.
function uncountedWords({ pick, base, contenders }, name) {
  if (!pick.lacks) return null;
  const known = contenders.filter((cost) => !cost.lacks && cost.total > pick.total).sort(byTotal);
  const limits = unique([known[0], known.includes(base) && base]).filter(Boolean)
    .map((cost) => {
      const plain = switches.get(pick.series.backend)?.library === cost.series.backend ? " without the switch" : "";
      return `${seconds(cost.total - pick.total)} before ${name(cost)}${plain} is quicker`;
    });
  const [what, isTwo] = [pick.lacks[0].toUpperCase() + pick.lacks.slice(1), pick.lacks.includes(" ")];
  return `${what} ${isTwo ? "were" : "was"} not measured, and ${isTwo ? "are" : "is"} not counted.` +
    (limits.length ? ` ${isTwo ? "They" : "It"} could take ${limits.join(", and ")}.` : "");
}

function adoptWords(machine, { pick, base }, { size, calls }, name) {
  const times = `${seconds(pick.each)} against ${seconds(base.each)}`;
  const totals = `${callWords(calls)} take${calls > 1 ? "" : "s"} ${seconds(pick.total)} against ${seconds(base.total)}.`;
  const speed = ["A call is ", element("strong", ratioWords(base.each / pick.each)), ` than with ${name(base)}: ${times}.`];
  if (!pick.gains) return [speed, `It has less to pay once, so ${totals}`];
  const from = !pick.series.hasOneSize && fromSizeWords(machine, pick, size, name(base));
  const [paid, passing] = [paidOnceWords(pick), element("strong", callWords(callsToPass(pick, base)))];
  return [speed, from && `It ${from}.`, paid ? [`It repays its ${paid} after `, passing, `. ${totals}`] : `${pick.lacks ? "" : "It gains from the first call. "}${totals}`];
}

function keepWords(machine, { base, easy }, { size, calls }, name) {
  const [soonest] = easy.filter((cost) => cost.gains).sort((a, b) => callsToPass(a, base) - callsToPass(b, base));
  if (soonest) {
    const passing = callsToPass(soonest, base);
    const paid = paidOnceWords(soonest) || "wait";
    const speed = `A call is ${ratioWords(base.each / soonest.each)} with ${name(soonest)}`;
    return [
      [`${speed}, which repays its ${paid} after `, element("strong", callWords(passing)), soonest.lacks ? " or more." : "."],
      passing <= calls && `For ${callWords(calls)}, the totals are too close to call.`,
    ];
  }
  const time = `A call takes ${seconds(base.each)}.`;
  if (!easy.some((cost) => !cost.refusal)) return [`${time} No other library has a valid time${here([base.series])} without a rewrite.`];
  const wins = easy.flatMap((cost) => cost.series.points
    .filter((point, i) => point.size > size && cost.option.signs[i] === FASTER).map((point) => ({ cost, size: point.size })));
  const [next] = wins.sort((a, b) => a.size - b.size || byEffort(a.cost, b.cost));
  const from = next && fromSizeWords(machine, next.cost, next.size, name(base));
  const hasLarger = easy.some(({ series, option }) =>
    series.points.some((point, i) => point.size > size && option.signs[i] !== NOT_COMPARED));
  const none = hasLarger ? "Nothing is clearly faster at the larger sizes either." : "No larger size was compared.";
  return [
    `Nothing is clearly faster${here([base.series])}. ${time}`,
    next ? `For larger data, ${name(next.cost)} ${from}.` : !base.series.hasOneSize && none,
  ];
}

// Describe a pick at a size that the current way has no time for.
function beyondWords({ pick, base }, { size }, name) {
  const shared = base.series.points.filter((point) => point.ranked && !refusalAt(pick.series, point.size));
  const at = nearestSize(shared.map((point) => point.size), size);
  const nearest = shared.find((point) => point.size === at);
  const ratio = nearest && nearest.seconds / costOf(pick.series, { size: nearest.size, calls: 1 }).call;
  return [
    `A call takes ${seconds(pick.each)}. ${name(base)} has no time at this size (${base.refusal}).`,
    nearest && `At ${count(nearest.size)}, the nearest size that both have, a call is ${ratioWords(ratio)} than with ${name(base)}.`,
  ];
}

// Keep each time on one line with its unit.
const unbroken = (parts) => [parts].flat().map((part) => (typeof part !== "string" ? part
  : part.split(/(\d[\d.,]* [nµm]?s\b)/).map((text, i) => (i % 2 ? element("span.unbroken", text) : text))));

// Return the recommendation: a heading that says what to do, and the sentences that support it.
function recommendation(machine, answer, weighed, workload) {
  const { pick, base, close, rewrite } = weighed;
  const name = (cost) => wayName(cost.series, answer);
  const { series, option } = pick;
  const isKept = pick === base && series.backend === NUMPY;
  const how = [
    !onCpu(series) && !/gpu/i.test(series.backend) && " on the GPU",
    series.mode === PINNED && ", through pinned memory",
    series.effort && `, ${series.effort}`,
  ].filter(Boolean).join("");
  const words = pick === base ? keepWords(machine, weighed, workload, name)
    : base.refusal ? beyondWords(weighed, workload, name) : adoptWords(machine, weighed, workload, name);
  const further = rewrite && `A rewrite for ${name(rewrite)} would be ${ratioWords(pick.each / rewrite.each)} than ` +
    `${pick === base ? `${name(base)} as written` : "this"}.`;
  const notes = [
    pick !== base && close.length > 0 && `It is too close to call against ${close.map(name).join(", ")}.`,
    base.series.backend !== NUMPY && `NumPy has no valid time in these results, so ${name(base)} is the baseline.`,
    option?.isSlowPath && `${name(base)} emulates ${series.dtype}, which is slow.`,
    series.arithmetic !== base.series.arithmetic && `It computes in ${series.arithmetic}, which is less precise than ${base.series.arithmetic}.`,
    option?.hasOneRound && "This rests on one round, so the noise is unknown.",
    workload.queued && "The calls are queued, with one wait at the end.",
    pick.interpolated && "The times are interpolated between two measured sizes.",
  ].filter(Boolean);
  return [
    element("h2", `${isKept ? "Keep" : "Use"} ${name(pick)}${how}.`),
    [...words, further].filter(Boolean).map((each) => element("p", unbroken(each))),
    pick.lacks && element("p.caution", unbroken(uncountedWords(weighed, name))),
    notes.length > 0 && note(notes.join(" ")),
  ];
}
