// The Why view shows where a call's time goes, the main cause, and what would change the verdict.

const whyId = (state) => `why-${machines.indexOf(machineOf(state))}`;

function partsTable(point, heads) {
  const [, ...cells] = point.cells;
  const rows = heads.map((head, i) => [head, cells[i], i in point.shares && bar(point.shares[i])]);
  return table(".figures.parts", { rows: rows.filter(([, cell]) => cell) });
}

// Return a link for each size range that has one cause. It leads to the range's last size.
function causesBySize(points) {
  const ends = points.filter((point, i) => point.cause !== points[i + 1]?.cause);
  return ends.map((end, i) => {
    const first = points[points.indexOf(ends[i - 1]) + 1];
    return [i > 0 && "; ", link({ at: end.size }, `${end.cause}, ${sizeRange(first.size, end.size)}`)];
  });
}

// Return the one of `sizes` that is nearest to the typed size on a log scale, if one is typed.
function nearestToTyped(sizes, state) {
  const typed = parseCount(state.size ?? "");
  return typed && nearestSize(sizes, typed);
}

// Say how the size that is shown relates to the typed one, unless they are the same.
function otherSizeNote(all, sizes, state) {
  const [typed, shown] = [parseCount(state.size ?? ""), Number(state.at)];
  if (!typed || !shown || typed === shown || haveOneSize(all)) return null;
  const nearest = nearestToTyped(sizes, state);
  const yours = nearest === typed ? "your size" : `the measured size nearest to your ${count(typed)}`;
  return element("p.other-size", nearest === shown
    ? `This is size ${count(shown)}, ${yours}.`
    : [`This is size ${count(shown)}. `, link({ at: null }, `Show ${count(nearest)}`), `, ${yours}.`]);
}

// `pairs` hold a name and a reason. The names that have one reason share a line.
const reasonLines = (pairs) => unique(pairs.map(([, reason]) => reason)).map((reason) =>
  `${unique(pairs.filter((each) => each[1] === reason).map(([name]) => name)).join(", ")}: ${reason}`);

const absenceList = (pairs) =>
  pairs.length > 0 && element("div.absent", element("h2", "Not shown"), list("ul.note", reasonLines(pairs)));

// Return the name of each backend of a machine that has no series among `shown`, and the reason.
function absentBackends(machine, state, shown) {
  const every = everySeries(machine);
  const fitting = selected(every, { ...state, effort: null });
  const reasonFor = (backend) => {
    const own = fitting.find((series) => series.backend === backend);
    if (own?.points.length && !isWithin(own, state.effort)) return "it takes more effort than is chosen";
    if (own?.unranked.length) return reasonWords(own.unranked[0]);
    const modes = selected(every, { ...state, effort: null, mode: "all" })
      .filter((series) => series.backend === backend).map((series) => series.mode);
    if (!own && modes.length) return `it was measured only in the mode ${modes.join(" and ")}`;
    // The page's data leaves out a switch that has no time for the same reason as its library.
    const library = fitting.find((series) => series.backend === libraryOf(backend) && !series.points.length);
    return library?.unranked.length
      ? reasonWords(library.unranked[0])
      : `it was not measured on ${state.kernel} in ${state.dtype}`;
  };
  return unique(every.map((series) => series.backend))
    .filter((backend) => !shown.some((series) => series.backend === backend))
    .map((backend) => [nameOf({ label: backend }), reasonFor(backend)]);
}

// Name the GPU backends that are shown only in another mode than the chosen one.
function otherModeNote(all, { mode }) {
  const inMode = all.filter((series) => series.mode === mode).map((series) => series.backend);
  const others = all.filter((series) => mode !== "all" && !onCpu(series) && !inMode.includes(series.backend));
  const names = unique(others.map(({ backend }) => nameOf({ label: backend }))).join(", ");
  return names && note(`There is no time in the mode ${mode} for ${names}, so the round trip is used.`);
}

function whyNotExplained(series, size) {
  const reason = reasonAt(series, size);
  if (reason) return reasonWords(reason);
  const sizes = series.points.map((point) => point.size);
  if (sizes.includes(size)) return "a run that is split over devices has no explanations";
  return `this size was not measured; its times are at ${sizeRange(sizes[0], sizes.at(-1))}`;
}

function whyPanel({ series, point, points }, heads) {
  return element(
    "section.panel",
    element("h2", named(series)),
    element("p", element("strong", point.cells[0]), point.standing && `: ${point.standing}.`),
    partsTable(point, heads),
    point.noParts && note(point.noParts),
    element("p.cause", point.why),
    list("ul", point.remedies),
    point.gpuState && note(`The GPU: ${point.gpuState}.`),
    points.length > 1 && note("By size: ", causesBySize(points), "."),
  );
}

const whyView = {
  title: "Why",
  controls: ["machine", "kernel", "dtype", "mode", "effort", "at"],
  anyMode: true,
  sizes: (state) => selected(machineOf(state).series, state).flatMap((series) =>
    fixedPoints(series).map((point) => point.size)),
  preferredSize: (state) => nearestToTyped(whyView.sizes(state), state),
  load: (state) => unpack(whyId(state)),
  draw(state) {
    const [machine, size] = [machineOf(state), Number(state.at)];
    const all = selected(machine.series, state).sort((a, b) => onCpu(a) - onCpu(b));
    const { series: explained, heads, legend: words, costs, windows } = block(whyId(state));
    const found = all.map((series) => {
      const { points = [] } = explained.find((each) =>
        ["backend", "kernel", "dtype", "mode"].every((name) => each[name] === series[name])) ?? {};
      return { series, points, point: points.find((each) => each.size === size) };
    });
    const absent = absenceList([
      ...found.filter(({ point }) => !point).map(({ series }) => [nameOf(series), whyNotExplained(series, size)]),
      ...absentBackends(machine, state, all),
    ]);
    if (!all.length) return [element("p", "There is no time to explain here."), absent];
    const priced = costs.filter(({ kernel, dtype }) => kernel === state.kernel && dtype === state.dtype);
    return [
      otherSizeNote(all, whyView.sizes(state), state),
      otherModeNote(all, state),
      element("div.columns.narrow.spaced", found.filter(({ point }) => point).map((each) => whyPanel(each, heads))),
      cautionList(machine.cautions),
      absent,
      note(words),
      [...priced, ...windows].map((each) => [table(".stacks", each), note(each.note)]),
    ];
  },
};
