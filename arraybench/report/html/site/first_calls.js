// The First calls view shows start-up and compilation times, and how many calls repay them.

function firstCallRow(series, startups) {
  const points = series.points.filter((point) => point.firstCall);
  const cold = points.find((point) => point.caches === EMPTY_CACHES);
  const later = points.filter((point) => point !== cold);
  const excess = (point) => point.firstCall - point.seconds;
  const worst = later.sort((a, b) => excess(b) - excess(a))[0];
  const where = (point) => (series.hasOneSize ? "" : ` at ${count(point.size)}`);
  const words = (point) =>
    point ? `${seconds(point.firstCall)}${where(point)}, then ${seconds(point.seconds)}` : "";
  const whyNoFirstCall = `not measured: ${series.points.some((point) => point.caches && !point.firstCall)
    ? "it was compiled beside other kernels" : "no call met empty caches"}`;
  const startup = startups.get(series.backend);
  return [named(series), startup ? seconds(startup) : "not measured", words(cold) || whyNoFirstCall, words(worst)];
}

// Return the backend that a row's name stands for, which may end in its edits or port.
const backendIn = (name) =>
  [...colours.keys()].find((label) => `${name} (`.startsWith(`${nameOf({ label })} (`));

const firstCallsView = {
  title: "First calls",
  controls: ["machine", "kernel", "dtype"],
  draw(state) {
    const machine = machineOf(state);
    const all = selected(machine.series, { ...state, mode: RESIDENT })
      .map((series) => ({ ...series, label: series.backend }));
    const tried = selected(everySeries(machine), { ...state, mode: RESIDENT });
    if (!tried.length) return element("p", `First calls are shown for data ${rules.modes[RESIDENT].words}, which no run measured. To measure that, run it with --mode ${RESIDENT}.`);
    if (!all.length) return nothingTimed(tried);
    const traces = visible(all, state).map((series) =>
      line(series, series.points.filter((point) => point.firstCall).map((point) => ({
        x: point.size,
        y: point.firstCall,
        hollow: !point.ranked,
        details: [
          `${nameOf(series)}, ${count(point.size)}: ${seconds(point.firstCall)}`,
          Object.hasOwn(rules.caches, point.caches) && `compile caches ${rules.caches[point.caches]}`,
          `later calls: ${seconds(point.seconds)}`,
        ],
      }))));
    const explanation = "Timed once each, smallest first, so only the first had empty caches.";
    const heads = ["backend", "import and device", "very first call", "of the others, the one that adds most"];
    const rows = all.map((series) => firstCallRow(series, new Map(machine.startups)));
    const payback = machine.paybacks.find(({ kernel, dtype }) =>
      kernel === state.kernel && dtype === state.dtype);
    const hasSizes = !haveOneSize(all);
    const shown = (cells) => (hasSizes ? cells : cells.slice(0, -1));
    return [
      cautionList(machine.cautions),
      hasSizes && legend(all, state),
      hasSizes && chart("The first call at each size, with any compilation", explanation, traces, {
        xaxis: sizeAxis(all),
        yaxis: logAxis(seconds, spanOf(traces, "y")),
        whyEmpty: "No backend that is shown has an undisturbed first call.",
      }),
      table(".stacks", { title: "Paid once", heads: shown(heads), rows: rows.map(shown) }),
      untimedList(tried),
      payback && table(".stacks", {
        title: `${machine.queued ? "Queued" : "Awaited"} calls that it takes to repay a one-off cost`,
        heads: payback.heads,
        rows: payback.rows.map(([label, ...cells]) => [named({ backend: backendIn(label), label }), ...cells]),
      }),
      payback?.note && note(payback.note),
      payback && hasSizes && note(
        "Each cost counts alone here, at the first and the last size that repays it. For both together, and any size, ",
        link({ view: "explore" }, "enter your size and number of calls"),
        ".",
      ),
    ];
  },
};
