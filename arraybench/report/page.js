"use strict";

const { machines, colours } = JSON.parse(document.getElementById("data").textContent);
const DASHES = { resident: "solid", roundtrip: "dash", pinned: "dot" };
const SECONDS = { 0: "s", 3: "ms", 6: "µs", 9: "ns" };
const byId = (id) => document.getElementById(id);
const unique = (values) => [...new Set(values)];
const count = (value) => value.toLocaleString("en-US");
// Plotly reads a little HTML in its labels, and fills in anything written as %{...}.
const plain = (text) => text.replace(/[&<>%]/g, (mark) => `&#${mark.charCodeAt(0)};`);

// Strings become text nodes, so nothing from a record is ever parsed as HTML.
function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function offer(select, values, preferred) {
  const chosen = [select.value, preferred].find((value) => values.includes(value)) ?? values[0];
  select.replaceChildren(...values.map((value) => new Option(value, value, false, value === chosen)));
}

function line(series, x, y, text, symbol = "circle") {
  const color = colours[series.backend];
  return {
    x, y, text,
    name: plain(series.label),
    legendgroup: series.label,
    mode: "lines+markers",
    line: { color, dash: DASHES[series.mode], width: 2 },
    marker: { color, symbol, size: 6 },
    hovertemplate: "%{text}<extra></extra>",
  };
}

function diamond(series, verdict, y) {
  const { size, low, high } = verdict;
  const color = colours[series.backend];
  return {
    x: [size],
    y: [y],
    text: [plain(`${series.label} ${verdict.words}`)],
    legendgroup: series.label,
    showlegend: false,
    mode: "markers",
    marker: { color, symbol: "diamond", size: 13, line: { color: "#000", width: 1 } },
    error_x: { visible: low !== null, array: [high - size], arrayminus: [size - low], color },
    hovertemplate: "%{text}<extra></extra>",
  };
}

// The time at any size, on the straight line that the log-log chart draws there.
function timeAt(points, size) {
  const next = Math.max(1, points.findIndex((point) => point.size >= size));
  const [below, above] = [points[next - 1], points[next]];
  const share = Math.log(size / below.size) / Math.log(above.size / below.size);
  return below.seconds * (above.seconds / below.seconds) ** share;
}

function timeTraces(series, verdict) {
  const { points } = series;
  const describe = (point) =>
    [`${series.label}, ${count(point.size)}: ${point.time}`, ...point.notes].map(plain).join("<br>");
  const traces = [
    line(
      series,
      points.map((point) => point.size),
      points.map((point) => point.seconds),
      points.map(describe),
      points.map((point) => (point.ranked ? "circle" : "circle-open")),
    ),
  ];
  if (verdict?.size && points.length > 1) {
    traces.push(diamond(series, verdict, timeAt(points, verdict.size)));
  }
  return traces;
}

function speedupTraces(series, verdict) {
  if (!verdict) return [];
  const { sizes, speedups } = verdict;
  const text = sizes.map((size, i) =>
    plain(`${series.label}, ${count(size)}: ${count(Number(speedups[i].toPrecision(3)))}×`));
  const traces = [line(series, sizes, speedups, text)];
  return verdict.size ? [...traces, diamond(series, verdict, 1)] : traces;
}

// Plotly's own ticks would read "100μ", and would label a short range with bare digits.
function logAxis(title, label, values) {
  const decades = Math.log10(Math.max(...values) / Math.min(...values));
  const steps = decades > 3 ? [1] : [1, 2, 5];
  const tickvals = Array.from({ length: 26 }, (_, i) => i - 12)
    .flatMap((power) => steps.map((step) => Number(`${step}e${power}`)));
  return {
    type: "log", title: { text: title }, tickvals, ticktext: tickvals.map(label), automargin: true,
  };
}

function timeLabel(seconds) {
  const power = [0, 3, 6].find((each) => seconds >= Number(`1e-${each}`)) ?? 9;
  return `${count(seconds * 10 ** power)} ${SECONDS[power]}`;
}

function draw(node, traces, title, label, shapes = []) {
  const sizeLabel = (size) => (size < 1e4 ? count(size) : size.toExponential().replace("+", ""));
  const layout = {
    xaxis: logAxis("size", sizeLabel, traces.flatMap((trace) => trace.x)),
    yaxis: logAxis(title, label, traces.flatMap((trace) => trace.y)),
    shapes,
    showlegend: true,
    legend: { orientation: "h", yanchor: "bottom", y: 1.02 },
    margin: { l: 70, r: 10, t: 10, b: 45 },
  };
  Plotly.newPlot(node, traces, layout, { responsive: true, displayModeBar: false });
}

function verdictTable(all, baseline) {
  const rows = all.filter((series) => series.verdicts[baseline]).map((series) => {
    const head = element("th", series.label);
    head.style.borderColor = colours[series.backend];
    const { words, narrowWith } = series.verdicts[baseline];
    const cell = element("td", words);
    if (narrowWith) {
      cell.append(element("details", element("summary", "To narrow it"), element("code", narrowWith)));
    }
    return element("tr", head, cell);
  });
  if (!rows.length) return element("p", `Nothing was measured together with ${baseline}.`);
  const heads = element("tr", element("th", "backend"), element("th", `against ${baseline}`));
  return element("table", element("thead", heads), element("tbody", ...rows));
}

function textTable({ title, heads, rows }) {
  const row = (tag) => (cells) => element("tr", ...cells.map((text) => element(tag, text)));
  const body = element("tbody", ...rows.map(row("td")));
  const table = element("table", element("caption", title), element("thead", row("th")(heads)), body);
  return element("div", table);
}

function showKernel(all, baseline) {
  const [times, speedups] = [element("div"), element("div")];
  const charts = element("div", times, speedups);
  charts.className = "charts";
  const heading = element("h2", `${all[0].kernel}, ${all[0].dtype}`);
  byId("kernels").append(element("section", heading, verdictTable(all, baseline), charts));

  const traces = (make) => all.flatMap((series) => make(series, series.verdicts[baseline]));
  draw(times, traces(timeTraces), "time of one call", timeLabel);
  const compared = traces(speedupTraces);
  if (!compared.length) return;
  const level = { type: "line", xref: "paper", x0: 0, x1: 1, y0: 1, y1: 1, layer: "below" };
  const factor = (value) => `${value < 1 ? value : count(value)}×`;
  draw(speedups, compared, `speed-up over ${baseline}`, factor, [level]);
}

function show() {
  const machine = machines.find((each) => each.name === byId("machine").value);
  offer(byId("dtype"), unique(machine.series.map((series) => series.dtype)).sort(), "float32");
  const list = (lines) => lines.map((text) => element("li", text));
  byId("hardware").textContent = machine.hardware;
  byId("cautions").replaceChildren(...list(machine.cautions.map((text) => `Caution: ${text}`)));
  for (const part of ["winners", "paybacks", "ceilings"]) {
    const chosen = machine[part].filter(({ dtype }) => !dtype || dtype === byId("dtype").value);
    byId(part).replaceChildren(...(chosen.length ? chosen.map(textTable) : ["Not measured."]));
  }
  byId("unranked").replaceChildren(...list(machine.unranked.length ? machine.unranked : ["None."]));
  byId("conditions").replaceChildren(...list([...machine.libraries, ...machine.runs]));

  document.querySelectorAll(".js-plotly-plot").forEach((node) => Plotly.purge(node));
  const position = window.scrollY;
  byId("kernels").replaceChildren();
  const shown = machine.series.filter((series) => series.dtype === byId("dtype").value);
  for (const kernel of unique(shown.map((series) => series.kernel))) {
    showKernel(shown.filter((series) => series.kernel === kernel), byId("baseline").value);
  }
  window.scrollTo(0, position);
}

offer(byId("machine"), machines.map((machine) => machine.name));
document.querySelector("form").addEventListener("change", show);
show();
