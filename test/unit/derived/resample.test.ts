import fc from "fast-check";
import { expect, test } from "vitest";
import { loadConfig } from "../../../shared/config/load.ts";
import { csv, hoursOf, intraday, iso, random } from "../../support/bars.ts";
import { intradayDataset, project } from "../../support/project.ts";
import { query, resampled } from "./support.ts";

const MINUTE = 60_000;
const HALF_DAY = "2025-07-03";

function tradesProject(derived, keys = {}, top = {}) {
  const source = { type: "files", path: "{symbol}_{session}.csv" };
  const ticks = {
    kind: "trades",
    calendar: "XNYS",
    start: HALF_DAY,
    end: HALF_DAY,
    extendedHours: "keep",
    source,
    ...keys,
  };
  return project({ ...top, datasets: { ticks, ...derived } });
}

const tape = (trades) =>
  csv(
    trades.map((trade) => ({ ...trade, ts: iso(trade.time) })),
    ["ts", "price", "size", "condition"],
  );

/** A plain loop over trades in file order. */
function barsOf(trades, startOf) {
  const bars = new Map();
  for (const { time, price, size } of trades) {
    const ts = iso(startOf(time));
    const bar = bars.get(ts) ?? { ts, open: price, high: price, low: price, volume: 0, paid: 0, trade_count: 0 };
    bars.set(ts, {
      ...bar,
      high: Math.max(bar.high, price),
      low: Math.min(bar.low, price),
      close: price,
      volume: bar.volume + size,
      paid: bar.paid + price * size,
      trade_count: bar.trade_count + 1,
    });
  }
  return [...bars.values()].map(({ paid, ...bar }) => ({
    symbol: "NOVA",
    session: HALF_DAY,
    ...bar,
    vwap: paid / bar.volume,
  }));
}

test("trades give the bars of a plain loop, on a half day, at any interval", async () => {
  const { open, close } = hoursOf(HALF_DAY);
  const trade = fc.record({
    minute: fc.integer({ min: -60, max: 270 }),
    cents: fc.nat(99),
    tenths: fc.integer({ min: 1, max: 999 }),
  });
  const property = fc.asyncProperty(
    fc.array(trade, { minLength: 30, maxLength: 200 }),
    fc.integer({ min: 1, max: 120 }),
    async (drawn, minutes) => {
      const trades = [...drawn, { minute: 0, cents: 0, tenths: 1 }, { minute: 210, cents: 1, tenths: 1 }]
        .sort((a, b) => a.minute - b.minute)
        .map(({ minute, cents, tenths }) => ({
          time: open + minute * MINUTE,
          price: (10_000 + cents) / 100,
          size: tenths / 10,
        }));
      const lake = tradesProject({
        regular: resampled("ticks", `${minutes}m`),
        extended: resampled("ticks", `${minutes}m`, { hours: "extended" }),
        daily: resampled("ticks", "1d"),
      });
      lake.write(`NOVA_${HALF_DAY}.csv`, tape(trades));
      await lake.run();
      const startOf = (time) => {
        const from = time >= close ? close : open;
        return from + Math.floor((time - from) / (minutes * MINUTE)) * minutes * MINUTE;
      };
      const inHours = trades.filter(({ time }) => time >= open && time < close);
      expect(await lake.rows("regular")).toEqual(barsOf(inHours, startOf));
      expect(await lake.rows("extended")).toEqual(barsOf(trades, startOf));
      expect(await lake.rows("daily")).toEqual(barsOf(inHours, () => open));
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 5 });
});

test("bars count again from the end of a lunch break", async () => {
  const calendars = { XTKS: { file: "vendor/XTKS.txt", timezone: "Asia/Tokyo" } };
  const lake = tradesProject({ hourly: resampled("ticks", "1h") }, { calendar: "XTKS" }, { calendars });
  const at = (clock) => `${HALF_DAY}T${clock}:00Z`;
  lake.write(
    "XTKS.txt",
    `session,open,close,break_start,break_end\n${[HALF_DAY, ...["00:00", "06:30", "02:30", "03:30"].map(at)]}\n`,
  );
  const clocks = ["00:59", "02:29", "03:30", "04:29", "06:29"];
  lake.write(
    `NOVA_${HALF_DAY}.csv`,
    tape(clocks.map((clock) => ({ time: Date.parse(at(clock)), price: 10, size: 1 }))),
  );
  await lake.run();
  expect((await lake.rows("hourly")).map(({ ts, volume }) => [ts, volume])).toEqual([
    [at("00:00"), 1],
    [at("02:00"), 1],
    [at("03:30"), 2],
    [at("05:30"), 1],
  ]);
});

test("bars count again from the end of every break, and from its start in extended hours", async () => {
  const breaks = [
    { start: "10:15", end: "10:30" },
    { start: "11:00", end: "11:45" },
  ];
  const calendars = { XNYS: { open: { [HALF_DAY]: { open: "09:30", close: "13:00", breaks } } } };
  const derived = { regular: resampled("ticks", "1h"), all: resampled("ticks", "1h", { hours: "extended" }) };
  const lake = tradesProject(derived, {}, { calendars });
  const at = (clock) => Date.parse(`${HALF_DAY}T${clock}:00-04:00`);
  const clocks = ["10:14", "10:20", "10:59", "11:44", "11:45", "12:50"];
  lake.write(`NOVA_${HALF_DAY}.csv`, tape(clocks.map((clock) => ({ time: at(clock), price: 10, size: 1 }))));
  await lake.run();
  const starts = async (name) => (await lake.rows(name)).map(({ ts }) => Date.parse(ts));
  expect(await starts("regular")).toEqual(["09:30", "10:30", "11:45", "12:45"].map(at));
  expect(await starts("all")).toEqual(["09:30", "10:15", "10:30", "11:00", "11:45", "12:45"].map(at));
});

test("kept volumes are summed, a vwap is weighted, and other kept columns take their last value", async () => {
  const day = "2025-06-16";
  // `size` and `trade_count` must not make these pass for trades, or for bars made from trades.
  const keep = { size: { type: "volume" }, vwap: { type: "price" }, trade_count: null, t: { type: "text" } };
  const derived = { coarse: resampled("bars", "15m"), daily: resampled("coarse", "1d") };
  const lake = project({ datasets: { bars: intradayDataset({ end: day, keep }), ...derived } });
  const given = intraday("NOVA", day).map((bar, i) => ({
    ...bar,
    size: i === 4 ? null : i,
    vwap: 100 + i / 100,
    trade_count: i % 3 === 2 ? null : i,
    t: i < 2 ? `note ${i}` : null,
  }));
  lake.write(`NOVA_${day}.csv`, csv(given, ["ts", "open", "high", "low", "close", "volume", ...Object.keys(keep)]));
  await lake.run();
  const vwapOf = (bars) =>
    expect.closeTo(
      bars.reduce((sum, bar) => sum + bar.vwap * bar.volume, 0) / bars.reduce((sum, bar) => sum + bar.volume, 0),
      9,
    );
  expect((await lake.rows("coarse")).slice(0, 2)).toMatchObject([
    { close: given[2].close, size: 0 + 1 + 2, vwap: vwapOf(given.slice(0, 3)), trade_count: 1, t: "note 1" },
    { close: given[5].close, size: null, vwap: vwapOf(given.slice(3, 6)), trade_count: 4, t: null },
  ]);
  expect(await lake.rows("daily")).toMatchObject([{ size: null, vwap: vwapOf(given), trade_count: 76, t: "note 1" }]);
});

test("trades' kept columns go into their bars, unless bars have one of the name", async () => {
  const { open } = hoursOf(HALF_DAY);
  const derived = { daily: resampled("ticks", "1d") };
  const lake = tradesProject(derived, { keep: { lots: { type: "volume" }, side: { type: "text" } } });
  const trades = ["B", "S", ""].map((side, i) => ({ ts: iso(open), price: 10, size: 1, lots: 2 ** i, side }));
  lake.write(`NOVA_${HALF_DAY}.csv`, csv(trades, ["ts", "price", "size", "lots", "side"]));
  await lake.run();
  expect(await lake.rows("daily")).toMatchObject([{ volume: 3, trade_count: 3, lots: 7, side: "S" }]);
  const clashing = tradesProject(derived, { keep: ["VWAP"] });
  expect(() => loadConfig(clashing.file)).toThrow("keeps a column VWAP, and bars have one of that name");
});

test("a trade is left out if any of its codes is excluded", async () => {
  const { open } = hoursOf(HALF_DAY);
  const conditions = ["", "I", "@ I", "IX", "12,37", "1"];
  const derived = { daily: resampled("ticks", "1d", { excludeConditions: ["I", 37] }) };
  const lake = tradesProject(derived, { columns: { condition: "condition" } });
  lake.write(
    `NOVA_${HALF_DAY}.csv`,
    tape(conditions.map((condition, i) => ({ time: open, price: 10, size: 2 ** i, condition }))),
  );
  await lake.run();
  expect(await lake.rows("daily")).toMatchObject([{ volume: 1 + 8 + 32, trade_count: 3 }]);
});

const CODED = { columns: { condition: "condition" } };
const CONVENTIONS = { volumeOnly: ["I"], closeAuction: ["6"] };
const newYork = (clock) => Date.parse(`${HALF_DAY}T${clock}-04:00`);
const prints = (rows) =>
  tape(rows.map(([clock, price, size, condition = ""]) => ({ time: newYork(clock), price, size, condition })));
const values = (rows) => rows.map(({ ts, open, high, low, close, volume }) => [ts, open, high, low, close, volume]);
const bar = (clock, ...rest) => [iso(newYork(clock)), ...rest];

test("the auction is the close, and an odd lot gives its volume and no price", async () => {
  const lake = tradesProject(
    {
      daily: resampled("ticks", "1d", CONVENTIONS),
      minutes: resampled("ticks", "1m", CONVENTIONS),
      extended: resampled("ticks", "1m", { ...CONVENTIONS, hours: "extended" }),
      whole: resampled("ticks", "1d", { ...CONVENTIONS, hours: "extended" }),
    },
    CODED,
  );
  lake.write(
    `NOVA_${HALF_DAY}.csv`,
    prints([
      ["09:30:00", 19, 1, "I"],
      ["09:30:01", 20, 100],
      ["09:30:02", 21.5, 2, "@ I"],
      ["09:30:03", 20.1, 200, "IX"],
      ["09:30:04", 19.5, 4, "F,I"],
      ["12:59:59", 20.05, 400],
      ["13:00:00.200", 22, 800, "T"],
      ["13:00:00.400", 19.9, 50_000, "@ 6"],
      ["13:01:10", 19.95, 8, "6 I"],
    ]),
  );
  expect((await lake.run()).daily.problems).toEqual([]);
  const [first, last] = [bar("09:30", 20, 20.1, 20, 20.1, 307), bar("12:59", 20.05, 20.05, 19.9, 19.9, 50_408)];
  expect(values(await lake.rows("daily"))).toEqual([bar("09:30", 20, 20.1, 19.9, 19.9, 50_715)]);
  expect(values(await lake.rows("minutes"))).toEqual([first, last]);
  expect(values(await lake.rows("extended"))).toEqual([first, last, bar("13:00", 22, 22, 22, 22, 800)]);
  expect(values(await lake.rows("whole"))).toEqual([bar("09:30", 20, 22, 19.9, 19.9, 51_515)]);
  expect((await lake.rows("minutes"))[0]).toMatchObject({
    trade_count: 5,
    vwap: expect.closeTo((19 + 2000 + 43 + 4020 + 78) / 307, 10),
  });
});

test("an auction before a break closes its own bar, and not the day", async () => {
  const breaks = [{ start: "11:00", end: "12:00" }];
  const calendars = { XNYS: { open: { [HALF_DAY]: { open: "09:30", close: "13:00", breaks } } } };
  const derived = { hourly: resampled("ticks", "1h", CONVENTIONS), daily: resampled("ticks", "1d", CONVENTIONS) };
  const lake = tradesProject(derived, CODED, { calendars });
  lake.write(
    `NOVA_${HALF_DAY}.csv`,
    prints([
      ["09:00:00", 9, 1, "6"],
      ["09:40:00", 10, 2],
      ["11:00:00", 11, 400, "6"],
      ["12:30:00", 10.5, 8],
    ]),
  );
  await lake.run();
  expect(values(await lake.rows("hourly"))).toEqual([
    bar("09:30", 10, 10, 10, 10, 2),
    bar("10:30", 11, 11, 11, 11, 400),
    bar("12:00", 10.5, 10.5, 10.5, 10.5, 8),
  ]);
  expect(values(await lake.rows("daily"))).toEqual([bar("09:30", 10, 11, 10, 10.5, 410)]);
});

test("a minute of odd lots alone has no bar, and a code that marks no auction is reported", async () => {
  const derived = { minutes: resampled("ticks", "1m", CONVENTIONS), daily: resampled("ticks", "1d", CONVENTIONS) };
  const lake = tradesProject(derived, CODED);
  lake.write(
    `NOVA_${HALF_DAY}.csv`,
    prints([
      ["09:30:00", 20, 150],
      ["09:31:00", 21, 50, "I"],
    ]),
  );
  const { minutes, daily } = await lake.run();
  expect(values(await lake.rows("minutes"))).toEqual([bar("09:30", 20, 20, 20, 20, 150)]);
  expect(values(await lake.rows("daily"))).toEqual([bar("09:30", 20, 20, 20, 20, 200)]);
  expect(daily.problems).toMatchObject([{ rule: "no-auction", severity: "warning" }]);
  expect(minutes.problems).toMatchObject([
    { rule: "no-auction" },
    { rule: "unpriced-volume", message: expect.stringMatching(/1 interval .* 25% of the volume/) },
  ]);
});

test("the bar that starts at the close gives its open and its volume, and none of its later prices", async () => {
  const bars = intradayDataset({
    start: HALF_DAY,
    end: HALF_DAY,
    extendedHours: "keep",
    missingBars: "allow",
    label: "start",
  });
  const auction = { closeAuction: true };
  const derived = { hourly: resampled("bars", "1h", auction), daily: resampled("bars", "1d", auction) };
  const lake = project({ datasets: { bars, ...derived } });
  const given = [
    bar("09:30", 20, 20.2, 19.9, 20, 1),
    bar("12:55", 20, 20.1, 20, 20.1, 2),
    bar("13:00", 20.3, 20.5, 18, 18.5, 4),
    bar("13:05", 18.5, 18.5, 18, 18, 8),
  ];
  lake.write(`NOVA_${HALF_DAY}.csv`, `ts,open,high,low,close,volume\n${given.join("\n")}\n`);
  await lake.run();
  expect(values(await lake.rows("hourly"))).toEqual([given[0], bar("12:30", 20, 20.3, 20, 20.3, 6)]);
  expect(values(await lake.rows("daily"))).toEqual([bar("09:30", 20, 20.3, 19.9, 20.3, 7)]);
});

test.each([
  ["ticks", { volumeOnly: ["I"] }, {}, "Name its column under columns.condition"],
  ["ticks", { closeAuction: true }, CODED, "List the auction's condition codes"],
  ["ticks", { closeAuction: "6" }, CODED, "closeAuction"],
  ["ticks", { closeAuction: ["6"] }, { ...CODED, extendedHours: "drop" }, "Set extendedHours: keep there"],
  ["ticks", { volumeOnly: ["I"], excludeConditions: ["I"] }, CODED, "has I, and so has excludeConditions"],
  ["ticks", { quoteOpen: "first" }, {}, "is for quotes"],
  ["minutes", { closeAuction: ["6"] }, CODED, "Write closeAuction: true"],
  ["minutes", { closeAuction: true }, CODED, "which minutes leaves out. Set hours: extended there"],
  ["minutes", { closeAuction: true, hours: "extended" }, CODED, "cannot be true with hours: extended"],
])("from %s, %o is refused", (from, keys, ofTrades, message) => {
  const lake = tradesProject({ minutes: resampled("ticks", "1m"), daily: resampled(from, "1d", keys) }, ofTrades);
  expect(() => loadConfig(lake.file)).toThrow(message);
});

test("a panel cannot trade after the close on an auction that is yet to be printed", () => {
  const load = (keys) => () => {
    const minutes = resampled("ticks", "1m", { closeAuction: ["6"], hours: "extended" });
    const panel = { kind: "research", from: "fives", features: { ret: { return: 1 } }, ...keys };
    const fives = resampled("minutes", "5m", { hours: "extended" });
    return loadConfig(tradesProject({ minutes, fives, panel }, CODED).file);
  };
  expect(load({ hours: "extended" })).toThrow("the last regular bar of minutes has an auction");
  for (const keys of [{}, { hours: "extended", latency: "15m" }]) expect(load(keys)).not.toThrow();
});

test("nor can a panel of a market that is still open", () => {
  const load = (calendar) => () => {
    const minutes = resampled("ticks", "1m", { closeAuction: ["6"] });
    const other = intradayDataset({
      calendar,
      start: HALF_DAY,
      end: HALF_DAY,
      prices: "raw",
      path: "other/{symbol}.csv",
    });
    const features = { nova: { asof: "minutes", symbol: "NOVA", column: "close", tolerance: "5m" } };
    return loadConfig(
      tradesProject({ minutes, other, panel: { kind: "research", from: "other", features } }, CODED).file,
    );
  };
  expect(load("CME_EQUITY")).toThrow("the last regular bar of minutes has an auction");
  expect(load("XNAS")).not.toThrow();
});

test("keys that ask for nothing leave the settings, and so the partitions, as they are", async () => {
  const hashed = (keys) => {
    const lake = tradesProject({ minutes: resampled("ticks", "1m", keys) }, CODED);
    return JSON.parse(JSON.stringify(loadConfig(lake.file).datasets.get("minutes")));
  };
  expect(hashed({ volumeOnly: [], closeAuction: false })).toEqual(hashed({}));
  expect(Object.keys(hashed({})).sort().join()).toBe("excludeConditions,from,hours,inputs,kind,order,shape");
  expect(hashed({ closeAuction: [6] }).closeAuction).toEqual(["6"]);
});

test("bars made from trades keep vwap and trade_count when they are made coarser", async () => {
  const { open } = hoursOf(HALF_DAY);
  const lake = tradesProject({ minute: resampled("ticks", "1m"), daily: resampled("minute", "1d") });
  const trades = [
    [0, 10, 1],
    [0, 12, 1],
    [5, 11, 6],
  ].map(([minute, price, size]) => ({ time: open + minute * MINUTE, price, size }));
  lake.write(`NOVA_${HALF_DAY}.csv`, tape(trades));
  await lake.run();
  expect(await lake.rows("daily")).toEqual(barsOf(trades, () => open));
});

test("the last bar of a session may be short, and an index's bars have no volume", async () => {
  const day = "2025-06-16";
  const bars = intradayDataset({ end: day, columns: { volume: null } });
  const lake = project({ datasets: { bars, hourly: resampled("bars", "1h") } });
  const given = intraday("NOVA", day);
  lake.write(`NOVA_${day}.csv`, csv(given));
  await lake.run();
  const rows = await lake.rows("hourly");
  const last = given.slice(72);
  expect(rows).toHaveLength(7);
  expect(rows[6]).toEqual({
    ...last[0],
    high: Math.max(...last.map(({ high }) => high)),
    low: Math.min(...last.map(({ low }) => low)),
    close: last[5].close,
    volume: null,
  });
});

test("one thread and two give the same bytes", async () => {
  const next = random(1);
  const { open } = hoursOf(HALF_DAY);
  // Several row groups, so that threads do share the work.
  const trades = Array.from({ length: 140_000 }, (_, i) => ({
    time: open + i * 80,
    price: 100 + next(),
    size: next() + 0.01,
  }));
  const files = [];
  for (const threads of ["1", "2"]) {
    const lake = tradesProject({
      daily: resampled("ticks", "1d"),
      paid: query("select sum(price * size) as paid from ticks"),
    });
    lake.write(`NOVA_${HALF_DAY}.csv`, tape(trades));
    await lake.run({ duckdb: { threads } });
    files.push([lake.bytes("lago/daily"), lake.bytes("lago/paid")]);
    expect(await lake.rows("daily")).toEqual(barsOf(trades, () => open));
  }
  expect(files[1]).toEqual(files[0]);
});
