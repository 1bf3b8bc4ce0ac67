/** What a person finds in `cuarentena/` for one delivery: `problems.json`, and `rows.csv` if it had rows. */

import { groupBy } from "../base/collections.ts";
import { formatDay, formatTime } from "../base/day.ts";
import { sha256 } from "../base/hash.ts";
import { Spool } from "../base/spool.ts";
import { csvCell } from "../base/text.ts";
import type { Dataset, Judged } from "../dataset/kind.ts";
import type { Delivery } from "../dataset/logs.ts";
import { type StoredProblem, toProblem, valueKey } from "../dataset/problem.ts";
import type { SliceVersion } from "../dataset/provenance.ts";
import { quarantinePrefix, rawKey } from "../store/keys.ts";
import type { Entry, StoredObject } from "../store/ports.ts";
import { type Column, NO_INTEGER, type Rows } from "../table/rows.ts";
import type { ColumnSpec } from "../table/table.ts";
import { problemsOf } from "./judged.ts";

type Cell = string | number | null;

/** For a delivery's own errors. The refused rows are as the vendor wrote them. */
export async function quarantineDelivery(
  dataset: Dataset,
  delivery: Entry<Delivery>,
  judged: Judged,
): Promise<StoredObject[]> {
  const errors = problemsOf(judged).filter(({ severity }) => severity === "error");
  if (errors.length === 0) return [];
  return quarantine(dataset, delivery, errors, "line,row", (write) =>
    judged.refusedRows((line, text) => write([line, text])),
  );
}

export function errorsByValue(problems: StoredProblem[]): Map<string, StoredProblem[]> {
  const errors = problems.filter(({ severity }) => severity === "error");
  return groupBy(errors, valueKey);
}

/** For versions of one delivery that were refused for how they compare with others. `blocks` give their rows. */
export function quarantineVersions(
  dataset: Dataset,
  delivery: Entry<Delivery>,
  problems: StoredProblem[],
  blocks: AsyncIterable<[SliceVersion[], Rows]>,
): Promise<StoredObject[]> {
  const { columns } = dataset;
  return quarantine(dataset, delivery, problems, `symbol,${columns.map(({ name }) => name).join()}`, async (write) => {
    for await (const [versions, values] of blocks) {
      let i = 0;
      for (const { symbol, rows } of versions) {
        for (const end = i + rows; i < end; i++)
          write([symbol, ...columns.map(({ name, type }) => cellOf(type, values[name]!, i))]);
      }
    }
  });
}

function cellOf(type: ColumnSpec["type"], column: Column, i: number): Cell {
  if ("codes" in column) return column.values[column.codes[i]!] ?? null;
  const value = column[i]!;
  if (typeof value === "bigint") return value === NO_INTEGER ? null : String(value);
  return Number.isNaN(value)
    ? null
    : type === "timestamp"
      ? formatTime(value)
      : type === "date"
        ? formatDay(value)
        : value;
}

/** Where a person finds a delivery's bytes. Null if they were too many to keep, or must be put together by `barlake raw`. */
export function wholeRawKey(dataset: string, { sha256, delta }: Delivery): string | null {
  return sha256 && !delta ? rawKey(dataset, sha256) : null;
}

async function quarantine(
  { name: dataset, rules }: Dataset,
  { name: file, body }: Entry<Delivery>,
  problems: StoredProblem[],
  header: string,
  listRows: (write: (cells: Cell[]) => void) => Promise<void>,
): Promise<StoredObject[]> {
  const shown = problems.map((problem) => toProblem(rules, problem));
  const command = body.delta && { command: `barlake raw ${dataset} ${body.sha256}` };
  const report = { dataset, file, sha256: body.sha256, raw: wholeRawKey(dataset, body), ...command, problems: shown };
  const json = Buffer.from(`${JSON.stringify(report, null, 2)}\n`);
  const prefix = quarantinePrefix(dataset, file, sha256(json));
  const objects = [{ key: `${prefix}problems.json`, bytes: json }];

  const spool = new Spool();
  let [text, rows] = [`${header}\n`, 0];
  await listRows((cells) => {
    rows++;
    text += `${cells.map(csvCell).join()}\n`;
    if (text.length < 2 ** 18) return;
    spool.append(Buffer.from(text));
    text = "";
  });
  spool.append(Buffer.from(text));
  return rows === 0 ? objects : [...objects, { key: `${prefix}rows.csv`, bytes: spool.finish() }];
}
