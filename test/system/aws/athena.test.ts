/** Trino, on tables made from the synthesised Glue definitions, against DuckDB on the same lake. */

import { GetTableCommand, GlueClient } from "@aws-sdk/client-glue";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { awsClient } from "../../../shared/base/aws/client.ts";
import { csv, daily, LAYOUT } from "../../support/bars.ts";
import { barlake } from "../../support/cli.ts";
import { createTables } from "../../support/emulator/athena.ts";
import { startEmulator } from "../../support/emulator/emulator.ts";
import { CORRECTIONS, FIRST_FILES, fileOf, novaConfig, SESSIONS } from "../../support/emulator/nova.ts";
import { resourcesOf } from "../../support/emulator/synthesise.ts";
import { dailyDataset, project, temporaryFolder } from "../../support/project.ts";
import { startTrino } from "../../support/trino.ts";

let [emulator, trino] = [];
beforeAll(async () => {
  emulator = await startEmulator();
  trino = await startTrino(emulator.url);
});
afterAll(() => Promise.all([trino?.stop(), emulator?.stop()]));

const VALUES = "symbol, cast(session as varchar) as day, open, high, low, close, volume";

test("Trino and DuckDB agree before and after a correction, and on a snapshot", async () => {
  vi.stubEnv("XDG_CACHE_HOME", temporaryFolder());
  const datasets = {
    ...novaConfig({ end: undefined }).datasets,
    "Eod-US": dailyDataset({ path: "eod/{symbol}.csv" }),
    members: { kind: "universe", calendar: "XNYS", source: { type: "files", path: "members.csv" } },
    hourly: { kind: "resample", from: "nova", interval: "1h" },
  };
  const { file } = project({ datasets });
  const stack = await emulator.deploy(file);
  const cli = (...args) => barlake([...args, "--stack", stack.name], { config: file });
  const history = (seed) => ["eod/AAA.csv", csv(daily("AAA", SESSIONS, { seed, volume: 6e9 }), LAYOUT.daily)];
  const members = ["members.csv", "symbol,valid_from,valid_to\nAAA,2020-01-02,\nNOVA,2021-03-01,2025-01-02\n"];
  for (const own of [...FIRST_FILES, history(0), members]) await stack.put(...own);
  expect(await stack.execute({ to: "2025-07-11" })).toMatchObject({ status: "SUCCEEDED" });
  await createTables(trino, stack);

  const duck = async (query, ...more) => (await cli("query", query, "--format", "json", ...more)).json();
  const TS = { trino: "cast(to_unixtime(ts) * 1000 as bigint)", duck: "epoch_ms(ts)" };
  const rowsOf = (engine, table, where) =>
    `select ${VALUES}, ${TS[engine]} as ms from ${table} where ${where} order by symbol, ts`;
  async function agree(table, where, rows) {
    const seen = await trino.sql(rowsOf("trino", table.replace("-", "_"), where));
    expect(seen).toHaveLength(rows);
    expect(seen).toEqual(await duck(rowsOf("duck", `"${table}"`, where.replace(/ and month .*/, ""))));
    return seen;
  }
  const afternoon = "ts >= timestamp '2025-06-26 18:00:00' and ts < timestamp '2025-06-27 14:00:00'";

  const before = await agree("nova", "true", 1056);
  await agree("nova", afternoon, 6);
  await agree("nova", "session = date '2025-07-03'", 42);
  const daysBefore = await agree("Eod-US", "true", 18);
  await agree("Eod-US", "session >= date '2025-07-01' and month >= '2025-07'", 8);
  await agree("hourly", "session = date '2025-06-16'", 7);
  expect(await trino.sql("select symbol, valid_to from members order by symbol")).toEqual([
    { symbol: "AAA", valid_to: null },
    { symbol: "NOVA", valid_to: "2025-01-02" },
  ]);
  const { sha256 } = (await cli("snapshot", "paper", "--json")).json();

  await stack.receive();
  for (const own of [...CORRECTIONS, fileOf("2025-06-16", { seed: 1 }), history(1)]) await stack.put(...own);
  expect(await stack.deliver(await stack.receive())).toMatchObject({ status: "SUCCEEDED" });
  expect((await agree("nova", "true", 1368))[0]).not.toEqual(before[0]);
  await agree("nova", afternoon, 24 + 6);
  await agree("nova", "session between date '2025-06-24' and date '2025-06-26'", 3 * 78);
  expect(await agree("Eod-US", "true", 18)).not.toEqual(daysBefore);
  await agree("hourly", "true", 17 * 7 + 4);

  for (const label of ["paper", sha256]) {
    expect(await trino.sql(rowsOf("trino", "nova_snapshots", `snapshot = '${label}'`))).toEqual(before);
  }
  expect(await trino.sql(rowsOf("trino", "eod_us_snapshots", "snapshot = 'paper'"))).toEqual(daysBefore);
  expect(await duck(rowsOf("duck", "nova", "true"), "--snapshot", "paper")).toEqual(before);

  // A query that prunes never opens another session's symlink, so it does not mind one that leads nowhere.
  const broken = {
    key: "indice/nova/day=2025-06-17/symlink.txt",
    bytes: Buffer.from(`s3://${stack.bucket}/nowhere/x\n`),
  };
  await stack.ports.store.put([broken]);
  await agree("nova", "session = date '2025-06-18'", 78);
  await expect(trino.sql("select count(*) from nova")).rejects.toThrow();

  const saved = resourcesOf(stack.template, "Athena::NamedQuery");
  expect(saved).toHaveLength(3 + 3 + 1 + 3);
  await stack.execute({ to: "2025-07-11" });
  for (const { QueryString } of saved) {
    expect((await trino.sql(QueryString.replaceAll("current_date", "date '2025-07-12'"))).length).toBeGreaterThan(0);
  }
  expect(stack.denied()).toEqual([]);
});

test("Trino reads kept columns, with capitals and reserved words for names", async () => {
  vi.stubEnv("XDG_CACHE_HOME", temporaryFolder());
  const keep = { OI: { type: "volume" }, order: { type: "text" }, snapshot: { from: "avg", type: "price" } };
  const days = SESSIONS.slice(0, 2);
  const datasets = {
    kept: dailyDataset({ end: days[1], prices: "raw", keep }),
    chosen: { kind: "golden", from: ["kept"] },
  };
  const { file } = project({ datasets });
  const stack = await emulator.deploy(file);
  const bars = daily("AAA", days).map((bar, i) => ({
    ...bar,
    OI: [6e9, ""][i],
    order: ["007", ""][i],
    avg: 100.5 + i,
  }));
  await stack.put("AAA.csv", csv(bars, [...LAYOUT.daily, "OI", "order", "avg"]));
  expect(await stack.execute({ to: days[1] })).toMatchObject({ status: "SUCCEEDED" });
  await createTables(trino, stack);
  expect((await barlake(["snapshot", "paper", "--stack", stack.name], { config: file })).status).toBe(0);

  for (const table of ["kept", "chosen", "kept_snapshots where snapshot_ = 'paper'"]) {
    expect(await trino.sql(`select oi, "order", snapshot from ${table} order by ts`)).toEqual([
      { oi: 6e9, order: "007", snapshot: 100.5 },
      { oi: null, order: null, snapshot: 101.5 },
    ]);
  }
});

test("Trino reads every kind through Glue's tables and through the histories that each run keeps", async () => {
  vi.stubEnv("XDG_CACHE_HOME", temporaryFolder());
  const day = SESSIONS[0];
  const announced = `${new Date().getUTCFullYear() + 1}-06-15`;
  const files = (path, more = {}) => ({ start: "2025-01-01", source: { type: "files", path }, ...more });
  const traded = { calendar: "XNYS", start: day, end: day, prices: "raw" };
  const datasets = {
    "Eod-US": dailyDataset({ ...traded, path: "eod/{symbol}.csv", keep: ["OI"] }),
    ticks: { kind: "trades", ...files("ticks.csv", traded), keep: { venue: { type: "text" } } },
    actions: { kind: "actions", ...files("actions.csv", { prices: "raw" }) },
    macro: { kind: "series", ...files("macro.csv", { lag: "1d" }) },
    filings: { kind: "fundamentals", ...files("filings.csv") },
    master: { kind: "securities", source: { type: "files", path: "master.csv" } },
    members: { kind: "universe", source: { type: "files", path: "members.csv" } },
    made: { kind: "resample", from: "ticks", interval: "1d" },
    adjusted: { kind: "adjusted", from: "Eod-US", actions: "actions" },
    gold: { kind: "golden", from: ["Eod-US"] },
    counted: { kind: "sql", query: "select symbol, count(*) as n, count(*) > 1 as busy from ticks group by all" },
    panel: { kind: "research", from: "Eod-US", actions: "actions", features: { last: { sql: "close" } } },
  };
  const { file } = project({ datasets });
  const stack = await emulator.deploy(file);
  const cli = (...args) => barlake([...args, "--stack", stack.name], { config: file });
  const eod = (close) => `date,open,high,low,close,volume,OI\n${day},10,11,10,${close},500,6000000000\n`;
  const vendor = {
    "eod/AAA.csv": eod(10),
    "ticks.csv": `symbol,ts,price,size,venue\nAAA,${day}T14:00:00.999999999Z,10,5,N\nAAA,${day}T15:00:00Z,11,5,Q\n`,
    "actions.csv": `symbol,ex_date,type,value\nAAA,${announced},dividend,0.25\n`,
    "macro.csv": "date,DGS10\n2025-06-02,4.46\n",
    "filings.csv": "symbol,period_end,filed_at,field,value\nAAA,2025-03-31,2025-05-01T20:30:00Z,eps,1.5\n",
    "master.csv": "security_id,symbol,valid_from,valid_to\n007,AAA,2020-01-02,\n",
    "members.csv": "symbol,valid_from,valid_to\nAAA,2020-01-02,\n",
  };
  for (const own of Object.entries(vendor)) await stack.put(...own);
  expect(await stack.execute()).toMatchObject({ status: "SUCCEEDED" });
  await createTables(trino, stack);

  const DatabaseName = stack.name.replace("-", "_");
  const inGlue = async (Name) => (await awsClient(GlueClient).send(new GetTableCommand({ DatabaseName, Name }))).Table;
  /** Both engines' JSON spell some types in their own ways, so those are asked for as numbers or text. */
  const select = (columns, from, ms) => {
    const shown = ({ Name, Type }) =>
      ({ timestamp: ms, bigint: (own) => `cast(${own} as varchar)` })[Type]?.(`"${Name}"`) ?? `"${Name}"`;
    return `select ${columns.map((own) => `${shown(own)} as "${own.Name}"`)} from ${from} order by 1, 2`;
  };
  const trinoMs = (column) => `cast(round(to_unixtime(${column}) * 1000) as bigint)`;
  const seen = {};
  for (const dataset of Object.keys(datasets)) {
    const table = dataset.toLowerCase().replace("-", "_");
    const { Parameters, StorageDescriptor } = await inGlue(`${table}_history`);
    expect(Parameters.table_type).toBe("ICEBERG");
    await trino.register(table, Parameters.metadata_location);
    const { Columns } = StorageDescriptor;
    const query = select(Columns, `"${dataset}"`, (column) => `epoch_ms(${column})`);
    seen[table] = (await cli("query", query, "--format", "json")).json();
    expect(seen[table].length, dataset).toBeGreaterThan(0);
    for (const from of [table, `iceberg.lake.${table}`]) {
      expect(await trino.sql(select(Columns, from, trinoMs)), from).toEqual(seen[table]);
    }
  }
  const second = Date.parse(`${day}T14:00:00Z`) / 1000;
  expect(seen.ticks[0]).toMatchObject({ ts: second * 1000 + 999, ts_ns: `${second}999999999`, venue: "N" });
  expect(seen.actions).toEqual([{ symbol: "AAA", ex_date: announced, type: "dividend", value: 0.25 }]);
  expect(seen.macro).toMatchObject([{ symbol: null, field: "DGS10", value: 4.46 }]);
  expect(seen.eod_us).toMatchObject([{ close: 10, oi: 6e9 }]);

  const before = new Date().toISOString().replace("T", " ").replace("Z", " UTC");
  await stack.put("eod/AAA.csv", eod(11));
  stack.calls.length = 0;
  expect(await stack.execute({ datasets: ["Eod-US"] })).toMatchObject({ status: "SUCCEEDED" });
  const updates = stack.calls.filter(({ operation }) => operation === "glue:UpdateTable").map(({ input }) => input);
  expect(updates.find(({ TableInput }) => TableInput.Name === "eod_us_history")).toMatchObject({
    VersionId: expect.any(String),
    SkipArchive: true,
  });
  expect(updates.map(({ TableInput }) => TableInput.Name)).not.toContain("actions_history");
  const newest = (await inGlue("eod_us_history")).Parameters.metadata_location;
  expect((await cli("iceberg", "Eod-US")).stdout).toBe(`${newest}\n`);
  await trino.register("corrected", newest);
  const closeOf = (travel) => trino.sql(`select close from iceberg.lake.corrected ${travel}`);
  expect(await closeOf("")).toEqual([{ close: 11 }]);
  expect(await closeOf(`for timestamp as of timestamp '${before}'`)).toEqual([{ close: 10 }]);

  await trino.sql("drop table iceberg.lake.corrected");
  expect(await stack.ports.store.list("historial/Eod-US/")).toHaveLength(2);
  expect(await stack.execute({ datasets: ["Eod-US"] })).toMatchObject({ status: "SUCCEEDED" });
  await trino.register("corrected", (await inGlue("eod_us_history")).Parameters.metadata_location);
  expect(await closeOf(`for timestamp as of timestamp '${before}'`)).toEqual([{ close: 10 }]);
  expect(stack.denied()).toEqual([]);
}, 300_000);

test("Trino reads quotes, a book and its depth", async () => {
  vi.stubEnv("XDG_CACHE_HOME", temporaryFolder());
  const day = SESSIONS[0];
  const ticks = (kind) => ({
    kind,
    calendar: "XNYS",
    start: day,
    end: day,
    source: { type: "files", path: `${kind}.csv` },
  });
  const datasets = {
    quotes: ticks("quotes"),
    book: ticks("book"),
    depth: { kind: "depth", from: "book", interval: "4h" },
  };
  const stack = await emulator.deploy(project({ datasets }).file);
  const [time, id] = [`${day}T13:30:00.000000001Z`, "9007199254740993"];
  await stack.put("quotes.csv", `symbol,ts,bid,ask,bid_size,ask_size\nAAA,${time},10,10.5,3,4\n`);
  const header = "symbol,ts,sequence,action,side,price,size,order_id";
  await stack.put("book.csv", `${header}\nAAA,${time},7,snapshot,bid,10,3,${id}\n`);
  expect(await stack.execute({ to: day })).toMatchObject({ status: "SUCCEEDED" });
  await createTables(trino, stack);

  const ask = (columns, table, order) =>
    trino.sql(`select ${columns} from ${table} where session = date '${day}' order by ${order}`);
  const ns = `${Date.parse(time)}000001`;
  expect(await ask("symbol, cast(ts_ns as varchar) as ns, bid, ask, bid_size, ask_size", "quotes", "seq")).toEqual([
    { symbol: "AAA", ns, bid: 10, ask: 10.5, bid_size: 3, ask_size: 4 },
  ]);
  expect(await ask("action, side, size, cast(order_id as varchar) as id, message, unfinished", "book", "seq")).toEqual([
    { action: "clear", side: null, size: null, id: null, message: 7, unfinished: true },
    { action: "add", side: "bid", size: 3, id, message: 7, unfinished: false },
  ]);
  expect(await ask("to_unixtime(ts) as seconds, level, bid, bid_size, ask", "depth", "ts")).toEqual([
    { seconds: Date.parse(`${day}T17:30:00Z`) / 1000, level: 1, bid: 10, bid_size: 3, ask: null },
  ]);
});
