/** A partition that would be too large is refused before any row of it is read. */

import { fingerprintText } from "../base/hash.ts";
import { LIMITS } from "../base/limits.ts";
import { grouped } from "../base/text.ts";
import type { Compare } from "../dataset/kind.ts";
import { type StoredProblem, valueKey } from "../dataset/problem.ts";
import { currentParts, type Provenance, type SliceVersion } from "../dataset/provenance.ts";
import type { ActiveRules, Verdict } from "../dataset/rules.ts";
import { type Choice, choose } from "./choose.ts";
import type { DecisionsInForce } from "./decided.ts";

const HELD_BACK: Verdict = { rule: "too-large", severity: "error", message: "" };

/** Whether a problem says that a partition holds back all its new slices. */
export function holdsBack({ rule, file }: StoredProblem): boolean {
  return rule === HELD_BACK.rule && file === null;
}

/**
 * `choose`, within the limit. First to go are slices that only an earlier delivery had and that were never loaded, so a
 * smaller resend settles it. If that is not enough, the partition stays as it was.
 */
export function chooseWithinLimit(
  rules: ActiveRules,
  provenance: Provenance,
  inForce: DecisionsInForce,
  compare: Compare,
  loadedBefore: SliceVersion[],
): Choice {
  const all = choose(rules, provenance, inForce, compare);
  if (all.steps.loaded <= LIMITS.rows) return all;
  const wasLoaded = new Set(loadedBefore.map(valueKey));
  const isOld = (version: SliceVersion): boolean => wasLoaded.has(valueKey(version));
  const only = (isLet: (version: SliceVersion) => boolean): Choice =>
    choose(rules, provenance, inForce, (version, older) => (isLet(version) ? compare(version, older) : [HELD_BACK]));
  const current = currentParts(provenance.parts);
  const newest = only((version) => isOld(version) || current.has(version.part));
  if (newest.steps.loaded <= LIMITS.rows) return newest;

  const choice = only(isOld);
  const message = `the partition would hold ${grouped(newest.steps.loaded)} rows, and the limit is ${grouped(LIMITS.rows)}`;
  const remedy =
    "Have a file resent with fewer rows, list fewer symbols, or leave some out with barlake retract --symbol.";
  const about = { session: newest.loaded[0]!.session, symbol: null, file: null, hash: fingerprintText(message) };
  const problems = choice.problems.filter((problem) => problem.message !== HELD_BACK.message);
  if (inForce.on(about)) choice.excused.push({ session: about.session, symbol: null });
  else problems.push({ ...about, ...HELD_BACK, message, remedy });
  return { ...choice, problems };
}
