// Crossovers and times across commits and library versions.

const OUTCOMES = {
  always: "always faster",
  never: "never faster",
  mixed: "faster only at some sizes",
  tie: "level",
  unknown: "too close or too noisy to call",
};

// A crossover is [size, low, high], the name of another outcome, or null.
function crossoverWords(found) {
  if (!Array.isArray(found)) return OUTCOMES[found] ?? "not measured";
  return found[1] ? sizeRange(found[1], found[2]) : `near ${significant(found[0], 2)}`;
}

const historySizes = (all) =>
  unique(all.flatMap((series) => Object.keys(series.times))).map(Number).sort((a, b) => a - b);
const stopWords = ({ run, changes }) =>
  [`${runName(run)}, measured ${run.started.slice(0, 10)}`, ...changes];

// Outcomes that have no size get levels of their own, beyond the sizes that were measured.
function outcomeLevels(sizes) {
  const step = Math.max(2, (sizes.at(-1) / sizes[0]) ** 0.1);
  return { always: sizes[0] / step, never: sizes.at(-1) * step, unclear: sizes.at(-1) * step ** 2 };
}

function outcomeAxis(sizes, title) {
  const levels = outcomeLevels(sizes);
  const axis = logAxis(shortSize, Object.values(levels), title);
  const inside = axis.tickvals.filter((size) => sizes[0] <= size && size <= sizes.at(-1));
  axis.tickvals = [...inside, ...Object.values(levels)];
  axis.ticktext = [...inside.map(shortSize), ...Object.keys(levels)];
  return axis;
}

function crossoverHistory(all, stops, state) {
  const sizes = historySizes(all);
  const levels = outcomeLevels(sizes);
  const traces = all.flatMap((series, i) => {
    // Backends that share a level stay apart.
    const nudge = (levels.unclear / levels.never) ** ((0.5 * (i - (all.length - 1) / 2)) / all.length);
    const mostRivals = Math.max(...series.rivals);
    const points = stops.flatMap((stop) => {
      const found = series.crossovers[state.baseline][stop.column];
      if (!found) return [];
      const [y, low, high] = Array.isArray(found) ? found : [nudge * (levels[found] ?? levels.unclear)];
      const fewer = state.baseline === "best-cpu" && series.rivals[stop.column] < mostRivals;
      const says = [
        `${series.label}: ${crossoverWords(found)}`,
        fewer && "best-cpu had fewer rivals in this run",
        ...stopWords(stop),
      ];
      const isClear = Array.isArray(found) || found in levels;
      return { x: stop.x, y, low: low ?? y, high: high ?? y, says, hollow: fewer, isClear };
    });
    const clear = points.filter((point) => point.isClear);
    const error_y = {
      visible: stops.length <= 40,
      array: clear.map(({ y, high }) => high - y),
      arrayminus: clear.map(({ y, low }) => y - low),
      color: colours.get(series.backend), thickness: 1.5, width: 0,
    };
    return [
      ...(error_y.visible ? [] : [band(series, clear)]),
      line(series, clear, { error_y }),
      line(series, points.filter((point) => !point.isClear), { mode: "markers", meta: "unclear" }),
    ];
  });
  const title = `Size from which it beats ${state.baseline}`;
  return chart(title, "Lower is better. Each size comes with its bracket.", traces, {
    ...timelineLayout(stops, state.order),
    yaxis: outcomeAxis(sizes, ""),
  });
}

function timeHistory(all, stops, state) {
  const traces = all.map((series) => line(series, stops.flatMap((stop) => {
    const y = series.times[state.at]?.[stop.column];
    return y ? { x: stop.x, y, says: [`${series.label}: ${seconds(y)}`, ...stopWords(stop)] } : [];
  })));
  const title = `Time of one call at size ${count(Number(state.at))}`;
  return chart(title, "Lower is faster. Only valid times are drawn.", traces, {
    ...timelineLayout(stops, state.order),
    yaxis: logAxis(seconds, spanOf(traces, "y")),
  });
}

const runLink = ({ run }) => link({ view: "conditions", run: run.id }, runName(run));

function historyTable(all, stops, state) {
  const compared = all.filter((series) => series.crossovers[state.baseline].some(Boolean));
  const heads = [
    "run",
    ...compared.map((series) => `${series.label}, crossover`),
    ...all.map((series) => `${series.label}, time`),
  ];
  const rows = stops.map((stop) => [
    runLink(stop),
    ...compared.map((series) => crossoverWords(series.crossovers[state.baseline][stop.column])),
    ...all.map((series) => series.times[state.at]?.[stop.column]).map((y) => y && seconds(y)),
  ]);
  return table(".figures", { heads, rows: rows.reverse() });
}

const historyView = {
  title: "History",
  controls: ["machine", "kernel", "dtype", "mode", "baseline", "at", "order"],
  anyMode: true,
  pool: (state) => historyOf(state).series,
  sizes: (state) => historySizes(selected(historyOf(state).series, state)),
  draw(state) {
    const all = selected(historyOf(state).series, state);
    if (!all.length) return element("p", "No run has a valid time for this.");
    const stops = timeline(historyOf(state).runs, state.order);
    const shown = visible(all, state);
    const rows = stops.filter((stop) => stop.changes.length).reverse()
      .map((stop) => [runLink(stop), stop.changes.map((words) => element("div", words))]);
    return [
      stops.length < 2 && note("This machine has one run so far. Each later one adds a point."),
      legend(all, state),
      element("div.columns", crossoverHistory(shown, stops, state), timeHistory(shown, stops, state)),
      note(
        "A dashed line marks a change of library version, and a dotted one a change of setup. ",
        "A step can also come from the machine: alike hosts share a name, and a busy one is slower. ",
        element("code", "arraybench diff"),
        " says which changes are more than noise.",
      ),
      element("h2", "What changed"),
      rows.length
        ? table(".facts", { heads: ["from run", "change"], rows })
        : note("All runs had the same libraries and setup."),
      folded("The history as a table", () => historyTable(all, stops, state)),
    ];
  },
};
