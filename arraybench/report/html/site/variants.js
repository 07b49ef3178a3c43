// Show the tables about a user's variants, and about the values of a function's parameters.

const notedTable = (kinds, found) =>
  found.rows.length > 0 && [table(kinds, found), found.note && note(found.note)];

const variantTimes = ({ times }) => notedTable(".figures.stacks", times);

function variantVerdicts(machine, { dtype }) {
  const sections = machine.variants.filter((each) => each.dtype === dtype).flatMap(({ verdicts, rankings }) => {
    const commands = () => verdicts.commands.map(([purpose, command]) => note(`${purpose}: `, element("code", command)));
    return [
      verdicts.rows.length > 0 &&
        element("section", table("", verdicts), verdicts.commands.length > 0 && folded("To narrow them", commands)),
      rankings.rows.length > 0 && element("section", table("", rankings)),
    ].filter(Boolean);
  });
  return sections.length > 0 && [element("h2", "Variants on each backend"), element("div.columns", sections)];
}

// Return a band of the fastest backends for each value, on one axis of sizes.
function parameterMap(machine, name, { dtype, mode, effort }) {
  const all = machine.series.filter((series) => series.function === name && series.dtype === dtype);
  const rows = unique(all.map((series) => series.kernel)).flatMap((kernel) => {
    const ranking = rankingOf(machine, all.find((series) => series.kernel === kernel), mode, effort);
    return ranking ? { ...ranking, name: kernel, settings: {} } : [];
  });
  return rows.length > 0 && !haveOneSize(all) && [winnerMap(withLevels(rows), fixedSizesOf(all), all[0].sizeIs), mapKey(rows)];
}

function parameterPanels(machine, state) {
  const panels = machine.parameters.filter((each) => each.dtype === state.dtype)
    .map((each) => element("section.panel", parameterMap(machine, each.kernel, state), notedTable("", each)));
  return panels.length > 0 && element("div.columns.spaced", panels);
}
