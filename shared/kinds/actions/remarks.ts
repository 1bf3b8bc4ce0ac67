/** What those who apply actions must know of them beyond their rows. */

import type { Day } from "../../base/day.ts";
import type { SliceOutcome } from "../../dataset/kind.ts";
import type { SliceVersion } from "../../dataset/provenance.ts";
import type { ActiveRules } from "../../dataset/rules.ts";
import { currencyAt } from "./currency.ts";
import { rescaledFrom } from "./rescaled.ts";
import type { ActionDataset } from "./settings.ts";

/** On one symbol's action of one type and day. Part of the stored format. */
export interface Remark {
  symbol: string;
  session: Day;
  topic: number;
  /** The rule by which it is in doubt, whether or not the lake holds a value for it. */
  doubt?: string;
  /** A person has stopped the reports of that, and left it out. */
  isSilenced?: true;
  /** That of a payment, where nothing has said which is right. */
  currency?: string;
  /** Its file's own adjusted close applies both it and the equal dividend just before it. */
  isVouched?: true;
  /** Its file first had it in another unit, so the whole history is to be reviewed. */
  isRescaled?: true;
}

/** An action has no volume, so its slice carries `isVouched` there. */
export const VOUCHED = 1;

/** `alike` are the versions of its slice. */
export function remarkOn(
  { rules, settings }: ActionDataset,
  outcome: SliceOutcome,
  alike: SliceVersion[],
): Remark | undefined {
  const { slice, winner, open, kept, isAccepted } = outcome;
  const place = { symbol: slice.symbol, session: slice.session, topic: slice.topic };
  // A row that cannot be read says nothing against the value that stands.
  const error = open.find(({ rule }) => !winner || (rules as ActiveRules)[rule]!.adjustable);
  if (error) return { ...place, doubt: error.rule };
  if (!winner) return kept[0] && { ...place, doubt: kept[0].rule, isSilenced: true };
  const isUnchecked = !settings.currency && !isAccepted && rules["foreign-currency"].severity === "error";
  const said = {
    ...(winner.level > 0 && isUnchecked && { currency: currencyAt(winner.level) }),
    ...(winner.volume === VOUCHED && { isVouched: true as const }),
    ...(!isAccepted && rescaledFrom(winner, alike) && { isRescaled: true as const }),
  };
  return Object.keys(said).length > 0 ? { ...place, ...said } : undefined;
}
