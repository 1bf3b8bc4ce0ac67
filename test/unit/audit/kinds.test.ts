import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliOf } from "../../support/cli.ts";
import { project } from "../../support/project.ts";
import { failures, fileOf, rewrite } from "../check/support.ts";
import { reportOf } from "../report/support.ts";

const DAY = "2025-06-25";

/** Each kind's file, with `7` as the value that is later corrected to `8`. */
const KINDS = {
  trades: {
    text: `symbol,ts,price,size\nA,${DAY}T14:00:00Z,10,5\nA,${DAY}T14:00:00Z,10,7\nB,${DAY}T15:00:00Z,20,1\n`,
    partition: `day=${DAY}`,
    damage: "-price as price",
    change: { column: "size", old: 7, new: 8 },
    reported: "1 trade changed: 14:00Z size 7 → 8",
  },
  actions: {
    text: `symbol,ex_date,type,value\nA,${DAY},split,2\nA,${DAY},dividend,7\nB,${DAY},split,3\n`,
    partition: "month=2025-06",
    damage: "-value as value",
    change: { row: { type: "dividend" }, column: "value", old: 7, new: 8 },
    reported: "1 row changed: dividend value 7 → 8",
  },
  fundamentals: {
    text: `symbol,period_end,filed_at,field,value\nA,2025-03-31,${DAY}T12:00:00Z,eps,7\nA,2025-03-31,${DAY}T12:00:00Z,sales,9\nB,2025-03-31,${DAY}T12:00:00Z,eps,1\n`,
    partition: "month=2025-06",
    damage: "null::double as value",
    change: { row: { field: "eps" }, column: "value", old: 7, new: 8 },
    reported: `1 row changed: 2025-03-31 ${DAY}T12:00:00Z eps value 7 → 8`,
  },
  universe: {
    text: "symbol,valid_from,valid_to\nA,2010-01-04,2017-01-03\nA,2020-01-02,\nB,2010-01-04,\n",
    partition: "part=all",
    damage: "date '1990-01-01' as valid_to",
    change: { row: { valid_to: "2018-01-03" }, old: null },
    reported: "2 rows changed: 2010-01-04 2017-01-03 removed, 2010-01-04 2018-01-03 added",
  },
};

test.each(Object.entries(KINDS))("%s are checked, explained, decided on and rebuilt", async (kind, own) => {
  const session = kind === "universe" ? [] : [DAY];
  const dates = kind === "universe" ? {} : { calendar: "XNYS", start: DAY, end: DAY };
  const lake = project({ datasets: { data: { kind, ...dates, source: { type: "files", path: "data.csv" } } } });
  const cli = cliOf(lake);
  for (const text of [own.text, own.text.replace("7", "8")]) {
    lake.write("data.csv", text);
    expect((await lake.run()).data.problems).toEqual([]);
  }
  const rows = await lake.rows("data");
  const { deliveries, revisions } = (await cli("explain", "data", ...session, "--symbol", "A", "--json")).json();
  expect(deliveries).toHaveLength(2);
  expect(revisions[1].values.at(-1)).toMatchObject(own.change);
  expect((await reportOf(lake)).texts(".corrections td:nth-child(2)")).toEqual([own.reported]);

  await cli("retract", "data", ...session, "--symbol", "A", "--reason", "wrong");
  expect(await lake.rows("data")).toEqual(rows.slice(2));
  expect(await failures(lake, { dataset: "data" })).toEqual({});
  await cli("accept", "data", ...session, "--symbol", "A", "--reason", "right");
  expect(await lake.rows("data")).toEqual(rows);

  const history = lake.bytes("historial");
  await rewrite(
    fileOf(lake, own.partition, "data"),
    `from t union all from t union all select * replace (${own.damage}) from t`,
  );
  expect(Object.keys(await failures(lake, { dataset: "data" })).sort()).toEqual(["duplicates", "hashes", "values"]);
  fs.rmSync(join(lake.lake, "historial"), { recursive: true });
  expect((await cli("rebuild")).status).toBe(0);
  expect(lake.bytes("historial")).toEqual(history);
  expect(await failures(lake, { dataset: "data" })).toEqual({});
});
