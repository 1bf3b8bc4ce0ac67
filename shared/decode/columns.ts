import { closest, distance } from "fastest-levenshtein";
import { remember } from "../base/collections.ts";
import { excerpt, NOT_UTF8, quote, SAVE_AS_UTF8 } from "./messages.ts";
import { type DecodeOptions, type Field, UnreadableFile } from "./types.ts";

/** Which of a file's columns each field is read from. */
export interface Binding {
  /** One column, a date and a time, or none for the date in the path. */
  columns: Record<string, number[]>;
  /** How many fields have a column, which tells a header from the lines around it. */
  matched: number;
  /** Why the fields cannot be read from these headers. */
  problem?: { message: string; remedy: string };
}

/** A header without its case, accents and punctuation. `%` stays, since `Vol. %` is not a volume. */
export function normalize(header: string): string {
  return header
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}%\uFFFD]/gu, "");
}

const CURRENCY = "\\p{Sc}|USD|EUR|GBP|JPY|CHF|CAD|AUD|HKD|MXN";

/** A unit after a header that does not change what its numbers mean. */
const UNIT = new RegExp(`[([](${CURRENCY}|UTC|GMT|ET|shares)[)\\]]$`, "iu");
const MONEY = new RegExp(CURRENCY, "iu");

const bindings = new WeakMap<object, Map<string, Binding>>();
const REMEMBERED = 256;

export function bind(headers: string[], options: DecodeOptions): Binding {
  const known = remember(bindings, options.fields, () => new Map<string, Binding>());
  if (known.size > REMEMBERED) known.clear();
  const key = JSON.stringify([headers, options.columns, options.pathDay === undefined]);
  return remember(known, key, () => match(headers, options));
}

export function requireColumns(binding: Binding): Binding {
  if (binding.problem) throw new UnreadableFile("columns", binding.problem.message, binding.problem.remedy);
  return binding;
}

/** The headers that each field is read from. */
export function headersOf({ headers, binding }: { headers: string[]; binding: Binding }): Record<string, string[]> {
  return Object.fromEntries(Object.entries(binding.columns).map(([name, at]) => [name, at.map((i) => headers[i]!)]));
}

function match(headers: string[], options: DecodeOptions): Binding {
  const keys = headers.map((header) => normalize(header.replace(UNIT, "")));
  const fields = Object.entries(options.fields);
  const overrides = options.columns ?? {};
  const binding: Binding = { columns: {}, matched: 0 };
  const refuse = (message: string, remedy: string): void => {
    binding.problem ??= { message, remedy };
  };
  const where = (test: (column: number) => boolean): number[] => [...headers.keys()].filter(test);
  const listed =
    headers.length > 0 ? `the file's columns are ${excerpt(headers.join(", "), 300)}` : "the file has no columns";
  const garbled = headers.some((header) => header.includes(NOT_UTF8));
  const absent = (message: string, remedy: string): void =>
    garbled
      ? refuse(`${message}, and the header is not UTF-8: ${listed}`, SAVE_AS_UTF8)
      : refuse(`${message}: ${listed}`, remedy);
  const single = (name: string, found: number[]): number | undefined => {
    if (found.length > 1) {
      const both = found.slice(0, 2).map((column) => `${quote(headers[column]!)} (column ${column + 1})`);
      refuse(
        `${both.join(" and ")} could both be ${name}`,
        `Name the right one with columns: { ${name}: HEADER }. If they are spelled alike, name all columns with header.`,
      );
    }
    return found[0];
  };

  const lookUp = (name: string, header: string, setting: string): number[] => {
    const exact = where((column) => headers[column] === header.trim());
    const key = normalize(header.replace(UNIT, ""));
    const column = single(name, exact.length > 0 ? exact : where((column) => keys[column] === key));
    if (column !== undefined) return [column];
    absent(`there is no column ${quote(header)} for ${name}`, `Correct ${setting}${nearest(header, headers)}.`);
    return [];
  };

  for (const [name] of fields) {
    const found = [overrides[name] ?? []].flat().flatMap((header) => lookUp(name, header, `columns.${name}`));
    if (found.length > 0) binding.columns[name] = found;
  }

  const taken = new Set(Object.values(binding.columns).flat());
  for (const [name, { named }] of fields) if (named) binding.columns[name] = lookUp(name, named.header, named.by);
  const spelled = new Set(fields.flatMap(([, field]) => field.aliases));
  const find = (name: string, aliases: readonly string[]): number | undefined => {
    const free = (column: number): boolean =>
      !taken.has(column) && !(options.fields[name]!.quantity && MONEY.test(headers[column]!));
    for (const alias of aliases) {
      const key = normalize(alias);
      const found = where((column) => keys[column] === key && free(column));
      // Only case tells one-letter headers apart: Polygon's T is a ticker and its t a time.
      const exact = key.length === 1 ? found.filter((column) => headers[column] === alias) : [];
      const loose = found.filter((column) => key.length > 1 || !spelled.has(headers[column]!));
      if (exact.length + loose.length > 0) return single(name, exact.length > 0 ? exact : loose);
    }
    return undefined;
  };

  const recognised = fields.filter(([name, { named }]) => overrides[name] === undefined && !named);
  for (const [name, field] of recognised) {
    const column = find(name, field.aliases);
    if (column !== undefined) {
      const date = find(name, field.dateAliases ?? []);
      const { after = [], own = [] } = field.clockAliases ?? {};
      const clock = after.some((alias) => normalize(alias) === keys[column]) ? find(name, own) : undefined;
      binding.columns[name] = [...new Set([date, column, clock])].filter((at) => at !== undefined);
    } else if (field.type === "date" && options.pathDay !== undefined && !field.optional) {
      binding.columns[name] = [];
    } else if (!field.optional) {
      const none = name === "volume" ? ", or set columns: { volume: null } if there is none" : "";
      absent(`no column is recognised as ${name}`, `Name it with columns: { ${name}: HEADER }${none}.`);
    }
  }

  const prices = recognised.filter(([name, field]) => field.adjustedAliases && binding.columns[name]);
  const isAdjusted = ([name, field]: [string, Field]): boolean =>
    field.adjustedAliases!.some((alias) => normalize(alias) === keys[binding.columns[name]![0]!]);
  const [adjusted, plain] = [prices.find(isAdjusted), prices.find((price) => !isAdjusted(price))];
  if (adjusted && plain) {
    const [first, second] = [adjusted, plain].map(([name]) => quote(headers[binding.columns[name]![0]!]!));
    refuse(
      `column ${first} is adjusted and column ${second} is not, so they do not make one bar`,
      `Get a file with all prices on one basis. If these are, say so with columns: { ${adjusted[0]}: ${first} }.`,
    );
  }
  binding.matched = Object.values(binding.columns).filter((columns) => columns.length > 0).length;
  return binding;
}

function nearest(wanted: string, headers: string[]): string {
  const shown = headers.map((header) => excerpt(header));
  const best = closest(wanted, shown);
  return best && distance(wanted, best) <= wanted.length / 2 ? `: the nearest header is "${best}"` : "";
}
