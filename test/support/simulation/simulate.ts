import { random } from "../bars.ts";
import { checkEntry, checkPublished, DATASET, expectSame, fetchedVersions, headRows } from "./invariants.ts";
import { model, SETTINGS } from "./model.ts";
import { InjectedFault, makeScheduler } from "./scheduler.ts";
import { makeVendor, PATHS, SESSIONS } from "./vendor.ts";

export { loadProduct, MUTANTS } from "./bundle.ts";

const EPISODES = 5;
const CLOCK = Date.parse("2025-07-10T00:00:00Z");

/** The seeds to try: 1 to `count`, unless SEED names one to replay or SEEDS asks for more. */
export function seeds(count) {
  const { SEED, SEEDS = count } = process.env;
  return SEED ? [Number(SEED)] : Array.from({ length: Number(SEEDS) }, (_, i) => i + 1);
}

/**
 * Plays one seed's story through `product` (from `loadProduct`), and returns its trace. `makePorts` gives the
 * `manifest` and `store` of an empty lake, and optionally `indexRoot` and `close`. The vendor and the clock are
 * simulated. A failure names its seed, and a broken invariant is also in the error's `invariant`.
 */
export async function simulate(product, makePorts, seed) {
  const storage = await makePorts();
  const trace = [];
  try {
    await play(product, storage, random(seed), trace);
    return trace;
  } catch (cause) {
    const message = `SEED=${seed} replays this. ${cause.message}\nAfter:\n${trace.slice(-30).join("\n")}`;
    throw Object.assign(new Error(message, { cause }), { invariant: cause.invariant });
  } finally {
    await storage.close?.();
  }
}

/** Ports that check every entry as it lands, count writes, and can lose `trabajo/`. */
function watched({ manifest, store, indexRoot = "s3://simulated/" }, inbox) {
  const work = new Set();
  const ports = {
    indexRoot,
    source: () => inbox,
    writes: 0,
    loseWork: () => work.clear(),
    manifest: {
      ...manifest,
      async append(entries) {
        ports.writes += entries.filter(({ log }) => log !== "runs").length; // every run notes that it ran
        const accepted = await manifest.append(entries);
        for (const [i, entry] of entries.entries()) if (accepted[i]) await checkEntry({ manifest, store }, entry);
        return accepted;
      },
    },
    store: {
      ...store,
      get: async (key, range) => (key.startsWith("trabajo/") && !work.has(key) ? undefined : store.get(key, range)),
      put(objects) {
        ports.writes += objects.filter(({ key }) => !key.startsWith("manifiesto/")).length;
        for (const { key } of objects) work.add(key);
        return store.put(objects);
      },
      replace(changes) {
        ports.writes += changes.length;
        return store.replace(changes);
      },
    },
  };
  return ports;
}

async function play({ run, parseConfig }, storage, next, trace) {
  const vendor = makeVendor(next);
  const ports = watched(storage, vendor.inbox);
  const scheduler = makeScheduler(next, trace);
  let settings = {};

  function runner() {
    const source = { type: "files", path: PATHS };
    const common = { kind: "bars", interval: vendor.interval, calendar: "XNYS", source };
    const dataset = { ...common, start: SESSIONS[0], end: SESSIONS.at(-1), ...settings };
    const config = parseConfig(JSON.stringify({ datasets: { [DATASET]: dataset } }), "barlake.yaml");
    const skew = next.below(60_000); // no two workers' clocks agree
    return (own) => run({ ...own, now: () => CLOCK + trace.length + skew }, config, [], { confirm: true });
  }
  const events = {
    run: () => scheduler.start(ports, runner()),
    vendor: () => trace.push(`the vendor ${vendor.act()}`),
    send: () => trace.push(`the vendor ${vendor.send()}`),
    revert: () => trace.push(`the vendor ${vendor.revert()}`),
    loseWork() {
      ports.loseWork();
      trace.push("trabajo/ vanishes");
    },
    settings() {
      settings = next.pick(SETTINGS);
      trace.push(`the settings become ${JSON.stringify(settings)}`);
    },
  };
  async function checkLake(complete) {
    const expected = model(await fetchedVersions(ports, vendor, complete), settings);
    expectSame("the heads hold the model's rows", await headRows(ports), expected.rows);
    await checkPublished(ports);
    return expected;
  }

  for (let episode = 0; episode < EPISODES; episode++) {
    const faulty = next.chance(0.4);
    const story = Array.from({ length: 2 + next.below(3) }, (_, n) => [
      ...((faulty || n === 0) && next.chance(0.2) ? [events.settings] : []),
      ...(next.chance(0.3) ? [events.loseWork] : []),
      ...Array(next.pick([0, 1, 1, 1, 2])).fill(events.vendor),
      events.run,
    ]);
    // Chance alone seldom lines up A, B, A with a run on each, and nothing after it to mend the lake.
    const flap = episode > 0 && next.chance(0.5) && [events.send, events.run, events.revert, events.run];
    const runs = await scheduler.play(flap || story.flat(), { faulty });
    const isExpected = (error) => faulty && (error instanceof InjectedFault || error.name === "Superseded");
    for (const { error } of runs) if (error && !isExpected(error)) throw error;
    // Runs that all finished leave nothing for a later one to mend.
    if (!faulty) await checkLake(() => false);
  }

  trace.push("a clean run");
  const { gaps } = (await runner()(ports)).datasets[DATASET];
  const inSight = ({ session = SESSIONS.at(-1) }) => session >= (settings.start ?? "");
  const expected = await checkLake((file) => !file.removed && inSight(file));
  const quarantined = gaps.filter(({ state }) => state === "quarantined").map(({ session }) => session);
  expectSame("the model's sessions are quarantined", quarantined, expected.quarantined);

  const { writes } = ports;
  const again = (await runner()(ports)).datasets[DATASET];
  expectSame("a second clean run changes nothing", [ports.writes, again.loaded, again.gaps], [writes, 0, gaps]);
}
