/** The tape's conventions: trades that set no price, and auctions that are printed after the close. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { sum } from "../../base/collections.ts";
import { type Day, MINUTE } from "../../base/day.ts";
import { count, percent } from "../../base/text.ts";
import { dateLiteral, dayNumber, literal, readObjects } from "../../table/duckdb.ts";
import { partitioning } from "../../table/partitioning.ts";
import type { DerivedProblem } from "../kind.ts";
import type { Part } from "./parts.ts";
import type { ResampleSettings } from "./settings.ts";

/** SQL for the rows that count, with `_is_auction`, `_is_priced`, and in `_t` the time that decides their bar. */
export function withConventions(settings: ResampleSettings, view: string, parts: Part[]): string {
  const { excludeConditions, volumeOnly = [], closeAuction } = settings;
  const rows = `select *, epoch_ms(ts) as _printed from ${view} where not ${carries(excludeConditions)}`;
  if (!closeAuction) return `select *, _printed as _t, not ${carries(volumeOnly)} as _is_priced from (${rows})`;

  const pauses = parts
    .filter(({ regular }, i) => !regular && parts[i - 1]?.regular)
    .map(({ day, since, till }) => `(${dateLiteral(day)}, ${since}, ${till})`);
  const ofBars = closeAuction === true;
  const isAuction = ofBars ? `coalesce(_printed < _paused + ${MINUTE}, false)` : carries(closeAuction);
  // The bar that starts at the close goes on with trades of extended hours, so only its open is taken.
  const isPriced = ofBars ? "not _is_auction" : `_is_auction or not ${carries(volumeOnly)}`;
  return `
    select *, if(_is_auction, coalesce(_paused - 1, _printed), _printed) as _t, ${isPriced} as _is_priced
    from (
      select *, ${isAuction} as _is_auction
      from (${rows})
      left join (values ${pauses.join(", ")}) as pauses(_day, _paused, _resumed)
        on session = _day and _printed >= _paused and _printed < _resumed
    )`;
}

/** A trade may carry several codes, parted by spaces, commas, semicolons or `|`, or as a JSON list. */
function carries(codes: string[]): string {
  if (codes.length === 0) return "false";
  const own = "coalesce(condition, '')";
  const parts = `list_append(regexp_split_to_array(${own}, '[\\s,;|\\[\\]"]+'), ${own})`;
  return `list_has_any(${parts}, [${codes.map(literal).join(", ")}])`;
}

/** Of one session. Volumes are rounded, so that they do not depend on the order of adding. */
export interface TapeNote {
  auctions: number;
  volume: number;
  /** The intervals in which no trade set a price, and their volume. */
  unpriced: number;
  unpricedVolume: number;
}

/** By partition. `bars` holds what `resampleQuery` gave. */
export async function tapeNotes(connection: DuckDBConnection, bars: string): Promise<Record<string, TapeNote>> {
  const sessions = await readObjects<TapeNote & { day: Day }>(
    connection,
    `
    select ${dayNumber("session")} as day,
      count(*) filter (_auction)::double as auctions,
      coalesce(sum(round(volume)), 0) as volume,
      count(*) filter (close is null)::double as unpriced,
      coalesce(sum(round(volume)) filter (close is null), 0) as "unpricedVolume"
    from ${bars} group by session`,
  );
  return Object.fromEntries(sessions.map(({ day, ...note }) => [partitioning("day").of(day), note]));
}

export function reviewTape({ closeAuction }: ResampleSettings, notes: TapeNote[]): DerivedProblem[] {
  const all = (key: keyof TapeNote): number => sum(notes, (note) => note[key]);
  const warning = { session: null, symbol: null, severity: "warning" } as const;
  const problems: DerivedProblem[] = [];
  if (closeAuction && all("auctions") === 0) {
    const sought =
      closeAuction === true ? "no bar starts at the close" : `no trade carries ${closeAuction.join(" or ")}`;
    const message = `no closing auction was found in ${count(notes.length, "session")}: ${sought}`;
    const remedy = "Look up how the vendor marks the auction. Remove closeAuction if its rows do not show one.";
    problems.push({ ...warning, rule: "no-auction", message, remedy });
  }
  if (all("unpriced") > 0) {
    const share = percent(all("unpricedVolume"), all("volume") || 1);
    const message = `no bar for ${count(all("unpriced"), "interval")} with only volumeOnly trades: ${share} of the volume`;
    const remedy = "Make coarser bars from the trades, and not from these bars, to have that volume in them.";
    problems.push({ ...warning, rule: "unpriced-volume", message, remedy });
  }
  return problems;
}
