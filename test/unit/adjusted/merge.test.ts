import { expect, onTestFinished, test } from "vitest";
import { parseDay } from "../../../shared/base/day.ts";
import { MERGED, mergeActions } from "../../../shared/derive/actions/merge.ts";
import { openDuckDb } from "../../../shared/table/duckdb.ts";

/** Each source is its rows of `date type value`, after an optional basis. */
async function merge(...sources) {
  const { connection, close } = await openDuckDb({ threads: "1" });
  onTestFinished(close);
  const bases = [];
  for (const [i, source] of sources.entries()) {
    await connection.run(`create table s${i} (symbol text, ex_date date, type text, value double)`);
    for (const row of source.filter((item) => typeof item === "string"))
      await connection.run(`insert into s${i} values ('A', ?, ?, ?)`, row.split(" "));
    bases.push({ dataset: `s${i}`, prices: "raw", asOf: "symbol", ...source.find((item) => item.prices) });
  }
  const found = await mergeActions({ connection, view: (name) => name }, bases, [], parseDay("2025-12-01"));
  const rows = await connection.runAndReadAll(`select concat_ws(' ', ex_date, type, value) from ${MERGED} order by 1`);
  return { actions: rows.getRowsJS().flat(), found };
}

test("an action that two sources state counts once, whatever their rounding", async () => {
  const first = ["2025-02-03 dividend 0.205", "2025-03-03 split 0.3333333"];
  const second = ["2025-02-03 dividend 0.21", "2025-03-03 split 0.333", "2025-05-05 dividend 0.3"];
  expect(await merge(first, second)).toEqual({ actions: [...first, second[2]], found: [] });
});

test.each([
  ["2025-02-03 dividend 0.25", "2025-02-03 dividend 0.26", 1],
  ["2025-02-03 split 2", "2025-02-03 split 3", 1],
  ["2025-02-03 dividend 0.25", "2025-02-04 dividend 0.25", 2],
])("%s against %s is a conflict, and neither is kept", async (one, other, problems) => {
  const { actions, found } = await merge([one], [other]);
  expect(actions).toEqual([]);
  expect(found.map(({ rule }) => rule)).toEqual(Array(problems).fill("conflicting-actions"));
  expect(found[0].message).toMatch(/s0 has .* on 2025-02-03, s1 has/);
});

test("equal payments on near days are two where one source states both", async () => {
  const both = ["2025-02-03 dividend 0.25", "2025-02-04 dividend 0.25"];
  expect(await merge(both, [both[1]])).toEqual({ actions: both, found: [] });
});

test("a split-adjusted dividend is brought back to cash by the splits that its vendor had applied", async () => {
  const splits = ["2025-03-03 split 4.0", "2025-09-02 split 2.0"];
  const adjusted = [{ prices: "split-adjusted", asOf: "2025-06-01" }, "2025-02-03 dividend 0.205"];
  const expected = { actions: ["2025-02-03 dividend 0.82", ...splits], found: [] };
  expect(await merge(adjusted, splits)).toEqual(expected);
  expect(await merge(adjusted, [...splits, "2025-02-03 dividend 0.82"])).toEqual(expected);
});

test("adjusted dividends need adjustedAsOf when a split follows their file", async () => {
  const { actions, found } = await merge(
    [{ prices: "split-adjusted" }, "2025-02-03 dividend 0.2"],
    ["2025-03-03 split 4"],
  );
  expect(actions).toEqual(["2025-03-03 split 4.0"]);
  expect(found).toMatchObject([{ severity: "error", remedy: expect.stringContaining("adjustedAsOf on s0") }]);
});

test("what lies after today is left for later, and no source gives no action", async () => {
  expect((await merge(["2025-12-01 split 2", "2025-12-02 split 3"])).actions).toEqual(["2025-12-01 split 2.0"]);
  expect(await merge()).toEqual({ actions: [], found: [] });
});
