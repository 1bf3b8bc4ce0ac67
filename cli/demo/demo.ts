import fs from "node:fs";
import { join, resolve } from "node:path";
import { RunError, UsageError } from "../../shared/base/errors.ts";
import { unlessMissing, walk } from "../../shared/base/files.ts";
import { sha256 } from "../../shared/base/hash.ts";
import { shellWord } from "../../shared/base/text.ts";
import { chooseDatasets } from "../../shared/config/graph.ts";
import { listManifest } from "../../shared/health/status/listing.ts";
import { withLake } from "../open.ts";
import type { CommonOptions } from "../options.ts";
import { type Main, paint, print, terminal } from "../terminal.ts";
import { CONFIG, DEFECTS, type VendorFile, vendorFiles } from "./vendor.ts";

const REPORT = "report.html";

const SQL = "select count(*) as bars, count(distinct session) as sessions, min(low), max(high) from nova_5min";

/** Tells the story with the real commands. */
export async function demoCommand(main: Main, dir: string, options: CommonOptions): Promise<void> {
  if (options.config !== undefined || options.stack !== undefined) {
    throw new UsageError("demo writes its own barlake.yaml in a folder. Name the folder: barlake demo DIR.");
  }
  const files = vendorFiles();
  const config = join(dir, "barlake.yaml");
  const deliver = (name: string, text: string): void => fs.writeFileSync(join(dir, "vendor", name), text);
  const barlake = (...args: string[]): Promise<void> => show(main, config, args);
  clear(dir, files);
  fs.mkdirSync(dir, { recursive: true });
  fs.writeFileSync(config, CONFIG);
  fs.mkdirSync(join(dir, "vendor"));

  print(paint("bold", "1. A vendor with defects"));
  for (const { name, first } of files) if (first) deliver(name, first);
  print([
    `It sends NOVA's 5-minute bars, a file per session. New York had ${files.length} sessions from 16 June to 11 July 2025:`,
    "it was closed on 19 June and 4 July, and closed early on 3 July. Four deliveries are wrong.",
    ...Object.entries(DEFECTS).map(([date, { what }]) => `  ${date}  ${what}`),
  ]);

  chapter("2. The first run loads the good, and sets the bad aside with its reasons");
  await barlake("run");
  await barlake("check");

  chapter("3. Running again changes nothing");
  const before = await fingerprint(config);
  await barlake("run");
  if (before !== (await fingerprint(config))) throw new RunError("The second run changed the lake.");
  print("The lake and its manifest are unchanged, to the byte.");

  chapter("4. The vendor corrects three files and sends the fourth");
  for (const { name, first, correct } of files) if (first !== correct) deliver(name, correct);
  await barlake("run");
  await barlake("query", SQL);
  await barlake("check");
  await barlake("report", "--out", join(dir, REPORT));

  chapter("5. It is yours to go on with");
  print([
    `  cd ${shellWord(dir)}`,
    "  barlake status",
    "  barlake explain nova_5min 2025-06-26     # both deliveries of that day, and their verdicts",
    "Any Parquet reader can read lake/lago/nova_5min. For files of your own, start with barlake init FILE.",
    "",
    `Open the report: ${resolve(dir, REPORT)}`,
  ]);
}

function chapter(title: string): void {
  print(["", paint("bold", title)]);
}

/** Runs a command as if it were typed in the demo's folder. */
async function show(main: Main, config: string, args: string[]): Promise<void> {
  print(paint("cyan", `$ barlake ${args.map(shellWord).join(" ")}`));
  const { stdout, stderr } = terminal();
  const status = await main([...args, "--config", config], { stdout, stderr });
  if (status > 1) throw new RunError(`The demo stopped because barlake ${args[0]} failed.`);
  if (status === 1) print(paint("dim", "(exit status 1: the data needs attention)"));
}

/** Of every file in `lago/`, and of what `barlake manifest` prints. */
function fingerprint(config: string): Promise<string> {
  return withLake({ config }, async ({ ports, config: { lake, datasets } }) => {
    const files = walk(lake, () => true, "lago/").map((key) => [key, sha256(fs.readFileSync(join(lake, key)))]);
    return JSON.stringify([files.sort(), await listManifest(ports, chooseDatasets(datasets))]);
  });
}

/** Removes an earlier demo. A folder that holds anything else, or a demo that has become a project, is left alone. */
function clear(dir: string, files: VendorFile[]): void {
  const list = (folder: string): string[] => unlessMissing(() => fs.readdirSync(folder)) ?? [];
  const refuse = (why: string): never => {
    throw new UsageError(`${resolve(dir)} ${why}, so the demo leaves it alone. Name a new folder: barlake demo DIR.`);
  };
  if (fs.statSync(dir, { throwIfNoEntry: false })?.isDirectory() === false) refuse("is a file");
  const entries = list(dir).filter((name) => !name.startsWith("."));
  if (entries.length === 0) return;
  const config = unlessMissing(() => fs.readFileSync(join(dir, "barlake.yaml"), "utf8"));
  if (config !== CONFIG) refuse(config === undefined ? "is not empty" : "has a barlake.yaml that is not the demo's");
  const own = new Set(files.map(({ name }) => name));
  const added = list(join(dir, "vendor")).find((name) => !own.has(name) && !name.startsWith("."));
  if (added) refuse(`holds vendor/${added}, which is not the demo's`);
  for (const name of ["lake", "vendor", REPORT]) fs.rmSync(join(dir, name), { recursive: true, force: true });
}
