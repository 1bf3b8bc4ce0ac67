/** How the cost of a run follows what is new, and not what the lake already holds. */

import { dirname } from "node:path";
import { openLake } from "../shared/hosts/lake.ts";
import { type Bench, bytesUnder, type Result, statsUnder, type Target } from "./bench.ts";
import { barlake, firstLoad, interleave, type Usage, usageTable } from "./measure.ts";
import { runPeer } from "./peers.ts";
import { lakesAgree } from "./rows.ts";
import {
  deep,
  history,
  manifestBytes,
  type Nightly,
  nightly,
  rebasing,
  scaled,
  type Workload,
  wide,
} from "./workloads.ts";

export async function nothingNew(bench: Bench): Promise<Result> {
  const [A, B] = [deep(bench), wide(bench)];
  const medians = interleave(bench, {
    "A, first load": () => firstLoad(bench, A),
    "A, again": () => barlake(bench, A, "run"),
    "B, first load": () => firstLoad(bench, B),
    "B, again": () => barlake(bench, B, "run"),
  });
  const targets = (["A", "B"] as const).map((name): Target => {
    const value = medians[`${name}, again`].wall / medians[`${name}, first load`].wall;
    return { what: `time after ${name}, against its first load`, value, unit: "×", bound: "under", limit: 0.25 };
  });
  return { targets, tables: [usageTable(medians)], rowsAgree: await lakesAgree({ A, B }) };
}

/** Runs, and names the partitions whose files in `lago/` were written, even with the same bytes. */
function partitionsWritten({ lago }: Workload, run: () => Usage): { usage: Usage; written: string[] } {
  const before = statsUnder(lago);
  const usage = run();
  const changed = [...statsUnder(lago)].filter(([path, { ino, mtimeMs }]) => {
    return before.get(path)?.ino !== ino || before.get(path)?.mtimeMs !== mtimeMs;
  });
  return { usage, written: changed.map(([path]) => dirname(path)) };
}

export async function nextNight(bench: Bench): Promise<Result> {
  const C = nightly(history(bench), bench.runs);
  firstLoad(bench, C);
  const nights: { night: string; "partitions written": string }[] = [];
  let others = 0;
  const before = bytesUnder(C.lake);
  const medians = interleave(bench, {
    "next night": () => {
      const night = C.nextNight();
      const { usage, written } = partitionsWritten(C, () => barlake(bench, C, "run"));
      others += written.filter((partition) => partition !== `month=${night.slice(0, 7)}`).length;
      nights.push({ night, "partitions written": written.join(" ") });
      return usage;
    },
    "DuckDB, all again": () => runPeer(bench, C, "DuckDB"),
  });
  const time = medians["next night"].wall / medians["DuckDB, all again"].wall;
  const growth = (100 * (bytesUnder(C.lake) - before)) / bench.runs / bytesUnder(C.vendor);
  return {
    targets: [
      { what: "time against DuckDB's reload", value: time, unit: "×", bound: "at most", limit: 0.5 },
      { what: "the lake's growth, against the files' size", value: growth, unit: "%", bound: "under", limit: 3 },
      { what: "partitions written besides that month", value: others, unit: "", bound: "at most", limit: 0 },
    ],
    tables: [usageTable(medians), nights],
    rowsAgree: await lakesAgree({ C }),
  };
}

export async function oneRebased(bench: Bench): Promise<Result> {
  const whole = history(bench);
  const C = rebasing(whole);
  firstLoad(bench, C);
  const growths: number[] = [];
  const medians = interleave(bench, {
    "first load": () => firstLoad(bench, whole),
    "one symbol re-based": () => {
      const before = manifestBytes(C);
      C.rebase();
      const usage = barlake(bench, C, "run");
      growths.push(100 * (manifestBytes(C) / before - 1));
      return usage;
    },
  });
  const time = medians["one symbol re-based"].wall / medians["first load"].wall;
  return {
    targets: [
      { what: "time against the first load", value: time, unit: "×", bound: "under", limit: 1 },
      { what: "the manifest's growth", value: Math.max(...growths), unit: "%", bound: "under", limit: 5 },
    ],
    tables: [usageTable(medians)],
    rowsAgree: await lakesAgree({ C }),
  };
}

type Tally = Map<string, { calls: number; items: number }>;

/** Counts calls, and their items: those asked for or those returned, whichever are more. */
function counted<T extends object>(port: T, label: string, tally: Tally): T {
  const wrap = ([method, call]: [string, unknown]) => {
    if (typeof call !== "function") return [method, call];
    const count = tally.get(`${label}.${method}`) ?? { calls: 0, items: 0 };
    tally.set(`${label}.${method}`, count);
    const counting = async (...args: unknown[]) => {
      const answer = await call.apply(port, args);
      count.calls += 1;
      const asked = args.find(Array.isArray)?.length ?? (Array.isArray(answer) ? 0 : 1);
      count.items += Math.max(asked, Array.isArray(answer) ? answer.flat().length : 0);
      return answer;
    };
    return [method, counting];
  };
  return Object.fromEntries(Object.entries(port).map(wrap));
}

/** One more night, in this process. On AWS these calls are requests to S3 and DynamoDB. */
async function countNight(workload: Nightly): Promise<Tally> {
  workload.nextNight();
  const tally: Tally = new Map();
  const lake = await openLake({ config: workload.config });
  try {
    const { store, manifest, source } = lake.ports;
    lake.ports.store = counted(store, "store", tally);
    lake.ports.manifest = counted(manifest, "manifest", tally);
    lake.ports.source = (...args) => counted(source(...args), "source", tally);
    await lake.run();
  } finally {
    lake.close();
  }
  const sum = (key: "calls" | "items"): number => [...tally.values()].reduce((n, count) => n + count[key], 0);
  return tally.set("all", { calls: sum("calls"), items: sum("items") });
}

export async function oneSession(bench: Bench): Promise<Result> {
  const [few, many] = [scaled(bench, 250), scaled(bench, 250) * 10];
  const lakeOf = (sessions: number): Nightly => nightly(deep(bench, sessions + bench.runs + 1), bench.runs + 1);
  const [small, large] = [lakeOf(few), lakeOf(many)];
  for (const workload of [small, large]) firstLoad(bench, workload);
  const night = (workload: Nightly) => (): Usage => {
    workload.nextNight();
    return barlake(bench, workload, "run");
  };
  const medians = interleave(bench, { [`lake of ${few}`]: night(small), [`lake of ${many}`]: night(large) });
  const [inSmall, inLarge] = [await countNight(small), await countNight(large)];
  const calls = [...inLarge].map(([port, count]) => ({
    port,
    [`calls, ${few}`]: inSmall.get(port)!.calls,
    [`calls, ${many}`]: count.calls,
    [`items, ${few}`]: inSmall.get(port)!.items,
    [`items, ${many}`]: count.items,
  }));
  const value = medians[`lake of ${many}`]!.wall / medians[`lake of ${few}`]!.wall;
  return {
    targets: [{ what: `time in a lake of ${many} against ${few}`, value, unit: "×", bound: "at most", limit: 1.5 }],
    tables: [usageTable(medians), calls],
    rowsAgree: await lakesAgree({ small, large }),
  };
}

async function tenfold(bench: Bench, unit: string, count: number, small: Workload, large: Workload) {
  const [less, more] = [`${count} ${unit}`, `${count * 10} ${unit}`];
  const medians = interleave(bench, { [less]: () => firstLoad(bench, small), [more]: () => firstLoad(bench, large) });
  const growth = (key: keyof Usage): number => medians[more]![key] / medians[less]![key];
  const what = `time for ${more} against ${count}`;
  const targets: Target[] = [{ what, value: growth("wall"), unit: "×", bound: "at most", limit: 11 }];
  const result = { targets, tables: [usageTable(medians)], rowsAgree: await lakesAgree({ small, large }) };
  return { result, memory: growth("memory") };
}

export async function tenfoldFiles(bench: Bench): Promise<Result> {
  const files = scaled(bench, 500);
  const { result, memory } = await tenfold(bench, "files", files, deep(bench, files), deep(bench, files * 10));
  // Flat, but for the garbage that a longer run lets pile up.
  result.targets.push({ what: "peak memory, likewise", value: memory, unit: "×", bound: "at most", limit: 1.25 });
  return result;
}

export async function tenfoldRows(bench: Bench): Promise<Result> {
  const symbols = scaled(bench, 800);
  const [small, large] = [wide(bench, symbols, 1), wide(bench, symbols * 10, 1)];
  return (await tenfold(bench, "rows", symbols * 390, small, large)).result;
}

export async function tenfoldHistories(bench: Bench): Promise<Result> {
  const symbols = scaled(bench, 800);
  const [small, large] = [history(bench, symbols, 10), history(bench, symbols * 10, 10)];
  const { result, memory } = await tenfold(bench, "histories", symbols, small, large);
  result.targets.push({ what: "peak memory, likewise", value: memory, unit: "×", bound: "at most", limit: 1.3 });
  return result;
}
