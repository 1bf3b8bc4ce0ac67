/** Files that come after `init`, and that its paths may not have foreseen. */

import fs from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { csv, daily, LAYOUT } from "../../support/bars.ts";
import { zip } from "../../support/formats.ts";
import { DATES, init } from "./support.ts";

const WEEK = DATES.slice(0, 4);
const bars = (day) => csv([...daily("AAA", [day]), ...daily("BBB", [day])], LAYOUT.dailyMany);
const nightly = Object.fromEntries(WEEK.map((day) => [`eod_${day}.csv`, bars(day)]));

test.each([
  [`eod_${WEEK[1]}_corrected.csv`, 1],
  [`eod_${WEEK[1]} (1).csv`, 1],
  [`eod_${WEEK[1]}_2.csv`, 1],
  [`eod_${WEEK[1]}.csv.gz`, 1],
  [`eod_${WEEK[1]}.csv.md5`, 0],
  [`eod_${WEEK[1]}.csv.part`, 0],
  ["notes.csv", 0],
])("a later %s gives status %i", async (name, expected) => {
  const { own, cli, load } = await init(nightly);
  await load();
  own.write(name, name.endsWith(".gz") ? gzipSync(bars(WEEK[1])) : bars(WEEK[1]));
  const { status, stdout } = await cli("run");
  expect([status, stdout.includes("unclaimed-file")]).toEqual([expected, expected === 1]);
});

test("a zip's list of actions that was empty on most nights goes on loading", async () => {
  const night = (day, paid) =>
    zip({
      "prices.csv": bars(day),
      "dividends.csv": `symbol,ex_date,type,value\n${paid ? `${paid},${day},dividend,0.25\n` : ""}`,
    });
  const files = Object.fromEntries(WEEK.slice(0, 3).map((day, i) => [`eod_${day}.zip`, night(day, i === 1 && "AAA")]));
  const { own, stdout, load } = await init(files);
  expect(stdout).not.toMatch(/could not be loaded/);
  fs.writeFileSync(own.file, fs.readFileSync(own.file, "utf8").replace(`end: ${WEEK[2]}`, `end: ${WEEK[3]}`));
  own.write(`eod_${WEEK[3]}.zip`, night(WEEK[3], "BBB"));
  expect((await load("actions")).map(({ symbol }) => symbol)).toEqual(["AAA", "BBB"]);
});
