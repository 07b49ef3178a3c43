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

const wasTried = ({ times }, column) => Object.values(times).some((results) => results[column] !== null);
const backendsIn = (all) => (column) =>
  unique(all.filter((series) => wasTried(series, column)).map((series) => series.backend));

// Return a time, the status of a point that has no valid one, or null.
const resultIn = (series, size, column) => series.times[size]?.[column] ?? null;

// It stands among a series' points for a run that tried the series and got no valid result.
const GAP = { meaning: null };

// Cut a series' points at each gap and each change of meaning, so that no line crosses either.
function pieces(points) {
  const starts = points.flatMap(({ meaning }, i) => (i && meaning === points[i - 1].meaning ? [] : i));
  const found = starts.map((start, i) => points.slice(start, starts[i + 1])).filter(([first]) => first !== GAP);
  return found.length ? found : [[]];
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

// Return the sizes at which a run's time is not valid, although another run's is.
const lostSizes = ({ times }, column) => Object.keys(times).filter((size) =>
  typeof times[size][column] === "string" && times[size][column] !== "skipped" && times[size].some(Number.isFinite));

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
      if (!found) return wasTried(series, entry.column) ? GAP : [];
      const [y, low, high] = Array.isArray(found) ? found : [shift * levels.get(found)];
      const fewer = state.baseline === BEST_CPU && series.cpuSeriesCounts[entry.column] < most;
      const lost = lostSizes(series, entry.column).map(Number);
      const details = [
        `${nameInRun(series, entry)}: ${crossoverWords(found)}`,
        lost.length > 0 && `this run has no valid time at ${sizeRange(lost[0], lost.at(-1))}`,
        fewer && `${BEST_CPU} was chosen among fewer series in this run`,
        ...entryWords(entry),
      ];
      const meaning = [series.meanings?.[entry.column], baselineMeaning(series, state, entry.column), lost].join();
      const hollow = fewer || lost.length > 0;
      return { x: entry.x + 0.2 * offset, y, low: low ?? y, high: high ?? y, details, hollow, meaning };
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
      const y = resultIn(series, state.at, entry.column);
      if (typeof y !== "number") return y ? GAP : [];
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
    ...compared.map((series) => {
      const found = series.crossovers[state.baseline][entry.column];
      return !found && wasTried(series, entry.column) ? "not compared" : crossoverWords(found);
    }),
    ...all.map((series) => resultIn(series, state.at, entry.column))
      .map((y) => (typeof y === "number" ? seconds(y) : y ?? "not measured")),
  ]);
  return table(".figures", { heads, rows: rows.reverse() });
}

function runsWords(some, entries) {
  if (some.length === entries.length) return "in every run";
  return some.length > 3 ? `in ${count(some.length)} runs` : `in ${some.map(({ run }) => run.name).join("; ")}`;
}

// Return the name of each series that lacks a time at the chosen size in some runs, and the reason.
function absentTimes(all, entries, state) {
  const current = everySeries(machineOf(state));
  return all.flatMap((series) => {
    const statusOf = ({ column }) => resultIn(series, state.at, column) ?? "not measured";
    const now = current.find((each) => ["backend", "kernel", "dtype", "mode"].every((n) => each[n] === series[n]));
    // Only the current results keep their reasons.
    const latest = now && reasonAt(now, Number(state.at));
    return unique(entries.map(statusOf)).filter((status) => typeof status === "string").map((status) => {
      const runs = runsWords(entries.filter((entry) => statusOf(entry) === status), entries);
      return [nameOf(series), `${status} ${runs}${latest?.status === status ? `: ${latest.reason}` : ""}`];
    });
  });
}

const historyView = {
  title: "History",
  controls: ["machine", "kernel", "dtype", "mode", "baseline", "at", "order"],
  anyMode: true,
  allSeries: (state) => historyOf(state).series,
  sizes: (state) =>
    selected(historyOf(state).series, state).flatMap(({ times }) =>
      Object.keys(times).filter((size) => times[size].some(Number.isFinite)).map(Number)),
  preferredSize: (state) => nearestToTyped(historyView.sizes(state), state),
  draw(state) {
    const all = selected(historyOf(state).series, state);
    const absent = absentBackends(machineOf(state), state, all);
    if (!all.length) return [element("p", "No run has a valid time for this."), absenceList(absent)];
    const entries = timeline(historyOf(state), state.order, meaningsIn(all, state), backendsIn(all));
    const shown = visible(all, state);
    const rows = entries.filter((entry) => entry.changes.length).reverse()
      .map((entry) => [runLink(entry), entry.changes.map((words) => element("div", words))]);
    return [
      entries.length < 2 && note("This machine has one run so far. Each later one adds a point."),
      otherSizeNote(all, historyView.sizes(state), state),
      otherModeNote(all, state),
      legend(all, state),
      element(
        "div.columns",
        !haveOneSize(all) && crossoverHistory(shown, entries, state),
        timeHistory(shown, entries, state),
      ),
      note(
        "A dashed line marks a change of library version, and a dotted one a new host, a backend that ",
        "joins or another setting. ",
        entries.some((entry) => entry.redefined.length) && "A solid one marks a change of meaning: a series "
          + "measures another kind of code from there on, so its step is no regression or improvement. ",
        "A line breaks at a run that has no valid result. ",
        !haveOneSize(all) && "A hollow crossover rests on fewer sizes or backends. ",
        "A step can also come from the machine: identical hosts share a name, and a busy one is slower. ",
        element("code", "arraybench diff"),
        " says which changes are more than noise.",
      ),
      element("h2", "What changed"),
      rows.length
        ? table(".facts", { heads: ["from run", "change"], rows })
        : note("All runs had the same libraries and setup."),
      absenceList([...absentTimes(all, entries, state), ...absent]),
      folded("The history as a table", () => historyTable(all, entries, state)),
    ];
  },
};
