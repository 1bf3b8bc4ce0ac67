/**
 * The members of a zip, read as one file. Each has its own format, header and style. One that is cut or unreadable
 * refuses the archive: its missing rows could be of any slice.
 */

import type { Content } from "../../base/content.ts";
import { HELD, LIMITS } from "../../base/limits.ts";
import {
  emptyFile,
  excerpt,
  mebibytes,
  NO_RECORDS,
  NO_ROWS,
  RESEND,
  tooLarge,
  tooMany,
  truncated,
  unreadable,
} from "../messages.ts";
import { decodeTable, type Ending, type Pass, quoteTable, refuseExcess, scanTable } from "../passes.ts";
import type { Style } from "../reading.ts";
import { nameOfLine } from "../table.ts";
import type { Block, BlockSink, Decoded, DecodeOptions, Layout, Scanned } from "../types.ts";
import { FAULT, UnreadableFile } from "../types.ts";
import { Codes, joinBlocks } from "./blocks.ts";
import { type Member, withMembers } from "./choose.ts";
import { Timing } from "./timing.ts";

/** A member that gave rows. Its lines are those after `linesBefore`, up to `lastLine`. */
interface Read {
  index: number;
  name: string;
  layout: Layout;
  hasBreak: boolean | undefined;
  rowsBefore: number;
  linesBefore: number;
  lastLine: number;
}

/** The archive's rows so far. */
class Joining {
  readonly read: Read[] = [];
  rows = 0;
  private lastLine = 0;
  private before = { rowsBefore: 0, linesBefore: 0 };
  private cutLine: number | undefined;
  /** What is wrong with the first member that has nothing in it. */
  private blank: string | undefined;
  private first: { name: string; fields: string[] } | undefined;
  private readonly codes = new Codes();

  /** Undefined for a member with no rows. */
  async unlessEmpty<T>(member: Member, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof UnreadableFile) || error.rule !== "empty-file") throw within(member, error);
      if (error.message !== NO_ROWS && error.message !== NO_RECORDS) this.blank ??= messageIn(member, error);
      return undefined;
    }
  }

  /** A copy of a member's block, as part of the archive. */
  adopt({ name, symbol }: Member, own: Block): Block {
    const named: Block["texts"] =
      symbol === undefined ? {} : { symbol: { values: [symbol], codes: new Int32Array(own.rows) } };
    const block = this.codes.adopt({ ...own, texts: { ...named, ...own.texts } }, this.before.linesBefore);
    this.requireSameFields(name, [...Object.keys(block.numbers), ...Object.keys(block.texts)]);
    if (own.faults.at(-1) === FAULT.cut) this.cutLine = own.lines.at(-1);
    this.rows += block.rows;
    this.lastLine = block.lines.at(-1) ?? this.lastLine;
    refuseExcess(this.rows, this.lastLine, this.codes.texts);
    block.undated = own.undated;
    return block;
  }

  endMember(index: number, { name }: Member, { layout, hasBreak }: Ending & { layout: Layout }): void {
    if (this.cutLine !== undefined)
      throw truncated(`${nameOfLine(layout.format, this.cutLine)} of ${excerpt(name)} is cut off in mid-row`);
    this.read.push({ index, name, layout, hasBreak, ...this.before, lastLine: this.lastLine });
    this.before = { rowsBefore: this.rows, linesBefore: this.lastLine };
  }

  finish(): Pick<Scanned, "layout" | "placeOf" | "memberOf"> {
    const { read } = this;
    if (read.length === 0) throw emptyFile("the zip archive's members have no rows");
    // It is no `empty-file`, which a day without trading excuses: the other members' rows would be lost.
    if (this.blank) throw unreadable(this.blank, `${RESEND} If it has no rows, take it out of the archive.`);
    // A row that is cut within its last value looks whole. Only the other members show that it is not.
    const [ended, unended] = [true, false].map((is) => read.filter(({ hasBreak }) => hasBreak === is)) as [
      Read[],
      Read[],
    ];
    if (unended.length > 0 && ended.length >= unended.length) {
      throw new UnreadableFile(
        "truncated-file",
        `${excerpt(unended[0]!.name)} ends without a line break, unlike other members, so its last row may be cut off`,
        `${RESEND} If the row is whole, end it with a line break.`,
      );
    }
    const memberOf = (line: number): number => lastWhere(read, ({ linesBefore }) => linesBefore < line);
    return {
      memberOf: read.length > 1 ? memberOf : undefined,
      layout: { ...read[0]!.layout, ...(read.some(({ layout }) => layout.undated) && { undated: true }) },
      placeOf(line) {
        const { name, layout, linesBefore } = read[memberOf(line)]!;
        return `${nameOfLine(layout.format, line - linesBefore)} of ${excerpt(name)}`;
      },
    };
  }

  private requireSameFields(name: string, fields: string[]): void {
    this.first ??= { name, fields };
    const { first } = this;
    const odd = [...fields, ...first.fields].find((field) => fields.includes(field) !== first.fields.includes(field));
    if (odd === undefined) return;
    throw new UnreadableFile(
      "columns",
      `there is ${fields.includes(odd) ? "a" : "no"} column for ${odd}, unlike in ${excerpt(first.name)}`,
      `Narrow the source's path to members with the same columns, or set columns: { ${odd}: null }.`,
    );
  }
}

/** By bisection: `holds` must be true of the first items and false of the rest. */
function lastWhere<T>(items: T[], holds: (item: T) => boolean): number {
  let [low, high] = [0, items.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (holds(items[middle]!)) low = middle;
    else high = middle - 1;
  }
  return low;
}

function messageIn({ name }: Member, { message }: UnreadableFile): string {
  return `in ${excerpt(name)}, ${message}`;
}

function within(member: Member, error: unknown): unknown {
  return error instanceof UnreadableFile
    ? new UnreadableFile(error.rule, messageIn(member, error), error.remedy)
    : error;
}

export function decodeMembers(file: Content, options: DecodeOptions): Promise<Decoded> {
  const { bytes: most, rows: mostRows } = LIMITS.whole;
  return withMembers(file, options, most, async (members) => {
    const joining = new Joining();
    const [blocks, tables]: [Block[], Decoded[]] = [[], []];
    let held = 0;
    for (const [index, member] of members.entries()) {
      const decoded = await joining.unlessEmpty(member, async () => {
        const own = await decodeTable(await member.input(), member.options);
        blocks.push(joining.adopt(member, own));
        return own;
      });
      if (!decoded) continue;
      joining.endMember(index, member, decoded);
      tables.push(decoded);
      held += decoded.heldBytes;
      if (held > most) throw tooLarge(`the members take more than the limit of ${mebibytes(most)}`);
      if (joining.rows > mostRows) throw tooMany("rows", mostRows);
    }
    const { read } = joining;
    const ask = (what: "describeFault" | "rowText") => (row: number) => {
      const at = lastWhere(read, ({ rowsBefore }) => rowsBefore <= row);
      return tables[at]![what](row - read[at]!.rowsBefore);
    };
    return { ...joining.finish(), ...joinBlocks(blocks), describeFault: ask("describeFault"), rowText: ask("rowText") };
  });
}

export async function scanMembers(file: Content, options: DecodeOptions, begin: () => BlockSink): Promise<Scanned> {
  const lend = <T>(use: (members: Member[], names: string[]) => Promise<T>): Promise<T> =>
    withMembers(file, options, LIMITS.decompressedBytes, use);
  const styles = new Map<number, Style>();
  const { read, names, ...whole } = await lend(async (members, names) => {
    async function passOver(order: number[], field?: string): Promise<Passed> {
      const timing = field === undefined || order.length < 2 ? undefined : new Timing(field);
      const done = await pass(members, order, styles, begin(), timing);
      if (!done) return passOver(order, field);
      const byTime = timing?.reorder(order);
      return byTime ? passOver(byTime) : done;
    }
    return { ...(await passOver([...members.keys()], options.membersBy)), names };
  });
  const quote: Scanned["quote"] = (isWanted, upTo, visit) =>
    lend(async (members) => {
      for (const { index, linesBefore, lastLine } of read) {
        let last = Math.min(lastLine, upTo);
        while (last > linesBefore && !isWanted(last)) last--;
        if (last <= linesBefore) continue;
        const member = members[index]!;
        await quoteTable(
          await member.input(),
          member.options,
          styles.get(index)!,
          (line) => isWanted(linesBefore + line),
          last - linesBefore,
          (found) => visit({ ...found, line: linesBefore + found.line }),
        ).catch((error) => Promise.reject(within(member, error)));
      }
    });
  const sizes = read.map(({ name, rowsBefore }, i) => ({
    name,
    rows: (read[i + 1]?.rowsBefore ?? whole.rows) - rowsBefore,
  }));
  return { ...whole, members: { read: sizes, names }, seams: undefined, quote };
}

type Passed = Pick<Scanned, "rows" | "layout" | "placeOf" | "memberOf"> & { read: Read[] };

/** Adds to `styles`. Undefined if it must begin again, since rows were given out in a style that proved wrong. */
async function pass(
  members: Member[],
  order: number[],
  styles: Map<number, Style>,
  take: BlockSink,
  timing: Timing | undefined,
): Promise<Passed | undefined> {
  const joining = new Joining();
  // Each block that is not the last is sorted and spilled, so small members share one.
  let [waiting, waitingRows]: [Block[], number] = [[], 0];
  const sinkOf = (index: number) => (): BlockSink => async (own) => {
    if (own.rows === 0) return;
    if (waitingRows + own.rows > HELD.runRows) {
      await take(joinBlocks(waiting), false);
      [waiting, waitingRows] = [[], 0];
    }
    const block = joining.adopt(members[index]!, own);
    timing?.see(index, block);
    waiting.push(block);
    waitingRows += own.rows;
  };
  for (const index of order) {
    const [member, before] = [members[index]!, joining.rows];
    const scan = (style?: Style): Promise<Pass | Style | undefined> =>
      joining.unlessEmpty(member, async () => scanTable(await member.input(), member.options, sinkOf(index), style));
    let result = await scan(styles.get(index));
    if (result && !("layout" in result)) {
      styles.set(index, result);
      if (joining.rows > before) return undefined;
      result = await scan(result);
    }
    if (!result) continue;
    styles.set(index, (result as Pass).style);
    joining.endMember(index, member, result as Pass);
  }
  const whole = joining.finish();
  await take(joinBlocks(waiting), true);
  return { ...whole, rows: joining.rows, read: joining.read };
}
