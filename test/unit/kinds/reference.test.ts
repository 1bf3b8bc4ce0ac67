import { describe, expect, test } from "vitest";
import { project } from "../../support/project.ts";

async function load(kind, files, keys = {}) {
  const lake = project({ datasets: { data: { kind, source: { type: "files", path: "{symbol}.txt" }, ...keys } } });
  for (const [name, text] of Object.entries(files)) lake.write(`${name}.txt`, text);
  const read = async () => (await lake.rows("data")).map((row) => Object.values(row));
  return { lake, read, ...(await lake.run()).data, rows: await read() };
}

describe("securities", () => {
  const MASTER =
    "security_id,symbol,valid_from,valid_to\n007,NEW,2020-02-01,\n007,OLD,2010-01-04,2020-01-31\n8,OLD,2021-01-04,\n";

  test("keep ids as text, a renamed company as one and a reused ticker as two", async () => {
    expect(await load("securities", { master: MASTER })).toMatchObject({
      problems: [],
      rows: [
        ["007", "NEW", "2020-02-01", null],
        ["007", "OLD", "2010-01-04", "2020-01-31"],
        ["8", "OLD", "2021-01-04", null],
      ],
    });
  });

  test("a corrected interval replaces the symbol's, and a symbol that is dropped stays", async () => {
    const { lake, read } = await load("securities", { master: MASTER });
    lake.write("master.txt", "security_id,symbol,valid_from,valid_to\n007,NEW,2020-02-03,\n");
    expect((await lake.run()).data.problems).toMatchObject([{ rule: "kept-rows", symbol: "OLD", session: null }]);
    expect((await read()).map((row) => row[2])).toEqual(["2020-02-03", "2010-01-04", "2021-01-04"]);
  });

  test.each([
    [
      "1,AAA,2010-01-04,2015-01-02\n2,AAA,2015-01-02,\n",
      "1 (line 2) and 2 (line 3) both hold the ticker on 2015-01-02",
    ],
    ["1,AAA,2010-01-04,2009-01-02\n", "line 2 ends on 2009-01-02, before it begins on 2010-01-04"],
  ])("bad-interval refuses the symbol", async (rows, message) => {
    const loaded = await load("securities", {
      master: `security_id,symbol,valid_from,valid_to\n${rows}3,BBB,2010-01-04,\n`,
    });
    expect(loaded).toMatchObject({ attention: true, problems: [{ rule: "bad-interval", symbol: "AAA", message }] });
    expect(loaded.rows).toEqual([["3", "BBB", "2010-01-04", null]]);
  });

  test("a file for each security may give the last day under each ticker", async () => {
    const files = { one: "20100104,OLD\n20200131,OLD\n20501231,NEW\n" };
    expect((await load("securities", files, { header: ["valid_to", "symbol"] })).rows).toEqual([
      ["one", "NEW", "2020-02-01", "2050-12-31"],
      ["one", "OLD", "2010-01-04", "2020-01-31"],
    ]);
  });
});

test("a universe keeps re-entries and members from before start, and can take exclusive ends", async () => {
  const files = { index: "ticker,start_date,end_date\nAAA,1996-01-02,2001-03-01\nAAA,2010-01-04,\n" };
  const { rows } = await load("universe", files, { calendar: "XNYS", start: "2020-01-02", exclusiveEnd: true });
  expect(rows).toEqual([
    ["AAA", "1996-01-02", "2001-02-28"],
    ["AAA", "2010-01-04", null],
  ]);
});

describe("fundamentals", () => {
  const HEADER = "period_end,filed_at,field,value\n";
  const NEW_YORK = { calendar: "XNYS" };

  test("keep restatements, and know a date with no time at that day's end", async () => {
    const text = `${HEADER}2024-12-31,2025-01-30,eps,1.5\n2024-12-31,2025-07-01T12:00:00Z,eps,-1.25\n2025-03-31,2025-08-01 00:00:00,eps,2\n`;
    expect((await load("fundamentals", { AAA: text }, NEW_YORK)).rows).toEqual([
      ["AAA", "2024-12-31", "2025-01-31T04:59:59.999Z", "eps", 1.5, null],
      ["AAA", "2024-12-31", "2025-07-01T12:00:00Z", "eps", -1.25, null],
      ["AAA", "2025-03-31", "2025-08-02T03:59:59.999Z", "eps", 2, null],
    ]);
  });

  test("read a column for each field", async () => {
    const text =
      "date,period,filingDate,revenue,eps,other\n2024-12-31,FY,2025-01-30,100,,7\n2024-12-31,Q4,2025-01-30,30,0.5,7\n";
    const { rows } = await load("fundamentals", { AAA: text }, { fields: ["revenue", "eps"] });
    expect(rows.map((row) => row.slice(3).join()).sort()).toEqual([
      "eps,0.5,quarter",
      "revenue,100,year",
      "revenue,30,quarter",
    ]);
  });

  test("read companyfacts, telling periods by their length", async () => {
    const filed = { end: "2024-12-31", filed: "2025-01-30" };
    const income = [
      { ...filed, start: "2024-01-01", val: 40 },
      { ...filed, start: "2024-10-01", val: 9 },
    ];
    const facts = {
      "us-gaap": {
        Income: { units: { USD: income, EUR: [income[0]] } },
        Assets: { units: { USD: [{ ...filed, val: 5 }] } },
      },
    };
    const text = JSON.stringify({ cik: 1, entityName: "A", facts });
    const { rows } = await load("fundamentals", { AAA: text });
    expect(rows.map((row) => row.slice(3).join()).sort()).toEqual([
      "Assets,5,instant",
      "Income,40,year",
      "Income,9,quarter",
      "Income_EUR,40,year",
    ]);
    expect(rows[0][2]).toBe("2025-01-31T04:59:59.999Z");
    expect((await load("fundamentals", { AAA: text.slice(0, -20) })).problems).toMatchObject([
      { rule: "unreadable-file" },
    ]);
  });

  test.each([
    [
      "filed-early",
      "2025-03-31,2025-01-30,eps,1\n",
      "line 2 was filed on 2025-01-30, before its period ended on 2025-03-31",
    ],
    ["future-rows", "2024-12-31,2095-01-30,eps,1\n", "line 2 was filed in the future when delivered"],
    [
      "conflicting-figures",
      "2024-12-31,2025-01-30,eps,1\n2024-12-31,2025-01-30,eps,4\n",
      "eps for 2024-12-31 is filed at one time as 1 (line 2) and 4 (line 3)",
    ],
  ])("%s refuses the figure", async (rule, rows, message) => {
    const loaded = await load("fundamentals", { AAA: `${HEADER}${rows}2024-12-31,2025-01-30,sales,3\n` }, NEW_YORK);
    expect(loaded).toMatchObject({
      problems: [{ rule, message, severity: "error" }],
      rows: [expect.arrayContaining(["sales"])],
    });
  });
});

test("a problem of a universe that comes back is new again, though runs have a window", async () => {
  const lake = project({ datasets: { members: { kind: "universe", source: { type: "files", path: "*.csv" } } } });
  const told = [];
  for (const to of ["2019-01-02", "2019-01-02", "2021-01-04", "2019-01-02"]) {
    lake.write("members.csv", `symbol,valid_from,valid_to\nAAA,2020-01-02,${to}\n`);
    const { members } = await lake.run({ from: "2025-06-16" });
    told.push(members.new.problems.some((i) => members.problems[i].rule === "bad-interval"));
  }
  expect(told).toEqual([true, false, false, true]);
});
