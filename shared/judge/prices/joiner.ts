/** How a kind of prices through time has its slices put together, and judged as a whole. */

import type { Day } from "../../base/day.ts";
import { DAY } from "../../base/day.ts";
import { Room } from "../../base/room.ts";
import { zone } from "../../base/zone.ts";
import { cutZone } from "../../dataset/cut-days.ts";
import type { Joiner } from "../../dataset/kind.ts";
import { isShiftedCopy } from "../../dataset/provenance.ts";
import type { Rows, Texts } from "../../table/rows.ts";
import type { JoinOptions } from "./join.ts";
import { joinByTime } from "./join.ts";
import type { PriceDataset } from "./settings.ts";
import { shrunkSlice } from "./shrunk.ts";
import type { RowJudge } from "./slice-rules.ts";
import { judgeSlice } from "./slice-rules.ts";
import type { InOrder } from "./slicing.ts";
import { summarise } from "./summary.ts";

/** The rules that can find something in joined rows that they did not find in the parts. */
const OF_JOINED_ROWS = [
  "missing-bars",
  "price-spike",
  "price-jump",
  "outside-session",
  "crossed-quotes",
  "unknown-order",
  "earlier-orders",
  "sequence-gap",
];

export function priceJoiner<D extends PriceDataset>(
  dataset: D,
  judgeOf: (chunk: InOrder<D>) => RowJudge,
  options: Omit<JoinOptions, "overlapping">,
): Joiner {
  return {
    hasOneRowATime: !options.hasTies,
    join: (pieces, overlapping) => joinByTime(dataset, pieces, { ...options, overlapping }),
    judge(session, rows) {
      const chunk = asChunk(dataset, rows);
      const judge = judgeOf(chunk);
      const verdicts = judgeSlice(chunk, judge, session, 0, chunk.ts.length, false)
        .filter(({ rule }) => OF_JOINED_ROWS.includes(rule))
        .map(({ lines, linesAround, ...verdict }) => verdict);
      return { ...summarise(chunk, judge, session, 0, chunk.ts.length), verdicts };
    },
    judgeResend: (resend) => shrunkSlice(dataset.rules, resend, options),
    // A window that rolls on loses the start of its first session. Those rows were not withdrawn.
    carries(version, older) {
      const [{ times, part, session }, before] = [version, older.times];
      if (!times || !before || times.first <= before.first || times.last < before.last) return false;
      // A file that holds one calendar day after another has the rest of a session that crosses midnight.
      const dayOf = (time: number): Day => zone(cutZone(dataset)).dayAt(session * DAY + time);
      if (times.first > before.last) return dayOf(times.first) > dayOf(before.last) && !isShiftedCopy(version, older);
      return times.last > before.last || (part.sessions?.[0] === session && part.sessions[1] > session);
    },
  };
}

function asChunk<D extends PriceDataset>(dataset: D, rows: Rows): InOrder<D> {
  const ts = rows.ts as Float64Array;
  const zeros = new Int32Array(ts.length);
  const lines = new Uint32Array(ts.length);
  return {
    dataset,
    knownAt: Infinity,
    decoded: {
      lines,
      faults: new Uint8Array(ts.length),
      placeOf: () => "joined from several files",
      describeFault: String,
    },
    cutLine: undefined,
    dated: false,
    endsAt: Infinity,
    isShare: () => false,
    rows: lines,
    flags: new Uint16Array(ts.length),
    ts,
    symbol: zeros,
    session: zeros,
    numbers: (name) => rows[name] as Float64Array,
    texts: (name) => rows[name] as Texts | undefined,
    nanos: () => zeros,
    room: new Room(),
  };
}
