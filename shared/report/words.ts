import { formatTime } from "../base/day.ts";
import type { Dataset } from "../dataset/kind.ts";

/** `2025-07-11 22:30 UTC`. */
export function moment(time: number): string {
  return `${formatTime(time).slice(0, 16).replace("T", " ")} UTC`;
}

/** A vendor decides how long its headers and cells are, but not how long the page is. */
export function clipped(text: string, most = 400): string {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

/** What its rows are called, in a heading. */
export function rowsOf({ kind }: Dataset): string {
  return `${capitalised(kind.rowName)}s`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
