const MIB = 2 ** 20;

/** What is refused as too large. A function on AWS has 10 GiB of disk to sort in, and S3 takes 5 GiB in one request. */
export const LIMITS = {
  fileBytes: 4096 * MIB,
  decompressedBytes: 32_768 * MIB,
  /** Market data compresses less than fifty to one. Past `bytes`, a file may expand `ratio` times and no more. */
  expansion: { ratio: 250, bytes: 64 * MIB },
  /** Of a file, and of a partition. */
  rows: 150_000_000,
  /** One symbol's rows of one session are judged together, in memory. */
  sliceRows: 20_000_000,
  /** A file's slices and problems are noted in memory. A month of a symbol's daily bars counts as one slice. */
  slices: 5_000_000,
  /** The different values of a column of text, such as the symbols. */
  texts: 1_000_000,
  /** What is read in one piece: a file of reference data, a JSON document around its rows, a derived partition. */
  whole: { bytes: 1024 * MIB, rows: 20_000_000 },
  /** What a trainer writes. A function holds one model in memory while it scores. */
  modelBytes: 128 * MIB,
  zipEntries: 100_000,
  /** How far back a zstd frame may refer. fzstd decodes no further. */
  zstdWindowBytes: 32 * MIB,
  /** A Parquet file's index, and one page of one column, are each decoded whole. */
  parquet: { footerBytes: 32 * MIB, pageBytes: 256 * MIB, pageRows: 20_000_000 },
  /** What rows refer to, and so is held: a DBN file's symbol mappings, a workbook's shared strings and styles. */
  lookupBytes: 128 * MIB,
  /** One line of CSV or JSON Lines, or one record or row of another format. */
  lineBytes: MIB,
  columns: 1000,
  jsonDepth: 64,
  /** How far down a CSV file its header may stand, not counting blank lines. */
  linesAboveHeader: 200,
} as const;

/** How much is held in memory at a time. The rest is streamed, or waits on disk. */
export const HELD = {
  /** Of one file or object. */
  bytes: 4 * MIB,
  /** The rows that are sorted or judged together. */
  runRows: 2 ** 20,
  /** The rows that go to or come from storage together. */
  blockRows: 2 ** 17,
} as const;
