import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { readTrees, treeScores } from "../../../shared/derive/model/trees.ts";
import { rebuildLake } from "../../../shared/history/rebuild.ts";
import { run } from "../../../shared/run/here.ts";
import { cliOf } from "../../support/cli.ts";
import { parquetRows } from "../../support/project.ts";
import {
  BARS,
  COMMAND,
  DAYS,
  modelled,
  nightOf,
  PANEL,
  rulesOf,
  STUMP,
  SYMBOLS,
  trainerRuns,
  upTo,
  writeTrainer,
} from "./support.ts";

function withTrainer(options = {}) {
  const lake = modelled({ ...options, model: { trainer: COMMAND, ...options.model } });
  writeTrainer(lake);
  return lake;
}

test("a trainer is handed only the members' purged rows, and its trees give the scores", async () => {
  const lake = withTrainer({ universe: SYMBOLS.slice(1).map((symbol) => `${symbol},2020-01-01,`) });
  expect((await lake.night(30)).ranker.problems).toEqual([]);
  const panel = (await lake.rows("panel")).filter((row) => row.in_universe && row.ret !== null);
  const sorted = (rows) => rows.toSorted((a, b) => (a.session + a.symbol < b.session + b.symbol ? -1 : 1));
  for (const [i, fit] of (await lake.rows("ranker")).entries()) {
    const expected = panel.filter((row) => row.fwd !== null && row.fwd_end <= fit.trained_through);
    expect(await parquetRows(join(lake.dir, "seen", `${i}.parquet`))).toEqual(
      sorted(expected).map(({ in_universe, known_then, ...rest }) => rest),
    );
    expect(Object.keys(lake.artifact(fit.model).files)).toContain("train.mjs");
  }
  const scores = panel.filter(({ session }) => session >= DAYS[18]).map(({ mom }) => ({ score: mom < 0 ? 1.5 : 2.5 }));
  expect(await lake.rows("scores")).toMatchObject(scores);
  await lake.night(31);
  expect(trainerRuns(lake)).toBe(2);
});

test("its fits are made again when a feature's history comes in another unit, and not for a correction", async () => {
  const panel = { ...PANEL, features: { ...PANEL.features, shares: { sql: "volume" } }, knowledge: "latest" };
  const lake = withTrainer({ panel, keys: { rules: { "changed-unit": "off" } } });
  writeTrainer(
    lake,
    'model.learner.feature_names.push("shares"); model.learner.learner_model_param.num_feature = "3";',
  );
  const times = (factor, isPicked = (_) => true) =>
    BARS.map((bar, i) => (isPicked(i) ? { ...bar, volume: bar.volume * factor } : bar));
  expect((await lake.night(30)).ranker.problems).toEqual([]);
  await lake.night(
    31,
    times(2, (i) => i === 10),
  );
  expect(trainerRuns(lake)).toBe(2);
  await lake.night(32, times(100));
  expect(trainerRuns(lake)).toBe(4);
});

test("its arguments meet no shell", async () => {
  const words = ["; touch made", "$(touch made)", "two words"];
  const lake = withTrainer({ model: { trainer: { command: [...COMMAND.command, ...words] } } });
  writeTrainer(lake, 'fs.writeFileSync("words.json", JSON.stringify(process.argv.slice(2, -1)));');
  await lake.night(18);
  expect(JSON.parse(fs.readFileSync(join(lake.dir, "words.json"), "utf8"))).toEqual(words);
  expect(fs.existsSync(join(lake.dir, "made"))).toBe(false);
});

test("a trainer that fails leaves the earlier fits in service, and is tried again by the next run", async () => {
  const lake = withTrainer();
  await lake.night(27);
  const [first] = await lake.rows("ranker");
  for (const [code, words] of [
    ["process.exit(3);", "exit status 3"],
    ["process.exit(0);", "wrote no model.json"],
    ["model = { trees: [] };", "not one of XGBoost's"],
    ["scores[1] += 0.001;", "scored row 2"],
    ["scores.pop();", "one for each row"],
  ]) {
    writeTrainer(lake, code);
    const { ranker } = await lake.night(28);
    expect(ranker).toMatchObject({
      attention: true,
      problems: [{ rule: "trainer-failed", message: expect.stringContaining(words) }],
    });
  }
  expect((await lake.rows("scores")).filter(({ session }) => session === DAYS[28])).toMatchObject(
    SYMBOLS.map(() => ({ model: first.model })),
  );
  writeTrainer(lake);
  expect((await lake.night(29)).ranker.problems).toEqual([]);
  expect(await lake.rows("ranker")).toHaveLength(2);
});

test("so does a new trainer that cannot be started", async () => {
  const lake = modelled();
  await lake.night(30);
  const fits = await lake.rows("ranker");
  lake.setModel({ features: ["mom"], trainer: { command: ["./absent"] } });
  const { ranker } = await lake.night(31);
  expect(ranker.problems).toMatchObject([{ rule: "trainer-failed", message: expect.stringContaining("ENOENT") }]);
  expect(await lake.rows("ranker")).toEqual(fits);
  expect((await lake.rows("scores")).at(-1)).toMatchObject({ session: DAYS[31], model: fits[1].model });
});

test("fits that were replaced do not come back when the new trainer fails later", async () => {
  const lake = withTrainer({ model: { trainer: "ridge", retrain: 4 } });
  await lake.night(26);
  lake.setModel({ trainer: COMMAND });
  await lake.night(27);
  const fits = await lake.rows("ranker");
  writeTrainer(lake, "process.exit(1);");
  expect(rulesOf((await lake.night(28)).ranker)).toEqual(["trainer-failed"]);
  expect([fits.length, await lake.rows("ranker")]).toEqual([1, fits]);
});

test("one that hangs is stopped with its workers", async () => {
  const lake = modelled({
    model: { trainer: { command: ["sh", "-c", "sleep 100 & echo $! > worker; wait"], timeout: "2s" } },
  });
  const { ranker } = await lake.night(30);
  expect(ranker.problems).toMatchObject([
    { rule: "trainer-failed", message: expect.stringContaining("timeout of 2 seconds") },
  ]);
  const status = `/proc/${fs.readFileSync(join(lake.dir, "worker"), "utf8").trim()}/status`;
  await sleep(200);
  expect(fs.existsSync(status) ? fs.readFileSync(status, "utf8") : "zombie").toContain("zombie");
});

test("where no barlake.yaml gives the command, fits score on and the next is overdue", async () => {
  const lake = withTrainer();
  await lake.night(27);
  lake.setBars(upTo(BARS, 28));
  lake.setClock(nightOf(28));
  const { datasets } = await lake.withLake(({ ports, config }) => run({ ...ports, commandFolder: undefined }, config));
  expect([rulesOf(datasets.ranker), datasets.scores.watermark, trainerRuns(lake)]).toEqual([
    ["fit-overdue"],
    DAYS[28],
    1,
  ]);
});

test("rebuild keeps the fits and never runs the command, and a damaged one is noticed", async () => {
  const lake = withTrainer();
  await lake.night(30);
  const [before, fits] = [lake.bytes("lago"), lake.bytes("modelos")];
  for (const prefix of ["lago", "historial"]) fs.rmSync(join(lake.lake, prefix), { recursive: true });
  const rebuild = () => lake.withLake((opened) => rebuildLake(opened, [], {}));
  expect(Object.values(await rebuild()).flatMap(({ faults }) => faults)).toEqual([]);
  expect([lake.bytes("lago"), lake.bytes("modelos"), trainerRuns(lake)]).toEqual([before, fits, 2]);

  const key = `modelos/${Object.keys(fits)[0]}`;
  fs.rmSync(join(lake.lake, key));
  expect((await rebuild()).ranker.faults).toMatchObject([{ key }]);
  expect(await cliOf(lake)("check", "ranker")).toMatchObject({ status: 1, stdout: expect.stringContaining(key) });
});

describe("XGBoost's JSON", () => {
  const changed = (change) => {
    const model = structuredClone(STUMP);
    change(model.learner, model.learner.gradient_booster.model.trees[0]);
    return model;
  };

  test("features go by name, a threshold in single precision, and a base score may be a list", () => {
    const model = changed((learner, tree) => {
      learner.learner_model_param.base_score = "[2.5E-1]";
      tree.split_conditions[0] = 0.1;
    });
    const mom = Float64Array.of(0.09, 0.1 - 1e-12, Number.NaN);
    expect([...treeScores(readTrees(model, ["mom", "ret"]), [mom, new Float64Array(3)])]).toEqual([1.25, 2.25, 1.25]);
  });

  test.each([
    ["another booster", (learner) => Object.assign(learner.gradient_booster, { name: "dart" })],
    ["several outputs", (learner) => Object.assign(learner.learner_model_param, { num_class: "3" })],
    ["objective", (learner) => Object.assign(learner.objective, { name: "count:poisson" })],
    ["other columns", (learner) => Object.assign(learner, { feature_names: ["ret", "fwd"] })],
    ["categorical", (_, tree) => Object.assign(tree, { split_type: [1, 0, 0] })],
    ["broken tree", (_, tree) => Object.assign(tree, { left_children: [0, -1, -1] })],
    ["broken tree", (_, tree) => Object.assign(tree, { right_children: [9, -1, -1] })],
  ])("refuses: %s", (words, change) => {
    expect(() => readTrees(changed(change), ["ret", "mom"])).toThrow(words);
  });
});
