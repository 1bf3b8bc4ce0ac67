/** What each kind adds to the checks of every table and of every series. A kind's own checks go here. */

import { count } from "../../base/text.ts";
import { type Check, type Failure, MEND, type Terms } from "../../dataset/check.ts";
import type { Frame } from "../../table/frame.ts";
import { failRows } from "./series-checks.ts";

export function kindChecks(kind: string, terms: Terms | undefined): Check[] {
  switch (kind) {
    case "trades":
      return [tradeValues(terms!)];
    case "actions":
      return [distinctRows(), everyRow("has a value that is not positive", ["value"], (value) => value > 0)];
    case "fundamentals":
      return [
        distinctRows(),
        everyRow("lacks a date or its value", ["period_end", "filed_at", "value"], (...all) =>
          all.every(Number.isFinite),
        ),
      ];
    case "securities":
    case "universe":
      return [
        distinctRows(),
        everyRow(
          "has no start, or ends before it",
          ["valid_from", "valid_to"],
          (from, to) => from <= (Number.isNaN(to) ? Infinity : to),
        ),
      ];
    default:
      return [];
  }
}

function valuesCheck(look: Pick<Check, "file" | "slice">): Check {
  const fails = (rows: number): string => `${count(rows, "row")} with impossible or missing values`;
  return { name: "values", passes: "every row's values are possible", fails, remedy: MEND, ...look };
}

function tradeValues({ enforced, overruled }: Terms): Check {
  return valuesCheck({
    slice(slice, fail) {
      const { price, size } = slice.rows;
      const least = enforced.positive && !overruled(slice.session, slice.symbol) ? 0 : -Infinity;
      failRows(slice, fail, (i) =>
        price![i]! > least && size![i]! >= 0 ? undefined : `has price ${price![i]}, size ${size![i]}`,
      );
    },
  });
}

function everyRow(fault: string, names: string[], holds: (...values: number[]) => boolean): Check {
  return valuesCheck({
    file({ key, frame }, fail) {
      const columns = names.map(frame.numbers);
      for (let i = 0; i < frame.rows; i++) {
        if (!holds(...columns.map((column) => column[i]!))) fail(() => about(key, frame, i, fault));
      }
    },
  });
}

/** With no `key`, rows are compared whole. */
export function distinctRows(key?: string[]): Check {
  return {
    name: "duplicates",
    passes: "no row is there twice",
    fails: (rows) => count(rows, "duplicate row"),
    remedy: MEND,
    file({ key: file, frame }, fail) {
      const fields = frame.fields.filter(({ name }) => key?.includes(name) ?? true);
      const columns = fields.map(({ name, type }) =>
        type === "text" || type === "boolean" ? frame.texts(name) : frame.numbers(name),
      );
      const seen = new Set<string>();
      for (let i = 0; i < frame.rows; i++) {
        const row = JSON.stringify(columns.map((column) => column[i]));
        if (seen.has(row)) fail(() => about(file, frame, i, "repeats an earlier one"));
        seen.add(row);
      }
    },
  };
}

function about(file: string, frame: Frame, i: number, fault: string): Failure {
  return { file, symbol: frame.texts("symbol")[i] || undefined, message: `row ${i + 1} ${fault}` };
}
