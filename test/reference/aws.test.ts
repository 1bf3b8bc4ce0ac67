/** Real vendor files give the same bytes on the emulated stack as in a folder. Needs `.ci/tools`. */

import fs from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { startEmulator } from "../support/emulator/emulator.ts";
import { dailyDataset, project } from "../support/project.ts";
import { reference } from "../support/reference.ts";

test("Nasdaq.com's histories", async () => {
  const emulator = await startEmulator();
  onTestFinished(emulator.stop);
  const nasdaq = dailyDataset({ path: "HistoricalData_{symbol}.csv", start: "2020-04-01", end: "2023-04-04" });
  const folder = project({ datasets: { nasdaq } });
  const stack = await emulator.deploy(folder.file);
  for (const name of ["AAPL", "MSFT", "NVDA"].map((symbol) => `HistoricalData_${symbol}.csv`)) {
    const bytes = fs.readFileSync(reference("vendors/nasdaq", name));
    folder.write(name, bytes);
    await stack.put(name, bytes);
  }
  expect(await stack.deliver(await stack.receive())).toMatchObject({ status: "SUCCEEDED" });
  await folder.run();
  expect(folder.files("lago")).toHaveLength(3 * 12 + 1);
  expect(await stack.bytes("lago")).toEqual(folder.bytes("lago"));
  expect(stack.denied()).toEqual([]);
}, 900_000);
