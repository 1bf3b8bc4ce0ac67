import { groupBy } from "../base/collections.ts";
import { formatDay, formatTime } from "../base/day.ts";
import { sha256 } from "../base/hash.ts";
import { csvCell } from "../base/text.ts";
import type { Dataset, Judged } from "../dataset/kind.ts";
import type { Delivery } from "../dataset/logs.ts";
import { type StoredProblem, toProblem, valueKey } from "../dataset/problem.ts";
import { type SliceVersion, textsOf } from "../dataset/provenance.ts";
import { quarantinePrefix, rawKey } from "../store/keys.ts";
import type { Entry, StoredObject } from "../store/ports.ts";
import type { Rows } from "../table/rows.ts";
import { problemsOf } from "./judged.ts";

type Cells = Iterable<(string | number | null)[]>;

/** What a delivery's own errors put in `cuarentena/`: the refused rows as the vendor wrote them. */
export function quarantineDelivery(dataset: Dataset, { name, body }: Entry<Delivery>, judged: Judged): StoredObject[] {
  const errors = problemsOf(judged).filter(({ severity }) => severity === "error");
  if (errors.length === 0) return [];
  const rows = { header: "line,row", cells: refusedCells(judged) };
  return quarantine(dataset, { name, sha256: body.sha256 }, errors, rows);
}

export function errorsByValue(problems: StoredProblem[]): Map<string, StoredProblem[]> {
  const errors = problems.filter(({ severity }) => severity === "error");
  return groupBy(errors, valueKey);
}

/** What goes to `cuarentena/` for versions of one delivery that were refused for how they compare with others. */
export function quarantineVersions(
  dataset: Dataset,
  versions: SliceVersion[],
  errors: Map<string, StoredProblem[]>,
  values: Rows,
): StoredObject[] {
  const problems = versions.flatMap((version) => errors.get(valueKey(version))!);
  const rows = { header: `symbol,${dataset.columns.join()}`, cells: rowsOf(dataset, versions, values) };
  return quarantine(dataset, versions[0]!.part, problems, rows);
}

/** What a person finds in `cuarentena/` for one delivery: `problems.json`, and `rows.csv` if it had rows. */
function quarantine(
  { name: dataset, rules }: Dataset,
  delivery: { name: string; sha256: string | null },
  problems: StoredProblem[],
  rows: { header: string; cells: Cells },
): StoredObject[] {
  const report = {
    dataset,
    file: delivery.name,
    sha256: delivery.sha256,
    raw: delivery.sha256 && rawKey(dataset, delivery.sha256),
    problems: problems.map((problem) => toProblem(rules, problem)),
  };
  const json = Buffer.from(`${JSON.stringify(report, null, 2)}\n`);
  const prefix = quarantinePrefix(dataset, delivery.name, sha256(json));
  const objects = [{ key: `${prefix}problems.json`, bytes: json }];

  const chunks: Buffer[] = [];
  let text = "";
  for (const row of rows.cells) {
    text += `${row.map(csvCell).join()}\n`;
    if (text.length < 1 << 20) continue;
    chunks.push(Buffer.from(text));
    text = "";
  }
  if (text === "" && chunks.length === 0) return objects;
  const bytes = Buffer.concat([Buffer.from(`${rows.header}\n`), ...chunks, Buffer.from(text)]);
  return [...objects, { key: `${prefix}rows.csv`, bytes }];
}

function* refusedCells(judged: Judged): Cells {
  for (const { line, text } of judged.refusedRows()) yield [line, text];
}

function* rowsOf({ table, columns }: Dataset, versions: SliceVersion[], values: Rows): Cells {
  const texts = textsOf(versions);
  const show: Record<string, (value: number) => string | undefined> = {
    timestamp: formatTime,
    date: formatDay,
    text: (code) => texts.get(code),
  };
  const shows = columns.map((column) => show[table.columns.find(({ name }) => name === column)!.type]);
  let i = 0;
  for (const { symbol, rows } of versions) {
    for (const end = i + rows; i < end; i++) {
      const cells = columns.map((name) => values[name]![i]!);
      yield [symbol, ...cells.map((value, column) => (Number.isNaN(value) ? null : (shows[column]?.(value) ?? value)))];
    }
  }
}
