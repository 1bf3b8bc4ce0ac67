import { expect, test } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { intradayDataset } from "../../support/project.ts";
import { barsProject, DAYS, query, resampled } from "./support.ts";

const GRAPH = {
  "end-of-day": resampled("bars", "1d"),
  end: query('select max(close) as top from "end-of-day"'),
  apart: query("select 1 as n"),
};

async function states(cli, ...names) {
  const { datasets } = (await cli("lineage", "--json", ...names)).json();
  return Object.fromEntries(Object.entries(datasets).map(([name, { state }]) => [name, state]));
}

test("lineage gives each dataset's state, and status agrees", async () => {
  const lake = barsProject(GRAPH);
  const cli = cliOf(lake);
  expect(new Set(Object.values(await states(cli)))).toEqual(new Set(["never run"]));
  await lake.run();
  expect(await states(cli, "end-of-day")).toEqual({ bars: "current", "end-of-day": "current", end: "current" });
  expect((await cli("status")).status).toBe(0);
  expect((await cli("lineage")).stdout).toMatch(/end-of-day +resample +bars +3 +2025-07-01 +current/);

  lake.derive({ ...GRAPH, apart: query("select 2 as n") });
  expect((await states(cli)).apart).toBe("stale");
  expect((await cli("status", "apart")).status).toBe(1);

  lake.derive({ apart: query("select error('no')::int as n"), below: query("from apart") });
  lake.write(`NOVA_${DAYS[0]}.csv`, "ts,open,high,low,close,volume\n");
  expect((await cli("run")).status).toBe(1);
  expect(await states(cli)).toEqual({ bars: "attention", apart: "stopped", below: "waiting" });
});

test("as Mermaid, names that it would misread stay labels", async () => {
  const cli = cliOf(barsProject(GRAPH));
  const { stdout } = await cli("lineage", "--mermaid", "end");
  expect(stdout.trim().split("\n")).toEqual([
    "flowchart LR",
    '  d_bars["bars<br/>bars: never run"]',
    '  d_end_of_day["end-of-day<br/>resample: never run"]',
    '  d_end["end<br/>sql: never run"]',
    "  d_bars --> d_end_of_day",
    "  d_end_of_day --> d_end",
  ]);
  expect((await cli("lineage", "--format", "mermaid", "end")).stdout).toBe(stdout);
});

test("query reads a derived dataset now, and as it was", async () => {
  const lake = barsProject({ one: query("select 1 as n") });
  lake.setClock("2025-08-01T00:00Z");
  await lake.run();
  lake.derive({ one: query("select 2 as n") });
  lake.setClock("2025-08-03T00:00Z");
  await lake.run();
  const ask = async (...more) => (await cliOf(lake)("query", "from one", "--format", "json", ...more)).json();
  expect([await ask(), await ask("--as-of", "2025-08-02T00:00:00Z")]).toEqual([[{ n: 2 }], [{ n: 1 }]]);
});

test("a run that leaves outdated rows in a waiting dataset needs attention", async () => {
  const other = intradayDataset({ start: DAYS[0], end: DAYS[2] });
  const both = query("select sum(close) as total from (from bars union all from other)");
  const lake = barsProject({ other, both });
  const cli = cliOf(lake);
  expect((await cli("run", "bars")).status, "it has no rows that could mislead").toBe(0);
  await lake.run();

  lake.derive({ other: { ...other, priceScale: 2 }, both });
  lake.deliver(DAYS[0], 1);
  const { status, stdout } = await cli("run", "bars");
  expect(stdout).toContain("waits for other, which has not been run with its new settings");
  expect(status).toBe(1);
  expect((await cli("run", "--confirm")).status).toBe(0);
});

test("status does not call a dataset up to date that has never had a row", async () => {
  const splits = { kind: "actions", source: { type: "files", path: "splits.csv" } };
  const { stdout } = await cliOf(barsProject({ splits }))("status", "splits");
  expect(stdout).toMatch(/splits .* no rows yet/);
});
