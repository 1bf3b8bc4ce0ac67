import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { csv, daily, edited, intraday, LAYOUT, sessions, weekdays } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailyDataset, intradayDataset, project } from "../../support/project.ts";
import { nova, novaFile, reportOf } from "./support.ts";

const WEEK = sessions("2025-06-23", "2025-06-27");

async function dailyLake(files, keys = {}) {
  const own = project({ datasets: { eod: dailyDataset({ start: WEEK[0], end: WEEK.at(-1), ...keys }) } });
  own.setClock("2025-07-01T12:00:00Z");
  for (const [name, bars] of Object.entries(files))
    own.write(name, typeof bars === "string" ? bars : csv(bars, LAYOUT.daily));
  await own.run();
  return own;
}

describe("the verdict", () => {
  it("counts the NOVA story's sessions and bars", async () => {
    const { attention, datasets, texts } = await reportOf(await nova());
    expect(attention).toBe(true);
    expect(texts("h1")).toEqual(["The data needs attention"]);
    expect(datasets.nova_5min).toMatchObject({
      summary: "3 sessions quarantined, 1 session unpublished",
      sessions: { due: 18, complete: 14, quarantined: 3, unpublished: 1 },
      rows: 13 * 78 + 42,
      expectedRows: 17 * 78 + 42,
    });
  });

  it("is sound only when nothing stands", async () => {
    const { attention, texts } = await reportOf(await dailyLake({ "A.csv": daily("A", WEEK) }));
    expect([attention, ...texts("h1")]).toEqual([false, "The data is sound"]);
  });

  it("expects the whole market in a session that holds a part of it", async () => {
    const bars = [..."ABCDEFGHIJ"].flatMap((symbol, i) => daily(symbol, i < 3 ? WEEK : WEEK.slice(0, -1)));
    const own = project({ datasets: { eod: dailyDataset({ start: WEEK[0], end: WEEK.at(-1), path: "*.csv" }) } });
    own.write("all.csv", csv(bars, LAYOUT.dailyMany));
    await own.run();
    expect((await reportOf(own)).texts("svg title")).toContain(`${WEEK.at(-1)}: unpublished, 3 of 10 rows`);
  });

  it("flags gaps within tolerate without asking for attention", async () => {
    const files = { "A.csv": daily("A", WEEK), "B.csv": edited(daily("B", WEEK), 2, { high: 99 }) };
    const { attention, texts, datasets } = await reportOf(await dailyLake(files, { tolerate: 0.5 }));
    expect([attention, ...texts("h1")]).toEqual([false, "The data is usable, with flags"]);
    expect(datasets.eod.summary).toBe("1 gap within tolerate");
  });

  it("says how far behind a dataset is, and offers one command for the stretch", async () => {
    const { texts } = await reportOf(await dailyLake({ "A.csv": daily("A", WEEK.slice(0, 2)) }));
    expect(texts(".facts .bad dd")).toEqual(["2025-06-243 sessions behind: 2025-06-27 is overdue"]);
    expect(texts(".offers code")).toEqual(['barlake accept eod 2025-06-25 --to 2025-06-27 --reason "…"']);
  });

  it("does not call an empty dataset sound", async () => {
    const { texts } = await reportOf(await dailyLake({}, { start: "2025-07-07", end: "2025-07-08" }));
    expect(texts(".verdict li span")).toEqual(["flagged", "No rows yet"]);
  });

  it("takes a session with no data to lack every symbol", async () => {
    const dates = WEEK.toSpliced(2, 1);
    const own = await dailyLake(
      Object.fromEntries(["A", "B", "C"].map((symbol) => [`${symbol}.csv`, daily(symbol, dates)])),
    );
    expect((await reportOf(own)).datasets.eod).toMatchObject({ rows: 4 * 3, expectedRows: 5 * 3 });
  });

  it("puts the datasets that need attention first, a lake never run included", async () => {
    const own = project({
      datasets: { fine: dailyDataset({ end: "2025-06-17" }), idle: intradayDataset({ end: "2025-06-17" }) },
    });
    own.write("A.csv", csv(daily("A", ["2025-06-16", "2025-06-17"]), LAYOUT.daily));
    await own.run({ datasets: ["fine"] });
    const { texts, datasets } = await reportOf(own);
    expect(texts("h1, h2")).toEqual(["1 of 2 datasets needs attention", "idle", "fine"]);
    expect(datasets.idle.summary).toMatch(/^never run/);
  });
});

describe("charts", () => {
  it("draw each session's loaded bars to scale, and each run", async () => {
    const own = await nova();
    await own.run();
    const { document, texts } = await reportOf(own);
    const loaded = document.querySelectorAll('[aria-label="Bars per session"] rect[fill="var(--loaded)"]');
    const heights = [...loaded].map((bar) => Number(bar.getAttribute("height")));
    expect(heights).toHaveLength(14);
    expect(Math.min(...heights) / Math.max(...heights)).toBeCloseTo(42 / 78, 2);
    expect(texts('[aria-label="Sessions per run"] title')).toEqual([
      "2025-07-11 23:00 UTC: 14 loaded, 3 quarantined, 1 unpublished",
      "2025-07-11 23:00 UTC: 14 unchanged, 3 quarantined, 1 unpublished",
    ]);
    expect(texts('.months [fill="var(--quarantined)"] title').map((title) => title.slice(0, 10))).toEqual([
      "2025-06-24",
      "2025-06-26",
      "2025-07-01",
    ]);
  });

  it("draw a mark for every session of a long history", async () => {
    const dates = sessions("2025-01-01", "2025-12-31");
    const own = project({ datasets: { eod: dailyDataset({ start: "2025-01-01", end: "2025-12-31" }) } });
    own.setClock("2026-01-05T12:00:00Z");
    own.write("A.csv", csv(daily("A", dates.toSpliced(100, 2)), LAYOUT.daily));
    await own.run();
    const { document, html } = await reportOf(own);
    const marks = (tone) =>
      [...document.querySelectorAll(`.years [stroke="var(--${tone})"] path`)].flatMap((path) =>
        path.getAttribute("d").match(/M/g),
      );
    expect([marks("unchanged").length, marks("unpublished").length]).toEqual([dates.length - 2, 2]);
    expect(html).toContain("the last 30 of 250 sessions");
  });
});

describe("open problems", () => {
  it("show the vendor's own line, and the lines on either side of a missing bar", async () => {
    const own = await nova();
    const line = (date, number) => fs.readFileSync(join(own.inbox, novaFile(date)), "utf8").split("\n")[number - 1];
    const { texts } = await reportOf(own);
    expect(texts("summary b")).toEqual(["inconsistent-ohlc", "missing-bars", "repeated-ts", "unpublished"]);
    expect(texts(".offending td + td")).toEqual([line("2025-07-01", 7), line("2025-06-24", 13)]);
    expect(texts("details:nth-of-type(2) td + td")).toEqual([line("2025-06-26", 41), line("2025-06-26", 42)]);
  });

  it("put errors before warnings, and show the row of a rule that needs neighbours", async () => {
    const jump = daily("B", WEEK).map((bar, i) => (i < 2 ? bar : daily("B", [bar.session], { price: 10_000 })[0]));
    const own = await dailyLake({ "A.csv": edited(daily("A", WEEK), 0, { high: 99 }), "B.csv": jump });
    const { texts } = await reportOf(own);
    expect(texts("summary .tag")).toEqual(["error", "warning"]);
    expect(texts(".offending td + td")[1]).toBe(csv([jump[2]], LAYOUT.daily).split("\n")[1]);
  });

  it("still appear when the raw file is gone", async () => {
    const own = await nova();
    fs.rmSync(join(own.lake, "crudo"), { recursive: true });
    const { texts } = await reportOf(own);
    expect(texts("article").filter((text) => /crudo\/.* is missing or damaged/.test(text))).toHaveLength(3);
  });

  it("show the refused rows of a dataset with no sessions", async () => {
    const source = { type: "files", path: "splits.csv" };
    const own = project({ datasets: { splits: { kind: "actions", calendar: "XNYS", start: "2025-01-02", source } } });
    own.write("splits.csv", "symbol,ex_date,type,value\nA,2025-06-17,split,2\nB,2025-06-18,split,two\n");
    await own.run();
    const { texts, datasets } = await reportOf(own);
    expect(datasets.splits).toMatchObject({ attention: true, summary: "1 error", rows: 1, expectedRows: null });
    expect(texts(".offending td + td")).toEqual(["B,2025-06-18,split,two"]);
    expect(texts("svg")).toEqual([]);
  });
});

describe("recent corrections", () => {
  it("give old and new values, newest first, and what was resent", async () => {
    const own = await nova();
    const send = async (date, bars, time) => {
      own.write(novaFile(date), csv(bars));
      own.setClock(time);
      await own.run();
    };
    const bars = intraday("NOVA", "2025-06-17");
    await send("2025-06-17", edited(bars, 3, { volume: 7777 }), "2025-07-12T10:00:00Z");
    await send("2025-06-26", intraday("NOVA", "2025-06-26"), "2025-07-13T10:00:00Z");
    await send("2025-07-08", intraday("NOVA", "2025-07-08"), "2025-07-14T10:00:00Z");
    expect((await reportOf(own)).texts(".corrections td + td")).toEqual([
      "78 rows loaded, after being refused for missing-bars",
      "2025-07-13 10:00 UTC",
      `1 bar changed: 13:45Z volume ${bars[3].volume} → 7777`,
      "2025-07-12 10:00 UTC",
    ]);
  });

  it("find a changed day behind later nights that only added one", async () => {
    const bars = edited(daily("A", WEEK), 0, { volume: 9000 });
    const own = await dailyLake({ "A.csv": bars.slice(0, 2) });
    for (const days of [3, 4, 5]) {
      own.write("A.csv", csv(edited(bars, 0, { volume: 9500 }).slice(0, days), LAYOUT.daily));
      await own.run();
    }
    expect((await reportOf(own)).texts(".corrections td:nth-child(2)")).toEqual(["volume 9000 → 9500"]);
  });

  it("say so when the old values are gone from historial/", async () => {
    const bars = daily("A", WEEK);
    const own = await dailyLake({ "A.csv": bars });
    fs.rmSync(join(own.lake, "historial"), { recursive: true });
    own.write("A.csv", csv(edited(bars, 0, { volume: 9500 }), LAYOUT.daily));
    await own.run();
    expect((await reportOf(own)).texts(".corrections td:nth-child(2)")).toEqual([
      "1 row replaced by 1 row; the values cannot be shown: historial/ is damaged. Run barlake rebuild.",
    ]);
  });
});

describe("a large lake", () => {
  it("stays under 2 MB with a dozen datasets of ten years and long names, and says what it left out", async () => {
    const dataset = dailyDataset({ start: "2016-01-04", end: "2025-12-31", path: "*.csv" });
    const own = project({ datasets: { eod: dataset } });
    own.setClock("2026-01-05T12:00:00Z");
    const bars = [..."ABCDEFGHIJ"].flatMap((letter) =>
      daily(`${letter}${"<&>".repeat(10)}`, weekdays("2016-01-04", "2024-12-31")),
    );
    const faults = [{ high: 99 }, { volume: -1 }, { close: "" }, { low: "<".repeat(300) }, { low: 0 }];
    own.write(
      `${"&".repeat(200)}.csv`,
      csv(
        bars.map((bar, i) => ({ ...bar, ...faults[i % 5] })),
        LAYOUT.dailyMany,
      ),
    );
    await own.run();

    const { html, datasets, texts } = await reportOf(own, { copies: 12 });
    expect(datasets.eod.errors).toBeGreaterThan(20_000);
    expect(Buffer.byteLength(html)).toBeLessThan(2_000_000);
    expect(texts("h2")).toHaveLength(12);
    expect(texts(".offending").length).toBeGreaterThan(12);
    const shown = texts(".card:last-child details:has(.error) article").length;
    const leftOut = texts(".card:last-child details:has(.error) .cut").map((text) =>
      Number(/[\d,]+/.exec(text)[0].replace(",", "")),
    );
    expect(leftOut.reduce((a, b) => a + b, shown)).toBe(datasets.eod.errors);
  });

  it("falls back on the verdicts alone when nothing else fits", async () => {
    const { texts, html } = await reportOf(await nova(), { mostBytes: 12_000 });
    expect(Buffer.byteLength(html)).toBeLessThan(12_000);
    expect(texts(".sections")).toEqual(["Left out: charts and problems. barlake report nova_5min shows them."]);
  });
});

describe("barlake report", () => {
  it("writes the page, says where, and exits 1 while the data needs attention", async () => {
    const own = await nova();
    const out = join(own.dir, "new/folder/report.html");
    const { status, stdout } = await cliOf(own)("report", "--out", out);
    expect([status, stdout]).toEqual([1, `nova_5min  3 sessions quarantined, 1 session unpublished\nWrote ${out}\n`]);
    expect(fs.readFileSync(out, "utf8")).toContain("--config ");
  });

  it("exits 0 on sound data, and gives the verdict as JSON", async () => {
    const own = await dailyLake({ "A.csv": daily("A", WEEK) });
    const file = join(own.dir, "report.html");
    const { status, json } = await cliOf(own)("report", "eod", "--json", "--out", file);
    expect(status).toBe(0);
    expect(json()).toMatchObject({
      file,
      bytes: fs.statSync(file).size,
      attention: false,
      datasets: { eod: { rows: 5 } },
    });
  });

  it("refuses an unknown dataset and a place that it cannot write", async () => {
    const own = await dailyLake({});
    expect(await cliOf(own)("report", "eo")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Did you mean "eod"?'),
    });
    expect(await cliOf(own)("report", "--out", own.dir)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("--out"),
    });
  });
});
