/** Root may write anything, so under root the reader is another user. Anyone else reads a lake without write bits. */

import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { csv, intraday } from "../../support/bars.ts";
import { builtCli, cliOf, finished, ROOT, spawnBarlake } from "../../support/cli.ts";
import { withBundle } from "../../support/simulation/bundle.ts";
import { DATES, LEFT, manifestOf, waiting } from "./lakes.ts";

const IS_ROOT = process.getuid?.() === 0;
const READER = IS_ROOT ? { uid: 65534, gid: 65534 } : {};
const chmod = (mode, path) => execFileSync("chmod", ["-R", mode, path]);

/** Prints how many names a log has, each time that it is asked, from one open lake. */
const COUNTER = `
  import { createInterface } from "node:readline";
  import { openFolder } from "./shared/hosts/folder/folder.ts";
  const { manifest } = await openFolder("lake", { create: false });
  for await (const log of createInterface(process.stdin)) console.log((await manifest.list(log)).length);`;

describe.skipIf(process.platform === "win32")("a lake that is read-only to this user", () => {
  // The checkout and Node may be in root's home, so the reader has its own copy of both.
  let home = "";
  beforeAll(async () => {
    home = fs.mkdtempSync(join(tmpdir(), "barlake-reader-"));
    const copy = (from, to) => fs.cpSync(from, join(home, to), { recursive: true, dereference: true });
    copy(process.execPath, "node");
    copy(dirname(await builtCli()), "dist/cli");
    copy(join(ROOT, "package.json"), "package.json");
    await withBundle(COUNTER, {}, (path) => copy(path, "counter.mjs"));
    for (const [path, { dev }] of Object.entries(JSON.parse(fs.readFileSync(`${ROOT}/package-lock.json`)).packages)) {
      if (path && !dev && !/aws|smithy/.test(path) && fs.existsSync(join(ROOT, path))) copy(join(ROOT, path), path);
    }
    chmod("a+rX", home);
  });
  afterAll(() => fs.rmSync(home, { recursive: true, force: true }));

  const start = (p, script, args = []) =>
    spawn(join(home, "node"), [join(home, script), ...args], { cwd: p.dir, ...READER });
  const reader = (p, ...args) => finished(start(p, "dist/cli/main.js", args));

  function protect(p) {
    chmod("a+rwX", p.dir);
    chmod("a-w", p.lake);
    onTestFinished(() => void chmod("u+rwX", p.lake));
  }

  async function loaded() {
    const p = waiting();
    await p.run();
    return p;
  }

  const QUERY = ["query", "select count(*), sum(close order by symbol, ts) from bars"];

  test("gives each command that reads the answer that its owner gets", async () => {
    const p = await loaded();
    await cliOf(p)("snapshot", "first");
    p.write(`AAA_${DATES[0]}.csv`, csv(intraday("AAA", DATES[0], { seed: 2 })));
    const leftOver = join(p.lake, "trabajo", "expired");
    const commands = [
      QUERY,
      ["status"],
      ["check"],
      ["explain", "bars", DATES[1]],
      ["report"],
      ["manifest"],
      ["lineage"],
      ["snapshot"],
      ["run", "--dry-run"],
    ];
    const owners = [];
    for (const args of commands) owners.push(await spawnBarlake(args, { cwd: p.dir }));
    fs.writeFileSync(leftOver, "");
    fs.utimesSync(leftOver, 0, 0);
    protect(p);

    for (const [i, args] of commands.entries()) {
      const { status, stdout, stderr } = owners[i];
      expect(status, args[0]).toBeLessThan(2);
      expect(await reader(p, ...args), args[0]).toMatchObject({ status, stdout, stderr });
    }
  });

  test.each(Object.keys(LEFT))("is read whole when it was left %s", async (how) => {
    const p = await loaded();
    const { stdout } = await cliOf(p)(...QUERY);
    LEFT[how](p.lake);
    protect(p);
    expect(await reader(p, ...QUERY)).toMatchObject({ status: 0, stdout });

    // A backup may have left out the WAL's index.
    chmod("u+w", p.lake);
    fs.rmSync(`${manifestOf(p.lake)}-shm`, { force: true });
    protect(p);
    expect(await reader(p, ...QUERY)).toMatchObject({ status: 0, stdout });
    expect((await reader(p, "snapshot", "mine")).stderr).toContain("is read-only");
  });

  test("refuses each command that writes, with the lake, the cause and the remedy", async () => {
    const p = await loaded();
    p.write(`AAA_${DATES[0]}.csv`, csv(intraday("AAA", DATES[0], { seed: 2 })));
    protect(p);
    for (const args of [["run"], ["accept", "bars", DATES[1], "--keep", "--reason", "r"], ["snapshot", "mine"]]) {
      const { status, stderr } = await reader(p, ...args);
      expect(stderr).toContain(`The lake ${p.lake} is read-only: this user may not write ${p.lake}/`);
      expect(stderr).toContain("Run this command as the lake's owner");
      expect(status).toBe(3);
    }
  });

  test("does not pass for empty when its manifest cannot be read", async () => {
    const p = await loaded();
    protect(p);
    fs.chmodSync(dirname(manifestOf(p.lake)), 0);
    expect(await reader(p, ...QUERY)).toMatchObject({ status: 3, stderr: expect.stringContaining("cannot be read") });
  });

  test.runIf(IS_ROOT).each(["in WAL mode", "in the middle of a commit"])(
    "shows every commit to a reader that opened it %s, while its owner writes",
    async (how) => {
      const p = await loaded();
      LEFT[how](p.lake);
      protect(p);
      const counter = start(p, "counter.mjs");
      onTestFinished(() => void counter.kill());
      const lines = createInterface(counter.stdout)[Symbol.asyncIterator]();
      const count = async () => {
        counter.stdin.write("log\n");
        return Number((await lines.next()).value);
      };
      expect(await count()).toBe(0);

      await p.withLake(async ({ ports }) => {
        for (let n = 0; n < 100; n++) {
          const counted = count();
          await ports.manifest.append([{ log: "log", name: `${n}`, seq: 1, knownAt: 0, token: "", body: null }]);
          expect([n, n + 1]).toContain(await counted);
        }
      });
      expect(await count()).toBe(100);
    },
  );
});
