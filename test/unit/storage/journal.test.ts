import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { openSqlite } from "../../../shared/hosts/folder/sqlite.ts";
import { cliOf, ROOT, spawnBarlake } from "../../support/cli.ts";
import { temporaryFolder } from "../../support/project.ts";
import { connecting, LEFT, manifestOf, waiting } from "./lakes.ts";

/** Bytes 18 and 19 of a database are 1 under a rollback journal, and 2 in WAL mode. */
const isWal = (lake) => fs.readFileSync(manifestOf(lake))[18] === 2;

test("commits go through a synced rollback journal, never the WAL that this SQLite can lose them from", async () => {
  const folder = temporaryFolder();
  const db = await openSqlite(folder, `${folder}/manifest.db`);
  onTestFinished(db.close);
  const settings = "select json_array(journal_mode, synchronous) as json from pragma_journal_mode, pragma_synchronous";
  const EXTRA = 3;
  expect(db.locked(() => db.read(settings, []))).toEqual(["delete", EXTRA]);
});

test.each(Object.keys(LEFT))("a lake left %s opens whole for overlapping runs, and not in WAL mode", async (how) => {
  const p = waiting();
  await p.run();
  const before = (await cliOf(p)("manifest", "--json")).json();
  LEFT[how](p.lake);

  const runs = await Promise.all([1, 2, 3].map(() => spawnBarlake(["run", "--json"], { cwd: p.dir })));
  for (const run of runs) expect(run.json().datasets.bars).toMatchObject({ loaded: 0, unchanged: 2 });
  expect((await cliOf(p)("manifest", "--json")).json()).toEqual(before);
  expect(isWal(p.lake)).toBe(false);
  expect(fs.readdirSync(`${p.lake}/manifiesto`)).toEqual(["manifest.db"]);
});

test("while another program holds the lake in WAL mode, it is read and not written", async () => {
  const p = waiting();
  await p.run();
  const script = `${connecting(p.lake, "pragma journal_mode = wal; select * from heads")} console.log(); process.stdin.on("data", () => db);`;
  const other = spawn(process.execPath, ["-e", script], { cwd: ROOT });
  onTestFinished(() => void other.kill());
  await once(other.stdout, "data");

  await p.withLake(async ({ ports: { manifest } }) => {
    const entry = { log: "log", name: "name", seq: 1, knownAt: 0, token: "", body: null };
    expect(await manifest.list("format")).toHaveLength(1);
    await expect(manifest.append([entry])).rejects.toThrow(/Another program has it open/);
    other.kill();
    await once(other, "exit");
    expect(await manifest.append([entry])).toEqual([true]);
  });
  expect(isWal(p.lake)).toBe(false);
});
