import { expect, onTestFinished, test } from "vitest";
import { SERIES } from "../../../shared/hosts/init/read.ts";
import { csv, daily, intraday, iso, LAYOUT, weekdays } from "../../support/bars.ts";
import { zip } from "../../support/formats.ts";
import { DATES, HOUR, init, symbolsOf } from "./support.ts";

const MINUTE = 60_000;

/** The starts of bars in the sessions of summer weekdays that open at `open` o'clock UTC on the evening before. */
function starts(from, to, step, { open = 22, hours = 23 } = {}) {
  return weekdays(from, to).flatMap((date) =>
    Array.from({ length: (hours * HOUR) / step }, (_, i) => Date.parse(date) + (open - 24) * HOUR + i * step),
  );
}

const FX = { open: 21, hours: 24 };
const table = (times, stamp = iso) =>
  `time,open,high,low,close,volume\n${times.map((time) => `${stamp(time)},2.5,3,2,2.5,9\n`).join("")}`;

/** A file for each value of `cut`. */
function cutBy(times, cut, write = table) {
  const names = [...new Set(times.map(cut))];
  return Object.fromEntries(names.map((name) => [name, write(times.filter((time) => cut(time) === name))]));
}

const WEEK = starts("2025-06-09", "2025-06-13", 5 * MINUTE);
const byDay = (time) => `ESU5_${iso(time).slice(0, 10)}.csv`;

test("files cut at midnight get {date}, whichever of them is shown", async () => {
  const { settings, load } = await init(cutBy(WEEK, byDay), [], ["ESU5_2025-06-13.csv"]);
  expect(settings).toMatchObject({ calendar: "CME_EQUITY", label: "start", source: { path: "{symbol}_{date}.csv" } });
  expect((await load()).map(({ ts }) => ts)).toEqual(WEEK.map(iso));
});

test("files cut by session get {session}, and the hours alone show a futures calendar", async () => {
  const { settings, load } = await init(cutBy(WEEK, (time) => `ACME_${iso(time + 2 * HOUR).slice(0, 10)}.csv`));
  expect(settings).toMatchObject({ calendar: "CME_EQUITY", source: { path: "{symbol}_{session}.csv" } });
  expect(await load()).toHaveLength(WEEK.length);
});

test("sessions at the ends that lack a day's file are left out, and it says so", async () => {
  const { "ESU5_2025-06-08.csv": _, "ESU5_2025-06-13.csv": __, ...files } = cutBy(WEEK, byDay);
  const { settings, stdout, load } = await init(files);
  expect(settings).toMatchObject({ start: "2025-06-10", end: "2025-06-12" });
  expect(stdout).toContain("the files hold only part of 2025-06-09, which is left out");
  expect(await load()).toHaveLength(3 * 276);
});

test("one day's file has no whole session, so it asks", async () => {
  const files = { "ESU5_2025-06-11.csv": cutBy(WEEK, byDay)["ESU5_2025-06-11.csv"] };
  const asked = await init(files, ["--label", "start"]);
  expect(asked.stdout).toContain("--parts");
  expect((await asked.cli("run")).status).toBe(1);
  expect(await (await init(files, ["--label", "start", "--parts"])).load()).toHaveLength(276);
});

test("monthly files of minutes give no gaps", async () => {
  const times = starts("2025-06-02", "2025-07-11", MINUTE, FX);
  const { settings, load } = await init(cutBy(times, (time) => `gbpusd-m1-bid-${iso(time).slice(0, 7)}.csv`));
  expect(settings).toMatchObject({ calendar: "FX", label: "start", source: { path: "{symbol}-m1-bid-*.csv" } });
  expect(settings).not.toHaveProperty("missingBars");
  const rows = await load();
  expect([symbolsOf(rows), rows.length]).toEqual([["GBPUSD"], times.length]);
});

test("a month of thin minutes that ends within a session loads without it", async () => {
  const all = starts("2025-06-02", "2025-07-01", 5 * MINUTE, FX);
  const times = all.filter((time, i) => time < Date.parse("2025-07-01") && i % 50 !== 7);
  const { stdout, settings, load } = await init({ "EURUSD_202506.csv": table(times) });
  expect(stdout).toContain("the files hold only part of 2025-07-01");
  expect(settings).not.toHaveProperty("rules");
  expect((await load()).map(({ ts }) => ts)).toEqual(times.map(iso).filter((ts) => ts < "2025-06-30T21"));
});

function metaTrader(times) {
  const line = (time) =>
    iso(time + 3 * HOUR)
      .replaceAll("-", ".")
      .replace("T", "\t")
      .replace("Z", "\t1.1\t1.2\t1.0\t1.1\t644\t0\t3\n");
  return `<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\n${times.map(line).join("")}`;
}

test("a broker's file has its ticks as volume, and its zone is suggested", async () => {
  const times = starts("2025-06-09", "2025-06-20", HOUR, FX);
  const files = { "EURUSD_H1.csv": metaTrader(times) };
  expect((await init(files)).stdout).toContain("Set timezone: America/New_York+7");
  const { settings, load } = await init(files, ["--timezone", "America/New_York+7"]);
  expect(settings).toMatchObject({ calendar: "FX", columns: { volume: "<TICKVOL>" } });
  expect(await load()).toMatchObject(times.map((time) => ({ ts: iso(time), volume: 644 })));
});

test.each([
  ["EURUSD", "UTC"],
  ["EURUSD", "America/New_York"],
  ["EURUSD", "Asia/Tokyo"],
  ["ACME", "UTC"],
  ["ACME", "Asia/Tokyo"],
])("a broker's %s is not taken to be in %s, where its week is that of FX in another zone", async (symbol, zone) => {
  const files = { [`${symbol}_H1.csv`]: metaTrader(starts("2025-06-09", "2025-06-20", HOUR, FX)) };
  const { stdout, settings, cli } = await init(files, ["--timezone", zone]);
  expect(stdout).toContain("Set timezone: America/New_York+7");
  expect([settings.calendar, settings.timezone, (await cli("run")).status]).toEqual(["FX", undefined, 1]);
});

test("a zone that few vendors use is named by its offset", async () => {
  const times = starts("2025-06-09", "2025-06-20", HOUR, FX).map((time) => time + 6 * HOUR);
  const { stdout } = await init({ "EURUSD_H1.csv": metaTrader(times) }, ["--timezone", "UTC"]);
  expect(stdout).toContain("Set timezone: Etc/GMT-9");
});

test("a pair whose times have a zone, and miss the week of FX, is asked for its calendar", async () => {
  const times = starts("2025-06-09", "2025-06-20", HOUR, { open: 24, hours: 24 });
  const { stdout, settings } = await init({ "EURUSD.csv": table(times) });
  expect(stdout).toContain("The symbols point to FX");
  expect(settings.calendar).toBeUndefined();
});

test("weekdays keeps the broker's clock", async () => {
  const options = ["--calendar", "weekdays"];
  const times = starts("2025-06-09", "2025-06-20", HOUR, FX);
  const { config, load } = await init({ "ACME_H1.csv": metaTrader(times) }, ["--timezone", "Asia/Tokyo", ...options]);
  expect(config.calendars).toEqual({ weekdays: { timezone: "Asia/Tokyo" } });
  expect((await load()).map(({ ts }) => ts)).toEqual(times.map((time) => iso(time - 6 * HOUR)));
});

test("bars that start on the hour get grid: clock", async () => {
  const times = DATES.slice(0, 3).flatMap((date) =>
    [13, 14, 15, 16, 17, 18, 19].map((hour) => Date.parse(date) + hour * HOUR),
  );
  const { settings, load } = await init({ "ACME.csv": table(times) });
  expect(settings).toMatchObject({ calendar: "XNYS", grid: "clock", label: "start" });
  expect((await load()).map(({ ts }) => ts)).toEqual(times.map(iso));
});

test("daily stamps that could be opens or closes are asked about, unless a Sunday shows it", async () => {
  const stamped = (from, to) => ({
    "EURUSD.csv": table(weekdays(from, to).map((date) => Date.parse(date) - 3 * HOUR)),
  });
  const sessionsOf = async (...shown) => (await (await init(...shown)).load()).map(({ session }) => session);
  const midweek = stamped("2025-06-10", "2025-06-12");
  const asked = await init(midweek);
  expect(asked.stdout).toContain("--label");
  expect((await asked.cli("run")).status).toBe(1);
  expect(await sessionsOf(midweek, ["--label", "start"])).toEqual(weekdays("2025-06-10", "2025-06-12"));
  expect(await sessionsOf(midweek, ["--label", "end"])).toEqual(weekdays("2025-06-09", "2025-06-11"));
  expect(await sessionsOf(stamped("2025-06-09", "2025-06-13"))).toEqual(weekdays("2025-06-09", "2025-06-13"));
});

test("a few minutes of an unknown symbol do not show a calendar", async () => {
  const bars = intraday("ACME", DATES[0]).slice(0, 6);
  const asked = await init({ "ACME.csv": csv(bars) });
  expect(asked.settings).not.toHaveProperty("calendar");
  expect(asked.stdout).toContain("--calendar");
  const told = await init({ "ACME.csv": csv(bars) }, ["--calendar", "XNYS", "--label", "start"]);
  expect(await told.load()).toEqual(bars);
});

test("a symbol that is listed once for each series is asked about", async () => {
  const rows = ["ACME,EQ", "ACME,N1", "BOLT,BE", "CORE,EQ"].map((row, i) => `${row},2025-06-16,2,3,1,2,9,${i}\n`);
  const files = { "2025-06-16.csv": `SYMBOL,SERIES,DATE,OPEN,HIGH,LOW,CLOSE,VOLUME,TRADES\n${rows.join("")}` };
  const asked = await init(files);
  expect(asked.stdout).toContain("--where SERIES=EQ,BE");
  expect((await asked.cli("run")).status).toBe(1);
  expect(symbolsOf(await (await init(files, ["--where", "SERIES=EQ,BE"])).load())).toEqual(["ACME", "BOLT", "CORE"]);
});

test("spreads are left out only if their prices could not load, and it says so either way", async () => {
  const file = (low) => {
    const rows = ["GCQ5,2,3,1,2", "GCZ5,2,3,1,2", `GCQ5-GCZ5,2,3,${low},2`].map((row) => `2025-06-16,${row},9\n`);
    return { "gold.csv": `date,symbol,open,high,low,close,volume\n${rows.join("")}` };
  };
  const [negative, positive] = [await init(file(-1)), await init(file(1))];
  expect(negative.stdout).toContain("leaves out 1 spread, such as GCQ5-GCZ5");
  expect(symbolsOf(await negative.load())).toEqual(["GCQ5", "GCZ5"]);
  expect(positive.stdout).toContain("also hold 1 spread");
  expect(await positive.load()).toHaveLength(3);
});

test("Lean's zips of futures have a member for each contract, whose whole prices are not scaled", async () => {
  const member = (times) =>
    times.map((time) => `${time % (24 * HOUR)},42000,42010,41990,42000,${time % 997}\n`).join("");
  const files = cutBy(
    WEEK,
    (time) => `ym/${iso(time).slice(0, 10).replaceAll("-", "")}_trade.zip`,
    (times) => {
      const name = (month) => `${iso(times[0]).slice(0, 10).replaceAll("-", "")}_ym_minute_trade_${month}.csv`;
      return zip({ [name(202506)]: member(times), [name(202509)]: member(times.slice(3, 4)) });
    },
  );
  const { settings, load } = await init(files, ["--timezone", "UTC"]);
  expect(settings.source.path).toBe("ym/{date}_trade.zip/{date}_ym_minute_trade_{symbol}.csv");
  const rows = await load();
  expect([symbolsOf(rows), rows.length, rows[0].close]).toEqual([["202506", "202509"], WEEK.length + 6, 42000]);
});

test("a day with one bar is of the same dataset as the days beside it", async () => {
  const days = DATES.slice(0, 4).map((date, i) => intraday("ACME", date).slice(i % 2, i === 1 ? 2 : undefined));
  const files = Object.fromEntries(days.map((bars, i) => [`ACME_${DATES[i]}.csv`, csv(bars)]));
  const { datasets, stdout } = await init(files, ["--label", "start"]);
  expect([Object.keys(datasets), stdout]).toEqual([["bars_5m"], expect.stringContaining("234 rows in 4 files")]);
});

test("a long series is known by a few of its files and the dates of them all", async () => {
  const limits = { ...SERIES };
  onTestFinished(() => Object.assign(SERIES, limits));
  Object.assign(SERIES, { files: 5, run: 1 });
  const london = weekdays("2025-05-01", "2025-07-11").filter((date) => !["2025-05-05", "2025-05-26"].includes(date));
  const files = Object.fromEntries(london.map((date) => [`${date}.csv`, csv(daily("ACME", [date]), LAYOUT.dailyMany)]));
  const { settings, stdout, load } = await init(files);
  expect([settings.calendar, stdout]).toEqual(["XLON", expect.stringContaining("3 rows in 3 files")]);
  expect(await load()).toHaveLength(london.length);
});

test("a root's daily bars that are stamped with the evening's open are of futures", async () => {
  const { settings, load } = await init({ "ES_daily.csv": table(starts("2025-06-02", "2025-06-13", 23 * HOUR)) });
  expect(settings.calendar).toBe("CME_EQUITY");
  expect((await load()).map(({ session }) => session)).toEqual(weekdays("2025-06-02", "2025-06-13"));
});

test("a zip whose members are cut by day", async () => {
  const { settings, load } = await init({ "june.zip": zip(cutBy(WEEK, byDay)) });
  expect(settings.source.path).toBe("june.zip/{symbol}_{date}.csv");
  expect(await load()).toHaveLength(WEEK.length);
});

test("daily bars of futures by UTC day have Sundays, and expect no Saturday", async () => {
  const days = Array.from({ length: 20 }, (_, i) => Date.parse("2025-06-01") + i * 24 * HOUR).filter(
    (_, i) => i % 7 !== 6,
  );
  const { config, load } = await init({ "GCZ5.csv": table(days) });
  expect(config.calendars).toEqual({ "24/7": { closedOn: ["saturday"] } });
  expect(await load()).toHaveLength(days.length);
});

test("among daily bars by UTC day, a session that has lost nearly all its symbols is still an error", async () => {
  const dates = ["01", "02", "03", "04", "05", "06", "08", "09", "10"].map((day) => `2025-06-${day}`);
  const contracts = (date) => [..."FGHJKMNQUVXZ"].slice(0, date === "2025-06-10" ? 2 : 12);
  const rows = dates.flatMap((date) => contracts(date).map((month) => `${date},GC${month}6,2,3,1,2,9\n`));
  const { cli } = await init({ "gold.csv": `date,symbol,open,high,low,close,volume\n${rows.join("")}` });
  const { problems } = (await cli("run", "--json")).json().datasets.daily;
  expect(problems).toMatchObject([{ rule: "thin-session", session: "2025-06-10", severity: "error" }]);
});

test("a day's file that begins with the evening starts at the session of its rows", async () => {
  const ticks = [22, 23].map((hour) => `2025-01-01T${hour}:30:00Z,1.03,1.031\n`).join("");
  const files = { "EURUSD_2025-01-01.csv": `time,bid,ask\n${ticks}` };
  const { settings, load } = await init(files, ["--calendar", "FX", "--parts"]);
  expect(settings.start).toBe("2025-01-02");
  expect(await load()).toHaveLength(2);
});
