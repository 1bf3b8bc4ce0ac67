import { expect, test } from "vitest";
import { loadConfig } from "../../../shared/config/load.ts";
import { iso } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { project } from "../../support/project.ts";
import { resampled } from "./support.ts";

const DAYS = ["2025-06-16", "2025-06-17"];
const at = (clock, day = 0) => iso(Date.parse(`${DAYS[day]}T${clock}-04:00`));

function quotesProject(derived, days, keys = {}) {
  const source = { type: "files", path: "{symbol}_{session}.csv" };
  const [start, end] = [DAYS[0], DAYS[days.length - 1]];
  const quotes = { kind: "quotes", calendar: "XNYS", start, end, source, extendedHours: "keep", ...keys };
  const lake = project({ datasets: { quotes, ...derived } });
  for (const [day, rows] of days.entries()) {
    const lines = rows.map(([clock, ...sides]) => [at(clock, day), ...sides]);
    lake.write(`NOVA_${DAYS[day]}.csv`, `ts,bid,ask\n${lines.join("\n")}\n`);
  }
  return lake;
}

const ohlc = (row, prefix = "") => ["open", "high", "low", "close"].map((name) => row[prefix + name]);
const bars = (rows) => rows.map((row) => [row.ts, ohlc(row), ohlc(row, "bid_"), ohlc(row, "ask_")].join(" | "));

const MONDAY = [
  ["09:20:00", 8, 14],
  ["09:30:10", 10, 11],
  ["09:30:20", 9, 10],
  ["09:30:30", 10, 13],
  ["09:33:00.500", 11, 11.5],
];

test("a bar opens with the quote that stands, from before the open too, but never from another session", async () => {
  const lake = quotesProject({ minutes: resampled("quotes", "1m") }, [MONDAY, [["09:30:10", 12, 13]]]);
  await lake.run();
  const rows = await lake.rows("minutes");
  // The mid's high is that of one quote, and not the middle of the bid's and the ask's highs.
  expect(bars(rows)).toEqual([
    `${at("09:30")} | 11,11.5,9.5,11.5 | 8,10,8,10 | 14,14,10,13`,
    `${at("09:33")} | 11.5,11.5,11.25,11.25 | 10,11,10,11 | 13,13,11.5,11.5`,
    `${at("09:30", 1)} | 12.5,12.5,12.5,12.5 | 12,12,12,12 | 13,13,13,13`,
  ]);
  expect(rows.map(({ volume }) => volume)).toEqual([null, null, null]);
  expect((await cliOf(lake)("check")).status).toBe(0);
});

test("with quoteOpen: first, a bar has only its own quotes", async () => {
  const lake = quotesProject({ minutes: resampled("quotes", "1m", { quoteOpen: "first" }) }, [MONDAY]);
  await lake.run();
  expect(bars(await lake.rows("minutes"))).toEqual([
    `${at("09:30")} | 10.5,11.5,9.5,11.5 | 10,10,9,10 | 11,13,10,13`,
    `${at("09:33")} | 11.25,11.25,11.25,11.25 | 11,11,11,11 | 11.5,11.5,11.5,11.5`,
  ]);
});

test("a side that is gone does not stand, and with no mid there is no bar", async () => {
  const quotes = [
    ["09:30:10", 10, 11],
    ["09:31:10", 9, ""],
    ["09:32:10", 8, ""],
    ["09:33:10", 9.5, 12],
  ];
  const lake = quotesProject({ minutes: resampled("quotes", "1m") }, [quotes], { emptySide: "absent" });
  await lake.run();
  expect(bars(await lake.rows("minutes")).slice(1)).toEqual([
    `${at("09:31")} | 10.5,10.5,10.5,10.5 | 10,10,9,9 | 11,11,11,11`,
    `${at("09:33")} | 10.75,10.75,10.75,10.75 | 8,9.5,8,9.5 | 12,12,12,12`,
  ]);
});

test("a placeholder gives no mid and does not stand, unless wide quotes are said to be real", async () => {
  const quotes = [
    ["09:30:10", 100, 101],
    ["09:30:20", 102, 103],
    ["09:30:30", 0.25, 103],
    ["09:31:10", 104, 105],
    ["09:31:20", 104, 1050],
  ];
  const made = async (keys) => {
    const lake = quotesProject({ minutes: resampled("quotes", "1m") }, [quotes], keys);
    await lake.run();
    return lake.rows("minutes");
  };
  expect(bars(await made())).toEqual([
    `${at("09:30")} | 100.5,102.5,100.5,102.5 | 100,102,0.25,0.25 | 101,103,101,103`,
    `${at("09:31")} | 104.5,104.5,104.5,104.5 | 0.25,104,0.25,104 | 103,1050,103,1050`,
  ]);
  expect((await made({ rules: { "mostly-wide": "off" } })).map(({ close }) => close)).toEqual([51.625, 577]);
});

test("coarser bars are the same from quotes as from their minutes", async () => {
  const derived = {
    minutes: resampled("quotes", "1m"),
    direct: resampled("quotes", "1d"),
    stepwise: resampled("minutes", "1d"),
  };
  const lake = quotesProject(derived, [MONDAY]);
  await lake.run();
  expect(bars(await lake.rows("direct"))).toEqual([`${at("09:30")} | 11,11.5,9.5,11.25 | 8,11,8,11 | 14,14,10,11.5`]);
  expect(await lake.rows("stepwise")).toEqual(await lake.rows("direct"));
});

test("a panel reads them, sides included", async () => {
  const features = { gain: { return: 1 }, spread: { sql: "ask_close - bid_close" } };
  const panel = { kind: "research", from: "daily", features };
  const lake = quotesProject({ daily: resampled("quotes", "1d"), panel }, [MONDAY, [["09:30:10", 11, 13.75]]]);
  expect((await lake.run()).panel.attention).toBe(false);
  expect(await lake.rows("panel")).toMatchObject([
    { spread: 0.5 },
    { spread: 2.75, gain: expect.closeTo(12.375 / 11.25 - 1, 12) },
  ]);
});

test("a kept column cannot have the name of a side's, and trades' keys are refused", () => {
  const load = (keys, own) => () =>
    loadConfig(quotesProject({ minutes: resampled("quotes", "1m", keys) }, [MONDAY], own).file);
  expect(load({}, { keep: ["bid_high"] })).toThrow("keeps a column bid_high");
  expect(load({ volumeOnly: ["I"] })).toThrow("Only trades have one");
  expect(load({ closeAuction: true })).toThrow("only from bars");
});
