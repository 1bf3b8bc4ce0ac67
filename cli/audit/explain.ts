import { type Day, NO_DAY } from "../../shared/base/day.ts";
import { UsageError } from "../../shared/base/errors.ts";
import { readDate } from "../../shared/base/span.ts";
import { count, shellWord, some } from "../../shared/base/text.ts";
import { chooseNamed, isSourced, tableOf } from "../../shared/config/graph.ts";
import { type DerivedStory, explainWithValues } from "../../shared/history/derived-values.ts";
import { type DecisionStory, type Explanation, explain } from "../../shared/history/explain.ts";
import type { DeliveryStory } from "../../shared/history/explain-deliveries.ts";
import type { RevisionStory } from "../../shared/history/explain-revisions.ts";
import type { Changed } from "../../shared/history/values.ts";
import { rebaseMessage } from "../../shared/partition/basis/problems.ts";
import type { Table } from "../../shared/table/table.ts";
import { withLake } from "../open.ts";
import { type CommonOptions, lakeArgumentsOf } from "../options.ts";
import { problemLines, section } from "../problems.ts";
import { table } from "../table.ts";
import { paint, print, printJson } from "../terminal.ts";
import { plain } from "../text.ts";
import { fitLines, scoreLines } from "./scores.ts";

interface Options extends CommonOptions {
  symbol?: string;
  limit?: number;
}

export async function explainCommand(dataset: string, session: string | undefined, options: Options): Promise<void> {
  const { symbol, limit } = options;
  const explanation = await withLake<Explanation | DerivedStory>(
    { ...options, readOnly: true },
    async ({ config, ports, address }) => {
      const { settings } = chooseNamed(config.datasets, [dataset])[0]!;
      const day = readSession(dataset, tableOf(settings), session);
      const own = { symbol, limit, address };
      return isSourced(settings) ? explain(ports, dataset, day, own) : explainWithValues(ports, dataset, day, own);
    },
  );
  if (options.json) printJson(explanation);
  else print("upstream" in explanation ? derivedLines(explanation, options) : explanationLines(explanation, options));
}

/** Where a delivery's bytes are or, if it is kept as a delta, the command that gives them. */
function whereIs(dataset: string, { raw, sha256 }: Pick<DeliveryStory, "raw" | "sha256">, options: Options): string {
  if (raw || !sha256) return raw ?? "";
  return ["barlake", "raw", dataset, sha256, ...lakeArgumentsOf(options)].map(shellWord).join(" ");
}

function readSession(dataset: string, { unit }: Table, session: string | undefined): Day {
  const day = session === undefined ? undefined : readDate(session, "The session");
  if (unit === "all") return NO_DAY;
  if (day === undefined) throw new UsageError(`Name a session of ${dataset}, such as 2025-06-16.`);
  return day;
}

const NARROW = "raise --limit, or name one symbol with --symbol";

function titleOf({ dataset, session, symbol }: Explanation | DerivedStory): string {
  return paint("bold", plain([dataset, session, symbol].filter(Boolean).join(" ")));
}

function more(left: number, what: string): string[] {
  return left > 0 ? [`  and ${count(left, `more ${what}`)}: ${NARROW}`] : [];
}

function explanationLines(explanation: Explanation, options: Options): string[] {
  const { dataset, symbol, state, rows, problems, deliveries, decisions, revisions, omitted } = explanation;
  const delivered = deliveries.flatMap((story) => deliveryLines(story, whereIs(dataset, story, options)));
  const unknown = symbol === null ? "  None has arrived." : "  None holds this symbol. Symbols are case-sensitive.";
  return [
    `${titleOf(explanation)}: ${count(rows, "row")} in the lake${state ? `; the session is ${state}` : ""}`,
    ...section("Problems that stand", [...problemLines(problems), ...more(omitted.problems, "problem")]),
    ...section("Deliveries", deliveries.length === 0 ? [unknown] : [...delivered, ...more(omitted.files, "file")]),
    ...section("Decisions", decisions.map(decisionLine)),
    ...section("Revisions", revisions.flatMap(revisionLines)),
  ];
}

function indented(lines: string[]): string[] {
  return lines.map((line) => `      ${line}`);
}

function deliveryLines(story: DeliveryStory, raw: string): string[] {
  const { file, seq, knownAt, sha256, rows, symbols, verdict, rowsInLake, problems, repeats } = story;
  const held =
    verdict === "absent"
      ? "lacks these rows"
      : `${count(rows, "row")}${symbols > 1 ? ` of ${count(symbols, "symbol")}` : ""}, ${verdict}`;
  const loaded =
    rowsInLake === 0 ? "" : paint("green", `, ${rowsInLake === rows ? "all" : count(rowsInLake, "row")} in the lake`);
  return [
    `  ${knownAt}  ${plain(file)} #${seq}: ${held}${loaded}`,
    ...indented(
      [
        ...problems.map(
          ({ severity, rule, symbol, message }) =>
            `${severity} ${rule}${symbols > 1 && symbol ? ` ${symbol}` : ""}: ${message}`,
        ),
        ...(sha256 ? [`sha256 ${sha256}`, `raw    ${raw}`] : []),
        ...(repeats > 0
          ? [`delivered ${count(repeats, "more time")} with no change here, last at ${story.lastRepeatAt}`]
          : []),
      ].map(plain),
    ),
  ];
}

function decisionLine({ knownAt, command, symbols, by, reason }: DecisionStory): string {
  return plain(`  ${knownAt}  ${command} ${symbols.length > 0 ? some(symbols) : "the session"}, by ${by}: ${reason}`);
}

function revisionLines(story: RevisionStory): string[] {
  const { revision, knownAt, rows, slices, from, rebased } = story;
  const moves = Object.entries(slices).flatMap(([what, n]) => (n > 0 ? [`${count(n, "slice")} ${what}`] : []));
  const origin = from.length > 0 ? ` from ${some(from)}` : "";
  return [
    plain(`  ${knownAt}  revision ${revision}: ${moves.join(", ")}${origin}; ${count(rows, "row")}`),
    ...indented(rebased.map((rebase) => plain(`${rebase.symbol}: ${rebaseMessage(rebase)}`))),
    ...valueLines(story),
  ];
}

function valueLines({ values, truncated, file }: Changed & { file: string | null }): string[] {
  const cells = (values ?? []).map(({ row, column, old, new: now }) => [
    Object.values(row).join(" "),
    column,
    `${old ?? "none"} -> ${now ?? "none"}`,
  ]);
  return indented([
    ...table([], cells),
    ...(truncated ? [`and more: ${NARROW}`] : []),
    ...(values === null ? ["The values cannot be shown: historial/ is damaged. Run barlake rebuild."] : []),
    ...(file ? [plain(`file   ${file}`)] : []),
  ]);
}

function derivedLines(story: DerivedStory, options: Options): string[] {
  const { kind, symbol, rows, problems, decisions, revisions, upstream, omitted } = story;
  const revised = revisions.flatMap((revision, i) => [
    `  ${revision.knownAt}  revision ${i + 1}: ${count(revision.rows, "row")}`,
    ...valueLines(revision),
  ]);
  const held = (story.contracts ?? []).map(({ root, contract, from, gap, pricedOn }) => {
    const roll = gap === null ? "" : `, at a gap of ${Number(gap.toPrecision(8))} on ${pricedOn}`;
    return plain(`  ${root}: ${contract} from ${from}${roll}`);
  });
  const origins = upstream.flatMap(({ dataset, partition, knownAt, readBy, deliveries }) => [
    `  ${knownAt}  ${dataset} ${partition}, read by ${readBy}`,
    ...indented(deliveries.map((own) => plain(`${own.file} #${own.seq}  ${whereIs(dataset, own, options)}`))),
  ]);
  return [
    `${titleOf(story)}: ${count(rows, "row")} in the lake${symbol ? " for all symbols" : ""}, derived by ${kind}`,
    ...section("Problems that stand", problemLines(problems)),
    ...section("Decisions", decisions.map(decisionLine)),
    ...section("Contracts, from the one held on", held),
    ...section("Scores", (story.scores ?? []).flatMap(scoreLines)),
    ...section("Fits", (story.fits ?? []).flatMap(fitLines)),
    ...section("Revisions", revised),
    ...section("Made from", [...origins, ...more(omitted, "file")]),
  ];
}
