/** Seeded vendor files of prices, in every layout and format, with the flaws that vendors' files have. */

import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { daily, hoursOf, intraday, random, sessions } from "../../support/bars.ts";

const DAYS = sessions("2025-06-27", "2025-07-02");
const MONTHS = sessions("2025-03-17", "2025-07-02");
const VALUES = ["open", "high", "low", "close", "volume"];

const common = (dates) => ({
  calendar: "XNYS",
  start: dates[0],
  end: dates.at(-1),
  source: { type: "files", path: "feed" },
});

/** Some trades share a millisecond, or all of their time. */
export function trades(symbol, session, count) {
  const next = random(`${symbol}/${session}`);
  let nanos = BigInt(hoursOf(session).open) * 1_000_000n;
  return Array.from({ length: count }, () => {
    nanos += BigInt(next.pick([0, 1 + next.below(900), next.below(1e6), next.below(1e10), next.below(1e10)]));
    const ts = `${new Date(Number(nanos / 1_000_000n)).toISOString().slice(0, 19)}.${String(nanos).slice(-9)}Z`;
    const [price, size] = [(5000 + next.below(100)) / 100, 1 + next.below(500)];
    return { symbol, ts, price, size, cond: next.pick(["", "", "@", "F T", "I"]), session, nanos };
  });
}

export const KINDS = {
  "intraday bars": {
    dataset: { kind: "bars", interval: "15m", ...common(DAYS) },
    columns: ["symbol", "ts", ...VALUES],
    rowsOf: (symbol) => DAYS.flatMap((day) => intraday(symbol, day, { minutes: 15 })),
  },
  "daily bars": {
    dataset: { kind: "bars", interval: "1d", ...common(MONTHS) },
    columns: ["symbol", "session", ...VALUES],
    rowsOf: (symbol) => daily(symbol, MONTHS),
  },
  trades: {
    dataset: { kind: "trades", columns: { condition: "cond" }, ...common(DAYS) },
    columns: ["symbol", "ts", "price", "size", "cond"],
    rowsOf: (symbol) => DAYS.flatMap((day) => trades(symbol, day, symbol === "BIG" ? 130 : 11)),
  },
};

/** Met in another order than that of their bytes. */
export const SYMBOLS = ["MM", "BIG", "É", "A", "Z.B"];

const byTime = (a, b) => (a.ts < b.ts ? -1 : a.ts > b.ts ? 1 : 0);

export const ORDERS = {
  "symbol by symbol": (rows) => rows,
  interleaved: (rows) => rows.toSorted(byTime),
  "newest first": (rows) => rows.toSorted(byTime).reverse(),
};

const priced = (row, change) =>
  Object.fromEntries(
    ["price", ...VALUES.slice(0, 4)].flatMap((name) => (name in row ? [[name, change(row[name])]] : [])),
  );

/** Each gives the rows that stand in place of one. */
const FLAWS = [
  (row) => [{ ...row, close: "", price: "" }],
  (row) => [{ ...row, volume: "n.a.x", size: "many" }],
  (row) => [{ ...row, high: 1, size: -1 }],
  (row) => [{ ...row, ...priced(row, (price) => Math.round(price * 100)) }],
  (row) => [{ ...row, ts: "soon", session: "soon" }],
  (row) => [{ ...row, symbol: "" }],
  (row) => [{ ...row, ts: row.ts.replace("2025", "2052"), session: row.session.replace("2025", "2052") }],
  (row) => [{ ...row, ts: row.ts.replace("2025", "2024"), session: row.session.replace("2025", "2024") }],
  (row) => [{ ...row, ts: `2025-06-28${row.ts.slice(10)}`, session: "2025-06-28" }],
  (row) => [{ ...row, ragged: true }],
  (row) => [row, row],
  (row, other) => [other, row],
  () => [],
];

export function flawed(next, sound, count) {
  const rows = [...sound];
  for (let i = 0; i < count; i++) {
    const at = next.below(rows.length);
    rows.splice(at, 1, ...next.pick(FLAWS)(rows[at], next.pick(sound)));
  }
  return rows;
}

const header = (name) => (name === "session" ? "date" : name);
const record = (columns) => (row) =>
  JSON.stringify(row.ragged ? [1] : Object.fromEntries(columns.map((name) => [header(name), row[name]])));

function table(rows, columns, end = "\n") {
  const lines = rows.map((row) => columns.slice(0, row.ragged ? 3 : undefined).map((name) => row[name]));
  return [columns.map(header), ...lines].map((cells) => cells.join() + end).join("");
}

/** Notes so long that most edges of a window fall within one. */
function annotated(rows, columns) {
  const note = (i) => `"${'a, ""b""\r\n'.repeat(i % 9)}"`;
  const noted = rows.map((row, i) => ({ ...row, note: note(i) }));
  return `\ufeffPrices\r\n\r\n${table(noted, ["note", ...columns], "\r\n")}`;
}

export const FORMATS = {
  CSV: table,
  "CSV with quoted line breaks": annotated,
  "JSON Lines": (rows, columns) => `${rows.map(record(columns)).join("\n")}\n`,
  "a JSON array": (rows, columns) => `[\n  ${rows.map(record(columns)).join(",\n  ")}\n]\n`,
};

export const PACKINGS = {
  plain: (bytes) => bytes,
  gzip: (bytes) => gzipSync(bytes),
  zip: (bytes) => zipSync({ "feed.txt": bytes }, { mtime: "2025-07-03" }),
};

/** A dataset and its one file. */
export function messyFeed(seed, kind, format) {
  const next = random(`${seed}/${kind}/${format}`);
  const { dataset, columns, rowsOf } = KINDS[kind];
  const ordered = next.pick(Object.values(ORDERS))(SYMBOLS.flatMap(rowsOf));
  const whole = Buffer.from(FORMATS[format](flawed(next, ordered, next.pick([1, 4, 12])), columns));
  const text = next.chance(0.25) ? whole.subarray(0, whole.length - 5 - next.below(whole.length / 4)) : whole;
  const keys = next.pick([{}, {}, { symbols: ["A", "BIG", "É"] }, { tolerate: 0.5 }, { start: DAYS[1] }]);
  return { dataset: { ...dataset, ...keys }, file: next.pick(Object.values(PACKINGS))(text) };
}
