/** Adds the helpers by which a panel's nights see each of its inputs as it then stood, each once. */

import { remember } from "../../../base/collections.ts";
import type { JudgedSettings } from "../../actions/judging.ts";
import type { MarksSettings } from "../../actions/marks.ts";
import { RECENT_DAYS } from "../../actions/sessions.ts";
import type { Input } from "../../kind.ts";
import { tablesByName } from "../../kind.ts";
import type { Context } from "../context.ts";
import { monthOf } from "../helpers/times.ts";
import type { Query } from "../leaves.ts";
import { leafOf, madeFrom, mayRead } from "../leaves.ts";
import type { ResearchSettings, Witness } from "../settings.ts";
import { EVERYTHING } from "../settings.ts";
import { earlierMarksHelper } from "./earlier-marks.ts";
import { nightsHelper } from "./nights.ts";
import { hasSessions, keyOf, pastHelper } from "./past.ts";
import type { Corrected, ReplaySettings, Taken } from "./replay.ts";
import { REPLAY_COLUMNS } from "./replay.ts";
import { withNights } from "./verdicts.ts";

export class Knowledge {
  /** See `ResearchSettings`. */
  revisits = false;
  readonly witnesses = new Map<string, Omit<Witness, "dataset"> & { input: Input }>();
  private readonly context: Context;
  private readonly horizon: number;
  private readonly helpers = new Map<string, Input>();

  /** No row of the panel looks back over more days than `horizon`. */
  constructor(context: Context, horizon: number) {
    this.context = context;
    this.horizon = horizon;
  }

  private get isKept(): boolean {
    return this.context.config.knowledge === "then";
  }

  /** Their vendor has taken dividends out. In other bars, an old dividend's prices bear on the verdict on a later one. */
  private get isAdjusted(): boolean {
    return this.context.bars.prices === "adjusted";
  }

  /** For how many days before a night `pastOf` has its own bars. Of adjusted ones, verdicts go by those too. */
  private get recalled(): number {
    return this.horizon + (this.isAdjusted ? RECENT_DAYS : 0);
  }

  /** The helper of past.ts, if the panel goes by it. `isRecalled` says that a window reads what comes of the source. */
  pastOf(source: Input, isRecalled = false): Input | undefined {
    if (!this.isKept) return undefined;
    this.revisits ||= isRecalled;
    return this.past(source, source.name === this.context.bars.name ? this.recalled : this.horizon, this.horizon);
  }

  /** Features read its rows for so many `days`. */
  private past(source: Input, horizon: number, days?: number): Input {
    const { resolver, bars } = this.context;
    const suffix = `${horizon >= EVERYTHING || !hasSessions(source.table.columns) ? "versions-of" : "past"}-${source.name}`;
    const input = remember(this.helpers, suffix, () => pastHelper(resolver, suffix, source, horizon));
    if ("source" in source.settings) return input;
    if (source.name !== bars.name) this.witness(input, "built");
    if (days !== undefined)
      this.witnesses.set(`${input.name} for ${days}`, { input, type: "lost", days: Math.min(days, EVERYTHING) });
    return input;
  }

  witness(input: Input, type: Witness["type"]): void {
    if (this.witnesses.get(input.name)?.type !== "revised") this.witnesses.set(input.name, { input, type });
  }

  /** The settings of the helper of actions, which then judges them for each night too. */
  judging(settings: JudgedSettings, marks: MarksSettings): JudgedSettings {
    const { resolver, config, bars, timing, rolled } = this.context;
    if (!this.isKept || rolled) return settings;
    const isFigure = (asof?: string): boolean =>
      asof === undefined || resolver.input("features", asof).rows === "series";
    const followsSplits = Object.values(config.features).some(({ asof, unit }) => unit && isFigure(asof));
    // A vendor that adjusts replaces old partitions night after night. Those are told apart only where a figure needs it.
    const recalled = this.isAdjusted && !followsSplits ? this.recalled : EVERYTHING;
    return withNights(settings, earlierMarksHelper(resolver, timing, marks, this.past(bars, recalled)), {
      // A night's cutoff may be some days after its session.
      recalled: recalled - 7,
      reach: followsSplits ? EVERYTHING : this.horizon,
    });
  }

  /** The helper of replay.ts, if the panel goes by it and a vendor can correct what the sql dataset `source` reads. */
  replayOf(suffix: string, source: Input, taken: Taken, isRecalled: boolean): Input | undefined {
    if (!this.isKept) return undefined;
    const { resolver, timing, bars } = this.context;
    const { starts, queries } = madeFrom(resolver, "from", source);
    for (const panel of starts.filter(({ rows }) => rows === "research"))
      this.witness(panel, isRevised(panel, queries) ? "revised" : "panel");
    const pasts: Input[] = [];
    const corrected = starts.filter(keyOf).map((input): Corrected => {
      // A query may look back any distance.
      const past = this.past(input, EVERYTHING, EVERYTHING);
      pasts.push(past);
      const leaf = leafOf(input);
      const month = leaf.time === "ts" ? undefined : monthOf(timing, input, leaf.time!);
      return { ...leaf, past: past.name, key: keyOf(input)!, month };
    });
    if (corrected.length === 0) return undefined;

    const loads = this.pastOf(bars, isRecalled)!;
    const nights = remember(this.helpers, "nights", () => nightsHelper(resolver, timing, loads));
    const columns = [...REPLAY_COLUMNS, ...taken.columns];
    const replay = resolver.helper<ReplaySettings>(`replay-${suffix}`, {
      kind: "replay",
      shape: { rows: "replay", table: { columns, unit: "month" } },
      order: columns.map(({ name }) => name),
      inputs: tablesByName([...starts, ...pasts, nights, ...(corrected.some(({ month }) => month) ? [loads] : [])]),
      timing,
      taken,
      queries,
      corrected,
      fixed: starts.filter((input) => !keyOf(input)).map(leafOf),
      nights: nights.name,
      loads: loads.name,
      horizon: isRecalled ? this.horizon : 0,
    });
    this.witness(replay, "replay");
    return replay;
  }
}

/** Whether what the queries read of another panel takes later corrections, as its labels do. */
function isRevised({ settings }: Input, queries: Query[]): boolean {
  const { parameters, labels } = settings as ResearchSettings;
  const columns = labels.flatMap(({ name }) => [name, `${name}_end`]);
  return parameters.knowledge === "latest" || (columns.length > 0 && mayRead(queries, columns));
}
