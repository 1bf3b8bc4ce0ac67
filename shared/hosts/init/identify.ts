/** What a table holds and how it is written, found from its first rows. */

import type { Content } from "../../base/content.ts";
import { some } from "../../base/text.ts";
import { looksLikeData } from "../../decode/csv/header.ts";
import { excerpt } from "../../decode/messages.ts";
import { withTable } from "../../decode/open.ts";
import { type Field, type Layout, UnreadableFile } from "../../decode/types.ts";
import { barFields } from "../../kinds/bars/fields.ts";
import { HEADERS } from "../../kinds/series/headers.ts";
import { type Answers, KINDS, type Kind, type Reading } from "./draft.ts";
import { schemaOf } from "./feeds.ts";
import { headOf, type Table } from "./inbox.ts";
import { type Habits, habitsOf, layoutsOf, unloadedLayout } from "./layouts.ts";
import { calendarOfFeed } from "./markets.ts";
import { type Query, queryInHeader } from "./query.ts";
import { SIGNS, TRADE_EXTRAS, tellKind } from "./signs.ts";

/** One way in which a table may be read. */
export interface Identity extends Pick<Layout, "headers" | "format"> {
  kind: Kind;
  reading: Reading;
  habits: Habits;
  /** Nothing but its values can vouch for the order of its columns. */
  isGuessed?: boolean;
  /** What its own header says was asked for. */
  query?: Query | undefined;
}

const COMPANY_FACTS = /^\W*"(cik|entityName)"[^[]*"facts"\s*:\s*\{/;

function givenReading({ columns, header, records, dateFormat, decimal, delimiter, where }: Answers): Reading {
  const all = Object.entries({ columns, header, records, dateFormat, decimal, delimiter, where });
  return Object.fromEntries(all.filter(([, value]) => value !== undefined));
}

/** Throws UnreadableFile. */
export async function identify({ name, address }: Table, content: Content, answers: Answers): Promise<Identity> {
  const head = await headOf(content, 10_000);
  const start = head.toString("utf8").trimStart();
  if (COMPANY_FACTS.test(start)) {
    return { kind: "fundamentals", reading: {}, habits: { vendor: "SEC" }, headers: [], format: "json" };
  }
  const given = givenReading(answers);
  const line = start.split(/[\r\n]/, 1)[0]!;
  const calendar = calendarOfFeed(start.startsWith("DBN") ? start.slice(8, 24) : name);
  const layouts = [...layoutsOf(address, line)];
  // A header that is given names the columns, and leaves the vendor's other habits as they are.
  const alike = layouts.filter((own) => own.reading.header!.length === given.header?.length);
  const { kind: _, reading: usual, ...habits } = alike.find(({ kind }) => kind === answers.kind) ?? alike[0] ?? {};
  let refusal: UnreadableFile | undefined;
  const note = (error: unknown): undefined => {
    if (!(error instanceof UnreadableFile)) throw error;
    // Once the rows of a JSON document are found, what is wrong with them matters more than where they are.
    if (!refusal || (start.startsWith("{") && refusal.rule !== "columns" && error.rule === "columns")) refusal = error;
  };

  for (const records of [undefined, ...(given.records ? [] : keysOfLists(start))]) {
    const reading = { ...usual, ...(records && { records }), ...given };
    try {
      const found = await headersOf(content, reading);
      const kind = answers.kind ?? kindOf(found.headers, Object.keys(given.columns ?? {}));
      return {
        ...found,
        kind,
        reading,
        query: queryInHeader(head),
        habits: { ...habits, ...habitsOf(found.headers), ...(calendar && { calendar }), schema: schemaOf(name, head) },
      };
    } catch (error) {
      note(error);
    }
  }
  if (given.header) throw refusal;
  const unloaded = !answers.kind && /has no header/.test(refusal!.message) && unloadedLayout(address, line);
  if (unloaded) throw notLoaded(unloaded);
  for (const { kind, reading: own, ...habits } of layouts.filter(({ kind }) => kind === (answers.kind ?? kind))) {
    const reading = { ...own, ...given };
    const found = await headersOf(content, reading).catch(note);
    if (found) return { ...found, kind, reading, habits, isGuessed: true };
  }
  throw refusal;
}

/** Where a JSON document may keep its rows. */
function keysOfLists(start: string): string[] {
  if (!start.startsWith("{")) return [];
  const keys = [...new Set(Array.from(start.matchAll(/"([^".]+)"\s*:\s*[[{]\s*["[{]/g), ([, key]) => key!))].slice(
    0,
    5,
  );
  return [...keys, ...keys.slice(1).map((key) => `${keys[0]}.${key}`)];
}

const text = (...aliases: (readonly string[])[]): Field => ({ type: "text", aliases: aliases.flat() });
const { ts, ex_date, valid_from, valid_to, filed_at, ...OTHERS } = SIGNS;
const WHEN = text(ts, ex_date, valid_from, valid_to, filed_at, TRADE_EXTRAS.ts!);
const PERIOD = text(HEADERS.period);
const WHAT = text(...Object.values(OTHERS), ["bid", "close"]);

/** The reader finds a header by the columns that are wanted of it. The more are, the less can a title pass for it. */
const PROBES: Record<string, Field>[] = [
  barFields({ daily: true, priceScale: 1 }),
  { when: WHEN, what: WHAT },
  { when: WHEN },
  { what: WHAT },
  { period: PERIOD },
];

async function headersOf(content: Content, reading: Reading): Promise<Pick<Layout, "headers" | "format">> {
  const named = Object.values(reading.columns ?? {}).filter((header) => header !== null);
  let first: unknown;
  for (const fields of [...PROBES, ...(named.length > 0 ? [{ named: text(named) }] : [])]) {
    try {
      const options = { ...reading, fields, exchangeZone: "UTC" };
      const { headers, format } = await withTable(content, options, false, async ({ table }) => table);
      // A row may have a cell that is spelt as a header is, such as the exchange P.
      if (fields === PROBES[0] || reading.header || format !== "csv" || !looksLikeData(headers))
        return { headers, format };
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      first ??= error;
    }
  }
  throw first;
}

function kindOf(headers: string[], named: string[]): Kind {
  const told = tellKind(headers, named);
  if (told && "kind" in told) return told.kind;
  if (told) throw notLoaded(told.unloaded);
  throw new UnreadableFile(
    "columns",
    `the file's columns do not show what it holds: they are ${some(headers, excerpt, 20)}`,
    `Say it with --kind, one of ${KINDS.join(", ")}, and name its columns with --column NAME=HEADER.`,
  );
}

function notLoaded(what: string): UnreadableFile {
  const unless = /^(one side|orders)/.test(what) ? " If its rows are trades, say so with --kind trades." : "";
  return new UnreadableFile("columns", `the file holds ${what}, which barlake does not load`, `Leave it out.${unless}`);
}
