// Chart the crossover of every kernel for each GPU library, or for each CPU library if there is none.

function overviewRows(machine, { dtype, mode }) {
  const answers = machine.answers.filter((each) => each.dtype === dtype && !machine.series[each.current].hasOneSize);
  const hasGpu = answers.some(({ options }) => options.some((option) => !onCpu(machine.series[option.series])));
  const rows = unique(answers.map((each) => each.kernel)).map((kernel) => {
    const answer = answers.find((each) => each.kernel === kernel && (each.mode === mode || !hasGpu));
    const marks = (answer?.options ?? []).filter((option) => option.isEarliest)
      .map(({ series, verdict }) => ({ series: machine.series[series], verdict }))
      .filter(({ series }) => onCpu(series) !== hasGpu);
    return { kernel, marks, current: answer && machine.series[answer.current] };
  });
  return { hasGpu, rows };
}

// Say why a kernel, or a library on a kernel, has no mark.
function overviewGaps(machine, state, rows, libraries) {
  const lines = rows.flatMap(({ kernel, marks }) => {
    const tried = everySeries(machine).filter((each) => each.kernel === kernel && each.dtype === state.dtype);
    const absent = !marks.length && !machine.series.every(onCpu) && unmeasuredModeWords(tried, state.mode, kernel);
    if (absent) return absent;
    return libraries.filter((library) => !marks.some(({ series }) => libraryOf(series.backend) === library)).map((library) => {
      const own = tried.find((each) => each.backend === library && isInMode(each, state.mode));
      const why = !own ? "not measured" : hasValidTime(own) ? "it is the baseline, or has no time without a rewrite" : reasonWords(own.unranked[0]);
      return `${library} on ${kernel}: ${why}`;
    });
  });
  return lines.length > 0 && folded(`Why ${lines.length > 1 ? "some marks are" : "a mark is"} missing`, () => list("ul.note", lines));
}

function overview(machine, state) {
  const { hasGpu, rows: every } = overviewRows(machine, state);
  const rows = every.filter(({ marks }) => marks.length);
  // For a single kernel, the chart above says all of this.
  if (every.length < 2 || !rows.length) return null;
  const marks = rows.flatMap((row) => row.marks);
  const libraries = unique(marks.map(({ series }) => libraryOf(series.backend)));
  const { axis, levels } = outcomeScale(marks.map(({ verdict: v }) => (v.size ? [v.size, v.low, v.high] : v.outcome)), "size");
  const traces = rows.flatMap((row, i) => row.marks.map(({ series, verdict }) => {
    const y = i + (0.7 * (libraries.indexOf(libraryOf(series.backend)) + 0.5)) / libraries.length - 0.35;
    const words = `on ${series.kernel}: ${verdict.words}`;
    const trace = verdict.size
      ? bracket(series, { ...verdict, words }, y)
      : line(series, [{ x: levels.get(verdict.outcome), y, details: [`${nameOf(series)} ${words}`] }], { mode: "markers" });
    const marker = { color: colours.get(series.backend), symbol: symbolOf(series.backend)[0], size: 9 };
    return { ...trace, marker, customdata: [row.kernel] };
  }));
  const shapes = rows.map((row, i) => ({
    type: "rect", layer: "below", xref: "paper", x0: 0, x1: 1, y0: i - 0.5, y1: i + 0.5, line: { width: 0 },
    fillcolor: i % 2 ? "rgba(0,0,0,0)" : `${theme("faint")}18`,
  }));
  const ticktext = rows.map(({ kernel, current }) => {
    const name = kernel === state.kernel ? `<b>${escapeText(kernel)}</b>` : escapeText(kernel);
    return `${name}${isNarrow() ? "<br>" : " "}(${escapeText(current.sizeIs)})`;
  });
  const baselines = unique(rows.map(({ current }) => (current.backend === NUMPY ? "NumPy" : nameOf({ label: current.backend }))));
  const where = hasGpu ? `, with data ${rules.modes[state.mode].words}` : "";
  const figure = chart(
    `From what size each ${hasGpu ? "GPU " : ""}library beats ${baselines.join(" or ")}, in ${state.dtype}${where}`,
    "Further left is better. A bar spans the sizes between which the crossover lies. " +
      "A library has a switch only where that makes it win clearly earlier. “Always” and “never” speak of the measured sizes.",
    traces,
    {
      xaxis: { ...axis, tickangle: isNarrow() ? -90 : 0 },
      yaxis: { range: [rows.length - 0.5, -0.5], tickvals: rows.map((_, i) => i), ticktext, showgrid: false },
      shapes,
    },
    (isNarrow() ? 7 : 4.5) + 2.4 * rows.length,
  );
  const backends = unique(marks.map(({ series }) => series.backend)).sort();
  figure.firstChild.after(element("div.legend", backends.map((backend) => named({ backend }))));
  return withAttributes(element("section", figure, overviewGaps(machine, state, every, libraries)), { id: "overview" });
}
