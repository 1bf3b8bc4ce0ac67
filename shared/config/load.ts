import { readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Document, isMap, isNode, isPair, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { UsageError } from "../base/errors.ts";
import { unlessMissing } from "../base/files.ts";
import { type ConfigIssue, explainIssues } from "./issues.ts";
import { type Config, resolveConfig } from "./resolve.ts";
import { configSchema } from "./schema.ts";

/** Reads and checks a barlake.yaml. Throws a UsageError that gives the line of every mistake. */
export function loadConfig(file = "barlake.yaml"): Config {
  if (statSync(file, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`${file} is a folder. Name the file, such as --config ${join(file, "barlake.yaml")}.`);
  }
  const text = unlessMissing(() => readFileSync(file, "utf8"));
  if (text === undefined) {
    throw new UsageError(`${file} does not exist. Write one with "barlake init FILE…", or name another with --config.`);
  }
  return parseConfig(text, file);
}

/** `file` is where the text is taken to be, for relative paths and messages. */
export function parseConfig(text: string, file: string): Config {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true });
  const [error] = document.errors;
  if (error) {
    const hint =
      'Quote a value that starts with * or holds a brace, a bracket or a comma, as in path: "nq-{date}.csv".';
    throw new UsageError(`${file} is not valid YAML: ${error.message.trim()}\n${hint}`);
  }
  keepAsWritten(document);

  const fail = (issues: ConfigIssue[]): never => {
    const lines = issues.map(({ path, message }) => {
      const line = lineCounter.linePos(offsetOf(document, path)).line;
      return `${file}:${line}: ${path.join(".") || "the file"} ${message}`;
    });
    throw new UsageError(lines.join("\n"));
  };
  let input: unknown;
  try {
    input = document.toJS();
  } catch (cause) {
    throw new UsageError(`${file} is not valid YAML: ${(cause as Error).message}. Quote values that start with *.`);
  }
  const parsed = configSchema.safeParse(input);
  if (!parsed.success) return fail(explainIssues(configSchema, input, parsed.error.issues));
  const issues: ConfigIssue[] = [];
  const config = resolveConfig(parsed.data, resolve(file), dirname(resolve(file)), issues);
  return issues.length > 0 ? fail(issues) : config;
}

const TEXT_KEYS = new Set(["symbols", "header", "columns", "excludeConditions", "volumeOnly", "fields"]);

/** YAML would make the ticker 0700 the number 700, and TRUE a boolean. */
function keepAsWritten(document: Document): void {
  visit(document, {
    Scalar(_, node, path) {
      const keys = path.flatMap((step) => (isPair(step) && isScalar(step.key) ? [String(step.key.value)] : []));
      const isText = keys.some((key) => TEXT_KEYS.has(key)) || (keys.at(-1) === "closeAuction" && isSeq(path.at(-1)));
      if (isText && node.source && (typeof node.value === "number" || typeof node.value === "boolean")) {
        node.value = node.source;
      }
    },
  });
}

function offsetOf(document: Document, path: PropertyKey[]): number {
  for (let length = path.length; length > 0; length--) {
    // The key, where there is one: its value may start on the next line.
    const parent = document.getIn(path.slice(0, length - 1), true);
    const pair = isMap(parent) ? parent.items.find(({ key }) => String(key) === path[length - 1]) : undefined;
    const node = pair?.key ?? document.getIn(path.slice(0, length), true);
    if (isNode(node) && node.range) return node.range[0];
  }
  return 0;
}
