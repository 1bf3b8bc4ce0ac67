import { describe, expect, test } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { project } from "../../support/project.ts";

async function load(files, keys = {}) {
  const lake = project({
    datasets: { actions: { kind: "actions", source: { type: "files", path: "{symbol}_*" }, ...keys } },
  });
  for (const [name, text] of Object.entries(files)) lake.write(name, text);
  const { actions } = await lake.run();
  return { lake, ...actions, rows: (await lake.rows("actions")).map((row) => Object.values(row).join(" ")) };
}

const PRICE_FILE = "Date,Close,Dividends,Stock Splits\n2025-03-03,10,0,0\n2025-03-04,10,0.25,1\n2025-03-05,5,,2\n";

test.each([
  ["type and value", "ex_date,type,value\n2025-03-05,Split,2\n2025-03-04,Cash Dividend,0.25\n", {}],
  ["a price file", PRICE_FILE, {}],
  [
    "named columns",
    "when;what;amt\n04.03.2025;dividendo;0,25\n05.03.2025;split;2\n",
    { dateFormat: "dd.MM.yyyy", columns: { ex_date: "when", type: "what", value: "amt" } },
  ],
])("reads %s", async (_, text, keys) => {
  expect(await load({ AAA_1: text }, keys)).toMatchObject({
    rows: ["AAA 2025-03-04 dividend 0.25", "AAA 2025-03-05 split 2"],
    problems: [],
  });
});

test("reads a ratio, reverse and fractional, and a constant type", async () => {
  const ratios = JSON.stringify([
    { date: "2025-03-05", numerator: 1, denominator: 8 },
    { date: "2025-04-01", numerator: 3, denominator: 2 },
  ]);
  expect((await load({ AAA_1: ratios })).rows).toEqual(["AAA 2025-03-05 split 0.125", "AAA 2025-04-01 split 1.5"]);
  const columns = { type: { constant: "dividend" }, value: "cash" };
  expect((await load({ AAA_1: "date,cash\n2025-03-04,0.5\n" }, { columns })).rows).toEqual([
    "AAA 2025-03-04 dividend 0.5",
  ]);
});

test("a run counts the dates that have actions", async () => {
  const { lake, loaded } = await load({ AAA_1: PRICE_FILE });
  expect(loaded).toBe(2);
  lake.write("BBB_1", "date,type,value\n2025-03-04,split,2\n2025-04-01,split,-2\n");
  expect((await lake.run()).actions).toMatchObject({ loaded: 1, unchanged: 1, quarantined: 1, unpublished: 0 });
});

test.each([
  ["split", "2025-03-31", "2025-04-22"],
  ["dividend", "2025-04-01", "2025-03-28"],
])("a %s whose date is corrected into another month stands once", async (type, wrong, right) => {
  const { lake } = await load({ AAA_1: `date,type,value\n${wrong},${type},2\n` });
  lake.write("AAA_1", `date,type,value\n${right},${type},2\n`);
  expect((await lake.run()).actions.problems).toEqual([]);
  expect(await lake.rows("actions")).toMatchObject([{ ex_date: right }]);
});

test("naming one column of a price file leaves the other out", async () => {
  expect((await load({ AAA_1: PRICE_FILE }, { columns: { split: "Stock Splits" } })).rows).toEqual([
    "AAA 2025-03-05 split 2",
  ]);
});

test("a split and a dividend of one day may come in two files, and an action stated twice counts once", async () => {
  const split = "date,type,value\n2025-03-05,split,2\n2025-03-05,split,2\n";
  const loaded = await load({ AAA_1: split, AAA_2: "date,type,value\n2025-03-05,dividend,1\n", AAA_3: split });
  expect(loaded).toMatchObject({ rows: ["AAA 2025-03-05 dividend 1", "AAA 2025-03-05 split 2"], problems: [] });
});

test("conflicting-actions: neither value loads, within a file or between two", async () => {
  const [two, three] = ["2025-03-05,split,2\n", "2025-03-05,split,3\n"];
  const header = "date,type,value\n";
  const within = await load({ AAA_1: header + two + three });
  expect(within).toMatchObject({
    rows: [],
    attention: true,
    problems: [{ rule: "conflicting-actions", session: "2025-03-05" }],
  });
  expect(within.problems[0].message).toBe("2 splits on one day: 2 (line 2), 3 (line 3)");

  const between = await load({ AAA_1: header + two, AAA_2: header + three });
  expect(between).toMatchObject({
    rows: [],
    problems: [{ rule: "conflicting-actions", message: "AAA_1 and AAA_2 give different values" }],
  });

  between.lake.write("AAA_1", header + three);
  expect((await between.lake.run()).actions).toMatchObject({ rows: 1, problems: [] });
});

const listOf = (type, days) =>
  `date,type,value\n${days.map((day) => `2025-${day.replace(/( |$)/, `,${type},`).replace(/,$/, ",2")}\n`).join("")}`;

/** Each action is `MM-DD`, with a value after a space if that is not 2. */
async function resend(type, first, second) {
  const { lake } = await load({ AAA_1: listOf(type, first) });
  lake.write("AAA_1", listOf(type, second));
  const errors = (await lake.run()).actions.problems.filter(({ severity }) => severity === "error");
  const days = async () => (await lake.rows("actions")).map(({ ex_date }) => ex_date.slice(5));
  return { lake, days, asks: errors.map(({ session, rule }) => `${session.slice(5)} ${rule}`) };
}

test.each([
  [
    "a dividend that moves by a day stands once",
    "dividend",
    ["01-02 1", "03-03"],
    ["01-02 1", "03-04"],
    ["01-02", "03-04"],
  ],
  ["or by a week", "dividend", ["01-02 1", "03-28"], ["01-02 1", "04-04"], ["01-02", "04-04"]],
  ["a repeat that the vendor takes out goes", "dividend", ["03-03", "03-04"], ["03-03"], ["03-03"]],
  ["a split that is put off stands once", "split", ["03-03"], ["03-24"], ["03-24"]],
  ["a dividend that gives way to one much later stays", "dividend", ["03-03"], ["03-31"], ["03-03", "03-31"]],
  [
    "a daily dividend that rolls off stays",
    "dividend",
    ["03-03", "03-04"],
    ["03-04", "03-05"],
    ["03-03", "03-04", "03-05"],
  ],
  ["a rolling list may be empty", "dividend", ["03-03"], [], ["03-03"]],
])("%s", async (_, type, first, second, expected) => {
  const { days, asks } = await resend(type, first, second);
  expect([await days(), asks]).toEqual([expected, []]);
});

test.each([
  ["from its middle", ["01-02", "04-02", "07-02"], ["01-02", "07-02"], "04-02"],
  ["from a weekly payer's middle", ["03-03", "03-10", "03-17"], ["03-03", "03-17"], "03-10"],
  ["from its end", ["01-02", "04-02"], ["01-02"], "04-02"],
  ["that may have rolled off or moved", ["06-02"], ["06-05"], "06-02"],
])("a list that comes again without a dividend %s keeps it and asks", async (_, first, second, day) => {
  for (const command of ["accept", "retract"]) {
    const { lake, days, asks } = await resend("dividend", first, second);
    expect([asks, (await days()).includes(day)]).toEqual([[`${day} missing-action`], true]);
    expect((await cliOf(lake)("status")).status).toBe(1);
    expect((await cliOf(lake)(command, "actions", `2025-${day}`, "--reason", "Asked the vendor")).status).toBe(0);
    expect((await lake.run()).actions).toMatchObject({ problems: [], attention: false });
    expect((await days()).includes(day)).toBe(command === "accept");
  }
});

test("a price file spans its first dividend, and an action that another file has is not missing", async () => {
  const { lake } = await load({ AAA_1: PRICE_FILE, AAA_2: "date,type,value\n2025-03-05,split,2\n" });
  lake.write("AAA_1", "Date,Close,Dividends,Stock Splits\n2025-03-03,10,0,0\n2025-03-04,10,0,0\n2025-03-05,5,0,0\n");
  const errors = (await lake.run()).actions.problems.filter(({ severity }) => severity === "error");
  expect(errors).toMatchObject([{ rule: "missing-action", session: "2025-03-04" }]);
});

test.each([
  ["reverse split,10", 0.1],
  ["Reverse Stock Split,0.1", 0.1],
  ["reverse split,10:1", 0.1],
  ["split,4:1", 4],
  ["split,1:10", 0.1],
  ["split,3/2", 1.5],
  ["split,2-for-1", 2],
  ["split,1 for 8", 0.125],
  ["Spin-off,1.5", 1.5],
  ["delisted,0", 0],
])("%s is %d", async (cells, value) => {
  const { lake, problems } = await load({ AAA_1: `date,type,value\n2025-03-04,dividend,0.25\n2025-03-05,${cells}\n` });
  expect([problems, await lake.rows("actions")]).toMatchObject([[], [{ value: 0.25 }, { value }]]);
  expect((await cliOf(lake)("check")).status).toBe(0);
});

test("a column of ratios is read, in JSON too, and what is no ratio is refused", async () => {
  const { rows, problems } = await load({
    AAA_1: "Date,Stock Splits\n2025-03-05,4:1\n",
    BBB_1: '[{"date":"2025-03-05","split":"1.000000/8.000000"}]',
    CCC_1: "date,type,value\n2025-03-03,dividend,1/2\n2025-03-04,split,1:0\n2025-03-05,forward split,0.5\n",
  });
  expect(rows).toEqual(["AAA 2025-03-05 split 4", "BBB 2025-03-05 split 0.125"]);
  expect(problems.map(({ rule }) => rule)).toEqual(Array(3).fill("bad-value"));
});

const paid = (...rows) => `date,type,value,currency\n${rows.map((row) => `2025-03-${row}\n`).join("")}`;
const [DOLLARS, CANADIAN] = ["03,dividend,1,usd", "04,dividend,2,CAD"];

test.each([
  [
    "one currency needs no key",
    { AAA_1: paid(CANADIAN, "05,split,2,USD", "06,dividend,3,"), BBB_1: paid(DOLLARS) },
    {},
    [],
  ],
  ["two in a file ask", { AAA_1: paid(DOLLARS, CANADIAN) }, {}, ["03", "04"]],
  ["two in two files ask", { AAA_1: paid(DOLLARS), AAA_2: paid(CANADIAN) }, {}, ["04"]],
  ["the key says which is right", { AAA_1: paid(DOLLARS, CANADIAN) }, { currency: "CAD" }, ["03"]],
  ["pence are not pounds", { AAA_1: paid("03,dividend,1,GBp", "04,dividend,2,GBP") }, { currency: "GBX" }, ["04"]],
])("foreign-currency: %s", async (_, files, keys, days) => {
  const { problems, rows } = await load(files, keys);
  expect(problems.map(({ session, rule }) => `${session} ${rule}`)).toEqual(
    days.map((day) => `2025-03-${day} foreign-currency`),
  );
  expect(rows.filter((row) => days.includes(row.slice(12, 14)))).toEqual([]);
});

test("a bad row is refused alone", async () => {
  const text =
    "date,type,value\n2025-03-03,rights,1\n2025-03-04,dividend,-1\n2025-03-05,split,\nsoon,split,2\n2025-03-07,split,2\n";
  const { rows, problems } = await load({ AAA_1: text });
  expect(rows).toEqual(["AAA 2025-03-07 split 2"]);
  expect(problems.map(({ session, rule }) => [session, rule])).toEqual([
    [null, "bad-value"],
    ["2025-03-03", "bad-value"],
    ["2025-03-04", "bad-value"],
    ["2025-03-05", "missing-values"],
  ]);
});

test("closed-ex-date loads with a warning, and an announced action is no problem", async () => {
  const loaded = await load(
    { AAA_1: "date,type,value\n2025-07-04,dividend,1\n2035-01-03,split,2\n" },
    { calendar: "XNYS" },
  );
  expect(loaded).toMatchObject({ attention: false, problems: [{ rule: "closed-ex-date", severity: "warning" }] });
  expect(loaded.rows).toHaveLength(2);
});

test("a list with no actions is no problem, but an empty file or other columns are", async () => {
  const { problems } = await load({ AAA_1: "[]", BBB_1: "", CCC_1: "date,close\n2025-03-03,1\n" });
  expect(problems.map(({ symbol, rule }) => [symbol, rule])).toEqual([
    ["BBB", "empty-file"],
    ["CCC", "columns"],
  ]);
});

test.each(["Final Dividend", "Interim", "Regular Cash", "Cash", "CD", "DVCA", "Return of Capital"])(
  "%s is a dividend",
  async (type) => {
    const text = `ex_date,type,value\n2025-03-04,${type},0.25\n`;
    expect(await load({ AAA_1: text })).toMatchObject({ rows: ["AAA 2025-03-04 dividend 0.25"], problems: [] });
  },
);

test.each(["Stock Dividend", "Bonus Issue", "Cash Merger"])(
  "%s is no cash dividend, and where leaves it out",
  async (type) => {
    const files = { AAA_1: `ex_date,type,value\n2025-03-04,${type},2\n2025-03-05,split,2\n` };
    expect((await load(files)).problems).toMatchObject([
      { rule: "bad-value", remedy: expect.stringContaining("where") },
    ]);
    expect(await load(files, { where: { type: ["split"] } })).toMatchObject({
      rows: ["AAA 2025-03-05 split 2"],
      problems: [],
    });
  },
);

describe("dividends that their file sends again", () => {
  const DATES = ["2024-05-09", "2024-08-09", "2024-11-12", "2025-02-10", "2025-05-09"];
  const list = (values) =>
    `ex_date,type,value\n${values.map((value, i) => `${DATES[i]},dividend,${value}\n`).join("")}`;
  const PAID = [1.67, 1.67, 1.67, 1.68];
  async function resent(...lists) {
    const { lake } = await load({ "AAA.csv": list(PAID) }, { source: { type: "files", path: "{symbol}.csv" } });
    for (const values of lists) {
      lake.write("AAA.csv", list(values));
      await lake.run();
    }
    return { lake, rules: (await lake.run()).actions.problems.map(({ rule }) => rule) };
  }

  test.each([100, 0.01])("times %d ask until they are accepted", async (factor) => {
    const { lake, rules } = await resent([...PAID, 1.68].map((value) => value * factor));
    expect(rules).toEqual(DATES.map(() => "changed-unit"));
    const cli = cliOf(lake);
    expect((await cli("accept", "actions", `${DATES[0]}..${DATES[4]}`, "--reason", "the right unit")).status).toBe(0);
    expect((await cli("run")).status).toBe(0);
  });

  test("do not ask once they are back in their unit, nor for one correction", async () => {
    expect((await resent([167, 167, 167, 168, 168], [...PAID, 1.68])).rules).toEqual([]);
    expect((await resent([1.67, 1.67, 1.67, 0.0168])).rules).toEqual([]);
  });
});
