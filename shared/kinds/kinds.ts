import type { Kind } from "../dataset/kind.ts";
import type { Settings } from "../dataset/settings.ts";
import { actions } from "./actions/kind.ts";
import { bars } from "./bars/kind.ts";
import { fundamentals } from "./fundamentals/kind.ts";
import { securities, universe } from "./listings/kind.ts";
import { trades } from "./trades/kind.ts";

const KINDS: Record<Settings["kind"], Kind> = { bars, trades, actions, securities, universe, fundamentals };

export function kindOf({ kind }: Pick<Settings, "kind">): Kind {
  return KINDS[kind];
}
