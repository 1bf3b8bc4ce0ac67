import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import { csv, edited, intraday, sessions } from "../../support/bars.ts";
import { ROOT } from "../../support/cli.ts";
import { intradayDataset, project } from "../../support/project.ts";

export const DATES = sessions("2025-06-16", "2025-06-18");

/** A project with a file waiting for each date, of which the second will be refused. */
export function waiting() {
  const p = project({ datasets: { bars: intradayDataset({ end: DATES.at(-1) }) } });
  for (const date of DATES) {
    const bars = intraday("AAA", date);
    p.write(`AAA_${date}.csv`, csv(date === DATES[1] ? edited(bars, 3, { high: 1 }) : bars));
  }
  return p;
}

export const manifestOf = (lake) => join(lake, "manifiesto", "manifest.db");

/** A script for `node -e`, run from the project's root, that opens a lake's database as `db` and executes `sql`. */
export const connecting = (lake, sql) =>
  `const db = new (require("libsql"))(${JSON.stringify(manifestOf(lake))}); db.exec(${JSON.stringify(sql)});`;

function dieAfter(lake, sql) {
  const script = `${connecting(lake, sql)} process.kill(process.pid, "SIGKILL");`;
  expect(spawnSync(process.execPath, ["-e", script], { cwd: ROOT, encoding: "utf8" }).stderr).toBe("");
}

/** Ways in which another process may have left a lake's database. None changes what it holds. */
export const LEFT = {
  "in WAL mode": (lake) => dieAfter(lake, "pragma journal_mode = wal"),
  "with its entries only in a WAL": (lake) =>
    dieAfter(
      lake,
      `create temp table kept as select * from entries order by rowid; delete from entries; delete from heads;
      pragma journal_mode = wal; insert into entries select * from kept`,
    ),
  // So small a cache spills the unfinished transaction into the file.
  "in the middle of a commit": (lake) =>
    dieAfter(
      lake,
      `pragma cache_size = 1; begin; delete from entries; delete from heads;
      insert into published values ('', zeroblob(1000000), '')`,
    ),
};
