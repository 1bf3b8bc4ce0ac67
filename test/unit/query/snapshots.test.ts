import { expect, test } from "vitest";
import { recordSettings } from "../../../shared/config/recorded.ts";
import { takeSnapshot } from "../../../shared/index.ts";
import { fetch } from "../../../shared/ingest/fetch.ts";
import { validate } from "../../../shared/ingest/validate.ts";
import { csv, daily, edited, LAYOUT } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailyDataset, parquetRows, project } from "../../support/project.ts";

const BARS = daily("ACME", ["2025-06-30", "2025-07-01"]);
const CORRECTED = edited(BARS, 0, { volume: 12_345 });

async function loaded() {
  const own = project({ datasets: { daily: dailyDataset({ start: "2025-06-30", end: "2025-07-01" }) } });
  const deliver = (bars) => own.write("ACME.csv", csv(bars, LAYOUT.daily));
  deliver(BARS);
  await own.run();
  return { own, cli: cliOf(own), deliver };
}

test("a snapshot outlives corrections, and its hash outlives its name", async () => {
  const { own, cli, deliver } = await loaded();
  const read = async (label) => (await cli("query", "from daily order by ts", "--snapshot", label, "--json")).json();
  const first = (await cli("snapshot", "paper", "--json")).json();
  deliver(CORRECTED);
  await own.run();
  expect(await read("paper")).toEqual(BARS);
  const files = (await cli("snapshot", "paper", "--files", "daily")).stdout.trimEnd().split("\n");
  expect((await Promise.all(files.map(parquetRows))).flat()).toEqual(BARS);

  const second = (await cli("snapshot", "paper", "--json")).json();
  expect(second.previous).toBe(first.sha256);
  expect(await read("paper")).toEqual(CORRECTED);
  expect(await read(first.sha256)).toEqual(BARS);
  expect(await read(first.sha256.slice(0, 8))).toEqual(BARS);
  expect((await cli("snapshot", "--json")).json().snapshots).toMatchObject([
    { sha256: first.sha256, names: [], rows: 2 },
    { sha256: second.sha256, names: ["paper"], rows: 2 },
  ]);
});

test("equal rows give an equal hash, whatever came before", async () => {
  const [plain, winding] = [await loaded(), await loaded()];
  for (const bars of [CORRECTED, BARS]) {
    winding.deliver(bars);
    await winding.own.run();
  }
  const hash = async ({ cli }, name) => (await cli("snapshot", name, "--json")).json().sha256;
  expect(await hash(winding, "a")).toBe(await hash(plain, "b"));
});

test("it is refused while a run is unfinished", async () => {
  const { own, cli, deliver } = await loaded();
  deliver(CORRECTED);
  for (const [step, message] of [
    [fetch, "1 unsettled delivery (ACME.csv)"],
    [validate, "stale partition"],
  ]) {
    await own.withLake(async ({ ports, config }) => {
      await step(ports, {
        ...(await recordSettings(ports, "daily", config.datasets.get("daily"))),
        names: ["ACME.csv"],
      });
    });
    expect(await cli("snapshot", "early")).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  }
  expect((await cli("snapshot", "--json")).json().snapshots).toEqual([]);
});

test.each([
  [["snapshot", "../x"], "cannot name a snapshot"],
  [["snapshot", "paper", "--files", "dialy"], 'Did you mean "daily"?'],
  [["query", "from daily", "--snapshot", "papr"], 'Did you mean "paper"?'],
  [["query", "from daily", "--snapshot", "paper", "--as-of", "2025-07-01T00:00Z"], "not both"],
])("%j is refused", async (args, message) => {
  const { cli } = await loaded();
  await cli("snapshot", "paper");
  expect(await cli(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test("where there is an index, the name and the hash each list the files' addresses", async () => {
  const { own, deliver } = await loaded();
  const take = () =>
    own.withLake(async (lake) => {
      lake.ports.indexRoot = "s3://bucket/";
      await lake.run();
      return (await takeSnapshot(lake, "paper")).sha256;
    });
  const listed = async (label) => {
    const lines = String(own.bytes("indice/snapshots.daily")[`snapshot=${label}/symlink.txt`]).trimEnd().split("\n");
    expect(lines).toEqual([expect.stringMatching(/^s3:\/\/bucket\/historial\//), expect.any(String)]);
    return (await Promise.all(lines.map((line) => parquetRows(line.replace("s3://bucket", own.lake))))).flat();
  };
  const first = await take();
  deliver(CORRECTED);
  await take();
  expect(await listed("paper")).toEqual(CORRECTED);
  expect(await listed(first)).toEqual(BARS);
});
