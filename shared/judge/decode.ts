import { remember } from "../base/collections.ts";
import type { Day } from "../base/day.ts";
import { sessionOn } from "../calendar/grid.ts";
import type { Stretch } from "../calendar/types.ts";
import type { Arrival, Dataset } from "../dataset/kind.ts";
import type { PathFacts } from "../dataset/pattern.ts";
import { dayOfPath } from "../dataset/pattern.ts";
import type { Settings } from "../dataset/settings.ts";
import { decode } from "../decode/decode.ts";
import type { Decoded, DecodeOptions, Field } from "../decode/types.ts";
import { whereField } from "./where.ts";

/** How a delivery is decoded, by its dataset's settings. */
export function decodeOptions({ dataset, delivery, path }: Arrival, fields: Record<string, Field>): DecodeOptions {
  const { header, records, timezone, dateFormat, decimal, delimiter } = dataset.settings;
  // Only actions give a column as a constant, and they bring their own `columns`.
  const columns = dataset.settings.columns as DecodeOptions["columns"];
  const dayOf = (facts: PathFacts): Day | undefined =>
    dataset.kind.everySession ? (facts.date ?? dayOfPath(facts)) : undefined;
  const members = (name: string): ReturnType<NonNullable<DecodeOptions["members"]>> => {
    const facts = path.member!(name);
    return facts && { symbol: facts.symbol, pathDay: dayOf(facts), pathHours: hoursOf(dataset, facts) };
  };
  return {
    fields: withNamedFields(dataset.settings, fields),
    exchangeZone: dataset.calendar.timezone,
    pathDay: dayOf(path),
    pathHours: hoursOf(dataset, path),
    members: path.member && members,
    wantsLineBreak: delivery.body.ending === "unusual",
    columns,
    header,
    records,
    timezone,
    dateFormat,
    decimal,
    delimiter,
  };
}

/** The stamps that a row of the session in a path may have. */
function hoursOf({ calendar, settings, kind }: Dataset, facts: PathFacts): Stretch | undefined {
  const day = kind.everySession && facts.date === undefined ? dayOfPath(facts) : undefined;
  const session = day === undefined ? undefined : sessionOn(calendar, day);
  if (!session) return undefined;
  const { open, close, extended } = session;
  const late = (settings as { label?: string }).label === "end" ? 1 : 0;
  return { start: (extended?.start ?? open) + late, end: Math.max(close + late, extended ? extended.end + 1 : close) };
}

/** Decodes a delivery in one piece. `own` is what a kind decides for itself. */
export function decodeArrival(
  arrival: Arrival,
  fields: Record<string, Field>,
  own: Partial<DecodeOptions> = {},
): Promise<Decoded> {
  return decode(arrival.bytes, { ...decodeOptions(arrival, fields), ...own });
}

export function keptField(name: string): string {
  return `keep.${name}`;
}

const extended = new WeakMap<Settings, WeakMap<object, Record<string, Field>>>();

/** A kind's fields and those that `keep` and `where` name. Equal arguments give the same object, as `bind` wants. */
function withNamedFields(
  settings: Settings & { priceScale?: number },
  fields: Record<string, Field>,
): Record<string, Field> {
  const { keep = [], where = {}, priceScale = 1 } = settings;
  if (keep.length + Object.keys(where).length === 0) return fields;
  return remember(
    remember(extended, settings, () => new WeakMap()),
    fields,
    () => {
      const all = { ...fields };
      const add = (name: string, header: string, own: Pick<Field, "type" | "scale">): void => {
        all[name] = { ...own, aliases: [], nullable: true, named: { header, by: name } };
      };
      for (const { name, from, type } of keep) {
        add(
          keptField(name),
          from,
          type === "text" ? { type } : { type: "number", scale: type === "price" ? priceScale : 1 },
        );
      }
      for (const header of Object.keys(where)) add(whereField(header), header, { type: "text" });
      return all;
    },
  );
}
