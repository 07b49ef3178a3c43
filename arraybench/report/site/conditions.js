// What one run was measured on and under.

const conditionsView = {
  title: "Conditions",
  controls: ["machine", "run"],
  draw(state) {
    const run = historyOf(state).runs.find(({ id }) => id === state.run);
    const facts = (title, rows) => table(".facts.words", { title, rows });
    const when = [["run", run.words], ["started", run.started], ["commit", run.commit ?? "none"]];
    const rows = run.ceilings.map(([device, name, ...rest]) =>
      [`${device.toUpperCase()} ${name}`, ...rest]);
    const heads = ["ceiling", "best measured", "through"];
    return [
      cautionList(run.cautions),
      element(
        "div.columns",
        facts("The run", [...when, ...Object.entries(run.load), ...Object.entries(run.setup)]),
        element(
          "div",
          facts("Versions", Object.entries(run.libraries)),
          rows.length ? table("", { title: "Ceilings", heads, rows }) : note("It has no ceilings."),
        ),
      ),
    ];
  },
};
