export type DecimalSign = "." | ",";

/** A factor as `digits` times ten to the `exponent`, so that scaling is done in decimal. */
export interface Scale {
  digits: number;
  exponent: number;
}

export function decimalScale(scale: number): Scale {
  const [mantissa, exponent] = scale.toExponential().split("e") as [string, string];
  return {
    digits: Number(mantissa.replace(".", "")),
    exponent: Number(exponent) - (mantissa.split(".")[1]?.length ?? 0),
  };
}

export function saysMissing(text: string): boolean {
  return /^(|null|nan|nat|n\/?[ad]|#n\/[ad]|n\.[ad]\.|<na>|none|nil|\\N|[-–—]{1,3}|\.)$/i.test(text);
}

const CURRENCY = String.raw`(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|JPY|CHF|CAD|AUD|HKD|CNY|INR|MXN|BRL|SEK|NOK|DKK|PLN|kr|zł)`;
const NUMBER = new RegExp(
  String.raw`^([+-]?) ?(?:${CURRENCY} ?([+-]?))?([\d.,](?:[\d.,' ]*[\d.,])?)(?:[eE]([+-]?\d{1,4}))? ?([KkMmBb]?) ?${CURRENCY}?$`,
  "u",
);
const SUFFIXES: Record<string, number> = { "": 0, k: 3, m: 6, b: 9 };

/** Thousands are in threes, or in India's twos before the last three. */
const DIGITS = {
  ".": /^(\d*|[1-9]\d{0,2}([,' ])\d{3}(?:\2\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?$/,
  ",": /^(\d*|[1-9]\d{0,2}([.' ])\d{3}(?:\2\d{3})*)(?:,(\d*))?$/,
};

const LONGEST = 128;

/** The double nearest to the decimal that `text` means, times `scale`; NaN if it is no number with this decimal sign. */
export function parseNumber(text: string, decimal: DecimalSign, scale: Scale): number {
  if (text.length > LONGEST) return Number.NaN;
  const plain = text
    .replace(/[−–]/g, "-")
    .replace(/\s/g, " ")
    .replace(/’/g, "'")
    .replace(/^(\p{Sc}?) ?\((.*)\)$/u, "-$1$2");
  if (/^[+-]?(inf|infinity|∞)$/i.test(plain)) return plain[0] === "-" ? -Infinity : Infinity;
  const parts = NUMBER.exec(plain);
  const body = parts && DIGITS[decimal].exec(parts[3]!);
  if (!parts || !body) return Number.NaN;
  const [, before, after = "", , exponent, suffix] = parts;
  const [, whole, grouped, fraction = ""] = body;
  const digits = whole!.replace(/\D/g, "") + fraction;
  if (digits === "" || (before && after) || (exponent && (grouped || suffix))) return Number.NaN;
  const scaled = scale.digits === 1 ? digits : BigInt(digits) * BigInt(scale.digits);
  const value = Number(
    `${scaled}e${Number(exponent ?? 0) + SUFFIXES[suffix!.toLowerCase()]! - fraction.length + scale.exponent}`,
  );
  return before === "-" || after === "-" ? 0 - value : value;
}
