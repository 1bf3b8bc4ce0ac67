import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { csv, daily, LAYOUT, sessions, weekdays } from "../../support/bars.ts";
import { spawnBarlake } from "../../support/cli.ts";
import { dailyDataset, intradayDataset, project } from "../../support/project.ts";

/** Only the built command has threads, so a run in this process is the reference. */
async function loadBothWays(dataset, files) {
  const [threaded, plain] = [0, 1].map(() => project({ datasets: { bars: dataset } }));
  for (const lake of [threaded, plain]) for (const [name, text] of files) lake.write(name, text);

  expect((await spawnBarlake(["run", "--json", "--config", threaded.file])).json().datasets).toEqual(await plain.run());
  const contentOf = (lake) =>
    Object.entries(lake.bytes("lago")).map(([path, bytes]) => [path, bytes.toString("base64")]);
  expect(contentOf(threaded)).toEqual(contentOf(plain));
  expect(threaded.files("trabajo")).toEqual([]);
  return threaded;
}

test("more small files than two batches hold load as on one thread", async () => {
  const dates = weekdays("2023-03-01", "2025-03-31");
  const files = dates.map((date) => [
    `AAA_${date}.csv`,
    `ts,open,high,low,close,volume\n${date}T00:00:00Z,2,3,1,2,9\n`,
  ]);
  const keys = { calendar: "weekdays", interval: "12h", missingBars: "allow", label: "start" };
  const threaded = await loadBothWays(intradayDataset({ ...keys, start: dates[0], end: dates.at(-1) }), files);
  expect(threaded.files("lago")).toHaveLength(dates.length);
});

test("large files load as on one thread, and a failure on another is the run's", async () => {
  const dates = sessions("2025-01-02", "2025-02-28");
  const padded = (symbol) => csv(daily(symbol, dates), LAYOUT.daily).replaceAll("\n", `,${"x".repeat(500_000)}\n`);
  const files = ["AAA", "BBB"].map((symbol) => [`${symbol}.csv`, padded(symbol).replace(/,x+/, ",note")]);
  const dataset = dailyDataset({ start: dates[0], end: dates.at(-1) });
  const threaded = await loadBothWays(dataset, files);
  expect(await threaded.rows("bars")).toHaveLength(2 * dates.length);

  fs.rmSync(join(threaded.lake, "crudo", threaded.files("crudo")[0]));
  threaded.configure({ datasets: { bars: { ...dataset, priceScale: 2 } } });
  const failed = await spawnBarlake(["run", "--confirm", "--config", threaded.file]);
  expect(failed).toMatchObject({ status: 3, stderr: expect.stringContaining("is missing or damaged") });
});

test("a partition of several row groups has the same bytes from another thread", async () => {
  const start = Date.parse("2025-06-16T13:30:00Z");
  const rows = Array.from(
    { length: 200_000 },
    (_, i) => `S${i % 7},${start + 100 * i},${10 + (i % 13) / 100},${1 + (i % 5)}`,
  );
  const source = { type: "files", path: "trades_{session}.csv" };
  const dataset = { kind: "trades", calendar: "XNYS", start: "2025-06-16", end: "2025-06-16", source };
  const threaded = await loadBothWays(dataset, [
    ["trades_2025-06-16.csv", `symbol,ts,price,size\n${rows.join("\n")}\n`],
  ]);
  expect(threaded.files("lago")).toHaveLength(1);
});
