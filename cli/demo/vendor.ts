/** A made-up vendor of NOVA's 5-minute bars: a file per session, four of them defective at first. */

import { formatDay, formatTime, MINUTE, parseDay } from "../../shared/base/day.ts";
import { sha256 } from "../../shared/base/hash.ts";
import { buildCalendar } from "../../shared/calendar/calendar.ts";
import { barStarts } from "../../shared/calendar/grid.ts";
import { resolveCalendar } from "../../shared/calendar/resolve.ts";

const [START, END] = ["2025-06-16", "2025-07-11"];

export const CONFIG = `# Written by barlake demo. Change it, or the files in vendor/, and run barlake again.
lake: ./lake
inbox: ./vendor
datasets:
  nova_5min:
    kind: bars
    interval: 5m
    calendar: XNYS
    start: ${START}
    end: ${END}
    source:
      type: files
      path: "{symbol}_{session}.csv"
`;

/** Prices are in cents. */
interface Bar {
  ts: number;
  open: number;
  high: number;
  low: number;
  close: number;
  volume: number;
}

export const DEFECTS: Record<string, { what: string; spoil(bars: Bar[]): Bar[] | undefined }> = {
  "2025-06-24": { what: "a row is there twice", spoil: (bars) => bars.toSpliced(10, 0, bars[10]!) },
  "2025-06-26": { what: "a bar is missing", spoil: (bars) => bars.toSpliced(40, 1) },
  "2025-07-01": {
    what: "a high is below its close",
    spoil: (bars) => bars.with(5, { ...bars[5]!, high: bars[5]!.close - 5 }),
  },
  "2025-07-08": { what: "the file has not come", spoil: () => undefined },
};

export interface VendorFile {
  name: string;
  /** What is delivered at first, if anything. */
  first: string | undefined;
  correct: string;
}

export function vendorFiles(): VendorFile[] {
  let price = 14_250;
  return buildCalendar(resolveCalendar("XNYS"))
    .sessions(parseDay(START), parseDay(END))
    .map((session) => {
      const bars = [...barStarts(session, 5 * MINUTE)].map((ts) => {
        const bar = barAt(ts, price, (ts - session.open) / (session.close - session.open));
        price = bar.close;
        return bar;
      });
      const date = formatDay(session.day);
      const first = DEFECTS[date] ? DEFECTS[date].spoil(bars) : bars;
      return { name: `NOVA_${date}.csv`, first: first && toCsv(first), correct: toCsv(bars) };
    });
}

/** A random walk that is the same every time, and busier near the open and the close. */
function barAt(ts: number, open: number, progress: number): Bar {
  const noise = Buffer.from(sha256(String(ts)), "hex");
  const close = open + ((noise[0]! % 41) - 20);
  const [high, low] = [Math.max(open, close) + (noise[1]! % 9), Math.min(open, close) - (noise[2]! % 9)];
  const volume = Math.round((70_000 + 200 * noise[3]!) * (1 + 6 * (progress - 0.5) * (progress - 0.5)));
  return { ts, open, high, low, close, volume };
}

function toCsv(bars: Bar[]): string {
  const lines = bars.map(({ ts, open, high, low, close, volume }) => {
    return [formatTime(ts), ...[open, high, low, close].map((cents) => (cents / 100).toFixed(2)), volume].join();
  });
  return `ts,open,high,low,close,volume\n${lines.join("\n")}\n`;
}
