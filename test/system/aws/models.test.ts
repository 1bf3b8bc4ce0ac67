import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { csv, LAYOUT } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { createTables } from "../../support/emulator/athena.ts";
import { startEmulator } from "../../support/emulator/emulator.ts";
import { project, temporaryFolder } from "../../support/project.ts";
import { startTrino } from "../../support/trino.ts";
import { COMMAND, MODEL, PANEL, SYMBOLS, trainerRuns, writeTrainer } from "../../unit/model/support.ts";
import { walk } from "../../unit/research/market.ts";

let [emulator, trino] = [];
beforeAll(async () => {
  emulator = await startEmulator();
  trino = await startTrino(emulator.url);
});
afterAll(() => Promise.all([trino?.stop(), emulator?.stop()]));

// The functions have the real clock, so a live score takes a session of yesterday.
const DAYS = Array.from({ length: 30 }, (_, i) =>
  new Date(Date.now() - (30 - i) * 86_400_000).toISOString().slice(0, 10),
);
const BARS = SYMBOLS.flatMap((symbol) =>
  walk(
    symbol,
    DAYS.map((session) => ({ session, ts: `${session}T00:00:00Z` })),
  ),
);

test("the nightly run fits ridge and scores, and a command is trained only by run --stack", async () => {
  vi.stubEnv("XDG_CACHE_HOME", temporaryFolder());
  const source = { type: "files", path: "bars.csv" };
  const folder = project({
    datasets: {
      bars: { kind: "bars", calendar: "24/7", interval: "1d", start: DAYS[0], prices: "raw", source },
      panel: { kind: "research", from: "bars", ...PANEL },
      ranker: MODEL,
      scores: { kind: "predictions", from: "ranker" },
      trees: { ...MODEL, trainer: COMMAND },
      by_trees: { kind: "predictions", from: "trees" },
    },
  });
  writeTrainer(folder);
  const stack = await emulator.deploy(folder.file);
  const cli = (...args) => cliOf(folder)(...args, "--stack", stack.name);
  const deliver = (last) =>
    stack.put(
      "bars.csv",
      csv(
        BARS.filter(({ session }) => session <= DAYS[last]),
        LAYOUT.dailyMany,
      ),
    );

  // A day is due after the next has opened, so the label of the fifteenth exits on day 19. The second fit is of day 29.
  await deliver(28);
  const first = (await cli("run", "--json", "--to", DAYS[28])).json().datasets;
  expect(first).toMatchObject({
    bars: { loaded: 29 },
    trees: { rows: 1, problems: [] },
    by_trees: { watermark: DAYS[28] },
  });
  const [updates, alerts] = [stack.updates().length, stack.alerts().length];

  await deliver(29);
  const { status, output } = await stack.night(new Date().toISOString());
  expect([status, output.datasets.scores.watermark, output.datasets.by_trees.watermark]).toEqual([
    "SUCCEEDED",
    DAYS[29],
    DAYS[29],
  ]);
  expect(stack.updates().slice(updates)).toContainEqual(expect.objectContaining({ dataset: "scores" }));
  expect(stack.alerts().slice(alerts)).toMatchObject([
    { Message: expect.stringContaining(`the fit of ${DAYS[29]} is overdue`) },
  ]);
  expect(trainerRuns(folder)).toBe(1);

  expect(await cli("run")).toMatchObject({ status: 0 });
  expect(trainerRuns(folder)).toBe(2);
  await createTables(trino, stack);
  const lastNight = (scores, model) =>
    trino.sql(`
      select count(*) as members, cast(m.session as varchar) as fit from ${scores} s join ${model} m on m.model = s.model
      where s.live and s.session = date '${DAYS[29]}' group by m.session`);
  expect(await lastNight("scores", "ranker")).toEqual([{ members: 6, fit: DAYS[29] }]);
  expect(await lastNight("by_trees", "trees"), "the late fit rewrites no live row").toEqual([
    { members: 6, fit: DAYS[19] },
  ]);
  expect(stack.denied()).toEqual([]);
});
