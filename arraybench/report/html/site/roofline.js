// The Roofline view shows how near each kernel comes to its device's ceilings.

const intensityOf = (point) => point.flops / point.bytes;
const rateOf = (point) => point.flops / point.seconds;

// Only matmul's sizes spread far enough not to hide others. Other kernels show their largest size.
function rooflinePoints(series) {
  const points = series.points.filter((point) => point.ranked && point.bytes);
  return series.computation.startsWith("matmul") ? points : points.slice(-1);
}

function rooflineChart(machine, device, all, dtype) {
  const ceiling = (limit, of) => machine.ceilings.find((each) =>
    each.device === device && each.limit === limit && each.dtype === of)?.value;
  const [memory, matmul] = [ceiling(MEMORY, null), ceiling(MATMUL, dtype)];
  const traces = all.map((series) => line(series, rooflinePoints(series).map((point) => ({
    x: intensityOf(point),
    y: rateOf(point),
    details: [series.kernel, ...pointWords(series, point, flopRate(rateOf(point)))],
  }))));
  const intensities = spanOf(traces, "x");
  const [left, right] = [Math.min(...intensities) / 2, Math.max(...intensities) * 2];
  const roof = (x) => Math.min(memory * x, matmul);
  const along = [left, Math.min(Math.max(matmul / memory, left), right), right];
  const guides = memory && matmul ? [guide("roof", along, along.map(roof))] : [];
  const names = unique(all.map((series) => series.computation)).flatMap((computation) => {
    const points = all.filter((each) => each.computation === computation).flatMap(rooflinePoints);
    if (!points.length) return [];
    const lowest = points.reduce((a, b) => (rateOf(b) < rateOf(a) ? b : a));
    return {
      text: escapeText(computation), x: Math.log10(intensityOf(lowest)), y: Math.log10(rateOf(lowest)),
      showarrow: false, textangle: -90, yanchor: "top", yshift: -5, font: { size: 10 },
    };
  });
  const rates = spanOf(traces, "y");
  const padding = guides.length ? [roof(right), Math.min(...rates) / 20] : [];
  const explanation = guides.length
    ? `The slope is memory, at ${bandwidth(memory)}. The flat part is arithmetic, at ${flopRate(matmul)}.`
    : "These runs measured no ceilings, so there is no roof.";
  return chart(`${device.toUpperCase()}, ${dtype}`, explanation, [...guides, ...traces], {
    xaxis: logAxis(significant, [left, right], "operations per byte"),
    yaxis: logAxis(flopRate, [...rates, ...padding]),
    annotations: names,
  }, 26);
}

const rooflineView = {
  title: "Roofline",
  controls: ["machine", "dtype"],
  draw(state) {
    const machine = machineOf(state);
    const all = machine.series
      .filter((series) => series.dtype === state.dtype && series.mode === RESIDENT)
      .filter((series) => !series.isPlainForm && rooflinePoints(series).length)
      .map((series) => ({ ...series, label: series.backend }));
    if (!all.length) return element("p", "No valid time has a known count of operations.");
    const charts = unique(all.map((series) => series.device)).map((device) => {
      // TF32 has a higher roof than float32, so only the table has it.
      const own = visible(all, state)
        .filter((series) => series.device === device && series.arithmetic === state.dtype);
      return rooflineChart(machine, device, own, state.dtype);
    });
    const rows = all.map((series) => {
      const point = rooflinePoints(series).at(-1);
      const excess = point.excess && element("div.note", rules.excesses[point.excess]);
      return [
        named({ ...series, label: `${series.backend} ${series.kernel}` }),
        count(point.size),
        flopRate(rateOf(point)),
        bandwidth(point.bytes / point.seconds),
        [shareWords(point), excess],
      ];
    });
    const heads = ["kernel", "size", "arithmetic", "data", "share"];
    return [
      legend(all, state),
      element("div.columns", charts),
      note(
        "Data is already on the device. A line joins matmul's sizes, and a lone point is a kernel's ",
        "largest; the table names each. The roofs are measured, and data that fits a cache can ",
        "pass the slope.",
      ),
      table(".stacks", { title: "At each kernel's largest valid size", heads, rows }),
    ];
  },
};
