/** The checks that a dataset of any kind gets. */

import { count } from "../../base/text.ts";
import type { Check } from "../../dataset/check.ts";
import { findUnpublished } from "../../ingest/publish.ts";
import { lakeKey } from "../../store/keys.ts";
import type { Inspection } from "./types.ts";

export function tableChecks(inspection: Inspection): Check[] {
  return [readable, schema, utc, hashes, strays].map((make) => make(inspection));
}

function readable({ publishers, readings }: Inspection): Check {
  return {
    name: "readable",
    passes: "every file is Parquet",
    fails: (files) => `${count(files, "file")} cannot be read`,
    finish(fail) {
      for (const { key, stray } of publishers[0]!.shown) {
        if (readings.get(key)?.readable || (stray && !key.endsWith(".parquet"))) continue;
        fail(() => ({ file: key, message: "is not Parquet, or is corrupt" }));
      }
    },
  };
}

function schema({ table }: Inspection): Check {
  const wanted = new Map<string, string>(table.columns.map(({ name, type }) => [name, type]));
  return {
    name: "schema",
    passes: "every file has the table's columns and types",
    fails: (files) => `${count(files, "file")} with other columns or types`,
    file({ key, frame: { fields }, firstRow }, fail) {
      if (firstRow > 0) return;
      const names = fields.map(({ name }) => name);
      const faults = [
        ...[...wanted.keys()].filter((name) => !names.includes(name)).map((name) => `lacks ${name}`),
        ...fields.flatMap(({ name, type }) => {
          if (!wanted.has(name)) return [`has an extra column ${name}`];
          return wanted.get(name) === type ? [] : [`has ${name} as ${type}, not ${wanted.get(name)}`];
        }),
      ];
      // Athena may match columns by position.
      if (faults.length === 0 && names.join() !== [...wanted.keys()].join())
        faults.push("has its columns out of order");
      if (faults.length > 0) fail(() => ({ file: key, message: faults.slice(0, 5).join("; ") }));
    },
  };
}

const UTC = ["UTC", "Etc/UTC", "+00:00"];

function utc(): Check {
  return {
    name: "utc",
    passes: "every time is in UTC",
    fails: (files) => `${count(files, "file")} with times that are not in UTC`,
    file({ key, frame, firstRow }, fail) {
      const odd = frame.fields.find(({ type, zone }) => type === "timestamp" && !UTC.includes(zone ?? ""));
      if (odd && firstRow === 0)
        fail(() => ({ file: key, message: `${odd.name} ${odd.zone ? `is in ${odd.zone}` : "has no time zone"}` }));
    },
  };
}

const DIFFERS = "differs from the manifest";

function hashes({ ports, name, lost, expected, readings }: Inspection): Check {
  return {
    name: "hashes",
    passes: "every file is the one that the manifest names",
    fails: (files) => `${count(files, "file")} missing or changed`,
    remedy:
      "Run barlake run to put back a file of lago/, or barlake rebuild for one of historial/ or crudo/. Restore one of modelos/ from a backup.",
    async finish(fail) {
      const heads = new Map([...expected].map(([partition, file]) => [partition, { file }]));
      const unpublished = await findUnpublished(ports, name, [...heads.keys()], heads);
      const faults = new Map(unpublished.map(({ key, shown }) => [key, shown ? DIFFERS : "is missing"]));
      // The bytes that were read count for more than the MD5 that the store remembers.
      for (const [partition, file] of expected) {
        const key = lakeKey(name, partition);
        if (readings.has(key) && readings.get(key)!.sha256 !== file.sha256) faults.set(key, DIFFERS);
      }
      for (const key of await lost()) faults.set(key, "is missing or damaged");
      for (const [file, message] of faults) fail(() => ({ file, message }));
    },
  };
}

function strays({ name, publishers }: Inspection): Check {
  return {
    name: "strays",
    passes: "there are no other files",
    fails: (files) => `${count(files, "file")} that the manifest does not name`,
    remedy: `Move them away, or run barlake rebuild ${name}, which moves them to cuarentena/.`,
    finish(fail) {
      for (const { key, stray } of publishers.flatMap(({ shown }) => shown)) {
        if (stray) fail(() => ({ file: key, message: "is not in the manifest" }));
      }
    },
  };
}
