import { expect, test } from "vitest";
import { csv, edited, intraday } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { intradayDataset, project } from "../../support/project.ts";

const DATE = "2025-06-16";
const BARS = intraday("ACME", DATE);
const config = (interval) => ({
  datasets: { fine: intradayDataset({ end: DATE }), coarse: { kind: "resample", from: "fine", interval } },
});

async function after(...versions) {
  const own = project(config("30m"));
  for (const bars of versions) {
    own.write(`ACME_${DATE}.csv`, csv(bars));
    await own.run();
  }
  return [own, cliOf(own)];
}

test("a derived dataset has a status, a table and a place in snapshots", async () => {
  const [, cli] = await after(BARS);
  expect((await cli("status")).stdout).toMatch(/coarse +1 of 1 .* 13 +2025-06-16 +up to date/);
  await cli("snapshot", "paper");
  for (const options of [[], ["--snapshot", "paper"]]) {
    expect((await cli("query", "select count(*) as n from coarse", "--json", ...options)).json()).toEqual([{ n: 13 }]);
  }
});

test("one that is behind its settings is stale, shows in a dry run, and holds up a snapshot", async () => {
  const [own, cli] = await after(BARS);
  own.configure(config("1h"));
  expect(await cli("status")).toMatchObject({ status: 1, stdout: expect.stringContaining("1 partition behind") });
  expect((await cli("run", "--dry-run")).stdout).toContain("coarse: up to 1 partition rebuilt");
  expect(await cli("snapshot", "paper")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("coarse has 1 stale"),
  });
});

test("the manifest names the revisions that it read, whatever came before them", async () => {
  const [[, fresh], [, corrected]] = [await after(BARS), await after(edited(BARS, 0, { volume: 7 }), BARS)];
  const manifest = await fresh("manifest");
  const { fine, coarse } = manifest.json().datasets;
  const { key, sha256 } = fine.partitions[`day=${DATE}`].output;
  expect(coarse.partitions[`day=${DATE}`].inputs).toEqual([{ file: key, sha256 }]);
  expect((await corrected("manifest")).stdout).toBe(manifest.stdout);
});
