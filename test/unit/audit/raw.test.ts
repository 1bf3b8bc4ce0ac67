import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { csv, daily, edited, LAYOUT, weekdays } from "../../support/bars.ts";
import { cliOf, startBarlake } from "../../support/cli.ts";
import { dailyDataset, project } from "../../support/project.ts";

const DATES = weekdays("2023-06-01", "2024-12-31");
const BARS = daily("AAA", DATES);
const hashOf = (bytes) => createHash("sha256").update(bytes).digest("hex");

/** Each version is run in turn. All but the first are long and alike enough to be kept as deltas. */
async function sent(...versions) {
  const eod = dailyDataset({ calendar: "weekdays", start: DATES[0], end: DATES.at(-1) });
  const lake = project({ datasets: { eod, closes: { kind: "sql", query: "select close from eod" } } });
  const texts = versions.map((bars) => csv(bars, LAYOUT.daily));
  for (const text of texts) {
    lake.write("AAA.csv", text);
    await lake.run({ datasets: ["eod"] });
  }
  return { lake, cli: cliOf(lake), texts };
}

test("every delivery comes back by its hash, whether it is kept whole or as a delta", async () => {
  const { lake, cli, texts } = await sent(...[-4, -3, -2, -3, -1].map((end) => BARS.slice(0, end)));
  expect(lake.files("crudo/eod").filter((path) => !path.startsWith("deltas/"))).toHaveLength(1);
  for (const text of texts) expect(await cli("raw", "eod", hashOf(text))).toMatchObject({ status: 0, stdout: text });
  const out = join(lake.dir, "copies/AAA.csv");
  expect(await cli("raw", "eod", hashOf(texts[2]).toUpperCase(), "--out", out)).toMatchObject({
    status: 0,
    stdout: "",
  });
  expect(fs.readFileSync(out, "utf8")).toBe(texts[2]);
  expect(fs.readdirSync(join(lake.dir, "copies"))).toEqual(["AAA.csv"]);
});

test("bytes that are no text, and more than are held at once, pass through a pipe unchanged", async () => {
  const { lake } = await sent();
  const bytes = Buffer.alloc(
    5_000_000,
    Uint8Array.from({ length: 251 }, (_, i) => 255 - i),
  );
  lake.write("AAA.csv", bytes);
  await lake.run({ datasets: ["eod"] });
  const child = await startBarlake(["raw", "eod", hashOf(bytes)], { cwd: lake.dir });
  expect(hashOf(await buffer(child.stdout))).toBe(hashOf(bytes));
});

test("explain and problems.json give the command for a delta, and the command works", async () => {
  const { lake, cli, texts } = await sent(BARS, edited(BARS, 5, { high: 1 }));
  const [first, second] = texts.map(hashOf);
  const { stdout } = await cli("explain", "eod", DATES[5]);
  expect(stdout).toContain(`raw    ${lake.lake}/crudo/eod/${first.slice(0, 2)}/${first}\n`);
  expect(stdout).toContain(`raw    barlake raw eod ${second} --config ${lake.file}\n`);
  const [, problems] = Object.entries(lake.bytes("cuarentena")).find(([path]) => path.endsWith("problems.json"));
  const { raw, command } = JSON.parse(problems);
  expect([raw, command]).toEqual([null, `barlake raw eod ${second}`]);
  expect((await cli(...command.split(" ").slice(1))).stdout).toBe(texts[1]);
});

test("not a byte is given of a delivery whose base is damaged", async () => {
  const { lake, cli, texts } = await sent(BARS.slice(0, -1), BARS);
  const [base] = lake.files("crudo/eod").filter((path) => !path.startsWith("deltas/"));
  fs.writeFileSync(join(lake.lake, "crudo/eod", base), texts[0].replace("2023-06-05", "2023-06-04"));
  const out = join(lake.dir, "copy.csv");
  for (const args of [[hashOf(texts[0])], [hashOf(texts[1])], [hashOf(texts[1]), "--out", out]]) {
    const stderr = expect.stringContaining("missing or damaged");
    expect(await cli("raw", "eod", ...args)).toMatchObject({ status: 3, stdout: "", stderr });
  }
  expect(fs.existsSync(out)).toBe(false);
});

test("a wrong request is refused in words", async () => {
  const { lake, cli, texts } = await sent(BARS);
  const hash = hashOf(texts[0]);
  for (const [result, words] of [
    [await cli("raw", "eod", "0".repeat(64)), "No delivery of eod has"],
    [await cli("raw", "eod", hash.slice(0, 8)), "all 64 characters"],
    [await cli("raw", "closes", hash), "is derived"],
    [await cli("raw", "eod", hash, "--out", join(lake.lake, "lago/eod/x.csv")), "inside the lake"],
    [await cli("raw", "eod", hash, "--out", lake.inbox), "is not a file"],
    [await cliOf(lake, { tty: true })("raw", "eod", hash), "Give --out FILE"],
  ])
    expect(result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(words) });
});
