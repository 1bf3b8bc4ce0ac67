import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { csv, daily, edited, LAYOUT, sessions } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailyDataset, project } from "../../support/project.ts";

const DATES = sessions("2025-06-26", "2025-07-02");
const BARS = daily("ACME", DATES);
const config = (keys = {}) => ({ datasets: { daily: dailyDataset({ start: DATES[0], end: DATES.at(-1), ...keys }) } });
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const text = (bars) => csv(bars, LAYOUT.daily);

/** Delivers each version of the file in turn, with a run after each. */
async function after(versions, own = project(config())) {
  for (const version of versions) {
    own.write("ACME.csv", version);
    await own.run();
  }
  return cliOf(own)("manifest");
}

test("it shows each file's hash, and each partition's inputs, settings, output and steps", async () => {
  const own = project(config());
  const file = text(edited(BARS, 0, { high: 50 }));
  const { files, partitions } = (await after([file], own)).json().datasets.daily;
  const june = own.bytes("lago/daily")["month=2025-06/data.parquet"];
  expect(files).toEqual({ "ACME.csv": { sha256: sha256(file), bytes: file.length } });
  expect(partitions["month=2025-06"]).toEqual({
    inputs: [{ file: "ACME.csv", sha256: sha256(file) }],
    settings: expect.stringMatching(/^[0-9a-f]{64}$/),
    output: { key: expect.stringMatching(/^historial\//), sha256: sha256(june), bytes: june.length, rows: 2 },
    steps: { rowsIn: 3, loaded: 2, quarantined: 1, dropped: 0, droppedBy: {} },
  });
});

test("a lake corrected step by step equals one loaded fresh from the final file", async () => {
  const fresh = (await after([text(BARS)])).stdout;
  const row = fc.nat(BARS.length - 1);
  const earlier = fc.oneof(
    row.map((i) => text(edited(BARS, i, { volume: 11_111 }))),
    row.map((i) => text(edited(BARS, i, { high: 50 }))),
    row.map((i) => text(BARS.slice(0, i + 1))),
    fc.constantFrom("<html>Too many requests</html>", text(BARS), text(BARS.toReversed())),
  );
  const agrees = async (versions) => {
    expect((await after([...versions, text(BARS)])).stdout).toBe(fresh);
  };
  await fc.assert(fc.asyncProperty(fc.array(earlier, { minLength: 1, maxLength: 3 }), agrees), {
    seed: 1,
    numRuns: 12,
  });
});

test("earlier settings leave no trace", async () => {
  const own = project(config({ priceScale: 10 }));
  await after([text(BARS)], own);
  own.configure(config());
  await own.run({ confirm: true });
  own.configure(config({ due: "19:00" }));
  const fresh = await after([text(BARS)], project(config({ due: "19:00" })));
  expect((await after([text(BARS)], own)).stdout).toBe(fresh.stdout);
});

test("rows kept from an earlier delivery are traced to it", async () => {
  const [good, short, garbage] = [text(BARS), text(BARS.slice(1)), "<html>Error</html>"];
  const hashes = async (versions, month) =>
    (await after(versions)).json().datasets.daily.partitions[month].inputs.map((input) => input.sha256);
  expect(await hashes([good, short], "month=2025-06")).toEqual([sha256(good), sha256(short)].sort());
  expect(await hashes([good, short], "month=2025-07")).toEqual([sha256(short)]);
  expect(await hashes([good, garbage], "month=2025-07")).toEqual([sha256(good)]);
});
