/** The layers of shared/ are those that docs/architecture.md lists, and imports follow them. */

import fs from "node:fs";
import { dirname, join, posix } from "node:path";
import { expect, test } from "vitest";
import { filesUnder } from "../support/project.ts";

const ROOT = join(import.meta.dirname, "../..");
const PAGE = fs.readFileSync(join(ROOT, "docs/architecture.md"), "utf8");
const LAYERS = [...PAGE.matchAll(/^\| \[`(\w+)`\]\(\.\.\/shared\/\1\) \|/gm)].map(([, layer]) => layer);

/** Every relative import, whether of values or types, static or lazy. */
function importsIn(file, text) {
  const found = text.matchAll(/(?:\bfrom |\bimport\(?\s*)"(\.[^"]*\.ts)"/g);
  return [...found].map(([, path]) => posix.join(dirname(file), path));
}

const SOURCES = new Map(
  ["shared", "cli", "lambdas", "infra"]
    .flatMap((folder) => filesUnder(join(ROOT, folder)).map((path) => `${folder}/${path}`))
    .map((file) => [file, fs.readFileSync(join(ROOT, file), "utf8")]),
);
const IMPORTS = new Map([...SOURCES].map(([file, text]) => [file, importsIn(file, text)]));

/** What is outside the layers, such as cli/ and the library's index, comes after them all. */
function rankOf(file) {
  const [top, layer] = file.split("/");
  return top === "shared" && LAYERS.includes(layer) ? LAYERS.indexOf(layer) : LAYERS.length;
}

function wrongWay(imports) {
  return [...imports].flatMap(([file, targets]) =>
    targets.filter((target) => rankOf(target) > rankOf(file)).map((target) => `${file} imports ${target}`),
  );
}

function cycles(imports) {
  const [found, done] = [[], new Set()];
  const visit = (file, path) => {
    if (path.includes(file)) found.push([...path.slice(path.indexOf(file)), file].join(" imports "));
    if (path.includes(file) || done.has(file)) return;
    for (const target of imports.get(file) ?? []) visit(target, [...path, file]);
    done.add(file);
  };
  for (const file of imports.keys()) visit(file, []);
  return found;
}

test("every folder of shared/ is a layer", () => {
  expect(fs.readdirSync(join(ROOT, "shared")).sort()).toEqual([...LAYERS, "index.ts"].sort());
});

test("a layer imports only from those above it", () => {
  expect(wrongWay(IMPORTS)).toEqual([]);
});

test("no files import each other in a cycle", () => {
  expect(cycles(IMPORTS).slice(0, 5)).toEqual([]);
});

test("an import of each form is caught", () => {
  const text = 'import type { A } from "../run/a.ts";\nexport * from "../../cli/b.ts";\nawait import(\n"./c.ts");';
  const planted = new Map([
    ["shared/base/x.ts", importsIn("shared/base/x.ts", text)],
    ["shared/base/c.ts", ["shared/base/x.ts"]],
  ]);
  expect(wrongWay(planted)).toEqual(["shared/base/x.ts imports shared/run/a.ts", "shared/base/x.ts imports cli/b.ts"]);
  expect(cycles(planted)).toEqual(["shared/base/x.ts imports shared/base/c.ts imports shared/base/x.ts"]);
});

test("only the two lists of kinds reach into a kind's folder", () => {
  // `skill` is no kind, but what several share.
  const ofKind = /^shared\/(kinds|derive)\/(?!skill\/)\w+\//;
  // `init` drafts a dataset of bars, and so reads files as that kind does. `skill` reads panels and predictions.
  const allowed = /^shared\/(kinds\/kinds\.ts|derive\/kinds\.ts|derive\/skill\/|hosts\/init\/)/;
  const generic = [...IMPORTS].filter(
    ([file]) => file !== "shared/index.ts" && !ofKind.test(file) && !allowed.test(file),
  );
  expect(generic.filter(([, targets]) => targets.some((target) => ofKind.test(target)))).toEqual([]);
});

test("every file that the architecture page names exists", () => {
  const named = [...PAGE.matchAll(/`((?:[\w-]+\/)+[\w.-]+\.ts)`/g)].map(([, path]) => path);
  const exists = (path) => [path, `shared/${path}`].some((own) => fs.existsSync(join(ROOT, own)));
  expect(named.length).toBeGreaterThan(20);
  expect(named.filter((path) => !path.includes("NAME") && !exists(path))).toEqual([]);
});
