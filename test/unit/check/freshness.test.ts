import { expect, test } from "vitest";
import { ALL_TIME } from "../../../shared/base/span.ts";
import { assess } from "../../../shared/health/status/assess.ts";
import { freshnessOf } from "../../../shared/health/status/freshness.ts";
import { readState } from "../../../shared/health/status/state.ts";
import { openDataset } from "../../../shared/kinds/kinds.ts";
import { csv, daily, LAYOUT, sessions } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailyDataset, project } from "../../support/project.ts";
import { failures } from "./support.ts";

/** Data up to Friday 29 August 2025. Monday is Labor Day, and Tuesday's is due at 22:30Z. */
async function untilFriday(keys = {}) {
  const lake = project({ datasets: { bars: dailyDataset({ start: "2025-08-25", ...keys }) } });
  lake.write("A.csv", csv(daily("A", sessions("2025-08-25", "2025-08-29")), LAYOUT.daily));
  lake.setClock("2025-08-29T23:00:00Z");
  await lake.run();
  return lake;
}

function freshness(lake, time) {
  const now = Date.parse(time);
  return lake.withLake(async ({ config, ports }) => {
    const dataset = openDataset("bars", config.datasets.get("bars"));
    return freshnessOf(dataset, assess(dataset, await readState(ports, "bars"), ALL_TIME, now), now);
  });
}

test.each([
  ["Sunday", {}, "2025-08-31T12:00:00Z", 0],
  ["the holiday", {}, "2025-09-01T23:59:00Z", 0],
  ["within the default grace", {}, "2025-09-02T23:29:59Z", 0],
  ["past it", {}, "2025-09-02T23:30:00Z", 1],
  ["within a longer grace", { grace: "2h" }, "2025-09-03T00:29:59Z", 0],
  ["before a later due", { due: "+1d 11:00" }, "2025-09-03T15:59:00Z", 0],
  ["after a later due", { due: "+1d 11:00" }, "2025-09-03T16:00:00Z", 1],
  ["a week on", {}, "2025-09-06T12:00:00Z", 4],
  ["a year after its end", { end: "2025-08-31" }, "2026-09-01T00:00:00Z", 0],
  ["short of its end", { end: "2025-09-03" }, "2026-09-01T00:00:00Z", 2],
])("Friday's data, %s", async (_, keys, time, behind) => {
  expect(await freshness(await untilFriday(keys), time)).toMatchObject({ behind, stale: behind > 0 });
});

test("it says since when, and check agrees", async () => {
  const lake = await untilFriday();
  expect(await freshness(lake, "2025-09-04T12:00:00Z")).toMatchObject({
    expected: "2025-09-03",
    staleSince: "2025-09-02T23:30:00Z",
  });
  lake.setClock("2025-09-02T22:29:00Z");
  expect(await failures(lake)).toEqual({});
  lake.setClock("2025-09-02T23:30:00Z");
  expect(await failures(lake)).toEqual({ calendar: "1 session missing", freshness: "the data is stale" });
});

test("a gap accepted as real counts as there", async () => {
  const lake = await untilFriday();
  await cliOf(lake)("accept", "bars", "2025-09-02", "--reason", "halted all day");
  expect(await freshness(lake, "2025-09-03T12:00:00Z")).toMatchObject({ stale: false });
  expect(await freshness(lake, "2025-09-04T12:00:00Z")).toMatchObject({ behind: 1 });
});
