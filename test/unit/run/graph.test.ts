/** The actions that bars name are an edge of the graph, for every driver. */

import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseDay } from "../../../shared/base/day.ts";
import { recordDecision } from "../../../shared/history/decide.ts";
import { fetch } from "../../../shared/ingest/fetch.ts";
import { validate } from "../../../shared/ingest/validate.ts";
import { actions, DAYS, history, market, rulesOf } from "./support.ts";

const WHY = ["--reason", "a test"];
const SPLIT = `A,${DAYS[4]},split,20`;

async function withDividend(more) {
  const lake = market(more);
  lake.write("bars/A.csv", history([100, 100, 100, 100, 100]));
  lake.write("events.csv", actions(`A,${DAYS[2]},dividend,10`));
  await lake.run();
  expect(await lake.closes("adjusted")).toEqual([90, 90, 100, 100, 100]);
  return lake;
}

test("a retracted dividend leaves the adjusted prices at once, and accept brings it back", async () => {
  const lake = await withDividend();
  const retracted = await lake.cli("retract", "events", DAYS[2], ...WHY, "--json");
  expect([retracted.status, retracted.json().refreshed]).toEqual([0, ["adjusted"]]);
  expect(await lake.closes("adjusted")).toEqual([100, 100, 100, 100, 100]);
  expect((await lake.cli("status")).status).toBe(0);
  await lake.cli("accept", "events", DAYS[2], ...WHY);
  expect(await lake.closes("adjusted")).toEqual([90, 90, 100, 100, 100]);
});

test("a decision finishes what a killed run left of another input, and looks for no new file", async () => {
  const lake = await withDividend();
  lake.write("bars/A.csv", history([100, 100, 100, 100, 101]));
  await lake.withLake(async ({ ports }) => {
    const job = { dataset: "bars", epoch: 1, names: ["bars/A.csv"] };
    await fetch(ports, job).then(() => validate(ports, job));
  });
  lake.write("bars/B.csv", history([5, 5, 5, 5, 5]));
  await lake.cli("retract", "events", DAYS[2], ...WHY);
  expect(await lake.closes("adjusted")).toEqual([100, 100, 100, 100, 101]);
});

test("a decision records the panel's new version", async () => {
  const panel = { kind: "research", from: "adjusted", features: { move: { return: 1 } } };
  const lake = await withDividend({ panel });
  await lake.cli("retract", "events", DAYS[2], ...WHY);
  expect(await lake.withLake(({ ports }) => ports.manifest.list("versions/panel"))).toHaveLength(2);
});

test("a decision that cannot reach a derived dataset says so", async () => {
  const query = "select case when count(*) = 0 then error('no events') else count(*) end as n from events";
  const lake = await withDividend({ counted: { kind: "sql", query } });
  const { status, json } = await lake.cli("retract", "events", DAYS[2], ...WHY, "--json");
  expect([status, json().refreshed, json().behind]).toEqual([1, ["adjusted"], ["counted"]]);
});

test.each([[[]], [["bars"]], [["adjusted"]]])("a dry run of %j has the real run's verdict", async (names) => {
  const lake = market();
  lake.write("bars/A.csv", history([200, 200, 200, 200, 10]));
  lake.write("events.csv", actions(SPLIT));
  const dry = await lake.cli("run", ...names, "--dry-run", "--json");
  expect(lake.files()).toEqual([]);
  const real = await lake.cli("run", ...names, "--json");
  const outcomes = ({ datasets }) =>
    Object.entries(datasets).map(([name, { changes, rebuild, ...rest }]) => [name, rest]);
  expect([dry.status, outcomes(dry.json())]).toEqual([0, outcomes(real.json())]);
  expect(await lake.closes("adjusted")).toEqual([10, 10, 10, 10, 10]);
});

test("a dry run finds what only building a derived dataset shows", async () => {
  const lake = market({
    broken: { kind: "sql", query: "select if(close > 50, error('too high'), close) as x from bars" },
  });
  lake.write("bars/A.csv", history([100, 100, 100, 100, 100]));
  const dry = await lake.cli("run", "--dry-run", "--json");
  expect([dry.status, rulesOf(dry.json().datasets.broken)]).toEqual([1, ["query-failed"]]);
});

test("a run of the actions alone loads the bars that a late split explains, and asks for no new bars", async () => {
  const lake = market();
  lake.write("bars/A.csv", history([200, 200, 200, 200, 10]));
  expect(rulesOf((await lake.run()).bars)).toEqual(["price-spike"]);
  lake.write("events.csv", actions(SPLIT));
  lake.write("bars/B.csv", history([5, 5, 5, 5, 5]));
  expect((await lake.run({ datasets: ["events"] })).bars).toMatchObject({ loaded: 1, problems: [] });
  expect(await lake.closes("adjusted")).toEqual([10, 10, 10, 10, 10]);
  // With nothing to tell of them, the bars are left out.
  expect(Object.keys(await lake.run({ datasets: ["events"] }))).toEqual(["events", "adjusted"]);
});

test("work that a killed decision left shows in status, check and report, until the next run", async () => {
  const lake = await withDividend();
  const span = { from: parseDay(DAYS[2]), to: parseDay(DAYS[2]) };
  const request = { command: "retract", about: { span }, reason: "a test", by: "me" };
  const killed = () => Promise.reject(new Error("killed"));
  await expect(lake.withLake(({ ports }) => recordDecision(ports, "events", request, killed))).rejects.toThrow(
    "killed",
  );

  const { status, json } = await lake.cli("status", "--json");
  expect([status, rulesOf(json().datasets.events)]).toEqual([1, ["unfinished-work"]]);
  const report = ["report", "--out", `${lake.dir}/report.html`];
  const commands = [["status", "adjusted"], ["check", "events"], ["check", "adjusted"], report];
  for (const command of commands) expect([command, (await lake.cli(...command)).status]).toEqual([command, 1]);

  expect((await lake.cli("run")).status).toBe(0);
  expect(await lake.closes("adjusted")).toEqual([100, 100, 100, 100, 100]);
  for (const command of commands) expect([command, (await lake.cli(...command)).status]).toEqual([command, 0]);
});

test("wherever a run is killed, status passes only once the rows are right", async () => {
  for (let writes = 0, finished = false; !finished; writes++) {
    const lake = await withDividend();
    lake.write("events.csv", actions(`A,${DAYS[2]},dividend,20`));
    finished = await lake.withLake(({ ports, run }) => {
      let left = writes;
      for (const [port, method] of [
        [ports.manifest, "append"],
        [ports.store, "replace"],
      ]) {
        const real = port[method];
        port[method] = (...args) => (left-- < 0 ? Promise.reject(new Error("killed")) : real(...args));
      }
      return run().then(
        () => true,
        () => false,
      );
    });
    const isRight = (await lake.closes("adjusted"))[0] === 80;
    expect([writes, (await lake.cli("status")).status === 0]).toEqual([writes, isRight]);
  }
});

test("a sample undoes the splits of a rolling history, as the real build does", async () => {
  const lake = market({
    splitOnly: { kind: "adjusted", from: "bars", actions: "events", dividends: "none" },
    rolling: { kind: "golden", from: ["splitOnly"] },
    panel: { kind: "research", from: "rolling", actions: "events", features: { traded: { sql: "close" } } },
  });
  lake.write("bars/A.csv", history([200, 200, 200, 200, 10]));
  lake.write("events.csv", actions(SPLIT));
  const { status, json } = await lake.cli("run", "panel", "--sample", "--json");
  expect([status, json().datasets.panel.head.map(({ traded }) => traded)]).toEqual([0, [200, 200, 200, 200, 10]]);
});

test("a retraction that has bars below it refused says so", async () => {
  const lake = market();
  lake.write("bars/A.csv", history([200, 200, 200, 200, 10]));
  lake.write("events.csv", actions(SPLIT));
  await lake.run();
  const { status, json } = await lake.cli("retract", "events", DAYS[4], ...WHY, "--json");
  expect([status, json().troubled]).toEqual([1, ["bars"]]);
  expect(await lake.closes("adjusted")).toEqual([200, 200, 200, 200]);
});

test("a dry run changes no byte, even of a lake whose files' times have changed", async () => {
  const lake = await withDividend();
  for (const path of lake.files("lago")) fs.utimesSync(join(lake.lake, "lago", path), 1, 1);
  const before = lake.bytes("");
  expect((await lake.cli("run", "--dry-run")).status).toBe(0);
  expect(lake.bytes("")).toEqual(before);
});

test("a clock that is behind takes back no dividend that the bars have passed", async () => {
  const lake = await withDividend();
  lake.setClock(`${DAYS[1]}T23:50:00Z`);
  await lake.run();
  expect(await lake.closes("adjusted")).toEqual([90, 90, 100, 100, 100]);
});
