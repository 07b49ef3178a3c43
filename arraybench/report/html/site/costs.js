// The calculator ranks backends by the total time of a typed number of calls at a typed size.

const here = (all) => (haveOneSize(all) ? "" : " at this size");
const libraryAndMode = ({ series }) => `${libraryOf(series.backend)} ${series.mode}`;
// A switch on a rewrite is one step more than the rewrite alone.
const stepsOf = ({ series }) => 2 * (series.level ?? 0) + switches.has(series.backend);
const bareName = ({ series }) => nameOf({ label: series.label });

// Say where a total for queued calls rests on awaited ones, if a queue could have changed it.
function awaitedWords(costs) {
  if (!costs.some((cost) => cost.inQueue)) return "Nothing here has a queued time, so every call counts as awaited. ";
  const lacking = costs.filter(({ series, inQueue, call }) => !inQueue && call <= rules.longestQueuedCall &&
    (!onCpu(series) || series.points.some((point) => point.queued)));
  const names = lacking.map(bareName).join(", ");
  return names && `Calls count as awaited where there is no queued time: ${names}. `;
}

// Return the head and the cells of the column of calls that pass the first screen's baseline.
function passingColumn(machine, state, costs, workload) {
  const answers = machine.answers.filter((each) =>
    each.kernel === subjectOf(machine, state.kernel) && each.dtype === state.dtype);
  const { current } = answers.find((each) => each.mode === state.mode) ?? answers[0] ?? {};
  if (current === undefined) return null;
  const base = costOf(machine.series[current], workload);
  const options = answers.filter((each) => each.current === current).flatMap((each) => each.options);
  const cells = costs.map((cost) => {
    const option = options.find((each) => machine.series[each.series] === cost.series);
    if (!option || base.refusal) return "";
    if (gainsClearly(machine, option, cost, base, workload.size)) {
      return `${cost.lacks ? "≥ " : ""}${count(callsToPass(cost, base))}`;
    }
    return cost.each > rules.marginRatio * base.each ? "never" : "unclear";
  });
  const name = base.series.kernel === subjectOf(machine, state.kernel) && !costs.some((cost) => cost.series.isLaterVariant)
    ? nameOf(base.series)
    : `${base.series.kernel} on ${nameOf(base.series)}`;
  return cells.some(Boolean) ? { head: `calls to pass ${name}`, cells } : null;
}

// Say how long a cost that was not measured could be, before a fully measured backend is quicker.
function provisoWords(best, inOrder, isAlone) {
  if (!best.lacks) return "";
  const rival = inOrder.find((cost) => !cost.lacks && cost.total > best.total);
  const limit = rival ? `; ${nameOf(rival.series)} is quicker if that takes over ${seconds(rival.total - best.total)}` : "";
  return `, not counting ${isAlone ? `its ${best.lacks}` : `the ${best.lacks} of ${nameOf(best.series)}`}${limit}`;
}

function costRanking(all, state, workload) {
  const { size, calls, queued } = workload;
  const costs = all.map((series) => costOf(series, workload));
  const inOrder = costs.filter((cost) => !cost.refusal).sort(byTotal);
  const isClose = (cost, best) => cost.total <= rules.marginRatio * best.total || cost.least <= best.most;
  // A library's quickest choice must not hide one that is fully measured, or as quick with less effort.
  const ranked = inOrder.filter((cost, i) => inOrder.slice(0, i)
    .filter((other) => libraryAndMode(other) === libraryAndMode(cost))
    .every((other) => (other.lacks && !cost.lacks) || (isClose(cost, other) && stepsOf(cost) < stepsOf(other))));
  const inAll = ({ lacks, total }) => `${lacks ? "≥ " : ""}${seconds(total)}`;
  const slower = inOrder.filter((cost) => !ranked.includes(cost)).map((cost) => `${nameOf(cost.series)}, ${inAll(cost)}`);
  const reasons = refusalList(costs, "Not ranked");
  if (!ranked.length) return [element("p", `Nothing is ranked${here(all)}.`), reasons];

  const [best] = ranked;
  const close = ranked.filter((cost) => isClose(cost, best));
  const names = close.map((cost) => nameOf(cost.series)).join(", ");
  const verdict = close.length > 1 ? `too close to call between ${names}` : `${names} is quickest`;
  const paid = (time) => (time === null ? "unknown" : time ? seconds(time) : "none");
  const transferWords = ({ series, movesOnce, transfer }) =>
    onCpu(series) ? "" : movesOnce ? `${paid(transfer)}${transfer ? " once" : ""}` : "each call";
  const passing = passingColumn(machineOf(state), state, ranked, workload);
  const rows = ranked.map((cost, i) => [
    named(cost.series),
    inAll(cost),
    factor(cost.total / best.total),
    seconds(cost.call),
    ...(queued ? [cost.inQueue ? seconds(cost.each) : "as one call"] : []),
    paid(cost.compile),
    transferWords(cost),
    ...(passing ? [passing.cells[i]] : []),
  ]);
  const heads = [
    "backend", "in all", "ratio", "one call", ...(queued ? ["in a queue"] : []), "compile", "transfer",
    ...(passing ? [passing.head] : []),
  ];
  const subject = `${callWords(calls, queued ? "queued " : "awaited ")}${atSize(all, size)}`;
  return [
    element("p", element("strong", `${subject}: ${verdict}${provisoWords(best, inOrder, close.length === 1)}.`)),
    table(".figures.stacks", { heads, rows }),
    slower.length > 0 && note(`Each library has its quickest choice. The others: ${slower.join("; ")}.`),
    reasons,
    note(
      queued && awaitedWords(inOrder),
      inOrder.some((cost) => cost.lacks) && "A figure with ≥ leaves out a cost that was not measured. ",
      ranked.some((cost) => cost.interpolated) && "Interpolated between two measured sizes. ",
      "Compile is all that a compiling backend's first call adds, from empty caches, timed once. Imports are not counted.",
    ),
  ];
}

const workloadWords = (all) => `enter your ${haveOneSize(all) ? "" : "size and "}number of calls`;

// Return the ranking for what is typed. A view with a calculator redraws only this on each key.
function typedRanking(state) {
  const all = selected(everySeries(machineOf(state)), state);
  const workload = workloadOf(all.filter((series) => series.points.length), state);
  return { workload, content: workload.bad.length ? badNumber(workload) : costRanking(all, state, workload) };
}

function calculator(all, state) {
  const { workload, content } = typedRanking(state);
  const wait = withAttributes(element("select", WAITS.map((each) => new Option(...each))), { name: "wait" });
  wait.value = workload.queued ? "once" : "each";
  const form = element(
    "form",
    !haveOneSize(all) && typedField("size", `Size (${all[0].sizeIs})`, workload),
    typedField("calls", "Number of calls", workload),
    element("label", element("span", "Wait for results"), wait),
  );
  const ranking = withAttributes(element("div", content), { id: "ranking", "aria-live": "polite", "data-typed": "" });
  return element("section.panel", element("h2", "Your workload"), form, ranking);
}
