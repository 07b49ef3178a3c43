// Crossovers and times across commits and library versions.

const stopWords = ({ run, changes }) =>
  [`${runName(run)}, measured ${run.started.slice(0, 10)}`, ...changes];

function crossoverHistory(all, stops, state) {
  const crossovers = all.flatMap((series) => series.crossovers[state.baseline]);
  const { axis, levels, step } = outcomeScale(crossovers);
  const traces = all.flatMap((series, i) => {
    // Backends that share a level or a bracket stay apart.
    const aside = (i - (all.length - 1) / 2) / all.length;
    const nudge = step ** (0.5 * aside);
    const mostRivals = Math.max(...series.rivals);
    const points = stops.flatMap((stop) => {
      const found = series.crossovers[state.baseline][stop.column];
      if (!found) return [];
      const [y, low, high] = Array.isArray(found) ? found : [nudge * levels.get(found)];
      const fewer = state.baseline === BEST_CPU && series.rivals[stop.column] < mostRivals;
      const says = [
        `${series.label}: ${crossoverWords(found)}`,
        fewer && `${BEST_CPU} was chosen among fewer series in this run`,
        ...stopWords(stop),
      ];
      return { x: stop.x + 0.2 * aside, y, low: low ?? y, high: high ?? y, says, hollow: fewer };
    });
    const error_y = {
      visible: stops.length <= 40,
      array: points.map(({ y, high }) => high - y),
      arrayminus: points.map(({ y, low }) => y - low),
      color: colours.get(series.backend), thickness: 1.5, width: 0,
    };
    return [
      ...(error_y.visible ? [] : [band(series, points)]),
      line(series, points, { error_y }),
    ];
  });
  const title = `Size from which it beats ${state.baseline}`;
  return chart(title, "Lower is better. Each size comes with its bracket.", traces, {
    ...timelineLayout(stops, state.order),
    yaxis: axis,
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
  sizes: (state) =>
    selected(historyOf(state).series, state).flatMap(({ times }) => Object.keys(times).map(Number)),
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
