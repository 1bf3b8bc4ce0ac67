/** Scores against scikit-learn's and XGBoost's own. */

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { ROOT } from "../support/cli.ts";
import { python, xgboostPath } from "../support/tools.ts";
import { modelled } from "../unit/model/support.ts";
import { dailySlots, walk } from "../unit/research/market.ts";

const SLOTS = dailySlots("2025-01-10", "2025-07-31");
const SYMBOLS = Array.from({ length: 16 }, (_, i) => `S${i}`);

/** Symbols that list late have missing values, `up` has ties, and one symbol is no member. */
async function scoresBy(keys, prepare = () => {}) {
  vi.stubEnv("PYTHONPATH", xgboostPath());
  vi.stubEnv("OMP_NUM_THREADS", "1");
  const lake = modelled({
    bars: SYMBOLS.flatMap((symbol, i) => walk(symbol, SLOTS.slice(i < 10 ? 0 : 15 * (i - 9)))),
    universe: SYMBOLS.slice(1).map((symbol, i) => `${symbol},${SLOTS[i < 9 ? 0 : 15 * (i - 8)].session},`),
    keys: { end: SLOTS.at(-1).session },
    panel: {
      features: { ret: { return: 1 }, mom: { return: 20 }, vol: { volatility: 10 }, up: { sql: "ret > 0" } },
      labels: { fwd: { horizon: 3 } },
    },
    model: { features: ["ret", "mom", "vol", "up"], minSessions: 30, retrain: 20, window: 50, embargo: "3d", ...keys },
  });
  prepare(lake);
  expect((await lake.run()).ranker.problems).toEqual([]);
  const oracle = [join(import.meta.dirname, "models.py"), keys.trainer ? "trees" : "ridge", lake.lake];
  const expected = JSON.parse(execFileSync(python(), oracle, { encoding: "utf8" }));
  expect(expected.length).toBeGreaterThan(1200);
  const byRow = (rows) => Object.fromEntries(rows.map(([symbol, session, score]) => [`${symbol} ${session}`, score]));
  return [byRow((await lake.rows("scores")).map((row) => [row.symbol, row.session, row.score])), byRow(expected)];
}

const within = (scores, digits) =>
  Object.fromEntries(Object.entries(scores).map(([row, score]) => [row, expect.closeTo(score, digits)]));

test("ridge's scores are scikit-learn's", async () => {
  const [ours, theirs] = await scoresBy({ alpha: 2.5 });
  expect(ours).toEqual(within(theirs, 14));
});

const SCRIPT = fs.readFileSync(join(ROOT, "examples/research/train.py"), "utf8");
const trainer = (script) => [
  { trainer: { command: [python(), "train.py"] } },
  (lake) => fs.writeFileSync(join(lake.dir, "train.py"), script),
];

test("the example's trainer gives XGBoost's scores to the last bit, with missing values", async () => {
  const [ours, theirs] = await scoresBy(...trainer(SCRIPT));
  expect(ours).toEqual(theirs);
  expect(new Set(Object.values(ours)).size).toBeGreaterThan(300);
});

test("a classifier's scores are its probabilities", async () => {
  const script = SCRIPT.replace('["label"]])', '["label"]] > 0)').replace(
    "{",
    '{"objective": "binary:logistic", "base_score": 0.4, ',
  );
  const [ours, theirs] = await scoresBy(...trainer(script));
  expect(ours).toEqual(within(theirs, 6));
});
