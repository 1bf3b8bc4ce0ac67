/** A month of a symbol's daily bars is recorded as one range. Each of its days must still have a fate of its own. */

import { expect, test } from "vitest";
import { explain } from "../../../shared/history/explain.ts";
import { fetch } from "../../../shared/ingest/fetch.ts";
import { decide } from "../../../shared/run/decide.ts";
import { csv, daily, LAYOUT, random, sessions } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailyDataset, project } from "../../support/project.ts";
import { memoryLakeOf } from "../core/support.ts";
import { rowsOf } from "./support.ts";

/** July has a session on its 1st and on its 31st: the first and the last day that a range can hold. */
const DAYS = sessions("2025-06-16", "2025-08-08");
const EDGES = ["2025-06-30", "2025-07-01", "2025-07-15", "2025-07-31", "2025-08-01"];
const DATASET = dailyDataset({ start: DAYS[0], end: DAYS.at(-1) });
const [A, B] = ["A", "B"].map((symbol) => daily(symbol, DAYS));

const dayOf = (session) => Date.parse(session) / 86_400_000;
const on = (session, change) => (bar) => (bar.session === session ? change(bar) : bar);
const scaled = (bar) => ({
  ...bar,
  ...Object.fromEntries(["open", "high", "low", "close"].map((name) => [name, bar[name] * 100])),
});
const withVolume = (volume) => (bar) => ({ ...bar, volume });
const lineOf = ({ symbol, session, close, volume }) => [symbol, new Date(session).toISOString(), close, volume].join();

function market(dataset = DATASET) {
  const lake = memoryLakeOf(dataset);
  const write = (bars) => lake.write(`${bars[0].symbol}.csv`, csv(bars, LAYOUT.daily));
  write(B);
  return {
    ...lake,
    write,
    send(bars) {
      write(bars);
      return lake.load();
    },
    decide(command, session) {
      const about = { span: { from: dayOf(session), to: dayOf(session) } };
      return decide(lake.ports, "bars", { command, about, symbol: "A", reason: "r", by: "someone" });
    },
    explain: (session) => explain(lake.ports, "bars", dayOf(session), { symbol: "A", address: (key) => key }),
    /** The lake holds these bars of A, and all of B's. */
    holds: (bars) => expect(rowsOf(lake).map(lineOf).sort()).toEqual([...bars, ...B].map(lineOf).sort()),
  };
}

const toldOf = ({ deliveries }) => deliveries.map(({ seq, verdict, rowsInLake }) => [seq, verdict, rowsInLake]);

test.each(EDGES)("a correction of %s changes that day alone", async (session) => {
  const lake = market();
  await lake.send(A);
  const corrected = A.map(on(session, withVolume(9999)));
  expect(await lake.send(corrected)).toMatchObject({ loaded: 1, unchanged: DAYS.length - 1, problems: [] });
  lake.holds(corrected);

  const story = await lake.explain(session);
  expect(toldOf(story)).toEqual([
    [1, "passed", 0],
    [2, "passed", 1],
  ]);
  expect(story.revisions[1].values).toMatchObject([
    { column: "volume", old: A[DAYS.indexOf(session)].volume, new: 9999 },
  ]);
  const other = await lake.explain("2025-07-16");
  expect([toldOf(other), other.revisions.length]).toEqual([[[1, "passed", 1]], 1]);
});

test.each(EDGES)("a spike on %s is refused alone, and can be accepted", async (session) => {
  const lake = market();
  const spiked = A.map(on(session, scaled));
  expect((await lake.send(spiked)).problems).toMatchObject([{ rule: "price-spike", symbol: "A", session }]);
  lake.holds(A.filter((bar) => bar.session !== session));
  await lake.decide("accept", session);
  lake.holds(spiked);
  // The decision is about the day's values, not the month's.
  const corrected = spiked.map(on("2025-07-16", withVolume(9999)));
  expect((await lake.send(corrected)).problems).toEqual([]);
  lake.holds(corrected);
});

test("a new level on a month's last day loads when the next month confirms it", async () => {
  const lake = market();
  const risen = A.map((bar) => (bar.session >= "2025-07-31" ? scaled(bar) : bar));
  const until = (session) => risen.filter((bar) => bar.session <= session);
  await lake.send(until("2025-07-31"));
  lake.holds(until("2025-07-30"));
  expect((await lake.send(risen)).problems).toMatchObject([{ rule: "price-jump", session: "2025-07-31" }]);
  lake.holds(risen);
});

test.each(EDGES)("a retraction of %s holds until that day's values change", async (session) => {
  const lake = market();
  const without = (bars) => bars.filter((bar) => bar.session !== session);
  await lake.send(A);
  await lake.decide("retract", session);
  lake.holds(without(A));
  const resent = A.map(on("2025-07-16", withVolume(9999)));
  await lake.send(resent);
  lake.holds(without(resent));
  await lake.decide("accept", session);
  lake.holds(resent);
  await lake.decide("retract", session);
  const corrected = resent.map(on(session, withVolume(9998)));
  await lake.send(corrected);
  lake.holds(corrected);
});

test("through many nights, each day holds its last good values", async () => {
  const [lake, next] = [market(), random("nights")];
  const good = new Map(A.map((bar) => [bar.session, bar]));
  const july = DAYS.filter((session) => session.startsWith("2025-07"));
  await lake.send(A);
  // More nights than a partition's provenance has edits before it is stored whole again.
  for (let night = 0; night < 40; night++) {
    const [corrected, broken, dropped] = [next.pick(july), next.pick(july), next.pick(july)];
    const sent = [...good.values()]
      .map(on(corrected, withVolume(9000 + night)))
      .map(on(broken, (bar) => ({ ...bar, high: 1 })))
      .filter(({ session }) => session !== dropped);
    for (const bar of sent) if (bar.high !== 1) good.set(bar.session, bar);
    const { problems } = await lake.send(sent);
    lake.holds([...good.values()]);
    const kept = problems.filter(({ rule }) => rule === "kept-rows").map(({ session }) => session);
    expect(kept).toEqual([...new Set([broken, dropped])].sort());
  }
});

test("explain knows what a delivery held that was replaced before it was written", async () => {
  const lake = market();
  await lake.send(A.slice(0, 5));
  for (const bars of [A, A.filter(({ session }) => session !== "2025-06-17")]) {
    lake.write(bars);
    await fetch(lake.ports, { dataset: "bars", epoch: 1, names: ["A.csv"] });
  }
  await lake.send(A.filter(({ session }) => session !== "2025-06-17").map(on("2025-06-18", withVolume(9999))));
  expect(toldOf(await lake.explain("2025-06-16"))).toEqual([[1, "passed", 1]]);
});

test("the lake as of each night has that night's values", async () => {
  const lake = project({ datasets: { bars: DATASET } });
  const volumes = [9001, 9002, 9001];
  for (const [night, volume] of volumes.entries()) {
    lake.setClock(`2025-09-0${night + 1}T00:00:00Z`);
    lake.write("A.csv", csv(A.map(on("2025-07-15", withVolume(volume))), LAYOUT.daily));
    await lake.run();
  }
  for (const [night, volume] of volumes.entries()) {
    const { json } = await cliOf(lake)(
      "query",
      "from bars order by ts",
      "--json",
      "--as-of",
      `2025-09-0${night + 1}T12:00:00Z`,
    );
    expect(json()).toEqual(A.map(on("2025-07-15", withVolume(volume))));
  }
});

test("what one symbol's correction adds to the manifest does not grow with the partition", async () => {
  async function growthAmong(symbols) {
    const lake = market();
    const { manifest, store } = lake.ports;
    for (let i = 0; i < symbols; i++) lake.write(daily(`S${i}`, DAYS));
    await lake.send(A);
    const [{ append }, before] = [manifest, new Set(store.objects.keys())];
    let bytes = 0;
    manifest.append = (entries) => {
      bytes += JSON.stringify(entries).length;
      return append(entries);
    };
    expect((await lake.send(A.map(on("2025-07-15", withVolume(9999))))).loaded).toBe(1);
    for (const [key, own] of store.objects) if (key.startsWith("manifiesto/") && !before.has(key)) bytes += own.length;
    return bytes;
  }
  expect(await growthAmong(400)).toBeLessThan(1.2 * (await growthAmong(20)));
});
