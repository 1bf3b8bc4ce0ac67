import { expect, test } from "vitest";
import { bytesOf } from "../../../shared/base/content.ts";
import { Spool } from "../../../shared/base/spool.ts";
import { memoryScratch } from "../../../shared/store/memory.ts";
import { csv, edited, intraday } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { intradayDataset, project } from "../../support/project.ts";

const DAY = "2025-06-16";
const settings = (keys) => ({ datasets: { bars: intradayDataset({ end: DAY, ...keys }) } });

async function retracted() {
  const lake = project(settings());
  lake.write(`AAA_${DAY}.csv`, csv(intraday("AAA", DAY)));
  await lake.run();
  await cliOf(lake)("retract", "bars", DAY, "--reason", "a test feed");
  return lake;
}

test("new settings under which retracted rows would come back need --confirm", async () => {
  const lake = await retracted();
  lake.configure(settings({ priceScale: 0.01 }));
  const { status, stderr } = await cliOf(lake)("run");
  expect([status, await lake.rows("bars")]).toEqual([2, []]);
  expect(stderr).toContain("The new settings of bars would bring back rows that were retracted");
  expect(stderr).toContain(`78 rows in 1 slice back after being retracted: AAA ${DAY}`);
  await lake.run({ confirm: true });
  expect(await lake.rows("bars")).toHaveLength(78);
});

test("neither settings that leave a retraction in force nor a vendor's correction need it", async () => {
  const lake = await retracted();
  lake.configure(settings({ missingBars: "allow", label: "start" }));
  await lake.run();
  expect(await lake.rows("bars")).toEqual([]);
  lake.write(`AAA_${DAY}.csv`, csv(edited(intraday("AAA", DAY), 0, { volume: 9999 })));
  expect(Object.keys((await lake.run({ dryRun: true })).bars.changes)).toEqual(["added", "changed", "removed"]);
  await lake.run();
  expect(await lake.rows("bars")).toHaveLength(78);
});

test("settings that move loaded trades by less than a millisecond need it", async () => {
  const source = { type: "files", path: "trades.csv" };
  const timedBy = (ts) => ({
    datasets: { ticks: { kind: "trades", calendar: "XNYS", start: DAY, end: DAY, columns: { ts }, source } },
  });
  const lake = project(timedBy("sent"));
  lake.write("trades.csv", `symbol,sent,seen,price,size\nAAA,${DAY}T14:00:00.000100Z,${DAY}T14:00:00.000900Z,10,5\n`);
  await lake.run();
  lake.configure(timedBy("seen"));
  await expect(lake.run()).rejects.toThrow("1 row in 1 slice changed");
});

test("a function's scratch keeps what memory has no room for on disk, and reads it back", async () => {
  const [size, overflow] = [5 * 2 ** 20, new Spool()];
  const { store } = memoryScratch(overflow);
  const filled = (i) => ({ size, read: async (into) => void into.fill(i) });
  await Promise.all(
    [0, 1].map((odd) => store.put([0, 2, 4, 6, 8].map((i) => ({ key: `${i + odd}`, bytes: filled(i + odd) })))),
  );
  // Six of the ten fit 32 MiB.
  expect(overflow.size).toBe(4 * size);
  for (let i = 0; i < 10; i++) {
    expect((await bytesOf(await store.open(`${i}`))).equals(Buffer.alloc(size, i))).toBe(true);
    expect([...(await store.get(`${i}`, { offset: size - 2, length: 5 }))]).toEqual([i, i]);
  }
  overflow.discard();
});
