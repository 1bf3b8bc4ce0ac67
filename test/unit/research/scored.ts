/** A market with something to evaluate. */

import { random } from "../../support/bars.ts";
import { dailySlots, market, walk } from "./market.ts";

export const SERIES = { kind: "series", source: { type: "files", path: "outside.csv" } };

/** Lines are `symbol,period,available_at,field,value`. */
export function sendScores(own, lines) {
  own.write("outside.csv", `${["symbol,period,available_at,field,value", ...lines].join("\n")}\n`);
}

export const normalOf = (next) => () => Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next());

/** Symbols in three sectors. One joins the universe late, one leaves it, and one lacks a bar. `coarse` has many ties. */
export function sectored({ symbols = 18, to = "2025-03-31", panel = {}, others = {}, keys } = {}) {
  const december = [9, 10, 11, 12, 13, 16, 17, 18, 19, 20, 23, 24, 26, 27, 30, 31];
  const slots = [
    ...december.map((day) => ({ session: `2024-12-${String(day).padStart(2, "0")}` })),
    ...dailySlots("2025-01-02", to),
  ];
  const from = slots[0].session;
  const names = Array.from({ length: symbols }, (_, i) => `S${i}`);
  const bars = names.flatMap((name) => walk(name, slots));
  const bounds = { S0: `${slots[10].session},`, S1: `${from},${slots[40].session}` };
  const own = market({
    bars: bars.toSpliced(2 * slots.length + 30, 1),
    keys,
    universe: [],
    others: {
      universe: {
        kind: "universe",
        calendar: "XNYS",
        keep: { sector: { type: "text" } },
        source: { type: "files", path: "universe.csv" },
      },
      ...others,
    },
    panel: {
      features: {
        mom: { return: 5 },
        coarse: { sql: "round(mom * 30)" },
        sector: { attribute: "sector" },
      },
      labels: { fwd: { horizon: 3 } },
      ...panel,
    },
  });
  const next = random("sectors");
  const lines = names.map((name) => `${name},${bounds[name] ?? `${from},`},${next.pick(["tech", "banks", "<b>oil"])}`);
  own.write("universe.csv", `symbol,valid_from,valid_to,sector\n${lines.join("\n")}\n`);
  return own;
}
