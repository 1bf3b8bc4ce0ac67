import { expect, test } from "vitest";
import { day, read, refusal } from "./support.ts";

const file = (header) => `${header}\n${header.replace(/[^,]+/g, "20250616")}\n`;
const chosen = async (header, options) => Object.values((await read(file(header), options)).layout.columns).join();

test.each([
  ["Volume,Adj Close,Price,Close,Low,High,Open,Date", "Date,Open,High,Low,Close,Volume"],
  ["Fecha,Último,Apertura,Máximo,Mínimo,Vol.,% var.", "Fecha,Apertura,Máximo,Mínimo,Último,Vol."],
  ["Date,Close/Last,Volume,Open,High,Low", "Date,Open,High,Low,Close/Last,Volume"],
  ["T,v,vw,o,c,h,l,t,n", "T,t,o,h,l,c,v"],
  ["t,O,H,L,C,V", "t,O,H,L,C,V"],
  [
    "<TICKER>,<DATE>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<TICKVOL>,<VOL>,<OPENINT>",
    "<TICKER>,<DATE>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>",
  ],
  ["open_time,open,high,low,close,volume,close_time,quote_volume", "open_time,open,high,low,close,volume"],
  ["date,adjOpen,adjHigh,adjLow,adjClose,volume", "date,adjOpen,adjHigh,adjLow,adjClose,volume"],
  ["Date,Open ($),High ($),Low ($),Close (USD),Vol %,Vol", "Date,Open ($),High ($),Low ($),Close (USD),Vol"],
  ["Date,Open,High,Low,Close,Volume ($),Shares Traded", "Date,Open,High,Low,Close,Shares Traded"],
  ["Date,Open,High,Low,Close,$ Volume,Volume", "Date,Open,High,Low,Close,Volume"],
])("recognises %s", async (header, columns) => {
  expect(await chosen(header)).toBe(columns);
});

test.each([
  ["date,open,high,low,adj close,volume", '"adj close" is adjusted and column "open" is not', 'close: "adj close"'],
  ["date,open,high,low,Close,CLOSE,volume", '"Close" (column 5) and "CLOSE" (column 6)', "columns: { close:"],
  ["date,open,high,low,close", "no column is recognised as volume", "columns: { volume: null }"],
  ["open,high,low,close,volume", "no column is recognised as ts", "columns: { ts:"],
  ["date,open,high,low,close,Volume (BTC),Volume (USD)", "no column is recognised as volume", "{ volume: HEADER }"],
])("refuses %s", async (header, message, remedy) => {
  expect(await refusal(read(file(header)))).toEqual({
    rule: "columns",
    message: expect.stringContaining(message),
    remedy: expect.stringContaining(remedy),
  });
});

test("columns overrides what is recognised", async () => {
  const header = "date,open,high,low,Close,CLOSE,Adj Close";
  expect(await chosen(header, { columns: { close: "CLOSE", volume: null } })).toBe("CLOSE,date,open,high,low");
  expect(await chosen(header, { columns: { close: "adj_close", volume: null } })).toBe("Adj Close,date,open,high,low");
  const misspelled = await refusal(read(file(header), { columns: { close: "Adj Clsoe", volume: null } }));
  expect(misspelled.remedy).toContain('"Adj Close"');
});

test("a daily file with no date column takes the date in its path", async () => {
  const decoded = await read("symbol,open,high,low,close,volume\nA,1,1,1,1,1\n", { pathDay: day("2025-06-13") });
  expect([...decoded.numbers.ts]).toEqual([day("2025-06-13")]);
});
