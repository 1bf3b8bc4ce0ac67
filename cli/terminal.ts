/** Where a command's words go: results to standard output, progress and notes to standard error. */

import type { Writable } from "node:stream";
import { styleText } from "node:util";

export type Stream = Writable & { isTTY?: boolean; columns?: number };

export interface Streams {
  stdout: Stream;
  stderr: Stream;
}

export interface Terminal extends Streams {
  attention: boolean;
  /** The first failure to write to standard output. */
  broken?: NodeJS.ErrnoException;
}

/** The reader of standard output has left. The command ends quietly. */
export class OutputClosed extends Error {}

/** One command runs at a time. An AsyncLocalStorage would slow every promise of a load. */
let current: Terminal;

export function withTerminal<T>(streams: Streams, use: (terminal: Terminal) => T): T {
  current = { ...streams, attention: false };
  return use(current);
}

export function terminal(): Terminal {
  return current;
}

/** Makes the exit status 1: the command worked, and the data needs a person. */
export function needsAttention(needs = true): void {
  terminal().attention ||= needs;
}

function send(text: string | Uint8Array, done?: () => void): void {
  const own = terminal();
  own.stdout.write(text, (error) => {
    if (error) own.broken ??= error;
    done?.();
  });
}

/** Prints lines as they are. Pass vendors' text through `plain` or `table` first. */
export function print(lines: string | string[] = ""): void {
  const all = [lines].flat();
  if (all.length > 0) send(`${all.join("\n")}\n`);
}

export function printJson(value: unknown): void {
  print(inertJson(JSON.stringify(value, null, 2)));
}

/** JSON escapes the low control characters, but terminals also obey the high ones. */
export function inertJson(json: string): string {
  return json.replace(/[\u007f-\u009f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}

/** For long output: waits until the reader has taken the text, and throws once it cannot. */
export async function write(text: string | Uint8Array): Promise<void> {
  await new Promise<void>((resolve) => send(text, resolve));
  const { broken } = terminal();
  if (broken?.code === "EPIPE") throw new OutputClosed();
  if (broken) throw new Error(`The output could not be written: ${broken.message}`);
}

export function flush(): Promise<void> {
  return write("");
}

/** A line for standard error. */
export function note(line: string): void {
  terminal().stderr.write(`${line}\n`);
}

export type Style = "bold" | "dim" | "red" | "yellow" | "green" | "cyan";

/** Colours text for standard output, if that is a terminal and NO_COLOR is not set. */
export function paint(style: Style, text: string): string {
  const wanted = terminal().stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return wanted ? styleText(style, text, { validateStream: false }) : text;
}

/** Runs one command line, and returns its exit status. */
export type Main = (args: string[], streams: Streams) => Promise<number>;
