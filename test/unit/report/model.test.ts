import fs from "node:fs";
import { join } from "node:path";
import { parseHTML } from "linkedom";
import { expect, it } from "vitest";
import { chooseDatasets, chooseNamed } from "../../../shared/config/graph.ts";
import { evaluate } from "../../../shared/index.ts";
import { makeReport } from "../../../shared/report/report.ts";
import { sql } from "../../support/project.ts";
import { modelled } from "./modelled.ts";

async function pageOf(own, datasets) {
  const { html } = await own.withLake(({ ports, config }) =>
    makeReport(ports, chooseNamed(config.datasets, datasets), { names: chooseDatasets(config.datasets) }),
  );
  const pages = parseHTML(html).document.querySelectorAll(".model");
  expect(pages.length).toBe(1);
  return pages[0];
}

it("live scores stand apart from backfilled ones, in evaluate and on the model's page", async () => {
  const own = await modelled({ to: "2025-03-31", nights: 3 });
  const files = (name) => `read_parquet('${join(own.lake, "lago", name)}/*/*.parquet')`;
  // Nothing here is tied.
  const [backfilled, live] = await sql(`
    select avg(ic) as mean, count(*)::integer as dates from (
      select live, corr(x, y) as ic from (
        select live, s.session, rank() over (partition by s.session order by score) as x, rank() over (partition by s.session order by fwd) as y
        from ${files("scores")} s join ${files("panel")} using (security_id, ts_event) where fwd is not null
      ) group by live, session
    ) group by live order by live`);
  const found = await own.withLake((lake) => evaluate(lake, "scores"));
  expect(found).toMatchObject({
    column: "score",
    label: "fwd",
    attention: false,
    missingLabels: 0,
    // Four sessions were scored on time, and the labels of the last two are open.
    live: { mean: expect.closeTo(live.mean, 12), dates: 2 },
    backfilled: { mean: expect.closeTo(backfilled.mean, 12), dates: backfilled.dates },
  });

  for (const datasets of [[], ["ranker"], ["scores"]]) {
    const page = await pageOf(own, datasets);
    const figures = [...page.querySelectorAll(".facts b")].map((node) => node.textContent.split(" ")[0]);
    expect(figures.slice(0, 2)).toEqual([backfilled.mean.toFixed(3), live.mean.toFixed(3)]);
    expect(page.textContent).toContain("watch: { kind: monitor, from: scores }");
    const hashes = [...page.querySelectorAll(".fits td:nth-child(4)")].map((node) => node.textContent);
    expect(hashes).toEqual((await own.rows("ranker")).map(({ model }) => model.slice(0, 12)).reverse());
  }

  for (const file of own.files("historial/scores")) fs.rmSync(join(own.lake, "historial/scores", file));
  expect((await pageOf(own, ["ranker"])).textContent).toMatch(/Left out: historial\/scores.* barlake rebuild.*Fits/s);
});

it("a model with too little history has a page that says so", async () => {
  const page = await pageOf(await modelled({ to: "2025-01-17" }), []);
  expect(page.textContent).toMatch(/scores has no scores yet.*There is no fit yet/s);
});
