/** The card of a derived dataset. Gaps are left to the datasets that have a source. */

import { ALL_TIME } from "../base/span.ts";
import { count, some } from "../base/text.ts";
import type { Ports } from "../dataset/ports.ts";
import { derivedKindOf } from "../derive/kinds.ts";
import type { DerivedDataset } from "../derive/settings.ts";
import { notesIn, readDerivedState } from "../health/status/derived-outcome.ts";
import { derivedStatus } from "../health/status/status.ts";
import { type Content, html } from "./html.ts";
import { type Card, fact } from "./page.ts";
import { derivedProblems } from "./sections/problems.ts";
import type { Reported, Room } from "./subject.ts";

export async function derivedCard(lake: Reported, derived: DerivedDataset, room: Room): Promise<Card> {
  const { ports } = lake;
  const { name, settings } = derived;
  const status = await derivedStatus(ports, derived, ALL_TIME);
  const { attention, problems, rows, watermark, freshness, sessions, quarantined, vetoed } = status;
  const errors = problems.filter(({ severity }) => severity === "error").length;
  const warnings = problems.length - errors;
  const [wait] = status.waiting;
  const [state, why] = vetoed
    ? ["stopped", "it keeps its earlier rows"]
    : wait
      ? ["waiting", `${wait.dataset} ${wait.reason}`]
      : [freshness.stale ? "stale" : "current", freshness.message];
  const summary = [
    state === "current" ? why : `${state}: ${why}`,
    errors > 0 && count(errors, "error"),
    warnings > 0 && count(warnings, "warning"),
  ];
  // A helper's name holds a dot.
  const inputs = Object.keys(settings.inputs).filter((input) => !input.includes("."));
  const kind = [settings.shape.interval, settings.kind].filter(Boolean).join(" ");
  return {
    name,
    about: inputs.length > 0 ? `${kind} · from ${some(inputs, String, 12)}` : kind,
    verdict: {
      attention,
      summary: summary.filter(Boolean).join(", "),
      sessions: { due: sessions, complete: sessions - quarantined, quarantined, unpublished: 0, accepted: 0 },
      rows,
      expectedRows: null,
      errors,
      warnings,
      watermark,
      freshness,
    },
    facts: [
      fact("State", state, why, state !== "current"),
      watermark !== null && fact("Newest session", watermark, ""),
    ],
    sections: room.detail > 0 && [
      await ownSection(ports, derived),
      derivedProblems({ ...lake, dataset: derived }, problems, room),
    ],
  };
}

async function ownSection(ports: Ports, derived: DerivedDataset): Promise<Content> {
  const { report } = derivedKindOf(derived.settings);
  const table = report?.(derived.settings, notesIn(derived, await readDerivedState(ports, derived.name)));
  if (!table) return undefined;
  const rows = table.rows.map(({ name, cells }) => {
    const rest = cells.map(({ text, note }) => html`<td>${text && `${text} `}<span class="note">${note}</span></td>`);
    return html`<tr><td><b>${name}</b></td>${rest}</tr>`;
  });
  return html`<section><h3>${table.title}</h3>
    <table class="list ${table.title.toLowerCase()}"><tr>${table.header.map((cell) => html`<th>${cell}</th>`)}</tr>${rows}</table>
    <p class="note">${table.note}</p></section>`;
}
