import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type Database from "libsql";
import pRetry from "p-retry";
import { remember } from "../../base/collections.ts";
import { RunError } from "../../base/errors.ts";
import { discard, stampOf, unlessMissing, writeFailure } from "../../base/files.ts";
import { byteOrder } from "../../base/text.ts";
import type { Entry, Manifest } from "../../store/ports.ts";

type Value = string | number;

export interface Sqlite {
  /** The parsed value of a query that gives one row, with a column `json`. */
  read<T>(sql: string, values: Value[]): T;
  /** Calls `work` while holding the write lock, which a killed process releases. `run` gives the rows changed. */
  locked<T>(work: (run: (sql: string, values: Value[]) => number) => T): T;
  close(): void;
}

interface Connection {
  db: Database.Database;
  prepared(sql: string): Database.Statement;
}

export const IN_MEMORY = ":memory:";

const SCHEMA = `
  create table if not exists entries (log text, name text, seq integer, entry text, unique (log, name, seq));
  create table if not exists heads (log text, name text, id integer, primary key (log, name)) without rowid;
  create table if not exists published (key text primary key, stamp text, md5 text) without rowid;
  create trigger if not exists advance after insert on entries begin
    insert into heads values (new.log, new.name, new.rowid) on conflict do update set id = excluded.id;
  end;`;

/**
 * Never WAL: SQLite before 3.51.3, as in libsql, can lose commits when one connection checkpoints while another writes.
 * Earlier releases leave the file in that mode, so every write sets this one. Deleting the journal is the commit, and
 * only `extra` syncs the deletion.
 */
const DURABLE = "pragma synchronous = extra; pragma journal_mode = delete";

/** SQLite's result codes for a failure that lies in the database's surroundings. */
const OBSTACLES: Record<number, string> = { 5: "busy", 8: "read-only", 10: "io", 13: "full", 14: "io" };
const obstacle = (error: unknown): string | undefined => OBSTACLES[(error as { rawCode: number }).rawCode & 0xff];

/** Opens the database of `lake` at `file`, which may be `IN_MEMORY`. One that cannot be written can still be read. */
export async function openSqlite(lake: string, file: string): Promise<Sqlite> {
  // Native code, which the Lambda bundles leave out.
  const { default: Driver } = await import("libsql");

  function connect(path: string): Connection {
    const db = new Driver(path);
    db.exec("pragma busy_timeout = 600000; pragma fullfsync = on");
    const statements = new Map<string, Database.Statement>();
    return { db, prepared: (sql) => remember(statements, sql, () => db.prepare(sql)) };
  }

  // Leaving WAL mode is refused at once while any other connection is open, so each try closes its own.
  const trySetUp = (): void => {
    const { db } = connect(file);
    try {
      db.exec(`${DURABLE}; begin; ${SCHEMA} commit`);
    } finally {
      db.close();
    }
  };
  let isSetUp = true;
  await pRetry(trySetUp, {
    retries: 8,
    minTimeout: 10,
    randomize: true,
    shouldRetry: ({ error }) => obstacle(error) === "busy",
  }).catch((error) => {
    if (!obstacle(error)) throw error;
    isSetUp = false;
  });
  const live = connect(file);
  if (file === IN_MEMORY) live.db.exec(SCHEMA);

  const parts = ["", "-journal", "-wal"];
  const stamp = (): string => parts.map((part) => unlessMissing(() => stampOf(fs.statSync(file + part)))).join();
  let copy: (Connection & { stamp: string }) | undefined;

  /** SQLite must write before it can read a file in WAL mode, or one whose writer died in a commit. A copy it may write. */
  function currentCopy(): Connection {
    for (let now = stamp(); copy?.stamp !== now; now = stamp()) {
      const folder = fs.mkdtempSync(join(tmpdir(), "barlake-"));
      try {
        const path = join(folder, "copy.db");
        for (const part of parts) {
          unlessMissing(() => {
            fs.copyFileSync(file + part, path + part);
            fs.chmodSync(path + part, 0o600);
          });
        }
        if (stamp() !== now) continue;
        const made = connect(path);
        made.db.exec(`${DURABLE}; ${SCHEMA}`);
        copy?.db.close();
        copy = { ...made, stamp: now };
      } finally {
        discard([folder]); // an open file stays readable
      }
    }
    return copy;
  }

  return {
    read(sql, values) {
      const ask = ({ prepared }: Connection): string => (prepared(sql).get(values) as { json: string }).json;
      try {
        return JSON.parse(ask(live));
      } catch (error) {
        if (isSetUp && obstacle(error) !== "read-only") throw error;
        return JSON.parse(ask(currentCopy()));
      }
    },
    locked(work) {
      try {
        live.db.exec(`${DURABLE}; begin immediate; ${isSetUp ? "" : SCHEMA}`);
        const result = work((sql, values) => live.prepared(sql).run(values).changes);
        live.db.exec("commit");
        return result;
      } catch (error) {
        // After some failures, such as a full disk, SQLite has already rolled back.
        if (live.db.open && live.db.inTransaction) live.db.exec("rollback");
        throw explained(lake, file, error);
      }
    },
    close() {
      live.db.close();
      copy?.db.close();
    },
  };
}

function explained(lake: string, file: string, cause: unknown): unknown {
  const kind = obstacle(cause);
  if (!kind) return cause;
  if (kind === "full") return writeFailure(lake, cause);
  try {
    // SQLite does not say why a file was refused, and the system does.
    for (const path of [file, dirname(file)]) fs.accessSync(path, fs.constants.W_OK);
  } catch (refusal) {
    return writeFailure(lake, refusal);
  }
  const remedy =
    kind === "busy"
      ? "Another program has it open, perhaps an earlier release of barlake. Close that program"
      : "Check that its disk is not full or failing, and that this user may write the files beside it";
  const what = `${file} cannot be written (${(cause as Error).message})`;
  return new RunError(`${what}. ${remedy}, and run the command again.`, { cause });
}

export function sqliteManifest(db: Sqlite): Manifest {
  // A call into the driver costs more than a row does, so rows cross as one JSON text.
  const reader = (rows: string): ((...values: Value[]) => Entry[]) => {
    const sql = `select '[' || coalesce(group_concat(entry), '') || ']' as json from (${rows})`;
    return (...values) => db.read(sql, values);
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
  // A run lists each log several times. Entries are numbered in commit order, so only later ones need be read again.
  const listed = new Map<string, { upTo: number; heads: Entry[] }>();
  const insert = "insert into entries values (?, ?, ?, ?) on conflict do nothing";

  return {
    heads: async (log, names) => heads(log, JSON.stringify(names)).map((entry) => entry ?? undefined),
    async list(log) {
      const known = listed.get(log) ?? { upTo: 0, heads: [] };
      const upTo = db.read<number>("select json(coalesce(max(rowid), 0)) as json from entries", []);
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
      db.locked((run) => entries.map((e) => run(insert, [e.log, e.name, e.seq, JSON.stringify(e)]) > 0)),
  };
}

const PAGE = 5000;
