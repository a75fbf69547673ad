// Numbers as people and spreadsheets write them.
import { normalize } from "../base/names.js";

export type DecimalMark = "point" | "comma";

/** A number's value with each decimal mark, where it can be read so. */
export interface NumberReading extends Partial<Record<DecimalMark, number>> {
  /** What stands beside it, such as `€` or `kg`. */
  unit: string;
}

const PLAIN = /^-?(0|[1-9]\d*)$/;
const DRESSED =
  /^(\()?([+-])?\s*(\p{Sc}|[A-Z]{3} )?\s*([+-])?([\d.,][\d.,' ]*?(?:[eE][+-]?\d+)?)(-)?\s*([^\d\s.,()+-][^\d\s()]{0,11})?(\))?$/u;
const SPELLINGS = {
  point: /^(\d+|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})?(?:\.(\d*))?(e[+-]?\d+)?$/i,
  comma: /^(\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)?(?:,(\d+))?(e[+-]?\d+)?$/i,
};

function valueWith(mark: DecimalMark, digits: string, sign: number): number | undefined {
  const [matched, whole, fraction, exponent = ""] = SPELLINGS[mark].exec(digits) ?? [];
  const value =
    matched && (whole || fraction)
      ? sign * Number(`${whole?.replace(/\D/g, "") ?? 0}.${fraction || 0}${exponent}`)
      : Number.NaN;
  return Number.isFinite(value) ? value : undefined;
}

export function readNumber(text: string): NumberReading | undefined {
  if (text.length > 48) return undefined;
  if (PLAIN.test(text)) return { point: Number(text), comma: Number(text), unit: "" };
  const [matched, open, before, currency = "", after, digits, trailing, unit = "", close] =
    DRESSED.exec(normalize(text, "NFKC").replace(/[−–]/g, "-").replaceAll("’", "'")) ?? [];
  if (!matched || Boolean(open) !== Boolean(close)) return undefined;
  const sign = open || trailing || before === "-" || after === "-" ? -1 : 1;
  const [point, comma] = [valueWith("point", digits, sign), valueWith("comma", digits, sign)];
  return point === undefined && comma === undefined
    ? undefined
    : {
        point,
        comma,
        unit: (currency + unit)
          .trim()
          .toLowerCase()
          .replace(/(?<=\w\w)s$/, ""),
      };
}
