import fs from "node:fs";
import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { reference } from "../support/reference.ts";

const MINUTE = 60_000;
const MIDNIGHT = Date.parse("2013-10-07T00:00:00-04:00");

function numbersIn(kind) {
  const text = fs.readFileSync(reference("vendors/lean", kind, "ibm/20131007_trade.csv"), "utf8");
  return text
    .trim()
    .split("\n")
    .map((line) => line.split(",").map(Number));
}

test("IBM's ticks give the minute bars of a plain loop, with Lean's own volume in 449 of 453", async () => {
  const ticks = {
    kind: "trades",
    calendar: "XNYS",
    start: "2013-10-07",
    end: "2013-10-07",
    source: { type: "files", path: `${reference("vendors/lean/tick")}/{symbol}/{session}_trade.csv` },
    header: ["ts", "price", "size", "exchange", "condition", "suspicious"],
    dateFormat: "ms-of-day",
    timezone: "America/New_York",
    priceScale: 0.0001,
    extendedHours: "keep",
  };
  const minutes = { kind: "resample", from: "ticks", interval: "1m", hours: "extended" };
  const lake = project({ datasets: { ticks, minutes, regular: { ...minutes, hours: "regular" } } });
  await lake.run();

  const looped = new Map();
  for (const [time, scaled, size] of numbersIn("tick")) {
    const [start, price] = [time - (time % MINUTE), scaled / 10_000];
    if (!looped.has(start))
      looped.set(start, { open: price, high: price, low: price, volume: 0, trade_count: 0, paid: 0 });
    const bar = looped.get(start);
    bar.high = Math.max(bar.high, price);
    bar.low = Math.min(bar.low, price);
    bar.close = price;
    bar.volume += size;
    bar.paid += price * size;
    bar.trade_count++;
  }
  const rows = await lake.rows("minutes");
  const made = new Map(rows.map(({ symbol, ts, session, ...bar }) => [Date.parse(ts) - MIDNIGHT, bar]));
  expect([...made]).toEqual(
    [...looped].map(([start, { paid, ...bar }]) => [start, { ...bar, vwap: paid / bar.volume }]),
  );

  const leans = numbersIn("minute");
  expect([...made.keys()]).toEqual(leans.map(([start]) => start));
  expect([made.size, leans.filter((bar) => made.get(bar[0]).volume === bar[5]).length]).toEqual([453, 449]);
  expect(await lake.rows("regular")).toHaveLength(390);
});
