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

function parameterPanels(machine, { dtype }) {
  const panels = machine.parameters.filter((each) => each.dtype === dtype)
    .map((each) => element("section.panel", notedTable("", each)));
  return panels.length > 0 && element("div.columns.spaced", panels);
}
