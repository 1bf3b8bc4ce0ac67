import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rebuildLake } from "../../../shared/history/rebuild.ts";
import { csv, daily, intraday, LAYOUT, sessions } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailyDataset, intradayDataset, project } from "../../support/project.ts";
import { deliver, fileOf, nova, WEEK, week } from "../check/support.ts";

const MADE = ["historial", "lago", "cuarentena"];
const contents = (lake) => MADE.map(lake.bytes);

function wipe(lake) {
  for (const folder of [...MADE, "trabajo"]) fs.rmSync(join(lake.lake, folder), { recursive: true, force: true });
  fs.rmSync(lake.inbox, { recursive: true });
}

test("every revision comes back byte for byte, each under its own settings, with the vendor gone", async () => {
  const lake = nova();
  const cli = cliOf(lake);
  deliver(lake, "NOVA", "2025-06-18", intraday("NOVA", "2025-06-18", { price: 10_000 }));
  await lake.run();
  for (const seed of [1, 0]) {
    deliver(lake, "NOVA", "2025-06-17", intraday("NOVA", "2025-06-17", { seed }));
    await lake.run();
  }
  await cli("accept", "bars", "2025-06-26", "--reason", "halt");
  await cli("retract", "bars", "2025-07-10", "--reason", "wrong");
  lake.configure({ datasets: { bars: intradayDataset({ end: "2025-07-11", priceScale: 2 }) } });
  await lake.run({ confirm: true });
  const before = contents(lake);
  wipe(lake);

  const { status, json } = await cli("rebuild", "--json");
  expect(status).toBe(0);
  expect(contents(lake)).toEqual(before);
  // 13 sessions at first, two corrections and one accepted; then the 13 again at the new scale.
  expect(json().datasets.bars).toMatchObject({ revisions: 13 + 2 + 1 + 13, restored: 13 + 1 + 1 + 13, faults: [] });
  expect((await cli("rebuild")).stdout).toBe(
    "bars: 29 revisions made again, to the same hashes\n  nothing was put back\n",
  );
});

test("damaged files are replaced, and strays are kept out of the way", async () => {
  const lake = week();
  const cli = cliOf(lake);
  await lake.run();
  const [history, current] = contents(lake);
  fs.writeFileSync(join(lake.lake, "historial", lake.files("historial")[0]), "damaged");
  fs.writeFileSync(fileOf(lake, `day=${WEEK[0]}`), "damaged");
  fs.writeFileSync(join(lake.lake, "lago/bars/mine.parquet"), "my only copy");
  fs.cpSync(fileOf(lake, `day=${WEEK[1]}`), fileOf(lake, "day=2025-06-28"));

  const report = (await cli("rebuild", "--json")).json().datasets.bars;
  expect(report).toMatchObject({ restored: 1, published: 1, strays: { length: 2 } });
  expect(contents(lake).slice(0, 2)).toEqual([history, current]);
  expect(fs.readFileSync(join(lake.lake, report.strays[1].movedTo), "utf8")).toBe("my only copy");
  expect((await cli("check")).status).toBe(0);
});

test("a lost delivery is named, and stops nothing else", async () => {
  const lake = week();
  await lake.run();
  for (const day of WEEK) lake.remove(`NOVA_${day}.csv`);
  const raw = lake.files("crudo")[0];
  fs.appendFileSync(join(lake.lake, "crudo", raw), "\n");
  const sound = contents(lake);
  expect((await cliOf(lake)("rebuild")).status).toBe(1);
  expect(contents(lake)).toEqual(sound);

  wipe(lake);
  const { status, json } = await cliOf(lake)("rebuild", "--json");
  expect(status).toBe(1);
  expect(json().datasets.bars.faults.map(({ key }) => key.split("/")[0])).toEqual(["crudo", "historial", "lago"]);
  expect(json().datasets.bars.faults[0].key).toBe(`crudo/${raw}`);
  expect(await lake.rows("bars")).toHaveLength(4 * 78);
});

test("a file that does not hash as recorded is reported, and not stored under that name", async () => {
  const lake = week({ end: WEEK[0] });
  await lake.run();
  wipe(lake);
  const { faults } = await lake.withLake(async ({ ports, config }) => {
    const list = async (log) =>
      (await ports.manifest.list(log)).map((entry) => {
        if (entry.body.file) entry.body.file.sha256 = "0".repeat(64);
        return entry;
      });
    return (await rebuildLake({ config, ports: { ...ports, manifest: { ...ports.manifest, list } } }, [], {})).bars;
  });
  expect(faults[0].message).toMatch(/hashes to [0-9a-f]{64}/);
  expect(lake.files("historial")).toEqual([]);
});

test("each delivery is read once, however many partitions and revisions it feeds", async () => {
  const lake = project({ datasets: { bars: dailyDataset({ start: "2025-01-02", end: "2025-12-31" }) } });
  for (const to of ["2025-12-30", "2025-12-31"]) {
    for (const symbol of ["A", "B", "C"])
      lake.write(`${symbol}.csv`, csv(daily(symbol, sessions("2025-01-02", to)), LAYOUT.daily));
    await lake.run();
  }
  const before = contents(lake);
  wipe(lake);
  const reads = [];
  await lake.withLake(async ({ ports, config }) => {
    const noted =
      (read) =>
      (key, ...rest) => {
        reads.push(key);
        return read(key, ...rest);
      };
    const store = { ...ports.store, get: noted(ports.store.get), open: noted(ports.store.open) };
    return (await rebuildLake({ config, ports: { ...ports, store } }, [], {})).bars;
  });
  expect(reads.filter((key) => key.startsWith("crudo/"))).toHaveLength(6);
  expect(contents(lake)).toEqual(before);
});

test("without a manifest it touches nothing", async () => {
  const lake = week();
  await lake.run();
  fs.rmSync(join(lake.lake, "manifiesto"), { recursive: true });
  expect(await cliOf(lake)("rebuild")).toMatchObject({ status: 2, stderr: expect.stringContaining("no manifest") });
  expect(lake.files("lago")).toHaveLength(5);
});
