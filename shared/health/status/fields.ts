/** The fields that the files of a series have held, and those that two deliveries spell differently. */

import { fingerprintText } from "../../base/hash.ts";
import type { Dataset } from "../../dataset/kind.ts";
import type { Marks, Newest } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { StoredProblem } from "../../dataset/problem.ts";
import { verdict } from "../../dataset/rules.ts";
import { plainName, straysAmong } from "../../judge/spellings.ts";
import { readDocs } from "../../store/doc.ts";

export interface FieldOfFile {
  file: string;
  newest: Newest;
}

export async function readFields(ports: Ports, marks: Marks): Promise<FieldOfFile[]> {
  const files = [...marks.values()].filter(({ body }) => body.newest);
  const docs = files.map(({ body }) => body.newest!);
  return (await readDocs<Newest[]>(ports.store, docs)).flatMap((own, i) =>
    own.map((newest) => ({ file: files[i]!.name, newest })),
  );
}

const REMEDY =
  "If they are one field, deliver it in one spelling and list that under fields. If they are two, list both, or run barlake accept with --file NAME.";

/** Under `fields`, each file has been held against the list. */
export function strayFields({ settings, rules }: Dataset, fields: FieldOfFile[]): StoredProblem[] {
  if ("fields" in settings && settings.fields) return [];
  const names = fields.map(({ newest: [field] }) => field);
  const strays = straysAmong(names, plainName);
  return fields.flatMap(({ file, newest: [field] }) => {
    const usual = strays.get(field);
    if (usual === undefined) return [];
    const message = `${field} may be the field that ${fields[names.indexOf(usual)]!.file} has had as ${usual}`;
    const about = { session: null, symbol: null, file, hash: fingerprintText(`${usual}/${field}`) };
    return verdict(rules, "stray-spelling", message, { remedy: REMEDY }).map((own) => ({ ...about, ...own }));
  });
}
