// Read the view from the URL, offer its controls, and draw it.

const VIEWS = new Map([
  ["answer", answerView],
  ["verdicts", verdictsView],
  ["explore", exploreView],
  ["why", whyView],
  ["history", historyView],
  ["machines", machinesView],
  ["roofline", rooflineView],
  ["first-calls", firstCallsView],
  ["conditions", conditionsView],
]);

// Return the series that match the kernel and dtype chosen so far.
function matchingSeries(view, state) {
  const all = view.allSeries ? view.allSeries(state) : everySeries(machineOf(state));
  return all.filter((series) =>
    ["kernel", "dtype"].every((name) => !(name in state) || series[name] === state[name]));
}

// Offer the levels of all kernels, so that the choice outlasts a change of kernel.
function levelsOf(view, state) {
  const all = view.allSeries ? view.allSeries(state) : machineOf(state).series;
  return rules.levels.filter((_, level) => level === 0 || all.some((series) => series.level === level));
}

// Tell whether a GPU has a time for the settings so far. If none has, the mode makes no difference.
const hasGpuTimes = (view, state) =>
  matchingSeries(view, state).some((series) => !onCpu(series) && (series.times ?? series.points.length));

const asChoices = (values) => unique(values).map((value) => [value, value]);

// `choices` returns values with their labels. The default is `preferred`, or else the first.
const CONTROLS = {
  machine: { label: "Machine", wide: true, choices: () => asChoices(machines.map(({ name }) => name)) },
  kernel: {
    label: "Kernel",
    preferred: () => "dot",
    choices: (view, state) => asChoices(matchingSeries(view, state).map((series) => series.kernel)),
  },
  dtype: {
    label: "dtype",
    preferred: () => rules.defaultDtype,
    choices: (view, state) => asChoices(matchingSeries(view, state).map((series) => series.dtype).sort()),
  },
  mode: {
    label: "Mode: where the data is",
    wide: true,
    // Pinned memory is a kind of round trip, so that is the nearest to it.
    preferred: (_, state, asked) => (asked === PINNED ? ROUNDTRIP : null),
    choices(view, state) {
      const timed = matchingSeries(view, state).filter((series) => series.times ?? series.points.length);
      const modes = Object.keys(rules.modes).filter((mode) => timed.some((each) => each.mode === mode));
      if (timed.every(onCpu)) return asChoices([RESIDENT]);
      const choices = modes.map((mode) => [mode, `${mode}: ${rules.modes[mode].words}`]);
      return view.anyMode && modes.length > 1 ? [...choices, ["all", "all modes"]] : choices;
    },
  },
  effort: {
    label: "Effort, at most",
    hidden: (view, state) => levelsOf(view, state).length < 2,
    preferred: (view, state) => levelsOf(view, state).at(-1),
    choices: (view, state) => asChoices(levelsOf(view, state)),
  },
  baseline: {
    label: "Baseline",
    choices(view, state) {
      const hasVariants = matchingSeries(view, state).some((series) => series.isLaterVariant);
      return asChoices(hasVariants ? [...rules.baselines, FIRST_VARIANT] : rules.baselines);
    },
  },
  at: {
    label: "Times at size",
    hidden: (view, state) => haveOneSize(matchingSeries(view, state)),
    // Prefer the view's own choice, or else the largest size at which most series have a time.
    preferred(view, state) {
      const own = view.preferredSize?.(state);
      if (own) return String(own);
      const sizes = view.sizes(state);
      const times = (size) => sizes.filter((each) => each === size).length;
      return String(unique(sizes).sort((a, b) => times(b) - times(a) || b - a)[0]);
    },
    choices: (view, state) =>
      unique(view.sizes(state)).sort((a, b) => a - b).map((size) => [String(size), count(size)]),
  },
  order: { label: "Ordered by", choices: () => [["commits", "commit"], ["versions", "library version"]] },
  run: {
    label: "Run",
    wide: true,
    choices: (_, state) =>
      historyOf(state).runs.map((run) => [run.id, `${run.name}, run ${run.id}`]).reverse(),
  },
};

function control(name, { label, wide }, choices, chosen) {
  const options = choices.map(([value, text]) => new Option(text, value, false, value === chosen));
  const select = withAttributes(element("select", options), { name });
  return element(wide ? "label.wide" : "label", element("span", label), select);
}

const TYPED = ["size", "calls", "wait"];

// Resolve the settings in order, since each one limits the choices of those after it.
function resolveSettings(view, asked) {
  const state = { hide: asked.getAll("hide"), ...Object.fromEntries(TYPED.map((name) => [name, asked.get(name)])) };
  const [controls, lacking] = [{}, []];
  for (const name of view.controls) {
    const spec = { ...CONTROLS[name], ...view.own?.[name] };
    const choices = spec.choices(view, state);
    const values = choices.map(([value]) => value);
    const wanted = spec.means?.(asked.get(name), state) ?? asked.get(name);
    state[name] = [wanted, spec.preferred?.(view, state, wanted), values[0]].find((value) => values.includes(value));
    if (asked.has(name) && wanted !== state[name]) lacking.push(name);
    if (choices.length && !spec.hidden?.(view, state)) controls[name] = control(name, spec, choices, state[name]);
  }
  return { state, controls, lacking };
}

function readAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const id = VIEWS.has(asked.get("view")) ? asked.get("view") : "answer";
  return { asked, id, view: VIEWS.get(id), ...resolveSettings(VIEWS.get(id), asked) };
}

// Put new content in place of a node's own, and draw its charts. `settle` runs before they are drawn.
async function fill(node, content, settle) {
  const main = document.querySelector("main");
  main.ariaBusy = true;
  node.querySelectorAll(".js-plotly-plot").forEach((each) => Plotly.purge(each));
  node.replaceChildren(...element("div", content).childNodes);
  settle?.();
  updateLinks();
  await drawCharts();
  main.ariaBusy = false;
}

async function show() {
  const main = document.querySelector("main");
  main.ariaBusy = true;
  const { asked, id, view, state, controls, lacking } = readAddress();
  if (view.load) {
    const address = location.hash;
    await view.load(state);
    if (location.hash !== address) return;
  }
  const place = enterPlace(main.dataset.view === id);
  // Without a GPU the mode says nothing, and must not replace the reader's choice for another machine.
  const unsaid = ["at", "run", ...(view.controls.includes("mode") && !hasGpuTimes(view, state) ? ["mode"] : [])];
  // Figures of one machine or dtype must not be taken for those of another.
  byId("notice").textContent = lacking.filter((name) => !unsaid.includes(name)).flatMap((name) => [
    `There is no ${name} “${asked.get(name)}” here, so this is ${state[name]}.`,
    lackingWords(name, asked.get(name), state) ?? [],
  ]).flat().join(" ");
  // With the defaults written out, a link shows the same after new results are published.
  const resolved = view.controls.filter((name) => state[name] && ![...unsaid, "effort"].includes(name));
  replaceAddress({ view: id, ...Object.fromEntries(resolved.map((name) => [name, state[name]])) });

  const focused = document.activeElement?.name;
  document.title = `${view.title} · arraybench`;
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.dataset.view === id ? "page" : null;
  }
  byId("controls").replaceChildren(...(view.question?.(state, controls) ?? Object.values(controls)).filter(Boolean));
  await fill(main, view.draw(state), () => {
    if (focused) document.getElementsByName(focused)[0]?.focus({ preventScroll: true });
    main.dataset.view = id;
    fitMapLabels();
    restorePlace(place);
  });
}

// Redraw only what depends on a typed value. A new hash would add a history entry for each key.
function changeTyped({ target: { name, value } }) {
  if (!TYPED.includes(name)) return;
  replaceAddress({ [name]: value });
  const { view, state } = readAddress();
  const { workload, content } = view.typed(state);
  for (const input of document.querySelectorAll("input[type=text]")) input.ariaInvalid = workload.bad.includes(input.name);
  fill(document.querySelector("[data-typed]"), content);
}

function changeSetting({ target: { name, value } }) {
  if (TYPED.includes(name)) return;
  const sizeIs = (kernel) => machines.flatMap(everySeries).find((s) => s.kernel === kernel)?.sizeIs;
  const before = new URLSearchParams(location.hash.slice(1)).get("kernel");
  // Drop the size when its meaning changes, as from a vector's length to a matrix's side.
  const stale = name === "kernel" && sizeIs(value) !== sizeIs(before) && { size: null };
  location.hash = addressOf({ [name]: value, ...stale });
}

async function downloadCsv() {
  await unpack("csv");
  // Without the byte order mark, Excel would not read it as UTF-8.
  const file = new Blob(["\ufeff", block("csv")], { type: "text/csv" });
  const href = URL.createObjectURL(file);
  withAttributes(element("a"), { href, download: "arraybench.csv" }).click();
}

document.querySelector("nav").append(...[...VIEWS].map(([id, { title }]) =>
  withAttributes(link({ view: id }, title), { "data-view": id })));
byId("controls").addEventListener("change", changeSetting);
byId("download").addEventListener("click", downloadCsv);
document.addEventListener("input", changeTyped);
document.addEventListener("submit", (event) => event.preventDefault());
window.addEventListener("resize", fitMapLabels);
window.addEventListener("hashchange", show);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", show);
show();
