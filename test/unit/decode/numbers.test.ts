import fc from "fast-check";
import { expect, test } from "vitest";
import { FAULT } from "../../../shared/decode/types.ts";
import { column, refusal } from "./support.ts";

const numbers = (cells, options) => column("number", cells, options);

test.each([
  ["$165.63", 165.63],
  ["US$ 1,234.5", 1234.5],
  ["1.234,5 €", 1234.5],
  ["1 234 567", 1234567],
  ["1\u202f234,5", 1234.5],
  ["1'234.50", 1234.5],
  ["12,34,567", 1234567],
  ["155.66M", 155660000],
  ["1,1K", 1100],
  ["8.2B", 8200000000],
  ["1.12117471e+08", 112117471],
  ["1,5E-3", 0.0015],
  ["+.5", 0.5],
  ["(2.5)", -2.5],
  ["−$2.5", -2.5],
  ["0,123", 0.123],
  ["Infinity", Infinity],
  ["0.14550000429153442", 0.14550000429153442],
])("%s is %d", async (cell, value) => {
  expect((await numbers([cell])).values).toEqual([value]);
});

test.each(["1,23,4", "1.2.3", "12 34", "0x10", "5%", "1e", "--1", "$", "1-2", "true", "1,234.5.6"])(
  "%s is no number",
  async (cell) => {
    expect(await numbers([cell])).toMatchObject({ values: [Number.NaN], faults: [FAULT.unreadable] });
  },
);

test("a scaled number is the decimal that was meant", async () => {
  expect((await numbers(["1102500", "1102501"], { scale: 0.0001 })).values).toEqual([110.25, 110.2501]);
  expect((await numbers(["1.1", "1.1"], { scale: 100 })).values).toEqual([110, 110]);
  const scales = fc.constantFrom([1, 0], [1, 2], [25, 2], [1, 4], [1, 9], [3125, 5], [1000, 0]);
  const decimals = fc.tuple(fc.bigInt(0n, 10n ** 19n), fc.integer({ min: 1, max: 19 }), fc.integer({ min: 0, max: 8 }));
  await fc.assert(
    fc.asyncProperty(fc.array(decimals, { minLength: 3 }), scales, async (cells, [factor, places]) => {
      const parts = cells.map(([digits, size, point]) => [digits % 10n ** BigInt(size), point]);
      const texts = parts.map(([digits, point]) =>
        point ? `${digits}`.padStart(point + 1, "0").replace(new RegExp(`.{${point}}$`), ".$&") : `${digits}`,
      );
      const { values } = await numbers(texts, { scale: Number(`${factor}e-${places}`), decimal: "." });
      expect(values).toEqual(parts.map(([digits, point]) => Number(`${digits * BigInt(factor)}e-${point + places}`)));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("other cells decide what 1.234 means", async () => {
  expect((await numbers(["1.234", "2,5"])).values).toEqual([1234, 2.5]);
  expect((await numbers(["1.234", "2.5"])).values).toEqual([1.234, 2.5]);
  expect((await numbers(["1,234", "1,234,567"])).values).toEqual([1234, 1234567]);
  expect((await numbers(["1.234", "5.678"], { separator: "," })).values).toEqual([1.234, 5.678]);
  const late = await numbers([...new Array(600).fill("1,234"), ...new Array(200).fill("1,5")]);
  expect([late.values[0], late.layout.decimal]).toEqual([1.234, ","]);
});

test("a file that cannot decide is refused until decimal is set", async () => {
  expect(await refusal(numbers(["7", "1.234"]))).toMatchObject({
    rule: "ambiguous-format",
    message: expect.stringContaining('line 3 has "1.234"'),
    remedy: expect.stringContaining("decimal"),
  });
  expect((await refusal(numbers(["1,234"], { separator: "," }))).rule).toBe("ambiguous-format");
  expect((await refusal(numbers(["1.5", "2,5"]))).message).toContain("mixes decimal marks");
  expect((await numbers(["7", "1.234"], { decimal: "," })).values).toEqual([7, 1234]);
});

test("one bad cell decides nothing", async () => {
  for (const [usual, separator] of [
    ["1.234", ","],
    ["1.25", ";"],
  ]) {
    const decoded = await numbers(["1,5", ...new Array(40).fill(usual)], { separator });
    expect(decoded.values.slice(0, 2)).toEqual([Number.NaN, Number(usual)]);
    expect(decoded.describeFault(0)).toContain("decimal mark");
  }
  expect((await refusal(numbers(["1.5", ...new Array(40).fill("12,345")]))).rule).toBe("ambiguous-format");
});
