import fs from "node:fs";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { SOURCED_KINDS } from "../../../shared/kinds/kinds.ts";
import { csv, daily, edited, intraday, LAYOUT, sessions } from "../../support/bars.ts";
import { dailyDataset, intradayDataset } from "../../support/project.ts";
import { lakeOf, rulesOf, states } from "./support.ts";

const [MONDAY, TUESDAY] = ["2025-06-16", "2025-06-17"];
const monday = intraday("AAA", MONDAY);
/** Bar 10 starts at 14:20Z, and is on line 12. */
const tuesday = intraday("AAA", TUESDAY);
const FILE = `AAA_${TUESDAY}.csv`;

const OTHER = `AAA_${TUESDAY}_new.csv`;
const UNDATED = ["open", "high", "low", "close", "volume"];
const between = (open, close) =>
  intraday("AAA", TUESDAY, { hours: { open: Date.parse(open), close: Date.parse(close) } });
/** From 17:00 to 16:00 in Chicago, and one bar more. */
const overnight = between(`${MONDAY}T22:00Z`, `${TUESDAY}T21:05Z`);
const early = between(`${TUESDAY}T12:30Z`, `${TUESDAY}T19:00Z`);
const doubled = `ts,price,size\n${tuesday.map(({ ts, close }) => `${ts},${close},5\n`.repeat(2)).join("")}`;

/** A good Monday, and a Tuesday that is refused whole. */
function badTuesday(content, message, remedy, rest = {}) {
  const text = typeof content === "string" ? content : csv(content);
  return {
    dataset: intradayDataset({ end: TUESDAY }),
    files: { [`AAA_${MONDAY}.csv`]: csv(monday), [FILE]: text },
    problem: { session: TUESDAY, symbol: "AAA", file: FILE, severity: "error" },
    message,
    remedy,
    states: { loaded: 1, quarantined: 1 },
    rows: monday,
    setAside: text.trimEnd().split("\n").slice(1),
    ...rest,
  };
}

const unreadable = (...args) => ({ ...badTuesday(...args), setAside: [] });

const DATES = sessions(MONDAY, "2025-06-27");
const history = daily("AAA", DATES);

/** Nine sessions in one file, with a problem in the sixth, 2025-06-24. */
function oddHistory(bars, severity, message, remedy, rest = {}) {
  return {
    dataset: dailyDataset({ end: DATES.at(-1) }),
    files: { "AAA.csv": csv(bars, LAYOUT.daily) },
    problem: { session: DATES[5], symbol: "AAA", file: "AAA.csv", severity },
    message,
    remedy,
    states: { loaded: 9 },
    rows: bars,
    ...rest,
  };
}

/** A file of many symbols for each session, the last of which lacks something. Its rows load all the same. */
function market(days, keys, message, remedy) {
  const end = days.at(-1)[0].session;
  return {
    dataset: intradayDataset({ path: "{session}.csv", end, ...keys }),
    files: Object.fromEntries(days.map((bars) => [`${bars[0].session}.csv`, csv(bars, LAYOUT.intradayMany)])),
    problem: { session: end, symbol: null, file: null, severity: "error" },
    message,
    remedy,
    states: { loaded: days.length - 1, unpublished: 1 },
    rows: days.flat(),
  };
}

/** A file of reference data whose first row is good, and whose others are refused or flagged. */
function records(kind, lines, problem, message, remedy, rest) {
  return {
    dataset: dailyDataset({
      kind,
      interval: undefined,
      path: "all.csv",
      ...(kind === "universe" && { start: undefined }),
    }),
    files: { "all.csv": `${lines.join("\n")}\n` },
    problem: { symbol: "BBB", file: "all.csv", severity: "error", ...problem },
    message,
    remedy,
    rows: [expect.objectContaining({ symbol: "AAA" })],
    setAside: lines.slice(2),
    ...rest,
  };
}

const ACTIONS = ["symbol,ex_date,type,value", `AAA,${MONDAY},split,2`];
const FIGURES = ["symbol,period_end,filed_at,field,value", `AAA,2025-03-31,${MONDAY}T21:00:00Z,eps,1.5`];

const many = (symbols, date, options) =>
  [..."ABCDEFGHIJKL".slice(0, symbols)].flatMap((s) => intraday(s, date, options));
const flat = (price) => ({ open: price, high: price, low: price, close: price });
const corrected = intraday("AAA", TUESDAY, { seed: 1 });
const saturday = daily("AAA", ["2025-06-21"])[0];
const lineOf = (bar, layout) => csv([bar], layout).split("\n")[1];

const CASES = {
  "empty-file": unreadable(csv([]), /header/, /resend/),
  "unreadable-file": unreadable("<html><body>Rate limit exceeded</body></html>", /web page.*Rate limit/, /resend/),
  "too-large": unreadable(
    `${Array.from({ length: 1001 }, (_, i) => `c${i}`)}\n${Array(1001).fill(1)}\n`,
    /1,?000/,
    /split/i,
  ),
  "ambiguous-format": unreadable(
    "ts,open,high,low,close,volume\n06/07/2025 13:30Z,1,1,1,1,1\n",
    /06\/07\/2025/,
    /dateFormat/,
  ),
  columns: unreadable(csv(tuesday).replace("close", "mystery"), /close.*mystery/, /columns/),
  "time-zone": unreadable(csv(tuesday).replaceAll("Z,", ","), /line 2.*2025-06-17T13:30:00/, /timezone/),
  "truncated-file": badTuesday(csv(tuesday).slice(0, -25), /cut off in mid-row, at line 79/, /whole/),
  "bad-value": badTuesday(edited(tuesday, 10, { close: "abc" }), /^1 row .*line 12.*abc/, /resend/),
  "missing-values": badTuesday(edited(tuesday, 10, { low: "" }), /^1 row .*line 12.*low/, /every value/),
  "repeated-ts": badTuesday(
    tuesday.toSpliced(10, 0, tuesday[10]),
    /^1 repeated ts: 14:20Z \(line 13\)/,
    /each bar once/,
  ),
  "negative-volume": badTuesday(edited(tuesday, 10, { volume: -5 }), /14:20Z \(line 12\) has -5/, /resend/),
  "wrong-session": badTuesday([...tuesday, intraday("AAA", "2025-06-18")[0]], /line 80\) is on 2025-06-18/, /path/),
  "outside-session": badTuesday(
    [...tuesday, { ...tuesday[0], ts: `${TUESDAY}T20:00:00Z` }],
    /20:00Z \(line 80\) is not within 13:30Z to 20:00Z/,
    /extendedHours/,
  ),
  "coarse-bars": badTuesday(intraday("AAA", TUESDAY, { minutes: 10 }), /^all 39 bars .* 2 intervals/, /interval/, {
    dataset: intradayDataset({ end: TUESDAY, missingBars: "allow", label: "start" }),
  }),
  "cumulative-volume": badTuesday(
    tuesday.map((bar, i) => ({ ...bar, volume: tuesday.slice(0, i + 1).reduce((sum, { volume }) => sum + volume, 0) })),
    /rises 77 times and never falls/,
    /own volume/,
  ),
  "off-grid": badTuesday(
    tuesday.toSpliced(11, 0, { ...tuesday[10], ts: `${TUESDAY}T14:22:00Z` }),
    /14:22Z \(line 13\)/,
    /interval/,
  ),
  "disordered-ts": badTuesday(
    tuesday.toSpliced(10, 1).toSpliced(20, 0, tuesday[10]),
    /^1 row out of time order: 14:20Z \(line 22\)/,
    /disordered-ts: warning/,
  ),
  "doubled-rows": badTuesday(doubled, /^each of 40 trades .* 2 times.* 13:30Z \(line 2\)/, /each row once/, {
    dataset: intradayDataset({ kind: "trades", interval: undefined, start: TUESDAY, end: TUESDAY }),
    files: { [FILE]: doubled },
    states: { quarantined: 1 },
    rows: [],
  }),
  "inconsistent-ohlc": badTuesday(
    edited(tuesday, 10, { high: 99 }),
    /^1 inconsistent OHLC bar: 14:20Z \(line 12\).*high 99,/,
    /resend/,
  ),
  "non-positive-price": badTuesday(edited(tuesday, 10, { low: 0 }), /14:20Z \(line 12\).*low 0,/, /accept/),
  "missing-bars": badTuesday(tuesday.toSpliced(10, 1), /^77 bars of 78: 14:20Z is missing$/, /missingBars: allow/),
  "future-rows": badTuesday(tuesday, /^2 rows in the future.*19:50Z \(line 78\), 19:55Z \(line 79\)/, /timezone/, {
    clocks: [`${TUESDAY}T19:47:00Z`, `${TUESDAY}T21:00:00Z`],
    states: { unchanged: 1, quarantined: 1 },
  }),
  "unfinished-session": badTuesday(tuesday.slice(0, 40), /before the session closed at 20:00Z/, /after the close/, {
    clocks: [`${TUESDAY}T17:00:00Z`, `${TUESDAY}T23:00:00Z`],
    states: { unchanged: 1, quarantined: 1 },
  }),
  "closed-day": oddHistory(history.toSpliced(4, 0, saturday), "error", /2025-06-21, a Saturday.*line 6/, /calendars/, {
    problem: { session: "2025-06-21", symbol: "AAA", file: "AAA.csv", severity: "error" },
    rows: history,
    setAside: [lineOf(saturday, LAYOUT.daily)],
  }),
  "price-spike": oddHistory(edited(history, 5, flat(10_000)), "error", /10000.*2025-06-23.*2025-06-25/, /accept/, {
    states: { loaded: 8, quarantined: 1 },
    rows: history.toSpliced(5, 1),
    setAside: [history[5].volume].map(String),
  }),
  "price-jump": oddHistory(
    [...history.slice(0, 5), ...daily("AAA", DATES.slice(5), { price: 5 })],
    "warning",
    /1\/(19|20).* of that of 2025-06-23.*lasts/,
    /split/,
  ),
  "low-volume": oddHistory(
    edited(history, 5, { volume: 500 }),
    "warning",
    /volume, 500, is .*5 sessions before/,
    /left out trades/,
  ),
  "thin-session": market(
    DATES.slice(0, 4).map((date, i) => many(i < 3 ? 12 : 4, date, { minutes: 120 })),
    { interval: "2h" },
    /^4 symbols, where the median of the 3 sessions before is 12$/,
    /the rest/,
  ),
  "empty-bars": market(
    [many(4, MONDAY), many(4, TUESDAY).filter(({ ts }) => !/T14:2[05]/.test(ts))],
    { missingBars: "allow", label: "start" },
    /^2 bars are empty for all 4 symbols: 14:20Z, 14:25Z$/,
    /outage/,
  ),
  "silent-symbol": {
    ...market([many(2, MONDAY), many(1, TUESDAY)], {}, /^there is no row of \w+ \(last on 2025-06-16\)$/, /halted/),
    problem: { session: TUESDAY, symbol: null, file: null, severity: "warning" },
    states: { loaded: 2 },
  },
  "conflicting-actions": records(
    "actions",
    [...ACTIONS, `BBB,${TUESDAY},split,2`, `BBB,${TUESDAY},split,3`],
    { session: TUESDAY },
    /2 \(line 3\), 3 \(line 4\)/,
    /which is right/,
  ),
  "closed-ex-date": records(
    "actions",
    [...ACTIONS, "BBB,2025-06-19,dividend,0.5"],
    { session: "2025-06-19", severity: "warning" },
    /closed on 2025-06-19.*line 3/,
    /Check the date/,
    { rows: ["AAA", "BBB"].map((symbol) => expect.objectContaining({ symbol })), setAside: undefined },
  ),
  "bad-interval": records(
    "universe",
    ["symbol,valid_from,valid_to", "AAA,2020-01-02,", "BBB,2020-01-02,2019-01-02"],
    { session: null },
    /line 3 ends on 2019-01-02/,
    /valid_to/,
  ),
  "filed-early": records(
    "fundamentals",
    [...FIGURES, `BBB,2025-06-30,${TUESDAY}T21:00:00Z,eps,2`],
    { session: TUESDAY },
    /line 3 .* before its period ended on 2025-06-30/,
    /filed_at/,
  ),
  "conflicting-figures": records(
    "fundamentals",
    [...FIGURES, ...[2, 3].map((eps) => `BBB,2025-03-31,${TUESDAY}T21:00:00Z,eps,${eps}`)],
    { session: TUESDAY },
    /2 \(line 3\) and 3 \(line 4\)/,
    /period/,
  ),
  "shrunk-slice": {
    dataset: intradayDataset({ start: TUESDAY, end: TUESDAY, missingBars: "allow", label: "start" }),
    earlier: { [FILE]: csv(tuesday) },
    files: { [FILE]: csv(tuesday.slice(0, 38)) },
    problem: { session: TUESDAY, symbol: "AAA", file: FILE, severity: "error" },
    also: ["kept-rows"],
    message: /^38 rows, where an earlier delivery had 78: it has lost those at the end, up to 19:55Z$/,
    remedy: /resend it whole/,
    rows: tuesday,
    setAside: tuesday.slice(0, 38).map(({ volume }) => String(volume)),
  },
  "kept-rows": oddHistory(history.toSpliced(5, 1), "warning", /lacks this slice: the lake keeps 1 row/, /retract/, {
    earlier: { "AAA.csv": csv(history, LAYOUT.daily) },
    states: { unchanged: 9 },
    rows: history,
  }),
  "conflicting-files": {
    dataset: intradayDataset({ path: "{symbol}_{session}*.csv", start: TUESDAY, end: TUESDAY }),
    earlier: { [FILE]: csv(tuesday) },
    files: { [OTHER]: csv(corrected) },
    problem: { session: TUESDAY, symbol: "AAA", file: OTHER, severity: "error" },
    message: /17\.csv and AAA_2025-06-17_new\.csv give different values, from 13:30Z/,
    remedy: /accept and --file/,
    states: { quarantined: 1 },
    rows: tuesday,
  },
  "interleaved-files": {
    dataset: intradayDataset({ path: "{symbol}_{session}*.csv", start: TUESDAY, end: TUESDAY }),
    files: { [FILE]: csv(tuesday.toSpliced(10, 1)), [OTHER]: csv([tuesday[10]]) },
    problem: { session: TUESDAY, symbol: "AAA", file: FILE, severity: "error" },
    message: /only AAA_2025-06-17_new.csv has 1 row, from 14:20Z/,
    remedy: /load both, or set rules/,
    states: { quarantined: 1 },
    rows: [],
    isRefusedAlone: true,
  },
  "merged-symbols": {
    ...oddHistory([history[0], { ...history[1], symbol: "AaA" }], "error", /both AAA and AaA/, /rename/),
    dataset: dailyDataset({ path: "all.csv", start: TUESDAY, end: TUESDAY, rename: { upperCase: true } }),
    files: { "all.csv": csv([history[0], { ...history[1], symbol: "AaA" }], LAYOUT.dailyMany) },
    problem: { session: TUESDAY, symbol: "AAA", file: "all.csv", severity: "error" },
    states: { quarantined: 1 },
    rows: [],
    loadable: 1,
    setAside: [lineOf({ ...history[1], symbol: "AaA" }, LAYOUT.dailyMany)],
  },
  "stray-spelling": {
    ...oddHistory([history[0]], "error", /^the file has both AAA and aaa,/, /with one spelling/),
    dataset: dailyDataset({ path: "all.csv", end: MONDAY }),
    files: { "all.csv": csv([history[0], { ...history[1], session: MONDAY, symbol: "aaa" }], LAYOUT.dailyMany) },
    problem: { session: MONDAY, symbol: "aaa", file: "all.csv", severity: "error" },
    states: undefined,
    setAside: [lineOf({ ...history[1], session: MONDAY, symbol: "aaa" }, LAYOUT.dailyMany)],
  },
  "stray-rows": {
    dataset: intradayDataset({ calendar: "CME_EQUITY", start: TUESDAY, end: TUESDAY }),
    files: { [FILE]: csv(overnight) },
    problem: { session: TUESDAY, symbol: "AAA", file: FILE, severity: "warning" },
    message: /^1 bar just outside the session: 21:00Z \(line 278\)$/,
    remedy: /extendedHours: drop/,
    states: { loaded: 1 },
    rows: overnight,
  },
  "shifted-session": {
    ...badTuesday(early, /from 12:30Z to 19:00Z, 1 hour before the session/, /timezone/),
    dataset: intradayDataset({ end: TUESDAY, extendedHours: "keep", missingBars: "allow", label: "start" }),
  },
  "incomplete-session": {
    dataset: intradayDataset({
      calendar: "CME_EQUITY",
      path: "{symbol}_{date}.csv",
      start: TUESDAY,
      end: TUESDAY,
      missingBars: "allow",
      label: "start",
    }),
    files: { [FILE]: csv(overnight.slice(24, -1)) },
    problem: { session: TUESDAY, symbol: "AAA", file: FILE, severity: "error" },
    message: /the file of 2025-06-16 has not come/,
    remedy: /that day's file/,
    states: { unpublished: 1 },
    rows: [],
  },
  "repeated-file": {
    ...badTuesday(csv([history[0]], UNDATED), /its rows are those of AAA_2025-06-16.csv/, /own file/),
    dataset: dailyDataset({ path: "{symbol}_{session}.csv", end: TUESDAY }),
    files: { [`AAA_${MONDAY}.csv`]: csv([history[0]], UNDATED), [FILE]: csv([history[0]], UNDATED) },
    rows: [history[0]],
    setAside: [String(history[0].volume)],
  },
  "changed-unit": {
    dataset: dailyDataset({ end: MONDAY, prices: "raw" }),
    earlier: { "AAA.csv": csv([history[0]], LAYOUT.daily) },
    files: { "AAA.csv": csv(daily("AAA", [MONDAY], { price: 10_000 }), LAYOUT.daily) },
    problem: { session: MONDAY, symbol: "AAA", file: "AAA.csv", severity: "error" },
    also: ["kept-rows"],
    message: /100 times what was delivered before/,
    remedy: /earlier unit/,
    rows: [history[0]],
    setAside: [String(history[0].volume)],
  },
  "nothing-wanted": {
    ...records(
      "actions",
      ["symbol,ex_date,type,value,market", `AAA,${TUESDAY},split,2,US`],
      { session: null, symbol: null },
      /drops every row/,
      /letter case/,
      { rows: [], setAside: undefined },
    ),
    dataset: dailyDataset({ kind: "actions", interval: undefined, path: "all.csv", where: { market: "us" } }),
  },
  "rebased-history": oddHistory(
    daily("AAA", DATES, { price: 50 }),
    "warning",
    /9 sessions .* 0.5 times/,
    /prices: raw/,
    {
      dataset: dailyDataset({ end: DATES.at(-1), prices: "adjusted" }),
      earlier: { "AAA.csv": csv(history, LAYOUT.daily) },
      problem: { session: null, symbol: "AAA", file: "AAA.csv", severity: "warning" },
    },
  ),
  "unknown-symbol": oddHistory(history, "warning", /^ZZZ is listed/, /spelling/, {
    dataset: dailyDataset({ end: DATES.at(-1), symbols: ["AAA", "ZZZ"] }),
    problem: { session: null, symbol: "ZZZ", file: null, severity: "warning" },
  }),
};

async function play({ dataset, earlier, files, clocks = [null] }, keys = {}) {
  const lake = lakeOf({ ...dataset, ...keys }, earlier);
  if (earlier) await lake.load();
  for (const [name, content] of Object.entries(files)) lake.write(name, content);
  let outcome = null;
  for (const clock of clocks) {
    if (clock) lake.setClock(clock);
    outcome = await lake.load();
  }
  return { lake, outcome };
}

const RULES = Object.assign({}, ...SOURCED_KINDS.map(({ rules }) => rules));
const ADJUSTABLE = Object.keys(RULES).filter((id) => RULES[id].adjustable && CASES[id]);

test("every rule has a case here, and a row in the docs with its default severity", () => {
  // These are about the dataset as a whole, and have tests of their own in test/unit/run/ and test/unit/init/.
  const ofDataset = ["calendar-ending", "calendar-ended", "unfinished-work", "unclaimed-file"];
  // It takes several nights, and is tested in test/unit/kinds/basis.test.ts.
  const ofHistories = ["partial-rebase"];
  // These are about a whole file, or about series, and are tested in test/unit/series/.
  const ofReleases = [
    "filed-at-period-end",
    "conflicting-values",
    "undated-revision",
    "released-early",
    "released-with-period",
    "lag-within-period",
    "stale-series",
  ];
  // These are tested in test/unit/kinds/actions.test.ts and test/unit/adjusted/types.test.ts.
  const ofActions = ["missing-action", "foreign-currency", "split-like-jump"];
  // These are tested in test/unit/ticks/ and test/unit/parts/.
  const ofFeeds = [
    "ambiguous-boundary",
    "missing-part",
    "degraded-day",
    "crossed-quotes",
    "mostly-crossed",
    "mostly-wide",
    "one-sided-quotes",
    "sequence-gap",
    "unknown-order",
    "earlier-orders",
  ];
  expect([...Object.keys(CASES), ...ofFeeds, ...ofActions, ...ofDataset, ...ofHistories, ...ofReleases].sort()).toEqual(
    Object.keys(RULES).sort(),
  );
  const docs = fs.readFileSync(new URL("../../../docs/reference/rules.md", import.meta.url), "utf8");
  for (const [id, { severity }] of Object.entries(RULES))
    expect(docs).toMatch(new RegExp(`^\\| \`${id}\` \\|.*\\| ${severity} \\|`, "m"));
});

test.each(Object.keys(CASES))("%s fires", async (rule) => {
  const { problem, message, remedy, rows, setAside, files, also = [], ...expected } = CASES[rule];
  const { lake, outcome } = await play(CASES[rule]);
  const words = { message: expect.stringMatching(message), remedy: expect.stringMatching(remedy) };
  expect(outcome.problems).toEqual([
    { ...problem, rule, ...words },
    ...also.map((other) => expect.objectContaining({ rule: other })),
  ]);
  if (expected.states) expect(states(outcome)).toEqual(expected.states);
  expect(outcome.attention).toBe(problem.severity === "error");
  expect(await lake.loaded()).toEqual(rows);

  const quarantine = Object.entries(lake.bytes("cuarentena"));
  if (expected.isRefusedAlone) return;
  if (!setAside) return expect(quarantine).toEqual([]);
  const named = (end) => quarantine.filter(([path]) => path.endsWith(end)).map(([, bytes]) => bytes.toString());
  const reports = named("/problems.json").map((text) => JSON.parse(text));
  expect(reports).toMatchObject([{ file: problem.file, problems: [outcome.problems[0]] }]);
  expect(fs.readFileSync(`${lake.lake}/${reports[0].raw}`, "utf8")).toBe(files[problem.file]);
  const lastCells = named("/rows.csv").flatMap((text) => parse(text, { from: 2 }).map((cells) => cells.at(-1)));
  expect(lastCells).toEqual(setAside);
});

/** A session that is thin or shifted also lacks rows. */
const ALONE = { "incomplete-session": "off" };

test.each(ADJUSTABLE)("%s can be made a warning, or turned off, and its rows then load", async (rule) => {
  const delivered = Object.values(CASES[rule].files).flatMap((text) => parse(text, { from: 2 }));
  for (const severity of ["warning", "off"]) {
    const { lake, outcome } = await play(CASES[rule], { rules: { ...ALONE, [rule]: severity } });
    expect(outcome.problems).toMatchObject(severity === "off" ? [] : [{ rule, severity }]);
    expect(outcome.attention).toBe(false);
    expect(await lake.loaded()).toHaveLength(CASES[rule].loadable ?? delivered.length);
    if (!CASES[rule].isRefusedAlone) expect(lake.files("cuarentena")).toEqual([]);
  }
});

test.each(["low-volume", "price-jump"])("%s can be made to refuse", async (rule) => {
  const { lake, outcome } = await play(CASES[rule], { rules: { [rule]: "error" } });
  expect(states(outcome)).toEqual({ loaded: 8, quarantined: 1 });
  expect(await lake.loaded()).toEqual(CASES[rule].rows.toSpliced(5, 1));
  expect(lake.files("cuarentena")).toHaveLength(2);
});

test.each([
  ["price-spike", { "price-spike": { factor: 200 }, "price-jump": { factor: 200 } }],
  ["price-jump", { "price-jump": { factor: 30 } }],
  ["low-volume", { "low-volume": { ratio: 0.01 } }],
  ["low-volume", { "low-volume": { minVolume: 20_000 } }],
  ["thin-session", { "thin-session": { ratio: 0.3 } }],
  ["thin-session", { "thin-session": { minSymbols: 13 } }],
  ["empty-bars", { "empty-bars": { minSymbols: 5 } }],
])("%s is quiet under %j", async (rule, rules) => {
  expect(rulesOf((await play(CASES[rule], { rules: { ...ALONE, ...rules } })).outcome)).toEqual([]);
});

test("a cut within the last number is seen against the delivery before, and a lost final newline is not one", async () => {
  const lake = lakeOf(intradayDataset({ end: MONDAY }));
  const text = csv(monday);
  for (const [sent, rules] of [
    [text, []],
    [text.slice(0, -3), ["truncated-file", "kept-rows"]],
    [text.slice(0, -3), ["truncated-file", "kept-rows"]],
    [text.slice(0, -2), ["truncated-file", "kept-rows"]],
    ["", ["empty-file", "kept-rows"]],
    [text.slice(0, -4), ["truncated-file", "kept-rows"]],
    [text, []],
    [text.slice(0, -1), []],
  ]) {
    lake.write(`AAA_${MONDAY}.csv`, sent);
    expect(rulesOf(await lake.load()).sort()).toEqual(rules.sort());
    expect(await lake.loaded()).toEqual(monday);
  }
});

test("a file past the size limit is refused without being read", async () => {
  const lake = lakeOf(intradayDataset({ end: MONDAY }));
  fs.truncateSync(lake.write(`AAA_${MONDAY}.csv`, ""), 2 ** 32 + 1);
  const outcome = await lake.load();
  expect(outcome.problems).toMatchObject([
    { rule: "too-large", session: MONDAY, message: expect.stringContaining("4,294,967,297 bytes") },
  ]);
  expect(lake.files("crudo")).toEqual([]);
});

test("a symbol is not called unknown while a file that may hold it is unreadable", async () => {
  const dataset = dailyDataset({ end: DATES.at(-1), symbols: ["AAA"] });
  const { problems } = await lakeOf(dataset, { "AAA.csv": "<html>Sign in</html>" }).load();
  expect(problems.map(({ rule }) => rule)).toEqual(["unreadable-file"]);
});
