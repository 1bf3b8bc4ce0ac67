import { expect, test } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { project, sql } from "../../support/project.ts";
import { loadFeed, rowsOf } from "./support.ts";

const DAY = "2025-06-16";
const TICKS = { kind: "trades", calendar: "XNYS", start: DAY, end: DAY, source: { type: "files", path: "feed" } };

/** 14:00 in UTC, and 10:00 in New York. */
const TEN = BigInt(Date.parse(`${DAY}T14:00:00Z`)) * 10n ** 6n;

/** A double cannot tell most of these from their neighbours, and rounds some up to the next millisecond. */
const NANOS = [0, 1, 2, 127, 128, 129, 999_998, 999_999, 1_000_000, 1_000_001, 123_456_789, 999_999_998, 999_999_999];

const nine = (nanos) => String(nanos).padStart(9, "0");
const table = (header, lines) => `symbol,${header},price,size\n${lines.map((line) => `A,${line},10,1\n`).join("")}`;
const epoch = (second, nanos) => TEN + BigInt(second * 1e9 + nanos);

// Enough rows that both readers of CSV have some.
const TIMES = Array.from({ length: 8 }, (_, second) => NANOS.map((nanos) => [second, nanos])).flat();
const spelt = (header, spell) =>
  table(
    header,
    TIMES.map(([second, nanos]) => spell(second, nanos)),
  );
const inLines = (spell) => TIMES.map((time) => `{"symbol":"A","ts":${spell(...time)},"price":10,"size":1}\n`).join("");

test.each([
  ["an epoch", spelt("ts", epoch)],
  ["a quoted epoch", spelt("ts", (s, n) => `"${epoch(s, n)}"`)],
  ["seconds with a fraction", spelt("ts", (s, n) => `${TEN / 10n ** 9n + BigInt(s)}.${nine(n)}`)],
  ["milliseconds with a fraction", spelt("ts", (s, n) => String(epoch(s, n)).replace(/\d{6}$/, ".$&"))],
  ["microseconds with a fraction", spelt("ts", (s, n) => String(epoch(s, n)).replace(/\d{3}$/, ".$&"))],
  ["a number in JSON", inLines(epoch)],
  ["ISO text in JSON", inLines((s, n) => `"${DAY}T14:00:0${s}.${nine(n)}Z"`)],
  ["ISO text without its last zeros", spelt("ts", (s, n) => `${DAY}T14:00:0${s}.${nine(n)}Z`.replace(/\.?0*Z/, "Z"))],
  ["ISO text with an offset", spelt("ts", (s, n) => `${DAY} 10:00:0${s}.${nine(n)}-04:00`)],
  ["ISO text with a short offset", spelt("ts", (s, n) => `${DAY} 10:00:0${s}.${nine(n)}-0400`)],
  ["local time", spelt("ts", (s, n) => `${DAY} 10:00:0${s}.${nine(n)}`)],
  ["a date and a time", spelt("date,time", (s, n) => `06/16/2025,10:00:0${s}.${nine(n)}`)],
  [
    "a pattern",
    spelt("ts", (s, n) => `16.06.2025 10:00:0${s}.${nine(n)}`),
    { dateFormat: "dd.MM.yyyy HH:mm:ss.SSSSSSSSS" },
  ],
])("ts_ns is exact from %s", async (_, file, keys = {}) => {
  const { lake, seen } = await loadFeed({ dataset: { ...TICKS, timezone: "America/New_York", ...keys }, file });
  expect(seen.outcome.problems).toEqual([]);
  const exact = TIMES.map((time) => epoch(...time));
  expect(rowsOf(lake).map(({ ts, ts_ns }) => [ts, ts_ns])).toEqual(exact.map((own) => [Number(own / 10n ** 6n), own]));
});

/** Each trade is its nanoseconds past ten, and its size. */
const tradesAt = (trades) =>
  `symbol,ts,price,size\n${trades.map(([at, size]) => `A,${epoch(0, at)},10,${size}\n`).join("")}`;

test.each([
  [
    "oldest first",
    [
      [1, 1],
      [2, 2],
      [2, 3],
      [3, 4],
      [4, 5],
    ],
  ],
  [
    "newest first",
    [
      [4, 5],
      [3, 4],
      [2, 3],
      [2, 2],
      [1, 1],
    ],
  ],
  [
    "oldest first but for two",
    [
      [1, 1],
      [2, 2],
      [2, 3],
      [4, 5],
      [3, 4],
    ],
  ],
  [
    "newest first but for two",
    [
      [3, 4],
      [4, 5],
      [2, 3],
      [2, 2],
      [1, 1],
    ],
  ],
])("trades a nanosecond apart, %s, are in the order of their times and then the file's", async (_, trades) => {
  const { lake } = await loadFeed({ dataset: TICKS, file: tradesAt(trades) });
  expect(rowsOf(lake).map(({ seq, size }) => [seq, size])).toEqual([0, 1, 2, 3, 4].map((i) => [BigInt(i), i + 1]));
});

test("a correction of one nanosecond reaches lago, query, explain and sql", async () => {
  const lake = project({
    datasets: { ticks: TICKS, last: { kind: "sql", query: "select max(ts_ns) as n from ticks" } },
  });
  const cli = cliOf(lake);
  const [first, old, corrected] = [1, 123_456_789, 123_456_790].map((at) => epoch(0, at));
  for (const [day, at] of [
    ["01", 123_456_789],
    ["02", 123_456_790],
  ]) {
    lake.setClock(`2025-07-${day}T00:00:00Z`);
    lake.write(
      "feed",
      tradesAt([
        [1, 1],
        [at, 2],
      ]),
    );
    expect((await lake.run()).ticks.loaded).toBe(1);
  }
  const stored = (dataset, column) =>
    sql(`select ${column} as n from read_parquet(?)`, [`${lake.lake}/lago/${dataset}/*/*`]);
  expect(await stored("ticks", "ts_ns")).toEqual([{ n: first }, { n: corrected }]);
  expect(await stored("last", "n")).toEqual([{ n: corrected }]);

  const asked = async (...args) => (await cli("query", "select ts_ns from ticks order by seq", ...args)).stdout;
  expect(await asked("--format", "csv")).toBe(`ts_ns\n${first}\n${corrected}\n`);
  expect(JSON.parse(await asked("--json", "--as-of", "2025-07-01T12:00:00Z"))).toEqual(
    [first, old].map((own) => ({ ts_ns: String(own) })),
  );

  const { revisions } = (await cli("explain", "ticks", DAY, "--json")).json();
  expect(revisions[1].values).toMatchObject([{ column: "ts_ns", old: String(old), new: String(corrected) }]);
  expect((await cli("explain", "ticks", DAY)).stdout).toContain(`ts_ns  ${old} -> ${corrected}`);
  expect((await cli("check")).status).toBe(0);
});
