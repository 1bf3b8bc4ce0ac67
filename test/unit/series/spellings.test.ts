/** One field, security or symbol that a file writes in two ways. */

import { expect, test } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { load, MONTHLY, seriesLake } from "./support.ts";

const RELEASES = ["2023-11-01,2023-12-12", "2023-12-01,2024-01-11", "2024-01-01,2024-02-13"];
const table = (header, lines) => `${header}\n${lines.map((line) => `${line}\n`).join("")}`;
const KINDS = {
  series: (names) =>
    table(
      "period,available_at,field,value",
      names.flatMap((name, i) => (name ? `${RELEASES[i]},${name},30${i}` : [])),
    ),
  fundamentals: (names) =>
    table(
      "symbol,period_end,filed_at,field,value",
      names.map((name, i) => `A,${RELEASES[i]},${name},30${i}`),
    ),
};
const fieldsOf = ({ rows }) => rows.map((row) => row[3]);

for (const [kind, file] of Object.entries(KINDS)) {
  test.each([
    ["CPI", "cpi"],
    ["cpi", "CPI"],
    ["NetIncome", "Netincome"],
    ["CPI", "ＣＰＩ"],
    ["CPI", "CPI\u200B"],
    ["net income", "net_income"],
  ])(`${kind}: among %s, one %s asks until the file is corrected`, async (usual, stray) => {
    const lake = seriesLake({ kind });
    const first = await lake.deliver("2024-03-01", { "a.csv": file([usual, stray, usual]) });
    expect([first.rules, first.attention, fieldsOf(first)]).toEqual([["stray-spelling"], true, [usual, usual]]);
    expect(first.problems[0].message).toContain(`both ${usual} and ${stray}`);
    const second = await lake.deliver("2024-03-02", { "a.csv": file([usual, usual, usual]) });
    expect([second.attention, fieldsOf(second)]).toEqual([false, [usual, usual, usual]]);
  });

  test(`${kind}: fields does not drop another spelling in silence, and may list both`, async () => {
    const text = file(["cpi", "cpi", "CPI"]);
    const asked = await load(text, { kind, fields: ["CPI"] });
    expect([asked.rules, fieldsOf(asked)]).toEqual([["stray-spelling", "stray-spelling"], ["CPI"]]);
    const both = await load(text, { kind, fields: ["CPI", "cpi"] });
    expect([both.rules, fieldsOf(both)]).toEqual([[], ["cpi", "cpi", "CPI"]]);
    const off = await load(text, { kind, fields: ["CPI"], rules: { "stray-spelling": "off" } });
    expect([off.rules, fieldsOf(off)]).toEqual([[], ["CPI"]]);
  });

  test.each([
    ["CPI", "cpi_u", "CPI%"],
    ["ret-1", "ret+1", "ret1"],
    ["q_1_10", "q_11_0", "q1.10"],
  ])(`${kind}: %s, %s and %s are three fields`, async (...names) => {
    const loaded = await load(file(names), { kind });
    expect([loaded.rules, fieldsOf(loaded)]).toEqual([[], names]);
  });

  test(`${kind}: a spelling that where leaves out is no rival`, async () => {
    const loaded = await load(file(["CPI", "CPI", "cpi"]), { kind, where: { field: ["cpi"] } });
    expect([loaded.rules, fieldsOf(loaded)]).toEqual([[], ["cpi"]]);
  });
}

test("a revision under lag is not lost to another spelling", async () => {
  const file = (last) => `date,field,value\n2023-12-01,CPI,1\n2024-01-01,${last}\n`;
  const lake = seriesLake(MONTHLY);
  await lake.deliver("2024-02-20", { "a.csv": file("CPI,2") });
  const { rules, attention } = await lake.deliver("2024-02-25", { "a.csv": file("cpi,3") });
  expect([rules.includes("stray-spelling"), attention]).toEqual([true, true]);
});

test.each(["a.csv", "b.csv"])("a series that goes on in %s in another spelling asks", async (name) => {
  const lake = seriesLake();
  await lake.deliver("2024-01-20", { "a.csv": KINDS.series(["CPI", "CPI"]) });
  const { problems, attention } = await lake.deliver("2024-02-20", { [name]: KINDS.series(["", "", "cpi"]) });
  expect([problems, attention]).toMatchObject([[{ rule: "stray-spelling", file: name }], true]);
  expect((await cliOf(lake)("accept", "data", "--file", name, "--reason", "two fields")).status).toBe(0);
  expect((await lake.deliver("2024-02-21")).attention).toBe(false);
});

test.each([
  ["b.csv", "B", "netIncome", ["stray-spelling b.csv"]],
  ["a.csv", "A", "Net_Income", ["stray-spelling a.csv"]],
  ["b.csv", "B", "NetIncome", []],
])("a filing in %s of %s for %s, after one for NetIncome, gives %j", async (name, symbol, field, expected) => {
  const filing = (own, at, what) =>
    table("symbol,period_end,filed_at,field,value", [`${own},${RELEASES[at]},${what},3`]);
  const lake = seriesLake({ kind: "fundamentals" });
  await lake.deliver("2024-01-20", { "a.csv": filing("A", 0, "NetIncome"), "c.csv": filing("C", 0, "NetIncome") });
  const { problems, attention } = await lake.deliver("2024-02-20", { [name]: filing(symbol, 2, field) });
  expect([problems.map(({ rule, file }) => `${rule} ${file}`), attention]).toEqual([expected, expected.length > 0]);
});

const MASTER = { kind: "securities" };
const master = (...ids) =>
  table(
    "permno,ticker,from,to",
    ids.map((id, i) => `${id},T${i},202${i}-01-01,202${i}-12-31`),
  );
const idsOf = ({ rows }) => rows.map(([id]) => id);

test.each([
  [
    ["1001", "1001.0", "1002.00"],
    ["1001", "1001", "1002"],
  ],
  [
    ["1001.0", "1002.0"],
    ["1001", "1002"],
  ],
  [
    ["1001.0", "1001.1", "1001.10"],
    ["1001.0", "1001.1", "1001.10"],
  ],
  [
    ["001004", "037833E10", "10040"],
    ["001004", "037833E10", "10040"],
  ],
])("the ids %j load as %j", async (written, stored) => {
  const loaded = await load(master(...written), MASTER);
  expect([loaded.rules, idsOf(loaded)]).toEqual([[], stored]);
});

test.each([
  ["001004", "1004"],
  ["001004", "1004.0"],
  ["1004", '"1,004"'],
  ["US0378331005", "us0378331005"],
  ["123456789012", "1.23457E+11"],
])("among the id %s, one %s asks", async (usual, stray) => {
  const loaded = await load(master(usual, stray, usual), MASTER);
  expect([loaded.rules, idsOf(loaded)]).toEqual([["stray-spelling"], [usual, usual]]);
});

test.each([
  ["universe", "symbol,from", "2020-01-01"],
  ["securities", "symbol,id,from", "X,2020-01-01"],
  ["series", "symbol,period,available_at,field,value", "2024-01-01,2024-02-13,buzz,1"],
  ["fundamentals", "symbol,period_end,filed_at,field,value", "2024-01-01,2024-02-13,eps,1"],
])("%s: a symbol that was saved as a decimal asks, and rename mends it", async (kind, header, rest) => {
  const text = table(header, [`1001,${rest}`, `1002.0,${rest}`, `1.600000,${rest}`]);
  const asked = await load(text, { kind });
  expect([asked.problems, asked.rows.length]).toMatchObject([[{ rule: "stray-spelling", symbol: "1002.0" }], 2]);
  const mended = await load(text, { kind, rename: { stripSuffix: ".0" } });
  expect([mended.rules, mended.rows.flat().includes("1002")]).toEqual([[], true]);
});
