import { fingerprintText } from "../../base/hash.ts";
import { count } from "../../base/text.ts";
import type { Marks } from "../../dataset/logs.ts";
import type { StoredProblem } from "../../dataset/problem.ts";
import type { Verdict } from "../../dataset/rules.ts";
import type { Rebase } from "./state.ts";

export function rebaseMessage({ sessions, ratio }: Pick<Rebase, "sessions" | "ratio">): string {
  return `the vendor re-based this history: ${count(sessions, "session")} moved together, to about ${ratio} times their old prices`;
}

/** One warning for each re-based symbol, until the file that showed it is delivered again. */
export function rebaseProblems(rebases: Rebase[], marks: Marks): StoredProblem[] {
  return rebases.flatMap(({ symbol, shownBy, sessions, ratio }): StoredProblem[] => {
    const shown = shownBy.find(({ name, seq }) => marks.get(name)?.body.delivery === seq);
    if (!shown) return [];
    const message = rebaseMessage({ sessions, ratio });
    const verdict: Verdict = { rule: "rebased-history", severity: "warning", message };
    return [{ session: null, symbol, file: shown.name, ...verdict, hash: fingerprintText(message) }];
  });
}
