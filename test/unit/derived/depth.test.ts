import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { loadConfig } from "../../../shared/config/load.ts";
import { Book } from "../../../shared/derive/depth/book.ts";
import { depthChecks } from "../../../shared/derive/depth/checks.ts";
import { iso, random } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { shrink } from "../../support/limits.ts";
import { project } from "../../support/project.ts";

const DAYS = ["2025-06-16", "2025-06-17", "2025-06-18"];
const COLUMNS = ["symbol", "ts", "action", "side", "price", "size", "order_id"];

/** A time in New York on one of `DAYS`. */
const at = (clock, day = 0) => Date.parse(`${DAYS[day]}T${clock}-04:00`);

function bookProject(keys = {}, { days = 1, ...own } = {}) {
  const source = { type: "files", path: "{session}.csv" };
  const orders = { kind: "book", calendar: "XNYS", start: DAYS[0], end: DAYS[days - 1], source, ...own };
  const datasets = (depth) => ({
    datasets: { orders, depth: { kind: "depth", from: "orders", interval: "1h", levels: 2, ...depth } },
  });
  const lake = project(datasets(keys));
  const write = (day, rows) => lake.write(`${DAYS[day]}.csv`, `${[COLUMNS, ...rows].join("\n")}\n`);
  return {
    ...lake,
    writeRows: write,
    derive: (depth) => lake.configure(datasets(depth)),
    /** Each line is `clock action side price size order`. */
    deliver(day, ...lines) {
      const cells = lines.map((line) => line.split(" "));
      write(
        day,
        cells.map(([clock, ...rest]) => [
          "NOVA",
          `${DAYS[day]}T${clock}-04:00`,
          ...[...rest, "", "", "", ""].slice(0, 5),
        ]),
      );
    },
    /** The best level at each time of a day, as `clock bid×size ask×size`. */
    async tops(day = 0) {
      const rows = (await lake.rows("depth")).filter(({ session, level }) => session === DAYS[day] && level === 1);
      const clock = (ts) => iso(Date.parse(ts) - 4 * 3_600_000).slice(11, 16);
      const side = (price, size) => (price === null ? "-" : `${price}×${size}`);
      return rows.map((row) => `${clock(row.ts)} ${side(row.bid, row.bid_size)} ${side(row.ask, row.ask_size)}`);
    },
  };
}

const told = ({ depth }) => depth.problems.map(({ session, rule, severity }) => `${session} ${rule} ${severity}`);
const throughout = (top, ...clocks) => clocks.map((clock) => `${clock} ${top}`);
const HOURS = ["09:30", "10:30", "11:30", "12:30", "13:30", "14:30", "15:30"];

/** The best prices of one side, summed afresh from all its orders. Sizes are in tenths. */
function naiveSide(orders, side, levels) {
  const sizes = new Map();
  for (const order of orders.values())
    if (order.side === side) sizes.set(order.price, (sizes.get(order.price) ?? 0) + order.tenths);
  const best = [...sizes].sort(([a], [b]) => (side === "bid" ? b - a : a - b));
  return best.slice(0, levels).map(([price, tenths]) => [price, tenths / 10]);
}

/** Draws an event that fits `orders`, and applies it to them. Ids differ beyond the 53rd bit. */
function nextEvent(orders, next, serial) {
  const pick = (n) => Math.floor(next() * n);
  const roll = pick(100);
  const side = pick(2) ? "bid" : "ask";
  const fresh = { side, price: (side === "bid" ? 1000 - pick(12) : 1001 + pick(12)) / 10, tenths: 1 + pick(30) };
  if (roll < 45 || orders.size === 0) {
    const id = 2n ** 62n + BigInt(serial) * (pick(2) ? 1n : 2n ** 32n);
    orders.set(id, fresh);
    return { action: "add", id, ...fresh };
  }
  const id = [...orders.keys()][pick(orders.size)];
  const order = orders.get(id);
  if (roll < 52) return { action: pick(2) ? "fill" : "trade", id, ...order };
  if (roll < 65) {
    orders.set(id, fresh);
    return { action: "modify", id, ...fresh };
  }
  const tenths = pick(3) ? order.tenths : 1 + pick(order.tenths);
  if (tenths === order.tenths) orders.delete(id);
  else orders.set(id, { ...order, tenths: order.tenths - tenths });
  return { action: pick(4) ? "cancel" : "execute", id, ...order, tenths };
}

describe("against a naive book", () => {
  test("the levels agree after every event", () => {
    const property = fc.property(fc.nat(), (seed) => {
      const [next, orders, book] = [random(seed), new Map(), new Book()];
      for (let serial = 1; serial <= 1500; serial++) {
        const { action, id, side, price, tenths } = nextEvent(orders, next, serial);
        const halves = new Int32Array(BigInt64Array.of(id).buffer);
        if (action === "add" || action === "modify")
          expect(book[action](...halves, side === "bid" ? 1 : -1, price, tenths / 10)).toBe(true);
        else if (action === "cancel" || action === "execute") expect(book.cancel(...halves, tenths / 10)).toBe(true);
        const levelsOf = (ladder) => Array.from({ length: ladder.depth }, (_, i) => [ladder.price(i), ladder.size(i)]);
        const naive = ["bid", "ask"].map((own) => naiveSide(orders, own, Infinity));
        expect(JSON.stringify([book.bids, book.asks].map(levelsOf))).toBe(JSON.stringify(naive));
      }
    });
    fc.assert(property, { seed: 11, numRuns: 10 });
  });

  test("the lake has its levels at every time, through snapshots, gaps, sessions and pages", async () => {
    const step = 20 * 60_000;
    const drawn = [fc.nat(), fc.integer({ min: 1, max: 8 }), fc.constantFrom(64, 300, 2 ** 20)];
    const property = fc.asyncProperty(...drawn, async (seed, levels, runRows) => {
      const next = random(seed);
      const lake = bookProject(
        { interval: "20m", levels },
        { days: 2, extendedHours: "keep", rules: { "shifted-session": "off" } },
      );
      const [files, expected] = [
        [[], []],
        [[], []],
      ];
      for (const symbol of ["A", "O'B", "Z"]) {
        let [orders, isBroken, serial] = [new Map(), false, 0];
        for (const day of [0, 1]) {
          let [time, shown] = [BigInt(at("08:00:00", day)) * 1_000_000n, at("09:30:00", day)];
          const showBefore = (nanos) => {
            for (; shown < at("16:00:00", day) && BigInt(shown) * 1_000_000n < nanos; shown += step) {
              const [bids, asks] = ["bid", "ask"].map((side) => (isBroken ? [] : naiveSide(orders, side, levels)));
              for (let i = 0; i < Math.max(bids.length, asks.length); i++) {
                const [[bid, bid_size], [ask, ask_size]] = [bids, asks].map((own) => own[i] ?? [null, null]);
                const row = { symbol, ts: iso(shown), level: i + 1, bid, bid_size, ask, ask_size };
                expected[day].push({ ...row, session: DAYS[day] });
              }
            }
          };
          for (let i = 0; time < BigInt(at("16:00:00", day)) * 1_000_000n; i++) {
            // Most events fall on a whole minute, or a nanosecond beside it.
            const minute = 60_000_000_000n;
            const later =
              (time / minute + BigInt(Math.floor(next() * 7))) * minute + BigInt(Math.floor(next() * 3) - 1);
            const before = time;
            if (later > time) time = later;
            const roll = i + day === 0 ? 0 : next();
            // What a gap lost may have come at any time after the event before it.
            if (roll >= 0.02 && roll < 0.03) {
              if (i > 0) showBefore(((before + 999_999n) / 1_000_000n) * 1_000_000n + 1n);
              isBroken = true;
            }
            showBefore(time);
            if (roll < 0.03) {
              [orders, isBroken] = [roll < 0.02 ? new Map() : orders, roll >= 0.02];
              files[day].push([symbol, time, isBroken ? "gap" : "clear", "", "", "", ""]);
            } else {
              const { action, id, side, price, tenths } = nextEvent(orders, next, ++serial);
              files[day].push([symbol, time, action, side, price, tenths / 10, id]);
            }
          }
          showBefore(2n ** 63n);
        }
      }
      for (const day of [0, 1]) lake.writeRows(day, files[day]);
      const restore = shrink({ held: { runRows } });
      const { orders } = await lake.run().finally(restore);
      expect(orders.problems.filter(({ severity }) => severity === "error")).toEqual([]);
      expect(expected[1].length).toBeGreaterThan(0);
      expect(await lake.rows("depth")).toEqual(expected.flat());
    });
    await fc.assert(property, { seed: 5, numRuns: 6 });
  });
});

test("an event of the very instant counts, with all of that instant, and one a nanosecond later does not", async () => {
  const lake = bookProject();
  lake.deliver(
    0,
    "04:00:00 clear",
    "04:00:00 add bid 10 5 1",
    "10:30:00 cancel bid 10 5 1",
    "10:30:00 add bid 10.1 6 2",
    "10:30:00.000000001 add ask 10.2 7 3",
  );
  expect(told(await lake.run())).toEqual([]);
  expect(await lake.tops()).toEqual([
    "09:30 10×5 -",
    "10:30 10.1×6 -",
    ...throughout("10.1×6 10.2×7", ...HOURS.slice(2)),
  ]);
});

test("updates of levels give their sizes, and a size of 0 removes one", async () => {
  const lake = bookProject();
  const snapshot = ["09:00:00 clear", "09:00:00 set bid 10 5", "09:00:00 set bid 9.9 4", "09:00:00 set ask 10.1 3"];
  lake.deliver(0, ...snapshot, "10:00:00 set bid 10 0", "10:00:00 set bid 9 0", "11:00:00 set ask 10.1 0.25");
  expect(told(await lake.run())).toEqual([]);
  expect((await lake.tops()).slice(0, 3)).toEqual(["09:30 10×5 10.1×3", "10:30 9.9×4 10.1×3", "11:30 9.9×4 10.1×0.25"]);
});

test.each([
  ["gap", "lost events"],
  ["cancel bid 10 5 99", "not in the book"],
  ["execute bid 10 6 1", "more than it has"],
  ["modify bid 10 5 99", "not in the book"],
  ["add bid 10 5 1", "added again"],
])("after %s there are no levels until the next snapshot", async (event, cause) => {
  const lake = bookProject();
  const start = ["09:00:00 clear", "09:00:00 add bid 10 5 1", "10:45:00 trade bid 10 1"];
  lake.deliver(0, ...start, `11:00:00 ${event}`, "12:00:00 add bid 9 1 2", "14:00:00 clear", "14:00:00 add ask 11 2 3");
  const { depth } = await lake.run();
  expect(await lake.tops()).toEqual([
    ...throughout("10×5 -", "09:30", "10:30"),
    ...throughout("- 11×2", "14:30", "15:30"),
  ]);
  expect(depth.problems).toMatchObject([
    { rule: "broken-book", symbol: "NOVA", message: expect.stringContaining(cause) },
  ]);
  expect(depth.problems[0].message).toContain("no levels at 3 of 7 times");
});

test("a trade or a fill of an unknown order breaks nothing, nor does a break that a snapshot mends before the open", async () => {
  const lake = bookProject();
  const mended = ["04:00:00 clear", "05:00:00 gap", "09:00:00 clear", "09:00:00 add bid 10 5 1"];
  lake.deliver(0, ...mended, "10:00:00 fill bid 10 5 99", "10:00:00 trade ask 10 5 98");
  expect(told(await lake.run())).toEqual([]);
  expect(await lake.tops()).toEqual(throughout("10×5 -", ...HOURS));
});

describe("with no snapshot", () => {
  test("a book is taken to start empty if all events fit that, and has no levels before its first event", async () => {
    const lake = bookProject();
    lake.deliver(0, "14:00:00 add bid 10 5 1");
    expect(told(await lake.run())).toEqual([`${DAYS[0]} assumed-empty warning`]);
    lake.derive({ withoutSnapshot: "empty" });
    expect(told(await lake.run())).toEqual([]);
    expect(await lake.tops()).toEqual(throughout("10×5 -", "14:30", "15:30"));
  });

  test.each([
    ["orders", ["09:00:00 add bid 10 5 1", "12:00:00 cancel bid 10.5 5 99"]],
    ["levels", ["09:00:00 set bid 10 5"]],
  ])("%s that change an earlier book give no levels at all, unless a partial book is asked for", async (_, events) => {
    const lake = bookProject();
    lake.deliver(0, ...events);
    const outcome = await lake.run();
    expect([told(outcome), outcome.depth.attention]).toEqual([[`${DAYS[0]} no-snapshot error`], true]);
    expect(await lake.tops()).toEqual([]);
    lake.derive({ withoutSnapshot: "partial" });
    expect(told(await lake.run())).toEqual([]);
    expect(await lake.tops()).toEqual(throughout("10×5 -", ...HOURS));
  });

  test("the levels start with the first snapshot that does come", async () => {
    const lake = bookProject();
    const before = ["09:00:00 add bid 10 5 1", "12:00:00 cancel bid 10.5 5 99"];
    lake.deliver(0, ...before, "15:00:00 clear", "15:00:00 add bid 9 1 2");
    expect(told(await lake.run())).toEqual([`${DAYS[0]} no-snapshot warning`]);
    expect(await lake.tops()).toEqual(["15:30 9×1 -"]);
  });
});

describe("with its snapshot in an earlier session", () => {
  function threeDays(keys) {
    const lake = bookProject(keys, { days: 3 });
    lake.deliver(0, "09:00:00 add bid 11 1 7", "15:00:00 clear", "15:00:00 add bid 10 5 1");
    lake.deliver(1, "09:00:00 add ask 10.2 6 2");
    lake.deliver(2, "15:00:00 cancel bid 10 2 1");
    return lake;
  }

  test("a book goes on from there, and is built again when those events change", async () => {
    const lake = threeDays();
    await lake.run();
    expect(await lake.tops(1)).toEqual(throughout("10×5 10.2×6", ...HOURS));
    expect(await lake.tops(2)).toEqual(["15:30 10×3 10.2×6"]);
    lake.deliver(1, "09:00:00 add ask 10.1 6 2");
    await lake.run();
    expect(await lake.tops(2)).toEqual(["15:30 10×3 10.1×6"]);
  });

  test("it goes no further back than lookback", async () => {
    const lake = threeDays({ lookback: 1 });
    expect(told(await lake.run())).toContain(`${DAYS[2]} no-snapshot error`);
    expect([(await lake.tops(1)).length, await lake.tops(2)]).toEqual([7, []]);
  });

  test("it is not carried over a session that is missing", async () => {
    const lake = threeDays();
    lake.remove(`${DAYS[1]}.csv`);
    const { depth } = await lake.run();
    expect(depth.problems.at(-1)).toMatchObject({ rule: "broken-book", message: expect.stringContaining(DAYS[1]) });
    expect(await lake.tops(2)).toEqual([]);
  });
});

test("a busy feed that stops leaves no frozen book, in its session or the next", async () => {
  const lake = bookProject({}, { days: 2 });
  const adds = Array.from({ length: 1200 }, (_, i) => [
    "NOVA",
    iso(at("10:20:00") + i * 1000),
    "add",
    "bid",
    10,
    1,
    i + 1,
  ]);
  lake.writeRows(0, [["NOVA", adds[0][1], "clear", "", "", "", ""], ...adds]);
  lake.deliver(1, "09:00:00 add ask 10.2 6 5000");
  expect(told(await lake.run())).toEqual([`${DAYS[0]} stopped-feed warning`, `${DAYS[1]} broken-book warning`]);
  expect([await lake.tops(0), await lake.tops(1)]).toEqual([["10:30 10×601 -"], []]);
});

test("one busy symbol's events may stop while another's go on", async () => {
  const lake = bookProject({ withoutSnapshot: "empty" });
  const add = (symbol, time, id) => [symbol, iso(time), "add", "bid", 10, 1, id];
  const busy = Array.from({ length: 1200 }, (_, i) => add("BUSY", at("10:20:00") + i * 1000, i + 1));
  lake.writeRows(0, [...busy, add("SLOW", at("15:00:00"), 1)]);
  expect((await lake.run()).depth.problems).toMatchObject([{ rule: "stopped-feed", symbol: "BUSY" }]);
  expect(await lake.tops()).toEqual(["10:30 10×601 -", "15:30 10×1 -"]);
});

test("extended hours count back from the open and on from the close, as far as the events go", async () => {
  const lake = bookProject({ interval: "3h", hours: "extended" });
  lake.deliver(0, "05:00:00 clear", "05:00:00 add bid 10 5 1", "19:00:00 add bid 10 1 2");
  await lake.run();
  const before = throughout("10×5 -", "06:30", "09:30", "12:30", "15:30", "16:00");
  expect(await lake.tops()).toEqual([...before, "19:00 10×6 -"]);
});

test("many symbols with one fault share a problem", async () => {
  const lake = bookProject();
  const time = iso(at("09:00:00"));
  const symbols = Array.from({ length: 30 }, (_, i) => `S${10 + i}`);
  const events = ["clear,,,,", "add,bid,10,5,1", "gap,,,,"];
  lake.writeRows(
    0,
    symbols.flatMap((symbol) => events.map((event) => [symbol, time, event])),
  );
  const { depth } = await lake.run();
  expect(depth.problems).toMatchObject([{ symbol: null, message: expect.stringContaining("30 symbols (S10") }]);
});

test("more rows than a partition holds stop the build", async () => {
  const lake = bookProject({ interval: "100ms" });
  lake.deliver(0, "09:00:00 clear", "09:00:00 add bid 10 5 1");
  shrink({ whole: { bytes: 2 ** 30, rows: 5000 } });
  const { depth } = await lake.run();
  expect(depth.problems).toMatchObject([{ rule: "too-many-rows", remedy: expect.stringContaining("interval") }]);
});

test.each([
  [{ interval: "1d" }, "from 10ms to under a day"],
  [{ interval: "1ms" }, "from 10ms to under a day"],
  [{ levels: 0 }, "levels"],
  [{ from: "depth" }, "depth"],
])("%o is refused", (keys, message) => {
  expect(() => loadConfig(bookProject(keys).file)).toThrow(message);
});

describe("the commands", () => {
  test("check, explain, lineage, report and rebuild know it", async () => {
    const lake = bookProject({}, { days: 2 });
    const cli = cliOf(lake);
    lake.deliver(0, "09:00:00 clear", "09:00:00 add bid 10 5 1", "09:00:00 add bid 9 5 2");
    lake.deliver(1, "09:00:00 add ask 11 5 3");
    expect([(await cli("run")).status, (await cli("check")).status]).toEqual([0, 0]);
    const { stdout } = await cli("explain", "depth", DAYS[1]);
    for (const day of DAYS.slice(0, 2)) expect(stdout).toContain(`${day}.csv`);
    expect((await cli("lineage")).stdout).toMatch(/depth +depth .*current/);
    expect((await cli("report", "--out", join(lake.dir, "report.html"))).status).toBe(0);
    expect(fs.readFileSync(join(lake.dir, "report.html"), "utf8")).toContain("1h depth");
    const before = lake.bytes("historial/depth");
    fs.rmSync(join(lake.lake, "historial/depth"), { recursive: true });
    expect((await cli("rebuild", "depth")).status).toBe(0);
    expect(lake.bytes("historial/depth")).toEqual(before);
  });

  test.each([
    ["levels", { bid: [9, 10] }],
    ["levels", { ask: [Number.NaN, 11], ask_size: [Number.NaN, 1] }],
    ["levels", { bid_size: [5, 0] }],
    ["levels", { level: [1, 3] }],
    ["levels", { bid: [10, Number.NaN], bid_size: [5, Number.NaN], ask: [11, Number.NaN], ask_size: [1, Number.NaN] }],
    ["levels,duplicates", { level: [1, 1] }],
    ["", {}],
  ])("check fails %j for %j", (names, changed) => {
    const sound = { ts: [0, 0], level: [1, 2], bid: [10, 9], bid_size: [5, 5], ask: [11, 12], ask_size: [1, 1] };
    const columns = Object.entries({ ...sound, ...changed }).map(([name, cells]) => [name, Float64Array.from(cells)]);
    const slice = { rows: Object.fromEntries(columns), symbol: "NOVA", session: 0, from: 0, to: 2 };
    const failed = [];
    for (const check of depthChecks({ levels: 5 })) check.slice(slice, () => failed.push(check.name));
    expect(failed.join()).toBe(names);
  });
});
