// The calculator ranks backends by the total time of a typed number of calls at a typed size.

// Interpolate a field along the straight line that a log-log chart draws between two points.
function between(below, above, size, field) {
  if (below === above) return below[field];
  const share = Math.log(size / below.size) / Math.log(above.size / below.size);
  const [from, to] = [below[field], above[field]];
  return from > 0 && to > 0 ? from * (to / from) ** share : from + (to - from) * share;
}

const here = (all) => (haveOneSize(all) ? "" : " at this size");

// Return a series' `total` time, or a `refusal` outside its sizes or next to an unranked point.
function costOf(series, size, calls, queued) {
  const timed = fixedPoints(series).map((point) => point.size);
  const tried = [...timed, ...series.unranked.flatMap((each) => each.sizes)];
  const ends = [
    Math.max(...tried.filter((each) => each <= size)),
    Math.min(...tried.filter((each) => each >= size)),
  ];
  const reason = ends.map((end) => reasonAt(series, end)).find(Boolean);
  if (reason) return { series, refusal: reasonWords(reason) };
  const [below, above] = ends.map((end) => series.points.find((point) => point.size === end));
  if (!below || !above) {
    return { series, refusal: `measured only at ${sizeRange(timed[0], timed.at(-1))}` };
  }
  const at = (field) => between(below, above, size, field);
  const movesOnce = !onCpu(series) && series.mode === RESIDENT;
  const [call, compile, transfer] = [at("seconds"), at("compile"), movesOnce ? at("transfer") : 0];
  // A queue ends with a wait, so one of its calls takes as long as an awaited call.
  const inQueue = queued && Boolean(below.queued || above.queued);
  const ofEach = (point) => ({ size: point.size, each: (queued && point.queued) || point.seconds });
  const each = below === above ? ofEach(below).each : between(ofEach(below), ofEach(above), size, "each");
  const allCalls = call + (calls - 1) * each;
  for (const [name, cost] of [["compilation", compile], ["transfer", transfer]]) {
    if (cost >= 0) continue;
    const atLeast = allCalls + (compile || 0) + (transfer || 0);
    return { series, refusal: `its ${name} was not measured${here([series])}`, lacks: name, atLeast };
  }
  // The spread of the single calls' rounds stands for that of the queues too.
  const total = (field) => compile + transfer + (allCalls * at(field)) / call;
  return {
    series, call, each, inQueue, compile, transfer, movesOnce,
    total: total("seconds"), least: total("fastest"), most: total("slowest"),
    interpolated: below !== above,
  };
}

const libraryAndMode = ({ series }) => `${libraryOf(series.backend)} ${series.mode}`;
const bareName = ({ series }) => nameOf({ label: series.label });

// Say where a total for queued calls rests on awaited ones, if a queue could have changed it.
function awaitedWords(costs) {
  if (!costs.some((cost) => cost.inQueue)) return "Nothing here has a queued time, so every call counts as awaited. ";
  const lacking = costs.filter(({ series, inQueue, call }) => !inQueue && call <= rules.longestQueuedCall &&
    (!onCpu(series) || series.points.some((point) => point.queued)));
  const names = lacking.map(bareName).join(", ");
  return names && `Calls count as awaited where there is no queued time: ${names}. `;
}

function costRanking(all, size, calls, queued) {
  const costs = all.map((series) => costOf(series, size, calls, queued));
  const inOrder = costs.filter((cost) => !cost.refusal).sort((a, b) => a.total - b.total);
  const ranked = inOrder.filter((cost) =>
    cost === inOrder.find((other) => libraryAndMode(other) === libraryAndMode(cost)));
  const slower = inOrder.filter((cost) => !ranked.includes(cost))
    .map(({ series, total }) => `${nameOf(series)}, ${seconds(total)}`);
  const refused = costs.filter((cost) => cost.refusal);
  const reasons = list("ul.note", unique(refused.map(({ refusal }) => refusal)).map((refusal) => {
    const names = refused.filter((cost) => cost.refusal === refusal).map(bareName);
    return `Not ranked, ${names.join(", ")}: ${refusal}`;
  }));
  if (!ranked.length) return [element("p", `Nothing is ranked${here(all)}.`), reasons];

  const [best] = ranked;
  const close = ranked.filter(({ total, least }) =>
    total <= rules.marginRatio * best.total || least <= best.most);
  const names = close.map((cost) => nameOf(cost.series)).join(", ");
  const verdict = close.length > 1 ? `too close to call between ${names}` : `${names} is quickest`;
  const transferWords = ({ series, movesOnce, transfer }) =>
    onCpu(series) ? "" : movesOnce ? `${seconds(transfer)} once` : "each call";
  const rows = ranked.map((cost) => [
    named(cost.series),
    seconds(cost.total),
    factor(cost.total / best.total),
    seconds(cost.call),
    ...(queued ? [cost.inQueue ? seconds(cost.each) : "as one call"] : []),
    seconds(cost.compile),
    transferWords(cost),
  ]);
  const heads = ["backend", "in all", "ratio", "one call", ...(queued ? ["in a queue"] : []), "compile", "transfer"];
  const subject = `${count(calls)} ${queued ? "queued" : "awaited"} call${calls > 1 ? "s" : ""}${atSize(all, size)}`;
  // Without this, a backend whose compilation is unknown would seem to have lost.
  const [rival] = refused.filter(({ atLeast }) => atLeast < best.total).sort((a, b) => a.atLeast - b.atLeast);
  const unless = rival
    ? `, unless the ${rival.lacks} of ${nameOf(rival.series)} takes under ${seconds(best.total - rival.atLeast)}`
    : "";
  return [
    element("p", element("strong", `${subject}: ${verdict}${unless}.`)),
    table(".figures.stacks", { heads, rows }),
    slower.length > 0 && note(`Each library has its quickest choice. The others: ${slower.join("; ")}.`),
    reasons,
    note(
      queued && awaitedWords(inOrder),
      ranked.some((cost) => cost.interpolated) && "Interpolated between two measured sizes. ",
      "Compile is all that a first call adds, from empty caches, timed once. Imports are not counted.",
    ),
  ];
}

const WAITS = [["after each call", "each"], ["once, after all calls", "once"]];
const workloadWords = (all) => `enter your ${haveOneSize(all) ? "" : "size and "}number of calls`;

function calculator(all, state) {
  const sizes = fixedSizesOf(all);
  const answer = withAttributes(element("div"), { id: "ranking", "aria-live": "polite" });
  const field = (name, value) => withAttributes(element("input"), { type: "text", name, value });
  const preferred = sizes[Math.floor(0.7 * sizes.length)];
  const size = haveOneSize(all) ? preferred : state.size ?? preferred;
  const inputs = [field("size", size), field("calls", state.calls ?? 1000)];
  const asked = new URLSearchParams(location.hash.slice(1)).get("wait");
  const wait = withAttributes(element("select", WAITS.map((each) => new Option(...each))), { name: "wait" });
  wait.value = WAITS.some(([, value]) => value === asked) ? asked : machineOf(state).queued ? "once" : "each";

  const update = () => {
    const values = inputs.map((input) => parseCount(input.value));
    inputs.forEach((input, i) => input.setAttribute("aria-invalid", values[i] === null));
    const bad = inputs[values.indexOf(null)];
    const remedy = "type one from 1 up, such as 1000, 1e6, 2^20 or 10k";
    answer.replaceChildren(
      bad
        ? element("p.caution", `“${bad.value}” is not clearly a whole number; ${remedy}.`)
        : element("div", costRanking(all, ...values, wait.value === "once")),
    );
  };
  const labels = [`Size (${all[0].sizeIs})`, "Number of calls"];
  const fields = inputs.map((input, i) => element("label", element("span", labels[i]), input));
  const waiting = element("label", element("span", "Wait for results"), wait);
  const form = element("form", haveOneSize(all) ? fields[1] : fields, waiting);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    // Setting the hash would add a history entry and redraw the charts on every keystroke.
    history.replaceState(null, "", addressOf({ [target.name]: target.value }));
    update();
  });
  update();
  return element("section.panel", element("h2", "Your workload"), form, answer);
}
