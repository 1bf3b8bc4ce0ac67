import { count, grouped } from "../../base/text.ts";
import type { SliceVersion } from "../../dataset/provenance.ts";
import { SLICE_STATUS, type Verdict, verdict } from "../../dataset/rules.ts";
import type { PriceRules } from "./settings.ts";

const FEWEST_ROWS = 10;

/** Where the calendar does not say how many rows a slice has, only its earlier versions show that most were lost. */
export function shrunkSlice(rules: PriceRules, version: SliceVersion, older: SliceVersion[]): Verdict[] {
  const own = older.filter(({ part, status }) => part.name === version.part.name && status === SLICE_STATUS.passed);
  const most = own.reduce((rows, version) => Math.max(rows, version.rows), 0);
  if (most < FEWEST_ROWS || version.rows >= most * rules["shrunk-slice"].ratio) return [];
  const message = `${count(version.rows, "row")}, where an earlier delivery had ${grouped(most)}`;
  return verdict(rules, "shrunk-slice", message);
}
