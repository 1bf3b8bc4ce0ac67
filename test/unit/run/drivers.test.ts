import { expect, test } from "vitest";
import { decide, refreshBelow } from "../../../shared/run/decide.ts";
import { csv, hoursOf, iso, LAYOUT, sessions } from "../../support/bars.ts";
import { machine } from "../../support/emulator/machine.ts";
import { md5 } from "../../support/memory.ts";
import { dailyDataset, project } from "../../support/project.ts";

/** Three sessions in June and three in July, so that every dataset of bars has two partitions. */
const DAYS = sessions("2025-06-26", "2025-07-03");

const configWith = (features = {}) => ({
  datasets: {
    splits: { kind: "actions", prices: "raw", source: { type: "files", path: "splits.csv" } },
    raw: dailyDataset({ start: DAYS[0], path: "raw/{symbol}.csv", prices: "raw", actions: "splits" }),
    restated: dailyDataset({ start: DAYS[0], path: "restated/{symbol}.csv", prices: "split-adjusted" }),
    adjusted: { kind: "adjusted", from: "raw", actions: "splits" },
    panel: { kind: "research", from: "raw", actions: "splits", features: { ret_1: { return: 1 }, ...features } },
    highest: { kind: "sql", query: "select max(close) as close from restated" },
  },
});

/** A history with these closes, from the first session on. A null leaves its session out. */
function history(closes) {
  const bar = (close, i) => ({ session: DAYS[i], ts: iso(hoursOf(DAYS[i]).open), close, volume: 1000 });
  const bars = closes.flatMap((close, i) => (close ? { ...bar(close, i), open: close, high: close, low: close } : []));
  return csv(bars, LAYOUT.daily);
}

const splitsCsv = (...lines) => ["symbol,ex_date,type,value", ...lines, ""].join("\n");

/** One lake in a folder and one behind the state machine. Each step is taken in both, and must end alike. */
function twins(config) {
  const [folder, aws] = [project(config), machine(config)];

  function expectSameBytes() {
    for (const prefix of ["lago", "historial"]) {
      const inFolder = Object.entries(folder.bytes(prefix)).map(([path, bytes]) => [`${prefix}/${path}`, md5(bytes)]);
      const objects = [...aws.ports.store.objects].filter(([key]) => key.startsWith(`${prefix}/`));
      const onAws = objects.map(([key, bytes]) => [key, md5(bytes)]);
      // One helper holds the times of loads.
      const timeless = (files) => Object.fromEntries(files.filter(([key]) => !/\.(past|versions-of)-/.test(key)));
      expect(timeless(onAws)).toEqual(timeless(inFolder));
    }
  }

  return {
    setClock(time) {
      for (const lake of [folder, aws]) lake.setClock(time);
    },
    configure(next) {
      folder.configure(next);
      aws.deploy(next);
    },
    send(files) {
      for (const file of Object.entries(files)) folder.write(...file);
      aws.send(Object.entries(files));
    },
    async run(request = {}) {
      const [outcomes, output] = [await folder.run(request), await aws.run(request)];
      expect(output).toMatchObject({ status: "succeeded", cause: "" });
      expect(await aws.outcomesOf(output)).toEqual(outcomes);
      expectSameBytes();
      return outcomes;
    },
    async decide(command, dataset, session) {
      const day = Date.parse(session) / 86_400_000;
      const request = { command, about: { span: { from: day, to: day } }, reason: "Checked", by: "ana" };
      const decideIn = async (ports, own) => {
        const { effects } = await decide(ports, dataset, request);
        return { effects, ...(await refreshBelow(ports, own, dataset)) };
      };
      const inFolder = await folder.withLake((lake) => decideIn(lake.ports, lake.config));
      expect(await decideIn(aws.ports, { datasets: aws.deployed.datasets, file: "/barlake.yaml" })).toEqual(inFolder);
      expectSameBytes();
      return inFolder;
    },
    /** Numbers are rounded, since a return's last bits depend on the order of the arithmetic. */
    async column(dataset, name = "close") {
      const rounded = (value) => (typeof value === "number" ? Number(value.toPrecision(12)) : value);
      return (await folder.rows(dataset)).map((row) => rounded(row[name]));
    },
  };
}

const rulesOf = ({ problems }) => problems.map(({ rule }) => rule);
const loadedIn = (outcomes) => Object.fromEntries(Object.entries(outcomes).map(([name, own]) => [name, own.loaded]));

test("a folder and the state machine make the same outcomes and bytes of one story", async () => {
  const lakes = twins(configWith());

  // The first four sessions.
  lakes.setClock("2025-07-02T08:00:00Z");
  const before = [640, 800, 400, 320];
  lakes.send({ "raw/AAA.csv": history(before), "restated/AAA.csv": history(before), "splits.csv": splitsCsv() });
  expect(loadedIn(await lakes.run())).toEqual({ splits: 0, raw: 4, restated: 4, adjusted: 4, panel: 4, highest: 1 });
  expect(await lakes.column("panel", "ret_1")).toEqual([null, 0.25, -0.5, -0.2]);

  // A 16-for-1 split arrives with the bar that it excuses. The other vendor re-bases, and forgets 27 June.
  lakes.setClock("2025-07-03T08:00:00Z");
  lakes.send({
    "raw/AAA.csv": history([...before, 25]),
    "splits.csv": splitsCsv("AAA,2025-07-02,split,16"),
    "restated/AAA.csv": history([40, null, 25, 20, 25]),
  });
  const split = await lakes.run();
  expect(split.raw).toMatchObject({ loaded: 1, unchanged: 4, problems: [] });
  expect(await lakes.column("adjusted")).toEqual([40, 50, 25, 20, 25]);
  expect((await lakes.column("panel", "ret_1")).at(-1)).toBe((25 * 16) / 320 - 1);
  expect(rulesOf(split.restated)).toEqual(["rebased-history"]);
  expect(split.restated.gaps).toMatchObject([{ session: "2025-06-27", reason: expect.stringContaining("withdrawn") }]);
  expect(await lakes.column("restated")).toEqual([40, 25, 20, 25]);
  expect(await lakes.column("highest")).toEqual([40]);

  // Without the split the jump is refused, and the next run is the one to say so.
  const retracted = await lakes.decide("retract", "splits", "2025-07-02");
  expect(retracted).toMatchObject({ effects: [{ effect: "removed" }], behind: [] });
  expect(retracted.refreshed.toSorted()).toEqual(["adjusted", "panel"]);
  expect(await lakes.column("adjusted")).toEqual(before);
  const { raw } = await lakes.run();
  expect([rulesOf(raw), raw.new.problems]).toEqual([["price-spike"], [0]]);

  // A run of the corrected split alone judges the stored bars again, and leaves the vendor's new bar unread.
  lakes.setClock("2025-07-04T08:00:00Z");
  lakes.send({ "splits.csv": splitsCsv("AAA,2025-07-02,split,15"), "raw/AAA.csv": history([...before, 25, 50]) });
  const corrected = await lakes.run({ datasets: ["splits"] });
  expect(loadedIn(corrected)).toEqual({ splits: 1, raw: 1, adjusted: 5, panel: 1 });
  const fifteenths = before.map((close) => expect.closeTo(close / 15, 9));
  expect(await lakes.column("adjusted")).toEqual([...fifteenths, 25]);

  // A feature that looks ahead stops the panel, and nothing else.
  lakes.configure(configWith({ tomorrow: { sql: "lead(close) over w" } }));
  lakes.send({ "restated/AAA.csv": history([40, 50, 25, 20, 25, 50]) });
  const leaking = await lakes.run();
  expect(rulesOf(leaking.panel)).toEqual(["look-ahead", "jump-without-split", "jump-without-split"]);
  expect(leaking.panel.attention).toBe(true);
  expect(await lakes.column("panel", "session")).toEqual(DAYS.slice(0, 5));
  expect(await lakes.column("adjusted")).toEqual([...fifteenths, 25, 50]);
  expect(await lakes.column("highest")).toEqual([50]);

  lakes.configure(configWith());
  await lakes.run();
  expect((await lakes.column("panel", "ret_1")).slice(-2)).toEqual([
    expect.closeTo((25 * 15) / 320 - 1, 9),
    50 / 25 - 1,
  ]);

  for (const outcome of Object.values(await lakes.run())) {
    expect(outcome).toMatchObject({ loaded: 0, attention: false, new: { problems: [], gaps: [] } });
  }
});
