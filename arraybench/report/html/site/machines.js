// The Machines view compares one kernel across machines.

function machineCrossovers(cases, state) {
  const rows = cases.flatMap(({ machine, all }) => [
    { heading: machine.name },
    ...visible(withoutOutdone(all), state).filter((series) => series.verdicts[state.baseline]),
  ]);
  const crossovers = rows.flatMap((series) => series.verdicts?.[state.baseline] ?? [])
    .map(({ size, low, high, outcome }) => (size ? [size, low, high] : outcome));
  const { axis, levels } = outcomeScale(crossovers, cases[0].all[0].sizeIs);
  const traces = rows.flatMap((series, y) => {
    if (series.heading) return [];
    const verdict = series.verdicts[state.baseline];
    if (verdict.size) return bracket(series, verdict, y);
    const x = levels.get(verdict.outcome);
    return line(series, [{ x, y, details: [`${series.label}: ${verdict.words}`] }]);
  });
  const labelled = rows.map((row, y) => ({ ...row, y })).filter((row) => !row.heading);
  const headings = rows.flatMap(({ heading }, y) => (heading ? {
    text: `<b>${escapeText(heading)}</b>`, xref: "paper", x: 0, xanchor: "left", y,
    showarrow: false, bgcolor: theme("page"),
  } : []));
  const layout = {
    xaxis: { ...axis, tickangle: isNarrow() ? -90 : 0 },
    yaxis: {
      range: [rows.length - 0.4, -0.6],
      tickvals: labelled.map(({ y }) => y),
      ticktext: labelled.map((series) => escapeText(nameOf(series))),
    },
    annotations: headings,
  };
  const title = `Size from which it beats ${state.baseline}`;
  const explanation = "Further left is better. Each machine has its own CPU as the baseline.";
  return chart(title, explanation, traces, layout, 6 + 1.35 * rows.length);
}

function machineTimes(cases, state) {
  const labels = unique(cases.flatMap(({ all }) => withoutOutdone(all).map((series) => series.label)));
  const rows = cases.map(({ machine, tried }) => [
    machine.name,
    ...labels.map((label) => {
      const series = tried.find((each) => each.label === label);
      return nameOf({ label: timeWords(series, Number(state.at)), effort: series?.effort });
    }),
  ]);
  const title = `Time of one call${atSize(cases[0].all, state.at)}`;
  const reasons = cases.map(({ machine, tried }) => {
    const untimed = tried.filter((series) => isLibrary(series) && !hasValidTime(series)).map((series) => series.label);
    const refusals = unique([...labels, ...untimed]).map((label) => {
      const series = tried.find((each) => each.label === label);
      const isBetween = series && !series.points.some((point) => point.size === Number(state.at));
      const refusal = series ? refusalAt(series, Number(state.at)) ?? (isBetween && "measured at other sizes") : "no run on this machine included it";
      return { series: { label }, refusal };
    });
    return refusalList(refusals, machine.name);
  }).filter(Boolean);
  return [
    table(".figures.stacks", { title, heads: ["machine", ...labels.map((label) => nameOf({ label }))], rows }),
    reasons.length > 0 && folded("Why some have no valid time", () => reasons),
  ];
}

// Say why a machine is left out, or why its GPU is.
function machineAbsence({ machine, all, tried }, state) {
  const own = everySeries(machine).filter((series) => series.kernel === state.kernel && series.dtype === state.dtype);
  if (!own.length) return element("p", unmeasuredWords(machine, state));
  const words = !machine.series.every(onCpu) && unmeasuredModeWords(own, state.mode, `${state.kernel} on ${machine.name}`);
  if (all.length) return words && element("p", words);
  return [element("p", words || `${machine.name} has no valid time for ${state.kernel} with this effort.`), untimedList(tried)];
}

function machineMap(cases, state) {
  const rows = cases.flatMap(({ machine, all }) => {
    const mode = all.every(onCpu) ? RESIDENT : state.mode;
    const ranking = rankingOf(machine, all[0], mode, state.effort);
    const settings = { machine: machine.name, ...(!all.every(onCpu) && { mode }) };
    return ranking ? { ...ranking, name: machine.name, settings } : [];
  });
  const every = cases.flatMap(({ all }) => all);
  return rows.length > 0 && element(
    "section.panel",
    element("h2", `Fastest library for ${state.kernel}, ${state.dtype}`),
    winnerMap(withLevels(rows), fixedSizesOf(every), every[0].sizeIs),
    mapKey(rows),
  );
}

const machinesView = {
  title: "Machines",
  controls: ["kernel", "dtype", "mode", "effort", "baseline", "at"],
  allSeries: () => machines.flatMap(everySeries),
  sizes: (state) => selected(machines.flatMap((machine) => machine.series), state)
    .flatMap((series) => fixedPoints(series).filter((point) => point.ranked).map((point) => point.size)),
  preferredSize(state) {
    const typed = parseCount(state.size ?? "");
    return typed && nearestSize(this.sizes(state), typed);
  },
  draw(state) {
    const asked = [...machines].sort((a, b) => a.name.localeCompare(b.name)).map((machine) => ({
      machine, all: selected(machine.series, state), tried: selected(everySeries(machine), state),
    }));
    const cases = asked.filter(({ all }) => all.length);
    const absent = asked.map((each) => machineAbsence(each, state));
    if (!cases.length) return [element("p", "No machine has a time for this."), absent];
    const every = cases.flatMap(({ all }) => all);
    const differences = note("Machines differ in their CPUs and library versions too, so not every gap is the GPU's.");
    if (haveOneSize(every)) {
      const verdicts = cases.map(({ machine, tried }) => verdictTable(tried, state.baseline, machine.name));
      return [absent, machineTimes(cases, state), differences, element("h2", `Against ${state.baseline}`), verdicts];
    }
    const times = visible(every, state).flatMap((series) => series.points)
      .flatMap((point) => [point.fastest, point.slowest]);
    const charts = cases.map(({ machine, all }) => {
      const traces = curves(visible(all, state), (_, time) => time, seconds);
      const axes = { xaxis: sizeAxis(every), yaxis: logAxis(seconds, times) };
      const figure = chart(machine.name, machine.hardware, traces, axes);
      const libraries = () => list("ul.note", [...machine.libraries, machine.source]);
      figure.append(element("div", cautionList(machine.cautions), folded("Libraries", libraries)));
      return figure;
    });
    return [
      absent,
      machineMap(cases, state),
      machineTimes(cases, state),
      differences,
      legend(every, state),
      machineCrossovers(cases, state),
      element("h2", "Time of one call, on the same axes"),
      element("div.columns.narrow", charts),
    ];
  },
};
