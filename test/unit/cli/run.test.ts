import { expect, test } from "vitest";
import { csv, daily, edited, intraday, LAYOUT } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailyDataset, intradayDataset, project } from "../../support/project.ts";

const DATES = ["2025-06-16", "2025-06-17", "2025-06-18"];

function history(keys = {}) {
  const own = project({ datasets: { daily: dailyDataset({ end: DATES[2], ...keys }) } });
  own.write("ACME.csv", csv(daily("ACME", DATES), LAYOUT.daily));
  return [own, cliOf(own)];
}

test("10,000 problems alike are one line, and a new one comes before them", async () => {
  const [own, cli] = history({ source: { type: "files", path: "all*.csv" } });
  const broken = Array.from({ length: 10_000 }, (_, i) => ({ ...daily(`S${i}`, [DATES[0]])[0], high: 50 }));
  own.write("all1.csv", csv([...broken, ...daily("ACME", DATES)], LAYOUT.dailyMany));
  const first = await cli("run");
  expect(first.status).toBe(1);
  expect(first.stdout).toMatch(
    /New in daily\n {2}error inconsistent-ohlc {2}10,000 times in 10,000 symbols.*\n +Ask the vendor/,
  );
  expect(first.stdout.split("\n").length).toBeLessThan(12);
  expect(first.stdout).not.toContain("Already known");

  own.write("all2.csv", csv(edited(daily("LATE", [DATES[1]]), 0, { high: 50 }), LAYOUT.dailyMany));
  const [fresh, known] = (await cli("run")).stdout.split("Already known in daily");
  expect(fresh).toMatch(/New in daily\n {2}error inconsistent-ohlc {2}2025-06-17 LATE \(all2.csv\)/);
  expect(known).toContain("10,000 times");
});

test("a vendor's text cannot steer the terminal", async () => {
  const [own, cli] = history();
  own.write("EVIL\x1b[2J.csv", "\x1b]0;title\x07 \u009b31m \u202e error");
  for (const args of [["run"], ["status"], ["run", "--json"], ["manifest"]]) {
    const { stdout } = await cli(...args);
    expect(stdout).toContain("EVIL\\u001b[2J.csv");
    expect(stdout.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  }
});

test("a dry run shows what would change, and leaves it for the real one", async () => {
  const [own, cli] = history();
  await cli("run");
  const before = own.bytes("lago");
  own.write("ACME.csv", csv(edited(daily("ACME", DATES), 1, { volume: 12_345 }), LAYOUT.daily));
  expect((await cli("run", "--dry-run")).stdout).toContain("daily: 1 row in 1 slice changed: ACME 2025-06-17");
  expect(own.bytes("lago")).toEqual(before);
  expect((await cli("run", "--json")).json().datasets.daily.loaded).toBe(1);
});

test("settings that would change loaded rows wait for --confirm", async () => {
  const [own, cli] = history();
  await cli("run");
  own.configure({ datasets: { daily: dailyDataset({ end: DATES[2], priceScale: 0.01 }) } });
  expect(await cli("run")).toMatchObject({ status: 2, stderr: expect.stringMatching(/3 rows.*changed.*--confirm/s) });
  expect((await cli("run", "--confirm")).status).toBe(0);
  expect((await own.rows("daily"))[0].close).toBeLessThan(2);
});

test("a path that fits no file gets a hint", async () => {
  const [, cli] = history({ source: { type: "files", path: "{symbol}.txt" } });
  expect((await cli("run")).stderr).toMatch(/no file in .* matches \{symbol\}\.txt\. It holds ACME\.csv/);
});

test("progress goes to a terminal's standard error, and nowhere else", async () => {
  const [own, cli] = history();
  expect((await cliOf(own, { tty: true })("run")).stderr).toContain("0/1 daily: reading files");
  own.write("MORE.csv", csv(daily("MORE", DATES), LAYOUT.daily));
  expect((await cli("run")).stderr).toBe("");
});

test("status gives coverage, each gap's reason and freshness", async () => {
  const own = project({ datasets: { bars: intradayDataset({ end: DATES[2] }) } });
  const cli = cliOf(own);
  own.write(`ACME_${DATES[0]}.csv`, csv(intraday("ACME", DATES[0])));
  own.write(`ACME_${DATES[1]}.csv`, csv(intraday("ACME", DATES[1]).slice(1)));
  await cli("run");
  const { status, stdout } = await cli("status");
  expect(status).toBe(1);
  expect(stdout).toMatch(/bars +1 of 3 +1 +1 +0 +78 of 234 +2025-06-16 +2 behind/);
  expect(stdout).toContain("quarantined  2025-06-17: 77 bars of 78");
  expect(stdout).toContain("unpublished  2025-06-18: no data has arrived");
  expect((await cli("status", "--to", DATES[0])).status).toBe(0);
});
