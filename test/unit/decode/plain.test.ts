/** Plain CSV rows have a reader of their own. Quotes around every cell keep a file from it. */

import fc from "fast-check";
import { expect, test } from "vitest";
import { decode } from "../../../shared/decode/decode.ts";
import { NEW_YORK } from "./support.ts";

const RUNS = { seed: 1, numRuns: 60 };

const fieldsOf = (type, scale) => ({
  symbol: { type: "text", aliases: ["symbol"] },
  ts: { type, aliases: ["time"], nanos: type === "instant" },
  price: { type: "number", aliases: ["price"], scale },
  size: { type: "number", aliases: ["size"] },
  note: { type: "text", aliases: ["note"], nullable: true },
});

const digits = (least, most) =>
  fc.string({ unit: fc.constantFrom(..."0123456789"), minLength: least, maxLength: most, size: "max" });
const whole = fc.oneof(digits(1, 4), digits(8, 11), digits(14, 18));
const number = fc.oneof(
  whole,
  fc.tuple(fc.oneof(digits(1, 4), whole), digits(1, 12)).map((parts) => parts.join(".")),
);

const NANOS = { min: 10n ** 18n, max: 2n * 10n ** 18n - 1n };
const isoOf = (nanos) => `${new Date(Number(nanos / 10n ** 6n)).toISOString().slice(0, 19)}.${String(nanos).slice(-9)}`;

/** Each spells a time, and keeps so many of its nineteen digits. */
const SPELLINGS = [
  ...[10, 13, 16, 19].map((kept) => (nanos) => [String(nanos).slice(0, kept), kept]),
  (nanos) => [`${isoOf(nanos).slice(0, 19)}Z`, 10],
  (nanos) => [`${isoOf(nanos + 19_800n * 10n ** 9n).replace("T", " ")}+05:30`, 19],
  (nanos) => {
    const places = 1 + Number(nanos % 9n);
    return [`${isoOf(nanos).slice(0, 20 + places)}Z`, 10 + places];
  },
];

const row = fc.record({
  symbol: fc.constantFrom("A", "BRK.B", "BRK B", "É", "7203"),
  nanos: fc.bigInt(NANOS),
  price: number,
  size: number,
  note: fc.constantFrom("", "@", "F T", "#4"),
  other: fc.constantFrom("", "x", "1.5", "a b"),
});

const COLUMNS = ["symbol", "time", "price", "size", "note", "other"];
const file = fc.record({
  // The first rows are always left to the general reader.
  rows: fc.array(row, { minLength: 120, maxLength: 160 }),
  spell: fc.constantFrom(...SPELLINGS),
  columns: fc.shuffledSubarray(COLUMNS, { minLength: COLUMNS.length }),
  style: fc.constantFrom([",", "."], [";", ","], [";", "."], ["\t", "."], ["|", ","]),
  end: fc.constantFrom("\n", "\r\n"),
  power: fc.constantFrom(0, 0, -2, -4, -9, 2),
});

function cellsOf({ rows, spell, style: [, decimal] }) {
  return rows.map((own) => {
    const [price, size] = [own.price, own.size].map((text) => text.replace(".", decimal));
    return { ...own, time: spell(own.nanos)[0], price, size };
  });
}

async function read({ columns, style: [delimiter], end, power }, cells, show, type = "instant") {
  const lines = cells.map((own) => columns.map((name) => show(own[name])).join(delimiter) + end);
  const options = { fields: fieldsOf(type, Number(`1e${power}`)), exchangeZone: NEW_YORK };
  const decoded = await decode(Buffer.from(columns.join(delimiter) + end + lines.join("")), options);
  const { numbers, nanos, texts, faults, layout } = decoded;
  const text = ({ values, codes }, i) => values[codes[i]] ?? "";
  const rows = Array.from(decoded.lines, (line, i) => ({
    line,
    fault: faults[i],
    symbol: text(texts.symbol, i),
    time: Number.isNaN(numbers.ts[i]) ? null : [Math.floor(numbers.ts[i]), nanos.ts?.[i]],
    price: numbers.price[i],
    size: numbers.size[i],
    note: text(texts.note, i),
  }));
  return { rows, layout };
}

const bare = (cell) => cell;
const quoted = (cell) => `"${cell}"`;

test("bare or quoted, cells hold what Number and BigInt make of them", async () => {
  const property = fc.asyncProperty(file, async (own) => {
    const expected = own.rows.map(({ symbol, nanos, price, size, note }, i) => {
      const exact = BigInt(String(nanos).slice(0, own.spell(nanos)[1]).padEnd(19, "0"));
      const time = [Number(exact / 10n ** 6n), Number(exact % 10n ** 6n)];
      return { line: i + 2, fault: 0, symbol, time, price: Number(`${price}e${own.power}`), size: Number(size), note };
    });
    for (const show of [bare, quoted]) expect((await read(own, cellsOf(own), show)).rows).toEqual(expected);
  });
  await fc.assert(property, RUNS);
});

test("a date is the one that Date.parse finds", async () => {
  const days = fc.array(fc.integer({ min: -40_000, max: 40_000 }), { minLength: 160, maxLength: 160 });
  const property = fc.asyncProperty(file, days, async (own, all) => {
    const cells = cellsOf(own).map((one, i) => ({ ...one, time: new Date(all[i] * 864e5).toISOString().slice(0, 10) }));
    const { rows } = await read(own, cells, bare, "date");
    expect(rows.map(({ time }) => time[0] * 864e5)).toEqual(cells.map(({ time }) => Date.parse(time)));
  });
  await fc.assert(property, { ...RUNS, numRuns: RUNS.numRuns / 3 });
});

const ODD = [
  ...[
    "",
    " ",
    "-",
    "NaN",
    "null",
    "N/A",
    ".",
    "1.",
    ".5",
    "-1.5",
    "+2",
    "1e3",
    "1.2.3",
    " 7",
    "7 ",
    "$5",
    "0x10",
    "１",
  ],
  ...["A ", " A", "A\u0001", "A\u007f", "\u00a0", "time", "Downloaded from the vendor", "12:30", "2025-06-16"],
  ...["2025-02-30T10:00:00Z", "2025-06-16T24:00:00Z", "2025-06-16T10:00:00", "2025-06-16T10:00:00.Z"],
  ...["2025-06-16T10:00:00+15:00", "2025-06-16T10:00:00.1234567891Z", "175008240125", "2750082401250", "1750082401.5"],
];

test("an odd cell is read alike by both", async () => {
  const oddity = fc.tuple(fc.integer({ min: 50, max: 119 }), fc.constantFrom(...COLUMNS), fc.constantFrom(...ODD));
  const property = fc.asyncProperty(file, fc.array(oddity, { minLength: 5, maxLength: 20 }), async (own, odd) => {
    const cells = cellsOf(own);
    for (const [at, column, text] of odd) cells[at][column] = text;
    const either = (show) => read(own, cells, show).catch(({ rule, message }) => ({ rule, message }));
    expect(await either(bare)).toEqual(await either(quoted));
  });
  await fc.assert(property, RUNS);
});
