// Numbers and durations, as people read them. A missing value is a dash, and never a zero.

const MISSING = "–";
const WHOLE = new Intl.NumberFormat("en-GB", { maximumFractionDigits: 0 });

export function count(value) {
  return value == null ? MISSING : WHOLE.format(value);
}

export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function percent(share, digits = 0) {
  return share == null ? MISSING : `${(100 * share).toFixed(digits)}%`;
}

export function signed(value, digits = 1) {
  const size = Math.abs(value).toFixed(digits);
  return `${value < 0 && Number(size) ? "−" : "+"}${size}`;
}

export function duration(seconds) {
  if (seconds == null) return MISSING;
  if (seconds < 0) return `−${duration(-seconds)}`;
  if (seconds < 9.95) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.round(seconds);
  if (whole < 120) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min${whole % 60 ? ` ${whole % 60} s` : ""}`;
  const minutes = Math.round(whole / 60);
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

export function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1);
}

/** Puts camera 2 before camera 10. */
export const byName = new Intl.Collator("en", { numeric: true }).compare;
