import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import fc from "fast-check";
import { chromium as playwright } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { shellWord } from "../../shared/base/text.ts";
import { chooseNamed } from "../../shared/config/graph.ts";
import { openDataset } from "../../shared/kinds/kinds.ts";
import { html } from "../../shared/report/html.ts";
import { makeReport } from "../../shared/report/report.ts";
import { csv, daily, edited, LAYOUT, sessions } from "../support/bars.ts";
import { cliOf, ROOT } from "../support/cli.ts";
import { dailyDataset, project, temporaryFolder } from "../support/project.ts";
import { chromium } from "../support/tools.ts";
import { modelled, WATCH } from "../unit/report/modelled.ts";
import { nova, reportOf } from "../unit/report/support.ts";

const SYMBOLS = [
  "<script>ran=1</script>",
  '"><img src=x onerror=ran=1>',
  "</style></svg><b id=x>",
  "a' $(echo b) `c`",
  "--json",
];
const FILE = "<img src=x onerror=ran=1> it's.csv";
const CELL = "<iframe src=x onload=ran=1></iframe>&amp;";

/** A year of a vendor whose symbols, file names, headers and cells look like markup or shell. */
async function markupLake() {
  const dates = sessions("2025-01-01", "2025-09-30");
  const own = project({ datasets: { eod: dailyDataset({ start: dates[0], end: dates.at(-1), path: "*.csv" }) } });
  own.setClock("2025-10-02T12:00:00Z");
  const faults = [{ high: 99 }, { close: CELL }, { volume: 1 }, { volume: -1 }, { low: 0 }];
  const bars = SYMBOLS.flatMap((symbol, i) => edited(daily(symbol, dates.toSpliced(50, 2)), 100 + i, faults[i]));
  const sunday = daily(SYMBOLS[0], ["2025-06-01"]);
  const send = (rows) => own.write(FILE, csv(rows, [...LAYOUT.dailyMany, "<link rel=stylesheet href=x>"]));
  send(bars);
  own.write(`${"W".repeat(150)}<marquee>.csv`, `${CELL},b\n1,2\n`);
  own.write("sunday.csv", csv(sunday, LAYOUT.dailyMany));
  await own.run();
  send(edited(bars, 3, { volume: 9999 }));
  await own.run();
  return own;
}

async function universeLake() {
  const source = { type: "files", path: "members.csv" };
  const own = project({ datasets: { members: { kind: "universe", calendar: "XNYS", start: "2020-01-02", source } } });
  own.write("members.csv", "symbol,valid_from,valid_to\nA,2020-01-02,\nB,2021-01-04,2020-01-02\n");
  await own.run();
  return own;
}

/** The words that a real shell makes of a line. */
function wordsOf(line) {
  return execFileSync("bash", ["-c", `printf '%s\\0' ${line}`], { encoding: "utf8" })
    .split("\0")
    .slice(0, -1);
}

describe("in Chromium", () => {
  let browser = null;
  beforeAll(async () => {
    browser = await playwright.launch({ executablePath: chromium() });
  });
  afterAll(() => browser?.close());

  /** Opens the page from a file, with every group unfolded. Any other request is noted and stopped. */
  async function open(markup, options = {}) {
    const file = join(temporaryFolder(), "report.html");
    fs.writeFileSync(file, markup);
    const url = pathToFileURL(file).href;
    const page = await browser.newPage(options);
    const [requests, complaints] = [[], []];
    page.on("console", (message) => complaints.push(message.text()));
    await page.route("**/*", (route) => {
      if (route.request().url() === url) return route.continue();
      requests.push(route.request().url());
      return route.abort();
    });
    await page.goto(url);
    for (const summary of await page.locator("details:not([open]) > summary").elementHandles()) await summary.click();
    return { page, requests, complaints };
  }

  it.each([true, false])("a vendor's markup stays text (policy bypassed: %s)", async (bypassCSP) => {
    const { page, requests, complaints } = await open((await reportOf(await markupLake())).html, { bypassCSP });
    const text = await page.innerText("body");
    for (const written of [...SYMBOLS, FILE, CELL, "<marquee>", "<link rel=stylesheet href=x>"])
      expect(text).toContain(written);
    expect(await page.locator("script, img, iframe, link, marquee, #x").count()).toBe(0);
    expect(await page.evaluate(() => globalThis.ran)).toBeUndefined();
    expect({ requests, complaints }).toEqual({ requests: [], complaints: [] });
  });

  it("the policy would stop a script or a request that did get in", async () => {
    const { html } = await reportOf(await nova());
    const { page, requests, complaints } = await open(
      html.replace("<main>", "<main><script>ran=1</script><img src=x>"),
    );
    expect(await page.evaluate(() => globalThis.ran)).toBeUndefined();
    expect(requests).toEqual([]);
    expect(complaints.filter((text) => text.includes("Content Security Policy"))).toHaveLength(2);
  });

  it.each([320, 800, 1400])("the page does not scroll sideways at %i pixels", async (width) => {
    for (const own of [await nova(), await markupLake()]) {
      const { page } = await open((await reportOf(own)).html, { viewport: { width, height: 700 } });
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    }
  });

  it("a model's page is linked from two cards, and its charts are legible wide and narrow", async () => {
    const own = await modelled({ nights: 3, others: { watch: WATCH } });
    const { html } = await own.withLake(({ ports, config }) => makeReport(ports, chooseNamed(config.datasets)));
    for (const width of [320, 800, 1400]) {
      const { page, requests, complaints } = await open(html, { viewport: { width, height: 700 } });
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
      for (const card of ["ranker", "scores"]) {
        await page.locator(`#${card} .head a`).click();
        expect(await page.locator(":target h2").innerText()).toBe("Model ranker");
      }
      const charts = await page.locator(".model svg").evaluateAll((all) =>
        all.map((svg) => {
          const frame = svg.closest("figure").getBoundingClientRect();
          const labels = [...svg.querySelectorAll("text")].map((text) => text.getBoundingClientRect());
          return {
            name: svg.getAttribute("aria-label"),
            marks: svg.querySelectorAll('[aria-label="line"] path, [aria-label="bar"] rect').length,
            isLegible: labels.every(
              ({ left, right, height }) => left >= frame.left && right <= frame.right && height >= 9,
            ),
          };
        }),
      );
      expect(charts).toEqual([
        { name: "Cumulative IC, backfilled", marks: 1, isLegible: true },
        { name: "Cumulative IC, live", marks: 1, isLegible: true },
        { name: "Returns by quantile of the score", marks: 5, isLegible: true },
        // The score and two features.
        { name: "Drift", marks: 3, isLegible: true },
      ]);
      expect(await page.locator(".fits tr:has(td)").count()).toBe((await own.rows("ranker")).length);
      expect({ requests, complaints }).toEqual({ requests: [], complaints: [] });
    }
  });

  it("charts are drawn with scripts off, in other colours by light and by dark", async () => {
    const { html } = await reportOf(await nova());
    const fills = [];
    for (const colorScheme of ["light", "dark"]) {
      const { page } = await open(html, { javaScriptEnabled: false, colorScheme });
      const bar = page.locator('rect[fill="var(--loaded)"]').first();
      expect((await bar.boundingBox()).height).toBeGreaterThan(80);
      fills.push(await bar.evaluate((node) => getComputedStyle(node).fill));
    }
    expect(new Set([...fills, "rgb(0, 0, 0)"]).size).toBe(3);
  });
});

describe("in a shell", () => {
  it("any word comes through the page and the shell as it was", () => {
    const unit = fc.constantFrom(..."a -='\"\\$`!*~#;&|<>(){}\n\t\r\u001b\u202eé😀");
    const words = fc.sample(fc.string({ unit }), { seed: 1, numRuns: 500 });
    const onPage = html`${words.map(shellWord).join(" ")}`.markup.replace(/&#(\d+);/g, (_, code) =>
      String.fromCharCode(code),
    );
    expect(wordsOf(onPage)).toEqual(words);
  });

  it.each([
    ["first", nova, 0],
    ["last", nova, -1],
    ["first", markupLake, 0],
    ["last", markupLake, -1],
    ["first", universeLake, 0],
  ])("the %s command offered for each problem settles them all (%#)", async (_, make, choice) => {
    const own = await make();
    const { document } = await reportOf(own);
    for (const problem of document.querySelectorAll("article")) {
      const [, ...words] = wordsOf([...problem.querySelectorAll(".offers code")].at(choice).textContent);
      expect(await cliOf(own)(...words), words.join(" ")).toMatchObject({ stderr: "" });
    }
    const after = await reportOf(own);
    expect(after.texts("article")).toEqual([]);
    expect(after.attention).toBe(false);
    expect(after.texts(".verdict li")[0]).toMatch(make === universeLake ? /No errors/ : /gaps accepted/);
  });
});

it("bundles, and draws with neither DuckDB nor any file beside it", async () => {
  const outfile = join(temporaryFolder(), "report.mjs");
  const banner = { js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' };
  const entryPoints = [join(ROOT, "shared/report/report.ts")];
  await build({
    entryPoints,
    outfile,
    banner,
    bundle: true,
    platform: "node",
    format: "esm",
    external: ["@duckdb/*"],
  });

  const bundle = await import(pathToFileURL(outfile).href);
  const own = await nova();
  const bundled = await own.withLake(({ ports, config }) =>
    bundle.makeReport(ports, [openDataset("nova_5min", config.datasets.get("nova_5min"))]),
  );
  expect(bundled.html).toBe((await reportOf(own)).html);
});
