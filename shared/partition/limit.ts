/** A partition that would be too large is refused before any row of it is read. */

import { fingerprintText } from "../base/hash.ts";
import { LIMITS } from "../base/limits.ts";
import { grouped } from "../base/text.ts";
import { type StoredProblem, valueKey } from "../dataset/problem.ts";
import { currentParts, type SliceVersion } from "../dataset/provenance.ts";
import type { Verdict } from "../dataset/rules.ts";
import type { Grounds } from "./choose.ts";
import { type Choice, choose } from "./choose.ts";

const HELD_BACK: Verdict = { rule: "too-large", severity: "error", message: "" };

/** Whether a problem says that a partition holds back all its new slices. */
export function holdsBack({ rule, file }: StoredProblem): boolean {
  return rule === HELD_BACK.rule && file === null;
}

/**
 * `choose`, within the limit. First to go are slices that only an earlier delivery had and that were never loaded, so a
 * smaller resend settles it. If that is not enough, the partition stays as it was.
 */
export async function chooseWithinLimit(grounds: Grounds): Promise<Choice> {
  const { provenance, inForce, rules, loadedBefore } = grounds;
  const all = await choose(grounds);
  if (all.steps.loaded <= LIMITS.rows) return all;
  const wasLoaded = new Set(loadedBefore.map(valueKey));
  const isOld = (version: SliceVersion): boolean => wasLoaded.has(valueKey(version));
  const only = (isLet: (version: SliceVersion) => boolean): Promise<Choice> =>
    choose({
      ...grounds,
      rules: {
        ...rules,
        whole: (version, isInLake) => (isLet(version) ? (rules.whole?.(version, isInLake) ?? []) : [HELD_BACK]),
      },
    });
  const current = currentParts(provenance.parts);
  const isNewest = (version: SliceVersion): boolean =>
    (version.assembly?.versions ?? [version]).every(({ part }) => current.has(part));
  const newest = await only((version) => isOld(version) || isNewest(version));
  if (newest.steps.loaded <= LIMITS.rows) return newest;

  const choice = await only(isOld);
  const message = `the partition would hold ${grouped(newest.steps.loaded)} rows, and the limit is ${grouped(LIMITS.rows)}`;
  const remedy =
    "Have a file resent with fewer rows, list fewer symbols, or leave some out with barlake retract --symbol.";
  const about = { session: newest.loaded[0]!.session, symbol: null, file: null, hash: fingerprintText(message) };
  const problems = choice.problems.filter((problem) => problem.message !== HELD_BACK.message);
  if (inForce.on(about)) choice.excused.push({ session: about.session, symbol: null });
  else problems.push({ ...about, ...HELD_BACK, message, remedy });
  return { ...choice, problems };
}
