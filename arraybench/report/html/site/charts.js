// Draw log-log charts. A backend has the same colour and symbol in all of them.
// A switch has its library's colour, a symbol of its own, and dots in its line.

// Return the lengths of dash and gap for a mode, or for the CPU's ceiling.
function dashes(kind, backend) {
  const plain = kind === CPU ? [8, 2, 2, 2] : rules.modes[kind].dashes;
  const dots = Array(switches.get(backend)?.number ?? 0).fill([1, 3]).flat();
  return dots.length && !plain.length ? [12, 3, ...dots] : [...plain, ...dots];
}
const dashOf = (kind, backend) => dashes(kind, backend).map((length) => `${length}px`).join() || "solid";
// Each Plotly symbol has an outline for legends. Symbols tell backends apart without colour.
const SYMBOLS = [
  ["circle", "M9 6a4 4 0 1 0 8 0a4 4 0 1 0-8 0"],
  ["square", "M9 2h8v8h-8z"],
  ["triangle-up", "M13 1l5 9h-10z"],
  ["cross", "M11.5 1h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z"],
  ["triangle-down", "M13 11l5-9h-10z"],
  ["star", "M13 0l1.5 4.2h4.4l-3.5 2.7l1.3 4.3l-3.7-2.6l-3.7 2.6l1.3-4.3l-3.5-2.7h4.4z"],
  ["x", "M10 1l3 3l3-3l2 2l-3 3l3 3l-2 2l-3-3l-3 3l-2-2l3-3l-3-3z"],
  ["triangle-left", "M8 6l9-5v10z"],
  ["triangle-right", "M18 6l-9-5v10z"],
  ["hourglass", "M9 1h8l-8 10h8z"],
  ["bowtie", "M8 2v8l10-8v8z"],
];
const symbolOf = (backend) => SYMBOLS[[...colours.keys()].indexOf(backend) % SYMBOLS.length];
const theme = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
// Plotly reads a little HTML in its labels, and fills in anything written as %{...}.
const escapeText = (text) => text.replace(/[&<>%]/g, (mark) => `&#${mark.charCodeAt(0)};`);
// Plotly's tooltips do not wrap by themselves.
const wrapped = (text, width) => text.match(new RegExp(`\\S.{0,${width}}(?=\\s|$)|\\S+`, "g")) ?? [];
const tooltip = (lines) =>
  lines.filter(Boolean).flatMap((text) => wrapped(text, 42)).map(escapeText).join("<br>");

function keyEntry(label, colour, kind, backend = null) {
  const outline = backend && symbolOf(backend)[1];
  const shape = (tag, attributes) =>
    withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  const stroke = { stroke: colour, "stroke-width": outline ? 2 : 1 };
  const swatch = shape("svg", { width: 26, height: 12, "aria-hidden": true });
  swatch.append(shape("path", { d: "M0 6h26", ...stroke, "stroke-dasharray": dashes(kind, backend).join() }));
  if (outline) swatch.append(shape("path", { d: outline, fill: colour }));
  return element("span.named", swatch, label);
}

const named = ({ backend, mode = RESIDENT, label = backend, effort }) =>
  keyEntry(nameOf({ label, effort }), colours.get(backend), mode, backend);

// Plotly's own legend cannot be used with a keyboard.
function legend(all, state) {
  const boxes = [...new Map(all.map((series) => [series.label, series])).values()].map((series) => {
    const box = withAttributes(element("input"), { type: "checkbox", name: `show ${series.label}` });
    box.checked = !state.hide.includes(series.label);
    box.addEventListener("change", () => {
      const others = state.hide.filter((label) => label !== series.label);
      location.hash = addressOf({ hide: box.checked ? others : [...others, series.label] });
    });
    return element("label", box, named(series));
  });
  return withAttributes(element("div.legend", boxes), { role: "group", "aria-label": "Lines" });
}

// Return a line trace. `points` have x, y and `details` (tooltip lines), and may be `hollow`.
function line(series, points, more = {}) {
  const color = colours.get(series.backend);
  const [symbol] = symbolOf(series.backend);
  return {
    name: escapeText(series.label),
    x: points.map((point) => point.x),
    y: points.map((point) => point.y),
    text: points.map((point) => tooltip(point.details)),
    mode: "lines+markers",
    line: { color, dash: dashOf(series.mode, series.backend), width: 2 },
    marker: {
      color,
      size: points.length > 40 ? 3 : 7,
      symbol: points.map((point) => (point.hollow ? `${symbol}-open` : symbol)),
    },
    hovertemplate: "%{text}<extra></extra>",
    ...more,
  };
}

// Return a shaded band. `points` have x, low and high.
function band(series, points) {
  const back = [...points].reverse();
  return {
    meta: "spread",
    x: [...points, ...back].map((point) => point.x),
    y: [...points.map((point) => point.low), ...back.map((point) => point.high)],
    mode: "none",
    fill: "toself",
    fillcolor: `${colours.get(series.backend)}30`,
    hoverinfo: "skip",
  };
}

function bracket(series, { size, low, high, words }, y) {
  const color = colours.get(series.backend);
  const symbol = switches.has(series.backend) ? symbolOf(series.backend)[0] : "diamond";
  return line(series, [{ x: size, y, details: [`${nameOf(series)} ${words}`] }], {
    meta: "bracket",
    mode: "markers",
    marker: { color, symbol, size: 9, line: { color: theme("ink"), width: 1 } },
    error_x: {
      visible: low !== null, array: [high - size], arrayminus: [size - low], color, width: 4,
    },
  });
}

// Return a reference line, such as a ceiling. It does not affect the range of an axis.
function guide(name, x, y, kind = RESIDENT) {
  const line = { color: theme("faint"), width: 1, dash: dashOf(kind) };
  return { meta: "guide", name: escapeText(name), x, y, mode: "lines", line, hoverinfo: "skip" };
}

const spanOf = (traces, axis) =>
  traces.filter((trace) => trace.meta !== "guide").flatMap((trace) => trace[axis]);

// Plotly's own ticks would read "100μ", and would label a short range with bare digits.
function logAxis(label, values, title = "") {
  const logs = values.filter((value) => value > 0).map(Math.log10);
  const [least, most] = logs.length ? [Math.min(...logs), Math.max(...logs)] : [0, 1];
  const margin = Math.max(0.04 * (most - least), 0.25 - (most - least) / 2, 0.05);
  const steps = most - least > 2.5 ? [1] : most - least > 0.7 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
  const tickvals = Array.from({ length: 32 }, (_, i) => i - 12)
    .flatMap((power) => steps.map((step) => Number(`${step}e${power}`)));
  return {
    type: "log",
    range: [least - margin, most + margin],
    title: { text: escapeText(title) },
    tickvals,
    ticktext: tickvals.map((value) => label(value)),
  };
}

const undrawn = [];

// Plotly needs a node that is on the page, so drawing waits for `drawCharts`.
function chart(title, explanation, traces, { whyEmpty, ...layout }, rem = null) {
  const caption = element("figcaption", title, element("div.note", explanation));
  if (!spanOf(traces, "x").length) {
    return element("figure", element("figcaption", title), note("Nothing to draw here.", whyEmpty && ` ${whyEmpty}`));
  }
  const node = withAttributes(element("div.chart"), { role: "img", "aria-label": title });
  if (rem) node.style.height = `${rem}rem`;
  undrawn.push([node, traces, layout]);
  return element("figure", caption, node);
}

async function drawCharts() {
  // Starting Plotly takes longer than all the rest, so the text does not wait for it.
  if (undrawn.length && !window.Plotly) {
    await unpack("plotly");
    if (!window.Plotly) document.head.append(element("script", block("plotly")));
  }
  // The reader may have left a view while Plotly was being unpacked.
  const shown = undrawn.splice(0).filter(([node]) => node.isConnected);
  const axis = { gridcolor: theme("rule"), zeroline: false, automargin: true, fixedrange: true };
  const drawing = shown.map(([node, traces, { xaxis, yaxis, ...more }]) => {
    const layout = {
      font: { family: "system-ui, sans-serif", color: theme("ink") },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      hovermode: "closest",
      hoverlabel: { bgcolor: theme("page"), font: { color: theme("ink") }, align: "left" },
      showlegend: false,
      dragmode: false,
      margin: { l: 10, r: 14, t: 8, b: 10 },
      xaxis: { ...axis, tickangle: 0, ...xaxis },
      yaxis: { ...axis, ...yaxis },
      ...more,
    };
    return Plotly.newPlot(node, traces, layout, { responsive: true, displayModeBar: false });
  });
  return Promise.all(drawing);
}
