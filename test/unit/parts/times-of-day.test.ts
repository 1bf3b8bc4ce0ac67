import { describe, expect, test } from "vitest";
import { csv, intraday, iso } from "../../support/bars.ts";
import { zip } from "../../support/formats.ts";
import { intradayDataset } from "../../support/project.ts";
import { lakeWith, tradesDataset, verdictsOf } from "./support.ts";

const TUESDAY = "2025-06-17";
const SORTS = { rules: { "disordered-ts": "warning" } };
const tradesAt = (times) => `symbol,time,price,size\n${times.map((time, i) => `ES,${time},10,${i + 1}\n`).join("")}`;
const futures = (path, keys = {}) =>
  tradesDataset({ calendar: "CME_EQUITY", timezone: "America/Chicago", start: TUESDAY, end: TUESDAY, path, ...keys });
const timesOf = async (lake) => (await lake.loaded()).map(({ ts }) => ts);

const SESSION = ["17:00", "23:59", "00:00", "09:00", "15:59"];
const IN_UTC = ["16T22:00", "17T04:59", "17T05:00", "17T14:00", "17T20:59"].map((time) => `2025-06-${time}:00Z`);
const CALENDAR_DAY = ["00:00", "09:00", "15:59", "17:00", "23:59"];

describe("under {session}, a time of day takes the date on which the session has it", () => {
  test.each([
    ["oldest first", SESSION, {}],
    ["newest first", SESSION.toReversed(), {}],
    ["in UTC", IN_UTC.map((time) => time.slice(11, 16)), { timezone: "UTC" }],
    ["with an offset", SESSION.map((time) => `${time}:00-05:00`), { timezone: undefined }],
    ["a little out of order", ["17:00", "00:00", "23:59", "09:00", "15:59"], SORTS],
  ])("%s", async (_, times, keys) => {
    const lake = lakeWith(futures("{session}.csv", keys), { [`${TUESDAY}.csv`]: tradesAt(times) });
    await lake.load();
    expect(await timesOf(lake)).toEqual(IN_UTC);
  });

  test("in a member of a zip", async () => {
    const lake = lakeWith(futures("a.zip/{session}.csv"), { "a.zip": zip({ [`${TUESDAY}.csv`]: tradesAt(SESSION) }) });
    await lake.load();
    expect(await timesOf(lake)).toEqual(IN_UTC);
  });

  test("which may be the day after", async () => {
    const keys = { calendar: "XNYS", timezone: "Asia/Tokyo" };
    const lake = lakeWith(futures("{session}.csv", keys), { [`${TUESDAY}.csv`]: tradesAt(["22:30", "04:59"]) });
    await lake.load();
    expect(await timesOf(lake)).toEqual(["2025-06-17T13:30:00Z", "2025-06-17T19:59:00Z"]);
  });

  test.each([
    ["start", 0],
    ["end", 3_600_000],
  ])("where one session closes as the next opens, by label: %s", async (label, late) => {
    const hours = { open: Date.parse("2025-06-16T21:00Z"), close: Date.parse("2025-06-17T21:00Z") };
    const bars = intraday("EURUSD", TUESDAY, { hours, minutes: 60 });
    const written = bars.map((bar) => ({ ...bar, ts: iso(Date.parse(bar.ts) + late).slice(11, 16) }));
    const keys = { calendar: "FX", interval: "1h", timezone: "UTC", label, start: TUESDAY, end: TUESDAY };
    const lake = lakeWith(intradayDataset(keys), { [`EURUSD_${TUESDAY}.csv`]: csv(written) });
    expect(verdictsOf(await lake.load())).toEqual([]);
    expect(await lake.loaded()).toEqual(bars);
  });
});

describe("times of day that the path cannot date are not sorted", () => {
  test.each([
    ["a session", "{date}", SESSION, "write {session}"],
    ["a session with its newest first", "{date}", SESSION.toReversed(), "write {session}"],
    ["a quiet session", "{date}", ["18:00", "20:00", "09:00", "11:00"], "write {session}"],
    ["a calendar day", "{session}", CALENDAR_DAY, "write {date}"],
    ["a holiday's session and the next", "{session}", ["17:30", "01:00", "11:59", ...SESSION], "times with dates"],
  ])("%s under %s", async (_, token, times, remedy) => {
    const lake = lakeWith(futures(`${token}.csv`, SORTS), { [`${TUESDAY}.csv`]: tradesAt(times) });
    const { problems, rows } = await lake.load();
    expect(rows).toBe(0);
    expect(problems.find(({ rule }) => rule === "ambiguous-format")?.remedy).toContain(remedy);
  });

  test("in a member of a zip", async () => {
    const members = { "2025-06-16.csv": tradesAt(SESSION), [`${TUESDAY}.csv`]: tradesAt(SESSION) };
    const lake = lakeWith(futures("a.zip/{date}.csv", SORTS), { "a.zip": zip(members) });
    expect(verdictsOf(await lake.load())).toContain("error ambiguous-format");
    expect(await lake.loaded()).toEqual([]);
  });

  test("but an afternoon before its morning is", async () => {
    const keys = { calendar: "XNYS", timezone: "America/New_York", ...SORTS };
    const times = ["13:00", "15:59", "09:30", "11:00"];
    const lake = lakeWith(futures("{session}.csv", keys), { [`${TUESDAY}.csv`]: tradesAt(times) });
    expect(await lake.load()).toMatchObject({ rows: 4 });
  });
});

test("a holiday's trades in the file of their trade date load by the remedy", async () => {
  const times = ["18T22:00", "19T16:59", "19T22:00", "20T20:59"].map((time) => `2025-06-${time}:00Z`);
  const dataset = futures("{session}.csv", { start: "2025-06-19", end: "2025-06-20" });
  const lake = lakeWith(dataset, { "2025-06-20.csv": tradesAt(times) });
  expect((await lake.load()).problems).toMatchObject([
    { rule: "wrong-session", remedy: expect.stringContaining("* for the date") },
  ]);
  lake.set({ source: { type: "files", path: "*.csv" } });
  expect(await lake.load()).toMatchObject({ loaded: 2, attention: false });
  expect(await timesOf(lake)).toEqual(times);
});
