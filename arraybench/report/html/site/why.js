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

function whyPanel(series, state) {
  const { series: explained, heads } = block(whyId(state));
  const { points = [] } = explained.find((each) =>
    ["backend", "kernel", "dtype", "mode"].every((name) => each[name] === series[name])) ?? {};
  const size = Number(state.at);
  const point = points.find((each) => each.size === size);
  const reason = reasonAt(series, size);
  return element(
    "section.panel",
    element("h2", named(series)),
    point
      ? [
        element("p", element("strong", point.cells[0]), point.standing && `: ${point.standing}.`),
        partsTable(point, heads),
        element("p.cause", point.why),
        list("ul", point.remedies),
        point.gpuState && note(`The GPU: ${point.gpuState}.`),
      ]
      : element("p", reason ? `Not ranked here. ${reasonWords(reason)}` : "There is no explanation at this size."),
    points.length > 1 && note("By size: ", causesBySize(points), "."),
  );
}

const whyView = {
  title: "Why",
  controls: ["machine", "kernel", "dtype", "mode", "effort", "at"],
  anyMode: true,
  sizes: (state) => selected(machineOf(state).series, state).flatMap((series) =>
    fixedPoints(series).map((point) => point.size)),
  load: (state) => unpack(whyId(state)),
  draw(state) {
    const machine = machineOf(state);
    const all = selected(machine.series, state)
      .sort((a, b) => onCpu(a) - onCpu(b));
    if (!all.length) return element("p", "No backend has a time for this.");
    const { legend: words, costs, windows } = block(whyId(state));
    const priced = costs.filter(({ kernel, dtype }) => kernel === state.kernel && dtype === state.dtype);
    return [
      cautionList(machine.cautions),
      element("div.columns.narrow", all.map((series) => whyPanel(series, state))),
      note(words),
      [...priced, ...windows].map((each) => [table(".stacks", each), note(each.note)]),
    ];
  },
};
