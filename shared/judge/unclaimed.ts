/** The rule `unclaimed-file`: a file that fits `source.watch`, and that no dataset loads. */

import { remember } from "../base/collections.ts";
import { fingerprintText } from "../base/hash.ts";
import type { Dataset } from "../dataset/kind.ts";
import { compilePattern, type Pattern } from "../dataset/pattern.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import { verdict } from "../dataset/rules.ts";
import type { Claim, Settings } from "../dataset/settings.ts";
import { livesOf } from "./symbols.ts";

export function watchOf({ source }: Settings): string[] {
  return source.type === "files" ? [source.watch ?? []].flat() : [];
}

export function claimsOf(datasets: Settings[]): Claim[] {
  return datasets
    .filter(({ source }) => source.type === "files")
    .map(({ source: { path }, symbols, rename }) => ({ path, symbols, rename }));
}

const compiled = new WeakMap<Settings, Pattern>();

/** Matches the unclaimed files. They are fetched like any others, so that the manifest alone can tell of them. */
export function unclaimed(settings: Settings): Pattern {
  return remember(compiled, settings, (): Pattern => {
    const all = watchOf(settings);
    const watched = compilePattern(all.filter((path) => !path.startsWith("!")));
    const excepted: Claim = { path: all.filter((path) => path.startsWith("!")).map((path) => path.slice(1)) };
    const claims = [excepted, ...(settings.claims ?? [])].map((claim) => ({ claim, ...compilePattern(claim.path) }));
    const isClaimed = (name: string): boolean =>
      claims.some(({ claim, match }) => {
        const facts = match(name);
        return facts && (facts.symbol === undefined || livesOf(claim, facts.symbol).length > 0);
      });
    return { ...watched, match: (name) => (watched.match(name) && !isClaimed(name) ? {} : undefined) };
  });
}

/** A decision about one holds whatever the file has, since that was never read. */
export function unclaimedFiles({ settings, rules }: Dataset, names: Iterable<string>): StoredProblem[] {
  if (!settings.claims) return [];
  return [...names].filter(unclaimed(settings).match).flatMap((file) =>
    verdict(rules, "unclaimed-file", "the file fits source.watch, and no dataset loads it").map((own) => ({
      session: null,
      symbol: null,
      file,
      ...own,
      hash: fingerprintText(`unclaimed ${file}`),
    })),
  );
}
