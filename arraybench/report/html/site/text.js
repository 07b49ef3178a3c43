// Numbers as people read and type them.

const formatter = (options) => new Intl.NumberFormat("en-US", options).format;
const count = formatter({ maximumFractionDigits: 0 });
const decimal = formatter({ maximumSignificantDigits: 15 });
const compact = formatter({ notation: "compact" });
const significant = (value, digits = 3) => decimal(Number(value.toPrecision(digits)));
const factor = (value) => `${significant(value)}×`;
const sizeRange = (first, last) =>
  first === last ? count(first) : `${count(first)} to ${count(last)}`;
const percent = (share) =>
  share < 0.001 ? "<0.1 %" : `${share < 0.1 ? (100 * share).toFixed(1) : count(100 * share)} %`;
const shortSize = (size) => compact(size).replace("K", "k").replace("B", "G");

// `prefixes` go from the largest to the smallest.
const inUnit = (unit, prefixes) => (value) => {
  const rounded = Number(value.toPrecision(3));
  const scales = Object.entries(prefixes);
  const [prefix, scale] = scales.find(([, least]) => rounded >= least) ?? scales.at(-1);
  return `${significant(rounded / scale)} ${prefix}${unit}`;
};
const seconds = inUnit("s", { "": 1, m: 1e-3, µ: 1e-6, n: 1e-9 });
const bandwidth = inUnit("B/s", { G: 1e9, M: 1e6 });
const memory = inUnit("B", { G: 1e9, M: 1e6, k: 1e3, "": 1 });
const flopRate = inUnit("FLOP/s", { T: 1e12, G: 1e9, M: 1e6 });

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
