import fs from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { expect } from "vitest";
import { stampOf } from "../../../shared/base/files.ts";
import { cliOf } from "../../support/cli.ts";
import { project, temporaryFolder } from "../../support/project.ts";
import { digest, unpack } from "./archive.ts";

/** A project as barlake 0.1.0 left it. `old` is what that release answered about it. */
export function oldProject(name) {
  const own = project();
  unpack(name, own.dir);
  const old = JSON.parse(fs.readFileSync(join(own.dir, "expected.json"), "utf8"));
  const database = join(own.lake, "manifiesto/manifest.db");
  // An upgrade does not touch the vendor's files, as unpacking has.
  const restamps = old.stamps.map(([file, stamp]) => {
    const now = stampOf(fs.statSync(join(own.inbox, file)));
    return `update entries set entry = replace(entry, '${stamp}', '${now}') where name = '${file}';`;
  });
  const db = new Database(database);
  db.exec(`begin; ${restamps.join("")} commit`);
  db.close();

  /** Every entry of the manifest, in the order of their commits. From a copy, since a statement keeps its file open. */
  function entries() {
    const copy = join(temporaryFolder(), "copy.db");
    for (const part of ["", "-wal", "-journal"])
      if (fs.existsSync(database + part)) fs.copyFileSync(database + part, copy + part);
    const rows = new Database(copy).prepare("select entry from entries order by rowid").all();
    return rows.map(({ entry }) => JSON.parse(entry));
  }
  /** The hash of each file under a prefix of the lake, but for the database, which `entries` reads. */
  const hashes = (prefix = "") =>
    Object.fromEntries(
      Object.entries(own.bytes(prefix)).flatMap(([path, bytes]) =>
        path.includes("manifest.db") ? [] : [[path, digest(bytes)]],
      ),
    );
  const format = () => entries().findLast(({ log }) => log === "format").body.version;
  return {
    ...own,
    old,
    cli: cliOf(own),
    entries,
    hashes,
    format,
    whole: () => ({ entries: entries(), files: hashes() }),
  };
}

/** Runs a command that must end with `status`. */
export async function ends(status, pending) {
  const result = await pending;
  expect(result.status, result.stdout + result.stderr).toBe(status);
  return result;
}

/** Asks again what the old release was asked, and expects the same output to the byte. */
export async function expectAnswers(cli, answers) {
  const differing = [];
  for (const { args, digest: wanted } of answers) {
    const { stdout, stderr } = await cli(...args);
    if (digest(stdout) !== wanted) differing.push(`${args.join(" ")} ${stderr}`);
  }
  expect(differing).toEqual([]);
}

/** Those of an explanation's facts that no wording is part of. */
export function factsOf({ rows, state, problems, deliveries, decisions, revisions }) {
  return {
    rows,
    state,
    decisions,
    problems: problems.map(({ rule, symbol, severity }) => [rule, symbol, severity]),
    deliveries: deliveries.map(({ file, seq, knownAt, sha256, rows, verdict, rowsInLake }) => [
      file,
      seq,
      knownAt,
      sha256,
      rows,
      verdict,
      rowsInLake,
    ]),
    revisions: revisions.map(({ knownAt, sha256, rows, slices, values }) => ({
      knownAt,
      sha256,
      rows,
      slices,
      values: values.map(({ row, ...change }) => ({ symbol: row.symbol, ts: row.ts, ...change })),
    })),
  };
}
