import { rmSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { formatDay, HOUR, parseDay } from "../../../shared/base/day.ts";
import { buildCalendar } from "../../../shared/calendar/calendar.ts";
import { resolveCalendar } from "../../../shared/calendar/resolve.ts";
import { calendar, expectRefusal, hours, saved, TOKYO } from "./support.ts";

const resolve = (content) => resolveCalendar("XTKS", saved(content, "Asia/Tokyo"));
const [header, ...rows] = TOKYO.trim().split("\n");
const eachLine = (change) => [header, ...rows].map((line) => change(line.split(",")).join()).join("\n");

test("a file wins over a built-in name, covers its first to last session, and is not needed again", () => {
  const config = saved(TOKYO, "Asia/Tokyo");
  const spec = resolveCalendar("XNYS", config);
  rmSync(config.file);
  const tokyo = buildCalendar(spec);
  expect([tokyo.first, tokyo.last].map(formatDay)).toEqual(["2024-01-05", "2024-01-10"]);
  expect(["05", "08", "09", "10"].map((date) => hours(tokyo, `2024-01-${date}`))).toEqual([
    "00:00 02:30 03:30 06:00",
    "closed",
    "00:00 02:30 03:30 06:00",
    "00:00 02:30",
  ]);
  expectRefusal(() => tokyo.session(tokyo.last + 1), /2024-01-11 is outside/);
});

test.each([
  ["a BOM and CRLF", `\uFEFF${TOKYO.replaceAll("\n", "\r\n")}`],
  ["UTF-16 with tabs", Buffer.from(`\uFEFF${TOKYO.replaceAll(",", "\t")}`, "utf16le")],
  ["semicolons and spaces", TOKYO.replaceAll(",", " ; ")],
  ["quotes", eachLine((cells) => cells.map((cell) => `"${cell}"`))],
  ["columns in another order", eachLine((cells) => cells.toReversed())],
  ["another column", eachLine((cells) => ["note", ...cells])],
  ["other headers", ["Date,Market Open,CLOSE,Break Start,Break-End", ...rows].join("\n")],
  ["a title and blank rows", ['Tokyo "cash" sessions', "", header, ",,,,", ...rows, "", ""].join("\n")],
  ["newest first", [header, ...rows.toReversed()].join("\n")],
  [
    "pandas' index, times and blanks",
    TOKYO.replace("session", "").replaceAll("T", " ").replaceAll("Z", "+00:00").replace(",,\n", ",NaT,NaT\n"),
  ],
  ["a spreadsheet's times", TOKYO.replaceAll("-", "/").replaceAll("T0", " ").replaceAll(":00Z", "")],
  ["local times with their offset", TOKYO.replace("2024-01-05T00:00:00Z", "2024-01-05T09:00:00.000+09:00")],
  ["midnight after the date", TOKYO.replace("2024-01-05,", "2024-01-05 00:00:00+09:00,")],
  ["a compact date", TOKYO.replace("2024-01-05,", "20240105,")],
])("a file with %s gives the same spec", (_, content) => {
  expect(JSON.stringify(resolve(content))).toBe(JSON.stringify(resolve(TOKYO)));
});

test.each([
  ["nothing", "", /sessions.csv has no header/],
  ["no header", rows.join("\n"), /has no header/],
  ["only a header", header, /has no sessions/],
  ["a missing column", TOKYO.replace("close", "end"), /line 1: there is no column "close"/],
  ["half a break's columns", TOKYO.replace("break_end", "resume"), /line 1: there is no column "break_end"/],
  ["a column twice", TOKYO.replace("break_end", "break_end,Open"), /line 1: "open" is there twice/],
  ["unnamed breaks", TOKYO.replace(",break_start,break_end", ""), /line 2: the row has more cells than the header/],
  ["an unclosed quote", `${TOKYO}"2024`, /Cannot read the calendar file .*sessions.csv: Quote Not Closed/],
  [
    "an ambiguous date",
    TOKYO.replace("2024-01-09,", "01/09/2024,"),
    /sessions.csv, line 3: session "01\/09\/2024" is not a date/,
  ],
  ["a mistyped year", TOKYO.replaceAll("2024-01-09", "2204-01-09"), /line 3: .* is not a date from 1900 to 2099/],
  [
    "a time with no date",
    TOKYO.replace("2024-01-09T00:00:00Z", "09:00"),
    /line 3: open "09:00" is not a date and time/,
  ],
  ["a date with no time", TOKYO.replace("2024-01-09T00:00:00Z", "2024-01-09"), /line 3: open "2024-01-09" is not/],
  ["half a break", TOKYO.replace("2024-01-09T03:30:00Z", ""), /line 3: break_end "" is not/],
  ["an inverted session", TOKYO.replace("10T00:00", "10T03:00"), /line 4: the close is not after the open/],
  ["a break past the close", TOKYO.replace("09T03:30", "09T07:30"), /line 3: the break, .* is not a span inside/],
  ["an inverted break", TOKYO.replace("09T03:30", "09T01:30"), /line 3: the break, .* is not a span inside/],
  ["a session twice", `${TOKYO}\n${rows[0]}`, /line 6: 2024-01-05 is also on line 2/],
  ["overlapping sessions", TOKYO.replace("10T00:00", "09T05:00"), /line 4: .* before the session on line 3 closes/],
  [
    "hours of another day",
    TOKYO.replace("2024-01-05,", "2024-01-04,"),
    /line 2: .* not a session of 2024-01-04 in Asia/,
  ],
])("a file with %s is refused", (_, content, message) => {
  expectRefusal(() => resolve(content), message);
});

test("a file that is too large or missing is refused", () => {
  const config = saved(TOKYO, "Asia/Tokyo");
  truncateSync(config.file, 16_000_001);
  expectRefusal(() => resolveCalendar("XTKS", config), /over the limit of 16 MB/);
  rmSync(config.file);
  expectRefusal(() => resolveCalendar("XTKS", config), /sessions.csv: ENOENT/);
});

test("the regular close passes over a half day and follows a lasting change from its first day", () => {
  const first = parseDay("2024-01-01");
  const closes = [15, 15, 12, 15, 15, 15, 15, 15, 15, 15, 16, 16, 16, 16, 16, 16, 16, 16, 16, 12];
  const lines = closes.map((hour, index) => {
    const date = formatDay(first + index);
    return `${date},${date} 09:00,${date} ${hour}:00`;
  });
  const { regularClose } = calendar("own", saved(["session,open,close", ...lines].join("\n"), "UTC"));
  expect(closes.map((_, index) => regularClose(first + index) / HOUR)).toEqual([
    ...Array(10).fill(15),
    ...Array(10).fill(16),
  ]);
});
