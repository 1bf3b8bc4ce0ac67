import fc from "fast-check";
import { expect, test } from "vitest";
import { parseConfig } from "../../../shared/config/load.ts";
import { fetch } from "../../../shared/ingest/fetch.ts";
import { planNames } from "../../../shared/ingest/find-work.ts";
import { openDataset } from "../../../shared/kinds/kinds.ts";
import { questionsOf } from "../../../shared/sources/api/questions.ts";
import { csv, daily, LAYOUT, sessions } from "../../support/bars.ts";
import { failureOf, history, httpLake } from "./support.ts";

const ranges = (vendor) =>
  vendor
    .take()
    .map(({ query }) => `${query.s} ${query.from} ${query.to}`)
    .sort();
const dayOf = (date) => Date.parse(date) / 86_400_000;

async function monthly(keys = {}) {
  const made = await httpLake({
    start: "2025-04-15",
    end: undefined,
    ...keys,
    source: { window: "1mo", ...keys.source },
  });
  await made.lake.run();
  return { ...made, first: ranges(made.vendor) };
}

const [APRIL, MAY, JUNE] = ["AAA 2025-04-15 2025-04-30", "AAA 2025-05-01 2025-05-30", "AAA 2025-06-02 2025-06-20"];

test("a history comes in windows, of which only the open one is asked for every night", async () => {
  const { vendor, lake, first } = await monthly();
  expect(first).toEqual([APRIL, MAY, JUNE]);
  lake.setClock("2025-06-23T23:00:00Z");
  expect((await lake.run()).d).toMatchObject({ loaded: 1, unpublished: 0 });
  expect(ranges(vendor)).toEqual(["AAA 2025-06-02 2025-06-23"]);
  expect((await lake.rows("d")).map(({ session }) => session)).toEqual(sessions("2025-04-15", "2025-06-23"));
  const deliveries = await lake.withLake(({ ports }) => ports.manifest.list("deliveries/d"));
  expect(deliveries.map(({ name, seq }) => [name, seq])).toEqual([
    ["AAA/1mo/2025-04-01_2025-04-30", 1],
    ["AAA/1mo/2025-05-01_2025-05-31", 1],
    ["AAA/1mo/2025-06-01_2025-06-30", 2],
  ]);
});

test("an equal reply is a delivery, and changes nothing", async () => {
  const { lake } = await monthly();
  expect((await lake.run()).d.loaded).toBe(0);
  expect((await lake.withLake(({ ports }) => ports.manifest.list("deliveries/d"))).at(-1).seq).toBe(2);
});

test("a session that has not closed is not asked for", async () => {
  const { vendor, lake } = await monthly();
  lake.setClock("2025-06-23T15:00:00Z");
  await lake.run();
  expect(ranges(vendor)).toEqual([JUNE]);
});

test.each([
  [undefined, [APRIL, MAY]],
  ["never", []],
])("a week later, with refresh %s, a whole run asks again for %j", async (refresh, expected) => {
  const { vendor, lake } = await monthly({ source: { refresh } });
  lake.setClock("2025-06-27T22:59:00Z");
  await lake.run();
  expect(ranges(vendor)).toEqual([...expected, "AAA 2025-06-02 2025-06-27"]);
});

test.each([
  [undefined, [MAY]],
  ["30d", []],
])("past its end, with refresh %s, a second run asks for %j", async (refresh, expected) => {
  const { vendor, lake } = await monthly({ end: "2025-05-31", source: { refresh } });
  await lake.run();
  expect(ranges(vendor)).toEqual(expected);
});

test("a window last seen open is finished however late the next run is", async () => {
  const { vendor, lake } = await monthly({ source: { refresh: "never" } });
  lake.setClock("2025-07-31T23:00:00Z");
  await lake.run();
  expect(ranges(vendor)).toEqual(["AAA 2025-06-02 2025-06-30", "AAA 2025-07-01 2025-07-31"]);
});

test("dates given to a run are asked for again, and no others", async () => {
  const { vendor, lake } = await monthly();
  await lake.run({ from: "2025-05-05", to: "2025-05-06" });
  expect(ranges(vendor)).toEqual([MAY]);
  await lake.run({ to: "2025-06-20" });
  expect(ranges(vendor)).toEqual([JUNE]);
});

test("a night leaves old windows to the sweep, but for those with a gap", async () => {
  const { lake } = await monthly();
  lake.setClock("2025-06-30T23:00:00Z");
  const days = [dayOf("2025-04-16"), dayOf("2025-06-30")];
  const planned = await lake.withLake(({ ports }) => planNames(ports, { dataset: "d", epoch: 1 }, { days }));
  expect(planned).toEqual([["AAA/1mo/2025-04-01_2025-04-30", "AAA/1mo/2025-06-01_2025-06-30"]]);
});

test("new settings judge the replies that are kept, and ask only for what they add", async () => {
  const { vendor, lake } = await monthly();
  lake.change({ start: "2025-04-14" });
  expect((await lake.run()).d).toMatchObject({ loaded: 1, unpublished: 0 });
  expect([...new Set(ranges(vendor))]).toEqual(["AAA 2025-04-14 2025-04-30"]);
});

test("a symbol's whole history can be asked for again", async () => {
  const { vendor, lake } = await monthly({ symbols: ["AAA", "BBB"] });
  await lake.withLake(async ({ ports }) => {
    const names = (await ports.manifest.list("deliveries/d"))
      .map(({ name }) => name)
      .filter((name) => name.startsWith("AAA/"));
    await fetch(ports, { dataset: "d", epoch: 1, names });
  });
  expect(ranges(vendor)).toEqual([APRIL, MAY, JUNE]);
});

test("when the open window shows a new basis, the run asks for the old ones again", async () => {
  let price = 100;
  const answer = ({ query }) => csv(daily("AAA", sessions(query.from, query.to), { price }), LAYOUT.daily);
  const { vendor, lake } = await monthly({ answer, prices: "adjusted" });
  price = 50;
  expect((await lake.run()).d).toMatchObject({ unpublished: 0, quarantined: 0 });
  expect([...new Set(ranges(vendor))]).toEqual([APRIL, MAY, JUNE]);
  const closes = daily("AAA", sessions("2025-04-15", "2025-06-20"), { price }).map(({ close }) => close);
  expect((await lake.rows("d")).map(({ close }) => close)).toEqual(closes);
});

test.each([
  ['{"status": "OK", "count": 0}', []],
  ['{"results": [], "errors": []}', []],
  ['{"message": "Come back tomorrow"}', ["error"]],
])("where records are nested, %s gives the problems %j", async (body, severities) => {
  const { lake } = await httpLake({ answer: () => body, records: "results" });
  const { problems } = (await lake.run()).d;
  expect(problems.filter(({ file }) => file).map(({ severity }) => severity)).toEqual(severities);
});

test("nothing is asked outside a symbol's stated life", async () => {
  const { first } = await monthly({ symbols: { AAA: { from: "2025-05-07", to: "2025-05-20" } } });
  expect(first).toEqual(["AAA 2025-05-01 2025-05-20"]);
});

test.each(["", "[]", "No data", "date,open,high,low,close,volume\n"])(
  "%j before a listing is no problem, and is not asked for again",
  async (nothing) => {
    const answer = (request) =>
      request.query.from < "2025-05" && request.query.s === "NEW" ? nothing : history(request);
    const { vendor, lake } = await monthly({ answer, symbols: ["AAA", "NEW"] });
    expect((await lake.run()).d).toMatchObject({ problems: [], unpublished: 0, quarantined: 0 });
    expect(ranges(vendor)).toEqual([JUNE, JUNE.replace("AAA", "NEW")]);
  },
);

test("nothing, where there were rows, is a problem and removes none", async () => {
  const { vendor, lake } = await httpLake();
  await lake.run();
  vendor.answer = () => "[]";
  expect((await lake.run()).d.problems).toMatchObject([{ rule: "empty-file" }]);
  expect(await lake.rows("d")).toHaveLength(3);
});

test.each([
  ["reaches the cap", { maxRows: 3 }, history, "has 3 rows"],
  ["has a next page", {}, () => '{"results":[{"t":1}],"next_url":"/2"}', "names a next page"],
])("a reply that %s is not loaded", async (_, source, answer, words) => {
  const { lake } = await httpLake({ source, answer });
  expect(await failureOf(lake.run())).toContain(words);
  expect(lake.files("crudo")).toEqual([]);
});

test("with a URL for each day, one that is not there yet is unpublished", async () => {
  const { vendor, lake } = await httpLake();
  vendor.answer = ({ path }) => {
    const day = path.slice(-10).replaceAll("/", "-");
    return day === "2025-06-17" ? { status: 404 } : history({ query: { s: "AAA", from: day, to: day } });
  };
  lake.change({ source: { url: `${vendor.url}/{yyyy}/{mm}/{dd}`, keyEnv: undefined } });
  expect((await lake.run()).d).toMatchObject({ loaded: 2, unpublished: 1, quarantined: 0 });
});

test("a symbol stays text in a URL and in a name", async () => {
  const symbols = ["BRK/B", "A&B=1#{key}", "50%2F", "^SPX"];
  const { vendor, lake } = await httpLake({ symbols });
  await lake.run();
  expect(
    vendor
      .take()
      .map(({ query }) => query.s)
      .sort(),
  ).toEqual(symbols.toSorted());
  expect([...new Set((await lake.rows("d")).map(({ symbol }) => symbol))]).toEqual(symbols.toSorted());
});

function questions(source, start, now) {
  const d = { kind: "bars", interval: "1d", calendar: "XNYS", start, source: { type: "http", ...source } };
  const dataset = openDataset("d", parseConfig(JSON.stringify({ datasets: { d } }), "barlake.yaml").datasets.get("d"));
  return [...questionsOf(dataset, Date.parse(now)).all()];
}

test("dates are written as the URL asks", () => {
  const url = "http://127.0.0.1/{from:yyyyMMdd}/{to:dd.MM.yyyy}/{from:epoch-s}/{to:epoch-ms}";
  const [from, to] = [Date.parse("2025-06-16T00:00-04:00") / 1000, Date.parse("2025-06-18T23:59:59.999-04:00")];
  expect(questions({ url }, "2025-06-16", "2025-06-19T12:00Z")).toMatchObject([
    { name: "1y/2025-01-01_2025-12-31", url: `http://127.0.0.1/20250616/18.06.2025/${from}/${to}` },
  ]);
});

test("windows hold each session once, and keep their names as days pass", () => {
  const all = sessions("2025-01-02", "2025-12-31");
  const dates = fc.array(fc.constantFrom(...all), { minLength: 3, maxLength: 3 }).map((three) => three.sort());
  const property = fc.property(
    dates,
    fc.constantFrom("1d", "1mo", "5mo", "3y", "all"),
    ([start, night, later], window) => {
      const on = (date) => questions({ url: "http://127.0.0.1/{from}/{to}", window }, start, `${date}T22:00Z`);
      const held = on(night).flatMap(({ url }) => sessions(...url.split("/").slice(-2)));
      expect(held).toEqual(sessions(start, night));
      expect(on(later).map(({ name }) => name)).toEqual(expect.arrayContaining(on(night).map(({ name }) => name)));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 25 });
});
