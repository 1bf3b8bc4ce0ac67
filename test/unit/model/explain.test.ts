import fs from "node:fs";
import { expect, test } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { scaled } from "../research/market.ts";
import { BARS, DAYS, modelled, PANEL } from "./support.ts";

test("a live score leads to its fit, to the panel's row and to the file as they were that night", async () => {
  const panel = { ...PANEL, knowledge: "latest" };
  const lake = modelled({ panel });
  const { version } = (await lake.night(30)).panel;
  const [, fit] = await lake.rows("ranker");
  const corrected = BARS.map((bar) => (bar.symbol === "A" && bar.session === DAYS[30] ? scaled(bar, 1.05) : bar));
  lake.setModel({ features: ["mom"] });
  await lake.night(31, corrected);

  const cli = cliOf(lake);
  const story = (await cli("explain", "scores", DAYS[30], "--symbol", "A", "--json")).json();
  const close = (i) => BARS[i].close;
  const features = {
    ret: expect.closeTo(close(30) / close(29) - 1, 12),
    mom: expect.closeTo(close(30) / close(22) - 1, 12),
  };
  expect(story.scores).toMatchObject([{ live: true, model: fit.model, scoredAt: `${DAYS[30]}T23:45:00Z`, features }]);
  expect(story.fits).toMatchObject([{ model: fit.model, rows: fit.rows, panel: `panel@${version}` }]);
  expect(fs.existsSync(story.fits[0].file)).toBe(true);
  const deliveries = story.upstream.flatMap((step) => step.deliveries);
  expect(new Set(deliveries.map(({ file, seq }) => `${file} ${seq}`))).toEqual(new Set(["bars.csv 1"]));
  expect((await cli("explain", "scores", DAYS[29])).stdout).toMatch(/backfilled, scored at .*\n {4}from mom /);

  const fits = (await cli("explain", "ranker", "--json")).json();
  expect(fits.fits.map(({ features }) => features)).toEqual([["mom"]]);
  expect(fits.upstream.flatMap((step) => step.deliveries)).toContainEqual(
    expect.objectContaining({ file: "bars.csv" }),
  );
  expect((await cli("lineage", "scores", "--json")).json().datasets).toMatchObject({
    ranker: { inputs: ["panel"] },
    scores: { inputs: expect.arrayContaining(["ranker", "panel"]) },
  });
});
