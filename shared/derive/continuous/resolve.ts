/** Turns a continuous series' keys of barlake.yaml into its settings and its helpers. */

import { monthOfContract, NAMES_READ } from "../../base/contracts.ts";
import { parseDay } from "../../base/day.ts";
import { suggest } from "../../base/text.ts";
import { columnsOf } from "../../table/table.ts";
import { keeperOf, refuseClash } from "../kept.ts";
import { type Input, type Resolver, tablesByName } from "../kind.ts";
import { CONTRACT, heldOf } from "./held.ts";
import type { Patterns } from "./names.ts";
import { rootsOf } from "./names.ts";
import { rollsOf } from "./rolls.ts";
import { faultOfSchedule } from "./schedule.ts";
import type { ContinuousConfig, RollConfig } from "./schema.ts";
import { contractSessionsOf } from "./sessions.ts";
import type { ContinuousSettings, Entry, Life, Roll } from "./settings.ts";

const ADDED = [...CONTRACT, ...columnsOf({ adjustment: "double" })];

export function resolveContinuous(config: ContinuousConfig, resolver: Resolver): ContinuousSettings {
  const { input, helper, refuse } = resolver;
  const { from, adjust, gaps = {} } = config;
  const given = input("from", from, ["bars"]);
  if (given.rolled || (given.prices ?? "raw") !== "raw")
    refuse("from", `names ${from}, which does not hold single contracts as they traded. Name the bars that do.`);
  refuseClash(given, ADDED, "from", resolver);
  if (config.start && given.end && config.start > given.end) refuse("start", `is after the end of ${from}.`);
  const end = typeof config.end === "string" ? [config.end, given.end ?? config.end].sort()[0] : given.end;
  const bars = { ...given, start: [given.start!, config.start ?? ""].sort()[1]!, ...(end && { end }) };
  const contracts = Object.fromEntries(Object.entries(config.contracts).map(([root, own]) => [root, [own].flat()]));
  if (Object.keys(contracts).length === 0) refuse("contracts", 'is empty. Name a root, as in { NQ: "NQ??" }.');

  for (const root of Object.keys(gaps)) refuseStranger("gaps", root, contracts, resolver);

  const life = { start: bars.start, ends: endsOf(config, bars.start, resolver) };
  const roll = resolveRoll(typeof config.roll === "string" ? { by: config.roll } : config.roll, contracts, resolver);
  const listed = roll.listed ? [input("roll.schedule", roll.listed, ["universe"])] : [];
  const interest = roll.by === "open-interest" ? interestIn(bars, resolver) : undefined;
  const sessions = helper("sessions", contractSessionsOf(bars, { contracts, interest, ...life }));
  const rolls = helper("rolls", rollsOf([sessions, ...listed], { contracts, roll, adjust, gaps, ...life }));
  const own = heldOf(bars, rolls, contracts);
  const held = helper("held", own);
  return {
    kind: "continuous",
    shape: {
      ...own.shape,
      table: { columns: [...bars.table.columns, ...ADDED], unit: bars.table.unit },
      rolled: adjust,
      ...(adjust !== "none" && { prices: "adjusted", rolling: true }),
    },
    order: ["symbol", "ts"],
    inputs: tablesByName([held, rolls]),
    from,
    rolls: rolls.name,
    held: held.name,
    adjust,
    hours: (given.settings as { hours?: string }).hours,
  };
}

function refuseStranger(key: string, root: string, contracts: object, { refuse }: Resolver): void {
  if (!Object.hasOwn(contracts, root))
    refuse(key, `has ${root}, which is no root under contracts. ${suggest(root, Object.keys(contracts))}`);
}

function endsOf({ contracts, end = {} }: ContinuousConfig, start: string, resolver: Resolver): Life["ends"] {
  const { refuse } = resolver;
  const roots = Object.keys(contracts);
  const ends = typeof end === "string" ? Object.fromEntries(roots.map((root) => [root, end])) : end;
  for (const [root, date] of Object.entries(ends)) {
    refuseStranger("end", root, contracts, resolver);
    if (date < start) refuse("end", `of ${root} is before the start, ${start}. Correct it, or remove the root.`);
  }
  return ends;
}

function resolveRoll(config: RollConfig, contracts: Patterns, resolver: Resolver): Roll {
  const { refuse } = resolver;
  const { by, months, daysBefore, of, schedule } = config;
  if (!by && !months && !schedule) refuse("roll", "needs by, months or schedule. Or write roll: volume.");
  if (!months && (daysBefore !== undefined || of))
    refuse("roll.months", "is missing: name the months to hold, such as HMUZ.");
  const cycle = months ? { months, daysBefore: daysBefore ?? 0, of: of ?? "month" } : undefined;
  if (typeof schedule !== "object") return { by, cycle, listed: schedule };

  const lacking = Object.keys(contracts).find((root) => !Object.hasOwn(schedule, root));
  const entries = Object.entries(schedule).map(([root, own]) => [root, entriesOf(root, own, contracts, resolver)]);
  if (lacking && !by && !months) refuse("roll.schedule", `has nothing for ${lacking}. Add it, or set by beside it.`);
  return { by, cycle, entries: Object.fromEntries(entries) };
}

function entriesOf(
  root: string,
  stated: Record<string, string | number>,
  contracts: Patterns,
  resolver: Resolver,
): Entry[] {
  const refuse = (message: string): never => resolver.refuse("roll.schedule", message);
  refuseStranger("roll.schedule", root, contracts, resolver);
  const entries = Object.entries(stated).map(([date, contract]): Entry => {
    const [day, symbol] = [parseDay(date), String(contract)];
    if (!rootsOf(contracts, symbol).includes(root))
      refuse(
        `has ${symbol}, which is no single contract of ${contracts[root]!.join(" or ")}. Spell it as the bars do.`,
      );
    return [day, monthOfContract(symbol, day) ?? refuse(`has ${symbol}, which names no month, as ${NAMES_READ} do.`)];
  });
  const fault = faultOfSchedule(entries.sort(([a], [b]) => a - b));
  return fault ? refuse(`of ${root} ${fault}. A roll can only be to a later contract.`) : entries;
}

function interestIn(bars: Input, { refuse }: Resolver): string {
  const own = (bars.kept ?? []).filter(({ name, type }) => type !== "text" && /^(open_?interest|oi)$/i.test(name));
  const remedy = `In ${keeperOf(bars)}, write keep: { open_interest: { from: HEADER } }`;
  if (own.length !== 1) refuse("roll", `needs one kept column called open_interest or oi in ${bars.name}. ${remedy}`);
  return own[0]!.name;
}
