/** Parts that share their hours, lie in a zip, or have a random id in their names. */

import { describe, expect, test } from "vitest";
import { zip } from "../../support/formats.ts";
import { lakeWith, tradesDataset, verdictsOf } from "./support.ts";

const DAYS = ["2025-06-11", "2025-06-12", "2025-06-13"];
const LAST = DAYS.at(-1);
const OFF = { rules: { "interleaved-files": "off" } };

/** A trade a minute from the open, at `second`, of which the size follows. */
function trades(day, second, { from = 0, to = 390, late = 0 } = {}) {
  const open = Date.parse(`${day}T13:30Z`) + second * 1000 + late;
  return Array.from(
    { length: to - from },
    (_, i) => `AAA,${new Date(open + (from + i) * 60_000).toISOString()},10,${100 + second}\n`,
  );
}
const csv = (lines) => `symbol,ts,price,size\n${lines.join("")}`;
const lakeOver = (days, files, keys) => lakeWith(tradesDataset({ start: days[0], end: days.at(-1), ...keys }), files);
const said = ({ problems }) => problems.map(({ session, rule, message }) => `${session} ${rule} ${message}`);
const lack = (text, day = LAST) => [`${day} incomplete-session the session is not complete: ${text}`];

describe("a file for each venue", () => {
  const venues = (day, seconds) =>
    Object.fromEntries(Object.entries(seconds).map(([name, at]) => [`${day}_${name}.csv`, csv(trades(day, at))]));
  const USUAL = { nyse: 1, arca: 2, bats: 3 };
  const withLast = (last, usual = USUAL) =>
    lakeOver(DAYS, { ...venues(DAYS[0], usual), ...venues(DAYS[1], usual), ...venues(LAST, last) }, OFF).load();

  test.each([[{ nyse: 1, arca: 2 }], [{ nyse: 1, nyse_v2: 1, arca: 2 }]])("is missed among %j", async (last) => {
    expect(said(await withLast(last))).toEqual(
      lack(`no file like ${DAYS[1]}_bats.csv has come, as one did for 2 of the 2 sessions before`),
    );
  });

  test("is missed where each session's venues were accepted one by one", async () => {
    const lake = lakeOver(DAYS, { ...venues(DAYS[0], USUAL), ...venues(DAYS[1], USUAL), ...venues(LAST, { nyse: 1 }) });
    await lake.load();
    for (const day of DAYS.slice(0, 2)) await lake.accept(day);
    expect(said(await lake.load())).toEqual([expect.stringMatching(/^2025-06-13 incomplete-session .* no file like/)]);
  });

  test("is not what an earlier copy of a growing tape is", async () => {
    const copies = DAYS.flatMap((day) => [
      [`${day}_evening.csv`, csv(trades(day, 1))],
      ...(day === LAST ? [] : [[`${day}_afternoon.csv`, csv(trades(day, 1, { to: 360 }))]]),
    ]);
    expect(await lakeOver(DAYS, Object.fromEntries(copies)).load()).toMatchObject({ problems: [], rows: 3 * 390 });
  });

  test("is missed if it is a copy of another's", async () => {
    expect(said(await withLast({ ...USUAL, arca: 1 }))).toEqual(
      lack(`${LAST}_arca.csv and ${LAST}_nyse.csv have the same rows, unlike before`),
    );
  });

  test.each([
    ["all come", USUAL, USUAL],
    ["one is renamed", { nyse: 1, arca: 2, cboe: 3 }, USUAL],
    ["one comes only as a second version", { nyse: 1, arca: 2, bats_v2: 3 }, USUAL],
    ["one always comes under two names", { ...USUAL, xnys: 1 }, { ...USUAL, xnys: 1 }],
  ])("is whole if %s", async (_, last, usual) => {
    expect(await withLast(last, usual)).toMatchObject({ problems: [], rows: 3 * 3 * 390 });
  });

  test.each([
    ["nyse_v2", { late: 1, to: 389 }],
    ["nyse_corrected", { late: 1, to: 389 }],
    ["again", { late: 1 }],
  ])("that comes again as %s with other times asks, and replaces only its own", async (name, how) => {
    const [file, lines] = [`${LAST}_${name}.csv`, trades(LAST, 1, how)];
    const lake = lakeOver([LAST], venues(LAST, { nyse: 1, arca: 2 }), OFF);
    await lake.load();
    lake.write(file, csv(lines));
    expect(verdictsOf(await lake.load())).toContain("error interleaved-files");
    expect(await lake.loaded()).toHaveLength(2 * 390);
    await lake.accept(LAST, { choice: file });
    expect(await lake.load()).toMatchObject({ attention: false });
    const loaded = await lake.loaded();
    expect([101, 102].map((own) => loaded.filter(({ size }) => size === own).length)).toEqual([lines.length, 390]);
  });

  test.each([
    [`${LAST}_nyse_v2.csv`, []],
    [`fixes/${LAST}_nyse.csv`, []],
    [`fixes/${LAST}.csv`, ["interleaved-files"]],
  ])("is not replaced by the correction of another's in %s", async (name, asked) => {
    const files = { ...venues(LAST, { nyse: 1 }), [`${LAST}_arca.csv`]: csv(trades(LAST, 2, { from: 1, to: 389 })) };
    const source = { type: "files", path: ["*.csv", "fixes/*.csv"] };
    const lake = lakeOver([LAST], files, { ...OFF, source, corrections: ["*_v2.csv", "fixes/*"] });
    await lake.load();
    lake.write(name, csv(trades(LAST, 1, { late: 1 })));
    const { problems, rows } = await lake.load();
    expect([problems.map(({ rule }) => rule), rows]).toEqual([asked, 390 + 388]);
  });

  test.each([
    ["a third of a small one's trades are like a large one's", 10, 390 + 30],
    ["a small file only repeats trades", 30, 390],
  ])("loads where %s", async (_, alike, rows) => {
    const small = [
      ...trades(LAST, 1, { from: 100, to: 100 + alike }),
      ...trades(LAST, 2, { from: 200, to: 230 - alike }),
    ];
    const files = { ...venues(LAST, { large: 1 }), [`${LAST}_small.csv`]: csv(small) };
    expect(await lakeOver([LAST], files, OFF).load()).toMatchObject({ problems: [], rows });
  });
});

/** The second is too short to leave a silence. */
const CUTS = [{ to: 200 }, { from: 200, to: 202 }, { from: 202 }];
const page = (day, i) => csv(trades(day, 0, CUTS[i]));

describe("numbered members of a zip", () => {
  const zipped = (names) => zip(Object.fromEntries(names.flatMap((name, i) => (name ? [[name, page(LAST, i)]] : []))));
  const KEYS = { path: "{session}*.zip/*.csv" };

  test.each([
    [["part1.csv", "", "part3.csv"], "part2.csv"],
    [["1of4.csv", "2of4.csv", "3of4.csv"], "4of4.csv"],
  ])("%j lack %s, until the zip comes whole", async (names, lacking) => {
    const lake = lakeOver([LAST], { [`${LAST}.zip`]: zipped(names) }, KEYS);
    expect(said(await lake.load())).toEqual(lack(`${LAST}.zip/${lacking} has not come`));
    lake.write(`${LAST}.zip`, zipped(["part1.csv", "part2.csv", "part3.csv"]));
    expect(await lake.load()).toMatchObject({ problems: [], attention: false, rows: 390 });
  });

  test("may be in two zips", async () => {
    const files = {
      [`${LAST}_a.zip`]: zipped(["1of3.csv", "2of3.csv"]),
      [`${LAST}_b.zip`]: zipped(["", "", "3of3.csv"]),
    };
    expect(await lakeOver([LAST], files, KEYS).load()).toMatchObject({ problems: [], rows: 390 });
  });

  test("with dates are missed in their own session", async () => {
    const members = Object.fromEntries(
      DAYS.flatMap((day) => CUTS.map((_, i) => [`${day}_part${i + 1}.csv`, page(day, i)])),
    );
    delete members[`${DAYS[1]}_part2.csv`];
    expect(said(await lakeOver(DAYS, { "all.zip": zip(members) }, { path: "all.zip/*.csv" }).load())).toEqual(
      lack(`all.zip/${DAYS[1]}_part2.csv has not come`, DAYS[1]),
    );
  });
});

describe.each([
  ["each file", (day, i) => `${day.slice(-2)}f3a${"bcd"[i]}7e-41c2-9d0b`],
  ["each write", (day) => `${day.slice(-2)}f3ab7e-41c2-9d0b`],
])("Spark's parts, with an id for %s,", (_, idOf) => {
  const without = (lost) => {
    const named = (day) => CUTS.map((_, i) => [`${day}/part-0000${i}-${idOf(day, i)}-c000.csv`, page(day, i)]);
    const files = DAYS.flatMap((day) => named(day).filter((_, i) => day !== LAST || i !== lost));
    return lakeOver(DAYS, Object.fromEntries(files), { path: "{session}/*.csv" }).load();
  };

  test("are whole", async () => {
    expect(await without()).toMatchObject({ problems: [], rows: 3 * 390 });
  });

  test("lack a short one", async () => {
    expect(said(await without(1))).toEqual([expect.stringMatching(/incomplete-session .*part-00001-.* has not come/)]);
  });
});

test("a browser's copies of one file call for no other", async () => {
  const files = Object.fromEntries(["", " (1)", " (3)"].map((copy) => [`${LAST}${copy}.csv`, csv(trades(LAST, 0))]));
  expect(await lakeOver([LAST], files, { path: "*.csv" }).load()).toMatchObject({ problems: [], rows: 390 });
});
