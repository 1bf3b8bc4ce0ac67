import { gzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { RowSplitter } from "../../../shared/decode/csv/row.ts";
import { cursorAt } from "../../../shared/decode/table.ts";
import { UnreadableFile } from "../../../shared/decode/types.ts";
import { noDecimalVotes } from "../../../shared/decode/values/decimal-sign.ts";
import { Dictionary } from "../../../shared/decode/values/dictionary.ts";
import { NumberColumn } from "../../../shared/decode/values/number-column.ts";
import { EpochReader, IsoReader } from "../../../shared/decode/values/time-bytes.ts";
import { FINE_DIGITS, parseDigits, parseStamp } from "../../../shared/decode/values/time-text.ts";
import { HEADER, NEW_YORK, read, rowsOf } from "./support.ts";

const textOf = (characters, maxLength = 8) => fc.string({ unit: fc.constantFrom(...characters), maxLength });

/** Runs `check` on samples, and requires that it found the fast path taken in many of them. */
function holdsWhereTaken(arbitrary, check) {
  expect(fc.sample(arbitrary, { seed: 1, numRuns: 5000 }).filter(check).length).toBeGreaterThan(300);
}

test("the fast splitter agrees with the general one", () => {
  const cells = fc.array(fc.oneof(textOf("12.aé#$"), textOf('1112 \t";,\r\x01', 4)), { minLength: 1, maxLength: 4 });
  const rows = fc.tuple(cells, fc.constantFrom(",", ";", "\t", "|", " "), fc.constantFrom("\n", "\r\n", "\r"));
  holdsWhereTaken(rows, ([row, delimiter, ending]) => {
    const splitter = new RowSplitter(Buffer.from(`${row.join(delimiter)}${ending}next row`), delimiter);
    const [fast, general] = [0, 1].map(() => ({ cursor: cursorAt(0, 1), cells: new Int32Array(8) }));
    if (!splitter.splitPlain(fast.cursor, fast.cells, 0, row.length)) return false;
    expect(splitter.split(general.cursor, general.cells, 0, row.length)).toBe(row.length);
    expect([fast, splitter.openQuote, splitter.terminated]).toEqual([general, -1, true]);
    return true;
  });
});

test("the general splitter agrees with csv-parse", () => {
  const rows = fc.array(fc.array(textOf('a1 ,"\né'), { minLength: 3, maxLength: 3 }), { minLength: 1 });
  fc.assert(
    fc.property(rows, (table) => {
      const cell = (text) => (/[,"\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
      const file = table.map((row) => row.map(cell).join()).join("\n");
      const [splitter, cursor] = [new RowSplitter(Buffer.from(file), ","), cursorAt(0, 1)];
      expect(table.map(() => splitter.strings(cursor))).toEqual(
        parse(file).map((row) => row.map((text) => text.trim())),
      );
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("the fast number reader agrees with the general one, in values, faults and votes", () => {
  const cell = fc.oneof(
    textOf("0123456789.,$", 7),
    textOf("01234567899999.", 24),
    fc.stringMatching(/^\d{1,4}[.,]\d{3}$/),
  );
  const scales = fc.constantFrom(1, 0.0001, 0.25, 100, 1e-9);
  fc.assert(
    fc.property(
      fc.array(cell, { maxLength: 30, size: "max" }),
      fc.constantFrom(".", ","),
      scales,
      (texts, mark, scale) => {
        // A space in front keeps a cell off the fast path.
        const [fast, general] = ["", " "].map((padding) => {
          const bytes = Buffer.from(texts.map((text) => padding + text).join(""));
          let at = 0;
          const cells = Int32Array.from(
            texts.flatMap((text) => [0, padding.length + text.length]),
            (size) => (at += size),
          );
          const table = { format: "csv", bytes, text: (start, end) => bytes.toString("utf8", start, end).trim() };
          const count = texts.length;
          const result = { values: new Float64Array(count), faults: new Uint8Array(count), votes: noDecimalVotes() };
          const batch = { cells, stride: 2, first: 0, count, faults: result.faults, lines: new Uint32Array(count) };
          new NumberColumn(table, 0, scale, mark, result.votes).read(batch, result.values);
          return result;
        });
        expect(fast).toEqual(general);
      },
    ),
    { seed: 1, numRuns: 1000 },
  );
});

test("the fast time readers agree with the general ones", () => {
  const iso = /^(17|19|20)\d\d-[01]\d-[0-3]\d([T ][0-2]\d:[0-6]\d(:[0-6]\d(\.\d{0,10})?)?(Z|[+-][01]\d:[0-6]\d|x)?)?$/;
  const reader = new IsoReader();
  holdsWhereTaken(fc.stringMatching(iso), (text) => {
    if (!reader.read(Buffer.from(`${text}:00`), 0, text.length)) return false;
    const { day, time, offset, nanos } = reader;
    expect(parseStamp(text)).toMatchObject({ days: [day, day, day], time, offset: offset + 0, nanos });
    return true;
  });
  const units = fc.constantFrom("epoch-s", "epoch-ms", "epoch-us", "epoch-ns");
  holdsWhereTaken(fc.tuple(fc.stringMatching(/^[12]\d{18}$/), units), ([digits, unit]) => {
    const text = digits.slice(0, 13 + FINE_DIGITS[unit]);
    const own = new EpochReader();
    if (!own.read(Buffer.from(text), 0, text.length, FINE_DIGITS[unit])) return false;
    expect(parseDigits(text, unit)).toMatchObject({ epoch: own.epoch, nanos: own.nanos });
    expect(BigInt(Math.floor(own.epoch)) * 1_000_000n + BigInt(own.nanos)).toBe(BigInt(text.padEnd(19, "0")));
    return true;
  });
});

test("a dictionary gives each run of bytes its own value, also past its capacity", () => {
  const bytes = Buffer.from(Array.from({ length: 5000 }, (_, index) => `${(index * 7) % 900}`.padEnd(3)).join(""));
  const text = (start, end) => bytes.toString("latin1", start, end);
  for (const capacity of [100, 1000]) {
    const dictionary = new Dictionary(text, capacity);
    for (let at = 0; at < bytes.length; at += 3) expect(dictionary.get(bytes, at, at + 3)).toBe(text(at, at + 3));
  }
});

test("long files keep every row as their rows get shorter", async () => {
  const bars = Array.from({ length: 3000 }, (_, row) => [`S${row % 700}`, row * 60_000, row, row / 4, 1, 1, row]);
  const line = ([symbol, ts, ...rest], row) => [
    symbol,
    new Date(ts).toISOString(),
    ...rest,
    row < 600 ? "x".repeat(300) : "",
  ];
  const file = `symbol,${HEADER},note\n${bars.map(line).join("\n")}`;
  expect(rowsOf(await read(file, { daily: false }))).toEqual(bars);
});

test("a damaged file is read or refused, and every fault is described", async () => {
  const record = { symbol: "A", date: "1/26/2026", time: "09:30", o: 1.5, h: "2.5", l: 1, c: 2, v: "1.2K" };
  const row = Object.values(record);
  const files = [
    `${Object.keys(record)}\n${row}\n${row}\n`,
    JSON.stringify([record, record]),
    JSON.stringify([Object.keys(record), row]),
    JSON.stringify({ rows: { "2026-01-26 09:30": record } }),
    `${JSON.stringify(record)}\n`.repeat(3),
    gzipSync(`${Object.keys(record)}\n${row}\n`).toString("latin1"),
  ];
  const edits = fc.array(fc.tuple(fc.nat(300), fc.nat(9), textOf('{}[]",;:\\\n\r -./#019e\xff\0', 3)), {
    maxLength: 3,
  });
  const settings = fc.record({
    daily: fc.boolean(),
    records: fc.constantFrom(undefined, undefined, "rows"),
    header: fc.constantFrom(undefined, undefined, Object.keys(record)),
    dateFormat: fc.constantFrom(undefined, undefined, "epoch-s", "M/d/yyyy HHmm"),
  });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...files), edits, settings, async (file, changes, options) => {
      const text = changes.reduce((t, [at, size, put]) => t.slice(0, at) + put + t.slice(at + size), file);
      const decoded = await read(Buffer.from(text, "latin1"), { ...options, timezone: NEW_YORK }).catch((error) => {
        if (!(error instanceof UnreadableFile)) throw error;
      });
      for (const [index, values] of (decoded ? rowsOf(decoded) : []).entries()) {
        const whole = values.every((value) => value !== undefined && !Number.isNaN(value));
        if (!whole) expect(decoded.faults[index]).not.toBe(0);
        expect(decoded.describeFault(index) !== "").toBe(decoded.faults[index] !== 0);
        expect(decoded.rowText(index)).not.toMatch(/\p{Cc}/u);
      }
    }),
    { seed: 1, numRuns: 3000 },
  );
});
