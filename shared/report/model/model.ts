/** A model's page: how its scores have done, how its features have drifted, and its fits. */

import { remember } from "../../base/collections.ts";
import { formatDay } from "../../base/day.ts";
import { UsageError } from "../../base/errors.ts";
import { count, grouped } from "../../base/text.ts";
import { DRIFT } from "../../derive/decisions.ts";
import { currentDerived, type DerivedDataset } from "../../derive/settings.ts";
import type { Estimate } from "../../derive/skill/mean.ts";
import { originOf } from "../../derive/skill/scores.ts";
import { derivedOutcome } from "../../health/status/derived-outcome.ts";
import { share, withError } from "../../read/figures.ts";
import { LostFile } from "../../store/local-files.ts";
import { command } from "../commands.ts";
import { type Content, type Html, html } from "../html.ts";
import { fact, type ModelPage, pageId } from "../page.ts";
import type { Reported } from "../subject.ts";
import { clipped, moment } from "../words.ts";
import { cumulativeIc, drift, noChart, quantileReturns } from "./charts.ts";
import { type FitRow, readFits, readPsi, readTrackRecord, type TrackRecord } from "./read.ts";

const MOST_FITS = 12;

/** Gives the page of a model, or of the model behind some predictions. */
export type PageOf = (dataset: DerivedDataset) => Promise<ModelPage> | undefined;

/** Predictions and monitors are looked for among `names`. Each page is drawn once. */
export function modelPages(lake: Reported, names: string[]): PageOf {
  const drawn = new Map<string, Promise<ModelPage>>();
  return ({ name, settings }) => {
    const model = settings.kind === "model" ? name : settings.kind === "predictions" && originOf(settings).model;
    return model ? remember(drawn, model, () => drawPage(lake, model, names)) : undefined;
  };
}

async function drawPage(lake: Reported, model: string, names: string[]): Promise<ModelPage> {
  const all = await Promise.all(names.map((name) => currentDerived(lake.ports, name)));
  const below = (kind: string, input: string): DerivedDataset[] =>
    all.flatMap((own) => (own?.settings.kind === kind && Object.hasOwn(own.settings.inputs, input) ? own : []));
  const parts: Content[] = [];
  for (const { name } of below("predictions", model))
    parts.push(await orWhyNot(() => performance(lake, name, below("monitor", name)[0])));
  if (parts.length === 0)
    parts.push(
      html`<p class="note">Nothing is scored by it. Add <code>scores: { kind: predictions, from: ${model} }</code> to the datasets, and run.</p>`,
    );
  const fits = await orWhyNot(async () => fitsTable(lake, model, await readFits(lake.ports, model)));
  const { markup } = html`<section class="card model" id="${pageId(model)}">
    <div class="head"><h2>Model ${model}</h2><span class="note">every score is by a fit that ended before it</span></div>
    ${parts}${fits}</section>`;
  return { model, markup };
}

/** The rest of the report is most needed when a dataset is half built, or has lost a file. */
function orWhyNot(draw: () => Promise<Html>): Promise<Html> {
  return draw().catch((error) => {
    if (!(error instanceof UsageError || error instanceof LostFile)) throw error;
    return html`<p class="note">Left out: ${error.message}</p>`;
  });
}

async function performance(lake: Reported, name: string, monitor: DerivedDataset | undefined): Promise<Html> {
  const found = await readTrackRecord(lake.ports, name);
  if (!found) return html`<p class="note">${name} has no scores yet.</p>`;
  const { label, skill, isCut } = found;
  const ic = (title: string, own: Estimate): Html => {
    const [mean, ...error] = withError(own).split(" ");
    return fact(title, html`${mean} <small>${error.join(" ")}</small>`, `over ${count(own.dates, "date")}`);
  };
  const quantiles = "Returns by quantile of the score";
  return html`<dl class="facts">${ic("Rank IC, backfilled", skill.backfilled!)}${ic("Rank IC, live", skill.live!)}
    ${fact("Turnover", share(skill.turnover), "of the top quantile, each bar")}
    ${fact("Labels missing", share(skill.missingLabels), "of those whose window has closed")}</dl>
    <p class="note"><b>${name}</b>: ${count(skill.rows, "row")} against ${label}, <time>${skill.from}</time> to <time>${skill.to}</time>${isCut && "; earlier ones are left out"}.
    An IC within twice its error of zero may be chance. For decay, years and sectors:<br>
    <code>${command({ ...lake, dataset: { name } }, "evaluate")}</code></p>
    <div class="sections">${icChart(found, false)}${icChart(found, true)}
    ${
      skill.ic.dates > 0
        ? quantileReturns(quantiles, skill.quantiles, `The mean of ${label}, less that of all members, before costs.`)
        : noChart(quantiles, "No date has three members with a score and a label yet.")
    }
    ${await driftChart(lake, name, monitor)}</div>`;
}

function icChart({ record }: TrackRecord, isLive: boolean): Html {
  const title = `Cumulative IC, ${isLive ? "live" : "backfilled"}`;
  const what = isLive
    ? "Scored before the next session was due, and never rewritten."
    : "Scored after the event, by the fit that would have served then.";
  const points = record.filter(({ key }) => key === isLive);
  if (points.length > 0) return cumulativeIc(title, points, isLive ? "unpublished" : "loaded", what);
  return noChart(
    title,
    isLive
      ? "No live score has a label yet. A score is live if it was made before the next session was due."
      : "No backfilled score has a label.",
  );
}

async function driftChart(lake: Reported, predictions: string, monitor: DerivedDataset | undefined): Promise<Html> {
  const title = "Drift";
  if (!monitor)
    return noChart(
      title,
      html`Nothing watches these scores. Add <code>watch: { kind: monitor, from: ${predictions} }</code> to the datasets, and run.`,
    );
  const rows = await readPsi(lake.ports, monitor.name);
  if (rows.length === 0) return noChart(title, `${monitor.name} has too few sessions to fix its reference bins.`);
  const standing = (await derivedOutcome(lake.ports, monitor)).problems.filter(({ rule }) => rule === DRIFT);
  const verdict =
    standing.length > 0
      ? html`<span class="tag bad">drift</span> ${clipped(standing.at(-1)!.message, 200)}`
      : "No drift stands: a high PSI alone raises none.";
  return drift(
    title,
    rows,
    html`Weekly mean of the PSI in <b>${monitor.name}</b>, with the highest now in colour. ${verdict}`,
  );
}

function fitsTable(lake: Reported, model: string, fits: FitRow[]): Html {
  if (fits.length === 0) return html`<p class="note">There is no fit yet.</p>`;
  const header = ["Fit of", "Trained through", "Rows", "Model", "Panel version"];
  const rows = fits.slice(0, MOST_FITS).map((fit) => {
    const hashes = [fit.model, fit.panelVersion].map((hash) => html`<code>${hash.slice(0, 12)}</code>`);
    const cells = [html`<b>${formatDay(fit.session)}</b>`, moment(fit.trainedThrough), grouped(fit.rows), ...hashes];
    return html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`;
  });
  const query = command({ ...lake, dataset: { name: `from "${model}"` } }, "query");
  return html`<section><h3>Fits</h3><div class="fits"><table><tr>${header.map((cell) => html`<th>${cell}</th>`)}</tr>${rows}</table></div>
    ${fits.length > MOST_FITS && html`<p class="note">Left out: ${count(fits.length - MOST_FITS, "earlier fit")}. <code>${query}</code> lists all.</p>`}</section>`;
}
