/** The rows of `depth` on their way into DuckDB, a vector at a time. Import it lazily. */

import { DOUBLE, type DuckDBAppender, type DuckDBConnection, DuckDBDataChunk } from "@duckdb/node-api";
import duckdb from "@duckdb/node-bindings";
import type { Book } from "./book.ts";

/** `slice` is a number that stands for a symbol's session. A side that lacks the level has NaN. */
export const LEVELS = "_levels";
const COLUMNS = ["slice", "time", "level", "bid", "bid_size", "ask", "ask_size"];

export class Levels {
  private readonly appender: DuckDBAppender;
  private readonly room = duckdb.vector_size();
  /** One column after another. */
  private readonly cells = new Float64Array(COLUMNS.length * this.room);
  private readonly chunk = DuckDBDataChunk.create(COLUMNS.map(() => DOUBLE));
  private held = 0;

  private constructor(appender: DuckDBAppender) {
    this.appender = appender;
  }

  static async open(connection: DuckDBConnection): Promise<Levels> {
    await connection.run(`create table ${LEVELS} (${COLUMNS.map((name) => `"${name}" double`).join(", ")})`);
    return new Levels(await connection.createAppender(LEVELS));
  }

  /** Writes the best `most` levels, and says how many there were. */
  write(slice: number, time: number, { bids, asks }: Book, most: number): number {
    const { cells, room } = this;
    const rows = Math.min(most, Math.max(bids.depth, asks.depth));
    for (let level = 0; level < rows; level++) {
      const row = this.held++;
      cells[row] = slice;
      cells[room + row] = time;
      cells[2 * room + row] = level + 1;
      cells[3 * room + row] = bids.price(level);
      cells[4 * room + row] = bids.size(level);
      cells[5 * room + row] = asks.price(level);
      cells[6 * room + row] = asks.size(level);
      if (this.held === room) this.flush();
    }
    return rows;
  }

  close(): void {
    this.flush();
    this.appender.closeSync();
  }

  private flush(): void {
    this.chunk.reset();
    this.chunk.rowCount = this.held;
    for (let column = 0; column < COLUMNS.length; column++) {
      const vector = duckdb.data_chunk_get_vector(this.chunk.chunk, column);
      duckdb.copy_data_to_vector(vector, 0, this.cells.buffer, 8 * column * this.room, 8 * this.held);
    }
    this.appender.appendDataChunk(this.chunk);
    this.held = 0;
  }
}
