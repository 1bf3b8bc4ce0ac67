import { copiedPaths } from "../../../shared/store/local-files.ts";
import { random } from "../bars.ts";
import { corrections } from "./corrections.ts";
import { checkEntry } from "./invariants.ts";
import { decisions, rebasing } from "./market.ts";
import { makeScheduler } from "./scheduler.ts";

export { loadProduct, MUTANTS } from "./bundle.ts";

const SCENARIOS = { corrections, decisions, rebasing };
const CLOCK = Date.parse("2025-07-10T00:00:00Z");

/** The seeds to try: 1 to `count`, unless SEED names one to replay or SEEDS asks for more. */
export function seeds(count) {
  const { SEED, SEEDS = count } = process.env;
  return SEED ? [Number(SEED)] : Array.from({ length: Number(SEEDS) }, (_, i) => i + 1);
}

/**
 * Plays one seed's story of a scenario through `product` (from `loadProduct`), and returns its trace. `makePorts` gives
 * the `manifest` and `store` of an empty lake, and optionally `indexRoot` and `close`. The vendor and the clock are
 * simulated. A failure names its seed, and a broken invariant is also in the error's `invariant`.
 */
export async function simulate(product, makePorts, scenario, seed) {
  const storage = await makePorts();
  const [next, trace] = [random(seed), []];
  // The scheduler draws its own numbers, so that a product that makes other calls still meets the same story.
  const scheduler = makeScheduler(random(`calls ${seed}`), trace, product.computations);
  function clock() {
    const skew = next.below(60_000); // no two workers' clocks agree
    return () => CLOCK + trace.length + skew;
  }
  try {
    await SCENARIOS[scenario](product, { ports: watched(storage, trace), scheduler, next, trace, clock });
    return trace;
  } catch (cause) {
    const message = `SEED=${seed} replays this. ${cause.message}\nAfter:\n${trace.slice(-30).join("\n")}`;
    throw Object.assign(new Error(message, { cause }), { invariant: cause.invariant });
  } finally {
    await storage.close?.();
  }
}

/** The ways of saving room and time that an entry uses, so that a test can tell that its stories meet them. */
function economiesOf({ body }) {
  const uses = {
    "a delta": body.delta,
    "an appended history": body.appended,
    "a range": body.edit?.value?.ranges,
    "an edit of earlier provenance": body.edit && body.since?.length,
  };
  return Object.keys(uses).filter((name) => uses[name]);
}

/** Ports that check every entry as it lands, count writes, and can lose `trabajo/`. */
function watched({ manifest, store, indexRoot = "s3://simulated/" }, trace) {
  const work = new Set();
  const ports = {
    indexRoot,
    // A computation is one step, so the files that it reads do not wait for a turn.
    localPaths: (keys, folder) => copiedPaths(store, keys, folder),
    writes: 0,
    loseWork: () => work.clear(),
    manifest: {
      ...manifest,
      async append(entries) {
        ports.writes += entries.filter(({ log }) => log !== "runs").length; // every run notes that it ran
        const accepted = await manifest.append(entries);
        for (const entry of entries.filter((_, i) => accepted[i])) {
          await checkEntry({ manifest, store }, entry);
          trace.push(...economiesOf(entry).map((economy) => `${entry.name} has ${economy}`));
        }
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
