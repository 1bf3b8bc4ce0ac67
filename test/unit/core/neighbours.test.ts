import fc from "fast-check";
import { expect, test } from "vitest";
import { csv, daily, edited, intraday, LAYOUT, sessions } from "../../support/bars.ts";
import { dailyDataset, intradayDataset } from "../../support/project.ts";
import { memoryLakeOf, rulesOf, states } from "./support.ts";

const DATES = sessions("2025-06-24", "2025-08-15");

/** A history with a session for each price. */
const historyOf = (prices) =>
  csv(
    prices.flatMap((price, i) => daily("AAA", [DATES[i]], { price })),
    LAYOUT.daily,
  );

const verdicts = ({ problems }) => problems.map(({ session, rule }) => `${DATES.indexOf(session)} ${rule}`);

test.each([
  ["a crash of 80%", [100, 100, 20, 20], []],
  ["a spike up", [100, 100, 1000, 100, 100], ["2 price-spike"]],
  ["a spike down, just before the newest session", [100, 100, 1, 100], ["2 price-spike"]],
  ["a jump that lasts", [100, 100, 1, 1, 1, 1, 1, 1], ["2 price-jump"]],
  [
    "prices that alternate, any of which may be the wrong ones",
    [100, 100, 1, 100, 1, 100],
    [2, 3, 4].map((i) => `${i} price-spike`),
  ],
])("%s", async (_, prices, expected) => {
  const lake = memoryLakeOf(dailyDataset({ start: DATES[0], end: DATES[prices.length - 1] }));
  lake.write("AAA.csv", historyOf(prices));
  expect(verdicts(await lake.load())).toEqual(expected);
});

test.each([
  ["confirms", 1, { loaded: 2, unchanged: 4 }, "4 price-jump"],
  ["denies", 100, { loaded: 1, unchanged: 4, quarantined: 1 }, "4 price-spike"],
])("a far-off newest session is held, and the next month's first %s it", async (_, next, expected, verdict) => {
  const lake = memoryLakeOf(dailyDataset({ start: DATES[0], end: DATES[5] }));
  lake.write("AAA.csv", historyOf([100, 100, 100, 100, 1]));
  expect(await lake.load()).toMatchObject({
    watermark: DATES[3],
    problems: [{ message: expect.stringContaining("confirms") }],
  });
  lake.write("AAA.csv", historyOf([100, 100, 100, 100, 1, next]));
  const outcome = await lake.load();
  expect([states(outcome), verdicts(outcome)]).toEqual([expected, [verdict]]);
});

test("a held session is released by a run whose window is only the next one", async () => {
  const lake = memoryLakeOf(dailyDataset({ start: DATES[0], end: DATES[5] }));
  lake.write("AAA.csv", historyOf([100, 100, 100, 100, 1]));
  await lake.load();
  lake.write("AAA.csv", historyOf([100, 100, 100, 100, 1, 1]));
  await lake.load({ from: DATES[5], to: DATES[5] });
  const [june] = await lake.ports.manifest.list("revisions/bars");
  expect(june.body.file.rows).toBe(5);
});

test.each([
  ["a low off its own bar", { low: 1 }],
  ["a bar off its neighbours", { open: 1, high: 1, low: 1, close: 1 }],
])("within a session, %s is refused", async (_, changes) => {
  const lake = memoryLakeOf(intradayDataset({ start: DATES[0], end: DATES[0] }));
  lake.write(`AAA_${DATES[0]}.csv`, csv(edited(intraday("AAA", DATES[0]), 10, changes)));
  expect(await lake.load()).toMatchObject({
    rows: 0,
    problems: [{ rule: "price-spike", message: expect.stringContaining("14:20Z (line 12)") }],
  });
});

test("a half day is not thin, and a thinly traded symbol's quiet day is no news", async () => {
  const dates = DATES.slice(0, 9);
  const lake = memoryLakeOf(
    intradayDataset({ start: dates[0], end: dates[8], rules: { "thin-session": { ratio: 0.9 } } }),
  );
  for (const [i, date] of dates.entries())
    lake.write(`AAA_${date}.csv`, csv(intraday("AAA", date, { volume: i === 6 ? 1 : 20 })));
  const outcome = await lake.load();
  expect([states(outcome), rulesOf(outcome)]).toEqual([{ loaded: 9 }, []]);
});

test.each([
  ["a busy symbol is flagged, however its volume swings", 1_000_000, ["7 low-volume"]],
  ["a symbol that is often all but idle is not", 100, []],
])("a day with a twentieth of the median volume: %s", async (_, quiet, expected) => {
  const volumes = [quiet, quiet, quiet, 4e6, 4e6, 4e6, 4e6, 200_000];
  const lake = memoryLakeOf(dailyDataset({ start: DATES[0], end: DATES[7] }));
  const bars = daily("AAA", DATES.slice(0, 8)).map((bar, i) => ({ ...bar, volume: volumes[i] }));
  lake.write("AAA.csv", csv(bars, LAYOUT.daily));
  expect(verdicts(await lake.load())).toEqual(expected);
});

const night = fc.record({
  price: fc.constantFrom(100, 100, 100, 100, 1, 10_000),
  volume: fc.constantFrom(10_000, 10_000, 10_000, 10_000, 100),
  symbols: fc.constantFrom(5, 5, 5, 4, 1),
  broken: fc.constantFrom(false, false, false, true),
  /** Sessions since the file before, which may leave it out of reach. */
  after: fc.constantFrom(1, 1, 1, 1, 1, 2, 9),
  arrival: fc.nat(),
});

test("verdicts and bytes are the same in a backfill, night by night, and in any order", async () => {
  const fired = new Set();
  const property = fc.asyncProperty(
    fc.boolean(),
    fc.array(night, { minLength: 5, maxLength: 10 }),
    async (isDaily, nights) => {
      let at = 0;
      const files = nights.flatMap(({ symbols, broken, after, arrival, ...options }) => {
        at += after;
        const date = DATES[at];
        if (!date) return [];
        const bars = [..."ABCDE".slice(0, symbols)].flatMap((symbol) =>
          isDaily ? daily(symbol, [date], options) : intraday(symbol, date, { ...options, minutes: 120 }),
        );
        const text = csv(
          broken ? edited(bars, 0, { volume: -1 }) : bars,
          isDaily ? LAYOUT.dailyMany : LAYOUT.intradayMany,
        );
        return [{ name: `${date}.csv`, text, arrival }];
      });
      const load = async (batches) => {
        const rules = { "thin-session": { minSymbols: 3 } };
        const lake = memoryLakeOf(
          dailyDataset({ interval: isDaily ? "1d" : "2h", path: "{session}.csv", end: DATES.at(-1), rules }),
        );
        for (const batch of batches) {
          for (const { name, text } of batch) lake.write(name, text);
          await lake.load();
        }
        const { problems, gaps } = await lake.load();
        return { problems, gaps, files: await lake.ports.store.list("lago/") };
      };
      const backfill = await load([files]);
      for (const rule of rulesOf(backfill)) fired.add(rule);
      expect(await load(files.map((file) => [file]))).toEqual(backfill);
      expect(await load(files.toSorted((a, b) => a.arrival - b.arrival).map((file) => [file]))).toEqual(backfill);
    },
  );
  await fc.assert(property, { seed: 2, numRuns: 30 });
  expect([...fired].sort()).toEqual([
    "incomplete-session",
    "low-volume",
    "negative-volume",
    "price-jump",
    "price-spike",
    "silent-symbol",
    "thin-session",
  ]);
});

test.each([
  [
    "ends far off, and the next returns",
    [
      [1, 1],
      [1, 100],
      [1, 1],
    ],
    ["1 price-jump", "1 price-spike"],
    2,
  ],
  [
    "starts far off, and returns",
    [
      [1, 1],
      [100, 1],
      [1, 1],
    ],
    ["1 price-jump", "1 price-spike"],
    2,
  ],
  [
    "ends far off, and is the newest",
    [
      [1, 1],
      [1, 100],
    ],
    ["1 price-jump", "1 price-spike"],
    1,
  ],
  [
    "ends far off, and the next confirms it",
    [
      [1, 1],
      [1, 100],
      [100, 100],
    ],
    ["1 price-jump"],
    3,
  ],
])("an intraday session that %s", async (_, days, expected, loaded) => {
  const lake = memoryLakeOf(intradayDataset({ start: DATES[0], end: DATES[days.length - 1] }));
  for (const [i, prices] of days.entries()) {
    const [early, late] = prices.map((price) => intraday("AAA", DATES[i], { price }));
    lake.write(`AAA_${DATES[i]}.csv`, csv([...early.slice(0, 60), ...late.slice(60)]));
  }
  const outcome = await lake.load();
  expect([verdicts(outcome), outcome.loaded]).toEqual([expected, loaded]);
});
