// Show the lines of a user's code that a backend needed edited, and those that block it.

const CODE_TAGS = { "-": "del", "+": "ins", " ": "span" };

function codeEntry({ where, words, code }) {
  const lines = code.map(([mark, text]) =>
    withAttributes(element(CODE_TAGS[mark], text), { "data-mark": mark }));
  return element("li", element("strong", where), `: ${words}`, lines.length > 0 && element("pre", lines));
}

// Return the listings of the functions that these series belong to.
function codeListings(machine, all) {
  const panels = machine.codeListings
    .filter((listing) => all.some((series) => series.function === listing.function))
    .map(({ title, entries, note: words }) =>
      element("section.panel.code", element("h3", title), element("ul", entries.map(codeEntry)), words && note(words)));
  return panels.length > 0 && [element("h2", "What you would have to change"), element("div.columns", panels)];
}
