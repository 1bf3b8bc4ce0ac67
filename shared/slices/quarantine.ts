import { sha256 } from "../hash.ts";
import type { Finding } from "../rules/finding.ts";
import { toProblem } from "../rules/problem.ts";
import { quarantinePrefix, rawKey } from "../storage/keys.ts";
import type { StoredObject } from "../storage/ports.ts";
import { csvCell } from "../text.ts";

/** What a person finds in `cuarentena/` for one delivery: `problems.json`, and `rows.csv` if it had rows. */
export function quarantine(
  dataset: string,
  delivery: { name: string; sha256: string | null },
  findings: Finding[],
  rows: { header: string; cells: Iterable<(string | number | null)[]> },
): StoredObject[] {
  const report = {
    dataset,
    file: delivery.name,
    sha256: delivery.sha256,
    raw: delivery.sha256 && rawKey(dataset, delivery.sha256),
    problems: findings.map(toProblem),
  };
  const problems = Buffer.from(`${JSON.stringify(report, null, 2)}\n`);
  const prefix = quarantinePrefix(dataset, delivery.name, sha256(problems));
  const objects = [{ key: `${prefix}problems.json`, bytes: problems }];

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
