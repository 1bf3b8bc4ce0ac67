import { describe, expect, it } from "vitest";
import { loadConfig } from "../../../shared/config/load.ts";
import { csv, hoursOf, iso, LAYOUT } from "../../support/bars.ts";
import {
  dailySlots,
  deviation,
  expectColumn,
  intradaySlots,
  last,
  market,
  mean,
  of,
  scaled,
  split,
  walk,
} from "./market.ts";

const SLOTS = dailySlots("2025-05-01", "2025-08-15");
const BASIC = {
  features: { ret_1: { return: 1 }, ret_5: { return: 5 }, vol: { volatility: 20 }, dollars: { dollarVolume: 3 } },
  labels: { fwd: { horizon: 5 } },
};
const at = (rows, session) => rows.find((row) => row.session === session);
const during = (bars, from, to) => bars.filter(({ session }) => session >= from && session <= to);

/** `series[i]` is the bar at step `i`, if any, in a currency that no action changes. */
function expectBasics(rows, series, entry = 1, lastPrice = undefined) {
  const ret = (i, n = 1) => series[i]?.close / series[i - n]?.close - 1;
  expectColumn(rows, "ret_1", ret);
  expectColumn(rows, "ret_5", (i) => ret(i, 5));
  expectColumn(rows, "vol", (i) => deviation(last(20, i, ret)));
  const exit = (i) => series.slice(i).find(Boolean)?.open ?? lastPrice;
  expectColumn(rows, "fwd", (i) => exit(i + entry + 5) / series[i + entry]?.open - 1);
}

describe("a daily panel", () => {
  it("equals plain loops, with a row of nulls and no bridge at a gap", async () => {
    const a = walk("A", SLOTS);
    const b = walk("B", SLOTS).map((bar, i) => (i === 30 || i === 31 ? undefined : bar));
    const rows = await market({ bars: [...a, ...b.filter(Boolean)], panel: { ...BASIC, latency: "500ms" } }).build();
    expect(Object.keys(rows[0]).join(" ")).toBe(
      "security_id symbol session ts_event ts_available in_universe ret_1 ret_5 vol dollars fwd fwd_end known_then",
    );
    for (const [id, series] of Object.entries({ A: a, B: b })) {
      expect(of(rows, id).map(({ session }) => session)).toEqual(SLOTS.map(({ session }) => session));
      expectBasics(of(rows, id), series);
      expectColumn(of(rows, id), "dollars", (i) => mean(last(3, i, (k) => series[k]?.close * series[k]?.volume)));
    }
    // A half day: the bar ends early, and its vendor keeps the usual timetable.
    expect(at(rows, "2025-07-03")).toMatchObject({
      ts_event: "2025-07-03T17:00:00Z",
      ts_available: "2025-07-03T22:30:00Z",
      in_universe: true,
      fwd_end: "2025-07-14T13:30:00Z",
    });
  });

  it.each([
    [{ due: "+1d 11:00" }, "0ms", "2025-06-03T15:00:00Z"],
    [{}, "1050m", "2025-06-03T13:30:00Z"],
  ])("enters a day later when the bar is not known before the next open (%j, %s)", async (keys, latency, known) => {
    const a = walk("A", SLOTS);
    const rows = await market({ bars: a, keys, panel: { ...BASIC, latency } }).build();
    expect(at(rows, "2025-06-02").ts_available).toBe(known);
    expectColumn(rows, "fwd", (i) => {
      const entry = SLOTS.findIndex(({ ts }) => ts > rows[i].ts_available);
      return entry < 0 ? undefined : a[entry + 5]?.open / a[entry].open - 1;
    });
    expect(at(rows, "2025-06-02").fwd_end).toBe("2025-06-11T13:30:00Z");
  });

  it("waits for the slowest vendor of a golden dataset", async () => {
    const source = { type: "files", path: "bars.csv" };
    const slow = {
      kind: "bars",
      interval: "1d",
      calendar: "XNYS",
      start: "2025-05-01",
      prices: "raw",
      due: "21:00",
      source,
    };
    const others = { slow, gold: { kind: "golden", from: ["bars", "slow"] } };
    const [first] = await market({ bars: walk("A", SLOTS.slice(0, 3)), others, panel: { from: "gold" } }).build();
    expect(first.ts_available).toBe("2025-05-02T01:00:00Z");
  });

  it("gives members rows with no data, ranks among members, and lets a silent symbol go", async () => {
    const bars = [...["A", "B", "C"].flatMap((symbol) => walk(symbol, SLOTS)), ...walk("GONE", SLOTS.slice(3, 10))];
    const rows = await market({
      bars,
      universe: ["A,2020-01-01,", "B,2020-01-01,2025-06-10", "B,2025-07-01,", "NONE,2025-06-02,2025-06-04"],
      panel: {
        missingMembers: 0.05,
        features: { ret: { return: 1 }, place: { rank: "ret" }, one: { sql: "1" }, tied: { rank: "one" } },
      },
    }).build();
    expect(of(rows, "NONE").map(({ session, in_universe, ret }) => [session, in_universe, ret])).toEqual(
      ["02", "03", "04"].map((day) => [`2025-06-${day}`, true, null]),
    );
    expect(of(rows, "GONE").map(({ session }) => session)).toEqual(SLOTS.slice(3, 30).map(({ session }) => session));
    const [a, b] = [of(rows, "A"), of(rows, "B")];
    const member = ({ session }) => session <= "2025-06-10" || session >= "2025-07-01";
    expect(b.map((row) => row.in_universe)).toEqual(SLOTS.map(member));
    expectColumn(a, "place", (i) => (i === 0 ? null : member(b[i]) && b[i].ret > a[i].ret ? 0.5 : 1));
    expect(of(rows, "C").filter((row) => row.in_universe || row.place !== null)).toEqual([]);
    expect(at(a, "2025-05-05").tied).toBe(0.75);
  });
});

describe("an intraday panel", () => {
  it("skips the bar that has started, and ends short bars at the close", async () => {
    const slots = intradaySlots("2025-07-01", "2025-07-10", 60);
    const a = walk("A", slots);
    const rows = await market({ bars: a, keys: { interval: "1h" }, panel: BASIC }).build();
    const ends = slots.map(({ session, ts }) => iso(Math.min(Date.parse(ts) + 3_600_000, hoursOf(session).close)));
    expect(rows.map((row) => [row.ts_event, row.ts_available])).toEqual(ends.map((end) => [end, end]));
    expectColumn(rows, "vol", (i) => deviation(last(20, i, (k) => a[k]?.close / a[k - 1]?.close - 1)));
    expectColumn(rows, "fwd", (i) => {
      const entry = slots[i + 1]?.ts === ends[i] ? i + 2 : i + 1;
      return a[entry + 5]?.open / a[entry]?.open - 1;
    });
  });

  it("keeps a session that nobody delivered, crosses a split, and takes corrections far apart", async () => {
    const slots = intradaySlots("2025-06-02", "2025-06-30", 60);
    const smooth = walk("A", slots).map((bar) => (bar.session === "2025-06-10" ? undefined : bar));
    const keys = { keys: { interval: "1h" }, actions: ["A,2025-06-17,split,4"], panel: BASIC };
    const bars = split(smooth.filter(Boolean), "2025-06-17", 4);
    const wrong = bars.map((bar, i) => (i === 2 || i === bars.length - 2 ? scaled(bar, 1.001) : bar));
    const [corrected, fresh] = [market({ bars: wrong, ...keys }), market({ bars, ...keys })];
    await corrected.build();
    corrected.setBars(bars);
    await corrected.build();
    expectColumn(await fresh.build(), "ret_5", (i) => smooth[i]?.close / smooth[i - 5]?.close - 1);
    expect(corrected.bytes("lago/panel")).toEqual(fresh.bytes("lago/panel"));
  });

  it("follows a lunch break", async () => {
    const days = ["2025-06-02", "2025-06-03"];
    const slots = days.flatMap((session) =>
      ["00:00", "01:00", "02:00", "03:30", "04:30", "05:30"].map((time) => ({ session, ts: `${session}T${time}:00Z` })),
    );
    const a = walk("A", slots);
    const lake = market({
      bars: a,
      keys: { interval: "1h", calendar: "XTKS" },
      config: { calendars: { XTKS: { file: "vendor/tokyo.txt", timezone: "Asia/Tokyo" } } },
      panel: { labels: { fwd: { horizon: 1 } } },
    });
    const line = (day) => [day, ...["00:00", "06:30", "02:30", "03:30"].map((time) => `${day}T${time}:00Z`)].join();
    lake.write("tokyo.txt", ["session,open,close,break_start,break_end", ...days.map(line)].join("\n"));
    lake.setClock("2025-06-03T12:00:00Z");
    const rows = await lake.build();
    expect(rows[2]).toMatchObject({ ts_event: "2025-06-02T02:30:00Z", fwd_end: "2025-06-02T04:30:00Z" });
    expect(rows[2].fwd).toBeCloseTo(a[4].open / a[3].open - 1, 12);
    expect(rows.at(-1)).toMatchObject({ fwd: null, fwd_end: null });
  });

  it("has extended hours only when asked", async () => {
    const start = Date.parse("2025-06-02T08:00:00Z");
    const slots = Array.from({ length: 32 }, (_, i) => ({ session: "2025-06-02", ts: iso(start + i * 1_800_000) }));
    const a = walk("A", slots);
    const panel = { features: { ret: { return: 1 } } };
    const lake = market({ bars: a, keys: { interval: "30m", extendedHours: "keep", label: "start" }, panel });
    const regular = await lake.build();
    expect([regular.length, regular[0].ts_event, regular[0].ret]).toEqual([13, "2025-06-02T14:00:00Z", null]);
    lake.setPanel({ ...panel, hours: "extended" });
    const all = await lake.build();
    expect(all.length).toBe(32);
    expectColumn(all, "ret", (i) => a[i].close / a[i - 1]?.close - 1);
  });
});

describe("actions", () => {
  const smooth = walk("A", SLOTS);
  const raw = split(split(smooth, "2025-06-09", 7), "2025-07-21", 0.5);
  const actions = [
    "A,2025-06-09,split,7",
    "A,2025-06-09,dividend,0.25",
    "A,2025-07-01,dividend,0.5",
    "A,2025-07-21,split,0.5",
  ];
  const kept = {
    "2025-06-09": 1 - 0.25 / (at(raw, "2025-06-06").close / 7),
    "2025-07-01": 1 - 0.5 / at(raw, "2025-06-30").close,
  };
  const total = smooth.map((bar) =>
    Object.entries(kept).reduce((own, [date, share]) => (bar.session < date ? scaled(own, share) : own), bar),
  );
  const panel = { ...BASIC, features: { ...BASIC.features, close: { sql: "close" }, size: { sql: "volume" } } };
  const adjusted = { adj: { kind: "adjusted", from: "bars", actions: "actions" } };

  it.each([
    ["raw bars", { bars: raw, panel }],
    [
      "split-adjusted bars",
      { bars: smooth.map((bar) => scaled(bar, 1 / 3.5)), keys: { prices: "split-adjusted" }, panel },
    ],
    ["an adjusted dataset", { bars: raw, others: adjusted, panel: { ...panel, from: "adj", actions: undefined } }],
  ])("are crossed by returns and shown by no level, from %s", async (_, keys) => {
    const rows = await market({ actions, ...keys }).build();
    expectBasics(rows, total);
    expectColumn(rows, "close", (i) => raw[i].close);
    expectColumn(rows, "size", (i) => raw[i].volume);
  });

  it("count once when two sources agree, and leave a null where they do not", async () => {
    const second = { kind: "actions", prices: "raw", source: { type: "files", path: "second.csv" } };
    const lake = market({
      bars: raw,
      actions,
      others: { second },
      panel: { ...BASIC, actions: ["actions", "second"] },
    });
    lake.write("second.csv", "symbol,ex_date,type,value\nA,2025-06-09,split,7\nA,2025-07-01,dividend,0.8\n");
    expect((await lake.run()).panel.problems).toMatchObject([{ rule: "conflicting-actions", session: "2025-07-01" }]);
    expectColumn(await lake.rows("panel"), "ret_1", (i) =>
      SLOTS[i].session === "2025-07-01" ? null : total[i].close / total[i - 1]?.close - 1,
    );
  });

  it("are not applied again to a vendor's adjusted prices, whose levels are refused", async () => {
    const lake = market({ bars: total, actions, keys: { prices: "adjusted" }, panel });
    expect(() => loadConfig(lake.file)).toThrow(/features\.dollars needs each bar as it traded/);
    const { dollars, ...features } = BASIC.features;
    lake.setPanel({ ...BASIC, features });
    expectBasics(await lake.build(), total);
  });

  it.each([
    ["A,2025-06-09,split,7", "split-without-jump"],
    ["A,2025-06-09,dividend,900", "dividend-above-price"],
  ])("leave null what crosses %s, which the prices contradict", async (action, rule) => {
    const lake = market({ bars: smooth, actions: [action], panel: BASIC });
    const { panel } = await lake.run();
    expect(panel.problems).toMatchObject([{ rule, session: "2025-06-09" }]);
    const rows = await lake.rows("panel");
    expectColumn(rows, "ret_1", (i) =>
      rows[i].session === "2025-06-09" ? null : smooth[i].close / smooth[i - 1]?.close - 1,
    );
  });
});

describe("a security master", () => {
  it("joins a renamed company, parts a reused ticker, and carries nothing across", async () => {
    const [renamed, first, second] = [walk("OLD", SLOTS), walk("X", SLOTS, 1), walk("X", SLOTS, 2)];
    const traded = split(renamed, "2025-06-20", 2).map((bar) =>
      bar.session > "2025-06-13" ? { ...bar, symbol: "NEW" } : bar,
    );
    const lake = market({
      bars: [
        ...traded,
        ...during(first, "", "2025-06-30"),
        ...during(second, "2025-07-01", "9"),
        ...walk("STRAY", SLOTS),
      ],
      securities: ["1,OLD,2020-01-01,2025-06-13", "1,NEW,2025-06-14,", "2,X,2020-01-01,2025-06-30", "3,X,2025-07-01,"],
      actions: ["NEW,2025-06-20,split,2", "OLD,2025-06-20,split,2"],
      fundamentals: [
        "OLD,2025-03-31,2025-05-05,eps,1,Q1",
        "NEW,2024-12-31,2025-02-05,eps,5,Q4",
        "X,2025-03-31,2025-06-02,eps,2,Q1",
      ],
      panel: {
        ...BASIC,
        features: {
          ...BASIC.features,
          eps: { fundamental: "eps" },
          before: { sql: "lag(close) over (partition by symbol order by ts)" },
          peak: { sql: "max(close) over (partition by symbol order by ts)" },
        },
      },
    });
    const rows = await lake.build();
    expectBasics(of(rows, "1"), renamed);
    expect(of(rows, "1").map((row) => row.symbol)).toEqual(traded.map((bar) => bar.symbol));
    expect(of(rows, "1").map((row) => row.eps)).toEqual(SLOTS.map(({ session }) => (session > "2025-05-05" ? 1 : 5)));
    expectBasics(of(rows, "2"), during(first, "", "2025-06-30"), 1, at(first, "2025-06-30").close);
    expectBasics(of(rows, "3"), during(second, "2025-07-01", "9"));
    expect(of(rows, "2").at(-1)).toMatchObject({ session: "2025-06-30", eps: 2 });
    expect(of(rows, "3")[0]).toMatchObject({ eps: null, before: null, peak: at(second, "2025-07-01").close });
    expect(of(rows, "STRAY")).toEqual([]);
    expect((await lake.run()).panel.problems).toMatchObject([
      { rule: "unlisted-symbol", message: expect.stringMatching(/STRAY$/) },
    ]);
  });
});

describe("as-of joins", () => {
  it("take the latest period's latest figure, of one length, until it is too old", async () => {
    const lake = market({
      bars: walk("A", SLOTS),
      fundamentals: [
        "A,2024-12-31,2025-02-03,eps,40,FY",
        "A,2025-03-31,2025-05-06T12:00:00Z,eps,1,Q1",
        "A,2025-03-31,2025-05-20,eps,2,Q1",
        "A,2024-09-30,2025-07-01,eps,9,Q3",
        "A,2024-12-31,2025-07-15,eps,41,FY",
      ],
      panel: {
        features: {
          year: { fundamental: "eps" },
          eps: { fundamental: "eps", period: "quarter", lag: "1d", tolerance: "30d" },
          typo: { fundamental: "epss" },
        },
      },
    });
    const rows = await lake.build();
    const since = (i, date) => (Date.parse(rows[i].session) - Date.parse(date)) / 86_400_000;
    expectColumn(rows, "year", (i) => (rows[i].session > "2025-07-15" ? 41 : 40));
    const known = (i) =>
      since(i, "2025-05-20") >= 2 ? "2025-05-20" : since(i, "2025-05-06") >= 1 ? "2025-05-06" : null;
    const age = (i) => (since(i, known(i)) <= 30 ? since(i, known(i)) : null);
    expectColumn(rows, "eps_age", age);
    expectColumn(rows, "eps", (i) => age(i) && (known(i) === "2025-05-06" ? 1 : 2));
    expect((await lake.run()).panel.problems).toMatchObject([
      { rule: "empty-feature", message: expect.stringMatching(/^typo/) },
    ]);
  });

  it("take another market's bar once it is due, and the last trade", async () => {
    const index = walk("IDX", SLOTS.slice(0, 40));
    const source = (path) => ({
      calendar: "XNYS",
      start: "2025-05-01",
      prices: "raw",
      source: { type: "files", path },
    });
    const lake = market({
      bars: [...walk("A", SLOTS), ...walk("B", SLOTS)],
      others: {
        late: { kind: "bars", interval: "1d", due: "20:00", ...source("late.csv") },
        ticks: { kind: "trades", ...source("ticks.csv") },
      },
      panel: {
        features: {
          index: { asof: "late", column: "close", symbol: "IDX", tolerance: "2d" },
          trade: { asof: "ticks", column: "price", tolerance: "3h" },
        },
      },
    });
    lake.write("late.csv", csv(index, LAYOUT.dailyMany));
    lake.write("ticks.csv", "symbol,ts,price,size\nB,2025-06-02T19:59:00Z,11,1\nB,2025-06-02T19:59:00Z,10.5,1\n");
    const rows = await lake.build();
    const follows = (i) => Date.parse(SLOTS[i].session) - Date.parse(SLOTS[i - 1]?.session) <= 2 * 86_400_000;
    expectColumn(of(rows, "B"), "index", (i) => (follows(i) ? index[i - 1]?.close : null));
    expect(at(rows, "2025-05-02").index_age).toBe(22.5 * 3600);
    expect(rows.filter((row) => row.trade !== null)).toMatchObject([
      { symbol: "B", session: "2025-06-02", trade: 10.5, trade_age: 9060 },
    ]);
  });
});

describe("a panel's settings", () => {
  const feature = (keys) => ({ features: { f: keys } });
  it.each([
    [feature({}), /exactly one of/],
    [feature({ return: 1, lag: "1d" }), /f\.lag does not go with return/],
    [feature({ retrun: 1 }), /Did you mean "return"/],
    [feature({ return: -1 }), /f\.return is -1/],
    [feature({ rank: "g" }), /feature above it/],
    [feature({ fundamental: "eps" }), /fundamentals is missing/],
    [feature({ asof: "bars", column: "close" }), /tolerance is missing/],
    [feature({ asof: "bars", column: "clse", tolerance: "1d" }), /Did you mean "close"/],
    [feature({ sql: "avg(close)" }), /without a window/],
    [feature({ sql: "(select avg(close) from bars)" }), /may read no table/],
    [feature({ sql: "(select 1 from read_csv('prices.csv'))" }), /no file, network/],
    [feature({ sql: "1), (2" }), /one expression/],
    [feature({ sql: "random()" }), /can differ/],
    [feature({ sql: "_step" }), /no feature above it/],
    [{ ...feature({ sql: "avg(fwd) over peers" }), labels: { fwd: { horizon: 1 } } }, /f\.sql cannot be run.*no label/],
    [{ features: { Symbol: { return: 1 } } }, /name is taken/],
    [{ features: { y_end: { return: 1 } }, labels: { y: { horizon: 1 } } }, /name is taken/],
    [{ hours: "extended" }, /are daily/],
    [{ latency: "soon" }, /length of time/],
  ])("refuse %j", (panel, message) => {
    expect(() => loadConfig(market({ bars: walk("A", SLOTS), panel }).file)).toThrow(message);
  });

  it.each([
    [undefined, /does not say what its vendor has already applied/],
    ["split-adjusted", /Name the splits under actions/],
  ])("refuse levels of prices that are %s", (prices, message) => {
    const lake = market({ bars: walk("A", SLOTS), keys: { prices }, panel: feature({ sql: "close" }) });
    expect(() => loadConfig(lake.file)).toThrow(message);
  });
});
