import { formatDay, NO_DAY } from "../../base/day.ts";
import { count } from "../../base/text.ts";
import { rebaseMessage } from "../../partition/basis/problems.ts";
import { command } from "../commands.ts";
import { describer, type Rebased, recentCorrections } from "../corrections.ts";
import { type Html, html } from "../html.ts";
import { allowance, fitting, type Room, type Subject } from "../subject.ts";
import { clipped, moment } from "../words.ts";

const CORRECTIONS_SHOWN = 15;

/** Counted apart, since a whole market has dividends every night, and they must not crowd out corrections. */
const REBASES_SHOWN = 5;

export async function corrected(subject: Subject, room: Room): Promise<Html> {
  const { found, rebased, cut } = await recentCorrections(subject, fitting(CORRECTIONS_SHOWN, room));
  const describe = describer(subject, allowance(room));
  const rows = rebaseRows(rebased, fitting(REBASES_SHOWN, room));
  for (const correction of found) {
    const { before, after, to, others } = correction;
    const { session, symbol, part } = (after ?? before)!;
    const more =
      others > 0 &&
      html`<br><span class="note">Left out: ${count(others, "more slice")} corrected with it in ${to.name}.</span>`;
    rows.push(html`<tr><td>${session !== NO_DAY && html`<b>${formatDay(session)}</b> `}<b>${symbol}</b><br><span class="note">${clipped(part.name)}</span></td>
      <td>${clipped(await describe(correction))}${more}</td><td class="note">${moment(to.knownAt)}</td></tr>`);
  }
  const explain = html`<code>${command(subject, "explain", ["SESSION"])}</code> gives a session's whole story.`;
  const table = html`<table class="list corrections"><tr><th>Slice</th><th>What changed</th><th>In the lake since</th></tr>${rows}</table>`;
  return html`<section><h3>Recent corrections</h3>${rows.length > 0 && table}
    <p class="note">${rows.length === 0 && (cut ? "None in the latest revisions. " : "None.")}${cut && "Older revisions are left out. "}${(cut || rows.length > 0) && explain}</p></section>`;
}

function rebaseRows(rebased: Rebased[], most: number): Html[] {
  const left = rebased.length - most;
  const more = left > 0 && html`<br><span class="note">Left out: ${count(left, "more re-basing")}.</span>`;
  const row = (rebase: Rebased, i: number): Html =>
    html`<tr><td><b>${rebase.symbol}</b><br><span class="note">${clipped(rebase.shownBy[0]!.name)}</span></td>
      <td>${rebaseMessage(rebase)}${i === most - 1 && more}</td><td class="note">${moment(rebase.knownAt)}</td></tr>`;
  return rebased.slice(0, most).map(row);
}
