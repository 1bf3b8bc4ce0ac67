import fs from "node:fs";
import Database from "libsql";
import { afterEach, expect, test, vi } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { waiting } from "./lakes.ts";

afterEach(() => vi.restoreAllMocks());

const kept = (p) => ["lago", "historial", "crudo", "cuarentena"].map((prefix) => p.bytes(prefix));

async function expectFullThenFinished(p, failed, clean) {
  vi.restoreAllMocks();
  expect(failed.stderr).toBe(
    `error: The disk that holds ${p.lake} is full. Nothing was lost. Make room there, and run the command again.\n`,
  );
  expect(failed.status).toBe(3);
  expect(p.files("trabajo/.staging")).toEqual([]);
  await p.run();
  expect(kept(p)).toEqual(kept(clean));
}

/** Makes every call that needs room fail, from the one numbered `from`. A write leaves half of its bytes. */
function fillDisk(from) {
  const disk = { calls: 0 };
  for (const name of ["mkdirSync", "writeFileSync", "renameSync"]) {
    const real = fs[name];
    vi.spyOn(fs, name).mockImplementation((target, ...rest) => {
      if (++disk.calls < from) return real(target, ...rest);
      if (name === "writeFileSync") real(target, rest[0].subarray(0, rest[0].length >> 1));
      throw Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC" });
    });
  }
  return disk;
}

test("a disk that fills at any write of a file is called full, and the next run finishes", async () => {
  const clean = waiting();
  const disk = fillDisk(Infinity);
  await clean.run();
  vi.restoreAllMocks();
  expect(disk.calls).toBeGreaterThan(20);

  for (let from = 1; from <= disk.calls; from++) {
    const p = waiting();
    fillDisk(from);
    await expectFullThenFinished(p, await cliOf(p)("run"), clean);
  }
});

test("a database that cannot grow is called full, and the next run finishes", async () => {
  const [clean, p] = [waiting(), waiting()];
  await clean.run();
  const { exec } = Database.prototype;
  vi.spyOn(Database.prototype, "exec").mockImplementation(function (sql) {
    // SQLite raises this limit to the file's present size.
    return exec.call(this, sql.replace("begin immediate", "pragma max_page_count = 1; $&"));
  });
  await expectFullThenFinished(p, await cliOf(p)("run"), clean);
});
