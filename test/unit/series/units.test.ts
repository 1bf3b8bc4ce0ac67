/** Filings and series that come again in another unit. */

import { describe, expect, test } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { MONTHLY, seriesLake } from "./support.ts";

describe.each([
  ["fundamentals", "symbol,period_end,filed_at,field,value"],
  ["series", "symbol,period,available_at,field,value"],
])("%s", (kind, header) => {
  const file = (first, second) =>
    `${header}\nA,2023-06-30,2023-08-01T12:00Z,sales,${first}\nA,2023-09-30,2023-11-01T12:00Z,sales,${second}\n`;
  const outcomeOf = ({ rules, rows }) => [rules.filter((rule) => rule !== "kept-rows"), rows.map((row) => row[4])];
  const FIRST = [1_234_567, -2_000_100];
  async function resent(values, name = "a_1.csv") {
    const lake = seriesLake({ kind });
    await lake.deliver("2024-02-29", { "a_1.csv": file(1_200_000, FIRST[1]) });
    await lake.deliver("2024-03-01", { "a_1.csv": file(...FIRST) });
    return { lake, outcome: outcomeOf(await lake.deliver("2024-03-02", { [name]: file(...values) })) };
  }
  const ASKS = [["changed-unit", "changed-unit"], FIRST];

  test("in thousands ask until the vendor goes back", async () => {
    const { lake, outcome } = await resent([1235, -2000]);
    expect(outcome).toEqual(ASKS);
    expect(outcomeOf(await lake.deliver("2024-03-03", { "a_1.csv": file(1236, -2000) }))).toEqual(ASKS);
    expect(outcomeOf(await lake.deliver("2024-03-04", { "a_1.csv": file(...FIRST) }))).toEqual([[], FIRST]);
  });

  test("load once they are accepted, and may then be corrected", async () => {
    const { lake } = await resent([1235, -2000]);
    expect((await cliOf(lake)("accept", "data", "2023-08-01..2023-11-01", "--reason", "Thousands")).status).toBe(0);
    expect(outcomeOf(await lake.deliver("2024-03-03", { "a_1.csv": file(1236, -2000) }))).toEqual([[], [1236, -2000]]);
  });

  test("ask under a later name too", async () => {
    expect((await resent([123_456_700, -200_010_000], "a_2.csv")).outcome).toEqual(ASKS);
  });

  test("that are restated, however far, load", async () => {
    expect((await resent([12_345_670, 3000])).outcome).toEqual([[], [12_345_670, 3000]]);
  });
});

describe("a series under lag", () => {
  const file = (values) => `date,CPI\n${values.map((value, i) => `2024-0${i + 1}-01,${value}\n`).join("")}`;
  const valuesOf = ({ rows }) => rows.map((row) => row[4]).sort((a, b) => a - b);
  async function resent(values) {
    const lake = seriesLake(MONTHLY);
    await lake.deliver("2024-03-16", { "a.csv": file([301, 302]) });
    return { lake, outcome: await lake.deliver("2024-04-16", { "a.csv": file(values) }) };
  }

  const outcomeOf = (outcome) => [[...new Set(outcome.rules)], valuesOf(outcome)];
  async function twiceInThousands() {
    const { lake, outcome } = await resent([306_000, 302_000, 303_000]);
    expect(outcomeOf(outcome)).toEqual([["changed-unit"], [301, 302]]);
    const next = await lake.deliver("2024-05-16", { "a.csv": file([306_000, 302_000, 303_000, 304_000]) });
    expect(outcomeOf(next)).toEqual([["changed-unit"], [301, 302]]);
    return lake;
  }

  test("that comes in another unit waits, with the periods that it adds, until the vendor goes back", async () => {
    const lake = await twiceInThousands();
    const back = await lake.deliver("2024-05-17", { "a.csv": file([306, 302, 303, 304]) });
    expect(outcomeOf(back)).toEqual([[], [301, 302, 302, 303, 304, 306]]);
    expect(back.rows.find((row) => row[4] === 303)[2]).toMatch(/^2024-05-17/);
  });

  test("or until the rule is turned off", async () => {
    const lake = await twiceInThousands();
    lake.change({ rules: { "changed-unit": "off" } });
    expect(outcomeOf(await lake.deliver("2024-05-17"))).toEqual([[], [301, 302, 302_000, 303_000, 304_000, 306_000]]);
  });

  test("keeps out one revision whose point has moved, and takes the period that comes with it", async () => {
    const { lake, outcome } = await resent([301, 30_200, 303]);
    expect(outcomeOf(outcome)).toEqual([["changed-unit"], [301, 302, 303]]);
    const mended = await lake.deliver("2024-04-17", { "a.csv": file([301, 302.5, 303]) });
    expect(outcomeOf(mended)).toEqual([[], [301, 302, 302.5, 303]]);
  });

  test("takes revisions of which only a few are 100 times the earlier value", async () => {
    const { outcome } = await resent([3.01, 5, 303]);
    expect([outcome.rules, valuesOf(outcome)]).toEqual([[], [3.01, 5, 301, 302, 303]]);
  });
});
