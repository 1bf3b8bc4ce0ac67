/** A day of a whole market's quotes in one DBN file, against DuckDB reading the same rows from CSV. */

import fs from "node:fs";
import { join } from "node:path";
import { dbn } from "../test/support/formats.ts";
import { type Bench, log, type Result } from "./bench.ts";
import { type Session, seededDice } from "./generate.ts";
import { firstLoad, interleave, usageTable } from "./measure.ts";
import { holdsRows, vendorRows } from "./rows.ts";
import { ticksInDuckDb } from "./ticks.ts";
import { scaled, type Workload, workloadAt } from "./workloads.ts";

const MEGABYTES = 1500;
const [RECORD, BATCH] = [80, 2 ** 14];

/** Writes the same quotes as Databento's mbp-1 and as CSV. A few symbols have most of them, as in a real market. */
function generate(session: Session, symbols: number, quotes: number, dbnFile: string, csvFile: string): void {
  const roll = seededDice(5);
  const names = Array.from({ length: symbols }, (_, i) => `S${i.toString(36).toUpperCase()}`);
  const cents = names.map(() => 500 + roll(50_000));
  const mappings = names.map((name, id) => [name, 19700101, 21000101, id]);
  const [binary, text] = [fs.openSync(dbnFile, "w"), fs.openSync(csvFile, "w")];
  fs.writeFileSync(binary, dbn("mbp-1", [], { mappings }));
  fs.writeFileSync(text, "symbol,ts,bid,ask,bid_size,ask_size\n");
  const step = Math.floor(((session.close - session.open) * 1e6) / quotes);
  for (let first = 0; first < quotes; first += BATCH) {
    const records = Buffer.alloc(RECORD * Math.min(BATCH, quotes - first));
    let lines = "";
    for (let at = 0, i = first; at < records.length; at += RECORD, i++) {
      const id = roll(roll(symbols - 1));
      cents[id] = Math.max(100, cents[id]! - 1 + roll(2));
      const [bid, ask] = [cents[id], cents[id] + 1 + roll(2)];
      const sizes = [100 * (1 + roll(9)), 100 * (1 + roll(9))];
      const ts = BigInt(session.open) * 1_000_000n + BigInt(i * step + roll(step - 1));
      records.set([RECORD / 4, 1, 2], at);
      records.writeUInt32LE(id, at + 4);
      records.writeBigUInt64LE(ts, at + 8);
      records.write("AB\x80", at + 28, "latin1");
      records.writeBigUInt64LE(ts + 20_000n, at + 32);
      records.writeBigInt64LE(BigInt(bid * 1e7), at + 48);
      records.writeBigInt64LE(BigInt(ask * 1e7), at + 56);
      records.writeUInt32LE(sizes[0]!, at + 64);
      records.writeUInt32LE(sizes[1]!, at + 68);
      lines += `${names[id]},${ts},${(bid / 100).toFixed(2)},${(ask / 100).toFixed(2)},${sizes}\n`;
    }
    fs.writeFileSync(binary, records);
    fs.writeFileSync(text, lines);
  }
  for (const file of [binary, text]) fs.closeSync(file);
}

/** Its `vendor` folder has both files, and barlake's `path` names the DBN. */
function dayOf(bench: Bench, quotes: number): Workload {
  const session = bench.sessions.find(({ date }) => date === "2025-06-16")!;
  const dir = join(bench.dir, `quotes-${quotes}`);
  log(`  data: ${dir}`);
  const [workload, stamp] = [workloadAt(dir, "quotes", [session]), join(dir, ".generated")];
  if (!fs.existsSync(stamp)) {
    const { vendor } = workload;
    generate(session, scaled(bench, 8000), quotes, join(vendor, `${session.date}.dbn`), join(vendor, "quotes.csv"));
    fs.writeFileSync(stamp, "");
  }
  return workload;
}

export async function dayOfQuotes(bench: Bench): Promise<Result> {
  const [day, tenth] = [dayOf(bench, scaled(bench, 5e7)), dayOf(bench, scaled(bench, 5e6))];
  const out = join(day.dir, "peer");
  // A round takes minutes.
  const loads = interleave(
    { ...bench, runs: Math.ceil(bench.runs / 2) },
    {
      barlake: () => firstLoad(bench, day),
      "barlake, a tenth of the rows": () => firstLoad(bench, tenth),
      DuckDB: () => ticksInDuckDb(day, join(day.vendor, "quotes.csv"), out, MEGABYTES),
    },
  );
  const { barlake: ours, "barlake, a tenth of the rows": fewer, DuckDB } = loads;
  const expected = await vendorRows(day);
  return {
    targets: [
      { what: "time against DuckDB", value: ours.wall / DuckDB.wall, unit: "×", bound: "at most", limit: 1.5 },
      { what: "peak memory", value: ours.memory, unit: " MB", bound: "under", limit: MEGABYTES },
      { what: "time for ten times the rows", value: ours.wall / fewer.wall, unit: "×", bound: "at most", limit: 10 },
    ],
    tables: [usageTable(loads)],
    rowsAgree: { barlake: await holdsRows(day, day.lago, expected), DuckDB: await holdsRows(day, out, expected) },
  };
}
