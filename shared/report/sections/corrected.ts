import { count } from "../../text.ts";
import { formatDay, NO_DAY } from "../../time/day.ts";
import { command } from "../commands.ts";
import { describe, recentCorrections } from "../corrections.ts";
import { type Html, html } from "../html.ts";
import { allowance, fitting, type Room, type Subject } from "../subject.ts";
import { clipped, moment } from "../words.ts";

const CORRECTIONS_SHOWN = 15;

export async function corrected(subject: Subject, room: Room): Promise<Html> {
  const { found, cut } = await recentCorrections(subject, fitting(CORRECTIONS_SHOWN, room));
  const mayRead = allowance(room);
  const rows: Html[] = [];
  for (const correction of found) {
    const { before, after, to, others } = correction;
    const { session, symbol, part } = (after ?? before)!;
    const more =
      others > 0 &&
      html`<br><span class="note">Left out: ${count(others, "more slice")} corrected with it in ${to.name}.</span>`;
    rows.push(html`<tr><td>${session !== NO_DAY && html`<b>${formatDay(session)}</b> `}<b>${symbol}</b><br><span class="note">${clipped(part.name)}</span></td>
      <td>${clipped(await describe(subject, correction, mayRead))}${more}</td><td class="note">${moment(to.knownAt)}</td></tr>`);
  }
  const explain = html`<code>${command(subject, "explain", ["SESSION"])}</code> gives a session's whole story.`;
  const table = html`<table class="list corrections"><tr><th>Slice</th><th>What changed</th><th>In the lake since</th></tr>${rows}</table>`;
  return html`<section><h3>Recent corrections</h3>${rows.length > 0 && table}
    <p class="note">${rows.length === 0 && (cut ? "None in the latest revisions. " : "None.")}${cut && "Older revisions are left out. "}${(cut || rows.length > 0) && explain}</p></section>`;
}
