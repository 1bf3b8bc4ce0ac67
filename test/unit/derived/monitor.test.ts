import { describe, expect, it } from "vitest";
import { partitionLog } from "../../../shared/dataset/logs.ts";
import { traitsOf } from "../../../shared/derive/monitor/traits.ts";
import { alertOf } from "../../../shared/run/alert.ts";
import { listHeads } from "../../../shared/store/commit.ts";
import { csv, LAYOUT, sessions } from "../../support/bars.ts";
import { barlake } from "../../support/cli.ts";
import { futures, randomCurve } from "../continuous/support.ts";
import { scaled as repriced } from "../research/market.ts";
import { monitored } from "./monitored.ts";

const SLOW = 240_000;

const scaled = (factors) => (bar, at) => {
  const factor = Object.entries(factors).findLast(([from]) => at >= Number(from))?.[1] ?? 1;
  return { ...bar, volume: bar.volume * factor };
};
const series = (rows, feature, metric) => rows.filter((row) => row.feature === feature && row.metric === metric);
const alert = (watch) => alertOf({ lake: "lake", datasets: { watch }, faults: {}, failures: [], failed: 0 });

it(
  "tells of a change of unit once, takes an accepted level as the reference, and catches the next change",
  async () => {
    const lake = monitored({ to: "2025-06-30" });
    const { days } = lake;
    const change = scaled({ 50: 100, 95: 1 });
    const firstMonth = () =>
      lake.withLake(async ({ ports }) => {
        const logs = ["watch", "watch.profile", "watch.bins"].map((name) => listHeads(ports, partitionLog(name)));
        return (await Promise.all(logs)).map((heads) => heads.get("month=2025-01").seq);
      });

    expect(await lake.night(49)).toMatchObject({ problems: [], attention: false });
    const quiet = await lake.rows("watch");
    expect(series(quiet, "slow", "nulls").map(({ value }) => value)).toEqual(
      days.slice(0, 50).map((_, at) => (at < 30 ? 12 : 0)),
    );
    // A reference is of the 20 sessions after warm-up, and a label of 3 bars is entered at the next open.
    expect(series(quiet, "ret", "psi")[0].session).toBe(days[21]);
    expect(series(quiet, "slow", "psi")).toEqual([]);
    expect(series(quiet, "shares", "ic")[0].session).toBe(days[4]);

    const first = await lake.night(50, change);
    expect(first.problems).toMatchObject([{ rule: "drift", severity: "error", session: days[50] }]);
    expect(first.problems[0].message).toMatch(
      /shares changed in size \(median \d{4,5} -> \d{6,7}, about (9\d|1[01]0) times\)/,
    );
    expect(alert(first).message).toContain(`barlake accept watch ${days[50]} --reason`);
    for (const night of [56]) {
      const later = await lake.night(night, change);
      expect([later.attention, later.problems.length, alert(later)]).toEqual([true, 1, undefined]);
    }

    const accept = (day) => barlake(["accept", "watch", day, "--reason", "Lots became shares", "--config", lake.file]);
    expect(await accept(days[51])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(`stands on ${days[50]}`),
    });
    expect(await accept(days[50])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("no longer reports drift"),
    });
    expect(await lake.night(94, change)).toMatchObject({ problems: [], attention: false });
    const rows = await lake.rows("watch");
    expect(rows.slice(0, quiet.length)).toEqual(quiet);
    expect(await firstMonth()).toEqual([1, 1, 1]);
    // All values lie in one bin of ten: 0.9 ln 10 + 9 × 0.0999 ln 1000.
    const psi = series(rows, "shares", "psi");
    expect(psi.find(({ session }) => session === days[69]).value).toBeCloseTo(8.28, 1);
    expect(Math.max(...psi.filter(({ session }) => session > days[72]).map(({ value }) => value))).toBeLessThan(6);

    const second = await lake.night(120, change);
    expect(second.problems).toMatchObject([{ rule: "drift", session: days[95] }]);
    expect(second.problems[0].message).not.toContain("It was over");
    expect(alert(second).subject).toBe("lake: 1 new problem in watch");
  },
  SLOW,
);

it(
  "gives an intraday panel the same rows night by night as at once, and finds a feature gone null",
  async () => {
    const features = { ret: { return: 1 }, shares: { sql: "nullif(volume, 7777)" } };
    const lost = (bar, at) => (at >= 12 ? { ...bar, volume: 7777 } : bar);
    const [nightly, whole] = [0, 1].map(() => monitored({ to: "2025-01-31", symbols: 4, minutes: 130, features }));
    await nightly.night(7, lost);
    const early = await nightly.rows("watch");
    await nightly.night(8, lost);
    const { problems } = await nightly.night(15, lost);
    expect(problems).toMatchObject([
      { session: nightly.days[14], message: expect.stringContaining("coverage 100% -> 0%") },
    ]);
    await whole.night(15, lost);
    expect(nightly.bytes("lago/watch")).toEqual(whole.bytes("lago/watch"));
    expect((await whole.rows("watch")).slice(0, early.length)).toEqual(early);
    expect(new Set(early.map(({ metric }) => metric))).toEqual(new Set(["coverage", "ic", "nulls", "psi"]));
  },
  SLOW,
);

it(
  "watches the scores of predictions, and the model's features before they are ranked",
  async () => {
    const others = {
      ranker: { kind: "model", from: "panel", features: ["ret", "size"], label: "fwd", minSessions: 15 },
      scores: { kind: "predictions", from: "ranker" },
      watch: { kind: "monitor", from: "scores" },
    };
    const features = { ret: { return: 1 }, size: { sql: "ln(volume)" }, unused: { return: 2 } };
    const lake = monitored({ to: "2025-04-30", features, others });
    const { problems } = await lake.night(70, scaled({ 60: 1000 }));
    expect(problems).toMatchObject([
      { session: lake.days[60], message: expect.stringMatching(/size changed in size/) },
    ]);
    const rows = await lake.rows("watch");
    expect(new Set(rows.map(({ feature }) => feature))).toEqual(new Set(["ret", "score", "size"]));
    const scored = new Set((await lake.rows("scores")).map(({ session }) => session));
    expect(series(rows, "score", "coverage").map(({ value }) => value)).toEqual(
      lake.days.slice(0, 71).map((day) => Number(scored.has(day))),
    );
    expect(series(rows, "score", "ic").length).toBeGreaterThan(30);
  },
  SLOW,
);

it(
  "still finds live scores after a new master has given their rows other ids",
  async () => {
    const others = {
      ranker: { kind: "model", from: "panel", label: "fwd", minSessions: 15 },
      scores: { kind: "predictions", from: "ranker" },
      watch: { kind: "monitor", from: "scores" },
    };
    const features = { ret: { return: 1 } };
    const securities = Array.from({ length: 12 }, (_, i) => `ID${i},S${i},2020-01-01,`);
    const lake = monitored({ to: "2025-03-31", features, others, securities });
    const panel = { features, labels: { fwd: { horizon: 3 } } };
    lake.setPanel({ ...panel, securities: undefined });
    for (const night of [35, 36, 37]) await lake.night(night);
    lake.setPanel(panel);
    expect((await lake.night(38)).problems).toEqual([]);
    const kept = (await lake.rows("scores")).filter(({ security_id }) => security_id === "S0");
    expect(kept.map(({ session }) => session)).toEqual(lake.days.slice(35, 38));
    const coverage = series(await lake.rows("watch"), "score", "coverage");
    expect(coverage.slice(35).map(({ value }) => value)).toEqual([1, 1, 1, 1]);
  },
  SLOW,
);

it(
  "only warns of an episode that was long over when it was first built, and never of one that it lived through",
  async () => {
    const features = { shares: { sql: "nullif(volume, 7777)" } };
    const days = Array.from({ length: 430 }, (_, i) => new Date(Date.UTC(2023, 0, 1 + i)).toISOString().slice(0, 10));
    const severities = [];
    for (const nights of [[429], [20, 429]]) {
      const lake = monitored({ days, symbols: 3, features });
      let outcome = null;
      for (const night of nights)
        outcome = await lake.night(night, (bar, at) => (at >= 40 && at < 50 ? { ...bar, volume: 7777 } : bar));
      expect(outcome.problems).toMatchObject([
        { session: days[42], message: expect.stringContaining(`over by ${days[52]}`) },
      ]);
      severities.push(outcome.problems[0].severity);
    }
    expect(severities).toEqual(["warning", "error"]);
  },
  SLOW,
);

it(
  "finds a signal that dies, and a unit that changes one filing at a time",
  async () => {
    const days = sessions("2025-01-02", "2025-07-31");
    // Each symbol files on the first day, and then every 40 sessions on a day of its own.
    const fundamentals = Array.from({ length: 20 }, (_, i) =>
      [0, 2 + 2 * i, 42 + 2 * i, 82 + 2 * i].map((at, n) => {
        const end = ["2024-03-31", "2024-06-30", "2024-09-30", "2024-12-31"][n];
        return `S${i},${end},${days[at]}T12:00:00Z,sales,${(100 + i + n) * (at >= 100 ? 1000 : 1)},quarter`;
      }),
    ).flat();
    const features = { shares: { sql: "volume" }, sales: { fundamental: "sales" }, ticker: { sql: "symbol" } };
    const lake = monitored({ to: days.at(-1), symbols: 20, features, fundamentals });
    const opens = new Map(lake.bars.map(({ symbol, session, open }) => [`${symbol} ${session}`, open]));
    const { problems } = await lake.night(135, (bar, at) => {
      const [entry, exit] = [1, 4].map((later) => opens.get(`${bar.symbol} ${days[at + later]}`));
      return at < 50 ? { ...bar, volume: bar.volume + Math.round(40_000 * (exit / entry - 1)) } : bar;
    });
    expect(problems).toMatchObject([
      { message: expect.stringMatching(/shares lost its skill \(IC 0\.[678]/) },
      { session: days[100], message: expect.stringContaining("the filed sales changed in size") },
    ]);
    expect(days.slice(54, 64)).toContain(problems[0].session);
  },
  SLOW,
);

it(
  "looks behind ranks, sums of quarters and helpers, at the filings, releases and bars",
  async () => {
    const days = sessions("2025-01-02", "2025-09-30");
    const ends = ["2023-03", "2023-06", "2023-09", "2023-12", "2024-03", "2024-06", "2024-09", "2024-12"];
    // A year on the first day, and then a quarter every 40 sessions. Costs stop from 60, and sales shrink from 140.
    const fundamentals = Array.from({ length: 20 }, (_, i) =>
      ends.flatMap((month, n) => {
        const at = n < 4 ? 0 : 2 + 2 * i + 40 * (n - 4);
        const line = (field, value) => `S${i},${month}-30,${days[at]}T12:00:00Z,${field},${value},quarter`;
        return [line("sales", (100 + i + n) / (at >= 140 ? 1000 : 1)), line("costs", at >= 60 ? "" : 50 + i + n)];
      }),
    ).flat();
    const features = {
      _sales: { fundamental: "sales", ttm: true },
      _rate: { asof: "macro", tolerance: "10d" },
      _ret: { return: 5 },
      big: { rank: "_sales" },
      costs: { fundamental: "costs" },
      dear: { sql: "(_ret > _rate / 1e6)::double" },
    };
    const macro = { kind: "series", calendar: "XNYS", source: { type: "files", path: "macro.csv" } };
    const others = { macro, watch: { kind: "monitor", from: "panel" } };
    const lake = monitored({ to: days.at(-1), symbols: 20, features, fundamentals, others });
    const releases = days.map((day, at) => `rate,${day},${day}T12:00:00Z,${(4 + at / 100) * (at >= 100 ? 100 : 1)}`);
    lake.write("macro.csv", `field,period,available_at,value\n${releases.join("\n")}\n`);
    const inPence = (bar, at) =>
      at >= 30 && /^S[1-3]$/.test(bar.symbol) ? { ...repriced(bar, 100), volume: bar.volume } : bar;
    const { problems } = await lake.night(160, inPence);
    expect(problems.map(({ session, message }) => [days.indexOf(session), message])).toEqual([
      [30, expect.stringContaining("the bars' close changed in size for some members (3 values grew")],
      [62, expect.stringContaining("the filed costs lost its values for some members (2 values went missing)")],
      [100, expect.stringContaining("_rate changed in size (median 4.99 -> 500")],
      [140, expect.stringContaining("the filed sales changed in size for some members (1 value shrank")],
    ]);
    expect(new Set((await lake.rows("watch")).map(({ feature }) => feature))).toEqual(
      new Set(["big", "costs", "dear"]),
    );
  },
  SLOW,
);

it(
  "looks behind a rank of a helper's asof of other bars, of quotes and of a query, and passes over a split",
  async () => {
    const days = sessions("2025-01-02", "2025-04-30");
    const asof = { tolerance: "5d" };
    const helpers = {
      _other: { asof: "other", column: "volume", ...asof },
      _mid: { asof: "top", column: "mid", ...asof },
      _own: { asof: "query", column: "level", time: "session", ...asof },
      _index: { asof: "query", column: "points", time: "session", symbol: "S0", ...asof },
    };
    const ranks = ["other", "mid", "own"].map((name) => [name, { rank: `_${name}` }]);
    const features = { ...helpers, ...Object.fromEntries(ranks), high: { sql: "(_index > 0)::double" } };
    const from = (at, factor) => `if(session >= '${days[at]}', ${factor}, 1)`;
    const sourced = (kind, path) => ({ kind, calendar: "XNYS", start: days[0], source: { type: "files", path } });
    const others = {
      other: { ...sourced("bars", "other.csv"), interval: "1d", prices: "raw" },
      top: { ...sourced("quotes", "top.csv"), rules: { "thin-session": "off" } },
      query: {
        kind: "sql",
        query: `select symbol, session, close * ${from(60, 10)} as level, close * ${from(70, 100)} as points from bars`,
      },
      watch: { kind: "monitor", from: "panel" },
    };
    const lake = monitored({ to: days.at(-1), symbols: 8, features, others, actions: [`S3,${days[30]},split,10`] });
    const grown = (bar, at, factor) => (bar.session >= days[at] ? factor : 1);
    const volumes = lake.bars.map((bar) => ({ ...bar, volume: bar.volume * grown(bar, 40, 100) }));
    lake.write("other.csv", csv(volumes, LAYOUT.dailyMany));
    const quotes = lake.bars.map((bar) => {
      const [bid, ask] = [0, 0.01].map((more) => (bar.close + more) * grown(bar, 50, 100));
      return `${bar.symbol},${bar.session}T19:00:00Z,${bid},${ask},1,1`;
    });
    lake.write("top.csv", `symbol,ts,bid,ask,bid_size,ask_size\n${quotes.join("\n")}\n`);
    const split = (bar, at) => (bar.symbol === "S3" && at >= 30 ? repriced(bar, 0.1) : bar);
    const { problems } = await lake.night(days.length - 1, split);
    expect(problems.map(({ session, message }) => [days.indexOf(session), message])).toEqual([
      [40, expect.stringContaining("_other changed in size")],
      [50, expect.stringContaining("_mid changed in size")],
      // A date is known at its end.
      [61, expect.stringContaining("_own changed in size")],
      [71, expect.stringContaining("_index changed in size")],
    ]);
  },
  SLOW,
);

it.each([
  ["close", (bar) => ({ ...repriced(bar, 100), volume: bar.volume })],
  ["volume", (bar) => ({ ...bar, volume: bar.volume * 100 })],
])(
  "looks behind a rank at the %s of continuous series, and passes over their rolls",
  async (column, rescaled) => {
    const days = sessions("2025-01-02", "2025-03-31");
    const bars = ["A", "B", "C"].flatMap((prefix) =>
      randomCurve(prefix, days).map((bar) => ({
        ...(bar.session >= days[45] ? rescaled(bar) : bar),
        symbol: prefix + bar.symbol,
      })),
    );
    const roots = [...new Set(bars.map(({ symbol }) => symbol.slice(0, 3)))];
    const others = {
      panel: { kind: "research", from: "series", features: { _level: { sql: column }, dear: { rank: "_level" } } },
      watch: { kind: "monitor", from: "panel" },
    };
    const contracts = Object.fromEntries(roots.map((root) => [root, `${root}??`]));
    const { problems } = (await futures(bars, { contracts }, { others }).run()).watch;
    expect(problems).toMatchObject([
      { session: days[45], message: expect.stringContaining(`${column} changed in size`) },
    ]);
  },
  SLOW,
);

it(
  "tells once of a vendor's column that is filled with zeros for half of the members, and not of a flag",
  async () => {
    const days = sessions("2025-01-02", "2025-03-31");
    const signals = { kind: "series", calendar: "XNYS", source: { type: "files", path: "signals.csv" } };
    const features = Object.fromEntries(
      ["short", "flag"].map((field) => [field, { asof: "signals", field, tolerance: "5d" }]),
    );
    const others = { signals, watch: { kind: "monitor", from: "panel" } };
    const lake = monitored({ to: days.at(-1), symbols: 12, features, others });
    const lines = days.flatMap((day, at) =>
      Array.from({ length: 12 }, (_, i) => {
        const isOff = (from) => at >= from && i % 2 === 0;
        return `S${i},${day},${day}T12:00:00Z,${isOff(45) ? 0 : 5 + i + at / 100},${isOff(30) ? 0 : 1}`;
      }),
    );
    lake.write("signals.csv", `symbol,period,available_at,short,flag\n${lines.join("\n")}\n`);
    const { problems } = await lake.night(days.length - 1);
    expect(problems.map(({ session, message }) => [days.indexOf(session), message])).toEqual([
      [47, expect.stringContaining("short became 0 for some members (50% of its values)")],
    ]);
  },
  SLOW,
);

it.each([
  ["a new unit", [], [[30, expect.stringContaining("the filed eps changed in size for some members (1 value shrank")]]],
  ["a split", ["S3,2025-01-30,split,10"], []],
])(
  "tells by one filing's repetition of an earlier period whether a tenth of the earnings is %s",
  async (_, actions, expected) => {
    const days = sessions("2025-01-02", "2025-06-30");
    const ends = ["03-31", "06-30", "09-30", "12-31"];
    // Each filing repeats the quarter of a year before, and from the 30th session S3's are a tenth. S5 restates by a half.
    const fundamentals = Array.from({ length: 8 }, (_, i) =>
      ends.flatMap((end, n) => {
        const at = 27 + i + 28 * n;
        const line = (year, when, factor) =>
          `S${i},${year}-${end},${days[when]}T12:00:00Z,eps,${(0.31 + ((i + n + year) % 4)) * factor},quarter`;
        const unit = i === 3 ? 0.1 : 1;
        return [line(2023, 0, 1), line(2023, at, i === 5 ? 0.5 : unit), line(2024, at, unit)];
      }),
    ).flat();
    const features = { eps: { fundamental: "eps", unit: "per-share", tolerance: "900d" } };
    const securities = Array.from({ length: 8 }, (_, i) => `ID${i},S${i},2020-01-01,`);
    const lake = monitored({ to: days.at(-1), symbols: 8, features, fundamentals, actions, securities });
    const split = (bar) =>
      actions.length > 0 && bar.symbol === "S3" && bar.session >= "2025-01-30" ? repriced(bar, 0.1) : bar;
    const { problems } = await lake.night(days.length - 1, split);
    expect(problems.map(({ session, message }) => [days.indexOf(session), message])).toEqual(expected);
  },
  SLOW,
);

it.each([
  [10, 1],
  [40, 0],
])(
  "takes three splits of %i, %i sessions apart, for no change of unit",
  async (ratio, apart) => {
    const days = sessions("2025-01-02", "2025-03-31");
    const exDates = { S1: 35, S2: 35 + apart, S3: 35 + 2 * apart };
    const actions = Object.entries(exDates).map(([symbol, at]) => `${symbol},${days[at]},split,${ratio}`);
    const lake = monitored({ to: days.at(-1), symbols: 20, actions });
    const split = (bar, at) =>
      at >= exDates[bar.symbol] ? { ...repriced(bar, 1 / ratio), volume: bar.volume * ratio } : bar;
    expect((await lake.night(59, split)).problems).toEqual([]);
  },
  SLOW,
);

it(
  "finds volumes that are ten times larger for three members of twenty, behind their mean",
  async () => {
    const lake = monitored({ to: "2025-03-31", symbols: 20, features: { traded: { dollarVolume: 20 } } });
    const { problems } = await lake.night(59, (bar, at) =>
      /^S[1-3]$/.test(bar.symbol) ? scaled({ 45: 10 })(bar, at) : bar,
    );
    // Five sessions are the first to lift the mean of the six largest logarithms 5 times: 10 ^ (5 / 6) = 6.8.
    expect(problems).toMatchObject([
      { session: lake.days[49], message: expect.stringContaining("the bars' dollar volume changed in size for some") },
    ]);
  },
  SLOW,
);

describe("its keys", () => {
  it.each([
    [{ from: "bars" }, /Name a dataset of research or predictions/],
    [{ label: "fwd_5" }, /no label of panel. Did you mean "fwd"/],
    [{ features: ["rte"] }, /no feature of panel. Did you mean "ret"/],
  ])("refuse %j", async (monitor, message) => {
    await expect(monitored({ to: "2025-01-06", symbols: 1, monitor }).run()).rejects.toThrow(message);
  });

  it("need not say what a feature's definition does", () => {
    const definitions = {
      mom: { return: 252, skip: 21 },
      ranked: { rank: "mom" },
      busy: { sql: "avg(volume) over (w rows 19 preceding)" },
      size: { sql: "ln(close * (volume + 1))" },
      mixed: { sql: "ln(close) - ln(open)" },
    };
    expect(traitsOf(definitions, "ranked", 1)).toMatchObject({ delays: [21], windows: [231, 252] });
    expect([1, 4].map((steps) => traitsOf(definitions, "busy", steps).mean)).toEqual([20, 5]);
    expect(["size", "mixed"].map((name) => traitsOf(definitions, name, 1).base)).toEqual([Math.E, undefined]);
  });
});

it(
  "looks behind ranks at the master's attributes",
  async () => {
    const days = sessions("2025-01-02", "2025-04-30");
    const features = {
      _float: { attribute: "floating" },
      _sector: { attribute: "sector" },
      _ret: { return: 1 },
      _own: { sql: "_ret - avg(_ret) over (partition by session, _sector)" },
      big: { rank: "_float" },
      own: { rank: "_own" },
    };
    const keep = { floating: { type: "number" }, sector: { type: "text" } };
    const others = {
      securities: { kind: "securities", keep, source: { type: "files", path: "master.csv" } },
      watch: { kind: "monitor", from: "panel" },
    };
    const lake = monitored({ to: days.at(-1), features, others, securities: [] });
    const lines = Array.from({ length: 12 }, (_, i) => [
      `${i},S${i},${days[0]},${days[39]},${100 + i},K${i % 3}`,
      `${i},S${i},${days[40]},${days[59]},${1000 * (100 + i)},K${i % 3}`,
      `${i},S${i},${days[60]},,${1000 * (100 + i)},`,
    ]).flat();
    lake.write("master.csv", `security_id,symbol,valid_from,valid_to,floating,sector\n${lines.join("\n")}\n`);
    const { problems } = await lake.night(days.length - 1);
    expect(problems.map(({ session, message }) => [days.indexOf(session), message])).toEqual([
      [40, expect.stringContaining("_float changed in size")],
      [62, expect.stringContaining("_sector lost its values")],
    ]);
  },
  SLOW,
);
