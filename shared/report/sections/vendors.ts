import { sum } from "../../base/collections.ts";
import { grouped } from "../../base/text.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { GoldenSettings } from "../../derive/golden/golden.ts";
import type { Note, Tally } from "../../derive/golden/notes.ts";
import type { DerivedSettings } from "../../derive/kind.ts";
import { asIfRecorded } from "../../derive/settings.ts";
import { readDerivedState } from "../../health/status/derived-outcome.ts";
import { type Html, html } from "../html.ts";

/** Each vendor's coverage and agreement, for a golden dataset that has rows under these settings. */
export async function vendorsOf(ports: Ports, name: string, settings: DerivedSettings): Promise<Html | undefined> {
  if (settings.kind !== "golden") return undefined;
  const { vendors, tolerance } = settings as GoldenSettings;
  const { recorded } = await asIfRecorded(ports, name, settings);
  const notes = (await readDerivedState(ports, name))
    .filter(({ entry }) => entry.body.settings.sha256 === recorded.sha256)
    .flatMap(({ summary }) => (summary.note as Note | undefined) ?? []);
  const all = sum(notes, ({ chosen }) => chosen);
  if (all === 0) return undefined;

  const rows = vendors.map((vendor, rank) => {
    const total = (key: keyof Tally): number => sum(notes, (note) => (note.rank === rank ? note[key] : 0));
    const cells = [
      share(total("bars"), all, "covered"),
      share(total("agreed"), total("compared"), "confirmed"),
      share(total("chosen"), all, "chosen"),
    ];
    return html`<tr><td><b>${vendor.name}</b></td>${cells}</tr>`;
  });
  return html`<section><h3>Vendors</h3>
    <table class="list vendors"><tr><th>In order of trust</th><th>Coverage</th><th>Agreement</th><th>Chosen</th></tr>${rows}</table>
    <p class="note">Agreement counts the bars that another vendor has too, and how many of them one confirms within ${Number((tolerance * 100).toPrecision(6))}%.</p></section>`;
}

/** Rounded down, so that 100% means all. */
function share(part: number, whole: number, word: string): Html {
  if (whole === 0) return html`<td><span class="note">nothing to compare</span></td>`;
  return html`<td>${Math.floor((1000 * part) / whole) / 10}% <span class="note">${grouped(part)} of ${grouped(whole)} ${word}</span></td>`;
}
