import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { csv, daily, edited, intraday, LAYOUT, random, sessions } from "../../support/bars.ts";
import { dailyDataset, intradayDataset, project } from "../../support/project.ts";
import { withBundle } from "../../support/simulation/bundle.ts";

const withWorker = (use) =>
  withBundle('import "./test/support/simulation/worker.ts";', { splitting: true, external: ["*/aws/stack.ts"] }, use);

async function work(script, { file }, killAt = 0) {
  const child = spawn(process.execPath, [script, file, String(killAt)]);
  const [output, errors, [code, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "exit"),
  ]);
  return { points: Number(output), errors, code, signal };
}

const DATES = sessions("2025-06-26", "2025-07-03");

function deliver(p, seed) {
  for (const date of DATES) {
    const bars = intraday("AAA", date, { seed });
    p.write(`AAA_${date}.csv`, csv(date === DATES[seed] ? edited(bars, 3, { high: 99 }) : bars));
  }
  p.write("daily/AAA.csv", csv(daily("AAA", DATES, { seed }), LAYOUT.daily));
}

/** A new lake with files waiting, or one that is loaded and has corrections waiting. */
async function prepared(corrected) {
  const span = { start: DATES[0], end: DATES.at(-1) };
  const p = project({
    datasets: { five: intradayDataset(span), day: dailyDataset({ ...span, path: "daily/{symbol}.csv" }) },
  });
  deliver(p, 0);
  if (corrected) {
    await p.run();
    deliver(p, 1);
  }
  return p;
}

const kept = (p) => ["lago", "historial", "crudo", "cuarentena"].map((prefix) => p.bytes(prefix));

test.each([
  ["a first load", false],
  ["corrections", true],
])("processes that are killed or overlap during %s end with the bytes of one clean run", (_, corrected) =>
  withWorker(async (script) => {
    const clean = await prepared(corrected);
    const before = clean.bytes("lago");
    const { points, ...ending } = await work(script, clean);
    expect(ending).toEqual({ errors: "", code: 0, signal: null });
    const after = clean.bytes("lago");
    expect(Object.keys(after)).toHaveLength(corrected ? 8 : 7);

    const next = random(corrected);
    const KILLS = 4;
    for (let n = 0; n < KILLS; n++) {
      const killAt = 1 + Math.floor(((n + next()) * points) / KILLS);
      const p = await prepared(corrected);
      expect(await work(script, p, killAt)).toMatchObject({ errors: "", signal: "SIGKILL" });
      for (const [path, bytes] of Object.entries(p.bytes("lago"))) {
        expect([before[path], after[path]], `${path} when killed at ${killAt}`).toContainEqual(bytes);
      }
      await p.run();
      expect(kept(p), `killed at ${killAt}`).toEqual(kept(clean));
    }

    const crowded = await prepared(corrected);
    const endings = await Promise.all([1, 2, 3].map(() => work(script, crowded)));
    expect(endings).toMatchObject(Array(3).fill({ errors: "", code: 0 }));
    expect(kept(crowded)).toEqual(kept(clean));
  }),
);
