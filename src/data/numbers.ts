// Numbers as people and spreadsheets write them.
import { normalize } from "../base/names.js";
import { readDuration } from "./durations.js";

export type DecimalMark = "point" | "comma";

/** A number's value with each decimal mark, where it can be read so. */
export interface NumberReading extends Partial<Record<DecimalMark, number>> {
  /** What stands beside it, such as `€` or `kg`. */
  unit: string;
}

const PLAIN = /^-?(0|[1-9]\d*)$/;
/** With three decimals, the point could be a thousands mark. */
const PLAIN_DECIMAL = /^-?\d+\.(\d\d?|\d{4,})$/;
const DRESSED =
  /^(\()?([+-])?\s*(\p{Sc}|[A-Z]{3} )?\s*([+-])?([\d.,][\d.,' ]*?(?:[eE][+-]?\d+)?)(-)?\s*([^\d\s.,()+-][^\d\s()]{0,11})?(\))?$/u;
const SPELLINGS = {
  point: /^(\d+|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})?(?:\.(\d*))?(e[+-]?\d+)?$/i,
  comma: /^(\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)?(?:,(\d+))?(e[+-]?\d+)?$/i,
};

/** Among words these could mean something, but not among numbers or dates. */
const NUMBER_GAP = /^([-–—?.]+|none|nil|nat|missing|[+-]?(inf|infinity|∞)|[+-]?[\d.]+e\+?\d{3,})$/i;
const CURRENCY_SIGNS: ReadonlyMap<string, string> = new Map(Object.entries({ usd: "$", eur: "€", gbp: "£" }));
/** A small m or a B is metres or bytes, unless it is money. */
const SCALES = [
  { power: 3, anywhere: /^[kK]$/, inMoney: /^[kK]$/ },
  { power: 6, anywhere: /^(M|[Mm]io\.?|[Mm]illion)$/, inMoney: /^(m|mn|MM)$/ },
  { power: 9, anywhere: /^(bn|[Bb]illion)$/, inMoney: /^[bB]$/ },
];

export const isNumberGap = (text: string): boolean => text.length < 12 && NUMBER_GAP.test(text);

export const isCurrency = (unit: string): boolean => /^\p{Sc}$/u.test(unit);

/** What stands before and after a number, as a unit and a power of ten: `$45k` is in dollars, times 1,000. */
function readUnit(before: string, after: string): { unit: string; power: number } {
  const [, letters, sign = ""] = /^(.*?)(\p{Sc})?$/u.exec(after) as RegExpExecArray;
  const money = before.trim() || sign;
  const scale = SCALES.find(({ anywhere, inMoney }) => anywhere.test(letters) || (money && inMoney.test(letters)));
  const unit = (scale ? money : before + after)
    .trim()
    .toLowerCase()
    .replace(/(?<=\w\w)s$/, "");
  return { unit: CURRENCY_SIGNS.get(unit) ?? unit, power: scale?.power ?? 0 };
}

function valueWith(mark: DecimalMark, digits: string, sign: number, power: number): number | undefined {
  const [matched, whole, fraction, exponent = ""] = SPELLINGS[mark].exec(digits) ?? [];
  const value =
    matched && (whole || fraction)
      ? sign * Number(`${whole?.replace(/\D/g, "") ?? 0}.${fraction || 0}e${Number(exponent.slice(1)) + power}`)
      : Number.NaN;
  return Number.isFinite(value) ? value : undefined;
}

/** A number, or a duration in seconds. */
export function readQuantity(text: string): NumberReading | undefined {
  const number = readNumber(text);
  const seconds = number ? undefined : readDuration(text);
  return seconds === undefined ? number : { point: seconds, comma: seconds, unit: "s" };
}

export function readNumber(text: string): NumberReading | undefined {
  if (text.length > 48) return undefined;
  if (PLAIN.test(text)) return { point: Number(text), comma: Number(text), unit: "" };
  if (PLAIN_DECIMAL.test(text)) return { point: Number(text), comma: undefined, unit: "" };
  const [matched, open, before, currency = "", after, digits, trailing, suffix = "", close] =
    DRESSED.exec(normalize(text, "NFKC").replace(/[−–]/g, "-").replaceAll("’", "'")) ?? [];
  if (!matched || Boolean(open) !== Boolean(close)) return undefined;
  const sign = open || trailing || before === "-" || after === "-" ? -1 : 1;
  const { unit, power } = readUnit(currency, suffix);
  const [point, comma] = [valueWith("point", digits, sign, power), valueWith("comma", digits, sign, power)];
  return point === undefined && comma === undefined ? undefined : { point, comma, unit };
}
