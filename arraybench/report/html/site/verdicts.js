// The Verdicts view is the first screen. It says which backend to pick, in words and as a map.

function verdictTable(all, baseline, title = null) {
  const rows = all.filter((series) => series.verdicts[baseline]).map((series) => {
    const { words, narrowWith } = series.verdicts[baseline];
    const command = narrowWith && folded("To narrow it", () => element("code", narrowWith));
    // The verdict itself names any edits or port.
    return [named({ ...series, effort: null }), [words, command]];
  });
  if (!rows.length) return note(`${title ?? "This"} has no verdict against ${baseline}.`);
  return table(".words", { title, heads: title ? null : ["backend", `against ${baseline}`], rows });
}

function adviceTable(advice) {
  const rows = advice.map(({ backend, kernel, computation, mode, answer, words }) => [
    `Data ${rules.modes[mode].words}`,
    [
      element("strong", `${answer}. `),
      `Its best is ${backend}${kernel === computation ? "" : ` (${kernel})`}: ${words}`,
    ],
  ]);
  const title = "Does the GPU beat the best CPU library?";
  return rows.length > 0 && table(".words", { title, rows });
}

function computationPanel(machine, computation, state) {
  const matches = (each) => each.computation === computation && each.dtype === state.dtype;
  const all = machine.series.filter(matches);
  const heading = element("h2", `${computation}, ${state.dtype}`);
  const rankings = machine.rankings.filter((each) => matches(each) && each.mode === state.mode);
  const overall = rankings.find((ranking) => !ranking.kernel);
  const variants = machine.variants.find(matches);
  if (!overall) {
    const why = all.some((series) => series.mode === state.mode)
      ? "Fewer than two backends have valid times in this mode, so nothing is ranked."
      : "No backend has a time for it in this mode.";
    return element("section.panel", heading, note(why), variants && variantTimes(variants));
  }
  const kernels = unique(all.map((series) => series.kernel));
  const preferred = kernels.includes(computation) ? computation : kernels[0];
  const rows = rankings.map(({ kernel, winnerRanges }) => ({
    name: kernel ?? (kernels.length > 1 ? `any ${variants ? "variant" : "kernel"}` : preferred),
    winnerRanges,
    settings: { kernel: kernel ?? preferred },
  }));
  const onGpu = machine.advice.filter(matches);
  const where = onGpu.length ? `, with data ${rules.modes[state.mode].words}` : "";
  const picks = overall.winnerRanges.map((range) => [sizeRange(range.first, range.last), range.words]);
  const winners = haveOneSize(all)
    ? [
      element("p", element("strong", `Fastest${where}: `), overall.winnerRanges[0].words),
      !variants && timeBars(all.filter((series) => isInMode(series, state.mode))),
    ]
    : [
      winnerMap(rows, fixedSizesOf(all), all[0].sizeIs),
      mapKey(rows),
      table(".words", { title: `Fastest by ${all[0].sizeIs}${where}`, rows: picks }),
    ];
  return element(
    "section.panel",
    heading,
    winners,
    variants && variantTimes(variants),
    adviceTable(onGpu),
  );
}

function overallPanel(machine, { dtype, mode }) {
  const overall = machine.overall.find((each) => each.dtype === dtype && each.mode === mode);
  if (!overall) return null;
  const rows = overall.rows.map(([backend, ...cells]) => [named({ backend }), ...cells]);
  return element("section.panel", table(".figures.stacks", { ...overall, rows }), note(overall.note));
}

function gpuElsewhere(machine) {
  const hasGpu = ({ series }) => !series.every(onCpu);
  const links = machines.filter(hasGpu).map(({ name }) => [link({ machine: name }, name), ", "]);
  return !hasGpu(machine) && links.length > 0 && [". With a GPU: ", links.flat().slice(0, -1)];
}

// A user's function can run in a dtype of its own, such as uint8, and must not seem to be missing.
function inOtherDtypes(machine, shown) {
  const others = machine.series.filter((each) =>
    each.function && !shown.some((series) => series.computation === each.computation));
  const links = unique(others.map((series) => series.dtype)).map((dtype) => {
    const names = unique(others.filter((each) => each.dtype === dtype).map((each) => each.function));
    return [link({ dtype }, `${names.join(", ")} in ${dtype}`), "; "];
  });
  return links.length > 0 && element("p", "Also measured: ", links.flat().slice(0, -1), ".");
}

const verdictsView = {
  title: "Verdicts",
  controls: ["machine", "dtype", "mode", "baseline"],
  draw(state) {
    const machine = machineOf(state);
    const all = machine.series.filter((series) => series.dtype === state.dtype);
    const panels = unique(all.map((series) => series.computation))
      .map((computation) => computationPanel(machine, computation, state));
    const compared = all.filter((series) => state.baseline !== FIRST_VARIANT || series.isLaterVariant);
    const crossovers = unique(compared.map((series) => series.kernel)).map((kernel) =>
      verdictTable(selected(all, { ...state, kernel }), state.baseline, kernel));
    // Which variant is fastest matters more than how its crossovers move with a parameter.
    const hasVariants = machine.variants.length > 0;
    const unranked = machine.unranked.length > 0 &&
      folded("What is not ranked, and why", () => list("ul.note", machine.unranked));
    if (unranked && !all.length) unranked.open = true;
    return [
      note(machine.hardware, gpuElsewhere(machine)),
      cautionList(machine.cautions),
      machine.scaling.map((each) => table(".stacks", each)),
      inOtherDtypes(machine, all),
      !hasVariants && parameterPanels(machine, state),
      all.length ? element("div.columns", overallPanel(machine, state), panels) : element("p", "No point has a valid time."),
      codeListings(machine, everySeries(machine).filter((series) => series.dtype === state.dtype)),
      all.length > 0 && [
        hasVariants && parameterPanels(machine, state),
        variantVerdicts(machine, state),
        note(
          "These are times of repeated calls. For a few calls, compilation and transfer decide: ",
          link({ view: "explore" }, workloadWords(all)),
          ".",
        ),
        machine.tuning[state.dtype] && table(".figures.stacks", machine.tuning[state.dtype]),
        element("h2", `Each backend against ${state.baseline}`),
        element("div.columns", crossovers),
      ],
      unranked,
      note(`From ${machine.source}.`),
    ];
  },
};
