import { expect, test } from "vitest";
import { dbn, dbnRecord, zstd } from "../../support/formats.ts";
import { HOUR, init } from "./support.ts";

test.each([
  ["quotes", "timestamp,bid,ask\n2025-06-16T14:00:00Z,1,2\n", { bid: 1, ask: 2 }],
  ["quotes", "ts_event,action,price,size,bid_px_00,ask_px_00\n1750082400000,A,1,2,3,4\n", { bid: 3, ask: 4 }],
  ["book", "ts_event,action,side,price,size,order_id\n1750082400000,A,B,1,2,77\n", { action: "add", order_id: 77 }],
  ["book", "timestamp,is_snapshot,side,price,amount\n1750082400000,false,bid,1,2\n", { action: "set", size: 2 }],
])("%s are told by the headers of %j", async (kind, text, row) => {
  const { settings, load } = await init({ "BTCUSDT.csv": text });
  expect(settings).toMatchObject({ kind, calendar: "24/7" });
  expect(await load()).toMatchObject([row]);
});

test("TrueFX's layout is known by its first line", async () => {
  const { load } = await init({ "EURUSD-2025-06.csv": "EUR/USD,20250616 10:00:01.295,1.15412,1.15421\n" }, [
    "--timezone",
    "UTC",
  ]);
  expect(await load()).toMatchObject([{ symbol: "EUR/USD", bid: 1.15412, ask: 1.15421 }]);
});

test("Databento's downloads of several schemas, from a Thursday over the weekend, become a dataset each", async () => {
  const mappings = [["ESU5", 20250101, 20260101, 1]];
  const files = {};
  const rows = { book: 0, quotes: 0, quotes_tbbo: 0, trades: 0 };
  // The files hold all of Friday's, Monday's and Tuesday's sessions, and the weekend between.
  const isLoaded = (ts) => ts >= Date.parse("2025-06-12T22:00Z") && ts < Date.parse("2025-06-17T22:00Z");
  for (let date = 12; date <= 17; date++) {
    const midnight = Date.parse(`2025-06-${date}`);
    const times = Array.from({ length: 144 }, (_, i) => midnight + (i * HOUR) / 6 + 1234);
    const isWeek = (ts, opens) => ts < Date.parse("2025-06-13T21:00Z") || ts >= Date.parse(`2025-06-15T${opens}Z`);
    const quoted = times.filter((ts) => isWeek(ts, "21:00"));
    const traded = times.filter((ts) => isWeek(ts, "22:00") && new Date(ts).getUTCHours() !== 21);
    const record = (schema, ts, more = {}) =>
      dbnRecord(schema, { id: 1, ts, price: 6000.25, size: 1, bid: 6000, ask: 6000.25, ...more });
    const order = (ts, more = {}) => {
      const bytes = record("mbo", ts, { action: "A", side: "B", ...more });
      bytes.writeBigUInt64LE(BigInt(ts), 16);
      return bytes;
    };
    const old = { received: midnight };
    const snapshots = {
      mbo: order(midnight - 30 * HOUR, old).fill(40, 36, 37),
      top: record("mbp-1", midnight - 30 * HOUR, old).fill(168, 30, 31),
    };
    const schemas = {
      mbo: ["book", [snapshots.mbo, ...quoted.map((ts) => order(ts))], [midnight, midnight, ...quoted]],
      "mbp-1": ["quotes", [snapshots.top, ...quoted.map((ts) => record("mbp-1", ts))], [midnight, ...quoted]],
      tbbo: ["quotes_tbbo", traded.map((ts) => record("tbbo", ts)), traded],
      trades: ["trades", traded.map((ts) => record("trades", ts)), traded],
    };
    for (const [schema, [dataset, records, stored]] of Object.entries(schemas)) {
      if (records.length > 0)
        files[`glbx-mdp3-202506${date}.${schema}.dbn.zst`] = zstd(dbn(schema, records, { mappings }));
      rows[dataset] += stored.filter(isLoaded).length;
    }
  }
  const { datasets, cli, own } = await init(files);
  expect(Object.keys(datasets).sort()).toEqual(Object.keys(rows));
  const run = await cli("run", "--json");
  for (const [name, settings] of Object.entries(datasets)) {
    expect(settings).toMatchObject({ calendar: "CME_EQUITY", start: "2025-06-13", end: "2025-06-17" });
    expect(settings.source.path).toContain("{date}");
    expect([name, run.json().datasets[name].problems, (await own.rows(name)).length]).toEqual([name, [], rows[name]]);
  }
  expect([run.status, (await cli("check")).status]).toEqual([0, 0]);
});
