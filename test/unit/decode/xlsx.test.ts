import { expect, test } from "vitest";
import { FAULT } from "../../../shared/decode/types.ts";
import { xlsx } from "../../support/formats.ts";
import { day, fieldsOf, HEADER, read, refusal, rowsOf } from "./support.ts";

const NAMES = HEADER.split(",");
/** Excel shows 45824 as 2025-06-16. */
const SERIAL = 45_824;
const JUNE_16 = day("2025-06-16");
const bar = (volume, date = { value: SERIAL, format: 14 }) => [date, 1, 2, 3, 4, volume];
const volumesOf = async (file, options) => [...(await read(file, options)).numbers.volume];

function columnOf(type, cells, { date1904, ...options } = {}) {
  const file = xlsx({ Sheet1: [["x", "n"], ...cells.map((cell) => [cell, 1])] }, { date1904 });
  return read(file, { fields: fieldsOf({ x: type }), timezone: "UTC", ...options });
}

test.each([14, 22, "yyyy\\-mm\\-dd", "[$-409]d-mmm-yy;@", 'yyyy"年"m"月"d"日"', "mm/dd/yy hh:mm:ss.000", "mmm"])(
  "a number in the format %s is a date",
  async (format) => {
    expect(rowsOf(await columnOf("date", [{ value: SERIAL, format }]))).toEqual([[JUNE_16]]);
  },
);

test.each([0, 4, "General", "[Red]0.00", '#,##0" days"', "0.00E+00", "_-* #,##0\\ [$USD]_-", "0.0,,\\M", "@"])(
  "a number in the format %s is a number",
  async (format) => {
    expect(rowsOf(await columnOf("number", [{ value: 1.234, format }]))).toEqual([[1.234]]);
  },
);

test("dates count from 1900, with its false leap day, or from 1904", async () => {
  const cells = (...values) => values.map((value) => ({ value, format: 14 }));
  const from1900 = await columnOf("date", cells(1, 59, 60, 61));
  expect([...from1900.numbers.x]).toEqual([day("1900-01-01"), day("1900-02-28"), Number.NaN, day("1900-03-01")]);
  const from1904 = await columnOf("date", cells(0, SERIAL - 1462), { date1904: true });
  expect([...from1904.numbers.x]).toEqual([day("1904-01-01"), JUNE_16]);
});

test("every minute of a day is exact, as Excel rounds it to 15 digits", async () => {
  const minutes = Array.from({ length: 1440 }, (_, minute) => minute);
  const cells = minutes.map((minute) => ({ value: (SERIAL + minute / 1440).toPrecision(15), format: 22 }));
  const expected = minutes.map((minute) => Date.UTC(2025, 5, 16, 0, minute));
  expect([...(await columnOf("instant", cells)).numbers.x]).toEqual(expected);
  expect((await refusal(columnOf("instant", cells, { timezone: undefined }))).rule).toBe("time-zone");
});

test("joins a date and a time of day", async () => {
  const file = xlsx({
    Sheet1: [
      ["time", ...NAMES],
      [{ value: 9.5 / 24, format: 20 }, ...bar(5)],
    ],
  });
  expect((await read(file, { daily: false, timezone: "UTC" })).numbers.ts[0]).toBe(Date.UTC(2025, 5, 16, 9, 30));
});

test("dateFormat reads the text among date cells, and one bad cell is one bad row", async () => {
  const typed = [
    { value: SERIAL, format: 14 },
    { value: "2025-06-17T00:00:00", type: "d" },
  ];
  const mixed = await columnOf("date", [...typed, "18062025"], { dateFormat: "ddMMyyyy" });
  expect([...mixed.numbers.x]).toEqual([JUNE_16, JUNE_16 + 1, JUNE_16 + 2]);
  const spoilt = await columnOf("date", [...typed, "Total"], { dateFormat: "ddMMyyyy" });
  expect([...spoilt.faults]).toEqual([FAULT.none, FAULT.none, FAULT.unreadable]);
});

test("a formula gives its stored value, and without one is a bad value even where cells may be empty", async () => {
  const decoded = await columnOf({ type: "number", nullable: true }, [
    { formula: "2*3", value: 6 },
    { formula: 'IF(A1,"")', value: "", type: "str" },
    { formula: "1/0", value: "#DIV/0!", type: "e" },
    { formula: "2*4" },
    { value: SERIAL, format: 14 },
  ]);
  expect(decoded.numbers.x[0]).toBe(6);
  expect([...decoded.faults]).toEqual([FAULT.none, FAULT.none, ...new Array(3).fill(FAULT.unreadable)]);
  expect(decoded.describeFault(3)).toContain('"=2*4"');
});

test("text is read as it is shown", async () => {
  const cells = [
    "M&M <A>",
    { xml: "<r><t>BRK</t></r><r><t>_x002E_B</t></r><rPh><t>no</t></rPh>" },
    { value: 700, format: "0000" },
    { value: 1, type: "b" },
  ];
  expect((await columnOf("text", cells)).texts.x.values).toEqual(["M&M <A>", "BRK.B", "0700", "true"]);
});

test("titles, blank rows, a repeated header and a note below are no rows", async () => {
  const note = ["Source: the exchange"];
  const rows = [["Prices of NOVA"], [], NAMES, bar(5), [], NAMES, note, bar(6), [...new Array(8), "aside"], note];
  const decoded = await read(xlsx({ Sheet1: rows.map((row) => [null, ...row]) }));
  expect([[...decoded.lines], [...decoded.faults].map(Boolean)]).toEqual([
    [4, 7, 8],
    [false, true, false],
  ]);
});

test("header names the columns of a sheet that has none", async () => {
  const file = xlsx({ Sheet1: [bar(5), bar(6)] });
  expect((await refusal(read(file))).remedy).toContain("header: [");
  expect(await volumesOf(file, { header: NAMES })).toEqual([5, 6]);
  expect((await refusal(read(file, { header: [...NAMES, "more"] }))).message).toContain("names 7 columns");
});

test("the one sheet with the columns is read, and among several records must choose", async () => {
  const sheets = { Notes: [["date", "remark"]], Empty: [], "2024": [NAMES, bar(5)] };
  expect(await volumesOf(xlsx(sheets))).toEqual([5]);
  const two = xlsx({ ...sheets, "R&D": [NAMES, bar(6)] });
  expect(await refusal(read(two))).toEqual({
    rule: "columns",
    message: 'the workbook has several sheets with the columns: "2024", "R&D"',
    remedy: expect.stringContaining('leave the others out, name it, as in records: "2024".'),
  });
  expect(await volumesOf(two, { records: "R&D" })).toEqual([6]);
  expect((await refusal(read(two, { records: "Prices" }))).message).toContain('no sheet "Prices"');
});

test("a table that goes on in another sheet, without its header, is refused", async () => {
  const sheets = { First: [NAMES, bar(5)], Rates: [[1, 2]], More: [["Continued"], bar(6)] };
  expect((await refusal(read(xlsx(sheets)))).message).toContain('"More" has no header');
  expect(await volumesOf(xlsx(sheets), { records: "First" })).toEqual([5]);
  expect(await volumesOf(xlsx({ ...sheets, More: [] }))).toEqual([5]);
  expect(await volumesOf(xlsx({ ...sheets, More: [NAMES.slice(1), [1, 2, 3, 4, 5]] }))).toEqual([5]);
  const indices = xlsx({ ...sheets, More: [NAMES.slice(0, -1), bar(6).slice(0, -1)] });
  expect((await refusal(read(indices))).message).toContain('"More" has nearly all the columns');
});

const SHEET = "xl/worksheets/sheet1.xml";
const edited = (part, change) =>
  xlsx({ Sheet1: [NAMES, bar(5), bar(6)] }, { edit: (parts) => ({ ...parts, [part]: change(parts[part]) }) });

test("tags may have prefixes, and cells no references", async () => {
  const file = edited(SHEET, (xml) => xml.replace(/<(\/?)(?=\w)/g, "<$1x:").replace(/ r="\w+"/g, ""));
  expect(await volumesOf(file)).toEqual([5, 6]);
});

test.each([
  ["a cut sheet", edited(SHEET, (xml) => xml.split('<row r="3"')[0]), "truncated-file", "sheet1.xml"],
  ["rows out of order", edited(SHEET, (xml) => xml.replace('r="3"', 'r="2"')), "unreadable-file", "out of order"],
  ["a missing string", edited("xl/sharedStrings.xml", () => "<sst/>"), "unreadable-file", "string"],
  ["deep nesting", edited(SHEET, () => "<a>".repeat(1e5)), "unreadable-file", "nested"],
  ["another header", xlsx({ a: [NAMES, bar(5), NAMES.toReversed(), bar(6)] }), "columns", "row 3"],
  ["empty sheets", xlsx({ a: [], b: [] }), "empty-file", "empty"],
])("refuses %s", async (_, file, rule, words) => {
  expect(await refusal(read(file))).toMatchObject({ rule, message: expect.stringContaining(words) });
});
