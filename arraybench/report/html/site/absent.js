// Say why something has no time: a machine, a mode, a library or a size.

// List the `refusal` of each series that has one, with a line for each reason.
function refusalList(entries, lead) {
  const refused = entries.filter((each) => each.refusal);
  return list("ul.note", unique(refused.map(({ refusal }) => refusal)).map((refusal) => {
    const names = refused.filter((each) => each.refusal === refusal).map(({ series }) => nameOf({ label: series.label }));
    return `${lead}, ${unique(names).join(", ")}: ${refusal}`;
  }));
}

const hasValidTime = (series) => series.points.some((point) => point.ranked);

// List the series that have no valid time at any size, each with the reason at its smallest.
const untimedList = (all) => refusalList(
  all.filter((series) => !hasValidTime(series))
    .map((series) => ({ series, refusal: series.unranked.length ? reasonWords(series.unranked[0]) : "not measured" })),
  "No valid time",
);

const nothingTimed = (tried) => [element("p", "No backend has a valid time for this."), untimedList(tried)];

// Say why a machine has nothing for a kernel and dtype, or return null if a run tried them.
function unmeasuredWords(machine, { kernel, dtype }) {
  const own = everySeries(machine).filter((series) => series.kernel === kernel);
  if (!own.length) return `No run on ${machine.name} measured ${kernel}.`;
  const dtypes = unique(own.map((series) => series.dtype));
  return !dtype || dtypes.includes(dtype) ? null : `${kernel} was measured on ${machine.name} only in ${dtypes.join(", ")}.`;
}

// Say why none of a kernel's series has a GPU time in a mode, or return null if one has.
function unmeasuredModeWords(tried, mode, name) {
  const onGpu = tried.filter((series) => !onCpu(series));
  const where = `with data ${rules.modes[mode].words}`;
  if (onGpu.some((series) => series.mode === mode && hasValidTime(series))) return null;
  if (!onGpu.length) return `No GPU library was measured for ${name}.`;
  const [first] = onGpu.filter((series) => series.mode === mode).flatMap((series) => series.unranked);
  return first
    ? `No GPU library has a valid time for ${name} ${where} (${reasonWords(first)}).`
    : `No run measured ${name} ${where}. To measure that, run it with --mode ${mode}.`;
}

// Say why a setting in the address could not be kept, where the results tell.
function lackingWords(name, value, state) {
  const machine = machineOf(state);
  if (!machine) return null;
  if (name === "kernel") return unmeasuredWords(machine, { kernel: value });
  if (name === "dtype" && state.kernel) return unmeasuredWords(machine, { ...state, dtype: value });
  if (name !== "mode" || !Object.hasOwn(rules.modes, value)) return null;
  const tried = everySeries(machine).filter((series) =>
    series.dtype === state.dtype && (!state.kernel || series.kernel === state.kernel));
  return unmeasuredModeWords(tried, value, state.kernel ?? state.dtype);
}
