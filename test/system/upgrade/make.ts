/**
 * Makes the lakes in format-1/ with barlake 0.1.0, and records what that release answers about them:
 *
 *   mkdir OLD && git archive d1cd111 | tar -x -C OLD && (cd OLD && npm ci)
 *   npx tsx test/system/upgrade/make.ts OLD [NAME…]
 */

import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parse, stringify } from "yaml";
import { stampOf } from "../../../shared/base/files.ts";
import { digest, filesUnder, pack } from "./archive.ts";
import { DAYS, HISTORY, history, MARKET, ticks, timeOf } from "./market.ts";

const [old, ...wanted] = process.argv.slice(2).map((word, i) => (i === 0 ? resolve(word) : word));

function start() {
  const dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "barlake-old-")));
  const moments = [];
  // A clock in the past, so that whatever a test adds comes later on any machine.
  let now = Date.parse("2025-08-01T12:00:00Z");
  const self = {
    dir,
    program: join(old, "dist/cli/main.js"),
    answers: [],
    write(path, text) {
      fs.mkdirSync(dirname(join(dir, path)), { recursive: true });
      fs.writeFileSync(join(dir, path), text);
    },
    barlake(status, ...args) {
      now += 3_600_000;
      const clock = `data:text/javascript,const real = Date.now, by = ${now} - real(); Date.now = () => real() + by;`;
      const options = { cwd: dir, encoding: "utf8", maxBuffer: 2 ** 30 };
      const result = spawnSync(process.execPath, ["--import", clock, self.program, ...args], options);
      if (status !== null && result.status !== status) throw new Error(`${args}: ${result.stdout}${result.stderr}`);
      return { status: result.status, stdout: result.stdout.replaceAll(dir, "") };
    },
    /** A command that changes rows. */
    step(status, ...args) {
      self.barlake(status, ...args);
      moments.push(new Date(now + 1_800_000).toISOString());
    },
    decide: (...args) => self.step(0, ...args, "--reason", "seen on the tape", "--by", "ana"),
    example(name, ...files) {
      for (const file of ["barlake.yaml", "generate.mjs", ...files])
        fs.copyFileSync(join(old, "examples", name, file), join(dir, file));
    },
    generate: (...args) => execFileSync(process.execPath, [join(dir, "generate.mjs"), ...args]),
    /** Asks for every dataset's rows at every moment, in every snapshot and in every version. */
    ask(...explained) {
      const datasets = Object.keys(parse(fs.readFileSync(join(dir, "barlake.yaml"), "utf8")).datasets);
      const json = (...args) => JSON.parse(self.barlake(null, ...args, "--json").stdout);
      const note = (about, dataset, ...args) =>
        self.answers.push({ about, dataset, args, digest: digest(self.barlake(0, ...args).stdout) });
      const { snapshots } = json("snapshot");
      const versions = {};
      for (const dataset of datasets) {
        const query = (columns) => ["query", `select ${columns} from ${dataset} order by all`, "--format", "csv"];
        const columns = json("query", `describe ${dataset}`).map(({ column_name }) => `"${column_name}"`);
        note("now", dataset, ...query(columns.join()));
        for (const moment of moments) note("past", dataset, ...query(columns.join()), "--as-of", moment);
        for (const { sha256, names } of snapshots)
          note("past", dataset, ...query("*"), "--snapshot", names[0] ?? sha256);
        versions[dataset] = json("versions", dataset).versions;
        for (const { hash } of versions[dataset]) note("past", dataset, "versions", `${dataset}@${hash}`);
      }
      const explanations = explained.map((args) => ({ args, ...json("explain", ...args) }));
      const [status, check, manifest] = [json("status"), json("check"), json("manifest")];
      return { answers: self.answers, snapshots, versions, explanations, status, check, manifest };
    },
  };
  return self;
}

const STORIES = {
  demo(own) {
    own.step(0, "demo", ".");
    own.barlake(0, "snapshot", "first");
    fs.rmSync(join(own.dir, "report.html"));
    return own.ask(["nova_5min", "2025-06-26"]);
  },

  "multi-vendor"(own) {
    own.example("multi-vendor", "market.mjs");
    own.generate();
    own.step(0, "run");
    own.barlake(0, "snapshot", "first");
    own.barlake(0, "alias", "adjusted", "before-split");
    own.generate("--late");
    own.step(0, "run");
    return own.ask(["alpha", "2025-03-10"]);
  },

  research(own) {
    own.example("research");
    own.generate();
    own.step(0, "run");
    own.barlake(0, "snapshot", "first");
    own.barlake(0, "alias", "panel", "trained");
    return own.ask(["ticks", "2025-03-17"]);
  },

  market(own) {
    const send = (day, changes) => own.write(`vendor/ticks/${DAYS[day]}.csv`, ticks(DAYS[day], changes));
    own.write("barlake.yaml", stringify(MARKET));
    for (const day of [0, 1, 3]) send(day);
    send(2, { BBB: { 7: 0 } });
    own.write("vendor/eod/AAA.csv", history("AAA", HISTORY.slice(0, -4)));
    own.write("vendor/eod/BBB.csv", history("BBB", HISTORY.slice(0, -4), { "2025-03-03": 10_000 }));
    own.step(1, "run");
    own.decide("accept", "ticks", DAYS[2], "--symbol", "BBB");
    own.decide("accept", "eod", "2025-03-03", "--symbol", "BBB");
    own.barlake(0, "snapshot", "first");
    own.barlake(0, "alias", "ticks", "first");

    for (const [price, end] of [
      [101.25, -3],
      [101.5, -2],
    ]) {
      send(0, { AAA: { 3: price } });
      own.write("vendor/eod/AAA.csv", history("AAA", HISTORY.slice(0, end), { "2025-02-03": price }));
      own.step(0, "run");
    }
    own.decide("retract", "ticks", DAYS[1], "--symbol", "AAA");
    own.decide("retract", "eod", "2025-04-01", "--symbol", "AAA");
    // A resend that breaks a slice, which keeps its rows.
    send(3, { AAA: { 5: -1 } });
    own.step(1, "run");
    own.barlake(0, "snapshot", "second");
    return own.ask(
      ...DAYS.map((day) => ["ticks", day]),
      ...["02-03", "03-03", "04-01"].map((day) => ["eod", `2025-${day}`]),
    );
  },

  /** The release took two times a nanosecond apart for one, and left their trades in the file's order. */
  reordered(own) {
    const dataset = (name) => ({
      ...MARKET.datasets.ticks,
      end: DAYS[0],
      source: { type: "files", path: `${name}.csv` },
    });
    own.write(
      "barlake.yaml",
      stringify({ ...MARKET, datasets: { kept: dataset("kept"), retracted: dataset("retracted") } }),
    );
    const text = ticks(DAYS[0]).replace(String(timeOf(DAYS[0], 0)), String(timeOf(DAYS[0], 1) + 1n));
    for (const name of ["kept", "retracted"]) own.write(`vendor/${name}.csv`, text);
    own.step(0, "run");
    own.decide("retract", "retracted", DAYS[0], "--symbol", "AAA");
    return own.ask();
  },

  /** With its limits made small, the release refuses one file for its bytes and one for its rows, and cannot write. */
  stuck(own) {
    const copy = fs.mkdtempSync(join(tmpdir(), "barlake-small-"));
    fs.symlinkSync(join(old, "node_modules"), join(copy, "node_modules"));
    try {
      fs.cpSync(join(old, "dist/cli"), join(copy, "dist/cli"), { recursive: true });
      fs.copyFileSync(join(old, "package.json"), join(copy, "package.json"));
      for (const file of filesUnder(join(copy, "dist")).map((path) => join(copy, "dist", path))) {
        const code = fs.readFileSync(file, "utf8").replace("fileBytes: 1024 * MIB", "fileBytes: 500000");
        fs.writeFileSync(file, code.replace(/\brows: 2e7\b/, "rows: 5000"));
      }
      own.program = join(copy, "dist/cli/main.js");
      const source = { type: "files", path: "ticks/{session}_*.csv" };
      own.write("barlake.yaml", stringify({ ...MARKET, datasets: { ticks: { ...MARKET.datasets.ticks, source } } }));
      const send = (day, symbol, trades) =>
        own.write(`vendor/ticks/${DAYS[day]}_${symbol}.csv`, ticks(DAYS[day], {}, { symbols: [symbol], trades }));
      send(1, "AAA", 6000);
      send(2, "AAA", 12_000);
      own.barlake(1, "run");
      for (const day of [0, 3]) for (const symbol of ["AAA", "BBB"]) send(day, symbol, 100);
      own.write("lake/historial", "");
      own.barlake(3, "run");
      fs.rmSync(join(own.dir, "lake/historial"));
      return { status: JSON.parse(own.barlake(1, "status", "--json").stdout) };
    } finally {
      fs.rmSync(copy, { recursive: true });
    }
  },
};

for (const name of wanted.length > 0 ? wanted : Object.keys(STORIES)) {
  const own = start();
  const expected = STORIES[name](own);
  const stamps = filesUnder(join(own.dir, "vendor")).map((file) => [
    file,
    stampOf(fs.statSync(join(own.dir, "vendor", file))),
  ]);
  own.write("expected.json", JSON.stringify({ ...expected, stamps }));
  // Judged rows are only a cache. Two lakes show enough of it.
  if (!["market", "stuck"].includes(name)) fs.rmSync(join(own.dir, "lake/trabajo"), { recursive: true, force: true });
  pack(own.dir, name);
  fs.rmSync(own.dir, { recursive: true });
}
