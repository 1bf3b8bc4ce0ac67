/** `trabajo/` holds only what a partition still waits for. */

import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { csv, daily, LAYOUT, sessions } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { shrink, TINY } from "../../support/limits.ts";
import { dailyDataset, project } from "../../support/project.ts";

const DAYS = sessions("2025-03-03", "2025-06-30");
const BARS = daily("A", DAYS);

function history() {
  const lake = project({ datasets: { bars: dailyDataset({ start: DAYS[0], end: DAYS.at(-1) }) } });
  lake.write("A.csv", csv(BARS, LAYOUT.daily));
  return { ...lake, cli: cliOf(lake) };
}

test.each([
  ["held", {}],
  ["streamed", { ...TINY, held: { ...TINY.held, runRows: 64 } }],
])("it is empty after a run of %s files, good or bad", async (_, limits) => {
  shrink(limits);
  const lake = history();
  lake.write("B.csv", csv(daily("B", DAYS), LAYOUT.daily).slice(0, -25));
  lake.write("C.csv", "<html>Bad gateway</html>");
  expect((await lake.cli("run")).status).toBe(1);
  expect([await lake.rows("bars"), lake.files("trabajo")]).toMatchObject([{ length: 2 * DAYS.length - 1 }, []]);
});

test.each([
  ["kept", () => {}],
  ["lost", (path) => fs.rmSync(path)],
  ["damaged", (path) => fs.writeFileSync(path, fs.readFileSync(path).reverse())],
])("a run with --to leaves only the later months' rows, which load later if they are %s", async (_, spoil) => {
  const lake = history();
  expect((await lake.cli("run", "--to", "2025-05-31")).status).toBe(0);
  const june = BARS.filter(({ session }) => session >= "2025-06");
  expect(await lake.rows("bars")).toEqual(BARS.slice(0, -june.length));
  const left = Object.entries(lake.bytes("trabajo"));
  const isLeft = ({ close }) => left.some(([, bytes]) => bytes.includes(Buffer.from(Float64Array.of(close).buffer)));
  expect([BARS.slice(0, 3).some(isLeft), june.every(isLeft)]).toEqual([false, true]);

  for (const [path] of left) spoil(join(lake.lake, "trabajo", path));
  expect((await lake.cli("run")).status).toBe(0);
  expect([await lake.rows("bars"), lake.files("trabajo")]).toEqual([BARS, []]);
});

test("it is empty after a run with --to that leaves nothing out", async () => {
  const lake = history();
  await lake.cli("run", "--to", "2025-06-30");
  expect([await lake.rows("bars"), lake.files("trabajo")]).toEqual([BARS, []]);
});

test("new settings leave none of the rows that waited under the old", async () => {
  const lake = history();
  await lake.cli("run", "--to", "2025-03-31");
  lake.configure({ datasets: { bars: dailyDataset({ start: DAYS[0], end: DAYS.at(-1), priceScale: 2 }) } });
  await lake.cli("run", "--confirm");
  expect((await lake.rows("bars")).map(({ close }) => close)).toEqual(BARS.map(({ close }) => 2 * close));
  expect(lake.files("trabajo")).toEqual([]);
});
