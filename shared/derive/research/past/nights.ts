/** A helper that lists the sessions that were loaded on time. It has no partition in a month of backfill. */

import { dateLiteral, selectFiles } from "../../../table/duckdb.ts";
import { columnsOf } from "../../../table/table.ts";
import type { Builder, DerivedSettings, Input, Resolver } from "../../kind.ts";
import { tablesByName } from "../../kind.ts";
import type { Timing } from "../settings.ts";
import { readNights } from "./known.ts";

interface NightsSettings extends DerivedSettings {
  kind: "nights";
  timing: Timing;
  /** The past of the panel's bars. */
  loads: string;
}

const COLUMNS = columnsOf({ session: "date", cutoff: "double" });

export function nightsHelper({ helper }: Resolver, timing: Timing, loads: Input): Input {
  return helper<NightsSettings>("nights", {
    kind: "nights",
    shape: { rows: "nights", table: { columns: COLUMNS, unit: "month" } },
    order: ["session"],
    inputs: tablesByName([loads]),
    timing,
    loads: loads.name,
  });
}

export const nights: Builder<NightsSettings> = {
  reads: ({ loads }, span) => [{ dataset: loads, span }],
  holdsLoadTimes: true,

  async compute({ settings: { timing, loads }, connection }) {
    const rows = (await readNights(connection, timing, loads)).map(
      ({ day, cutoff }) => `(${dateLiteral(day)}, ${cutoff})`,
    );
    return {
      query: rows.length > 0 ? `from (values ${rows.join(", ")}) nights(session, cutoff)` : selectFiles([], COLUMNS),
    };
  },
};
