// Format and parse numbers as units.py and sizes.py do. tests/data/page_cases.toml tests both sides.

// Python rounds the exact binary value, ties to even. Intl does so only when given every digit.
function formatter(options) {
  const { format } = new Intl.NumberFormat("en-US", { roundingMode: "halfEven", ...options });
  return (value) => format(Number(value).toPrecision(100));
}
const count = formatter({ maximumFractionDigits: 0 });
const tenths = formatter({ minimumFractionDigits: 1, maximumFractionDigits: 1 });
const byDigits = [1, 2, 3].map((n) => formatter({ maximumSignificantDigits: n, useGrouping: false }));
const rounded = (value, digits = 3) => Number(byDigits[digits - 1](value));
const significant = (value, digits = 3) =>
  value >= 10 ** (digits - 1) ? count(rounded(value, digits)) : byDigits[digits - 1](value);
const factor = (value) => `${significant(value)}×`;
const sizeRange = (first, last) =>
  first === last ? count(first) : `${count(first)} to ${count(last)}`;
const percent = (share) =>
  share < 0.001 ? "<0.1 %" : `${(share < 0.1 ? tenths : count)(100 * share)} %`;

function withUnit(value, scales) {
  const [units, reached] = [Object.keys(scales), rounded(value)];
  const unit = units.find((each) => reached >= scales[each]) ?? units.at(-1);
  return `${significant(value / scales[unit])} ${unit}`;
}
const seconds = (value) => withUnit(rounded(value), rules.scales.seconds);
const bandwidth = (value) => withUnit(value, rules.scales.bandwidth);
const flopRate = (value) => withUnit(value, rules.scales.flop_rate);
const memory = (value) => withUnit(rounded(value), rules.scales.memory);

const SUFFIXES = Object.entries(rules.sizeSuffixes);
function shortSize(size) {
  const [suffix, exponent] = SUFFIXES.find(([, each]) => size >= 10 ** each) ?? ["", 0];
  return significant(size / 10 ** exponent) + suffix;
}

// Return the whole number of 1 or more that the text means, or null.
function parseCount(typed) {
  let text = typed.normalize("NFKC").trim().toLowerCase();
  if (new RegExp(`^${rules.ambiguousSize}$`).test(text)) return null;
  if (/^\d{1,3}([,.'’]\d{3})+$/.test(text)) text = text.replace(/\D/g, "");
  text = text.replace(/[\s_]/g, "");
  for (const [suffix, n] of SUFFIXES) text = text.replace(new RegExp(`${suffix}$`, "i"), `e${n}`);
  const power = /^(\d+)(?:\^|\*\*)(\d+)$/.exec(text);
  const value = power ? power[1] ** power[2] : /^\d+\.?\d*(e\+?\d+)?$/.test(text) && Number(text);
  return Number.isSafeInteger(value) && value >= 1 ? value : null;
}
