import fs from "node:fs";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { Book } from "../../shared/derive/depth/book.ts";
import { spawnBarlake } from "../support/cli.ts";
import { project, sql } from "../support/project.ts";
import { reference } from "../support/reference.ts";

const read = (name, columns = true) => parse(fs.readFileSync(reference("markets", name)), { columns });

function bookProject(path, calendar, day, depth, keys = {}) {
  const orders = { kind: "book", calendar, start: day, end: day, source: { type: "files", path }, ...keys };
  const datasets = { orders, depth: { kind: "depth", from: "orders", levels: 10, ...depth } };
  return project({ inbox: reference("markets"), datasets });
}

const ARL = ["databento/csv/ARL_*_mbo.csv", "XNAS", "2025-07-17"];
const nanosOf = (text) => BigInt(Date.parse(`${text.slice(0, 19)}Z`)) * 1_000_000n + BigInt(text.slice(20, 29));

/** Databento's own books of ARL: a time, and for each level its bid, size, ask and size. */
function databentosBooks() {
  const cell = (row, name, level) =>
    row[`${name.slice(0, 3)}_px_0${level}`] ? Number(row[`${name}_0${level}`]) : null;
  return read("databento/csv/ARL_2025-07-17_mbp-10.csv").map((row) => ({
    nanos: nanosOf(row.ts_event),
    levels: Array.from({ length: 10 }, (_, level) =>
      ["bid_px", "bid_sz", "ask_px", "ask_sz"].map((name) => cell(row, name, level)),
    ).filter(([bid, , ask]) => bid !== null || ask !== null),
  }));
}

test("each of Databento's 3,928 books of ARL is the replayed one, after an event of its instant", async () => {
  const lake = bookProject(...ARL, { interval: "1h" });
  await lake.run();
  const events = await sql("from read_parquet(?) order by seq", [`${lake.lake}/lago/orders/*/*.parquet`]);
  const states = new Set();
  let book = new Book();
  for (const { ts_ns, action, side, price, size, order_id } of events) {
    const id = new Int32Array(BigInt64Array.of(order_id ?? 0n).buffer);
    if (action === "clear") book = new Book();
    else if (action === "add") book.add(...id, side === "bid" ? 1 : -1, price, size);
    else if (action === "cancel") book.cancel(...id, size);
    const { bids, asks } = book;
    const length = Math.min(10, Math.max(bids.depth, asks.depth));
    const levels = Array.from({ length }, (_, i) => [bids.price(i), bids.size(i), asks.price(i), asks.size(i)]);
    states.add(`${ts_ns} ${JSON.stringify(levels)}`);
  }
  const theirs = databentosBooks();
  const matched = theirs.filter(({ nanos, levels }) => states.has(`${nanos} ${JSON.stringify(levels)}`));
  expect([matched.length, theirs.length]).toEqual([3928, 3928]);
});

test("the command gives Databento's last book before each second of ARL's session", async () => {
  const lake = bookProject(...ARL, { interval: "1s" });
  const barlake = (...args) => spawnBarlake(["--config", lake.file, ...args]);
  const run = await barlake("run", "--json");
  expect([run.status, run.json().datasets.depth.problems, (await barlake("check")).status]).toEqual([0, [], 0]);

  const theirs = databentosBooks();
  const expected = [];
  for (let [second, last] = [0, 0]; second < 23_400; second++) {
    const time = Date.parse("2025-07-17T13:30:00Z") + 1000 * second;
    while (theirs[last + 1]?.nanos <= BigInt(time) * 1_000_000n) last++;
    expected.push(...theirs[last].levels.map((sides, i) => [time, i + 1, ...sides].join()));
  }
  const rows = await sql("select epoch_ms(ts), level, bid, bid_size, ask, ask_size from read_parquet(?)", [
    `${lake.lake}/lago/depth/*/*.parquet`,
  ]);
  expect(rows).toHaveLength(expected.length);
  expect(rows.filter((row, i) => Object.values(row).join() !== expected[i]).slice(0, 3)).toEqual([]);
});

test("ES opens with the snapshot of a closed day, and has no levels after its file ends", async () => {
  const lake = bookProject("databento/es-other/esh4-*.mbo.dbn.zst", "CME_EQUITY", "2023-12-26", { interval: "1s" });
  const { depth } = await lake.run();
  expect(depth.problems).toMatchObject([{ rule: "stopped-feed" }]);
  const rows = await lake.rows("depth");
  const tops = rows.filter(({ level }) => level === 1);
  expect([rows.length, tops[0].ts, tops.at(-1).ts]).toEqual([36_000, "2023-12-25T23:00:00Z", "2023-12-25T23:59:59Z"]);
  // The opening auction is matched just after 23:00:00. From then on the spread is one to three ticks, and never crossed.
  expect(new Set(tops.slice(1).map(({ bid, ask }) => ask - bid))).toEqual(new Set([0.25, 0.5, 0.75]));
});

const LOBSTER = {
  header: ["ts", "action", "order_id", "size", "price", "side"],
  dateFormat: "s-of-day",
  timezone: "America/New_York",
  priceScale: 0.0001,
};

test("LOBSTER's messages start with no snapshot, and give a partial book only when asked", async () => {
  const day = ["lobster/{symbol}_{session}_*_message_50.csv", "XNAS", "2012-06-21"];
  const plain = bookProject(...day, { interval: "1s" }, LOBSTER);
  const { depth } = await plain.run();
  expect([depth.rows, depth.attention, depth.problems.map(({ rule }) => rule).sort()]).toEqual([
    0,
    true,
    ["no-snapshot", "stopped-feed"],
  ]);

  const partial = bookProject(...day, { interval: "1s", levels: 1, withoutSnapshot: "partial" }, LOBSTER);
  await partial.run();
  const theirs = new Set(read("lobster/AAPL_2012-06-21_34200000_57600000_orderbook_1.csv", false).map(String));
  const tops = (await partial.rows("depth")).map(({ ask, ask_size, bid, bid_size }) =>
    [Math.round(ask * 10_000), ask_size, Math.round(bid * 10_000), bid_size].join(),
  );
  expect(tops).toHaveLength(872);
  expect(tops.filter((top) => theirs.has(top)).length / tops.length).toBeGreaterThan(0.95);
});
