/** Calendars that end, and clocks that are wrong. */

import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { sessions } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { machine } from "../../support/emulator/machine.ts";
import { dailyDataset, project } from "../../support/project.ts";
import { DAYS, history, rulesOf } from "./support.ts";

const [HOUR, DAY] = [3_600_000, 86_400_000];
const iso = (time) => new Date(time).toISOString();

describe("a calendar file that ends on 2025-06-06", () => {
  const LATER = sessions(DAYS[0], "2025-06-10");

  function twoExchanges(now, keys = {}) {
    const lake = project();
    const file = join(lake.dir, "own.csv");
    const rows = sessions("2025-04-01", DAYS[4]).map((day) => `${day},${day}T13:30:00Z,${day}T20:00:00Z\n`);
    fs.writeFileSync(file, `session,open,close\n${rows.join("")}`);
    const config = {
      calendars: { OWN: { file, timezone: "America/New_York" } },
      datasets: {
        short: dailyDataset({ path: "short/{symbol}.csv", calendar: "OWN", start: DAYS[0], prices: "raw", ...keys }),
        long: dailyDataset({ path: "long/{symbol}.csv", start: DAYS[0] }),
        panel: { kind: "research", from: "short", features: { move: { return: 1 } }, labels: { next: { horizon: 1 } } },
      },
    };
    lake.configure(config);
    const closed = (days) => days.filter((day) => `${day}T20` < now);
    const files = Object.entries({ short: closed(DAYS), long: closed(LATER) })
      .filter(([, days]) => days.length > 0)
      .map(([name, days]) => [`${name}/A.csv`, history(Array(days.length).fill(10), days)]);
    for (const own of files) lake.write(...own);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.parse(now) });
    onTestFinished(() => vi.useRealTimers());
    return { ...lake, config, sent: files, cli: cliOf(lake) };
  }

  test.each([
    [[], {}],
    [["--to", "2025-06-10"], {}],
    [[], { end: "2025-06-30" }],
  ])("is an error of its own dataset alone: run %j, with %j", async (window, keys) => {
    const lake = twoExchanges("2025-06-10T23:00:00Z", keys);
    const { status, json } = await lake.cli("run", "--json", ...window);
    const { short, long, panel } = json().datasets;
    expect([status, short.loaded, rulesOf(short), panel.rows]).toEqual([1, 5, ["calendar-ended"], 5]);
    expect(long).toMatchObject({ loaded: 7, attention: false });
    for (const command of ["status", "check"]) {
      expect([(await lake.cli(command, "short")).status, (await lake.cli(command, "long")).status]).toEqual([1, 0]);
    }
  });

  test.each([
    ["2025-05-05T23:00:00Z", {}, []],
    ["2025-05-06T23:00:00Z", {}, ["calendar-ending"]],
    ["2025-06-06T23:00:00Z", {}, ["calendar-ending"]],
    ["2025-06-10T23:00:00Z", { end: DAYS[4] }, []],
  ])("at %s, with %j, reports %j", async (now, keys, rules) => {
    const { status, json } = await twoExchanges(now, keys).cli("run", "--json");
    expect([status, rulesOf(json().datasets.short)]).toEqual([0, rules]);
  });

  test.each([
    ["2025-06-05T23:00:00Z", "calendar-ending"],
    ["2025-06-10T23:00:00Z", "calendar-ended"],
  ])("is told once by the nightly run at %s: %s", async (scheduledTime, rule) => {
    const { config, sent } = twoExchanges(scheduledTime);
    const lake = machine(config);
    lake.send(sent);
    for (const _ of [1, 2]) expect((await lake.run({ scheduledTime })).status).toBe("succeeded");
    expect(lake.alerts).toMatchObject([{ message: expect.stringContaining(rule) }]);
  });
});

describe("a delivery that seemed early", () => {
  // A file's change time cannot be set, so these days are counted from the real clock.
  const today = Math.floor(Date.now() / DAY) * DAY;
  const days = [3, 2, 1].map((back) => iso(today - back * DAY).slice(0, 10));

  function crypto() {
    const lake = project({ datasets: { bars: dailyDataset({ calendar: "24/7", start: days[0], end: days[2] }) } });
    return { ...lake, path: lake.write("A.csv", history([10, 10, 10], days)) };
  }

  async function runAt(lake, time) {
    lake.setClock(time);
    return (await lake.run()).bars;
  }

  test.each([
    ["in the future", today - DAY - HOUR, 1],
    ["unfinished", today - HOUR, 2],
  ])("loads in the next run if the clock was behind, so that it seemed %s", async (_, behind, rows) => {
    const lake = crypto();
    expect((await runAt(lake, behind)).rows).toBe(rows);
    expect(await runAt(lake, Date.now() + 1000)).toMatchObject({ attention: false, problems: [], rows: 3 });
    await runAt(lake, Date.now() + DAY);
    expect(await lake.withLake(({ ports }) => ports.manifest.list("deliveries/bars"))).toMatchObject([{ seq: 2 }]);

    const files = lake.bytes("historial");
    fs.rmSync(join(lake.lake, "historial"), { recursive: true });
    expect((await cliOf(lake)("rebuild")).status).toBe(0);
    expect(lake.bytes("historial")).toEqual(files);
  });

  test.each([
    ["future-rows", today - DAY - HOUR, 0],
    ["unfinished-session", today - HOUR, 0],
    ["unfinished-session", today - HOUR, DAY],
  ])(
    "stays refused as %s if the file was written at %i, with the clock %i ms behind",
    async (rule, written, behind) => {
      const lake = crypto();
      fs.utimesSync(lake.path, written / 1000, written / 1000);
      await runAt(lake, written - behind);
      expect(rulesOf(await runAt(lake, Date.now() + 5 * DAY))).toContain(rule);
      expect((await lake.rows("bars")).map(({ session }) => session)).not.toContain(days[2]);
    },
  );
});
