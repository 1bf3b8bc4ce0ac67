/** The scenarios of a graph of datasets, in which people decide while runs go on. */

import { checkPublished, expectSame, fetchedVersions, headRows } from "./invariants.ts";
import { adjustingModel, rawModel } from "./market-model.ts";
import { adjustingVendor, FIRST, isAt, LAST, rawVendor, SPLIT, TROUBLED } from "./market-vendor.ts";
import { InjectedFault } from "./scheduler.ts";

const EPISODES = 5;
const DAY = 86_400_000;

const from = (path) => ({ type: "files", path });
const BARS = { kind: "bars", interval: "1d", calendar: "XNYS", start: FIRST, end: LAST };
const HISTORIES = from("bars/{symbol}.csv");
const barSpots = TROUBLED.map((spot) => ({ ...spot, dataset: "bars" }));

/** Raw bars, a split that excuses their jump, and adjusted prices. People accept and retract bars and the split. */
export const decisions = scenario({
  datasets: {
    splits: { kind: "actions", prices: "raw", source: from("splits.csv") },
    bars: { ...BARS, prices: "raw", actions: "splits", source: HISTORIES },
    adjusted: { kind: "adjusted", from: "bars", actions: "splits" },
  },
  makeVendor: rawVendor,
  model: rawModel,
  spots: [...barSpots, { ...SPLIT, dataset: "splits" }],
  commands: ["accept", "retract"],
  weakSpots: {
    run: [undefined, /^append revisions\/bars/, /^append revisions\/adjusted/, /^replace lago\/adjusted/],
    person: [undefined, /^append decisions/, /^append revisions\/(bars|splits)/, /^(append|replace) \w+\/adjusted/],
  },
});

/** A vendor that re-bases, and a query over its bars. People retract, which holds until the next basis. */
export const rebasing = scenario({
  datasets: {
    bars: { ...BARS, prices: "split-adjusted", source: HISTORIES },
    ranges: { kind: "sql", query: "select symbol, count(*), min(close), max(close) from bars group by symbol" },
  },
  makeVendor: adjustingVendor,
  model: adjustingModel,
  spots: barSpots,
  commands: ["retract"],
  weakSpots: {
    run: [undefined, /^append bases/, /^append revisions\/bars/, /^replace lago\/ranges/],
    person: [undefined, /^append revisions/],
  },
});

function scenario(setup) {
  let config = null; // parsing a query starts a thread, so it is done once
  return (product, world) => {
    config ??= product.parseConfig(JSON.stringify({ datasets: setup.datasets }), "barlake.yaml");
    return play(product, world, { ...setup, config });
  };
}

const partitionOf = ({ session }) => `month=${session.slice(0, 7)}`;

async function historyOf({ manifest }, log, name, upTo = 1000) {
  return upTo > 0 ? (await manifest.history(log, [{ name, after: 0, upTo }]))[0] : [];
}

/** A decision as the model takes it, or nothing if it never reached the manifest. */
async function recorded(ports, attempt, files) {
  const { dataset, symbol, reason, head } = attempt;
  const entries = await historyOf(ports, `decisions/${dataset}`, partitionOf(attempt));
  const entry = entries.find(({ body }) => body.reason === reason);
  if (attempt.answer) expectSame("a decision is recorded unless it is refused", !entry, attempt.answer === "refused");
  if (!entry) return [];
  const { name } = files.find((file) => (file.symbol ?? symbol) === symbol);
  const { index = 0, decisions: inEffect = 0 } = head?.body.inputs ?? {};
  const indexed = await historyOf(ports, `index/${dataset}/1`, partitionOf(attempt), index);
  const seqs = indexed.flatMap(({ body }) => body.deliveries.value).map(([own, seq]) => (own === name ? seq : 0));
  return [{ ...attempt, seq: entry.seq, seen: { versions: Math.max(0, ...seqs), decisions: inEffect } }];
}

async function play({ run, decide, refreshBelow }, { ports, scheduler, next, trace, clock }, setup) {
  const { config, datasets, model, weakSpots } = setup;
  const vendor = setup.makeVendor(next);
  ports.source = () => vendor.inbox;
  ports.duckdb = { threads: "1" };
  const attempts = [];

  function runner() {
    const now = clock();
    return (own) => run({ ...own, now }, config);
  }

  /** Does what the command does, and notes in `attempt` the revision that it decided on. */
  function person(attempt) {
    const { dataset, command, symbol, session, reason } = attempt;
    const day = Date.parse(session) / DAY;
    const request = { command, about: { span: { from: day, to: day } }, symbol, reason, by: "someone" };
    const now = clock();
    return async (own) => {
      let looked = false;
      async function list(log) {
        const heads = await own.manifest.list(log);
        if (looked || log !== `revisions/${dataset}`) return heads;
        looked = true;
        attempt.head = heads.find(({ name }) => name === partitionOf(attempt));
        return heads;
      }
      const seeing = { ...own, now, manifest: { ...own.manifest, list } };
      const receipt = await decide(seeing, dataset, request).catch((error) => {
        if (error.name !== "UsageError") throw error;
      });
      attempt.answer = receipt ? "done" : "refused";
      trace.push(`${reason} on ${dataset}: ${receipt?.effects.map(({ effect }) => effect) ?? "refused"}`);
      if (receipt) await refreshBelow(seeing, config, dataset);
    };
  }

  const events = {
    run: () => scheduler.start(ports, runner(), next.pick(weakSpots.run)),
    vendor: () => trace.push(`the vendor ${vendor.act()}`),
    decide: (spot) => () => {
      // People mostly undo the last decision on a slice. Otherwise few would ever restore rows.
      const last = attempts.findLast(isAt(spot))?.command;
      const command = next.pick([...setup.commands, ...setup.commands.filter((other) => last && other !== last)]);
      const attempt = { ...spot, command, reason: `decision ${attempts.length + 1}` };
      attempts.push(attempt);
      trace.push(`${attempt.reason} is to ${attempt.command} ${spot.dataset} ${spot.symbol} ${spot.session}`);
      scheduler.start(ports, person(attempt), next.pick(weakSpots.person), attempt.reason);
    },
    loseWork() {
      ports.loseWork();
      trace.push("trabajo/ vanishes");
    },
  };

  async function checkLake(complete) {
    const [files, decided] = [{}, {}];
    for (const [dataset, own] of Object.entries(vendor.files)) {
      files[dataset] = await fetchedVersions(ports, dataset, { ...vendor, files: own }, () => complete);
      decided[dataset] = [];
      for (const attempt of attempts.filter((one) => one.dataset === dataset)) {
        decided[dataset].push(...(await recorded(ports, attempt, own)));
      }
    }
    for (const [dataset, rows] of Object.entries(model(files, decided))) {
      expectSame(`the heads of ${dataset} hold the model's rows`, await headRows(ports, dataset), rows.sort());
    }
    await checkPublished(ports, Object.keys(datasets));
  }

  // Failures reach a person as a RunError that quotes them.
  const isInjected = (error) => error instanceof InjectedFault || /never arrived|reply lost/.test(error.message);
  for (let episode = 0, isWhole = false; episode < EPISODES; episode++) {
    const faulty = next.chance(0.4);
    // People decide on different slices of one episode, so that the model need not know who read whose decision.
    const undecided = [...setup.spots];
    const decision = () => events.decide(undecided.splice(next.below(undecided.length), 1)[0]);
    const story = Array.from({ length: 1 + next.below(3) }, () => [
      ...(next.chance(0.2) ? [events.loseWork] : []),
      ...Array(next.pick([0, 1, 1, 2])).fill(events.vendor),
      events.run,
      ...(episode > 0 && next.chance(0.8) ? [decision()] : []),
    ]).flat();
    // With no run to mend what they leave, decisions must finish their own work.
    const alone = isWhole && next.chance(0.3) && story.filter((event) => event !== events.run);
    const runs = await scheduler.play(alone || story, { faulty });
    for (const { error } of runs) if (error && !(faulty && isInjected(error))) throw error;
    isWhole = !faulty;
    if (isWhole) await checkLake(false);
  }

  trace.push("a clean run");
  const behind = ({ datasets: outcomes }) => Object.values(outcomes).filter((own) => own.stale || own.waiting?.length);
  expectSame("a clean run leaves nothing behind its inputs", behind(await runner()(ports)), []);
  await checkLake(true);

  const { writes } = ports;
  const loaded = Object.values((await runner()(ports)).datasets).filter((outcome) => outcome.loaded > 0);
  expectSame("a second clean run changes nothing", [ports.writes, loaded], [writes, []]);
}
