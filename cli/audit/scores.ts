/** What `explain` prints of a model's fits and scores. */

import { count, shellWord } from "../../shared/base/text.ts";
import type { FitStory, ScoreStory } from "../../shared/derive/scoring.ts";
import { plain } from "../text.ts";

const short = (value: number | null): string => (value === null ? "null" : String(Number(value.toPrecision(6))));

export function scoreLines({ symbol, available, score, live, model, scoredAt, features }: ScoreStory): string[] {
  const values = Object.entries(features).map(([name, value]) => `${name} ${short(value)}`);
  return [
    `  ${plain(symbol)}  ${available}  ${short(score)}  ${live ? "live" : "backfilled"}, scored at ${scoredAt} by ${model.slice(0, 12)}`,
    `    from ${values.join(", ")}`,
  ];
}

export function fitLines(fit: FitStory): string[] {
  const { dataset, model, file, trainedThrough, rows, sessions, panel, features, label, trainer } = fit;
  const by = trainer === "ridge" ? trainer : trainer.map(shellWord).join(" ");
  return [
    `  ${model.slice(0, 12)} of ${dataset}, by ${by}: ${label} from ${features.join(", ")}`,
    `    ${count(rows, "row")} from ${sessions.join(" to ")}, with labels through ${trainedThrough}`,
    `    panel  ${panel}`,
    `    file   ${file}`,
  ].map(plain);
}
