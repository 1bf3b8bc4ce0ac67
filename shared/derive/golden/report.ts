import { sum } from "../../base/collections.ts";
import { grouped, percent } from "../../base/text.ts";
import type { ReportTable } from "../kind.ts";
import type { Note, Tally } from "./notes.ts";
import type { GoldenSettings } from "./settings.ts";

/** Each vendor's coverage and agreement. */
export function vendorTable({ vendors, tolerance }: GoldenSettings, notes: Note[]): ReportTable | undefined {
  const tallies = notes.flat();
  const all = sum(tallies, ({ chosen }) => chosen);
  if (all === 0) return undefined;
  const rows = vendors.map(({ name }, rank) => {
    const total = (key: keyof Tally): number => sum(tallies, (tally) => (tally.rank === rank ? tally[key] : 0));
    const cells = [
      share(total("bars"), all, "covered"),
      share(total("agreed"), total("compared"), "confirmed"),
      share(total("chosen"), all, "chosen"),
    ];
    return { name, cells };
  });
  return {
    title: "Vendors",
    header: ["In order of trust", "Coverage", "Agreement", "Chosen"],
    rows,
    note: `Agreement counts the bars that another vendor has too, and how many of them one confirms within ${Number((tolerance * 100).toPrecision(6))}%.`,
  };
}

function share(part: number, whole: number, word: string): { text?: string; note: string } {
  if (whole === 0) return { note: "nothing to compare" };
  return { text: percent(part, whole), note: `${grouped(part)} of ${grouped(whole)} ${word}` };
}
