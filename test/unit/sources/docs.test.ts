import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseConfig } from "../../../shared/config/load.ts";
import { codeBlocks } from "../../support/docs.ts";

test("the manual has a valid example of each type of source", () => {
  const bars = { kind: "bars", interval: "1d", calendar: "XNYS", start: "2025-06-16" };
  const types = codeBlocks("load/buckets-and-apis.md", "yaml").flatMap((block) => {
    const keys = parse(block);
    const text = JSON.stringify({ datasets: keys.source ? { d: { ...bars, ...keys } } : keys });
    return [...parseConfig(text, "barlake.yaml").datasets.values()].map(({ source }) => source.type);
  });
  expect(types).toEqual(["files", "s3", "http", "stooq", "fmp", "fmp"]);
});
