/** A part that has not come is missed, though no `{date}` says that it should. */

import { describe, expect, test } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { dailyDataset } from "../../support/project.ts";
import { lakeWith, tradesDataset } from "./support.ts";

/** New York is open from 13:30Z to 20:00Z on each. */
const WEEK = ["2025-06-09", "2025-06-10", "2025-06-11", "2025-06-12", "2025-06-13"];
const FRIDAY = WEEK.at(-1);

/** A trade of each symbol every `minutes`, from one time in UTC up to another. */
function trading(day, from, to, { minutes = 1, symbols = ["AAA"] } = {}) {
  const lines = ["symbol,ts,price,size"];
  for (let time = Date.parse(`${day}T${from}Z`); time < Date.parse(`${day}T${to}Z`); time += minutes * 60_000)
    for (const symbol of symbols) lines.push(`${symbol},${new Date(time).toISOString()},10,100`);
  return `${lines.join("\n")}\n`;
}

/** `parts` gives each name's arguments of `trading`. */
const filesOf = (days, parts) =>
  Object.fromEntries(
    days.flatMap((day) => Object.entries(parts).map(([name, rest]) => [`${day}_${name}.csv`, trading(day, ...rest)])),
  );

async function lacks(files, keys) {
  const days = Object.keys(files)
    .map((name) => name.slice(0, 10))
    .sort();
  const { problems, attention } = await lakeWith(
    tradesDataset({ start: days[0], end: days.at(-1), ...keys }),
    files,
  ).load();
  expect(attention).toBe(problems.some(({ severity }) => severity === "error"));
  return problems
    .filter(({ severity }) => severity === "error")
    .map(({ session, rule, message }) => `${session} ${rule} ${message.replace("the session is not complete: ", "")}`);
}

const [MORNING, NOON, LATE, ALL_DAY] = [
  ["13:30", "16:00"],
  ["16:00", "18:00"],
  ["18:00", "20:00"],
  ["13:30", "20:00"],
];
const AFTERNOON = ["16:00", "20:00"];

describe("a first session", () => {
  test.each([
    [{ am: MORNING }, "pm", "15:59Z to 20:00Z"],
    [{ PM: AFTERNOON }, "AM", "13:30Z to 16:00Z"],
    [{ morning: MORNING }, "afternoon", "15:59Z to 20:00Z"],
    [{ "01": MORNING, "03": LATE }, "02", "15:59Z to 18:00Z"],
    [{ part2: AFTERNOON }, "part1", "13:30Z to 16:00Z"],
    [{ 2: NOON, 3: ["18:00", "19:59"] }, "1", "13:30Z to 16:00Z"],
    [{ p2: NOON, p3: ["18:00", "19:59"] }, "p1", "13:30Z to 16:00Z"],
    [{ "1of3": MORNING, "2of3": NOON }, "3of3", "17:59Z to 20:00Z"],
    [{ AAA_am: MORNING, BBB_am: [...MORNING, { symbols: ["BBB"] }], AAA_pm: AFTERNOON }, "BBB_pm", "15:59Z to 20:00Z"],
  ])("in %j lacks %s", async (parts, name, times) => {
    expect(await lacks(filesOf([FRIDAY], parts))).toEqual([
      `${FRIDAY} incomplete-session ${FRIDAY}_${name}.csv has not come, and rows are lacking from ${times}`,
    ]);
  });

  test.each([
    [
      "a time of day",
      { 1330: MORNING, 1800: LATE },
      `the file before ${FRIDAY}_1800.csv has not come, and rows are lacking from 15:59Z to 18:00Z`,
    ],
    [
      "the end of files of one size",
      { 1: ["13:30", "15:30"], 2: ["15:30", "17:30"] },
      `${FRIDAY}_3.csv has not come, and rows are lacking from 17:29Z to 20:00Z`,
    ],
    ["some symbols", { 1: ALL_DAY, 3: [...ALL_DAY, { symbols: ["ZZZ"] }] }, `${FRIDAY}_2.csv has not come`],
  ])("lacks the part of %s", async (_, parts, message) => {
    expect(await lacks(filesOf([FRIDAY], parts))).toEqual([`${FRIDAY} incomplete-session ${message}`]);
  });

  test.each([
    [{ am: MORNING, pm: MORNING }, "pm", "am", "15:59Z to 20:00Z"],
    [{ am: AFTERNOON, pm: AFTERNOON }, "am", "pm", "13:30Z to 16:00Z"],
    [{ part1: MORNING, part2: MORNING, part3: LATE }, "part2", "part1", "15:59Z to 18:00Z"],
    [{ 1: MORNING, 2: LATE, 3: LATE }, "2", "3", "15:59Z to 18:00Z"],
  ])("in %j has %s as a copy of %s", async (parts, copy, original, times) => {
    expect(await lacks(filesOf([FRIDAY], parts))).toEqual([
      `${FRIDAY} incomplete-session ${FRIDAY}_${copy}.csv repeats ${FRIDAY}_${original}.csv, and rows are lacking from ${times}`,
    ]);
  });

  test.each([
    [{ 1: MORNING, 3: ["16:02", "20:00"] }, "2"],
    [{ part1: MORNING, part4: ["16:02", "20:00"] }, "part2"],
    [{ 1: MORNING, 4: ["16:02", "20:00"] }, "2"],
    [{ 0: MORNING, 1: NOON, 7: ["18:02", "20:00"] }, "2"],
    [{ part2: ["13:32", "20:00"] }, "part1"],
    [{ 2: ["13:32", "16:00"], 3: AFTERNOON }, "1"],
    [{ "1of2": ["13:30", "19:58"] }, "2of2"],
    [{ "1of3": ALL_DAY, "2of3": [...ALL_DAY, { symbols: ["MMM"] }] }, "3of3"],
    [{ part1: [...MORNING, { minutes: 50 }], part3: [...LATE, { minutes: 50 }] }, "part2"],
  ])("in %j lacks %s, though few rows or none seem lost", async (parts, name) => {
    expect(await lacks(filesOf([FRIDAY], parts))).toEqual([
      `${FRIDAY} incomplete-session ${FRIDAY}_${name}.csv has not come`,
    ]);
  });

  test("is whole without the file of an hour in which the market is closed", async () => {
    const hours = { "00": ["00:00", "01:00"], "01": ["01:00", "02:00"], "02": ["02:00", "03:00"] };
    const dataset = tradesDataset({ start: FRIDAY, end: FRIDAY });
    const lake = lakeWith(dataset, filesOf([FRIDAY], { ...hours, "04": ["04:00", "05:00"] }));
    const open = { [FRIDAY]: { open: "00:00", close: "05:00", breaks: [{ start: "03:00", end: "04:00" }] } };
    lake.configure({
      calendars: { weekdays: { open } },
      datasets: { bars: { ...dataset, calendar: "weekdays" } },
    });
    expect((await lake.load()).problems).toEqual([]);
  });

  describe("in pages of 500 rows", () => {
    // The second page and the last two each take under five minutes.
    const hours = [
      ["13:30", "16:00", 0.3],
      ["16:00", "16:02:05", 1 / 240],
      ["16:02:05", "19:55:25", 7 / 15],
      ["19:55:25", "19:57:30", 1 / 240],
      ["19:57:30", "20:00", 1 / 60],
    ];
    const [A, B, C, D, REST] = hours.map(([from, to, minutes]) => [from, to, { minutes }]);

    test.each([
      ["the last", { p1: A, p2: B, p3: C, p4: D }, "p5.csv has not come"],
      ["a short one", { p1: A, p3: C, p4: D, p5: REST }, "p2.csv has not come"],
      ["one for a copy", { p1: A, p2: A, p3: C, p4: D, p5: REST }, "p2.csv repeats"],
      ["the last for a copy", { part1: A, part2: B, part3: B }, "part3.csv repeats"],
      ["all but the first", { part1: A }, "part2.csv has not come"],
      ["the first two", { p3: C, p4: D, p5: REST }, "p2.csv has not come"],
    ])("lacks %s", async (_, parts, message) => {
      expect(await lacks(filesOf([FRIDAY], parts))).toEqual([expect.stringContaining(message)]);
    });

    test.each([
      ["a last that is not full", { p1: A, p2: B, p3: C, p4: D, p5: REST }],
      ["one part that has 500 rows by chance", { part1: [...ALL_DAY, { minutes: 0.78 }] }],
      ["the rest under another name", { p1: A, p2: B, p3: C, p4: D, rest: REST }],
      ["a new version of a page", { p1: A, p2: B, p2_v2: B, p3: C, p4: D, p5: REST }],
      ["numbered versions of an extract", { 1: C, 2: C, 3: C }],
    ])("is whole with %s", async (_, parts) => {
      expect(await lacks(filesOf([FRIDAY], parts))).toEqual([]);
    });

    test("is whole though their formats differ", async () => {
      const files = filesOf([FRIDAY], { p1: A, p2: B, p4: D, p5: REST });
      files[`${FRIDAY}_p3.txt`] = trading(FRIDAY, ...C);
      expect(await lacks(files, { path: "{session}_*" })).toEqual([]);
    });
  });

  test("lacks a file with no date, which had the end of one session and the start of the next", async () => {
    const lake = lakeWith(tradesDataset({ path: "*.csv", start: WEEK[0], end: WEEK[1] }), {
      "007.csv": trading(WEEK[0], ...MORNING),
      "009.csv": trading(WEEK[1], ...AFTERNOON),
    });
    expect((await lake.load()).problems).toMatchObject(
      Array(2).fill({ rule: "incomplete-session", message: expect.stringContaining("008.csv has not come") }),
    );
  });

  test.each([
    ["both halves", { am: MORNING, pm: AFTERNOON }],
    ["a morning of three trades, which may be all that there were", { am: [...MORNING, { minutes: 50 }] }],
    ["an afternoon under another name", { am: MORNING, rest: AFTERNOON }],
    ["an empty hour whose file has come", { 1: MORNING, 2: ["16:00", "16:01"], 3: LATE }],
    ["numbers that are times of day", { 1330: MORNING, 1600: NOON, 1800: LATE }],
    [
      "numbers that are tickers",
      { 7201: [...ALL_DAY, { symbols: ["7201.T"] }], 7203: [...AFTERNOON, { symbols: ["7203.T"] }] },
    ],
    ["hours that go in twos from the open", { "00": MORNING, "02": NOON, "04": LATE }],
    ["parts that count from 0", { "0of2": MORNING, "1of2": AFTERNOON }],
    ["an evening's file of the whole day", { pm: ALL_DAY }],
    ["an extract", { sample: NOON }],
    ["a second version of an extract", { A: NOON, A_2: NOON, A_v2: NOON }],
    ["only its later versions", { A_2: NOON, A_3: NOON }],
    ["versions that grow", { A_2: NOON, A_3: AFTERNOON }],
    ["an extract in files of an hour", { 16: ["16:00", "17:00"], 17: ["17:00", "17:55"] }],
  ])("is whole with %s", async (_, parts) => {
    expect(await lacks(filesOf([FRIDAY], parts))).toEqual([]);
  });

  test("is pending until it is due, whole once the part comes, and can be accepted without it", async () => {
    const morning = () => lakeWith(tradesDataset({ start: FRIDAY, end: FRIDAY }), filesOf([FRIDAY], { am: MORNING }));
    const lake = morning();
    lake.setClock(`${FRIDAY}T20:30Z`);
    expect(await lake.load()).toMatchObject({ attention: false, pending: 1 });
    lake.setClock(`${FRIDAY}T23:00Z`);
    expect(await lake.load()).toMatchObject({ attention: true, unpublished: 1 });
    lake.write(`${FRIDAY}_pm.csv`, trading(FRIDAY, ...AFTERNOON));
    expect(await lake.load()).toMatchObject({ attention: false, problems: [], rows: 390 });

    const halted = morning();
    await halted.load();
    await halted.accept(FRIDAY);
    expect(await halted.load()).toMatchObject({ attention: false, problems: [], rows: 150 });
  });
});

describe("a first session that is cut short", () => {
  const short = filesOf([WEEK[0]], { all: NOON });

  test("is said to be a part, and asks once a later session shows more", async () => {
    const lake = lakeWith(tradesDataset({ start: WEEK[0], end: WEEK[1] }), short);
    lake.setClock(`${WEEK[0]}T23:00Z`);
    const { status, stdout } = await cliOf(lake)("run", "--to", WEEK[0]);
    expect([status, stdout]).toEqual([
      0,
      expect.stringContaining("2025-06-09: rows from 16:00Z to 17:59Z, of a session from 13:30Z to 20:00Z"),
    ]);
    lake.setClock(Date.now());
    lake.write(`${WEEK[1]}_all.csv`, trading(WEEK[1], ...ALL_DAY));
    const outcome = await lake.load();
    expect(outcome.extracts).toBeUndefined();
    expect(outcome.problems).toMatchObject([
      { session: WEEK[0], message: expect.stringContaining("from 13:30Z to 16:00Z, unlike the 1 session after") },
    ]);
  });

  test("asks though the session after the whole one has only begun", async () => {
    const later = { ...filesOf([WEEK[1]], { all: ALL_DAY }), ...filesOf([WEEK[2]], { all: ["13:30", "14:00"] }) };
    expect(await lacks({ ...short, ...later }, { end: WEEK[2] })).toContainEqual(expect.stringContaining(WEEK[0]));
  });

  test("asks for bars too, where some may be missing", async () => {
    const barsOf = (text) =>
      text.replace("price,size", "open,high,low,close,volume").replaceAll(",10,", ",10,10,10,10,");
    const files = Object.entries({ ...short, ...filesOf([WEEK[1]], { all: ALL_DAY }) });
    const keys = { kind: "bars", interval: "1m", label: "start", missingBars: "allow" };
    expect(await lacks(Object.fromEntries(files.map(([name, text]) => [name, barsOf(text)])), keys)).toEqual([
      expect.stringContaining(`${WEEK[0]} incomplete-session`),
    ]);
  });

  test("asks for each of several, and not while all are alike", async () => {
    const extracts = filesOf(WEEK, { all: NOON });
    expect(await lacks(extracts)).toEqual([]);
    const whole = filesOf(["2025-06-16", "2025-06-17", "2025-06-18", "2025-06-20"], { all: ALL_DAY });
    expect(await lacks({ ...extracts, ...whole })).toContainEqual(expect.stringContaining(FRIDAY));
  });

  test("asks as the second session too, and under a calendar of whole days", async () => {
    expect(await lacks({ ...filesOf([WEEK[0]], { all: ALL_DAY }), ...filesOf([WEEK[1]], { all: NOON }) })).toHaveLength(
      1,
    );
    const whole = filesOf([WEEK[1]], { all: ["00:00", "23:59:59", { minutes: 2 }] });
    expect(await lacks({ ...short, ...whole }, { calendar: "24/7" })).toEqual([expect.stringContaining(WEEK[0])]);
  });
});

describe("a busy symbol's own file", () => {
  const DAYS = [...WEEK, "2025-06-16", "2025-06-17"];
  /** AAA trades every minute. So does BBB on a day marked `x`; on `.` it trades every 7 minutes, and on `-` has no file. */
  const filesFor = (marks) =>
    Object.assign(
      filesOf(DAYS.slice(0, marks.length), { AAA: ALL_DAY }),
      ...[...marks].map((mark, i) =>
        mark === "-"
          ? {}
          : filesOf([DAYS[i]], { BBB: [...ALL_DAY, { symbols: ["BBB"], minutes: mark === "x" ? 1 : 7 }] }),
      ),
    );

  test.each([
    ["does not come", "xxxx-", [4]],
    ["never comes again", "xxxx---", [4]],
    ["is back after two sessions", "xxxx--x", [4, 5]],
    ["stops after its trading has faded", "xxx.--", []],
    ["is of a symbol that was often absent", "x--xx-", []],
    ["came only twice", "xx-", []],
    ["came three times", "xxx-", [3]],
    ["is of a new listing", "--xxx", []],
  ])("that %s, as in %s, asks on the days %j", async (_, marks, days) => {
    expect((await lacks(filesFor(marks))).map((line) => line.slice(0, 10))).toEqual(days.map((i) => DAYS[i]));
  });

  test("costs one question when the symbol is delisted, and none if an action or tolerate says so", async () => {
    const [dataset, files] = [tradesDataset({ start: DAYS[0], end: DAYS.at(-1) }), filesFor("xxxx---")];
    const lake = lakeWith(dataset, files);
    expect((await lake.load()).problems).toMatchObject([
      { message: expect.stringContaining("BBB (last on 2025-06-12)") },
    ]);
    await lake.accept(FRIDAY);
    expect(await lake.load()).toMatchObject({ attention: false, problems: [] });
    expect(await lacks(files, { tolerate: 0.5 })).toEqual([]);

    const told = lakeWith(dataset, { ...files, "ends.csv": `symbol,ex_date,type,value\nBBB,${FRIDAY},delisting,10\n` });
    const ends = { kind: "actions", source: { type: "files", path: "ends.csv" } };
    told.configure({ datasets: { ends, bars: { ...dataset, actions: "ends" } } });
    expect(await told.load()).toMatchObject({ attention: false, problems: [] });
  });

  const history = (days) =>
    `date,open,high,low,close,volume\n${days.map((day) => `${day},10,11,9,10,90000\n`).join("")}`;
  const daily = (path, files) => lakeWith(dailyDataset({ path, start: WEEK[0], end: FRIDAY }), files);
  const ASKED = [{ session: FRIDAY, rule: "incomplete-session" }];

  test("of a daily bar is missed too", async () => {
    const own = (symbol, days) => days.map((day) => [`${symbol}_${day}.csv`, history([day])]);
    const files = Object.fromEntries([...own("AAA", WEEK), ...own("BBB", WEEK.slice(0, 4))]);
    expect((await daily("{symbol}_{session}.csv", files).load()).problems).toMatchObject(ASKED);
  });

  /** Each run gives the symbols whose histories come, with their numbers of sessions. Returns what the last run asks. */
  async function afterRuns(days, runs) {
    const lake = lakeWith(dailyDataset({ path: "{symbol}.csv", start: days[0], end: days.at(-1) }), {});
    let problems = [];
    for (const [i, run] of runs.entries()) {
      lake.setClock(`2026-01-05T1${i}:00Z`);
      for (const [symbol, length] of Object.entries(run)) lake.write(`${symbol}.csv`, history(days.slice(0, length)));
      ({ problems } = await lake.load());
    }
    return problems.map(
      ({ session, message }) => `${days.indexOf(session) + 1} ${message.match(/no rows of (\w+)/)[1]}`,
    );
  }

  describe.each([
    ["within a month", [...WEEK, "2025-06-16"]],
    ["at a month's end", ["2025-05-27", "2025-05-28", "2025-05-29", "2025-05-30", "2025-06-02", "2025-06-03"]],
  ])("of a history, %s,", (_, days) => {
    test.each([
      ["stops growing", [{ A: 3, B: 3 }, { A: 4, B: 4 }, { A: 5 }], ["5 B"]],
      ["never grows", [{ A: 4, B: 4 }, { A: 5 }], ["5 B"]],
      ["is still stale a night later", [{ A: 4, B: 4 }, { A: 5 }, { A: 6 }], ["5 B"]],
      ["is added later, and never grows", [{ A: 3 }, { A: 4, B: 4 }, { A: 5 }], ["5 B"]],
      ["came in a run of its own, and never grows", [{ A: 4 }, { B: 4 }, { A: 5 }], ["5 B"]],
      ["catches up", [{ A: 4, B: 4 }, { A: 5 }, { B: 5 }], []],
      ["had ended when it came", [{ A: 5, B: 4 }, { A: 6 }], []],
      ["had ended, and came first in a backfill", [{ B: 4 }, { A: 5 }, { A: 6 }], []],
      ["had ended, and is added later", [{ A: 4 }, { A: 5 }, { A: 6, B: 4 }], []],
    ])("that %s", async (_, runs, asked) => {
      expect(await afterRuns(days, runs)).toEqual(asked);
    });
  });
});

describe("a busy symbol's own file that is cut short", () => {
  /** AAA and `other` trade all week, and so does `symbol`, but for the sessions in `odd`, by their place in the week. */
  function week(odd, { symbol = "BBB", minutes = 1, other = "CCC", keys } = {}) {
    const own = WEEK.flatMap((day, i) => {
      const [from, to, pace = minutes] = odd[i] ?? ALL_DAY;
      return from ? [[`${day}_${symbol}.csv`, trading(day, from, to, { symbols: [symbol], minutes: pace })]] : [];
    });
    const rest = filesOf(WEEK, { AAA: ALL_DAY, [other]: [...ALL_DAY, { symbols: [other] }] });
    return lacks({ ...rest, ...Object.fromEntries(own) }, keys);
  }

  test.each([
    [4, MORNING, "15:59Z to 20:00Z"],
    [0, MORNING, "15:59Z to 20:00Z"],
    [2, AFTERNOON, "13:30Z to 16:00Z"],
  ])("asks on day %i with rows in %j", async (i, times, silence) => {
    expect(await week({ [i]: times })).toEqual([
      `${WEEK[i]} incomplete-session there is no row of BBB (${WEEK[i]}_BBB.csv) from ${silence}, unlike in other sessions`,
    ]);
  });

  test.each([
    ["a contract that has given way to the next", { 4: MORNING }, { symbol: "NQM5", other: "NQU5", minutes: 2 }],
    ["a contract that has faded, a week before it expires", { 3: [...ALL_DAY, 7], 4: MORNING }, { symbol: "NQM5" }],
    ["a symbol that trades again", { 3: MORNING }, { symbol: "BTC250612" }],
  ])("asks for %s", async (_, odd, options) => {
    expect(await week(odd, options)).toEqual([expect.stringContaining(`no row of ${options.symbol}`)]);
  });

  test.each([
    ["a thin symbol", { 4: MORNING }, { minutes: 7 }],
    ["a symbol that always stops early", WEEK.map(() => MORNING), {}],
    ["a new listing", { 0: [], 1: AFTERNOON }, {}],
    ["a late opening", { 4: ["13:45", "20:00"] }, { minutes: 0.25 }],
    ["a last day after trading has faded", { 3: [...ALL_DAY, 7], 4: MORNING }, {}],
    ["the date in a symbol's name", { 4: MORNING }, { symbol: "BTC250613" }],
    ["what is tolerated", { 4: MORNING }, { keys: { tolerate: 0.4 } }],
  ])("is not taken for %s", async (_, odd, options) => {
    expect(await week(odd, options)).toEqual([]);
  });
});

describe("after other sessions", () => {
  const week = (usual, last, keys) => lacks({ ...filesOf(WEEK.slice(0, -1), usual), ...filesOf([FRIDAY], last) }, keys);
  const sparse = (times, symbols) => [...times, { minutes: 50, symbols }];

  test.each([
    ["a few trades", { x: sparse(MORNING), y: sparse(AFTERNOON) }],
    ["other symbols", { x: sparse(ALL_DAY, ["AAA", "BBB"]), y: sparse(ALL_DAY, ["YYY", "ZZZ"]) }],
  ])("a usual part of %s is missed", async (_, usual) => {
    expect(await week(usual, { x: usual.x })).toEqual([
      `${FRIDAY} incomplete-session no file like 2025-06-12_y.csv has come, as one did for 4 of the 4 sessions before`,
    ]);
  });

  test("a busy part is missed after one session, and again the day after", async () => {
    const usual = { x: MORNING, y: AFTERNOON };
    expect(await lacks({ ...filesOf([WEEK[0]], usual), ...filesOf([WEEK[1]], { x: MORNING }) })).toHaveLength(1);
    const twice = { ...filesOf(WEEK.slice(0, 3), usual), ...filesOf(WEEK.slice(3), { x: MORNING }) };
    expect(await lacks(twice)).toHaveLength(2);
  });

  test.each([
    ["ends", ["13:30", "17:00"], "16:59Z to 20:00Z"],
    ["starts", ["14:30", "20:00"], "13:30Z to 14:30Z"],
  ])("one file that %s in the middle of trading is not the whole", async (_, times, silence) => {
    expect(await week({ all: ALL_DAY }, { all: times })).toEqual([
      `${FRIDAY} incomplete-session no file has a row from ${silence}, unlike the 4 sessions before`,
    ]);
  });

  test.each([
    ["the parts become one file", { x: MORNING, y: AFTERNOON }, { all: ALL_DAY }],
    ["fewer numbered parts reach the close", { 1: MORNING, 2: NOON, 3: LATE }, { 1: MORNING, 2: AFTERNOON }],
    ["no correction comes", { all: ALL_DAY, all_v2: ALL_DAY }, { all: ALL_DAY }],
    ["a quiet symbol has no file", { AAA: ALL_DAY, BBB: sparse(ALL_DAY, ["BBB"]) }, { AAA: ALL_DAY }],
    ["a quiet symbol's last trade is early", { all: sparse(ALL_DAY) }, { all: sparse(MORNING) }],
  ])("nothing is missed when %s", async (_, usual, last) => {
    expect(await week(usual, last)).toEqual([]);
  });

  test.each([0, 2, 4])("a first part, numbered 0 in the other sessions, is missed on day %i", async (i) => {
    const files = {
      ...filesOf(WEEK.toSpliced(i, 1), { 0: MORNING, 1: NOON, 2: LATE }),
      ...filesOf([WEEK[i]], { 1: ["13:32", "18:00"], 2: LATE }),
    };
    expect(await lacks(files)).toEqual([`${WEEK[i]} incomplete-session ${WEEK[i]}_0.csv has not come`]);
  });

  test("a history's parts call for none in the sessions within them", async () => {
    const text = WEEK.map((day, i) => trading(day, ...ALL_DAY).slice(i && "symbol,ts,price,size\n".length)).join("");
    const lake = lakeWith(tradesDataset({ path: "*.csv", start: WEEK[1], end: FRIDAY }), { "all_part2.csv": text });
    expect((await lake.load()).problems).toEqual([]);
  });

  test("a number that never comes is asked about once", async () => {
    expect(await lacks(filesOf(WEEK, { 1: ALL_DAY, 3: [...ALL_DAY, { symbols: ["ZZZ"] }] }))).toHaveLength(1);
  });

  test("a half day has no part that starts after its close", async () => {
    const before = filesOf(["2025-06-30", "2025-07-01", "2025-07-02"], { x: ["13:30", "18:00"], y: LATE });
    expect(await lacks({ ...before, ...filesOf(["2025-07-03"], { x: ["13:30", "17:00"] }) })).toEqual([]);
  });

  test("under a calendar of whole days, Friday is held against Fridays", async () => {
    const whole = ["00:00", "23:59:59", { minutes: 2 }];
    const days = ["2025-06-02", "2025-06-03", "2025-06-04", "2025-06-05", ...WEEK.slice(0, 3)];
    const short = filesOf(["2025-06-06", WEEK[3], FRIDAY], { all: ["00:00", "21:00", { minutes: 2 }] });
    expect(await lacks({ ...filesOf(days, { all: whole }), ...short }, { calendar: "weekdays" })).toEqual([
      `${WEEK[3]} incomplete-session no file has a row from 20:58Z to 00:00Z, unlike the 1 session before`,
    ]);
  });
});
