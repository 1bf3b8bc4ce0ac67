/** Known rows, cut into files in any way, give those rows. With a file lacking, the run says so. */

import { expect, test } from "vitest";
import { intraday, random } from "../../support/bars.ts";
import { FORMATS, inFormat } from "../../support/formats.ts";
import { headRows } from "../../support/simulation/invariants.ts";
import { seeds } from "../../support/simulation/simulate.ts";
import { memoryLakeOf } from "../core/support.ts";

const SYMBOLS = ["AAA", "BBB", "CCC"];
/** Each opens at 22:00Z on the day before, and closes at 21:00Z. */
const SESSIONS = ["2025-06-10", "2025-06-11", "2025-06-12"];
const hoursOf = (session) => ({
  open: Date.parse(session) - 2 * 3_600_000,
  close: Date.parse(session) + 21 * 3_600_000,
});

function knownBars() {
  return SYMBOLS.flatMap((symbol) =>
    SESSIONS.flatMap((session) => intraday(symbol, session, { minutes: 60, hours: hoursOf(session) })),
  ).map((bar) => ({ ...bar, ts: Date.parse(bar.ts) }));
}

/** Few times, so that many trades share one. Sizes tell them apart, but for twins. */
function knownTrades(next) {
  let size = 0;
  return SYMBOLS.flatMap((symbol) =>
    SESSIONS.flatMap((session) => {
      const times = Array.from(
        { length: 1 + next.below(14) },
        () => hoursOf(session).open + next.below(12) * 6_900_000,
      ).sort();
      // Two files with nothing of a slice but one twin each are copies, so the first and last time have none.
      const mayBeTwin = (ts) => ts > times[0] && ts < times.at(-1);
      return times.flatMap((ts) =>
        Array(mayBeTwin(ts) && next.chance(0.25) ? 2 : 1).fill({
          symbol,
          ts,
          price: 100 + next.below(4),
          size: ++size,
          session,
        }),
      );
    }),
  );
}

/** Runs of rows, which overlap or do not. */
function runs(next, rows) {
  const cuts = [...new Set([0, ...Array.from({ length: next.below(4) }, () => next.below(rows.length))])].sort(
    (a, b) => a - b,
  );
  const overlap = next.chance(0.5);
  return cuts.map((cut, i) => {
    let from = cut;
    // One shared time is a boundary, so an overlap has two of one slice.
    const isOverlap = () =>
      [...groups(rows.slice(from, cut), keyOf)].some(([, own]) => new Set(own.map(({ ts }) => ts)).size > 1);
    if (overlap) while (from > 0 && !isOverlap()) from--;
    return rows.slice(isOverlap() ? from : cut, cuts[i + 1]);
  });
}

const keyOf = ({ symbol, session }) => `${symbol} ${session}`;

function groups(rows, keyOfRow) {
  const found = new Map();
  for (const row of rows) found.set(keyOfRow(row), [...(found.get(keyOfRow(row)) ?? []), row]);
  return found;
}

/** By name. */
function cut(next, rows, byDate) {
  const inTime = rows.toSorted((a, b) => a.ts - b.ts);
  const bySymbol = next.chance(0.4);
  const symbols = bySymbol
    ? groups(inTime, ({ symbol }) => symbol)
    : new Map([["all", byDate || next.chance(0.5) ? inTime : rows]]);
  const isNumbered = next.chance(0.5);
  const label = (i) => (isNumbered ? `part${i + 8}` : `${next.pick(["early", "late", "more"])}${"abcd"[i]}`);
  const files = [...symbols].flatMap(([symbol, own]) =>
    byDate
      ? [...groups(own, ({ ts }) => new Date(ts).toISOString().slice(0, 10))].map(([date, part]) => [
          `${symbol}/${date}.dat`,
          part,
        ])
      : runs(next, own).map((part, i) => [`${symbol}/${label(i)}.dat`, part]),
  );
  return { files, path: `${bySymbol ? "{symbol}" : "all"}/${byDate ? "{date}" : "*"}.dat` };
}

async function play(seed) {
  const next = random(seed);
  const [isBars, byDate] = [next.chance(0.5), next.chance(0.35)];
  const known = isBars ? knownBars() : knownTrades(next);
  const { files, path } = cut(next, known, byDate);
  const values = isBars ? ["open", "high", "low", "close", "volume"] : ["price", "size"];
  const kind = isBars ? { kind: "bars", interval: "1h" } : { kind: "trades" };
  const lake = memoryLakeOf({
    ...kind,
    calendar: "CME_EQUITY",
    start: SESSIONS[0],
    end: SESSIONS.at(-1),
    source: { type: "files", path },
  });
  const lineOf = (row) => [row.symbol, row.ts, ...values.map((name) => row[name]), Date.parse(row.session)].join();
  async function look() {
    const outcome = await lake.load();
    // A trade's `ts_ns` and `seq` follow its `ts`.
    const cells = (await headRows(lake.ports, "bars")).map((line) => line.split(","));
    if (!isBars) cells.sort((a, b) => a[0].localeCompare(b[0]) || a[6] - b[6] || a[3] - b[3]);
    const rows = cells.map((own) => (isBars ? own : own.toSpliced(2, 2)).join());
    const wanted = known.map(lineOf);
    return { outcome, rows, wanted: isBars ? wanted.sort() : wanted };
  }

  const shuffled = files
    .map((file) => [next(), file])
    .sort(([a], [b]) => a - b)
    .map(([, file]) => file);
  for (const [i, [name, rows]] of shuffled.entries()) {
    const table = rows.map((row) => [row.symbol, new Date(row.ts), ...values.map((column) => row[column])]);
    lake.write(name, inFormat(next.pick(FORMATS), ["symbol", "ts", ...values], table));
    if (i === shuffled.length - 1 || next.chance(0.6)) continue;
    if (next.chance(0.3))
      for (const key of lake.ports.store.objects.keys())
        if (key.startsWith("trabajo/")) lake.ports.store.objects.delete(key);
    const { rows: found, wanted } = await look();
    expect(wanted).toEqual(expect.arrayContaining(found));
    // Only a calendar or a `{date}` tells that a slice is not whole, and then none of it loads.
    const sizes = (lines) =>
      [...groups(lines, (line) => line.replace(/,.*,/, " "))].map(([key, own]) => `${key} ${own.length}`);
    if (isBars || byDate) expect(sizes(wanted)).toEqual(expect.arrayContaining(sizes(found)));
  }

  const { outcome, rows, wanted } = await look();
  if (!outcome.attention) {
    expect(rows).toEqual(wanted);
    return "equal";
  }
  // A symbol's file of a day on which it did not trade never comes, and two files with one time each may be two versions.
  expect(isBars).toBe(false);
  const named = new Set(
    outcome.problems
      .filter(({ severity }) => severity === "error")
      .map(({ symbol, session }) => `${symbol} ${Date.parse(session)}`),
  );
  const isNamed = (line) => named.has(line.replace(/,.*,/, " "));
  expect(rows.filter((line) => !isNamed(line))).toEqual(wanted.filter((line) => !isNamed(line)));
  return "said";
}

test("rows that are cut into files by time, symbol or date, in any format and order, are the lake's rows", async () => {
  const results = [];
  for (const seed of seeds(120))
    results.push(
      await play(seed).catch((error) =>
        Promise.reject(Object.assign(error, { message: `SEED=${seed}: ${error.message}` })),
      ),
    );
  if (!process.env.SEED)
    expect(results.filter((result) => result === "equal").length).toBeGreaterThan(0.85 * results.length);
});

test("files that are cut among identical trades, and repeat a row or a time, give the tape or ask", async () => {
  const [session, equal] = [SESSIONS[0], { overlap: 0, 1: 0, "last-time": 0 }];
  for (const seed of seeds(40)) {
    const next = random(seed);
    const symbols = SYMBOLS.slice(0, next.pick([1, 1, 2]));
    const rows = Array.from({ length: 48 }, (_, i) => ({
      symbol: next.pick(symbols),
      ts: hoursOf(session).open + 1000 * (i >> 2),
      size: 1 + next.below(2),
    }));
    const habit = next.pick([1, "last-time"]);
    const cuts = [12, 32].map((at) => at + (habit === 1 ? next.below(4) : 0));
    const [starts, ends] = [
      [0, ...cuts.map((at) => at - (habit === 1 ? 1 : 4))],
      [...cuts, rows.length],
    ];
    for (const boundary of ["overlap", habit]) {
      const source = { type: "files", path: "*.csv" };
      const lake = memoryLakeOf({
        kind: "trades",
        calendar: "CME_EQUITY",
        start: session,
        end: session,
        source,
        boundary,
      });
      for (const [i, start] of starts.entries()) {
        const lines = rows.slice(start, ends[i]).map(({ symbol, ts, size }) => `${symbol},${ts},10,${size}\n`);
        lake.write(`${"xyz"[i]}.csv`, `symbol,ts,price,size\n${lines.join("")}`);
      }
      const { problems } = await lake.load();
      const cells = (await headRows(lake.ports, "bars")).map((line) => line.split(",")).sort((a, b) => a[3] - b[3]);
      for (const symbol of symbols) {
        const isAsked = problems.some((problem) => problem.symbol === symbol && problem.rule === "ambiguous-boundary");
        const known = rows.filter((row) => row.symbol === symbol).map(({ ts, size }) => `${ts} ${size}`);
        const found = cells.filter(([own]) => own === symbol).map((own) => `${own[1]} ${own[5]}`);
        expect(found, `SEED=${seed}, ${boundary}`).toEqual(isAsked ? [] : known);
        if (boundary === "last-time" || (boundary === 1 && symbols.length === 1)) expect(isAsked).toBe(false);
        if (!isAsked) equal[boundary]++;
      }
    }
  }
  if (!process.env.SEED) expect(Math.min(...Object.values(equal))).toBeGreaterThan(5);
});

test("a busy tape that comes in parts asks if any one of them is lacking", async () => {
  const days = ["2025-06-09", "2025-06-10", "2025-06-11", "2025-06-12"];
  for (const seed of seeds(12)) {
    const next = random(seed);
    const [bySymbol, names] = [
      next.chance(0.5),
      next.pick([
        ["x", "y"],
        ["1", "2", "3"],
        ["early", "mid", "late"],
      ]),
    ];
    const files = days.flatMap((day) => {
      const { open, close } = hoursOf(day);
      const rows = Array.from({ length: 600 }, (_, i) => [
        next.pick(SYMBOLS),
        open + Math.floor(((close - open) * (i + next())) / 600),
      ]);
      const partOf = ([symbol, ts]) =>
        bySymbol ? SYMBOLS.indexOf(symbol) % names.length : Math.floor((names.length * (ts - open)) / (close - open));
      return [...groups(rows, partOf)].map(([i, own]) => [
        `${day}_${names[i]}.csv`,
        `symbol,ts,price,size\n${own.map((row) => `${row},10,1\n`).join("")}`,
      ]);
    });
    const source = { type: "files", path: "{session}_*.csv" };
    const lake = memoryLakeOf({ kind: "trades", calendar: "CME_EQUITY", start: days[0], end: days.at(-1), source });
    const [late] = files.splice(names.length + next.below(files.length - names.length), 1);
    for (const file of files) lake.write(...file);
    expect((await lake.load()).problems, `SEED=${seed}`).toMatchObject([
      { rule: "incomplete-session", severity: "error", session: late[0].slice(0, 10) },
    ]);
    lake.write(...late);
    expect(await lake.load()).toMatchObject({ problems: [], rows: 2400 });
  }
});
