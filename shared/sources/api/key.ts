import { UsageError } from "../../base/errors.ts";
import type { ApiConfig } from "../../dataset/source-schema.ts";
import type { Api } from "./feeds.ts";
import { KEY } from "./template.ts";

/** A vendor's key. Nothing else sees its text. */
export interface Key {
  inUrl(url: string): string;
  inHeader(value: string): string;
  /** The text without the key, in any spelling that a reply or a library's error may give it. */
  hide(text: string): string;
}

export async function readKey({ secret }: ApiConfig, { feeds, keyEnv, keyless }: Api): Promise<Key> {
  const templates = feeds.flatMap(({ url, headers }) => [url, ...Object.values(headers ?? {})]);
  if (!templates.some((template) => template.includes(KEY))) return keyOf("");
  const fromEnvironment = keyEnv && process.env[keyEnv]?.trim();
  const text = fromEnvironment || (secret ? await fromSecret(secret) : "");
  if (text === "" && !keyless) {
    const where = keyEnv ? `Set the environment variable ${keyEnv}, or` : "Set keyEnv, or";
    throw new UsageError(`There is no API key. ${where} keep it in Secrets Manager and name it under source.secret.`);
  }
  return keyOf(text);
}

/** The key itself, or one key and value as the console saves them. */
async function fromSecret(id: string): Promise<string> {
  const secret = await (await import("../../base/aws/secrets.ts")).readSecret(id);
  const values = typeof secret === "string" ? [secret] : Object.values(secret);
  if (values.length === 1 && typeof values[0] === "string") return values[0].trim();
  throw new UsageError(`The secret ${id} must hold the key alone, or JSON with one field.`);
}

function keyOf(text: string): Key {
  const encoded = encodeURIComponent(text);
  // A character that is not a letter or digit may come back escaped for a URL, JSON or HTML.
  const spell = (character: string): string => {
    if (/[a-z0-9]/i.test(character)) return character;
    const hex = character.charCodeAt(0).toString(16).padStart(2, "0");
    return `(?:%(?:25)?${hex}|\\\\u00${hex}|&#?\\w{2,6};|\\\\?\\x${hex})`;
  };
  if (/[^ -~]/.test(text))
    throw new UsageError("The API key holds a character that is not plain ASCII. Copy it again.");
  const spellings = new RegExp([...text].map(spell).join(""), "gi");
  return {
    inUrl: (url) => (text ? url.replaceAll(KEY, encoded) : url.replace(/&\w+=\{key\}/, "")),
    inHeader: (value) => value.split(KEY).join(text),
    hide: (own) => (text ? own.replace(spellings, "REDACTED") : own),
  };
}
