/** What the Node peers have in common. Their arguments: SHAPE VENDOR SESSIONS.csv OUT */

import { hash } from "node:crypto";
import fs from "node:fs";

export const [shape, vendor, calendar, out] = process.argv.slice(2);
export const interval = shape === "wide" ? 60_000 : 300_000;

const names = fs.readdirSync(vendor).sort();

/** Small files are taken together, since a query costs more than one of them. Large ones go singly, to save memory. */
export const batches = shape === "wide" ? names.map((name) => [name]) : [names];

export const sessionOf = (name) => name.slice(name.lastIndexOf("_") + 1, -".csv".length);

const deliveries = new Map();

/** Reads a file, and keeps a copy under its hash. */
export function receive(name) {
  const content = fs.readFileSync(`${vendor}/${name}`);
  const sha256 = hash("sha256", content);
  fs.writeFileSync(`${out}/raw/${sha256}`, content);
  deliveries.set(name, { name, sha256, rows: 0, loaded: false });
  return content;
}

export function record(name, rows, loaded) {
  Object.assign(deliveries.get(name), { rows, loaded });
}

export function writeManifest() {
  fs.writeFileSync(`${out}/manifest.json`, JSON.stringify([...deliveries.values()]));
}
