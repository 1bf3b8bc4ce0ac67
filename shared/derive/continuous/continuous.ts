/** One series of bars for each root of futures, from those of its single contracts. */

import { ALL_TIME } from "../../base/span.ts";
import type { Kept } from "../../dataset/kept.ts";
import { identifier } from "../../table/duckdb.ts";
import type { DerivedKind, Start } from "../kind.ts";
import { held } from "./held.ts";
import { readStarts, rollTable, startsBearingOn } from "./report.ts";
import { resolveContinuous } from "./resolve.ts";
import { isRollsHelper, rolls } from "./rolls.ts";
import { type ContinuousConfig, continuousSchema } from "./schema.ts";
import { contractSessions } from "./sessions.ts";
import type { ContinuousSettings } from "./settings.ts";

function isPrice(column: string, kept: Kept[]): boolean {
  const own = kept.find(({ name }) => name === column);
  return own ? own.type === "price" : ["open", "high", "low", "close", "vwap"].includes(column);
}

export const continuous: DerivedKind<ContinuousConfig, ContinuousSettings> = {
  keys: continuousSchema,
  resolve: resolveContinuous,
  helpers: { "contract-sessions": contractSessions, rolls, "held-contracts": held },

  reads: ({ held, rolls }, span) => [
    { dataset: held, span },
    { dataset: rolls, span: ALL_TIME },
  ],

  async compute(computation) {
    const { settings, view } = computation;
    const { table, kept = [] } = settings.shape;
    const prices = table.columns
      .filter(({ name }) => isPrice(name, kept))
      .map(({ name }) => identifier(name))
      .map((name) => `b.${name} ${settings.adjust === "ratio" ? "*" : "+"} r.adjustment as ${name}`);
    const query = `
      select b.* replace (${prices.join(", ")}), r.adjustment
      from ${view(settings.held)} b asof join ${view(settings.rolls)} r on r.root = b.symbol and b.session >= r.first`;
    return { query, notes: await readStarts(computation) };
  },

  report: (_, notes) => rollTable(notes as Start[][]),
  contracts: {
    on: (settings, notes, day) => startsBearingOn(settings, notes as Start[][], day),
    areChosenIn: isRollsHelper,
  },
};
