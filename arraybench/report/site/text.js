// Numbers as people read and type them. The forms are those of units.py.

const count = (value) => value.toLocaleString("en-US", { maximumFractionDigits: 0 });
const significant = (value, digits = 3) =>
  Number(value.toPrecision(digits)).toLocaleString("en-US", { maximumSignificantDigits: digits });
const factor = (value) => `${significant(value)}×`;
const sizeRange = (first, last) =>
  first === last ? count(first) : `${count(first)} to ${count(last)}`;
const bandwidth = (bytesPerSecond) => `${significant(bytesPerSecond / 1e9)} GB/s`;
const flopRate = (rate) =>
  Number(rate.toPrecision(3)) >= 1e12
    ? `${significant(rate / 1e12)} TFLOP/s`
    : `${significant(rate / 1e9)} GFLOP/s`;
const percent = (share) =>
  share < 0.001 ? "<0.1 %" : `${share < 0.1 ? (100 * share).toFixed(1) : count(100 * share)} %`;
const shortSize = (size) =>
  size.toLocaleString("en-US", { notation: "compact" }).replace("K", "k").replace("B", "G");

function seconds(value) {
  const rounded = Number(value.toPrecision(3));
  const units = [["s", 1], ["ms", 1e-3], ["µs", 1e-6]];
  const [unit, scale] = units.find(([, least]) => rounded >= least) ?? ["ns", 1e-9];
  return `${significant(rounded / scale)} ${unit}`;
}

// A whole number of 1 or more, or null.
function parseCount(typed) {
  let text = typed.normalize("NFKC").trim().toLowerCase();
  // A thousands separator in much of the world, and a decimal point in the rest.
  if (/^[1-9]\d{0,2}\.\d{3}$/.test(text)) return null;
  if (/^\d{1,3}([,.'’]\d{3})+$/.test(text)) text = text.replace(/\D/g, "");
  text = text.replace(/[\s_]/g, "");
  const power = /^(\d+)(?:\^|\*\*)(\d+)$/.exec(text);
  const scaled = /^(\d+\.?\d*)(?:e\+?(\d+)|([kmg]))?$/.exec(text);
  const exponent = scaled && (scaled[2] ?? { k: 3, m: 6, g: 9 }[scaled[3]] ?? 0);
  const value = power ? power[1] ** power[2] : scaled && Number(`${scaled[1]}e${exponent}`);
  return Number.isSafeInteger(value) && value >= 1 ? value : null;
}
