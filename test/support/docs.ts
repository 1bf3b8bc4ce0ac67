import fs from "node:fs";
import { join } from "node:path";

/** The code blocks of one language in a page under docs/, in order. */
export function codeBlocks(page, language) {
  const text = fs.readFileSync(join(import.meta.dirname, "../../docs", page), "utf8");
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, code]) => code);
}
