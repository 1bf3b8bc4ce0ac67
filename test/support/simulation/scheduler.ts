/** Lets overlapping runs reach storage one call at a time, in an order and with faults that a seed decides. */

import { setImmediate } from "node:timers/promises";

export class InjectedFault extends Error {}

/** Calls that take a batch, and which argument it is. On AWS a batch is many requests, and is not atomic. */
const BATCHES = { heads: 1, history: 1, append: 0, put: 0, md5s: 0, replace: 0 };
const CONDITIONAL = ["append", "replace"];

/** The last moment at which a worker can be slow with old data in its hands. */
const isCommit = ({ method, args }) => method === "replace" || args[0]?.[0]?.log?.startsWith("revisions/");

/** A run with a weak spot mostly dies there, and is sturdy elsewhere. Otherwise few would reach their last calls. */
function faultOf(next, { weakSpot }, method, subject) {
  const isWeak = weakSpot?.test(`${method} ${subject}`);
  if (isWeak && next.chance(0.5)) return "crash";
  const usual = method === "put" || CONDITIONAL.includes(method) ? 0.06 : 0.005;
  return next.chance(isWeak ? 0.3 : weakSpot ? usual / 10 : usual) && next.pick(["crash", "error", "lost reply"]);
}

/** `trace` collects a line for everything that happens. `computations` holds a promise for each open DuckDB. */
export function makeScheduler(next, trace, computations) {
  let waiting = [];
  let runs = [];
  let started = 0;

  function gated(run, port) {
    const gate = (method, args) =>
      new Promise((resolve, reject) => waiting.push({ run, port, method, args, resolve, reject }));
    const call = async (method, args) => {
      const batch = args[BATCHES[method]];
      if (!(batch?.length > 1 && next.chance(0.25))) return gate(method, args);
      return (await Promise.all(batch.map((item) => gate(method, args.with(BATCHES[method], [item]))))).flat();
    };
    const methods = Object.keys(port).filter((name) => typeof port[name] === "function");
    return Object.fromEntries(methods.map((name) => [name, (...args) => call(name, args)]));
  }

  async function serve({ run, port, method, args, resolve, reject }, faulty) {
    const subject = typeof args[0] === "string" ? args[0] : (args[0][0]?.log ?? args[0][0]?.key ?? "");
    const note = (what) => trace.push(`${run.name} ${method} ${subject.replace(/^trabajo.*/, "trabajo/")}${what}`);
    const fault = faulty && faultOf(next, run, method, subject);
    const denied = CONDITIONAL.includes(method) && next.chance(0.1);
    note(fault ? `: ${fault}` : denied ? ": told it failed" : "");
    if (fault === "crash") return void Object.assign(run, { state: "crashed" });
    if (fault === "error") return reject(new InjectedFault("never arrived"));
    const result = await port[method](...args);
    if (fault) reject(new InjectedFault("reply lost"));
    else resolve(denied ? result.map(() => false) : result);
  }

  /** Lets every run get to its next call. DuckDB takes real time, so a whole computation counts as one step. */
  async function settle() {
    for (await setImmediate(); computations.size > 0; await setImmediate()) await Promise.all(computations);
  }

  return {
    /** Starts `work` on ports whose every call waits for its turn. `weakSpot` matches calls as the trace names them. */
    start(ports, work, weakSpot, name = `run ${++started}`) {
      const run = { name, state: "running", asleepUntil: 0, weakSpot };
      runs.push(run);
      trace.push(`${name} starts`);
      const [manifest, store] = [gated(run, ports.manifest), gated(run, ports.store)];
      work({ ...ports, manifest, store, source: (...args) => gated(run, ports.source(...args)) }).then(
        () => Object.assign(run, { state: "finished" }),
        (error) => Object.assign(run, { state: "failed", error }),
      );
    },

    /** Lets `events` happen, in order, between calls. Returns the runs that they started, once all have ended. */
    async play(events, { faulty }) {
      const haste = next.pick([0, 0, 0.02, 0.5]);
      const ended = () => runs.filter(({ state }) => state !== "running").length;
      runs = [];
      for (let happened = 0; happened < events.length || ended() < runs.length; await settle()) {
        // Calls that were under way when their run failed may still land. A crashed run makes no more.
        waiting = waiting.filter(({ run }) => run.state !== "crashed");
        const awake = waiting.filter(({ run }) => run.asleepUntil <= ended());
        if (happened < events.length && (awake.length === 0 || next.chance(haste))) {
          events[happened++]();
          continue;
        }
        const call = next.pick(awake.length > 0 ? awake : waiting);
        if (!call) continue;
        if (awake.length > 0 && !call.slept && next.chance(isCommit(call) ? 0.3 : 0.01)) {
          call.slept = true;
          call.run.asleepUntil = ended() + 1 + next.below(3);
          continue;
        }
        call.run.asleepUntil = 0;
        waiting.splice(waiting.indexOf(call), 1);
        await serve(call, faulty);
      }
      waiting = [];
      return runs;
    },
  };
}
