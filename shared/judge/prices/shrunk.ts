import { count, grouped } from "../../base/text.ts";
import type { Claim } from "../../dataset/provenance.ts";
import type { RuleSettings } from "../../dataset/rules.ts";
import { GRADE, type Verdict, verdict } from "../verdict.ts";

const FEWEST_ROWS = 10;

/** Where the calendar does not say how many rows a slice has, only its earlier versions show that most were lost. */
export function shrunkSlice(rules: RuleSettings, claim: Claim, older: Claim[]): Verdict[] {
  const own = older.filter(({ part, grade }) => part.name === claim.part.name && grade === GRADE.passed);
  const most = own.reduce((rows, version) => Math.max(rows, version.rows), 0);
  if (most < FEWEST_ROWS || claim.rows >= most * rules["shrunk-slice"].ratio) return [];
  return verdict(rules, "shrunk-slice", `${count(claim.rows, "row")}, where an earlier delivery had ${grouped(most)}`);
}
