// Times and rates, as a person would write them.

const ROUNDS_TO_ONE = 0.9995; // the least number that is 1 to three digits
const NANOSECONDS = { name: "ns", scale: 1e-9 };
const LARGER_UNITS = [
  { name: "s", scale: 1 },
  { name: "ms", scale: 1e-3 },
  { name: "µs", scale: 1e-6 },
];

/** Write a time to three digits, as `duration` in labels.py does. */
export function duration(seconds) {
  if (!seconds) return "0";
  const unit = unitFor(seconds);
  if (unit === NANOSECONDS) return `${(seconds * 1e9).toFixed(0)} ns`;
  return `${rounded(seconds / unit.scale, 3)} ${unit.name}`;
}

/** Write a time to nine digits, which the ticks of an axis need after a zoom. */
export function preciseDuration(seconds) {
  if (!seconds) return "0";
  const unit = unitFor(seconds);
  return `${rounded(seconds / unit.scale, 9)} ${unit.name}`;
}

/** Write a bandwidth, given in bytes a second. */
export function rate(bytes) {
  return bytes >= 1e9 ? `${rounded(bytes / 1e9, 3)} GB/s` : `${rounded(bytes / 1e6, 3)} MB/s`;
}

function unitFor(seconds) {
  return LARGER_UNITS.find((unit) => seconds >= unit.scale * ROUNDS_TO_ONE) ?? NANOSECONDS;
}

function rounded(number, digits) {
  return Number(number.toPrecision(digits));
}
