/** What a panel lacks: labels, members' bars, and securities for its bars. Each partition notes its own share. */

import { sum } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { count, percent, some } from "../../base/text.ts";
import type { Severity } from "../../dataset/rules.ts";
import { dateLiteral, dayNumber, identifier, literal } from "../../table/duckdb.ts";
import type { Computation, DerivedProblem } from "../kind.ts";
import { holders } from "./build/roster.ts";
import { between, hop, lifeOf } from "./grid.ts";
import { hull } from "./helpers/helper.ts";
import { ALIAS, type ResearchSettings } from "./settings.ts";

/** A member's sessions in one partition before its first bar there, those in which nobody held its ticker, and the last. */
type Absence = [symbol: string, sessions: number, unheld: number, last: Day];

export interface Note {
  /** For each label, the members' rows whose window has closed, and those of them that lack it. */
  labels?: [closed: number, missing: number][];
  /** Symbols with bars that the master gives to no security. */
  unlisted?: string[];
  /** Of the features that `joinedOf` names, those that have a value. */
  filled?: string[];
  /** The markets of `beta` features that have rows. */
  markets?: string[];
  /** Where a `tolerance` differs by symbol: the symbols that one names and that have rows, and the first few of all. */
  limited?: string[];
  symbols?: string[];
  /** Only with a universe: the members' sessions, and the last session. */
  sessions?: number;
  last?: Day;
  absent?: Absence[];
  /** Symbols that have bars, and had none in the partition's session before. */
  arrived?: string[];
}

export function marketsOf({ parameters }: ResearchSettings): string[] {
  return [...new Set(Object.values(parameters.features).flatMap(({ to }) => to ?? []))];
}

/** The published features that come from other prices. The helper of figures speaks of its own. */
function joinedOf({ features, joins }: ResearchSettings): string[] {
  const aliases = joins.flatMap(({ type, alias }) => (type === "figures" ? [] : alias));
  return features.flatMap(({ name, alias }) => (aliases.includes(alias) ? name : []));
}

/** Each symbol that a `tolerance` names, with its feature. */
function limitedOf({ joins }: ResearchSettings): { feature: string; symbol: string }[] {
  return joins.flatMap(({ alias, limits = {} }) =>
    Object.keys(limits).flatMap((symbol) =>
      symbol === "default" ? [] : { feature: alias.slice(ALIAS.length), symbol },
    ),
  );
}

/** As many as a message lists. */
const SYMBOLS_NOTED = 30;

/** By partition. `panel` is SQL for what `buildBatch` made. */
export async function readCoverage(
  { connection, settings, partitions }: Computation<ResearchSettings>,
  panel: string,
): Promise<Record<string, Note>> {
  const { labels, master, universe, listings, bars, timing, shape } = settings;
  const notes: Record<string, Note> = {};
  const part = `'${shape.table.unit}=' || strftime(session, '${shape.table.unit === "day" ? "%Y-%m-%d" : "%Y-%m"}')`;
  async function note(query: string, parse: (row: Note) => Note = (row) => row): Promise<void> {
    for (const { part, ...row } of (await connection.runAndReadAll(query)).getRowObjectsJS())
      notes[part as string] = { ...notes[part as string], ...parse(row) };
  }

  const counts = labels.map(
    ({ name }, i) => `[count_if(_closed_${i}), count_if(_closed_${i} and ${identifier(name)} is null)]::integer[]`,
  );
  if (counts.length > 0)
    await note(`select ${part} as part, [${counts.join(", ")}] as labels from (${panel}) where in_universe group by 1`);
  const filled = joinedOf(settings).map((name) => `if(count(${identifier(name)}) > 0, [${literal(name)}], [])`);
  if (filled.length > 0 && !settings.sample)
    await note(`select ${part} as part, flatten([${filled.join(", ")}]) as filled from (${panel}) group by 1`);
  const markets = marketsOf(settings).map(literal);
  if (markets.length > 0) {
    await note(`
      select ${part} as part, list(distinct id order by id) as markets
      from (select session, unnest([symbol, security_id]) as id from (${panel})) where id in (${markets.join(", ")}) group by 1`);
  }
  const limited = limitedOf(settings).map(({ symbol }) => literal(symbol));
  if (limited.length > 0 && !settings.sample) {
    await note(`
      select part, min(symbol, ${SYMBOLS_NOTED}) as symbols,
        coalesce(list(symbol order by symbol) filter (symbol in (${limited.join(", ")})), []) as limited
      from (select distinct ${part} as part, symbol from (${panel}) where symbol is not null) group by 1`);
  }
  if (!listings) return notes;

  const span = hull(partitions.map((partition) => partition.span));
  const traded = `(select distinct symbol, session from ${identifier(bars)} where ${between({ from: hop(timing, span.from, -1, [1]), to: span.to })})`;
  if (master)
    await note(
      `select ${part} as part, list(distinct symbol order by symbol) as unlisted from (from ${traded} r anti ${holders(settings)}) group by 1`,
    );
  if (!universe) return notes;
  await connection.run(`
    create table _sessions as select session, ${part} as part, lag(session) over (order by session) as before from (select distinct session from ${traded});
    create table _own as select r.symbol, r.session from ${traded} r ${master ? `semi ${holders(settings)}` : ""};
    create table _members as
    select distinct part, s.session, l.symbol from _sessions s join ${identifier(listings)} l on l.security_id is null
      and l.session = date_trunc('month', s.session)::date and s.session between l.valid_from and l.valid_to`);
  await note(
    `select part, count(*)::integer as sessions, ${dayNumber("max(session)")} as last from _members group by 1`,
  );
  await note(`
    select part, list(distinct symbol order by symbol) as arrived from _own o join _sessions s using (session)
    where session = ${dateLiteral(lifeOf(timing).from)} or not exists (from _own p where p.symbol = o.symbol and p.session = s.before) group by 1`);
  await note(
    `select part, list([symbol, sessions::text, unheld::text, last::text] order by symbol) as absent from (
      select part, r.symbol, count(*) as sessions, ${master ? "count_if(m.symbol is null)" : 0} as unheld, ${dayNumber("max(r.session)")} as last
      from _members r left join (select ${part} as part, symbol, min(session) as first from _own group by all) using (part, symbol)
      ${master ? `left ${holders(settings)}` : ""} where first is null or r.session < first group by all
    ) group by 1`,
    ({ absent }) => ({ absent: absent!.map(([symbol, ...numbers]) => [symbol, ...numbers.map(Number)] as Absence) }),
  );
  return notes;
}

export function missingLabels({ labels }: ResearchSettings, notes: Note[]): Record<string, number> | undefined {
  const total = (label: number, side: 0 | 1): number => sum(notes, (note) => note.labels?.[label]?.[side] ?? 0);
  const shares = labels.flatMap(({ name }, i) => (total(i, 0) > 0 ? [[name, total(i, 1) / total(i, 0)] as const] : []));
  return shares.length > 0 ? Object.fromEntries(shares) : undefined;
}

export function reviewCoverage(settings: ResearchSettings, notes: Note[]): DerivedProblem[] {
  const { securities } = settings.parameters;
  const problems = reviewMembers(settings, notes);
  const symbols = [...new Set(notes.flatMap(({ unlisted = [] }) => unlisted))].sort();
  if (symbols.length > 0) {
    const message = `${count(symbols.length, "symbol has", "symbols have")} bars on days when ${securities} lists no security under it, and those are left out: ${some(symbols)}`;
    problems.push(
      ofPanel(
        "unlisted-symbol",
        "warning",
        message,
        `Add the missing intervals to ${securities}, or correct the spelling with rename.`,
      ),
    );
  }
  for (const market of marketsOf(settings).filter((own) => !notes.some(({ markets }) => markets?.includes(own)))) {
    const message = `a beta is null throughout: the panel has no rows of ${market}`;
    problems.push(
      ofPanel(
        "unknown-market",
        "error",
        message,
        `Correct its spelling, or load its bars${securities ? ` and list it in ${securities}` : ""}.`,
      ),
    );
  }
  return [...problems, ...reviewJoins(settings, notes), ...reviewLimits(settings, notes)];
}

function reviewJoins(settings: ResearchSettings, notes: Note[]): DerivedProblem[] {
  const filled = notes.flatMap(({ filled }) => (filled ? [filled] : []));
  const empty = joinedOf(settings).filter((name) => filled.length > 0 && !filled.some((own) => own.includes(name)));
  return empty.map((name) => {
    const message = `${name} is null throughout: no row of ${settings.parameters.features[name]!.asof} has the symbol and is within its tolerance`;
    const remedy = "Give both datasets one spelling of each symbol with rename, or raise the tolerance.";
    return ofPanel("empty-feature", "warning", message, remedy);
  });
}

function reviewLimits(settings: ResearchSettings, notes: Note[]): DerivedProblem[] {
  const symbols = [...new Set(notes.flatMap((note) => note.symbols ?? []))].sort();
  const found = new Set(notes.flatMap(({ limited = [] }) => limited));
  const unknown = symbols.length > 0 ? limitedOf(settings).filter(({ symbol }) => !found.has(symbol)) : [];
  const known = `${symbols.slice(0, SYMBOLS_NOTED).join(", ")}${symbols.length < SYMBOLS_NOTED ? "" : " and so on"}`;
  return unknown.map(({ feature, symbol }) => {
    const message = `the tolerance of ${feature} names ${symbol}, and the panel has no rows of it. Its symbols are ${known}`;
    const remedy = "Name one of the panel's symbols, or remove the key. A continuous series has its roots as symbols.";
    return ofPanel("unknown-tolerance", "error", message, remedy);
  });
}

function ofPanel(rule: string, severity: Severity, message: string, remedy: string): DerivedProblem {
  return { session: null, symbol: null, rule, severity, message, remedy };
}

/** A universe may list a ticker a little before it trades, or before the master does. In sessions. */
const EARLY = { unheld: 5, untraded: 120 };

/** Beyond this share of members' sessions, the bars are not of the universe at all. */
const MOST_NEVER = 1 / 3;

/** Bars that are missing after a member's first are gaps, and show in the labels. Those before it show a biased choice. */
function reviewMembers({ parameters, bars }: ResearchSettings, notes: Note[]): DerivedProblem[] {
  const seen = new Set<string>();
  const absent = new Map<string, Absence>();
  for (const note of notes) {
    for (const [symbol, sessions, unheld, last] of (note.absent ?? []).filter(([own]) => !seen.has(own))) {
      const before = absent.get(symbol);
      absent.set(symbol, [symbol, sessions + (before?.[1] ?? 0), unheld + (before?.[2] ?? 0), last]);
    }
    for (const symbol of note.arrived ?? []) seen.add(symbol);
  }
  const end = notes.findLast(({ last }) => last !== undefined)?.last ?? 0;
  const share = (own: Absence[]): number =>
    sum(own, ([, sessions]) => sessions) / sum(notes, ({ sessions = 0 }) => sessions);
  const never = [...absent.values()].filter(([symbol]) => !seen.has(symbol));
  const dead = never.filter(([, , , last]) => last < end);
  const late = [...absent.values()].filter(
    ([symbol, sessions, unheld]) => seen.has(symbol) && (unheld >= EARLY.unheld || sessions >= EARLY.untraded),
  );
  const all = [...never, ...late];
  if (all.length === 0 || share(all) <= (parameters.missingMembers ?? 0)) return [];

  const named = (own: Absence[], what: string): string[] =>
    own.length > 0 ? [`${count(own.length, "member")} ${what} (${some(own.map(([symbol]) => symbol))})`] : [];
  const lacks = [
    ...named(dead, `that later left with no bar in ${bars}`),
    ...named(
      never.filter((own) => !dead.includes(own)),
      `with no bar in ${bars}`,
    ),
    ...named(late, "long before the ticker traded or was held"),
  ];
  const message = `${parameters.universe} lists ${lacks.join(", and ")}: ${percent(share(all), 1)} of its members' sessions`;
  const remedy =
    "If the vendor has only survivors, get the others. List each member under the ticker that it had then. To do without them, set missingMembers above that share.";
  const isUnheld = never.some(([, , unheld]) => unheld >= EARLY.unheld);
  const isBiased =
    dead.length + late.length > 0 || isUnheld || share(never) > (parameters.missingMembers ?? MOST_NEVER);
  return [ofPanel("members-without-bars", isBiased ? "error" : "warning", message, remedy)];
}
