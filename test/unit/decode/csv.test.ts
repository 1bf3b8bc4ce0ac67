import { describe, expect, test } from "vitest";
import { FAULT } from "../../../shared/decode/types.ts";
import { day, HEADER, read, refusal, rowsOf } from "./support.ts";

const FIRST = "2025-06-16,10.5,12,9.25,11,100";
const SECOND = "2025-06-17,11,13.5,10,12.75,200";
const CLEAN = `${HEADER}\n${FIRST}\n${SECOND}\n`;
const BARS = [
  [day("2025-06-16"), 10.5, 12, 9.25, 11, 100],
  [day("2025-06-17"), 11, 13.5, 10, 12.75, 200],
];

test.each(
  Object.entries({
    clean: CLEAN,
    "no final newline": CLEAN.trim(),
    semicolons: CLEAN.replaceAll(",", ";"),
    "semicolons and decimal commas": CLEAN.replaceAll(",", ";").replaceAll(".", ","),
    tabs: CLEAN.replaceAll(",", "\t"),
    pipes: CLEAN.replaceAll(",", "|"),
    CRLF: CLEAN.replaceAll("\n", "\r\n"),
    CR: CLEAN.replaceAll("\n", "\r"),
    "a BOM and quotes": `\uFEFF${CLEAN.replace(/[^,\n]+/g, '"$&"')}`,
    "sep=": `sep=;\n${CLEAN.replaceAll(",", ";")}`,
    padding: CLEAN.replace(/[^,\n]+/g, "  $& "),
    "padded quotes": CLEAN.replace(/[^,\n]+/g, ' "$&" '),
    "trailing separators": CLEAN.replaceAll("\n", ",,\n").trim(),
    "trailing separators on rows only": `${HEADER}\n${FIRST},\n${SECOND},`,
    "a trailing separator on the header only": `${HEADER},\n${FIRST}\n${SECOND}`,
    "an empty first column": CLEAN.replace(/^(?=.)/gm, ","),
    "an empty last column": `${HEADER},note\n${FIRST},\n${SECOND},`,
    "blank rows": `\n\n,,,\n${HEADER}\n\n${FIRST}\n,,,,,\n  \n${SECOND}\n,,\n\n`,
    "a title": `Daily prices; open, close\nExported,2025-06-18\n\n${CLEAN}`,
    "PHP warnings": `<br />\n<b>Warning</b>: Undefined key "x" in <b>q.php</b> on line <b>3</b><br />\n${CLEAN}`,
    comments: `# prices\n${HEADER}\n# a, b, c, d, e, 5\n${FIRST}\n#gap\n${SECOND}\n`,
    "a commented header": `# ${CLEAN}`,
    "a footnote": `${CLEAN}"Downloaded from the vendor as of 06-18-2025"\n`,
    "a mark of the end": `${CLEAN}EOF`,
    "a count of the rows": `${CLEAN}TRAILER,2,20250618\n`,
    "a count of the lines": `${CLEAN}T,4\r\n`,
    "psql's count": `${CLEAN}(2 rows)\n\n`,
    "SQL Server's count": `${CLEAN}\n(2 row(s) affected)\n`,
    "a count among blank rows": `${HEADER}\n\n${FIRST}\n,,,,,\n${SECOND}\nRecord Count: 2`,
    "a count with another separator": `${CLEAN}TRAILER|2\n`,
    "a sum of every column": `${CLEAN}Total,21,25.5,19,23.75,3000\n`,
    "a total": `${CLEAN}Total,,,,,3456789\n`,
    "a repeated header": `${HEADER}\n${FIRST}\n\uFEFF${HEADER.toUpperCase()}\n${SECOND}\n`,
    "three header rows": `Price,Open,High,Low,Close,Volume\nTicker,A,A,A,A,A\nDate,,,,,\n${FIRST}\n${SECOND}\n`,
    "a note over two lines": `${HEADER},note\n${FIRST},"a, ""b""\nc"\n${SECOND},d\n`,
    "other bytes in an unused cell": Buffer.from(`${HEADER},note\n${FIRST},caf\xe9\n${SECOND},x\n`, "latin1"),
  }),
)("%s gives the same bars", async (_, file) => {
  const decoded = await read(file);
  expect(rowsOf(decoded)).toEqual(BARS);
  expect([...decoded.faults]).toEqual([0, 0]);
});

test("lines count titles, blank rows and breaks inside quotes", async () => {
  const decoded = await read(`Title\r\n\r\n${HEADER},note\r\n${FIRST},"a\r\nb"\r\n\r\n${SECOND},\r\n`);
  expect([...decoded.lines]).toEqual([4, 7]);
  expect(decoded.rowText(0)).toBe(`${FIRST},"a b"`);
  expect(decoded.layout).toMatchObject({ format: "csv", delimiter: ",", decimal: ".", columns: { ts: ["date"] } });
});

test("header names the columns of a file that has none, or replaces its own", async () => {
  const header = HEADER.split(",");
  expect(rowsOf(await read(`${FIRST}\n${SECOND}\n`, { header }))).toEqual(BARS);
  expect(rowsOf(await read(`a,b,c,d,e,f\n${FIRST}\n${SECOND}\n`, { header }))).toEqual(BARS);
  expect([...(await read(`2025-06-13,1\n${FIRST}\n`, { header })).faults]).toEqual([FAULT.ragged, 0]);
  expect((await refusal(read(`${FIRST},7\n`, { header }))).message).toBe("header names 6 columns, but line 1 has 7");
  expect((await refusal(read(`${FIRST}\n${SECOND}\n`))).remedy).toContain("header:");
  expect((await refusal(read("Limit exceeded", { header }))).rule).toBe("unreadable-file");
});

test("delimiter names any other separator", async () => {
  expect(rowsOf(await read(CLEAN.replaceAll(",", "~"), { delimiter: "~" }))).toEqual(BARS);
  expect((await refusal(read(CLEAN, { delimiter: "::" }))).remedy).toContain("one character");
});

test("symbols stay text", async () => {
  const symbols = ["NA", "NULL", "TRUE", "0700", "#AAPL", "Ñ", " NA ", ""];
  const decoded = await read(`symbol,${HEADER}\n${symbols.map((symbol) => `${symbol},${FIRST}\n`).join("")}`);
  expect(decoded.texts.symbol.values).toEqual(symbols.slice(0, 6));
  expect([...decoded.texts.symbol.codes]).toEqual([0, 1, 2, 3, 4, 5, 0, -1]);
  expect(decoded.faults[7]).toBe(FAULT.missing);
});

describe("a bad row spoils no other", () => {
  test.each([
    ["A,2025-06-16,1,234,12,9,11,100", FAULT.ragged, "the row has 8 cells and the header 7"],
    ["A,2025-06-16,10", FAULT.ragged, "the row has 3 cells and the header 7"],
    ['A,2025-06-16,"10,12,9,11,100', FAULT.ragged, "the quote that opens cell 3 does not close"],
    ["A,2025-06-16,10,12,9,11,n.a.x", FAULT.unreadable, 'column volume holds "n.a.x", which is not a number'],
    [
      "A,2025-06-16,,12,9,11,N/A",
      FAULT.missing,
      'column open is empty; column volume holds "N/A" in place of a number',
    ],
    ["A\xe9,2025-06-16,10,12,9,11,1", FAULT.unreadable, 'column symbol holds "A\uFFFD", which is not UTF-8'],
    ["A\0B,2025-06-16,10,12,9,11,1", FAULT.unreadable, expect.stringContaining("control character")],
  ])("%j", async (row, fault, description) => {
    const decoded = await read(Buffer.from(`symbol,${HEADER}\n${row}\n"B",${SECOND}\n`, "latin1"));
    expect([...decoded.faults]).toEqual([fault, 0]);
    expect(decoded.describeFault(0)).toEqual(description);
    expect(decoded.numbers.ts[0]).toBe(day("2025-06-16"));
    expect(rowsOf(decoded)[1]).toEqual(["B", ...BARS[1]]);
    if (fault === FAULT.ragged) expect(decoded.numbers.open[0]).toBeNaN();
  });

  test("a stray separator does not hide in an empty last column", async () => {
    const decoded = await read(`${HEADER},note\n${FIRST},\n2025-06-17,1,234,13,10,12,200,\n`);
    expect([...decoded.faults]).toEqual([0, FAULT.ragged]);
  });

  test.each([
    "TRAILER,7\n",
    "TRAILER,1\n",
    "T,21.5\n",
    "(9 rows)\n",
    "Record Count: 20\n",
    "END OF FILE - 9 RECORDS\n",
  ])("%j is no trailer of two rows", async (last) => {
    expect([...(await read(CLEAN + last)).faults]).toEqual([0, 0, FAULT.ragged]);
  });

  test("an error below the table is no footnote", async () => {
    expect([...(await read(`${CLEAN}Fatal error: out of memory\n`)).faults]).toEqual([0, 0, FAULT.ragged]);
  });
});

test.each([
  ["2025-06-1", Number.NaN],
  ["Jun 17 20", Number.NaN],
  ["2025-06-17,11,13", day("2025-06-17")],
  ["2025-06-17,11,13.5,10,12.75,", day("2025-06-17")],
  ['2025-06-17,11,13.5,10,12.75,"20', day("2025-06-17")],
])("a file that ends in %j is cut", async (last, ts) => {
  const decoded = await read(`${HEADER}\n${FIRST}\n${last}`);
  expect([...decoded.faults]).toEqual([0, FAULT.cut]);
  expect([decoded.numbers.ts[1], decoded.numbers.volume[1]]).toEqual([ts, Number.NaN]);
  expect(decoded.describeFault(1)).toBe("the file ends in the middle of this row");
});

test("a volume that is always empty is missing, not cut", async () => {
  const decoded = await read(`${HEADER}\n2025-06-16,1,1,1,1,\n2025-06-17,1,1,1,1,`);
  expect([...decoded.faults]).toEqual([FAULT.missing, FAULT.missing]);
});

test.each([
  ["", "empty-file", "empty"],
  [" \n,,\n", "empty-file", "blank"],
  [`${HEADER}\n`, "empty-file", "no rows"],
  ["Exceeded the daily\x1b[2J hits limit", "unreadable-file", '"Exceeded the daily [2J hits limit"'],
  ["Sorry, try again later", "unreadable-file", "Sorry, try again"],
  [
    "<!DOCTYPE html><style>a{b:1,2}</style>\n<h1>403 Forbidden</h1>",
    "unreadable-file",
    'page, not a table: "403 Forbidden"',
  ],
  [Buffer.from(CLEAN, "utf16le"), "unreadable-file", "not UTF-8"],
  [Buffer.from(`fecha,apertura,m\xe1ximo,m\xednimo,cierre,volumen\n${FIRST}`, "latin1"), "columns", "not UTF-8"],
  [`${CLEAN}date,close,high,low,open,volume\n${FIRST}\n`, "columns", "line 4 is another header"],
])("refuses file %#", async (file, rule, words) => {
  expect(await refusal(read(file))).toMatchObject({ rule, message: expect.stringContaining(words) });
});
