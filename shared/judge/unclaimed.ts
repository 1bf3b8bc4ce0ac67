/** The rule `unclaimed-file`: a file, or a member of a zip, that fits `source.watch`, and that no dataset loads. */

import { remember } from "../base/collections.ts";
import { fingerprintText } from "../base/hash.ts";
import type { Dataset } from "../dataset/kind.ts";
import { compilePattern, INSIDE_ZIP, type PathFacts, type Pattern } from "../dataset/pattern.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import { verdict } from "../dataset/rules.ts";
import type { Claim, Settings } from "../dataset/settings.ts";
import { livesOf } from "./symbols.ts";

function watchOf({ source }: Settings): string[] {
  return source.type === "files" ? [source.watch ?? []].flat() : [];
}

/** `all` share its inbox. Only a dataset that reads a zip sees its members, so it asks about those for any that watches. */
export function claimsFor(settings: Settings, all: Settings[]): Claim[] | undefined {
  const claims = all
    .filter(({ source }) => source.type === "files")
    .map((own) => ({ path: own.source.path, symbols: own.symbols, rename: own.rename, watch: watchOf(own) }));
  const readsZips = settings.source.type === "files" && settings.source.path.some((path) => INSIDE_ZIP.test(path));
  return watchOf(settings).length > 0 || (readsZips && claims.some(({ watch }) => watch.length > 0))
    ? claims
    : undefined;
}

/** Whether a dataset loads the file or member of which its path says this. */
export function isLoaded(claim: Pick<Claim, "symbols" | "rename">, facts: PathFacts | undefined): boolean {
  return facts !== undefined && (facts.symbol === undefined || livesOf(claim, facts.symbol).length > 0);
}

type Test = (file: string, member?: string) => boolean;

/** A pattern that ends at a zip fits all its members. */
function factsOf({ match }: Pattern, file: string, member: string | undefined): PathFacts | undefined {
  const facts = match(file);
  return facts?.member && member !== undefined ? facts.member(member) : facts;
}

function watching(watch: string[]): Pattern & { fits: Test } {
  const watched = compilePattern(watch.filter((path) => !path.startsWith("!")));
  const excepted = compilePattern(watch.filter((path) => path.startsWith("!")).map((path) => path.slice(1)));
  function fits(file: string, member?: string): boolean {
    if (!factsOf(watched, file, member)) return false;
    const exception = factsOf(excepted, file, member);
    // To except some members is not to except their zip.
    return !exception || exception.member !== undefined;
  }
  return { ...watched, fits };
}

const compiled = new WeakMap<Settings, Pattern & { hasMember: Test }>();

/** Matches the unclaimed files. They are fetched like any others, so that the manifest alone can tell of them. */
export function unclaimed(settings: Settings): Pattern & { hasMember: Test } {
  return remember(compiled, settings, () => {
    const { fits, ...watched } = watching(watchOf(settings));
    const claims = (settings.claims ?? []).map((claim) => ({
      claim,
      path: compilePattern(claim.path),
      ...watching(claim.watch),
    }));
    const isClaimed: Test = (file, member) =>
      claims.some(({ claim, path }) => isLoaded(claim, factsOf(path, file, member)));
    return {
      ...watched,
      match: (name: string) => (fits(name) && !isClaimed(name) ? {} : undefined),
      hasMember: (file: string, member?: string) =>
        claims.some((own) => own.fits(file, member)) && !isClaimed(file, member),
    };
  });
}

/** `files` has the members that the dataset passed over in each. A decision about one holds whatever it has, since that was never read. */
export function unclaimedFiles(
  { settings, rules }: Dataset,
  files: [name: string, members: string[]][],
): StoredProblem[] {
  const { match, hasMember } = unclaimed(settings);
  const names = files.flatMap(([name, members]) =>
    match(name) ? name : members.filter((member) => hasMember(name, member)).map((member) => `${name}/${member}`),
  );
  return names.flatMap((file) =>
    verdict(rules, "unclaimed-file", "the file fits source.watch, and no dataset loads it").map((own) => ({
      session: null,
      symbol: null,
      file,
      ...own,
      hash: fingerprintText(`unclaimed ${file}`),
    })),
  );
}
