/** The ids of a master, which a spreadsheet may have taken for numbers. */

import type { Dataset } from "../../dataset/kind.ts";
import { RESEND, type Verdict, verdict } from "../../dataset/rules.ts";
import type { Decoded } from "../../decode/types.ts";
import { textAt } from "../../judge/facts.ts";
import { SAVED_AS_DECIMAL, straysAmong, wantedTexts } from "../../judge/spellings.ts";

const REMEDY = `${RESEND} with its ids as text and in one spelling, or run barlake accept if they are right.`;

/** The point or the plus tells it from a CUSIP such as 037833E10. */
const ROUNDED = /^\d([.,]\d+E\+?|E\+)\d+$/i;

function plainId(id: string): string {
  const plain = id.normalize("NFKC").toUpperCase().replace(SAVED_AS_DECIMAL, "");
  return plain.replace(/^0+(?=\d+$)|[\s,\p{Cf}]/gu, "");
}

/** Gives each row's id, with what is doubtful about it. */
export function idReader(
  { settings, rules }: Dataset,
  decoded: Decoded,
): (row: number) => { id: string | undefined; verdicts: Verdict[] } {
  const written = [...wantedTexts(settings, decoded, "security_id")];
  // Beside 1001.1, the end of 1001.0 may number a class of shares.
  const hasFractions = written.some((id) => /^\d+\.\d*[1-9]\d*$/.test(id));
  const mended = (id: string): string => (hasFractions ? id : id.replace(SAVED_AS_DECIMAL, ""));
  const strays = straysAmong(written.map(mended), plainId);
  function doubtOf(id: string): string | undefined {
    if (ROUNDED.test(id)) return `the id ${id} was saved as a number, and may have lost digits`;
    return strays.has(id) ? `the file has both ${strays.get(id)} and ${id}, which may be one security` : undefined;
  }
  return (row) => {
    const cell = textAt(decoded, "security_id", row);
    const id = cell && mended(cell);
    const doubt = id && doubtOf(id);
    return { id, verdicts: doubt ? verdict(rules, "stray-spelling", doubt, { remedy: REMEDY }) : [] };
  };
}
