/** Follows a score to its fit and to the panel's row. */

import { type Day, formatTime } from "../../base/day.ts";
import { inSpan } from "../../base/span.ts";
import type { Ports } from "../../dataset/ports.ts";
import { listHeads, readPasts } from "../../store/commit.ts";
import { readDoc } from "../../store/doc.ts";
import type { Frame } from "../../table/frame.ts";
import { spanOf } from "../../table/partitioning.ts";
import type { Read } from "../kind.ts";
import { derivedLog } from "../logs.ts";
import { explainFit } from "../model/explain.ts";
import type { FitStory, ScoreStory, Scoring, ScoringQuestion } from "../scoring.ts";
import type { PredictionFacts } from "./settings.ts";

/** The positions of a session's rows, by security and time. */
function rowsOn(frame: Frame, day: Day, symbol: string | undefined): Map<string, number> {
  const [sessions, times] = [frame.numbers("session"), frame.numbers("ts_event")];
  const [symbols, ids] = [frame.texts("symbol"), frame.texts("security_id")];
  const rows = [...ids.keys()].filter((i) => sessions[i] === day && symbols[i] === (symbol ?? symbols[i]));
  return new Map(rows.map((i) => [`${times[i]} ${ids[i]}`, i]));
}

/** A live score goes back to the revision that first held it, and any other to the last. */
export async function explainScores(ports: Ports, question: ScoringQuestion): Promise<Scoring & { reads: Read[] }> {
  const { dataset, day, symbol, limit, frameOf } = question;
  const heads = [...(await listHeads(ports, derivedLog(dataset))).values()];
  const own = heads.filter(({ name }) => inSpan(day, spanOf(name)));
  const past = (await readPasts(ports, derivedLog(dataset), own)).flat();
  const [fits, scores, reads] = [new Map<string, FitStory>(), [] as ScoreStory[], [] as Read[]];
  const head = past.at(-1);
  if (!head?.body.file) return { fits: [], scores, reads };
  const current = await frameOf(dataset, head.name, head.body.file.sha256);
  const wanted = new Set([...rowsOn(current, day, symbol).keys()].slice(0, limit));

  for (const entry of past.filter((own) => own === head || own.seq === own.body.revision)) {
    const { name, body, knownAt } = entry;
    if (!body.file || wanted.size === 0) continue;
    const frame = entry === head ? current : await frameOf(dataset, name, body.file.sha256);
    const isLive = (row: number): boolean => frame.numbers("live")[row] === 1;
    const found = [...rowsOn(frame, day, symbol)].filter(
      ([key, row]) => wanted.has(key) && (entry === head || isLive(row)),
    );
    if (found.length === 0) continue;

    const [read] = await readDoc(ports.store, body.reads);
    reads.push(read!);
    const panel = await frameOf(read![0], read![1], read![3]!);
    const places = rowsOn(panel, day, symbol);
    const facts = (await readDoc(ports.store, body.facts!)) as PredictionFacts;
    for (const [key, row] of found) {
      wanted.delete(key);
      const model = frame.texts("model")[row]!;
      const fit = fits.get(model) ?? (await explainFit(ports, facts.model, model, question));
      fits.set(model, fit);
      const values = fit.features.map((feature) => [feature, panel.numbers(feature)[places.get(key)!]!] as const);
      scores.push({
        securityId: frame.texts("security_id")[row]!,
        symbol: frame.texts("symbol")[row]!,
        available: formatTime(frame.numbers("ts_available")[row]!),
        score: frame.numbers("score")[row]!,
        live: isLive(row),
        model,
        scoredAt: formatTime(knownAt),
        features: Object.fromEntries(
          values.map(([feature, value]) => [feature, Number.isFinite(value) ? value : null]),
        ),
      });
    }
  }
  return { fits: [...fits.values()], scores, reads };
}
