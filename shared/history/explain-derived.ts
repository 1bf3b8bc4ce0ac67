/** Follows one session of a derived dataset down through the revisions that it read, to the vendors' files. */

import { sum } from "../base/collections.ts";
import { type Day, formatDay, formatTime, NO_DAY } from "../base/day.ts";
import { UsageError } from "../base/errors.ts";
import { inSpan, overlap } from "../base/span.ts";
import { deliveryLog, partitionLog, type Revision } from "../dataset/logs.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Place, Problem } from "../dataset/problem.ts";
import { ingredientsOf } from "../dataset/provenance.ts";
import type { DerivedKind, Read, Start } from "../derive/kind.ts";
import { builderOf, derivedKindOf } from "../derive/kinds.ts";
import { type DerivedRevision, derivedLog } from "../derive/logs.ts";
import type { Scoring, ScoringQuestion } from "../derive/scoring.ts";
import { currentDerived, type DerivedDataset } from "../derive/settings.ts";
import { derivedOutcome, notesIn, readDerivedState } from "../health/status/derived-outcome.ts";
import { wholeRawKey } from "../judge/quarantine.ts";
import { currentDataset } from "../kinds/recorded.ts";
import { readProvenance } from "../partition/stored-provenance.ts";
import { recordedVersion } from "../read/versions.ts";
import { listHeads, readEntries, readPasts } from "../store/commit.ts";
import { readDoc, readDocs } from "../store/doc.ts";
import { revisionKey } from "../store/keys.ts";
import { LostFile } from "../store/local-files.ts";
import type { Entry } from "../store/ports.ts";
import { spanOf, WHOLE } from "../table/partitioning.ts";
import { type DecisionStory, explainDecisions } from "./explain.ts";
import { type ExplainOptions, LIMIT } from "./focus.ts";
import { readRevision } from "./values.ts";

export interface DerivedExplanation {
  dataset: string;
  kind: string;
  /** Null for the whole of a dataset that is one partition. */
  session: string | null;
  symbol: string | null;
  /** Of the session now, for all symbols. */
  rows: number;
  problems: Problem[];
  /** Those on its own warnings. One on an action is shown by the dataset that states it. */
  decisions: DecisionStory[];
  /** Those in which the session's rows changed, oldest first. */
  revisions: (Stored & { rows: number; settings: string })[];
  /** Of a continuous series: each root's contract in the session, and the later ones whose rolls adjust its prices. */
  contracts?: { root: string; contract: string; from: string; gap: number | null; pricedOn: string | null }[];
  /** Of a model, or of predictions: the fits, and the session's first scores. */
  fits?: Scoring["fits"];
  scores?: Scoring["scores"];
  /** What the present rows were made from, each after one that read it. */
  upstream: UpstreamRevision[];
  /** How many upstream revisions and vendor files `limit` left out. Those nearest to the session are kept. */
  omitted: number;
}

interface Stored {
  partition: string;
  revision: number;
  knownAt: string;
  /** Null for a partition with no rows. */
  file: string | null;
  sha256: string | null;
}

export interface UpstreamRevision extends Stored {
  dataset: string;
  readBy: string;
  /** For a dataset that has a source: the deliveries whose rows it held. */
  deliveries: { file: string; seq: number; sha256: string | null; raw: string | null }[];
}

/** `day` is `NO_DAY` for the whole of a dataset that is one partition. */
export async function explainDerived(
  ports: Ports,
  dataset: string,
  day: Day,
  options: ExplainOptions,
): Promise<DerivedExplanation> {
  const { symbol, limit = LIMIT } = options;
  const covers = (place: Place): boolean => place.session === day && place.symbol === (symbol ?? place.symbol);
  const derived = await currentDerived(ports, dataset);
  if (!derived) throw new UsageError(`${dataset} has never been run. Run barlake run first.`);
  const span = day === NO_DAY ? undefined : { from: day, to: day };
  const all = [...(await listHeads(ports, derivedLog(dataset))).values()];
  const heads = all.filter(({ name }) => !span || overlap(spanOf(name), span));

  const revisions: DerivedExplanation["revisions"] = [];
  for (const entries of await readPasts(ports, derivedLog(dataset), heads)) {
    let last = "";
    for (const entry of entries.filter(({ seq, body }) => seq === body.revision)) {
      const { sessions } = await readDoc(ports.store, entry.body.summary);
      const own = sessions.filter((session) => !span || session.day === null || session.day === day);
      const hash = own.map((session) => session.hash).join("");
      const rows = sum(own, (session) => session.rows);
      if (hash !== last)
        revisions.push({ ...stored(dataset, entry, options), rows, settings: entry.body.settings.sha256 });
      last = hash;
    }
  }
  const { rows, problems } = await derivedOutcome(ports, derived, { span });
  const starts = await startsOf(ports, derived, day, symbol);
  const contracts = starts?.map(([root, from, contract, gap, eve]) => {
    return { root, contract, from: formatDay(from), gap, pricedOn: typeof eve === "number" ? formatDay(eve) : null };
  });
  const eves = starts?.flatMap(([, , , , eve]) => eve ?? []);
  const scored = await kindOf(derived).explain?.(ports, {
    ...options,
    ...readersOf(ports),
    dataset,
    day,
    symbol,
    limit,
  });
  const { reads, ...scoring } = scored ?? {
    reads: (
      await readDocs(
        ports.store,
        heads.map(({ body }) => body.reads),
      )
    ).flat(),
  };
  return {
    dataset,
    kind: derived.settings.kind,
    session: span ? formatDay(day) : null,
    symbol: symbol ?? null,
    rows,
    problems: problems.filter((problem) => !symbol || !problem.symbol || problem.symbol === symbol),
    decisions: await explainDecisions({ ports, dataset, covers, limit }, []),
    revisions: revisions.sort((a, b) => Date.parse(a.knownAt) - Date.parse(b.knownAt)),
    ...(contracts && { contracts }),
    ...scoring,
    ...(await followDown(
      ports,
      dataset,
      reads,
      { day, eves, chooses: kindOf(derived).contracts?.areChosenIn },
      options,
    )),
  };
}

function readersOf(ports: Ports): Pick<ScoringQuestion, "partitionsOf" | "frameOf"> {
  return {
    partitionsOf: async (dataset, version) => (await recordedVersion(ports, dataset, version))!.partitions,
    async frameOf(dataset, partition, sha256) {
      const frame = await readRevision(ports.store, dataset, partition, { sha256 });
      if (!frame) throw new LostFile(revisionKey(dataset, partition, sha256));
      return frame;
    },
  };
}

/** A helper is of no kind. */
function kindOf({ settings }: DerivedDataset): Pick<DerivedKind, "contracts" | "explain"> {
  return settings.owner ? {} : derivedKindOf(settings);
}

async function startsOf(ports: Ports, derived: DerivedDataset, day: Day, root?: string): Promise<Start[] | undefined> {
  const { contracts } = kindOf(derived);
  if (!contracts) return undefined;
  const notes = notesIn(derived, await readDerivedState(ports, derived.name));
  return contracts.on(derived.settings, notes, day).filter(([own]) => own === (root ?? own));
}

function stored(dataset: string, entry: Entry<Revision | DerivedRevision>, { address }: ExplainOptions): Stored {
  const { name: partition, body } = entry;
  const sha256 = body.file?.sha256 ?? null;
  const file = sha256 && address(revisionKey(dataset, partition, sha256));
  return { partition, revision: body.revision, knownAt: formatTime(entry.knownAt), file, sha256 };
}

/** `eves` are the sessions that price the rolls of a continuous series, where one is explained. */
async function followDown(
  ports: Ports,
  dataset: string,
  first: Read[],
  { day, eves, chooses }: { day: Day; eves: Day[] | undefined; chooses: ((dataset: string) => boolean) | undefined },
  options: ExplainOptions,
): Promise<Pick<DerivedExplanation, "upstream" | "omitted">> {
  const { symbol, limit = LIMIT, address } = options;
  const upstream: UpstreamRevision[] = [];
  const seen = new Set<string>();
  let omitted = 0;
  const distance = ([, partition]: Read): number => {
    const { from, to } = spanOf(partition);
    return Math.max(0, from - day, day - to);
  };

  // Rolls are chosen from the whole history, of which few sessions bear on this one.
  const bears = (readBy: string, [, name]: Read): boolean =>
    !eves || !chooses?.(readBy) || name === WHOLE || eves.some((eve) => inSpan(eve, spanOf(name)));

  type Wanted = (other: string) => boolean;
  async function follow(readBy: string, reads: Read[], below: Wanted): Promise<void> {
    const { settings } = (await currentDerived(ports, readBy))!;
    const { isMadeFrom } = builderOf(settings);
    const isWanted: Wanted = symbol && isMadeFrom ? (other) => isMadeFrom(settings, symbol, other) : below;
    const withRows = reads.filter((read) => read[3] !== null && bears(readBy, read));
    for (const read of withRows.sort((a, b) => distance(a) - distance(b))) {
      const [input, name, seq] = read;
      if (seen.has(read.join())) continue;
      seen.add(read.join());
      if (upstream.filter((known) => known.dataset === input).length >= limit) {
        omitted++;
        continue;
      }
      const [found] = await readEntries(ports, partitionLog(input), [{ name, seq }]);
      const entry = found as Entry<Revision | DerivedRevision>;
      const step: UpstreamRevision = { dataset: input, ...stored(input, entry, options), readBy, deliveries: [] };
      upstream.push(step);
      if ("reads" in entry.body) {
        await follow(input, await readDoc(ports.store, entry.body.reads), isWanted);
        continue;
      }
      // Where the partition is the session's own, the files of its other sessions are beside the point.
      // That holds of prices alone: a split later in the month bears on this session too.
      const everySession = (await currentDataset(ports, input))?.kind.everySession;
      const anySession = !everySession || name === WHOLE || day === NO_DAY || distance(read) > 0;
      const { loaded } = await readProvenance(ports, input, entry as Entry<Revision>);
      const isRead = (session: Day): boolean =>
        eves && everySession ? session === day || eves.includes(session) : anySession || session === day;
      const versions = loaded.filter((version) => isWanted(version.symbol) && isRead(version.session));
      const parts = [
        ...new Map(versions.flatMap(ingredientsOf).map(({ name, seq }) => [`${seq} ${name}`, { name, seq }])).values(),
      ];
      omitted += Math.max(0, parts.length - limit);
      step.deliveries = (await readEntries(ports, deliveryLog(input), parts.slice(0, limit))).map((delivery) => {
        const { name: file, seq, body } = delivery!;
        const raw = wholeRawKey(input, body);
        return { file, seq, sha256: body.sha256, raw: raw && address(raw) };
      });
    }
  }
  await follow(dataset, first, (other) => !symbol || other === symbol);
  return { upstream, omitted };
}
