import { expect, test } from "vitest";
import { monthOfContract, spliceOf } from "../../../shared/base/contracts.ts";
import { csv, iso, LAYOUT } from "../../support/bars.ts";
import { project } from "../../support/project.ts";
import { contract, DAYS, flat, futures, JUNE, MARCH } from "./support.ts";

test.each([
  "NQ.v.0",
  "ES.c.1",
  "CL.N.12",
  "ES=F",
  "ESc1",
  "ESv1",
  "@ES#",
  "CME_MINI:ES1!",
  "@ES",
  "@ES.D",
  "CO1 Comdty",
])("%s is a vendor's splice, and no contract", (symbol) =>
  expect([spliceOf(symbol), monthOfContract(symbol, 0)]).toEqual([expect.any(Object), undefined]),
);

test.each(["ES", "ESV1", "esv1", "@ESH24", "@ES#C", "NQ.FUT", "BMW.F", "EURUSD=X", "ESH4 Index", "SPX Index", "PETR4"])(
  "%s is none",
  (symbol) => expect(spliceOf(symbol)).toBeUndefined(),
);

const told = ({ problems }) => problems.map(({ severity, rule, symbol }) => `${severity} ${rule} ${symbol}`);
const source = (path) => ({ type: "files", path });
const PANEL = { kind: "research", from: "bars", features: { ret: { return: 1 } } };

/** March's bars and then June's, under one symbol. */
const spliced = (symbol) => [...MARCH.slice(0, 3), ...JUNE.slice(3)].map((bar) => ({ ...bar, symbol }));

test.each([
  ["NQ.v.0", { prices: "raw" }, ["error spliced-series NQ.v.0"]],
  ["NQ.v.0", { prices: "raw", rename: { map: { "NQ.v.0": "NQ" } } }, ["error spliced-series NQ"]],
  ["NQ=F", { prices: "raw", rename: { stripSuffix: "=F" } }, ["error spliced-series NQ"]],
  ["NQ=F", { prices: "adjusted", symbols: { NQ: "NQ=F" } }, ["error spliced-series NQ"]],
  ["NQ1!", { prices: "raw" }, ["error spliced-series NQ1!"]],
  ["NQ1!", { prices: "adjusted" }, []],
])("%s with %j loads quietly, and a panel and adjusted bars give %j", async (symbol, keys, expected) => {
  const dates = { calendar: "XNYS", start: DAYS[0], end: DAYS[6] };
  const lake = project({
    datasets: {
      bars: { kind: "bars", interval: "1d", ...dates, source: source("bars.csv"), ...keys },
      acts: { kind: "actions", ...dates, source: source("acts.csv"), prices: "raw" },
      adjusted: { kind: "adjusted", from: "bars", actions: "acts" },
      panel: PANEL,
    },
  });
  lake.write("bars.csv", csv(spliced(symbol), LAYOUT.dailyMany));
  lake.write("acts.csv", `symbol,date,dividend\nOTHER,${DAYS[1]},1\n`);
  const { bars, panel, adjusted } = await lake.run();
  const errors = (outcome) => told(outcome).filter((one) => one.startsWith("error"));
  expect([told(bars), told(panel), errors(adjusted)]).toEqual([[], expected, expected]);
  expect(await lake.rows("panel")).toHaveLength(expected.length > 0 ? 0 : 7);
});

test("beside its contracts, a splice leaves their series and its panel alone, and no window may read it", async () => {
  const panel = { ...PANEL, from: "series" };
  const bars = [...MARCH, ...JUNE, ...contract("ES.c.0", [50, 51, 52, 53, 54, 55, 56], 30)];
  const lake = futures(bars, {}, { keys: { prices: "raw" }, others: { panel } });
  const outcomes = await lake.run();
  expect([told(outcomes.series), told(outcomes.panel)]).toEqual([[], []]);

  const es = { asof: "bars", symbol: "ES.c.0", column: "close", tolerance: "4d" };
  const features = { es, move: { sql: "es / lag(es) over w" } };
  await expect(async () => {
    lake.setSeries({}, { panel: { ...panel, features } });
    await lake.run();
  }).rejects.toThrow(/features\.es.* a window would see its rolls/s);
});

test.each([
  ["NQ*", "unknown-contract"],
  ["NQ??", "no-contracts"],
])("a continuous dataset of %s on a splice says what to download", async (pattern, rule) => {
  const { problems } = await futures(spliced("NQ.v.0"), { contracts: { NQ: pattern } }).build();
  expect(problems).toMatchObject([{ rule, remedy: expect.stringContaining("NQ.FUT") }]);
});

test("only bars that span midnight UTC mix two contracts of Databento's splice, and leaving it out settles that", async () => {
  // The session opens at 23:00 UTC, and has 23 hours.
  const hours = (symbol, level) =>
    Array.from({ length: 23 }, (_, i) =>
      flat(symbol, DAYS[0], level + i, 50 + i, { ts: iso(Date.parse(DAYS[0]) + (i - 1) * 3_600_000) }),
    );
  const keys = { kind: "bars", interval: "1h", calendar: "CME_EQUITY", start: DAYS[0], end: DAYS[0], label: "start" };
  const intervals = ["1h", "4h", "1d"];
  const made = intervals.map((interval) => [`by_${interval}`, { kind: "resample", from: "bars", interval }]);
  const datasets = (more) => ({ bars: { ...keys, source: source("*.csv"), ...more }, ...Object.fromEntries(made) });
  const lake = project({ datasets: datasets() });
  lake.write("bars.csv", csv([...hours("NQ.v.0", 1000), ...hours("ESH5", 500)], LAYOUT.intradayMany));
  const toldBy = (outcomes) => made.map(([name]) => told(outcomes[name]));
  const error = ["error spliced-series NQ.v.0"];
  expect(toldBy(await lake.run())).toEqual([[], error, error]);

  lake.configure({ datasets: datasets({ where: { symbol: "ES??" } }) });
  expect(toldBy(await lake.run({ confirm: true }))).toEqual([[], [], []]);
});
