// The History view charts crossovers and times across commits and library versions.

const entryWords = ({ run, changes }) =>
  [`${run.name}, measured ${run.started.slice(0, 10)}`, ...changes];

// Only a series whose meaning varies by run has `meanings`, and likewise `bestCpuMeanings`.
const nameInRun = ({ label, backend, efforts, meanings }, { column }) => (meanings
  ? `${backend} (${meanings[column]})`
  : nameOf({ label, effort: efforts?.[column] }));

const baselineMeaning = (series, { baseline }, column) =>
  baseline === BEST_CPU && series.bestCpuMeanings?.[column];

const meaningsIn = (all, state) => (column) => Object.fromEntries(all.flatMap((series) => [
  [`what ${series.backend} runs`, series.meanings?.[column]],
  [`what ${BEST_CPU} is chosen among`, baselineMeaning(series, state, column)],
]).filter(([, meaning]) => meaning));

// Cut a series' points wherever their meaning changes, so that no line joins two meanings.
function pieces(points) {
  const starts = points.flatMap(({ meaning }, i) => (i && meaning === points[i - 1].meaning ? [] : i));
  return points.length ? starts.map((start, i) => points.slice(start, starts[i + 1])) : [[]];
}

function withBrackets(series, points, asBars) {
  const error_y = {
    visible: asBars,
    array: points.map(({ y, high }) => high - y),
    arrayminus: points.map(({ y, low }) => y - low),
    color: colours.get(series.backend), thickness: 1.5, width: 0,
  };
  return [...(asBars ? [] : [band(series, points)]), line(series, points, { error_y })];
}

function crossoverHistory(all, entries, state) {
  const crossovers = all.flatMap((series) => series.crossovers[state.baseline]);
  const { axis, levels, step } = outcomeScale(crossovers);
  const traces = all.flatMap((series, i) => {
    // Offset each backend a little, so that equal values do not hide each other.
    const offset = (i - (all.length - 1) / 2) / all.length;
    const shift = step ** (0.5 * offset);
    const most = Math.max(...series.cpuSeriesCounts);
    const points = entries.flatMap((entry) => {
      const found = series.crossovers[state.baseline][entry.column];
      if (!found) return [];
      const [y, low, high] = Array.isArray(found) ? found : [shift * levels.get(found)];
      const fewer = state.baseline === BEST_CPU && series.cpuSeriesCounts[entry.column] < most;
      const details = [
        `${nameInRun(series, entry)}: ${crossoverWords(found)}`,
        fewer && `${BEST_CPU} was chosen among fewer series in this run`,
        ...entryWords(entry),
      ];
      const meaning = [series.meanings?.[entry.column], baselineMeaning(series, state, entry.column)].join();
      return { x: entry.x + 0.2 * offset, y, low: low ?? y, high: high ?? y, details, hollow: fewer, meaning };
    });
    return pieces(points).flatMap((piece) => withBrackets(series, piece, entries.length <= 40));
  });
  const title = `Size from which it beats ${state.baseline}`;
  return chart(title, "Lower is better. Each size comes with its bracket.", traces, {
    ...timelineLayout(entries, state.order),
    yaxis: axis,
  });
}

function timeHistory(all, entries, state) {
  const traces = all.flatMap((series) => {
    const points = entries.flatMap((entry) => {
      const y = series.times[state.at]?.[entry.column];
      if (!y) return [];
      const details = [`${nameInRun(series, entry)}: ${seconds(y)}`, ...entryWords(entry)];
      return { x: entry.x, y, details, meaning: series.meanings?.[entry.column] };
    });
    return pieces(points).map((piece) => line(series, piece));
  });
  const title = `Time of one call${atSize(all, state.at)}`;
  return chart(title, "Lower is faster. Only valid times are drawn.", traces, {
    ...timelineLayout(entries, state.order),
    yaxis: logAxis(seconds, spanOf(traces, "y")),
  });
}

const runLink = ({ run }) => link({ view: "conditions", run: run.id }, run.name);

function historyTable(all, entries, state) {
  const compared = all.filter((series) => !series.hasOneSize && series.crossovers[state.baseline].some(Boolean));
  const heads = [
    "run",
    ...compared.map((series) => `${nameOf(series)}, crossover`),
    ...all.map((series) => `${nameOf(series)}, time`),
  ];
  const rows = entries.map((entry) => [
    [runLink(entry), entry.redefined.length > 0 && element("div.note", "new meaning")],
    ...compared.map((series) => crossoverWords(series.crossovers[state.baseline][entry.column])),
    ...all.map((series) => series.times[state.at]?.[entry.column]).map((y) => y && seconds(y)),
  ]);
  return table(".figures", { heads, rows: rows.reverse() });
}

const historyView = {
  title: "History",
  controls: ["machine", "kernel", "dtype", "mode", "baseline", "at", "order"],
  anyMode: true,
  allSeries: (state) => historyOf(state).series,
  sizes: (state) =>
    selected(historyOf(state).series, state).flatMap(({ times }) => Object.keys(times).map(Number)),
  draw(state) {
    const all = selected(historyOf(state).series, state);
    if (!all.length) return element("p", "No run has a valid time for this.");
    const entries = timeline(historyOf(state).runs, state.order, meaningsIn(all, state));
    const shown = visible(all, state);
    const rows = entries.filter((entry) => entry.changes.length).reverse()
      .map((entry) => [runLink(entry), entry.changes.map((words) => element("div", words))]);
    return [
      entries.length < 2 && note("This machine has one run so far. Each later one adds a point."),
      legend(all, state),
      element(
        "div.columns",
        !haveOneSize(all) && crossoverHistory(shown, entries, state),
        timeHistory(shown, entries, state),
      ),
      note(
        "A dashed line marks a change of library version, and a dotted one a change of setup. ",
        entries.some((entry) => entry.redefined.length) && "A solid one marks a change of meaning: a series "
          + "measures another kind of code from there on, so its step is no regression or improvement. ",
        "A step can also come from the machine: identical hosts share a name, and a busy one is slower. ",
        element("code", "arraybench diff"),
        " says which changes are more than noise.",
      ),
      element("h2", "What changed"),
      rows.length
        ? table(".facts", { heads: ["from run", "change"], rows })
        : note("All runs had the same libraries and setup."),
      folded("The history as a table", () => historyTable(all, entries, state)),
    ];
  },
};
