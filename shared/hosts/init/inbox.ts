/** The files that `init` was shown, the folder that holds them, and the tables in each. */

import fs from "node:fs";
import { basename, dirname, relative, resolve, sep } from "node:path";
import { sum } from "../../base/collections.ts";
import { bytesOf, type Content, fileContent, release } from "../../base/content.ts";
import { UsageError } from "../../base/errors.ts";
import { walk } from "../../base/files.ts";
import { LIMITS } from "../../base/limits.ts";
import { spooled } from "../../base/spool.ts";
import { some } from "../../base/text.ts";
import { compilePattern } from "../../dataset/pattern.ts";
import { refuseForeignZip } from "../../decode/foreign.ts";
import { ChunkReader } from "../../decode/stream.ts";
import { UnreadableFile } from "../../decode/types.ts";
import { unpacked } from "../../decode/unpack.ts";
import { isWorkbook } from "../../decode/xlsx/package.ts";
import { type Entry, entriesOf, isZip } from "../../decode/zip/archive.ts";
import type { Answers } from "./draft.ts";
import { DATE, JOB, LEAN_CONTRACT, symbolIn, withoutDates } from "./names.ts";

/** A file, or a member of a zip. */
export interface Table {
  /** Its path from the inbox, which may go on inside a zip. */
  name: string;
  /** The same from the root, since the folders above may say what it holds. */
  address: string;
  /** The file that it is, or is in. */
  file: string;
  /** Lends `use` its bytes. */
  open<T>(use: (content: Content) => Promise<T>): Promise<T>;
}

export interface Shown {
  /** An absolute path. */
  inbox: string;
  /** By their paths from it. */
  files: string[];
}

export function findFiles(paths: string[], answers: Answers): Shown {
  const files = [...new Set(paths.flatMap(expand))].sort();
  if (files.length === 0) throw new UsageError(`There are no files in ${some(paths)}.`);
  const inbox = aboveDownload(inboxOf(files, answers), paths);
  return { inbox, files: files.map((file) => relative(inbox, file).split(sep).join("/")) };
}

function expand(path: string): string[] {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new UsageError(`${path} does not exist.`);
  if (!stats.isDirectory()) return [resolve(path)];
  const hidden = (name: string): boolean => /(^|\/)\./.test(name);
  // A download that is still being written fits no wildcard.
  const { match } = compilePattern(["*"]);
  const isFinished = (name: string): boolean => match(name.split("/").at(-1)!) !== undefined;
  return walk(path, (folder) => !hidden(folder)).flatMap((name) => (isFinished(name) ? [resolve(path, name)] : []));
}

/** The last folders of a path, from one such as `symbol=NQM4` or `year=2024` on. */
const HIVE_FOLDERS = /[\\/](symbol|ticker|year|month|day|date|hour)=[^\\/]+([\\/]\w+=[^\\/]+)*$/i;

/** The deepest folder that holds them all, and stands above any folder that is named after a date or the symbol. */
function inboxOf(files: string[], { symbol }: Answers): string {
  let inbox = dirname(files[0]!);
  while (!files.every((file) => !relative(inbox, file).startsWith(`..${sep}`))) inbox = dirname(inbox);
  if (HIVE_FOLDERS.test(inbox)) return inbox.replace(HIVE_FOLDERS, "") || inbox;
  const nameless = !symbol && files.every((file) => /[\\/][\d-]+_(trade|quote|openinterest)\.\w+$/.test(file));
  const folder = symbolIn(basename(inbox));
  const isTicker = folder?.isSure && folder.end - folder.start === basename(inbox).length && !symbol;
  const isAbove = nameless || (isTicker && !files.some((file) => symbolIn(basename(file))?.isSure));
  if (isAbove && files.every((file) => dirname(file) === inbox)) return dirname(inbox);
  return inbox.replace(/[\\/](\w+=)?(19|20)\d\d([-\\/]?\d\d){0,2}$/, "") || inbox;
}

/**
 * The next download will stand beside this one's folder. That is a job's, or one with a date in its name that lies
 * inside a folder that was shown.
 */
function aboveDownload(inbox: string, paths: string[]): string {
  const isInside = (folder: string): boolean => paths.some((path) => folder.startsWith(resolve(path) + sep));
  let above = inbox;
  for (let folder = inbox; folder === above || isInside(folder); folder = dirname(folder)) {
    const name = basename(folder);
    if (name.search(JOB) >= 0 || (isInside(folder) && name.search(DATE) >= 0)) above = dirname(folder);
    if (folder === dirname(folder)) break;
  }
  return above;
}

/** The files of the inbox that some paths match. */
export function matching(inbox: string, paths: string[]): string[] {
  const { match, depth } = compilePattern(paths);
  const within = (folder: string): boolean => folder.split("/").length - 1 <= depth;
  return walk(inbox, within)
    .filter((name) => match(name))
    .sort();
}

/** A zip is read by its members if it has several, or if one that is named like it has. */
export async function tablesOf(inbox: string, files: string[]): Promise<Table[]> {
  const contentOf = (file: string): Content => fileContent(resolve(inbox, file));
  const addressOf = (file: string): string => resolve(inbox, file).split(sep).join("/");
  const members = new Map<string, Entry[]>();
  for (const file of files) members.set(file, /\.zip$/i.test(file) ? await membersOf(contentOf(file)) : []);
  const hasSeveral = (file: string): boolean =>
    members.get(file)!.length > 1 || members.get(file)!.some(({ name }) => LEAN_CONTRACT.test(name));
  const entered = new Set(files.filter(hasSeveral).map(withoutDates));
  return files.flatMap((file): Table[] => {
    if (members.get(file)!.length === 0 || !entered.has(withoutDates(file))) {
      return [{ name: file, address: addressOf(file), file, open: (use) => use(contentOf(file)) }];
    }
    return members.get(file)!.map((entry) => ({
      name: `${file}/${entry.name}`,
      address: `${addressOf(file)}/${entry.name}`,
      file,
      async open(use) {
        const content = await spooled(entry.chunks(), undefined);
        return use(content).finally(() => release(content));
      },
    }));
  });
}

/** None for what is no archive of tables. Reading it as one file then says what is wrong with it. */
async function membersOf(content: Content): Promise<Entry[]> {
  try {
    const entries = isZip(await bytesOf(content, 0, 4)) ? await entriesOf(content) : [];
    if (isWorkbook(entries)) return [];
    refuseForeignZip(entries.map(({ name }) => name));
    return sum(entries, ({ size }) => size) > LIMITS.decompressedBytes ? [] : entries;
  } catch (error) {
    if (error instanceof UnreadableFile) return [];
    throw error;
  }
}

/** The first bytes of what a file holds, once it is unpacked. */
export async function headOf(content: Content, length: number): Promise<Buffer> {
  const reader = new ChunkReader(unpacked(content, LIMITS.decompressedBytes));
  return reader.peek(length).finally(() => reader.close());
}

/** The first lines of a file of CSV or JSON Lines that is longer than `length`. */
export async function firstLines(content: Content, length: number): Promise<Buffer | undefined> {
  const head = await headOf(content, length);
  return head.length < length ? undefined : head.subarray(0, head.lastIndexOf("\n") + 1);
}
