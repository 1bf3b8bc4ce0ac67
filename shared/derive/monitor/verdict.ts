/** The helper that judges the profile. It has no rows: its problems are the drift, and its note the references. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { groupBy } from "../../base/collections.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { ALL_TIME } from "../../base/span.ts";
import { shellWord, some } from "../../base/text.ts";
import type { SliceDecision } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import { listBodies, readHead } from "../../store/commit.ts";
import { readDoc } from "../../store/doc.ts";
import { dayNumber, identifier } from "../../table/duckdb.ts";
import { WHOLE } from "../../table/partitioning.ts";
import { DRIFT, readRulings } from "../decisions.ts";
import type { Builder, DerivedProblem } from "../kind.ts";
import { derivedLog } from "../logs.ts";
import { sessionsOf } from "../research/grid.ts";
import { createCloses, figureSights } from "./figures.ts";
import { type Episode, findEpisodes, isOfUnit } from "./judge/episodes.ts";
import { type Break, type History, NO_SIGHT, type Sight } from "./judge/history.ts";
import { chooseReferences } from "./judge/references.ts";
import type { VerdictSettings } from "./settings.ts";

interface Facts {
  /** The last session that there was when the monitor was first built. */
  since?: Day | undefined;
  decisions?: SliceDecision[] | undefined;
}

/** An episode that had been over for so many days when the monitor was first built is only a warning. */
const LONG_AGO = 365;

const FEATURES_SHOWN = 4;

export const verdict: Builder<VerdictSettings> = {
  reads: ({ inputs }) => Object.keys(inputs).map((dataset) => ({ dataset, span: ALL_TIME })),

  async consult(ports, settings, spans) {
    const facts: Facts = {
      since: await watchedSince(ports, settings),
      decisions: await readRulings(ports, [settings.monitor]),
    };
    return spans.map(() => facts);
  },

  async compute({ settings, connection, partitions }) {
    const { since = -Infinity, decisions = [] } = partitions[0]!.facts as Facts;
    const history = await readHistory(connection, settings);
    const accepted = new Set(decisions.map(({ hash }) => hash));
    const episodes = findEpisodes(settings, history, (hash) => accepted.has(hash));
    return {
      query: "select 0 as feature where false",
      problems: episodes.filter(({ isAccepted }) => !isAccepted).map((own) => problemOf(settings, history, own, since)),
      notes: { [WHOLE]: chooseReferences(settings, history, episodes) },
    };
  },
};

/** Each build hands it on to the next. */
async function watchedSince(ports: Ports, { monitor, profile }: VerdictSettings): Promise<Day | undefined> {
  const built = (await readHead(ports, derivedLog(`${monitor}.verdict`), WHOLE))?.body.facts;
  const { since } = (built ? await readDoc(ports.store, built) : {}) as Facts;
  if (since !== undefined) return since;
  const last = [...(await listBodies(ports, derivedLog(profile))).values()].findLast(({ file }) => file);
  return (
    (last && (await readDoc(ports.store, last.summary)).sessions.findLast(({ rows }) => rows > 0)?.day) ?? undefined
  );
}

async function readHistory(
  connection: DuckDBConnection,
  { profile, timing, watched, figures }: VerdictSettings,
): Promise<History> {
  const read = async (query: string): Promise<number[][]> =>
    (await connection.runAndReadAll(query)).getRowsJS() as number[][];
  const table = identifier(profile);
  const fields = Object.keys(NO_SIGHT) as (keyof Sight)[];
  const sights = (feature: string, source: string): Promise<number[][]> =>
    read(`
      select ${dayNumber("session")}, ${feature}::integer, ${fields.map((field) => `coalesce(${field}, 0)::double`).join(", ")}
      from (${source}) order by session`);
  let rows = await sights(
    "feature",
    `select *, 0 as furthest, 0 as stride, 0 as gain from ${table} where matured is null`,
  );
  const sessions = rows.length > 0 ? sessionsOf(timing, { from: rows[0]![0]!, to: rows.at(-1)![0]! }) : [];
  const days = sessions.map(({ day }) => day);
  const places = new Map(days.map((day, at) => [day, at]));
  const features = watched.map(() => ({ sights: days.map(() => NO_SIGHT), ics: days.map(() => Number.NaN) }));
  if (figures.length > 0 && days.length > 0) {
    await createCloses(connection, timing, { from: days[0]!, to: days.at(-1)! });
    for (const own of figures)
      rows = rows.concat(await sights(String(own.feature), figureSights(own.rows, own.splits)));
  }
  for (const [day, feature, ...values] of rows) {
    if (!places.has(day!)) continue;
    const sight = { ...NO_SIGHT };
    for (const [i, field] of fields.entries()) sight[field] = values[i]!;
    features[feature!]!.sights[places.get(day!)!] = sight;
  }
  const ics = await read(`
    select ${dayNumber("matured")}, feature::integer, sum(ic order by session) / sum(times)
    from ${table} where matured is not null group by all`);
  for (const [day, feature, ic] of ics) if (places.has(day!)) features[feature!]!.ics[places.get(day!)!] = ic!;
  return { days, features };
}

function problemOf(
  { monitor, watched }: VerdictSettings,
  { days }: History,
  episode: Episode,
  since: Day,
): DerivedProblem {
  const { breaks, hash } = episode;
  const session = days[breaks[0]!.at]!;
  // A feature's change of unit is told once, by its median where that shows it. One the other way is told too, unless it is its end.
  const alike = groupBy(breaks, (own) => {
    const kind = isOfUnit(own) ? `size ${(own.undoes ?? own).isFall}` : own.type === "losses" ? "coverage" : own.type;
    return `${own.feature} ${kind}`;
  });
  const faults = [...alike.values()].map((own) => own.find(({ type }) => type === "size") ?? own[0]!);
  // To undo a change that was accepted ends that one, and begins this.
  const endOf = ({ back, undoes }: Break): number => back ?? breaks.find((own) => own === undoes)?.back ?? Infinity;
  const ended = days[Math.max(...faults.map(endOf))];
  const evidence = some(faults, (own) => `${watched[own.feature]!.name} ${own.evidence}`, FEATURES_SHOWN);
  const over = ended === undefined ? "" : `. It was over by ${formatDay(ended)}`;
  const cause = faults[0]!.type === "skill" ? "the signal, and train or replace it" : "the vendor's files";
  const accept = `barlake accept ${shellWord(monitor)} ${formatDay(session)} --reason "..."`;
  return {
    session,
    symbol: null,
    rule: DRIFT,
    severity: ended !== undefined && ended < since - LONG_AGO ? "warning" : "error",
    message: `from about ${formatDay(days[breaks[0]!.onset]!)}, ${evidence}${over}`,
    remedy: `Look into ${cause}. If the change is real, or its sessions are to stay as they are: ${accept}`,
    about: { hash, datasets: [monitor] },
  };
}
