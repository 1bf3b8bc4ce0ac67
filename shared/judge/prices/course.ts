/** How the times of a symbol run through a file, for one that has too many rows to be put in order at once. */

import { FATE, type Placed } from "./place.ts";
import { LineSet } from "./quotes.ts";

/** What `orderRows` would find if it saw all the symbol's rows. */
export interface Course {
  /** The steps from one row to the next, and how many of them go forwards, backwards and nowhere. */
  steps: number;
  up: number;
  down: number;
  level: number;
  disordered: LineSet;
}

/** `pieces` gives the symbol's rows in the file's order. */
export function courseOf(pieces: () => Iterable<Placed>): Course {
  let [steps, up, down, level] = [-1, 0, 0, 0];
  let [time, fine, day] = [Number.NaN, 0, 0];
  for (const { rows, session, numbers, nanos } of pieces()) {
    for (let row = 0; row < rows; row++, steps++) {
      const own = nanos.ts?.[row] ?? 0;
      const step = numbers.ts[row] === time ? own - fine : numbers.ts[row]! - time;
      const days = session[row]! - day;
      if (step === 0 && days === 0) level++;
      else if (step > 0 && days >= 0) up++;
      else if (step < 0 && days <= 0) down++;
      time = numbers.ts[row]!;
      fine = own;
      day = session[row]!;
    }
  }
  const isSteady = Math.max(up, down) + level === steps;
  return { steps, up, down, level, disordered: isSteady ? new LineSet() : disorderIn(pieces(), down > up ? -1 : 1) };
}

/** Blames the rows that `flagDisorder` does, looking at four at a time. */
function disorderIn(pieces: Iterable<Placed>, direction: number): LineSet {
  const found = new LineSet();
  let [before, first, second, firstLine, secondLine] = [-Infinity, -Infinity, -Infinity, 0, 0];
  function see(after: number, line: number): void {
    if (second < first) {
      const [firstIsStray, secondIsStray] = [before <= second, first <= after];
      if (firstIsStray || !secondIsStray) found.add(firstLine);
      if (secondIsStray || !firstIsStray) found.add(secondLine);
    }
    before = first;
    first = second;
    second = after;
    firstLine = secondLine;
    secondLine = line;
  }
  for (const { rows, fate, numbers, lines } of pieces) {
    for (let row = 0; row < rows; row++) {
      const time = numbers.ts[row]!;
      if (fate[row] === FATE.sliced && !Number.isNaN(time)) see(direction * Math.floor(time), lines[row]!);
    }
  }
  see(Infinity, 0);
  return found;
}
