/** What stands in the way of making bars from an input. */

import { DAY, formatDay, parseDay } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import type { Span } from "../../base/span.ts";
import { keptCalendar } from "../../calendar/calendar.ts";
import { faultOfClockGrid } from "../../calendar/clock-grid.ts";
import { endOfBars, sessionsWithin } from "../../calendar/grid.ts";
import { withoutView } from "../../calendar/views.ts";
import type { Input, Resolver } from "../kind.ts";
import { firstRead, sessionsMade } from "./parts.ts";
import { inputHas, type ResampleSettings } from "./settings.ts";

function lifeOf({ start, end }: Input): Span {
  return { from: parseDay(start!), to: end ? parseDay(end) : Infinity };
}

/** Each new bar must be made of whole bars of the input. */
export function checkWholeBars({ shape, hours }: ResampleSettings, input: Input, resolver: Resolver): void {
  const { complain } = resolver;
  const { name, interval } = input;
  const [length, finer] = [parseInterval(shape.interval!)!, parseInterval(interval!)!];
  if (finer === DAY) complain("from", `names ${name}, whose bars are daily already. Name intraday bars or trades.`);
  else if (length !== DAY && length % finer !== 0) {
    complain("interval", `cannot be made from the ${interval} bars of ${name}. Choose a multiple of that, or 1d.`);
  } else if (shape.calendar!.clock) {
    const fault = faultOfClockGrid(shape.calendar!, lifeOf(input));
    if (fault) complain("interval", `gives bars that start by the clock, as those of ${name} do, but ${fault}`);
  }
  if (hours === "regular" && input.calendar!.clock && straddlesHours(input) && hasOutsideTrades(input, resolver)) {
    const why = `the ${interval} bars of ${name} start by the clock, and those at the open or the close also hold trades of extended hours`;
    complain(
      "hours",
      `cannot be regular: ${why}. Set hours: extended, or load bars that are short enough to part them.`,
    );
  }
}

/** A close counts only where trading is known to go on after it. */
function straddlesHours(input: Input): boolean {
  const spec = input.calendar!;
  const exchange = keptCalendar(withoutView(spec));
  return sessionsWithin(keptCalendar(spec), lifeOf(input)).some(
    (session) =>
      session.open !== exchange.session(session.day)!.open ||
      (session.extended && endOfBars(session, spec.clock!) !== session.close),
  );
}

/** Dropping a vendor's extended bars leaves their trades in the bar that holds the open. */
function hasOutsideTrades({ settings }: Input, resolver: Resolver): boolean {
  if ("source" in settings) return "extendedHours" in settings && settings.extendedHours !== "reject";
  if ("hours" in settings) return settings.hours === "extended";
  const named = Object.keys(settings.inputs).filter((name) => resolver.datasets.includes(name));
  return named.some((name) => hasOutsideTrades(resolver.input("from", name), resolver));
}

/** The first daily bar would lack the holiday's trades. */
export function checkFirstBar(settings: ResampleSettings, input: Input, { complain }: Resolver): void {
  const { from, to } = lifeOf(input);
  const [first] = sessionsMade(settings, [{ from, to: Math.min(to, from + 14) }]);
  const needed = first?.heldOver && firstRead(settings, { from: first.day, to: first.day });
  if (!first || needed === undefined || needed >= from) return;
  const why = `the daily bar of ${formatDay(first.day)} also holds the session of ${formatDay(needed)}`;
  const remedy = `Set its start to ${formatDay(needed)} or ${formatDay(first.day + 1)}.`;
  complain("from", `names ${input.name}, which starts on ${input.start}, but ${why}. ${remedy}`);
}

export function checkKeptNames({ shape }: ResampleSettings, input: Input, { complain }: Resolver): void {
  const names = shape.table.columns.map(({ name }) => name.toLowerCase());
  for (const { name, from } of input.kept ?? []) {
    if (names.indexOf(name.toLowerCase()) === names.lastIndexOf(name.toLowerCase())) continue;
    const remedy = `Give it another name there: keep: { NAME: { from: ${JSON.stringify(from)} } }`;
    complain("from", `names ${input.name}, which keeps a column ${name}, and bars have one of that name. ${remedy}`);
  }
}

export function checkConditions(settings: ResampleSettings, input: Input, { complain }: Resolver): void {
  const { excludeConditions, volumeOnly = [], closeAuction } = settings;
  const auction = Array.isArray(closeAuction) ? closeAuction : [];
  const listed = new Map<string, string>();
  for (const [key, codes] of Object.entries({ excludeConditions, volumeOnly, closeAuction: auction })) {
    if (codes.length === 0) continue;
    if (input.rows !== "trades") {
      const remedy = key === "closeAuction" && input.rows === "bars" ? "Write closeAuction: true." : "Remove it.";
      complain(key, `needs a condition column, and ${input.name} has none. Only trades have one. ${remedy}`);
    } else if (!inputHas(settings, "condition")) {
      const remedy = "Name its column under columns.condition there.";
      complain(key, `needs a condition column, and ${input.name} has none. ${remedy}`);
    }
    for (const code of codes) {
      if (listed.has(code)) complain(key, `has ${code}, and so has ${listed.get(code)}. List it once.`);
      listed.set(code, key);
    }
  }
}

export function checkAuction({ closeAuction, hours }: ResampleSettings, input: Input, resolver: Resolver): void {
  if (!closeAuction) return;
  const complain = (message: string): void => resolver.complain("closeAuction", message);
  const dropper = droppingOutside(input, resolver);
  if (closeAuction === true && input.rows !== "bars") {
    const remedy = input.rows === "trades" ? 'List the auction\'s condition codes, such as ["6"].' : "Remove it.";
    complain(`can be true only from bars, and ${input.name} holds ${input.rows}. ${remedy}`);
  } else if (closeAuction === true && hours === "extended") {
    complain("cannot be true with hours: extended, which keeps the bar at the close whole. Remove one of them.");
  } else if (dropper) {
    const remedy = "source" in dropper.settings ? "extendedHours: keep" : "hours: extended";
    complain(`needs the rows after the close, which ${dropper.name} leaves out. Set ${remedy} there.`);
  }
}

/** The dataset, at or above `input`, that leaves out the rows outside regular hours. */
function droppingOutside(input: Input, resolver: Resolver): Input | undefined {
  const { settings } = input;
  if ("source" in settings) return "extendedHours" in settings && settings.extendedHours === "drop" ? input : undefined;
  if ("hours" in settings && settings.hours === "regular") return input;
  const named = Object.keys(settings.inputs).filter((name) => resolver.datasets.includes(name));
  return named.map((name) => droppingOutside(resolver.input("from", name), resolver)).find(Boolean);
}
