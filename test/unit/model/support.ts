/** Small lakes with a model, and trainers that need no Python. */

import fs from "node:fs";
import { join } from "node:path";
import { dailySlots, market, walk } from "../research/market.ts";

export const SLOTS = dailySlots("2025-03-03", "2025-06-13");
export const DAYS = SLOTS.map(({ session }) => session);
export const SYMBOLS = ["A", "B", "C", "D", "E", "F"];
export const BARS = SYMBOLS.flatMap((symbol) => walk(symbol, SLOTS));

export const PANEL = { features: { ret: { return: 1 }, mom: { return: 8 } }, labels: { fwd: { horizon: 2 } } };
export const MODEL = { kind: "model", from: "panel", minSessions: 15, retrain: 10 };

/** After the session is due, and before the next opens. */
export const nightOf = (i) => Date.parse(`${DAYS[i]}T23:45:00Z`);
export const upTo = (bars, i) => bars.filter(({ session }) => session <= DAYS[i]);

/** The datasets `bars`, `panel`, `ranker` and `scores`. `night(i)` delivers the bars up to that session, and runs. */
export function modelled({ bars = BARS, panel = PANEL, model = {}, more = {}, keys = {}, ...reference } = {}) {
  const others = { ranker: { ...MODEL, ...model }, scores: { kind: "predictions", from: "ranker" }, ...more };
  const lake = market({ bars, panel, others, keys: { end: undefined, ...keys }, ...reference });
  return Object.assign(lake, {
    setModel(next, nextPanel = panel) {
      others.ranker = { ...MODEL, ...next };
      lake.setPanel(nextPanel);
    },
    night(i, delivered = bars) {
      lake.setClock(nightOf(i));
      lake.setBars(upTo(delivered, i));
      return lake.run();
    },
    artifact: (hash) => JSON.parse(fs.readFileSync(join(lake.lake, "modelos/ranker", `${hash}.json`), "utf8")),
  });
}

/** In XGBoost's JSON: 0.5, plus 1 where `mom` is below 0 or missing, or else 2. */
export const STUMP = {
  learner: {
    feature_names: ["ret", "mom"],
    objective: { name: "reg:squarederror" },
    learner_model_param: { base_score: "5E-1", num_feature: "2" },
    gradient_booster: {
      name: "gbtree",
      model: {
        trees: [
          {
            left_children: [1, -1, -1],
            right_children: [2, -1, -1],
            split_indices: [1, 0, 0],
            split_conditions: [0, 1, 2],
            default_left: [1, 0, 0],
          },
        ],
      },
    },
  },
};

/** Writes a trainer that gives `STUMP` and keeps each `train.parquet` in `seen/`. `after` is more of its code. */
export function writeTrainer(lake, after = "") {
  const script = `
    import fs from "node:fs";
    import { createRequire } from "node:module";
    const { DuckDBInstance } = createRequire(${JSON.stringify(import.meta.filename)})("@duckdb/node-api");
    const folder = process.argv.at(-1);
    fs.mkdirSync("seen", { recursive: true });
    fs.copyFileSync(folder + "/train.parquet", "seen/" + fs.readdirSync("seen").length + ".parquet");
    const database = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" });
    const sample = await (await database.connect()).runAndReadAll("select mom from read_parquet(?)", [folder + "/sample.parquet"]);
    let scores = sample.getRowsJS().map(([mom]) => (mom === null || mom < 0 ? 1.5 : 2.5));
    let model = ${JSON.stringify(STUMP)};
    ${after}
    fs.writeFileSync(folder + "/model.json", JSON.stringify(model));
    fs.writeFileSync(folder + "/scores.json", JSON.stringify(scores));`;
  fs.writeFileSync(join(lake.dir, "train.mjs"), script);
}

export const COMMAND = { command: [process.execPath, "train.mjs"] };

export const trainerRuns = (lake) =>
  fs.existsSync(join(lake.dir, "seen")) ? fs.readdirSync(join(lake.dir, "seen")).length : 0;

export const rulesOf = ({ problems }) => problems.map(({ rule }) => rule);
