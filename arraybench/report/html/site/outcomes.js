// Build the axis for crossovers: sizes, and beyond them a tick for each outcome that has no size.

// A crossover is [size, low, high], the name of another outcome, or null.
function crossoverWords(found) {
  if (!Array.isArray(found)) return rules.outcomes[found]?.words ?? "not measured";
  return found[1] ? sizeRange(found[1], found[2]) : `near ${significant(found[0], 2)}`;
}

// Return the axis, and in `levels` the position of each outcome that occurs, a factor `step` apart.
function outcomeScale(crossovers, title = "") {
  const sizes = crossovers.filter(Array.isArray).flat().filter(Boolean);
  const [least, most] = sizes.length ? [Math.min(...sizes) / 1.5, Math.max(...sizes) * 1.5] : [1, 1];
  const step = Math.max(most / least, 8) ** 0.2;
  const occurring = Object.keys(rules.outcomes).filter((name) => crossovers.includes(name));
  const beyond = occurring.filter((name) => name !== ALWAYS);
  const levels = new Map(occurring.map((name) =>
    [name, name === ALWAYS ? least / step : most * step ** (1 + beyond.indexOf(name))]));
  const ends = [...levels.values()].flatMap((level) => [level / step ** 0.4, level * step ** 0.4]);
  const axis = logAxis(shortSize, [...(sizes.length ? [least, most] : []), ...ends], title);
  const inside = axis.tickvals.filter((size) => sizes.length && least <= size && size <= most);
  axis.tickvals = [...inside, ...levels.values()];
  axis.ticktext = [...inside.map(shortSize), ...occurring.map((name) => rules.outcomes[name].tick)];
  return { axis, levels, step };
}
