/** A file that is too large to hold loads as it would if it were held. */

import { describe, expect, test } from "vitest";
import { TINY, under } from "../../support/limits.ts";
import { FORMATS, KINDS, messyFeed, ORDERS, PACKINGS, SYMBOLS } from "./feeds.ts";
import { loadFeed, rowsOf } from "./support.ts";

const SEEDS = Number(process.env.SEEDS ?? 3);

async function bothWays(feed, limits = TINY) {
  const held = await loadFeed(feed);
  const streamed = await under(limits, () => loadFeed(feed));
  expect(streamed.seen).toEqual(held.seen);
  return { ...streamed.seen, rows: rowsOf(streamed.lake) };
}

const inBytes = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));

describe.each(Object.keys(KINDS))("%s", (kind) => {
  const { dataset, columns, rowsOf: sent } = KINDS[kind];
  const all = SYMBOLS.flatMap(sent);
  const partitionOf = ({ session }) => session.slice(0, dataset.interval === "1d" ? 7 : 10);
  const expected = all
    .toSorted((a, b) => inBytes(partitionOf(a), partitionOf(b)) || inBytes(a.symbol, b.symbol))
    .map((row) => [row.symbol, Date.parse(row.ts), row.close ?? row.price, row.volume ?? row.size]);

  test.each([
    ["symbol by symbol", "plain"],
    ["interleaved", "gzip"],
    ["newest first", "zip"],
  ])("%s, %s: every row arrives", async (order, packing) => {
    const file = PACKINGS[packing](Buffer.from(FORMATS.CSV(ORDERS[order](all), columns)));
    const { rows, outcome } = await bothWays({ dataset, file });
    expect(outcome.problems).toEqual([]);
    expect(rows.map((row) => [row.symbol, row.ts, row.close ?? row.price, row.volume ?? row.size])).toEqual(expected);
  });

  test.each(Object.keys(FORMATS))("flaws in %s give the same rows, problems, steps and quarantine", async (format) => {
    const rules = new Set();
    for (let seed = 0; seed < SEEDS; seed++) {
      const limits = { ...TINY, held: { ...TINY.held, bytes: 2048 + 37 * seed, runRows: 64 + ((53 * seed) % 200) } };
      const { outcome } = await bothWays(messyFeed(seed, kind, format), limits);
      for (const { rule } of outcome.problems) rules.add(rule);
    }
    expect(rules.size).toBeGreaterThan(0);
  });
});

describe("a style that only late rows reveal", () => {
  const { dataset } = KINDS["daily bars"];
  const both = (early, late) => [...Array(300).fill(early), ...Array(300).fill(late)];
  async function load(early, late) {
    const lines = both(early, late).map((cells, i) => `S${1000 + i};${cells}\n`);
    return (await bothWays({ dataset, file: `symbol;date;open;high;low;close;volume\n${lines.join("")}` })).rows;
  }

  test("is the decimal mark of the rows before", async () => {
    const rows = await load("2025-06-02;1.250;1.500;1.125;1.375;1.000", "2025-06-02;10,5;11,5;9,5;10,25;2.000");
    expect(rows.map(({ close, volume }) => [close, volume])).toEqual(both([1375, 1000], [10.25, 2000]));
  });

  test("is the order of their day and month", async () => {
    const rows = await load("05/06/2025;10;11;9;10;1000", "30/06/2025;10;11;9;10;1000");
    expect(rows.map(({ session }) => session)).toEqual(both("2025-06-05", "2025-06-30").map(Date.parse));
  });
});

test("a symbol that fills several runs is held to the order of all its rows", async () => {
  const { dataset, columns, rowsOf: sent } = KINDS.trades;
  const [first, second, ...rest] = [0, 1, 2, 3].map((day) => sent("BIG").slice(130 * day, 130 * day + 130));
  const file = FORMATS.CSV([...second, ...first, ...rest.flat()], columns);
  const { outcome, rows } = await bothWays({ dataset, file });
  expect(outcome.problems).toMatchObject([first, second].map(([{ session }]) => ({ session, rule: "disordered-ts" })));
  expect(rows).toHaveLength(rest.flat().length);
});

describe("a file's end", () => {
  const { dataset, columns, rowsOf: sent } = KINDS["intraday bars"];
  const rows = ORDERS.interleaved(SYMBOLS.flatMap(sent));
  const text = FORMATS.CSV(rows, columns);
  const withRuns = (runRows) => ({ ...TINY, held: { ...TINY.held, runRows } });

  test.each([-1, 0, 1])("may lie %i rows past a run's, whole or cut", async (past) => {
    const limits = withRuns(rows.length - past);
    expect((await bothWays({ dataset, file: text }, limits)).rows).toHaveLength(rows.length);
    const cut = await bothWays({ dataset, file: text.slice(0, -20) }, limits);
    const { symbol, session } = rows.at(-1);
    expect(cut.outcome.problems).toMatchObject([{ rule: "truncated-file", symbol, session }]);
    expect(cut.rows).toHaveLength(rows.length - 26);
  });

  test.each([
    ["gzip", -6, "unreadable-file"],
    ["zip", 2000, "unreadable-file"],
  ])("shows damage in a %s, and none of the rows before it load", async (packing, at, rule) => {
    const file = Buffer.from(PACKINGS[packing](Buffer.from(text)));
    file[(file.length + at) % file.length] ^= 1;
    const { outcome, lago } = await bothWays({ dataset, file });
    expect([outcome.problems.map((problem) => problem.rule), lago]).toEqual([[rule], {}]);
  });

  test("may have a note below the table", async () => {
    const file = `${text}\nDownloaded from the vendor's site\n`;
    const { rows: loaded, outcome } = await bothWays({ dataset, file });
    expect([loaded.length, outcome.problems]).toEqual([rows.length, []]);
  });
});
