/** The job in Polars, for deep and wide workloads. NODE_PATH says where Polars is. */

import fs from "node:fs";
import { createRequire } from "node:module";
import { batches, calendar, interval, out, receive, record, sessionOf, shape, writeManifest } from "./job.mjs";

const pl = createRequire(import.meta.url)("nodejs-polars");
const { col } = pl;

const lines = fs.readFileSync(calendar, "utf8").split("\n");
const hours = new Map(lines.map((line) => [line.slice(0, 10), line.split(",").slice(1)]));

const schema = shape === "wide" ? { symbol: pl.Utf8 } : {};
schema.ts = pl.Datetime("ms", "UTC");
for (const price of ["open", "high", "low", "close"]) schema[price] = pl.Float64;
schema.volume = pl.Int64;

const within = (price) =>
  col(price)
    .gtEq(col("low"))
    .and(col(price).ltEq(col("high")));
const sound = within("open").and(within("close")).and(col("low").gt(0)).and(col("high").isFinite());
const millis = col("ts").cast(pl.Int64);

/** For each slice, what shows whether it is the calendar's grid: its ends, its length and its shortest step. */
function slicesOf(bars, key) {
  const good = sound.and(col("volume").gtEq(0)).and(millis.isNotNull()).fillNull(false);
  return bars
    .lazy()
    .select(col(key), good.alias("good"), millis.cast(pl.Float64).alias("at"))
    .groupBy(key)
    .agg(
      col("good").min(),
      col("good").count().alias("rows"),
      col("at").first().alias("first"),
      col("at").last().alias("last"),
      col("at").diff(1, "ignore").min().alias("step"),
    )
    .collectSync()
    .toRecords();
}

function settle(name, bars, slices) {
  const [open, close] = (hours.get(sessionOf(name)) ?? []).map(Date.parse);
  const whole = ({ good, rows, first, last, step }) =>
    good && first === open && last === close - interval && step === interval && rows * interval === close - open;
  const loaded = slices.length > 0 && slices.every(whole);
  if (loaded) bars.writeParquet(`${out}/parquet/${sessionOf(name)}.parquet`, { compression: "zstd" });
  record(name, bars.height, loaded);
}

function loadLarge([name]) {
  const bars = pl.readCSV(receive(name), { schema });
  settle(name, bars, slicesOf(bars, "symbol"));
}

/** One frame for all the files, with each row led by its file's number. */
function loadSmall(names) {
  const numbered = names.map((name, i) => {
    const text = receive(name).latin1Slice().trimEnd();
    return text.slice(text.indexOf("\n")).replaceAll("\n", `\n${i},`);
  });
  const withFile = { file: pl.Int32, ...schema };
  const all = pl.readCSV(Buffer.from(Object.keys(withFile) + numbered.join(""), "latin1"), { schema: withFile });
  const bars = all.drop("file");
  let start = 0;
  for (const slice of slicesOf(all, "file").sort((a, b) => a.file - b.file)) {
    settle(names[slice.file], bars.slice(start, slice.rows), [slice]);
    start += slice.rows;
  }
}

for (const names of batches) (shape === "wide" ? loadLarge : loadSmall)(names);
writeManifest();
