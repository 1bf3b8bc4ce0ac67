/** A dataset's `watch`: the later files that its path would miss, and that a run is to ask about. */

import { some } from "../../base/text.ts";
import { compilePattern, patternFault } from "../../dataset/pattern.ts";
import type { Draft } from "./draft.ts";
import { matching } from "./inbox.ts";
import { withoutDates } from "./names.ts";
import type { Survey } from "./source.ts";

const ENDING =
  /^(?<stem>.*?)(?<format>\.(?:zip(?=\/|$)|(?:csv|tsv|txt|jsonl?|dbn|parquet|xlsx)(?=(?:\.gz|\.zst)?$)))(?<rest>.*)$/i;

/** One that is a word of a file's own name. */
const NUMBER = /(?<=[-_ ])\d+(?=([-_ .][^/]*)?$)/g;

/** The patterns for a correction, a copy or a further part of a path's files, and for the same packed otherwise. */
function besides(path: string): string[] {
  const { stem: exact, format, rest } = ENDING.exec(path)?.groups ?? {};
  if (exact === undefined) return [];
  const loose = exact.replace(NUMBER, "*").replace(/\*([-_. ]?\*)+/g, "*");
  const stem = patternFault(loose) ? exact : loose;
  const isOpen = /(\*|\{symbol\})$/.test(stem);
  const name = `${stem}${isOpen || patternFault(`${stem}*`) ? "" : "*"}${format}`;
  const isText = /csv|tsv|txt|json|dbn/i.test(format!);
  return (isText ? ["", rest || (/dbn/i.test(format!) ? ".zst" : ".gz")] : [rest]).map((ending) => name + ending);
}

/** Datasets that share a folder have narrow paths, which a later symbol's file may miss. Any may miss a file that is named a little otherwise. */
export function watchTheRest(drafts: Draft[], { inbox, shown }: Survey, skipped: string[]): void {
  const taken = new Set(drafts.flatMap((draft) => draft.taken ?? []));
  const series = new Set([...taken].map(withoutDates));
  const restOf = (patterns: string[]): string[] => matching(inbox, patterns).filter((file) => !taken.has(file));
  // Whoever picks some files from a folder does not want the others.
  const isWanted = (patterns: string[]): boolean => restOf(patterns).every((file) => shown.has(file));
  const loads = compilePattern(drafts.flatMap(({ paths = [] }) => paths)).match;
  /** It is for the file's like of other dates too, unless some of those are loaded. */
  function exceptionFor(name: string): string[] {
    if (loads(name) && loads(name)!.symbol === undefined) return [];
    const isOfSeries = series.has(withoutDates(name));
    return [`!${(isOfSeries ? name : withoutDates(name)).replace(/[{}*]+/g, "*")}`];
  }
  const watched = new Set<string>();
  for (const draft of drafts) {
    const { paths = [], wide = [] } = draft;
    const others = wide.length > 0 && isWanted(wide) ? wide : [];
    const akin = (others.length > 0 ? others : paths)
      .flatMap(besides)
      .filter((own) => !paths.includes(own) && isWanted([own]));
    const patterns = [...new Set([...others, ...akin])].filter((own) => !watched.has(own));
    if (patterns.length === 0) continue;
    for (const own of patterns) watched.add(own);
    const { match } = compilePattern(patterns);
    const members = skipped.filter((name) => !shown.has(name) && match(name));
    const watch = [...patterns, ...new Set([...restOf(patterns), ...members].flatMap(exceptionFor))];
    const source = draft.settings.find(({ key }) => key === "source")!;
    source.value = { ...(source.value as object), watch: watch.length === 1 ? watch[0] : watch };
    if (others.length > 0)
      draft.notes.push(`A run asks about any later file that fits ${some(others)} and that no dataset loads.`);
  }
}
