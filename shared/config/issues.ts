import * as z from "zod";
import { suggest } from "../base/text.ts";

export interface ConfigIssue {
  path: PropertyKey[];
  message: string;
}

/** Zod's issues in the words of someone who edits barlake.yaml. */
export function explainIssues(schema: z.ZodType, input: unknown, issues: z.core.$ZodIssue[]): ConfigIssue[] {
  const explain = (issue: z.core.$ZodIssue, base: PropertyKey[]): ConfigIssue[] => {
    const path = [...base, ...issue.path];
    if (issue.code === "unrecognized_keys") {
      const known = keysAt(schema, input, path);
      return issue.keys.map((key) => ({ path: [...path, key], message: `is an unknown key. ${suggest(key, known)}` }));
    }
    if (issue.code === "invalid_key") return issue.issues.map(({ message }) => ({ path, message }));
    if (issue.code === "invalid_union" && issue.errors.length > 0) {
      // The branch of the value's own type is the one that the user meant.
      const fits = (branch: z.core.$ZodIssue[]): boolean =>
        !branch.some(({ code, path }) => path.length === 0 && (code === "invalid_type" || code === "invalid_value"));
      return (issue.errors.find(fits) ?? issue.errors[0]!).flatMap((inner) => explain(inner, path));
    }
    const value = path.reduce<unknown>((at, key) => (at as Record<PropertyKey, unknown> | undefined)?.[key], input);
    const message = issue.message.replace(/^Invalid [a-z ]+[:.] /, "").replace(/^Expected/, "expected");
    if (value === undefined) return [{ path, message: `is missing: ${message.replace(", received undefined", "")}` }];
    return [{ path, message: `is ${JSON.stringify(value)?.slice(0, 60)}: ${message}` }];
  };
  return issues.flatMap((issue) => explain(issue, []));
}

/** The keys that the object at `path` may have. */
function keysAt(schema: z.core.$ZodType, value: unknown, path: PropertyKey[]): string[] {
  const object = (value ?? {}) as Record<PropertyKey, unknown>;
  const [key, ...rest] = path;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodNullable) {
    return keysAt(schema.unwrap(), value, path);
  }
  if (schema instanceof z.ZodDiscriminatedUnion) {
    const tag = schema.def.discriminator;
    const chosen = schema.options.find((option) => (option as z.ZodObject).shape[tag].safeParse(object[tag]).success);
    return chosen ? keysAt(chosen, value, path) : [];
  }
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => keysAt(option, value, path));
  if (schema instanceof z.ZodObject) {
    if (key === undefined) return Object.keys(schema.shape);
    return Object.hasOwn(schema.shape, key) ? keysAt(schema.shape[key as string], object[key], rest) : [];
  }
  if (key === undefined) return [];
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, object[key], rest);
  return schema instanceof z.ZodArray ? keysAt(schema.element, object[key], rest) : [];
}
