import type Database from "libsql";
import pRetry from "p-retry";
import { byteOrder } from "../../base/text.ts";
import type { Entry, Manifest } from "../../store/ports.ts";

export type Sqlite = Database.Database;

const SCHEMA = `
  create table if not exists entries (log text, name text, seq integer, entry text, unique (log, name, seq));
  create table if not exists heads (log text, name text, id integer, primary key (log, name)) without rowid;
  create table if not exists published (key text primary key, stamp text, md5 text) without rowid;
  create trigger if not exists advance after insert on entries begin
    insert into heads values (new.log, new.name, new.rowid) on conflict do update set id = excluded.id;
  end;`;

export async function openSqlite(path: string): Promise<Sqlite> {
  // Native code, which the Lambda bundles leave out.
  const db = new (await import("libsql")).default(path);
  db.exec("pragma busy_timeout = 600000; pragma synchronous = full; pragma fullfsync = on");
  // Processes that create the database together are refused at once, whatever the timeout.
  await pRetry(() => db.exec(`pragma journal_mode = wal; ${SCHEMA}`), {
    retries: 10,
    minTimeout: 10,
    randomize: true,
    shouldRetry: ({ error }) => /locked|busy/i.test(error.message),
  });
  return db;
}

/** Runs `work` while holding the database's write lock, which a killed process releases. */
export function locked<T>(db: Sqlite, work: () => T): T {
  return db.transaction(work).immediate();
}

export function sqliteManifest(db: Sqlite): Manifest {
  // A call into the driver costs more than a row does, so rows cross as one JSON text.
  const reader = (rows: string): ((...values: (string | number)[]) => Entry[]) => {
    const statement = db.prepare(`select '[' || coalesce(group_concat(entry), '') || ']' as json from (${rows})`);
    return (...values) => JSON.parse((statement.get(values) as { json: string }).json);
  };
  const heads = reader(`
    select coalesce(entries.entry, 'null') as entry from json_each(?2) wanted
    left join heads on heads.log = ?1 and heads.name = wanted.value left join entries on entries.rowid = heads.id
    order by wanted.key`);
  const page = reader(`
    select entry from heads join entries on entries.rowid = heads.id
    where heads.log = ?1 and heads.name > ?2 and heads.id > ?3 order by heads.name limit ${PAGE}`);
  const history = reader(`
    select (select '[' || coalesce(group_concat(entry), '') || ']' from (
      select entry from entries where log = ?1 and name = wanted.value ->> 'name'
      and seq > wanted.value ->> 'after' and seq <= wanted.value ->> 'upTo' order by seq)) as entry
    from json_each(?2) wanted order by wanted.key`);
  const newest = db.prepare("select coalesce(max(rowid), 0) as id from entries");
  // A run lists each log several times. Entries are numbered in commit order, so only later ones need be read again.
  const listed = new Map<string, { upTo: number; heads: Entry[] }>();
  const insert = db.prepare("insert into entries values (?, ?, ?, ?) on conflict do nothing");

  return {
    heads: async (log, names) => heads(log, JSON.stringify(names)).map((entry) => entry ?? undefined),
    async list(log) {
      const known = listed.get(log) ?? { upTo: 0, heads: [] };
      const upTo = (newest.get([]) as { id: number }).id;
      const pages = [page(log, "", known.upTo)];
      while (pages.at(-1)!.length === PAGE) pages.push(page(log, pages.at(-1)!.at(-1)!.name, known.upTo));
      const moved = new Set(pages.flatMap((entries) => entries.map(({ name }) => name)));
      const heads = known.heads.filter(({ name }) => !moved.has(name)).concat(...pages);
      if (moved.size > 0 && known.heads.length > 0) heads.sort((a, b) => byteOrder(a.name, b.name));
      listed.set(log, { upTo, heads });
      return heads.slice();
    },
    history: async (log, ranges) => history(log, JSON.stringify(ranges)) as unknown as Entry[][],
    append: async (entries) =>
      locked(db, () => entries.map((e) => insert.run([e.log, e.name, e.seq, JSON.stringify(e)]).changes > 0)),
  };
}

const PAGE = 5000;
