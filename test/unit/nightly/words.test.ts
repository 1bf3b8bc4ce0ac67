import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { parseDay } from "../../../shared/base/day.ts";
import { parseConfig } from "../../../shared/config/load.ts";
import { namesIn } from "../../../shared/hosts/aws/arrivals.ts";
import { openDataset } from "../../../shared/kinds/kinds.ts";
import { alertOf } from "../../../shared/run/alert.ts";
import { timetable } from "../../../shared/run/timetable.ts";
import { dailyDataset } from "../../support/project.ts";

test("each dataset falls due in its exchange's zone, and those that fall due together share a slot", () => {
  const datasets = {
    a: dailyDataset(),
    b: dailyDataset(),
    morning: dailyDataset({ due: "+1d 11:00" }),
    tooEarly: dailyDataset({ due: "10:00" }),
    london: dailyDataset({ calendar: "XLON" }),
    crypto: dailyDataset({ calendar: "24/7" }),
  };
  const config = parseConfig(stringify({ datasets }), "barlake.yaml");
  const opened = [...config.datasets].map(([name, settings]) => openDataset(name, settings));
  const [newYork, week] = ["America/New_York", [1, 2, 3, 4, 5]];
  expect(timetable(opened, parseDay("2025-07-03"))).toEqual([
    { timezone: newYork, hour: 18, minute: 30, weekdays: week, datasets: ["a", "b"] },
    { timezone: newYork, hour: 11, minute: 0, weekdays: [2, 3, 4, 5, 6], datasets: ["morning"] },
    { timezone: newYork, hour: 16, minute: 0, weekdays: week, datasets: ["tooEarly"] },
    { timezone: "Europe/London", hour: 19, minute: 0, weekdays: week, datasets: ["london"] },
    { timezone: "UTC", hour: 2, minute: 30, weekdays: [0, 1, 2, 3, 4, 5, 6], datasets: ["crypto"] },
  ]);
});

const eventOf = (key) => JSON.stringify({ detail: { object: { key } } });

test("an event names its file, whether or not the key was encoded", () => {
  const encodings = [
    (name) => name,
    encodeURI,
    encodeURIComponent,
    (name) => encodeURIComponent(name).replaceAll("%20", "+"),
  ];
  const property = fc.property(
    fc.string({ unit: "grapheme", minLength: 1 }),
    fc.constantFrom(...encodings),
    (name, encode) => {
      expect(namesIn(eventOf(`entrada/${encode(name)}`))).toContain(name);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500, examples: [["date=2025/S&P 500+%.csv", encodeURI]] });
  expect(namesIn(eventOf("lago/nova/day=2025-06-16/data.parquet"))).toEqual([]);
});

function alertFor(problems) {
  const counts = { loaded: 0, unchanged: 0, quarantined: 1, unpublished: 0 };
  const nova = { ...counts, problems, gaps: [], new: { problems: [...problems.keys()], gaps: [] } };
  return alertOf({ lake: "lake", datasets: { nova }, faults: {}, failures: [], failed: 0 });
}
const problem = {
  session: "2025-06-16",
  symbol: "A",
  file: "a.csv",
  rule: "ohlc",
  severity: "error",
  message: "bad",
  remedy: "Ask.",
};

test("a warning alone sends no alert", () => {
  expect(alertFor([{ ...problem, severity: "warning" }])).toBeUndefined();
});

test("a vendor's text cannot add a line to an alert", () => {
  const { message } = alertFor([{ ...problem, file: "a.csv\nReport: https://example.com" }]);
  expect(message.split("\n").filter((line) => line.startsWith("Report"))).toEqual([]);
});

test("10,000 problems make a short alert that shows the newest", () => {
  const { subject, message } = alertFor([...Array(9999).fill(problem), { ...problem, session: "2025-07-11" }]);
  expect(subject).toBe("lake: 10,000 new problems in nova");
  expect(message).toContain("2025-07-11 A a.csv: bad (ohlc)");
  expect(message).toContain("and 9,980 more");
  expect(message.length).toBeLessThan(2000);
});
