/** What a panel lacks: labels, members' bars, and securities for its bars. Each partition notes its own share. */

import { groupBy, sum } from "../../base/collections.ts";
import { dateLiteral, dayNumber, identifier, literal } from "../../table/duckdb.ts";
import type { Computation, DerivedProblem } from "../kind.ts";
import { isByTicker } from "./build/joins.ts";
import { holders } from "./build/roster.ts";
import { between, hop, lifeOf } from "./grid.ts";
import { hull } from "./helpers/helper.ts";
import { reviewMembers, reviewUnlisted } from "./members.ts";
import type { Absence, Note } from "./note.ts";
import { misspelt, ofPanel, twinsOf } from "./problems.ts";
import { ALIAS, type Join, type ResearchSettings } from "./settings.ts";

export function marketsOf({ parameters }: ResearchSettings): string[] {
  return [...new Set(Object.values(parameters.features).flatMap(({ to }) => to ?? []))];
}

/** The published features that come from other prices. The helper of figures speaks of its own. */
function joinedOf({ features, joins }: ResearchSettings): string[] {
  const aliases = joins.flatMap(({ type, alias }) => (type === "figures" ? [] : alias));
  return features.flatMap(({ name, alias }) => (aliases.includes(alias) ? name : []));
}

/** The joins in which each row looks for its own ticker. A contract's name has ways of its own. */
function spelledOf({ joins }: ResearchSettings): Join[] {
  return joins.filter(
    (join) => isByTicker(join) || (join.type === "quotes" && join.match === "own" && !join.byContract),
  );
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
  const twins = spelledOf(settings).map(({ alias, dataset }) => {
    const symbols = (rows: string): string => `select ${part} as part, symbol from ${rows}`;
    const found = twinsOf(symbols(identifier(dataset)), symbols(`(${panel})`), "part");
    const known = `(${symbols(identifier(dataset))}) own on own.part = twins.part and own.symbol = loaded`;
    return `select part, [${literal(alias.slice(ALIAS.length))}, spelt, loaded] as pair from (${found}) twins anti join ${known}`;
  });
  if (twins.length > 0 && !settings.sample)
    await note(`select part, list(pair order by pair) as twins from (${twins.join(" union all ")}) group by 1`);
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
  await connection.run(`
    create table _sessions as select session, ${part} as part, lag(session) over (order by session) as before from (select distinct session from ${traded});
    create table _own as select r.symbol, r.session from ${traded} r ${master ? `semi ${holders(settings)}` : ""};
    create table _members as
    select distinct part, s.session, l.symbol, l.security_id from _sessions s join ${identifier(listings)} l on l.security_id is ${universe ? "" : "not"} null
      and l.session = date_trunc('month', s.session)::date and s.session between l.valid_from and l.valid_to`);
  await note(
    `select part, count(*)::integer as sessions, ${dayNumber("max(session)")} as last from _members group by 1`,
  );
  if (!universe) {
    await note(`
      select s.part, list(distinct p.symbol order by p.symbol) as ended from _sessions s join _members p on p.session = s.before
      anti join _members m on m.session = s.session and m.security_id = p.security_id group by 1`);
  }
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
  const problems = [...reviewMembers(settings, notes), ...reviewUnlisted(settings, notes)];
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
  return [
    ...problems,
    ...reviewJoins(settings, notes),
    ...reviewTwins(settings, notes),
    ...reviewLimits(settings, notes),
  ];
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

function reviewTwins({ parameters }: ResearchSettings, notes: Note[]): DerivedProblem[] {
  const all = notes.flatMap(({ twins = [] }) => twins);
  return [...groupBy(all, ([feature]) => feature)].flatMap(([feature, own]) =>
    misspelt(feature, parameters.features[feature]!.asof!, [...new Map(own.map(([, ...twins]) => twins))]),
  );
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
