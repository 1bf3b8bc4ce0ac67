/** The fields that two deliveries spell differently. */

import { fingerprintText } from "../../base/hash.ts";
import type { Dataset } from "../../dataset/kind.ts";
import type { Marks } from "../../dataset/logs.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { StoredProblem } from "../../dataset/problem.ts";
import { verdict } from "../../dataset/rules.ts";
import { plainName, straysAmong } from "../../judge/spellings.ts";
import { readDocs } from "../../store/doc.ts";

const REMEDY =
  "If they are one field, deliver it in one spelling and list that under fields. If they are two, list both, or run barlake accept with --file NAME.";

export async function readStrayFields(
  ports: Ports,
  { settings, rules }: Dataset,
  marks: Marks,
): Promise<StoredProblem[]> {
  // Under `fields`, each file has been held against the list.
  if ("fields" in settings && settings.fields) return [];
  const files = [...marks.values()].filter(({ body }) => body.fields);
  const lists = await readDocs(
    ports.store,
    files.map(({ body }) => body.fields!),
  );
  const strays = straysAmong(lists.flat(), plainName);
  const fileWith = new Map([...strays.values()].map((usual) => [usual, lists.findIndex((own) => own.includes(usual))]));
  return files.flatMap(({ name: file }, i) =>
    lists[i]!.flatMap((field) => {
      const usual = strays.get(field);
      if (usual === undefined) return [];
      const message = `${field} may be the field that ${files[fileWith.get(usual)!]!.name} has had as ${usual}`;
      const about = { session: null, symbol: null, file, hash: fingerprintText(`${usual}/${field}`) };
      return verdict(rules, "stray-spelling", message, { remedy: REMEDY }).map((own) => ({ ...about, ...own }));
    }),
  );
}
