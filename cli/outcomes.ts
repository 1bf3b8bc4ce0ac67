/** The cells that the tables of `run` and `status` share. */

import { grouped } from "../shared/base/text.ts";
import type { Outcome } from "../shared/health/status/outcome.ts";
import type { Cell } from "./table.ts";

export const OUTCOME_HEADER = ["quarantined", "unpublished", "pending", "rows", "watermark"];

export function outcomeCells({ quarantined, unpublished, pending, rows, expectedRows, watermark }: Outcome): Cell[] {
  const bad = (sessions: number): Cell => (sessions > 0 ? { text: grouped(sessions), style: "red", right: true } : 0);
  const coverage = rows < expectedRows ? `${grouped(rows)} of ${grouped(expectedRows)}` : grouped(rows);
  return [bad(quarantined), bad(unpublished), pending, { text: coverage, right: true }, watermark ?? "-"];
}
