/** Scores by a model in XGBoost's JSON, in single precision as XGBoost does. */

import * as z from "zod";

/** A trainer's fault, in words that follow "the trainer". */
export class BadTrainer extends Error {}

const integers = z.array(z.int());

const treeSchema = z.object({
  left_children: integers,
  right_children: integers,
  split_indices: integers,
  split_conditions: z.array(z.number()),
  default_left: z.array(z.coerce.boolean()),
  split_type: integers.default([]),
});

const modelSchema = z.object({
  learner: z.object({
    feature_names: z.array(z.string()).default([]),
    objective: z.object({ name: z.string() }),
    learner_model_param: z.object({
      base_score: z.string(),
      num_feature: z.coerce.number(),
      num_class: z.coerce.number().default(0),
      num_target: z.coerce.number().default(1),
    }),
    gradient_booster: z.object({ name: z.string(), model: z.unknown().optional() }),
  }),
});

const LOGISTIC = ["binary:logistic", "reg:logistic"];
const PLAIN = [
  "reg:squarederror",
  "reg:absoluteerror",
  "reg:pseudohubererror",
  "reg:quantileerror",
  "rank:pairwise",
  "rank:ndcg",
  "rank:map",
];

/** By node. A leaf has no `left`, and its `value` is added to the score. At any other, that is the threshold. */
interface Tree {
  left: Int32Array;
  right: Int32Array;
  missing: Int32Array;
  feature: Int32Array;
  value: Float32Array;
}

export interface Trees {
  base: number;
  isLogistic: boolean;
  trees: Tree[];
}

function parsed<T>(schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (data) return data;
  const where = error!.issues[0]!.path.join(".") || "its top";
  throw new BadTrainer(`wrote a model.json that is not one of XGBoost's save_model: see ${where}`);
}

/** Throws a `BadTrainer` for a model that barlake cannot score. */
export function readTrees(json: unknown, features: string[]): Trees {
  const { feature_names, objective, learner_model_param, gradient_booster } = parsed(modelSchema, json).learner;
  const { base_score, num_feature, num_class, num_target } = learner_model_param;
  const refuse = (what: string): never => {
    throw new BadTrainer(`wrote a model ${what}`);
  };
  if (gradient_booster.name !== "gbtree") refuse("of another booster than gbtree, which alone can be scored");
  if (num_class > 1 || num_target > 1) refuse("with several outputs, and a score is one number");
  const isLogistic = LOGISTIC.includes(objective.name);
  if (!isLogistic && !PLAIN.includes(objective.name))
    refuse(`whose objective is none of ${[...PLAIN, ...LOGISTIC].join(", ")}`);
  const names = feature_names.length > 0 ? feature_names : features;
  if (names.length !== num_feature || names.some((name) => !features.includes(name)))
    refuse(`on other columns than the features, which are ${features.join(", ")}`);

  const trees = parsed(z.object({ trees: z.array(treeSchema) }), gradient_booster.model).trees.map((own): Tree => {
    if (own.split_type.some((type) => type !== 0)) refuse("with categorical splits, which cannot be scored");
    const tree = {
      left: Int32Array.from(own.left_children),
      right: Int32Array.from(own.right_children),
      missing: Int32Array.from(own.default_left, (isLeft, i) => (isLeft ? own.left_children : own.right_children)[i]!),
      feature: Int32Array.from(own.split_indices, (index) => features.indexOf(names[index]!)),
      value: Float32Array.from(own.split_conditions),
    };
    return isTree(tree) ? tree : refuse("with a broken tree");
  });
  // From XGBoost 3.1 on, it is a list.
  const base = Math.fround(Number(base_score.replace(/^\[|\]$/g, "")));
  return { base: isLogistic ? Math.fround(-Math.log(1 / base - 1)) : base, isLogistic, trees };
}

/** Whether every way down from the root ends in a leaf. */
function isTree(tree: Tree): boolean {
  const { left, right, feature } = tree;
  if (Object.values(tree).some(({ length }) => length !== left.length)) return false;
  const reached = [0];
  for (const node of reached) {
    if (left[node] === undefined || reached.length > left.length) return false;
    if (left[node] === -1) continue;
    if (feature[node] === -1) return false;
    reached.push(left[node], right[node]!);
  }
  return true;
}

export function treeScores({ base, isLogistic, trees }: Trees, features: Float64Array[]): Float64Array {
  const singles = features.map((values) => new Float32Array(values));
  const scores = new Float32Array(features[0]!.length).fill(base);
  for (const { left, right, missing, feature, value } of trees) {
    for (let row = 0; row < scores.length; row++) {
      let node = 0;
      while (left[node] !== -1) {
        const own = singles[feature[node]!]![row]!;
        node = Number.isNaN(own) ? missing[node]! : own < value[node]! ? left[node]! : right[node]!;
      }
      scores[row]! += value[node]!;
    }
  }
  return new Float64Array(isLogistic ? scores.map((margin) => 1 / (1 + Math.exp(-margin))) : scores);
}
