/** The rules that need a dataset's whole history. A write sees only a few weeks, so they are applied when it is read. */

import type { Dataset } from "../dataset/kind.ts";
import type { Revision, Summary } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { StoredProblem } from "../dataset/problem.ts";
import type { SliceVersion } from "../dataset/provenance.ts";
import type { Entry } from "../store/ports.ts";
import { readDecisionsInForce } from "./decided.ts";
import { readCompact } from "./stored-provenance.ts";

/** For each of `heads`, which are all the dataset's: the problems of its loaded slices that nobody has decided on. */
export async function readReview(
  ports: Ports,
  dataset: Dataset,
  heads: Entry<Revision>[],
  summaries: Summary[],
): Promise<(StoredProblem & Pick<SliceVersion, "session" | "symbol" | "topic">)[][]> {
  const review = dataset.kind.review?.(
    dataset,
    summaries.flatMap(({ remarks = [] }) => remarks),
  );
  if (!review) return heads.map(() => []);
  const provenances = await readCompact(ports, dataset.name, heads);
  const verdictsOn = review(provenances.flatMap(({ versions }) => versions));
  const decided = heads.map(({ name, body }) => ({ name, upTo: body.inputs.decisions }));
  const inForce = await readDecisionsInForce(ports, dataset.name, decided);
  return provenances.map(({ loaded }, i) =>
    loaded.flatMap((version) => {
      const { session, symbol, topic, hash, part } = version;
      const verdicts = inForce[i]!.on(version) ? [] : verdictsOn(version);
      return verdicts.map((own) => ({ session, symbol, topic, file: part.name, ...own, hash }));
    }),
  );
}
