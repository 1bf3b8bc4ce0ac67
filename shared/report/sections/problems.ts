import { groupBy } from "../../base/collections.ts";
import { type Day, formatDay, NO_DAY, parseDay } from "../../base/day.ts";
import { byteOrder, count, grouped, some } from "../../base/text.ts";
import { type Problem, type StoredProblem, spotKey, toProblem } from "../../dataset/problem.ts";
import { SLICE_STATUS, sliceStatusOf } from "../../dataset/rules.ts";
import type { SessionStatus } from "../../health/status/assess.ts";
import { command, type Offer, offerForGap, offersFor, type Target } from "../commands.ts";
import { type Evidence, readEvidence } from "../evidence.ts";
import { type Content, type Html, html } from "../html.ts";
import { allowance, fitting, type Room, type Subject } from "../subject.ts";
import { clipped } from "../words.ts";

/** Problems that are alike. */
interface Group {
  kind: "error" | "gap" | "warning";
  name: string;
  size: number;
  extent: string;
  remedy: string;
  items: Html[];
}

const SHOWN = { inAll: 120, inGroup: 20, symbolsOfGap: 3 };

/** Up to this many problems are shown unfolded. */
const FEW = 6;

export async function openProblems(subject: Subject, room: Room): Promise<Html> {
  const { problems, sessions } = subject.assessment;
  const { rules } = subject.dataset;
  // What needs a person comes before what is tolerated, and the new before the old.
  const tolerated = new Set(sessions.filter(({ attention }) => !attention).map(({ day }) => day));
  const pressing = <T>(items: T[], dayOf: (item: T) => Day | null): T[] => {
    const rank = (item: T): number => (dayOf(item) === null ? 0 : tolerated.has(dayOf(item)!) ? 2 : 1);
    return items.toSorted((a, b) => rank(a) - rank(b) || dayOf(b)! - dayOf(a)!);
  };
  const byUrgency = pressing(problems, ({ session }) => session);
  const alike = [...groupBy(byUrgency, ({ severity, rule }) => `${severity}/${rule}`).values()];
  const ordered = ["error", "warning"].flatMap((severity) => alike.filter(([first]) => first!.severity === severity));
  const gaps = pressing(gapsIn(sessions), (gap) => gap.at(-1)!.day);
  const most = Math.min(SHOWN.inGroup, Math.ceil(fitting(SHOWN.inAll, room) / (alike.length + 1)));

  // Each group gets its first rows before any gets its second.
  const turns = Array.from({ length: most }, (_, i) => ordered.flatMap((group) => group[i] ?? [])).flat();
  const evidence = await readEvidence(subject, turns, allowance(room));
  const unloadable = problems.filter((problem) => sliceStatusOf(rules, [problem]) === SLICE_STATUS.broken);
  const broken = new Set(unloadable.map(spotKey));
  const groups = ordered.map((group): Group => {
    const { severity, rule, remedy } = toProblem(rules, group[0]!);
    const items = group.slice(0, most).map((problem) => {
      const own = toProblem(rules, problem).remedy;
      const offers = offersFor(subject, problem, !broken.has(spotKey(problem)));
      return article(problem, own === remedy ? undefined : own, evidence.get(problem), offers);
    });
    return { kind: severity, name: rule, size: group.length, extent: extentOf(group), remedy, items };
  });
  if (gaps.length > 0)
    groups.splice(groups.filter(({ kind }) => kind === "error").length, 0, gapGroup(subject, gaps, most));

  return listed(subject, groups, problems.length + gaps.length);
}

/** Of a derived dataset, which has no vendor's rows to show and no slice to decide on. */
export function derivedProblems(target: Target, problems: Problem[], room: Room): Html {
  const spots = problems.map((own) => ({ ...own, session: own.session === null ? null : parseDay(own.session) }));
  const alike = [...groupBy(spots, ({ severity, rule }) => `${severity}/${rule}`)].sort(([a], [b]) => byteOrder(a, b));
  const most = Math.min(SHOWN.inGroup, Math.ceil(fitting(SHOWN.inAll, room) / alike.length));
  const groups = alike.map(([, group]): Group => {
    const { severity, rule, remedy } = group[0]!;
    const newest = group.slice(-most).reverse();
    const items = newest.map((own) => article(own, own.remedy === remedy ? undefined : own.remedy, undefined, []));
    return { kind: severity, name: rule, size: group.length, extent: extentOf(group), remedy, items };
  });
  return listed(target, groups, problems.length);
}

function listed(target: Target, groups: Group[], total: number): Html {
  const body =
    groups.length === 0 ? html`<p class="note">None.</p>` : groups.map((group) => folded(target, group, total <= FEW));
  return html`<section><h3>Open problems</h3>${body}</section>`;
}

/** Sessions in a row that lack the same. In a quarantined session too, other symbols may be missing. */
function gapsIn(sessions: SessionStatus[]): SessionStatus[][] {
  const gaps: SessionStatus[][] = [];
  let last: string | undefined;
  for (const session of sessions) {
    const { state, empty, missing } = session;
    const lacks = state === "pending" ? "" : empty ? "\n" : missing.join("\n");
    if (lacks !== "" && lacks !== last) gaps.push([]);
    if (lacks !== "") gaps.at(-1)!.push(session);
    last = lacks;
  }
  return gaps;
}

function gapGroup(subject: Subject, gaps: SessionStatus[][], most: number): Group {
  const items = gaps.slice(0, most).map((sessions) => {
    const { day, empty, missing } = sessions[0]!;
    const span = { from: day, to: sessions.at(-1)!.day };
    const length = sessions.length > 1 ? ` in ${count(sessions.length, "session")}, up to ${formatDay(span.to)}` : "";
    const message = `${empty ? "no data has arrived" : `no data for ${some(missing, String, 10)}`}${length}`;
    const symbols = empty ? [null] : missing.slice(0, SHOWN.symbolsOfGap);
    const offers = symbols.map((symbol) => offerForGap(subject, span, symbol));
    return article({ session: day, symbol: null, file: null, message }, undefined, undefined, offers);
  });
  const days = gaps.flat().map(({ day }) => ({ session: day, symbol: null }));
  const extent = [count(days.length, "session"), extentOf(days)].join(" · ");
  const remedy = "Ask the vendor for what is missing: the next run loads it.";
  return { kind: "gap", name: "unpublished", size: gaps.length, extent, remedy, items };
}

function extentOf(spots: Pick<StoredProblem, "session" | "symbol">[]): string {
  const symbols = [...new Set(spots.flatMap(({ symbol }) => symbol ?? []))];
  const days = [...new Set(spots.flatMap(({ session }) => session ?? []))]
    .filter((day) => day !== NO_DAY)
    .sort((a, b) => a - b);
  const dates = days.length > 1 ? `${formatDay(days[0]!)} to ${formatDay(days.at(-1)!)}` : days.map(formatDay).join();
  return [symbols.length > 3 ? count(symbols.length, "symbol") : symbols.join(", "), dates].filter(Boolean).join(" · ");
}

function folded(subject: Target, { kind, name, size, extent, remedy, items }: Group, open: boolean): Html {
  const rest = size - items.length;
  return html`<details${open && html` open`}>
    <summary><span class="tag ${kind}">${kind}</span> <b>${name}</b> <span class="size">${grouped(size)}</span> <span class="note">${extent}</span></summary>
    <p class="remedy">${clipped(remedy)}</p>
    ${items}
    ${rest > 0 && html`<p class="note cut">Left out: ${grouped(rest)} more. <code>${command(subject, "status", ["--json"])}</code> lists them all.</p>`}
    </details>`;
}

function article(
  { session, symbol, file, message }: Pick<StoredProblem, "session" | "symbol" | "file" | "message">,
  remedy: string | undefined,
  evidence: Evidence | undefined,
  offers: Offer[],
): Html {
  const settle = offers.map(({ when, command }) => html`<dt>${when}</dt><dd><code>${command}</code></dd>`);
  return html`<article>
    <p><b>${session === null || session === NO_DAY ? "No session" : formatDay(session)}</b> ${symbol !== null && html`<b>${symbol}</b>`} ${file !== null && html`<span class="note">${clipped(file)}</span>`}</p>
    <p>${clipped(message)}</p>
    ${remedy !== undefined && html`<p class="note">${clipped(remedy)}</p>`}
    ${rows(evidence)}${offers.length > 0 && html`<dl class="offers">${settle}</dl>`}
    </article>`;
}

function rows(evidence: Evidence | undefined): Content {
  if (typeof evidence !== "object") return evidence && html`<p class="note">${clipped(evidence)}</p>`;
  const lines = evidence.rows.map(
    ({ line, text, offending }) =>
      html`<tr${offending && html` class="offending"`}><td>${line}</td><td>${text}</td></tr>`,
  );
  const header = evidence.header !== undefined && html`<tr><th>line</th><th>${clipped(evidence.header)}</th></tr>`;
  return html`<div class="rows" tabindex="0"><table>${header}${lines}</table></div>`;
}
