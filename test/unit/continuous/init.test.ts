import { expect, test } from "vitest";
import { parse } from "yaml";
import { history, init } from "../init/support.ts";

const filesOf = (...symbols) => Object.fromEntries(symbols.map((symbol) => [`${symbol}.csv`, history(symbol)]));

test("init on single contracts gives the line that joins them", async () => {
  const { own, config, stdout, load } = await init(filesOf("NQU5", "NQZ5"), ["--name", "bars", "--calendar", "XNYS"]);
  const added = parse(/add under datasets (.*)/.exec(stdout)[1]);
  expect(added).toEqual({ bars_series: { kind: "continuous", from: "bars", contracts: { NQ: "NQ??" } } });
  own.configure({ ...config, datasets: { ...config.datasets, ...added } });
  expect((await load("bars_series"))[0]).toMatchObject({ symbol: "NQ", contract: "NQU5" });
});

test("but not on tickers that only end as contracts do", async () => {
  const { status, stdout } = await init(filesOf("USIM3", "USIM5", "CMIG4"), ["--calendar", "XNYS"]);
  expect([status, stdout.includes("continuous")]).toEqual([0, false]);
});

test("the line names its dataset as that is numbered", async () => {
  const { own, config, stdout, load } = await init(filesOf("NQU5", "NQZ5", "PLV5"), ["--name", "bars"]);
  const added = parse(/add under datasets (.*)/.exec(stdout)[1]);
  own.configure({ ...config, datasets: { ...config.datasets, ...added } });
  expect((await load("bars_1_series"))[0]).toMatchObject({ symbol: "NQ", contract: "NQU5" });
});

const quotesOf = (symbols) =>
  `time,symbol,bid,ask\n${["2025-06-17", "2025-06-18"]
    .flatMap((day) => [0, 1, 2].flatMap((i) => symbols.map((own) => `${day}T15:0${i}:07Z,${own},10${i},10${i}.5\n`)))
    .join("")}`;

test.each([
  [["ESM5", "ESU5"], { months: "HMUZ", daysBefore: 8, of: "third-friday" }, "ESU5"],
  [["ESZ5", "ESH6"], { months: "HZ", daysBefore: 8, of: "third-friday" }, "ESZ5"],
  [["CLN5", "CLQ5", "CLU5"], { months: "NQU", daysBefore: 15, of: "month" }, "CLQ5"],
])("quotes of %j have no volume, so the line rolls them by months", async (symbols, roll, contract) => {
  const { own, config, stdout, load } = await init({ "quotes.csv": quotesOf(symbols) }, ["--name", "q"]);
  const added = parse(/add under datasets (.*)/.exec(stdout)[1].replace(" and ", "\n"));
  expect(added.q_series.roll).toEqual(roll);
  own.configure({ ...config, datasets: { ...config.datasets, ...added } });
  expect((await load("q_series"))[0]).toMatchObject({ contract });
});

test("and so it does bars that have none", async () => {
  const files = Object.entries(filesOf("NQU5", "NQZ5")).map(([name, text]) => [name, text.replace(/,[^,\n]*$/gm, "")]);
  const { own, config, stdout, load } = await init(Object.fromEntries(files), ["--name", "bars", "--calendar", "XNYS"]);
  own.configure({ ...config, datasets: { ...config.datasets, ...parse(/add under datasets (.*)/.exec(stdout)[1]) } });
  expect((await load("bars_series"))[0]).toMatchObject({ symbol: "NQ", contract: "NQU5" });
});
