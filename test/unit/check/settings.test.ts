import fs from "node:fs";
import { expect, test } from "vitest";
import { ALL_TIME } from "../../../shared/base/span.ts";
import { check } from "../../../shared/health/check/check.ts";
import { openDataset } from "../../../shared/kinds/kinds.ts";
import { csv, daily, edited, hoursOf, intraday, LAYOUT, sessions } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailyDataset, project } from "../../support/project.ts";
import { checked, deliver, failures, nova, WEEK, week } from "./support.ts";

test("the NOVA story fails only on its four missing sessions, then passes", async () => {
  const lake = nova();
  const cli = cliOf(lake);
  await lake.run();
  expect(await failures(lake)).toEqual({ calendar: "4 sessions missing" });
  const { status, stdout } = await cli("check");
  expect(status).toBe(1);
  expect(stdout).toContain("bars: 1 of 13 checks failed, on 1,056 rows in 14 files");
  expect(stdout).toContain("2025-06-26: quarantined: 77 bars of 78");
  expect(stdout).toContain("2025-07-08: unpublished");
  expect((await cli("check", "--from", "2025-07-09")).status).toBe(0);

  for (const day of ["2025-06-24", "2025-06-26", "2025-07-01", "2025-07-08"]) deliver(lake, "NOVA", day);
  await lake.run();
  const after = await cli("check", "bars", "--json");
  expect(after.status).toBe(0);
  expect(after.json()).toMatchObject({ passed: true, datasets: { bars: { passed: true, rows: 1368 } } });
});

test("a lake that was never run lacks every session, and is not made", async () => {
  const lake = week();
  const { status, stdout } = await cliOf(lake)("check");
  expect([status, fs.existsSync(lake.lake)]).toEqual([1, false]);
  expect(stdout).toContain("5 sessions missing");
});

const short = (bars) => bars.toSpliced(3, 1);
const early = { hours: { ...hoursOf(WEEK[2]), open: hoursOf(WEEK[2]).open - 3_600_000 } };

test.each([
  [{ missingBars: "allow", label: "start" }, short],
  [{ rules: { "missing-bars": "warning" } }, short],
  [{ rules: { "inconsistent-ohlc": "off" } }, (bars) => edited(bars, 0, { high: 99.99, low: 99 })],
  [{ extendedHours: "keep", label: "start" }, () => intraday("NOVA", WEEK[2], early)],
  [{ columns: { volume: null } }, (bars) => bars],
])("what the settings let in passes: %j", async (keys, change) => {
  const lake = week(keys);
  deliver(lake, "NOVA", WEEK[2], change(intraday("NOVA", WEEK[2])));
  expect((await lake.run()).bars.loaded).toBe(5);
  expect(await failures(lake)).toEqual({});
});

test.each([
  [0.49, { coverage: "1 session incomplete" }],
  [0.5, {}],
])("one symbol refused and one missing of four, with tolerate %d", async (tolerate, expected) => {
  const symbols = ["A", "B", "C", "D"];
  const lake = week({ symbols, tolerate }, symbols);
  lake.remove(`A_${WEEK[2]}.csv`);
  deliver(lake, "B", WEEK[2], short(intraday("B", WEEK[2])));
  await lake.run();
  expect(await failures(lake)).toEqual(expected);
});

test("a refused redelivery leaves sound files", async () => {
  const lake = week();
  await lake.run();
  lake.write(`NOVA_${WEEK[1]}.csv`, "");
  await lake.run();
  expect(await failures(lake)).toEqual({});
});

test("a session with a fifth of the usual symbols is incomplete", async () => {
  const lake = project({ datasets: { bars: dailyDataset({ start: WEEK[0], end: WEEK[4] }) } });
  for (let i = 0; i < 10; i++) lake.write(`S${i}.csv`, csv(daily(`S${i}`, WEEK.slice(0, i < 2 ? 5 : 4)), LAYOUT.daily));
  await lake.run();
  expect(await failures(lake)).toEqual({ coverage: "1 session incomplete" });
});

test("a window within a month sees only its own sessions", async () => {
  const lake = project({ datasets: { bars: dailyDataset({ end: "2025-07-11" }) } });
  const days = sessions("2025-06-16", "2025-07-11").filter((day) => day !== "2025-06-18");
  lake.write("A.csv", csv(daily("A", days), LAYOUT.daily));
  await lake.run();
  expect(await failures(lake)).toEqual({ calendar: "1 session missing" });
  expect(await checked(lake, { from: "2025-06-23", to: "2025-07-02" })).toMatchObject({ passed: true, rows: 8 });
});

test("a run that publishes during a check does not fail it", async () => {
  const lake = week();
  await lake.run();
  deliver(lake, "NOVA", WEEK[3], intraday("NOVA", WEEK[3], { seed: 1 }));
  const result = await lake.withLake(({ config, ports }) => {
    let run = null;
    const get = async (key) => {
      run ??= lake.run();
      await run;
      return ports.store.get(key);
    };
    return check(
      { ...ports, store: { ...ports.store, get } },
      openDataset("bars", config.datasets.get("bars")),
      ALL_TIME,
    );
  });
  expect(result.passed).toBe(true);
});
