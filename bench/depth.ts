/** Ten levels from a day of order events, against a plain replay in Python. */

import fs from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { stringify } from "yaml";
import { grouped } from "../shared/base/text.ts";
import { openDuckDb } from "../shared/table/duckdb.ts";
import { random } from "../test/support/bars.ts";
import { python } from "../test/support/tools.ts";
import { type Bench, type Result, remove } from "./bench.ts";
import type { Session } from "./generate.ts";
import { interleave, measure, type Usage, usageTable } from "./measure.ts";
import { scaled } from "./workloads.ts";

const SYMBOLS = 4;
const SECONDS = 10;
const LEVELS = 10;
/** About as many orders rest in each book as in that of a busy future. */
const RESTING = 10_000;

interface Order {
  id: number;
  side: string;
  cents: number;
  size: number;
}

/** Each symbol's snapshot, and then its adds, cancels, changes and trades, most of them near the best prices. */
function* orderLines({ open, close }: Session, events: number): Iterable<string> {
  const next = random("orders");
  const books: Order[][] = Array.from({ length: SYMBOLS }, () => []);
  const drawn = (id: number, side = next() < 0.5 ? "bid" : "ask"): Order => {
    const away = 1 + Math.floor(next() ** 3 * 500);
    return { id, side, cents: 10_000 + (side === "bid" ? -away : away), size: 1 + Math.floor(next() * 200) };
  };
  let lines = "symbol,ts,action,side,price,size,order_id\n";
  for (let i = 0; i < events; i++) {
    const nanos = BigInt(open) * 1_000_000n + BigInt(Math.floor((i / events) * (close - open) * 1e6));
    const start = `S${i % SYMBOLS},${nanos}`;
    const line = (action: string, { id, side, cents, size }: Order): string =>
      `${start},${action},${side},${cents / 100},${size},${id}\n`;
    const orders = books[i % SYMBOLS]!;
    const [roll, pick] = [next(), Math.floor(next() * orders.length)];
    if (i < SYMBOLS) lines += `${start},clear,,,,\n`;
    else if (orders.length === 0 || roll < (orders.length < RESTING ? 0.6 : 0.35)) {
      orders.push(drawn(6_400_000_000_000 + i));
      lines += line("add", orders.at(-1)!);
    } else if (roll < 0.75) {
      lines += line("cancel", orders[pick]!);
      orders[pick] = orders.at(-1)!;
      orders.pop();
    } else if (roll < 0.95) {
      orders[pick] = drawn(orders[pick]!.id, orders[pick]!.side);
      lines += line("modify", orders[pick]);
    } else lines += line("trade", orders[pick]!);
    if (lines.length < 2 ** 20) continue;
    yield lines;
    lines = "";
  }
  yield lines;
}

interface Loaded {
  /** Builds depth under a new name each time, so that nothing of it is there yet. */
  barlake(): Usage;
  peer(): Usage;
  agree(): Promise<boolean>;
}

async function loadBook(bench: Bench, events: number): Promise<Loaded> {
  const session = bench.sessions.find(({ date }) => date === "2025-06-16")!;
  const dir = join(bench.dir, `orders-${events}`);
  const [config, out, lago] = [join(dir, "barlake.yaml"), join(dir, "peer.parquet"), join(dir, "lake", "lago")];
  remove(dir);
  fs.mkdirSync(join(dir, "vendor"), { recursive: true });
  await pipeline(orderLines(session, events), fs.createWriteStream(join(dir, "vendor", `${session.date}.csv`)));

  const source = { type: "files", path: "{session}.csv" };
  const orders = { kind: "book", calendar: "XNYS", start: session.date, end: session.date, source };
  const run = (derived: object): Usage => {
    fs.writeFileSync(config, stringify({ lake: "lake", inbox: "vendor", datasets: { orders, ...derived } }));
    return measure([process.execPath, bench.cli, "--config", config, "run"]);
  };
  const fileOf = (dataset: string): string => {
    const folder = join(lago, dataset, `day=${session.date}`);
    return join(folder, fs.readdirSync(folder)[0]!);
  };
  run({});
  let round = 0;
  const script = join(import.meta.dirname, "peers", "depth_with_python.py");
  const grid = [session.open, session.close, SECONDS * 1000, LEVELS].map(String);
  return {
    barlake: () =>
      run({ [`depth${++round}`]: { kind: "depth", from: "orders", interval: `${SECONDS}s`, levels: LEVELS } }),
    peer: () => measure([python(), script, fileOf("orders"), out, ...grid]),
    agree: async () => (await digest(fileOf(`depth${round}`), "epoch_ms(ts)")) === (await digest(out, "ts")),
  };
}

async function digest(file: string, time: string): Promise<string> {
  const { connection, close } = await openDuckDb();
  try {
    const hash = `hash(symbol, ${time}, level, bid, bid_size, ask, ask_size)`;
    const found = await connection.runAndReadAll(`select count(*), sum(${hash}) from read_parquet($1)`, [file]);
    return String(found.getRowsJS()[0]);
  } finally {
    close();
  }
}

export async function depthOfBook(bench: Bench): Promise<Result> {
  const events = 10 * scaled(bench, 1e6);
  const [small, large] = [await loadBook(bench, events / 10), await loadBook(bench, events)];
  const [less, more, peer] = [
    `barlake, ${grouped(events / 10)} events`,
    `barlake, ${grouped(events)} events`,
    `Python, ${grouped(events)} events`,
  ];
  const medians = interleave(bench, { [less]: small.barlake, [more]: large.barlake, [peer]: large.peer });
  // The whole command's time on all cores, start-up included, is the most that one core would need.
  const cpu = (name: string): number => medians[name]!.cpu;
  const what = "order events a second of CPU time";
  return {
    targets: [
      { what, value: events / cpu(more) / 1e6, unit: " million", bound: "at least", limit: 1 },
      { what: "speed against Python", value: cpu(peer) / cpu(more), unit: "×", bound: "at least", limit: 1 },
      {
        what: "CPU time for ten times the events",
        value: cpu(more) / cpu(less),
        unit: "×",
        bound: "at most",
        limit: 10,
      },
    ],
    tables: [usageTable(medians)],
    rowsAgree: { barlake: await large.agree() },
  };
}
