/** The URL and headers of an `http` source. */

import { formatDay, SECOND } from "../../base/day.ts";
import type { Span } from "../../base/span.ts";
import { zone } from "../../base/zone.ts";
import { instantAt } from "../../calendar/clock.ts";

const TOKEN = /\{([^{}]*)\}/g;
const DATE = /^(from|to|session)(?::(epoch-s|epoch-ms|(?:yyyy|MM|dd|[-/._])+))?$/;
const PARTS: Record<string, string> = { yyyy: "from:yyyy", mm: "from:MM", dd: "from:dd" };

/** Where a request has the key, until the moment it is sent. */
export const KEY = "{key}";

/** The names in braces, without their formats: `from` for `{from:yyyyMMdd}`. */
export function tokensOf(template: string): string[] {
  return [...template.matchAll(TOKEN)].map(([, token]) => token!.split(":")[0]!);
}

export function unknownToken(template: string): string | undefined {
  const known = (token: string): boolean => token === "symbol" || token === "key" || DATE.test(PARTS[token] ?? token);
  return [...template.matchAll(TOKEN)].find(([, token]) => !known(token!))?.[0];
}

/** Fills in everything but the key. As an epoch time, `from` starts its day in `timezone` and `to` ends its own. */
export function fillUrl(template: string, symbol: string, span: Span, timezone: string): string {
  return template.replace(TOKEN, (whole, token: string) => {
    if (whole === KEY) return KEY;
    if (token === "symbol") return encodeURIComponent(symbol);
    const [, which, format = "yyyy-MM-dd"] = DATE.exec(PARTS[token] ?? token)!;
    if (format.startsWith("epoch")) {
      const time =
        which === "to" ? instantAt(zone(timezone), span.to + 1, 0) - 1 : instantAt(zone(timezone), span.from, 0);
      return String(format === "epoch-s" ? Math.floor(time / SECOND) : time);
    }
    const [yyyy, mm, dd] = formatDay(which === "to" ? span.to : span.from).split("-") as [string, string, string];
    return format.replaceAll("yyyy", yyyy).replaceAll("MM", mm).replaceAll("dd", dd);
  });
}
