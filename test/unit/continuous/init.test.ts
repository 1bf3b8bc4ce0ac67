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
