// Lengths of time as pandas, Python, databases and ISO 8601 write them.

export const SECONDS_A_DAY = 86_400;

/** The days have a sign of their own: `-1 days +23:59:55` is five seconds ago. */
const CLOCK = /^(?:(-?\d+) days?,? )?([+-])?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$/;
const ISO = /^(-)?P(?:(-?\d+)D)?T(?=\d)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?$/i;

const seconds = (...parts: (string | undefined)[]): number =>
  parts.reduce((total, part = "0") => 60 * total + Number(part), 0);

/** In seconds. A time of day is the time since midnight. */
export function readDuration(text: string): number | undefined {
  if (text.length > 48) return undefined;
  const [isClock, days = 0, sign, ...clock] = CLOCK.exec(text) ?? [];
  if (isClock) return SECONDS_A_DAY * Number(days) + (sign === "-" ? -1 : 1) * seconds(...clock);
  const [isIso, minus, isoDays = 0, ...parts] = ISO.exec(text) ?? [];
  return isIso ? (minus ? -1 : 1) * (SECONDS_A_DAY * Number(isoDays) + seconds(...parts)) : undefined;
}

/** Such as `27:46:40.5`. A tick is a second with this many decimal `digits`. */
export function clockText(ticks: number, digits: number): string {
  const fraction = Math.abs(ticks) % 10 ** digits;
  const whole = Math.round((Math.abs(ticks) - fraction) / 10 ** digits);
  const parts = [whole / 3600, (whole / 60) % 60, whole % 60].map((part) => String(Math.floor(part)).padStart(2, "0"));
  const decimals = `.${String(fraction).padStart(digits, "0")}`.replace(/\.?0+$/, "");
  return (ticks < 0 ? "-" : "") + parts.join(":") + decimals;
}
