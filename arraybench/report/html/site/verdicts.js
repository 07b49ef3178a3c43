// The Verdicts view says which backend is fastest for every kernel and size, in words and as a map.

// "What each switch buys" says why a switch has no time.
const isLibrary = (series) => !switches.has(series.backend);

function verdictTable(all, baseline, title = null) {
  const rows = all.filter((series) => series.verdicts[baseline]).map((series) => {
    const { words, narrowWith } = series.verdicts[baseline];
    const command = narrowWith && folded("To narrow it", () => element("code", narrowWith));
    // The verdict itself names any edits or port.
    return [named({ ...series, effort: null }), [words, command]];
  });
  const none = `${title ?? "This"} has no verdict against ${baseline}: that needs valid times from both sides at the same size.`;
  const heads = title ? null : ["backend", `against ${baseline}`];
  return element("div", rows.length ? table(".words", { title, heads, rows }) : note(none), untimedList(all.filter(isLibrary)));
}

// Return what each switch does for some kernels, against its own library.
const switchTables = (machine, all) => machine.switches
  .filter(({ kernel, dtype }) => all.some((series) => series.kernel === kernel && series.dtype === dtype));

function switchDetails(machine, all) {
  const found = switchTables(machine, all);
  const draw = () => found.map((each) => table(".words", { ...each, title: found.length > 1 && each.title }));
  return found.length > 0 && folded("What each switch buys", draw);
}

// A library that has no time for any kernel is listed once, at the end of the view.
const hasRun = (machine, { backend }) => machine.series.some((series) => series.backend === backend);

const withoutOutdone = (all) => all.filter((series) => !series.isOutdone);

function adviceTable(advice, hasLevels) {
  const rows = advice.map(({ backend, kernel, computation, mode, answer, words }) => [
    `Data ${rules.modes[mode].words}`,
    [
      element("strong", `${answer}. `),
      // No one library need be the best at every size. The map says which is.
      `For example, ${backend}${kernel === computation ? "" : ` (${kernel})`}: ${words}`,
    ],
  ]);
  const title = `Does the GPU beat the best CPU library${hasLevels ? ", at any effort" : ""}?`;
  return rows.length > 0 && table(".words", { title, rows });
}

function computationPanel(machine, computation, state) {
  const matches = (each) => each.computation === computation && each.dtype === state.dtype;
  const all = machine.series.filter(matches);
  const heading = element("h2", `${computation}, ${state.dtype}`);
  const rankings = machine.rankings.filter((each) => matches(each) && each.mode === state.mode);
  const levels = rankings.filter((ranking) => !ranking.kernel);
  const overall = levels.findLast((ranking) => isWithin(ranking, state.effort)) ?? levels[0];
  const variants = machine.variants.find(matches);
  if (!overall) {
    const tried = everySeries(machine).filter(matches);
    const absent = all.some((series) => !onCpu(series)) && unmeasuredModeWords(tried, state.mode, computation);
    const others = unique(machine.rankings.filter(matches).map((ranking) => ranking.mode))
      .map((mode, i) => [i ? " or " : " See it with data ", link({ mode }, rules.modes[mode].words)]);
    const why = [
      absent || (others.length ? "No GPU library has a valid time for it." : "Fewer than two backends have valid times, so nothing is ranked."),
      others.length > 0 && [others, "."],
    ];
    return element("section.panel", heading, note(why), !absent && untimedList(tried.filter((each) => isInMode(each, state.mode))), variants && variantTimes(variants));
  }
  const kernels = unique(all.map((series) => series.kernel));
  const preferred = kernels.includes(computation) ? computation : kernels[0];
  const hasLevels = rankings.some((ranking) => ranking.level);
  const any = rankings.some((ranking) => ranking.kernel) || variants ? `any ${variants ? "variant" : "kernel"}` : null;
  const rows = rankings.map((ranking) => ({
    name: [ranking.kernel ?? any, hasLevels && levelWords(ranking)].filter(Boolean).join(", ") || preferred,
    winnerRanges: ranking.winnerRanges,
    settings: { effort: hasLevels ? levelWords(ranking) : null },
  }));
  const effortOf = (ranking) => (hasLevels ? ` (${levelWords(ranking)})` : "");
  const onGpu = machine.advice.filter(matches);
  const where = onGpu.length ? `, with data ${rules.modes[state.mode].words}` : "";
  const picks = overall.winnerRanges.map((range) => [sizeRange(range.first, range.last), range.words]);
  const winners = haveOneSize(all)
    ? [
      levels.map((each) =>
        element("p", element("strong", `Fastest${where}${effortOf(each)}: `), each.winnerRanges[0].words)),
      !variants && timeBars(withoutOutdone(all).filter((each) => isInMode(each, state.mode) && isWithin(each, state.effort))),
    ]
    : [
      winnerMap(rows, fixedSizesOf(all), all[0].sizeIs),
      mapKey(rows),
      table(".words", { title: `Fastest by ${all[0].sizeIs}${where}${effortOf(overall)}`, rows: picks }),
    ];
  return element(
    "section.panel",
    heading,
    winners,
    levels[0].note && note(levels[0].note),
    variants && variantTimes(variants),
    adviceTable(onGpu, hasLevels),
    switchDetails(machine, all),
  );
}

function overallTable(overall) {
  const rows = overall.rows.map(([backend, ...cells]) => [named({ backend }), ...cells]);
  return [rows.length ? table(".figures.stacks", { ...overall, rows }) : element("h2", overall.title), note(overall.note)];
}

function overallPanel(machine, { dtype, mode }) {
  const [overall, ...byDevice] = machine.overall.filter((each) => each.dtype === dtype && each.mode === mode);
  if (!overall) return null;
  const details = byDevice.length > 0 && folded("Each device's libraries, on more kernels", () => byDevice.map(overallTable));
  if (details && !overall.rows.length) details.open = true;
  const isWide = [overall, ...byDevice].some(({ heads }) => heads.length > 5);
  return element(isWide ? "section.panel.across" : "section.panel", overallTable(overall), details);
}

const missingSwitches = (machine) =>
  machine.missingSwitches.map(([purpose, command]) => folded(purpose, () => element("code", command)));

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
  controls: ["machine", "dtype", "mode", "effort", "baseline"],
  draw(state) {
    const machine = machineOf(state);
    const all = machine.series.filter((series) => series.dtype === state.dtype);
    const tried = everySeries(machine).filter((series) => series.dtype === state.dtype);
    const isRanked = (computation) => machine.rankings.some((each) =>
      each.computation === computation && each.dtype === state.dtype && each.mode === state.mode);
    const panels = unique(tried.map((series) => series.computation)).sort((a, b) => isRanked(b) - isRanked(a))
      .map((computation) => computationPanel(machine, computation, state));
    const compared = all.filter((series) => state.baseline !== FIRST_VARIANT || series.isLaterVariant);
    const crossovers = unique(compared.map((series) => series.kernel)).map((kernel) =>
      verdictTable(withoutOutdone(selected(tried.filter((each) => each.kernel === kernel && (each.points.length || hasRun(machine, each))), { ...state, kernel })), state.baseline, kernel));
    // Which variant is fastest matters more than how its crossovers move with a parameter.
    const hasVariants = machine.variants.length > 0;
    const unranked = machine.unranked.length > 0 &&
      folded("What is not ranked, and why", () => list("ul.note", machine.unranked));
    if (unranked && !all.length) unranked.open = true;
    return [
      note(machine.hardware, gpuElsewhere(machine)),
      cautionList(machine.cautions),
      missingSwitches(machine),
      machine.scaling.map((each) => table(".stacks", each)),
      inOtherDtypes(machine, all),
      !hasVariants && parameterPanels(machine, state),
      all.length ? element("div.columns", overallPanel(machine, state), panels) : element("p", "No point has a valid time."),
      codeListings(machine, tried),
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
