import fs from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";

/** The code blocks of one language in a page under docs/, in order. */
export function codeBlocks(page, language) {
  const text = fs.readFileSync(join(import.meta.dirname, "../../docs", page), "utf8");
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, code]) => code);
}

/** A dataset as docs/load/vendors.md configures it. */
export function vendorSnippet(name) {
  return codeBlocks("load/vendors.md", "yaml")
    .map((text) => parse(text)[name])
    .find(Boolean);
}
