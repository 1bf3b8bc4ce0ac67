/** Files that come after `init`, and that its paths may not have foreseen. */

import fs from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { csv, daily, LAYOUT } from "../../support/bars.ts";
import { zip } from "../../support/formats.ts";
import { DATES, history, init, symbolsOf } from "./support.ts";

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

const ID = ["ac97707d4c0e4b3f9d1e5a6b7c8d9e0f", "0f9e8d7c6b5a1e9d3f4b0e4cd70779ca"];
const dividend = (symbol) => `symbol,ex_date,type,value\n${symbol},${WEEK[0]},dividend,0.25\n`;

test.each([
  [`${ID[0]}-0.csv`, `${ID[1]}-0.csv`],
  ["dividends_page1.csv", "dividends_page2.csv"],
  ["part-0.csv", "part-1.csv"],
  ["data_0.csv", "data_1.csv"],
  ["dividends_02-10-2025.csv", "dividends_05-09-2025.csv"],
  ["dividends_10022025.csv", "dividends_09052025.csv"],
  ["dividends_Feb2025.csv", "dividends_May2025.csv"],
  ["div10FEB2025.csv", "div09MAY2025.csv"],
])("after %s, %s loads", async (first, later) => {
  const { own, load } = await init({ [first]: dividend("AAA") });
  own.write(later, dividend("BBB"));
  expect((await load()).map(({ symbol }) => symbol)).toEqual(["AAA", "BBB"]);
});

test("a file that differs in a number of unknown meaning asks", async () => {
  const { own, cli } = await init({ "dividends_2025-06-02_03.csv": dividend("AAA") });
  own.write("dividends_2025-06-04_05.csv", dividend("BBB"));
  expect(await cli("run")).toMatchObject({ status: 1, stdout: expect.stringContaining("unclaimed-file") });
});

test("the symbol of a writer's folder is decoded", async () => {
  const folders = ["%5EGSPC", "BRK%2FB", "IBM"].map((own) => [`symbol=${own}/${ID[0]}-0.csv`, history(own)]);
  const { settings, load } = await init(Object.fromEntries(folders));
  expect(settings.source.path).toBe("symbol={symbol}/*.csv");
  expect(symbolsOf(await load())).toEqual(["BRK/B", "IBM", "^GSPC"]);
});
