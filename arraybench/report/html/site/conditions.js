// The Conditions view shows one run's setup, library versions and ceilings.

// List facts named as in "cupy-fuse: CUDA", without those of a switch that its library has too.
const withoutRepeats = (facts) => Object.entries(facts).filter(([name, value]) => {
  const library = name.replace(/^[^: ]+/, libraryOf);
  return library === name || facts[library] !== value;
});

const conditionsView = {
  title: "Conditions",
  controls: ["machine", "run"],
  draw(state) {
    const run = historyOf(state).runs.find(({ id }) => id === state.run);
    const facts = (title, rows) => table(".facts.words", { title, rows });
    const when = [["run", run.words], ["started", run.started], ["commit", run.commit ?? "none"]];
    const rows = run.ceilings.rows.map(([device, name, ...rest]) =>
      [`${device.toUpperCase()} ${name}`, ...rest]);
    const versions = withoutRepeats(run.libraries).map(([name, version]) =>
      [name.replace(/^(.*): \1$/, "$1"), version]);
    const [, ...heads] = run.ceilings.heads;
    return [
      cautionList(run.cautions),
      element(
        "div.columns",
        facts("Setup", [...when, ...Object.entries(run.load), ...withoutRepeats(run.setup)]),
        element(
          "div",
          facts("Versions", versions),
          rows.length ? table("", { ...run.ceilings, heads, rows }) : note("This run has no ceilings."),
        ),
      ),
    ];
  },
};
