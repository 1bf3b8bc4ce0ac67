/** The rule `stray-spelling` in reference data: one field, id or symbol that is written in two ways. */

import { groupBy, remember } from "../base/collections.ts";
import { byteOrder } from "../base/text.ts";
import type { Dataset } from "../dataset/kind.ts";
import { RESEND, type Verdict, verdict } from "../dataset/rules.ts";
import type { Settings } from "../dataset/settings.ts";
import type { Decoded } from "../decode/types.ts";
import { livesOf } from "./symbols.ts";
import { unwantedRows } from "./where.ts";

/** A whole number as pandas and spreadsheets save it, once its column holds decimals. */
export const SAVED_AS_DECIMAL: RegExp = /(?<=^\d+)\.0+$/;

/** What all spellings of a name share. Signs and the breaks between numbers stay, since `ret-1` is not `ret+1`. */
export function plainName(name: string): string {
  const visible = name.normalize("NFKC").replace(/\p{Cf}/gu, "");
  return visible.toUpperCase().replace(/(?<!\d)[\s_]+|[\s_]+(?!\d)|(?<=\p{L})-(?=\p{L})/gu, "");
}

/** Each of the names that is rarer than another spelling of itself, with that one. */
export function straysAmong(names: Iterable<string>, plain: (name: string) => string): Map<string, string> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  const ranked = [...counts.keys()].sort((a, b) => counts.get(b)! - counts.get(a)! || byteOrder(a, b));
  const alike = [...groupBy(ranked, plain).values()];
  return new Map(alike.flatMap(([usual, ...others]) => others.map((stray) => [stray, usual!] as const)));
}

/** The cells of a column of text, in the rows that `where` lets through. */
export function* wantedTexts(settings: Settings, decoded: Decoded, column: string): Iterable<string> {
  const { values = [], codes = [] } = decoded.texts[column] ?? {};
  const unwanted = unwantedRows(settings)?.(decoded);
  for (const [row, code] of codes.entries()) if (code >= 0 && !unwanted?.[row]) yield values[code]!;
}

/** The verdicts on a field of a file that holds `names`. Undefined for one that `fields` leaves out. */
export function fieldJudge(
  { settings, rules }: Dataset<Settings & { fields?: string[] | undefined }>,
  names: Iterable<string>,
): (field: string) => Verdict[] | undefined {
  const { fields } = settings;
  const strays = straysAmong(names, plainName);
  const remedy = `${RESEND} with one spelling. If they are two fields, list both under fields, or turn the rule off.`;
  const ask = (message: string): Verdict[] => verdict(rules, "stray-spelling", message, { remedy });
  function judge(field: string): Verdict[] | undefined {
    if (field === "" || fields?.includes(field)) return [];
    const usual = fields ? fields.find((name) => plainName(name) === plainName(field)) : strays.get(field);
    if (!fields) return usual ? ask(`the file has both ${usual} and ${field}, which may be one field`) : [];
    const verdicts = usual ? ask(`fields lists ${usual} and the file has ${field}, which may be one field`) : [];
    return verdicts.length > 0 ? verdicts : undefined;
  }
  const known = new Map<string, { verdicts: Verdict[] | undefined }>();
  return (field) => remember(known, field, () => ({ verdicts: judge(field) })).verdicts;
}

/** The verdicts on each row's symbol. One such as `7203.0` would match no other dataset's. */
export function decimalSymbols({ settings, rules }: Dataset, { texts }: Decoded): (row: number) => Verdict[] {
  const { values = [], codes = [] } = texts.symbol ?? {};
  const remedy = `${RESEND} with its symbols as text, or mend them under rename, as with stripSuffix: ".0".`;
  const verdicts = values.map((spelling) => {
    const symbol = livesOf(settings, spelling)[0]?.symbol ?? "";
    if (!SAVED_AS_DECIMAL.test(symbol) || settings.symbols) return [];
    const message = `the symbol ${symbol} may be ${symbol.replace(SAVED_AS_DECIMAL, "")}, saved as a decimal`;
    return verdict(rules, "stray-spelling", message, { remedy });
  });
  return (row) => verdicts[codes[row]!] ?? [];
}
